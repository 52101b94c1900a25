import pytest
import yaml

from tests.controllers.silent import ACCOUNT, BINDING, controller, failures, problems, unchecked
from tests.support.diagnosis import explained
from tests.support.hand_built import HEALTHY, runner, terraform
from tftui.kube.resources import CONFIG_MAPS, DEPLOYMENTS, PODS

BUTTONS = ("approve-plan", "force-unlock", "replan", "resume", "suspend")
HEALTH_KEY = "resource.customizations.health.infra.argocd.io_Terraform"
ACTIONS_KEY = "resource.customizations.actions.infra.argocd.io_Terraform"
LABELS = {"app.kubernetes.io/name": "argocd-server"}
MOUNTS = {"volumeMounts": [{"name": "extensions", "mountPath": "/tmp/extensions/"}]}
ROLLED_OUT = {"replicas": 2, "updatedReplicas": 2, "readyReplicas": 2}
HELD_UP = {"replicas": 2, "updatedReplicas": 1, "readyReplicas": 1}


@pytest.fixture
def kind():
    return "argocd"


def actions(*names):
    return yaml.safe_dump({"definitions": [{"name": name, "action.lua": "return obj"} for name in names]})


SETTINGS = {HEALTH_KEY: "return {}", ACTIONS_KEY: actions(*BUTTONS)}


def put(scene, settings=SETTINGS, *, installers=("extension-terraform",), mounts=MOUNTS, status=ROLLED_OUT):
    pod = {
        "initContainers": [{"name": name, **MOUNTS} for name in installers],
        "containers": [{"name": "proxy"}, {"name": "server", **mounts}],
    }
    server = {
        "metadata": {"name": "argocd-server", "namespace": "argocd"},
        "spec": {"selector": {"matchLabels": LABELS}, "template": {"spec": pod}},
        "status": status,
    }
    argocd_cm = {"metadata": {"name": "argocd-cm", "namespace": "argocd"}, "data": settings}
    sound = (controller("argocd"), ACCOUNT, BINDING)
    scene.put(terraform(HEALTHY), *sound, (DEPLOYMENTS, server), (CONFIG_MAPS, argocd_cm))


def server_pod(container, state):
    pod = runner("argocd-server-1", namespace="argocd", owner="", phase="Pending")
    pod["metadata"]["labels"] = LABELS
    pod["spec"]["initContainers"] = [{"name": container, "image": "registry.example.com/installer:v1"}]
    pod["status"]["initContainerStatuses"] = [{"name": container, "state": state}]
    return pod


def older_form(kinds, **parts):
    return {"resource.customizations": yaml.safe_dump({kinds: parts})}


@pytest.mark.parametrize(
    "settings",
    [
        SETTINGS,
        older_form("infra.argocd.io/Terraform", actions=actions(*BUTTONS), **{"health.lua": "return {}"}),
        older_form("infra.argocd.io/*", **{"health.lua": "return {}"}) | {ACTIONS_KEY: actions(*BUTTONS)},
    ],
)
async def test_a_sound_integration_passes_without_a_look_at_pods(scene, settings):
    put(scene, settings)
    scene.cluster.deny("list", PODS)
    assert await problems(scene) == set()
    checks = [check.ok for check in await scene.bench.doctor() if check.subject == "Argo CD integration"]
    assert checks == [True] * 3


async def test_an_argo_cd_that_was_never_patched_is_told_its_containers_name(scene):
    put(scene, {}, installers=())
    health, extension = await failures(scene)
    assert (health.cause, extension.cause) == ("argocd-health-missing", "argocd-extension-missing")
    assert "`server`" in extension.next[0]


@pytest.mark.parametrize(
    "health",
    [{HEALTH_KEY: " "}, older_form("infra.argocd.io/Terraform", ignoreDifferences="jsonPointers: []")],
)
async def test_a_mention_of_the_kind_is_no_health_check(scene, health):
    put(scene, health | {ACTIONS_KEY: actions(*BUTTONS)})
    assert await problems(scene) == {"argocd-health-missing"}


@pytest.mark.parametrize(
    ("defined", "missing"),
    [
        (actions("approve-plan", "force-unlock", "reconcile", "resume", "suspend"), "replan"),
        ("", ", ".join(BUTTONS)),
        ("definitions: [", ", ".join(BUTTONS)),
    ],
)
async def test_buttons_without_their_action_are_named(scene, defined, missing):
    put(scene, SETTINGS | {ACTIONS_KEY: defined})
    (check,) = await failures(scene)
    assert (check.cause, f"has no action {missing} for" in check.text) == ("argocd-actions-mismatch", True)


async def test_an_extension_that_the_server_does_not_mount_is_missing(scene):
    put(scene, mounts={"volumeMounts": [{"name": "scratch", "mountPath": "/tmp"}]})
    (check,) = await failures(scene)
    assert (check.cause, "shares no volume" in check.text) == ("argocd-extension-missing", True)


@pytest.mark.parametrize(
    ("state", "words"),
    [
        ({"waiting": {"reason": "CrashLoopBackOff"}}, "cannot run extension-terraform: CrashLoopBackOff"),
        ({"terminated": {"exitCode": 22}}, "exit code 22"),
        ({"waiting": {"reason": "ImagePullBackOff"}}, "cannot pull registry.example.com/installer:v1"),
    ],
)
async def test_an_installer_that_fails_is_reported_with_the_way_to_its_log(scene, state, words):
    put(scene, status=HELD_UP)
    scene.cluster.load(PODS, server_pod("extension-terraform", state))
    (check,) = await failures(scene)
    assert (check.cause, words in check.text) == ("argocd-extension-missing", True)
    assert check.next == ("kubectl -n argocd logs argocd-server-1 -c extension-terraform",)


async def test_a_rollout_that_waits_for_something_else_is_only_a_doubt(scene):
    put(scene, status=HELD_UP)
    scene.cluster.load(PODS, server_pod("another", {"waiting": {"reason": "CrashLoopBackOff"}}))
    assert await problems(scene) == set()
    assert "argocd-server is not rolled out" in await unchecked(scene)


@pytest.mark.parametrize("resource", [PODS, DEPLOYMENTS], ids=str)
async def test_what_may_not_be_read_does_not_hide_the_other_checks(scene, resource):
    put(scene, {ACTIONS_KEY: actions(*BUTTONS)}, status=HELD_UP)
    scene.cluster.deny("list", resource)
    assert "argocd-health-missing" in await problems(scene)
    checks = [check for check in await scene.bench.doctor() if check.subject == "Argo CD integration"]
    assert (checks[-1].ok, f"cannot list {resource}" in checks[-1].text) == (None, True)


@pytest.mark.parametrize(
    "text",
    [
        "Unable to execute resource action: error getting Lua resource action: "
        "built-in script does not exist",
        'level=fatal msg="rpc error: code = Unknown desc = error executing Lua resource action: <string>:4: '
        'attempt to index a non-table object(nil)"',
    ],
)
def test_the_lua_error_of_a_button_is_explained(text):
    assert explained(text)[0].cause == "argocd-actions-mismatch"
