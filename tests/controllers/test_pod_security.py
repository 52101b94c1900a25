import pytest

from tests.controllers.silent import ACCOUNT, BINDING, controller, failures, problems, unchecked
from tests.support.engine import connected
from tests.support.hand_built import HEALTHY, NAMESPACE, RESOURCES, terraform
from tftui.demo.standins.dialects import DIALECTS
from tftui.demo.standins.install import minimal_spec
from tftui.kube.resources import NAMESPACES

ENFORCE = "pod-security.kubernetes.io/enforce"
STRICT = {
    "allowPrivilegeEscalation": False,
    "capabilities": {"drop": ["ALL"]},
    "runAsNonRoot": True,
    "runAsUser": 65532,
    "seccompProfile": {"type": "RuntimeDefault"},
}


def strict(**changes):
    return {"securityContext": {key: value for key, value in (STRICT | changes).items() if value is not None}}


def init(**fields):
    return {"initContainers": [{"name": "fetch", "image": "registry.example.com/fetch:v1", **fields}]}


TEMPLATES = {
    "default": {},
    "repeated": strict(),
    "only-a-user": {"securityContext": {"runAsUser": 65532}},
    "root": strict(runAsUser=0),
    "may-be-root": strict(runAsNonRoot=None),
    "escalating": strict(allowPrivilegeEscalation=None),
    "no-seccomp": strict(seccompProfile=None),
    "unconfined": strict(seccompProfile={"type": "Unconfined"}),
    "no-apparmor": strict(appArmorProfile={"type": "Unconfined"}),
    "selinux": strict(seLinuxOptions={"type": "spc_t"}),
    "selinux-level": strict(seLinuxOptions={"level": "s0:c1"}),
    "keeps-capabilities": strict(capabilities=None),
    "binds": strict(capabilities={"drop": ["ALL"], "add": ["NET_BIND_SERVICE"]}),
    "chowns": strict(capabilities={"drop": ["ALL"], "add": ["CHOWN"]}),
    "administers": strict(capabilities={"drop": ["ALL"], "add": ["SYS_ADMIN"]}),
    "bare-init": init(),
    "strict-init": init(**strict()),
    "host-port": init(ports=[{"containerPort": 80, "hostPort": 80}], **strict()),
    "host-path": {"volumes": [{"name": "cache", "hostPath": {"path": "/var/cache"}}]},
    "nfs": {"volumes": [{"name": "cache", "nfs": {"server": "files.example.com", "path": "/"}}]},
    "secret": {"volumes": [{"name": "keys", "secret": {"secretName": "keys"}}]},
}


def with_template(kind, template):
    whole = {"spec": template}
    return {"runner": {"podTemplate": whole}} if kind == "argocd" else {"runnerPodTemplate": whole}


def is_refused(apiserver, namespace, template):
    """The API server's own verdict on the Pod that the controllers make of a template."""
    container = {"name": "tf-runner", "image": "registry.example.com/runner:v1"}
    container["securityContext"] = template.get("securityContext", STRICT)
    spec = {key: value for key, value in template.items() if key != "securityContext"}
    pod = {"metadata": {"name": "tf-runner"}, "spec": spec | {"containers": [container]}}
    answer = apiserver.http.post(f"/api/v1/namespaces/{namespace}/pods?dryRun=All", json=pod)
    assert answer.is_success or "violates PodSecurity" in answer.text, answer.text
    return not answer.is_success


@pytest.mark.parametrize(
    ("kind", "level", "version", "count"),
    [
        ("flux", "restricted", "latest", 15),
        ("argocd", "baseline", "latest", 6),
        ("argocd", "restricted", "v1.18", 10),
        ("flux", "privileged", "latest", 0),
    ],
)
async def test_the_doctor_foretells_what_a_real_api_server_refuses(apiserver, kind, level, version, count):
    namespace = apiserver.new_namespace()
    labels = {ENFORCE: level, f"{ENFORCE}-version": version}
    apiserver.patch(NAMESPACES, None, namespace, {"metadata": {"labels": labels}})
    try:
        for name, template in TEMPLATES.items():
            spec = minimal_spec(DIALECTS[kind], namespace, name) | with_template(kind, template)
            apiserver.seed(
                RESOURCES[kind], {"metadata": {"name": name, "namespace": namespace}, "spec": spec}
            )
        async with connected(apiserver, namespace) as bench:
            await bench.fleet.load()
            checks = await bench.doctor()
    finally:
        for item in apiserver.items(RESOURCES[kind], namespace):
            apiserver.delete(RESOURCES[kind], namespace, item["metadata"]["name"])
    foretold = {check.subject.split("/")[1] for check in checks if check.cause == "pod-security-rejected"}
    refused = {name for name, template in TEMPLATES.items() if is_refused(apiserver, namespace, template)}
    assert (foretold, len(refused)) == (refused, count)


def put(scene, template):
    namespace = {"metadata": {"name": NAMESPACE, "labels": {ENFORCE: "restricted"}}}
    document = terraform(HEALTHY, spec=with_template(scene.kind, template))
    scene.put(document, controller(scene.kind), ACCOUNT, BINDING, (NAMESPACES, namespace))


async def test_the_container_and_what_it_lacks_are_named(scene):
    put(scene, init(**strict(seccompProfile=None, privileged=True)))
    assert [check.text for check in await failures(scene)] == [
        "Namespace team enforces Pod Security `restricted`, which refuses its runner: "
        "fetch is privileged; fetch lacks a seccompProfile"
    ]


@pytest.mark.parametrize(("template", "matters"), [("host-path", True), ("default", False)])
async def test_a_namespace_that_may_not_be_read_is_a_gap_only_where_it_matters(scene, template, matters):
    put(scene, TEMPLATES[template])
    scene.cluster.deny("get", NAMESPACES)
    assert await problems(scene) == set()
    assert ("cannot get namespaces" in await unchecked(scene)) == matters
