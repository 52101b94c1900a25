import json

import pytest

from tests.support.engine import first, live, only
from tests.support.hand_built import (
    FINALIZERS,
    HEALTHY,
    LOCK_ID,
    LOCKED,
    NAMESPACE,
    OUT_OF_RETRIES,
    SETTLED,
    WAITING,
    ago,
    condition,
    event,
    failing,
    progressing,
    runner,
    terraform,
    terraform_error,
)
from tftui.demo.terraform.script import Script
from tftui.fleet import causes
from tftui.kube.resources import (
    CONFIG_MAPS,
    DEPLOYMENTS,
    EVENTS,
    PODS,
    RESOURCE_QUOTAS,
    ROLE_BINDINGS,
    SERVICE_ACCOUNTS,
    SERVICES,
)

STARTING = progressing("Reconciliation in progress")
NOT_READY = failing("runner pod did not become ready: context deadline exceeded", "RunnerConnectionFailed")
EXPIRED = terraform_error(
    "ExpiredToken: The security token included in the request is expired, request id {}"
)
ACCOUNT = (SERVICE_ACCOUNTS, {"metadata": {"name": "tf-runner", "namespace": NAMESPACE}})
BINDING = (
    ROLE_BINDINGS,
    {
        "metadata": {"name": "tf-runner", "namespace": NAMESPACE},
        "roleRef": {"name": "runner"},
        "subjects": [{"kind": "ServiceAccount", "name": "tf-runner"}],
    },
)
FULL_QUOTA = (
    RESOURCE_QUOTAS,
    {
        "metadata": {"name": "team", "namespace": NAMESPACE},
        "status": {"hard": {"pods": "3"}, "used": {"pods": "3"}},
    },
)
UNSCHEDULABLE = {
    "type": "PodScheduled",
    "status": "False",
    "reason": "Unschedulable",
    "message": "Insufficient cpu",
}
CRASHED = {"terminated": {"exitCode": 1, "reason": "Error"}}
FOREIGN_INIT = {"spec": {"initContainers": [{"name": "fetch"}]}}
WITH_FOREIGN_INIT = {"runner": {"podTemplate": FOREIGN_INIT}, "runnerPodTemplate": FOREIGN_INIT}


def controller(kind, ready=1, *arguments):
    name = {"argocd": "argocd-terraform-controller", "flux": "tofu-controller"}[kind]
    labels = {"app.kubernetes.io/name": name}
    pod = {"containers": [{"name": "manager", "image": f"registry.example.com/{name}:v1", "args": arguments}]}
    return DEPLOYMENTS, {
        "metadata": {"name": name, "namespace": "system", "labels": labels},
        "spec": {"selector": {"matchLabels": labels}, "template": {"spec": pod}},
        "status": {"readyReplicas": ready},
    }


def pod_event(reason, message):
    return EVENTS, event(reason, message, about="Pod/db-tf-runner")


def with_tls_label(pod):
    labels = dict.fromkeys(
        ("infra.argocd.io/tls-secret-name", "tf.weave.works/tls-secret-name"), "terraform-runner.tls-1"
    )
    return pod | {"metadata": pod["metadata"] | {"labels": pod["metadata"]["labels"] | labels}}


# The object, what surrounds it besides a working controller, and the cause that must come first.
SILENT = {
    "no ServiceAccount": (terraform(STARTING), [], "runner-service-account-missing"),
    "no ServiceAccount after an approval": (
        terraform(STARTING, spec={"approvePlan": "auto"}, status=WAITING),
        [],
        "runner-service-account-missing",
    ),
    "no RoleBinding": (terraform(STARTING), [ACCOUNT], "runner-rolebinding-missing"),
    "no room": (terraform(STARTING), [ACCOUNT, BINDING, FULL_QUOTA], "runner-quota-exhausted"),
    "a pending Pod": (
        terraform(STARTING),
        [(PODS, runner(state={"waiting": {}}, phase="Pending", conditions=[UNSCHEDULABLE]))],
        "runner-unschedulable",
    ),
    "an unpullable image": (
        terraform(STARTING),
        [(PODS, runner(state={"waiting": {"reason": "ImagePullBackOff"}}, phase="Pending"))],
        "image-pull-failed",
    ),
    "a hang at Initializing": (
        terraform(progressing("Initializing")),
        [(PODS, runner())],
        "runner-unreachable",
    ),
    "a runner that exits without its binding": (
        terraform(NOT_READY),
        [ACCOUNT, (PODS, runner(state=CRASHED, phase="Failed"))],
        "runner-rolebinding-missing",
    ),
    "stale TLS": (
        terraform(NOT_READY),
        [ACCOUNT, BINDING, (PODS, with_tls_label(runner(state=CRASHED, phase="Failed")))],
        "runner-tls-stale",
    ),
    "a deleted Pod that was never scheduled": (
        terraform(NOT_READY),
        [pod_event("FailedScheduling", "0/3 nodes are available: 3 Insufficient memory.")],
        "runner-unschedulable",
    ),
    "a deleted Pod that never had its image": (
        terraform(NOT_READY),
        [pod_event("Failed", 'Failed to pull image "registry.example.com/runner:v9": not found')],
        "image-pull-failed",
    ),
    "a deleted Pod that had no binding": (terraform(NOT_READY), [ACCOUNT], "runner-rolebinding-missing"),
    "a deleted Pod that left no trace": (terraform(NOT_READY), [], "runner-unreachable"),
    "a rejected Pod": (
        terraform(
            failing(
                'pods "db-tf-runner" is forbidden: violates PodSecurity "restricted:latest": privileged',
                "RunnerConnectionFailed",
            )
        ),
        [],
        "pod-security-rejected",
    ),
    "an unreadable identity token": (
        terraform(
            failing(
                terraform_error(
                    "open /var/run/secrets/eks.amazonaws.com/serviceaccount/token: permission denied"
                )
            ),
            spec=WITH_FOREIGN_INIT,
        ),
        [],
        "workload-identity-unreadable",
    ),
    "a large source": (
        terraform(
            failing(
                "unable to upload source: trying to send message larger than max (9 vs. 4)",
                "SourceFetchFailed",
            )
        ),
        [],
        "source-too-large",
    ),
    "a retry limit that erased the error": (
        terraform(STARTING, OUT_OF_RETRIES),
        [(EVENTS, event("ReconciliationFailed", EXPIRED))],
        "credentials-expired",
    ),
    "a retry limit and nothing else": (terraform(STARTING, OUT_OF_RETRIES), [], "retry-limit-reached"),
    "a failed apply that reads as drift": (
        terraform(
            failing("Plan: 1 to add, 0 to change, 0 to destroy.\n", "DriftDetected"),
            condition("Apply", False, "TFExecApplyFailed", EXPIRED),
            status=SETTLED,
        ),
        [],
        "credentials-expired",
    ),
    "a real error amid a poor set-up": (terraform(failing(EXPIRED)), [FULL_QUOTA], "credentials-expired"),
}


@pytest.mark.parametrize(("document", "surroundings", "cause"), SILENT.values(), ids=SILENT)
async def test_the_real_cause_comes_first(scene, kind, document, surroundings, cause):
    scene.put(document, controller(kind), *surroundings)
    assert (await scene.findings())[0].cause == cause
    assert (await scene.bench.causes.explain(await scene.stack())).findings[0].cause == cause


async def test_a_slow_init_is_no_hang(scene, kind):
    scene.put(terraform(progressing("Initializing")), controller(kind), (PODS, runner()))
    scene.cluster.write_log(NAMESPACE, "db-tf-runner", "tf-runner", '{"level":"info","msg":"initializing"}\n')
    assert await scene.findings() == []


@pytest.mark.parametrize(
    "document", [terraform(), terraform(HEALTHY)], ids=["nothing happens", "a stale success"]
)
async def test_a_controller_that_is_down_is_a_cause(scene, kind, document):
    scene.put(document, controller(kind, ready=0))
    assert [finding.cause for finding in await scene.findings()] == ["controller-down"]


async def test_a_deletion_whose_controller_was_uninstalled_says_so(scene, kind):
    scene.put(terraform(HEALTHY, deletionTimestamp=ago(30), finalizers=[FINALIZERS[kind]]))
    (finding,) = await scene.findings()
    assert (finding.cause, "controller is not installed" in finding.summary) == ("deletion-blocked", True)


@only("flux")
async def test_a_forgotten_break_the_glass_is_named(scene):
    scene.put(terraform(progressing("Breaking the glass is not allowed")))
    stack = await scene.stack()
    assert stack.phase == "failed"
    assert "break-glass" in [finding.cause for finding in scene.bench.causes.first_look(stack).findings]


@only("flux")
async def test_a_namespace_that_the_controller_does_not_watch_is_a_cause(scene, kind):
    scene.put(terraform(), controller(kind, 1, "--watch-all-namespaces=false"))
    assert (await scene.findings())[0].cause == "controller-ignores-namespace"


async def test_the_error_that_a_retry_limit_erased_is_found_in_the_controllers_log(stage, bench, kind):
    await stage.install(f"{kind}-helm")
    db = await stage.add(
        kind,
        "db",
        Script(errors={"plan": "Error: No value for required variable"}),
        remediation={"retries": 1},
    )
    await db.reconcile()
    stage.cluster.deny("list", EVENTS)
    diagnosis = await bench.causes.explain(await bench.find("db"))
    assert [finding.cause for finding in diagnosis.findings] == ["variable-missing", "retry-limit-reached"]
    assert any("events" in gap for gap in diagnosis.gaps)


@only("flux")
async def test_a_runner_that_flux_may_not_create_is_found_in_its_log(stage, bench, kind):
    (leader,) = await stage.install("flux-helm")
    db = await stage.add(kind, "db")
    await stage.stop_controllers()
    await db.patch({"status": {"conditions": [STARTING]}}, "status")
    entry = {
        "level": "error",
        "msg": "unable to lookup or create runner",
        "Terraform": {"name": "db", "namespace": "default"},
        "error": 'pods "db-tf-runner" is forbidden: violates PodSecurity "restricted:latest": privileged',
    }
    stage.cluster.write_log("flux-system", leader, "tofu-controller", json.dumps(entry) + "\n")
    stack = await bench.find("db")
    assert (stack.phase, (await bench.causes.explain(stack)).findings[0].cause) == (
        "failed",
        "pod-security-rejected",
    )


async def test_a_helm_timeout_brings_the_events_of_the_pending_load_balancer(scene):
    service = {
        "metadata": {"name": "ingress", "namespace": NAMESPACE, "uid": "uid-ingress"},
        "spec": {"type": "LoadBalancer"},
    }
    error = terraform_error("timed out waiting for the condition\n\n  with helm_release.ingress,")
    said = event("SyncLoadBalancerFailed", "no free address", about="Service/ingress")
    scene.put(terraform(failing(error, "TFExecApplyFailed")), (SERVICES, service), (EVENTS, said))
    quotes = [quote.text for finding in await scene.findings() for quote in finding.evidence]
    assert "no free address" in quotes


async def test_one_reason_is_one_row_and_waiting_objects_count_under_its_root(scene):
    for number, name in enumerate(("vpc", "dns")):
        scene.put(terraform(failing(EXPIRED.format(number)), name=name))
    for name, needed in (("eks", "vpc"), ("app", "eks")):
        waits = failing(f"dependency team/{needed} is not ready", "DependencyNotReady")
        scene.put(terraform(waits, name=name, spec={"dependsOn": [{"name": needed}]}))
    (finding,) = await scene.findings()
    assert [sorted(ref.name for ref in refs) for refs in (finding.objects, finding.blocked)] == [
        ["dns", "vpc"],
        ["app", "eks"],
    ]
    assert (await scene.bench.causes.explain(await scene.stack("app"))).findings[
        0
    ].cause == "credentials-expired"


async def test_a_command_says_what_it_left_unread_and_a_console_reads_on(scene, monkeypatch):
    monkeypatch.setattr(causes, "DEEP_BUDGET", 2)
    for name in "abc":
        scene.put(terraform(failing(terraform_error("something new")), name=name))
    await scene.findings()
    assert "No deeper evidence was read for 3 objects" in scene.bench.causes.gaps[-1]
    async with live(scene.bench):
        for _ in range(2):
            await scene.bench.causes.deepen()
        assert not any("No deeper evidence" in gap for gap in scene.bench.causes.gaps)
        assert [len(finding.objects) for finding in scene.bench.causes.grouped()] == [3]


async def test_a_variable_that_an_error_echoes_is_redacted_everywhere(scene):
    secret = "correct-horse-battery"
    error = terraform_error(f"login with {secret} failed")
    document = terraform(failing(error), spec={"vars": [{"name": "password", "value": secret}]})
    scene.put(document, (EVENTS, event("ReconciliationFailed", error)))
    stack = await scene.stack()
    for shown in (
        await first(scene.bench.feeds.events(stack)),
        await scene.findings(),
        await scene.bench.timeline.read(),
    ):
        assert "login with" in str(shown)
        assert secret not in str(shown)


async def problems(scene):
    await scene.bench.fleet.load()
    return {item.cause for item in await scene.bench.doctor() if item.ok is False}


async def test_the_doctor_finds_nothing_in_a_sound_set_up(scene, kind):
    scene.put(terraform(HEALTHY), controller(kind), ACCOUNT, BINDING)
    assert await problems(scene) == set()


async def test_the_doctor_finds_trouble_before_any_run_fails(scene, kind):
    spec = WITH_FOREIGN_INIT | {"varsFrom": [{"kind": "Secret", "name": "gone"}], "approvePlan": "plan-"}
    scene.put(terraform(HEALTHY, spec=spec), controller(kind, ready=0), ACCOUNT, FULL_QUOTA)
    assert await problems(scene) == {
        "controller-down",
        "runner-rolebinding-missing",
        "runner-quota-exhausted",
        "reference-missing",
        "workload-identity-unreadable",
        "approval-armed",
    }


@only("argocd")
async def test_the_doctor_checks_the_argocd_integration(scene, kind):
    server = {
        "metadata": {"name": "argocd-server", "namespace": "argocd"},
        "spec": {"template": {"spec": {"containers": [{"name": "server"}]}}},
    }
    settings = {"metadata": {"name": "argocd-cm", "namespace": "argocd"}}
    scene.put(
        terraform(HEALTHY), controller(kind), ACCOUNT, BINDING, (DEPLOYMENTS, server), (CONFIG_MAPS, settings)
    )
    assert await problems(scene) == {"argocd-health-missing", "argocd-extension-missing"}


async def test_the_doctor_does_not_call_what_it_may_not_read_broken(scene, kind):
    scene.put(terraform(HEALTHY))
    for verb in ("get", "list"):
        for resource in (DEPLOYMENTS, PODS, SERVICE_ACCOUNTS):
            scene.cluster.deny(verb, resource)
    assert await problems(scene) == set()
    assert any("serviceaccounts" in item.text for item in await scene.bench.doctor() if item.ok is None)


async def test_one_healthy_object_is_not_called_fine_while_its_controller_is_down(scene, kind):
    scene.put(terraform(HEALTHY), controller(kind, ready=0))
    stack = await scene.stack()
    (finding,) = (await scene.bench.causes.explain(stack)).findings
    assert (finding.cause, finding.objects) == ("controller-down", (stack.ref,))


async def test_a_blocked_deletion_quotes_the_controllers_last_error(scene, kind):
    gone = failing('branch "old" not found', "SourceFetchFailed")
    scene.put(terraform(gone, deletionTimestamp=ago(30), finalizers=[FINALIZERS[kind]]))
    top = (await scene.findings())[0]
    assert (top.cause, 'branch "old" not found' in top.summary) == ("deletion-blocked", True)


@pytest.mark.parametrize("failed", [True, False])
async def test_an_unlock_stuck_on_a_state_outside_the_cluster_is_told_by_its_event(scene, failed):
    spec = {
        "backendConfig": {"customConfiguration": 'backend "s3" {}'},
        "tfstate": {"forceUnlock": "yes", "lockIdentifier": LOCK_ID},
    }
    said = "error force unlocking state: exit status 1" if failed else "error running plan: exit status 1"
    document = terraform(progressing("Initializing"), spec=spec, status=LOCKED)
    scene.put(document, (EVENTS, event("ReconciliationFailed", said, minutes=0)))
    findings = (await scene.bench.causes.explain(await scene.stack())).findings
    assert ("unlock-stuck" in [finding.cause for finding in findings]) == failed
