"""Diagnosis from time and from the facts in hand, on small clusters in memory."""

import json
from datetime import UTC, datetime

import pytest

from tests.support.diagnosis import ago, causes
from tests.support.diagnosis import stack as listed
from tests.support.diagnosis import why as diagnosed
from tests.support.scenes import verdict
from tests.support.shared import SHARED, needs_shared
from tests.support.small_flux import (
    advice,
    at,
    controller,
    document,
    runner,
    terraform,
    warning,
    why,
)
from tftui.offline import explain_log

EXPIRED = "error running Plan: exit status 1\n\nError: reading VPC: ExpiredToken: the token is expired"


@pytest.mark.parametrize(
    "stage", ["", "Reconciliation in progress", "Initializing", "Terraform Planning", "Applying"]
)
async def test_a_standstill_fails_the_object_and_a_fresh_start_does_not(stage):
    stack, [finding] = await why(terraform(stage, minutes=15))
    assert (stack.phase, finding.cause, finding.severity) == ("failed", "no-progress", "error")
    assert "15m" in stack.headline
    assert ("cut short" in advice(finding)) == (stage == "Applying")
    stack, findings = await why(terraform(stage, minutes=1))
    assert (stack.has("failed"), findings) == (False, [])


async def test_an_apply_that_ready_never_follows_is_a_standstill():
    def applied(minutes):
        made = terraform("Applied successfully", 600)
        ready = made["status"]["conditions"][0] | {"reason": "TerraformAppliedSucceed"}
        apply = ready | {"type": "Apply", "status": "True", "lastTransitionTime": at(minutes)}
        return made | {"status": {"conditions": [ready, apply]}}

    stack, [finding] = await why(applied(30))
    assert (stack.phase, finding.cause) == ("failed", "no-progress")
    assert "succeeded 30m ago" in stack.headline
    for objects in ((applied(1),), (applied(30), runner(2))):
        stack, findings = await why(*objects)
        assert (stack.phase, findings) == ("running", [])


async def test_a_deletion_that_can_have_no_runner_says_so():
    deleted = {"deletionTimestamp": at(30), "finalizers": ["finalizers.tf.contrib.fluxcd.io"]}
    spec = {"destroyResourcesOnDeletion": True, "serviceAccountName": "gone"}
    _, findings = await why(terraform(metadata=deleted, spec=spec))
    [blocked] = (finding for finding in findings if finding.cause == "deletion-blocked")
    assert "ServiceAccount shop/gone does not exist" in blocked.summary
    assert "DESTROYS" in advice(blocked)


async def test_a_long_apply_is_stuck_only_once_it_stops_logging():
    def log(minutes):
        return f"{at(minutes)} shop_till.main: Still creating...\n"

    objects = terraform("Applying", 240), runner(240)
    stack, findings = await why(*objects, runner_log=log(0))
    assert (stack.phase, findings) == ("running", [])
    stack, [finding] = await why(*objects, runner_log=log(8))
    assert (stack.phase, finding.cause, finding.severity) == ("running", "no-progress", "warning")
    stack, [finding] = await why(*objects, runner_log=log(90))
    assert (stack.phase, finding.cause, finding.severity) == ("failed", "no-progress", "error")


async def test_a_suspension_does_not_hide_a_run_that_hangs():
    _, findings = await why(terraform("Applying", minutes=15, spec={"suspend": True}))
    assert causes(findings) == ["no-progress", "suspended"]
    _, findings = await why(terraform("Applying", minutes=1, spec={"suspend": True}))
    assert causes(findings) == ["suspended"]


def test_a_standstill_that_a_freeze_recorded_keeps_its_cause():
    frozen = listed(message="Applying for 15m, but its runner is gone", reason="NoProgress")
    assert causes(diagnosed(frozen)) == ["no-progress"]


@pytest.mark.parametrize(
    ("said", "found"),
    [
        (["Skipping reconciliation"], ["no-progress"]),
        (["Reconciliation completed. Generation: 1", "Skipping reconciliation"], []),
        ([], []),
    ],
)
async def test_a_request_that_is_acknowledged_and_skipped_is_a_warning(said, found):
    ready = terraform("No drift", reason="NoDrift", lastHandledReconcileAt=at(5), lastPlanAt=at(60))
    ready["status"]["conditions"][0]["status"] = "True"
    about = {"Terraform": {"name": "vpc", "namespace": "shop"}}
    log = "\n".join(json.dumps({"level": "info", "ts": at(5), "msg": text, **about}) for text in said)
    _, findings = await why(ready, controller_log=log)
    assert causes(findings) == found
    assert all(finding.severity == "warning" for finding in findings)


async def test_a_panic_in_the_controllers_log_is_its_own():
    panic = {"level": "error", "ts": at(1), "msg": "panic: runtime error: index out of range [0]"}
    about = {"Terraform": {"name": "vpc", "namespace": "shop"}}
    _, findings = await why(terraform("Initializing", 15), controller_log=json.dumps(panic | about))
    assert causes(findings)[0] == "controller-panicked"


async def test_a_controller_that_is_down_is_the_one_reason_for_a_standstill():
    _, findings = await why(terraform(), install=controller(ready=0))
    assert causes(findings) == ["controller-down"]


@pytest.mark.parametrize(
    ("error", "cause"),
    [
        (
            "failed to list *v1.Bucket: the server could not find the requested resource",
            "controller-crd-mismatch",
        ),
        (
            'failed to list *v1.Secret: secrets is forbidden: User "c" cannot list resource "secrets"',
            "kube-rbac-forbidden",
        ),
        ("the cache is in a knot", "no-progress"),
    ],
)
async def test_an_error_that_names_no_object_explains_a_standstill(error, cause):
    _, [finding] = await why(terraform(), controller_log=f"E0302 08:59:00.0 1 reflector.go:1] {error}")
    assert finding.cause == cause
    assert error in finding.evidence[0].text


@pytest.mark.parametrize(
    ("applied", "top"), [("", "approval-outdated"), ("plan-main-aaa", "awaiting-approval")]
)
async def test_an_approval_that_was_never_used_is_outdated(applied, top):
    plan = {"pending": "plan-main-bbb", "lastApplied": applied}
    waiting = terraform(
        "Plan generated",
        5,
        "TerraformPlannedWithChanges",
        {"approvePlan": "plan-main-aaa"},
        plan=plan,
        lastAttemptedRevision="main@sha1:bbb",
    )
    assert (await why(waiting))[1][0].cause == top


@pytest.mark.parametrize(("changed", "mended"), [(600, False), (2, True)])
async def test_the_secret_is_named_and_its_rotation_ends_the_advice(changed, mended):
    template = {"runnerPodTemplate": {"spec": {"envFrom": [{"secretRef": {"name": "cloud"}}]}}}
    writes = [
        {"time": at(changed), "fieldsV1": {"f:data": {}}},
        {"time": at(1), "fieldsV1": {"f:metadata": {}}},
    ]
    secret = document(
        "v1", "Secret", "cloud", metadata={"creationTimestamp": at(900), "managedFields": writes}
    )
    _, [finding] = await why(terraform(EXPIRED, 10, "TFExecPlanFailed", template), secret)
    assert "Secret shop/cloud, in spec.runnerPodTemplate.spec.envFrom" in finding.next[0].text
    assert (finding.mended, "Renew" in advice(finding)) == (mended, not mended)
    assert ("Changed since that run" if mended else "last changed 10h ago") in advice(finding)


@pytest.mark.parametrize(("limit", "mended"), [("1024Mi", False), ("1Gi", False), ("2Gi", True)])
async def test_a_kill_is_one_finding_and_a_raised_limit_ends_its_advice(limit, mended):
    template = {"runnerPodTemplate": {"spec": {"resources": {"limits": {"memory": limit}}}}}
    lost = "error running Plan: rpc error: code = Unavailable desc = dial tcp 10.0.0.1:30000: refused"
    killed = runner(12, state={"terminated": {"reason": "OOMKilled", "exitCode": 137}}, limit="1Gi")
    _, [finding] = await why(terraform(lost, 10, "TFExecPlanFailed", template), killed)
    assert (finding.cause, finding.mended, "Raise" in advice(finding)) == (
        "out-of-memory",
        mended,
        not mended,
    )


async def test_an_account_that_now_exists_is_not_to_be_created():
    refused = 'pods "vpc-tf-runner" is forbidden: error looking up service account shop/tf-runner: not found'
    _, [finding] = await why(terraform(refused, 10, "RunnerConnectionFailed"))
    assert (finding.cause, finding.mended) == ("runner-service-account-missing", True)
    assert "Create" not in advice(finding)


async def test_a_newer_spec_or_source_comes_before_other_advice():
    spec = {"sourceRef": {"kind": "GitRepository", "name": "code"}}
    source = document(
        "source.toolkit.fluxcd.io/v1",
        "GitRepository",
        "code",
        status={"artifact": {"revision": "main@sha1:b"}},
    )
    failed = terraform(
        "Error: Unsupported argument",
        10,
        "TFExecPlanFailed",
        spec,
        {"generation": 3},
        observedGeneration=2,
        lastAttemptedRevision="main@sha1:a",
    )
    first, second, *_ = (await why(failed, source))[1][0].next
    assert "generation 2, now 3" in first.text
    assert "to main@sha1:b: reconcile" in second.text


async def test_a_state_that_is_not_kept_comes_before_any_import():
    spec = {"backendConfig": {"disable": True}}
    _, findings = await why(terraform("Error: BucketAlreadyOwnedByYou", 10, "TFExecApplyFailed", spec))
    assert "spec.backendConfig.disable" in findings[0].next[0].text


async def test_a_stale_plan_is_traced_to_the_apply_that_failed_before():
    stale = terraform(
        "error running Apply: exit status 1\n\nError: Saved plan is stale", 5, "TFExecApplyFailed"
    )
    _, [finding] = await why(stale, warning("Apply error: exit status 1\n\nError: VcpuLimitExceeded", 9))
    assert finding.cause == "cloud-quota-exceeded"
    assert "Saved plan is stale" in advice(finding)


async def test_only_a_runner_in_trouble_is_blamed_on_its_image():
    crashing = runner(
        image="mirror/tofu-controller:v0.16.5", state={"waiting": {"reason": "CrashLoopBackOff"}}
    )
    assert causes((await why(terraform("Reconciliation in progress"), crashing))[1]) == ["runner-image-wrong"]
    working = runner(image="mirror/tofu-controller:my-runner")
    assert causes((await why(terraform(EXPIRED, 10, "TFExecPlanFailed"), working))[1]) == [
        "credentials-expired"
    ]


@pytest.mark.parametrize(
    ("minutes", "mode", "found"),
    [(2, "agent", []), (45, "agent", ["hcp-no-agents"]), (45, "remote", ["no-progress"])],
)
async def test_a_run_that_stays_queued_is_told_without_a_token(minutes, mode, found):
    workspace = document(
        "app.terraform.io/v1alpha2",
        "Workspace",
        "vpc",
        metadata={"managedFields": [{"subresource": "status", "time": at(minutes)}]},
        spec={"executionMode": mode, "agentPool": {"name": "pool"}},
        status={
            "workspaceID": "ws-1",
            "observedGeneration": 1,
            "runStatus": {"id": "run-1", "status": "plan_queued"},
        },
    )
    _, findings = await why(workspace, install=controller("hcp-terraform-operator:2.12.0"))
    assert causes(findings) == found


async def why_hcp(kind, minutes, *others, metadata=None, spec=None, **status):
    written = [{"subresource": part, "time": at(minutes)} for part in ("", "status")]
    metadata = {"managedFields": written, **(metadata or {})}
    status |= {"workspaceID": "ws-1", "observedGeneration": 1}
    item = document(
        "app.terraform.io/v1alpha2", kind, "vpc", metadata=metadata, spec=spec or {}, status=status
    )
    return (await why(item, *others, install=controller("hcp-terraform-operator:2.12.0")))[1]


@pytest.mark.parametrize(("minutes", "found"), [(150, ["no-progress"]), (90, [])])
async def test_an_hcp_run_whose_status_never_moves(minutes, found):
    findings = await why_hcp("Workspace", minutes, runStatus={"id": "run-1", "status": "applying"})
    assert causes(findings) == found


@pytest.mark.parametrize(
    ("status", "minutes", "said"),
    [
        ("planned_and_finished", 30, "finalizer stays"),
        ("plan_queued", 30, "still plan_queued"),
        ("planned_and_finished", 2, ""),
        ("applying", 30, ""),
    ],
)
async def test_an_hcp_deletion_that_outlasts_its_destroy_run(status, minutes, said):
    metadata = {"deletionTimestamp": at(60), "finalizers": ["module.app.terraform.io/finalizer"]}
    run = {"id": "run-1", "status": status}
    findings = await why_hcp("Module", minutes, metadata=metadata, destroyRunID="run-1", run=run)
    assert [said in each.summary for each in findings] == [True] * bool(said)


@pytest.mark.parametrize("made", [False, True])
async def test_a_pool_whose_deployment_was_never_made(made):
    agents = document("apps/v1", "Deployment", "agents-of-vpc", spec={}, status={"readyReplicas": 1})
    findings = await why_hcp("AgentPool", 60, *[agents][:made], spec={"agentDeployment": {}})
    assert causes(findings) == ([] if made else ["hcp-no-agents"])


@needs_shared
async def test_the_shared_reports_get_their_cause_and_their_fix():
    folder, wrong = SHARED / "faults/reports", {}
    for name, label in json.loads((folder / "labels.json").read_text()).items():
        if name.endswith(".log"):
            with (folder / name).open("rb") as file:
                phase, findings = None, explain_log(file, None).findings
        else:
            stack, findings = await verdict(
                json.loads((folder / name).read_text()), datetime(2026, 1, 1, 12, tzinfo=UTC)
            )
            phase = stack.phase
        said = advice(findings[0]).lower()
        helps = all(any(word.lower() in said for word in words) for words in label["advice_must_mention"])
        right = findings[0].cause in (label["cause"], *label["also"]) and phase == label.get("phase")
        if not (right and helps):
            wrong[name] = (findings[0].cause, phase, helps)
    assert wrong == {}


async def test_an_operator_that_may_not_list_a_kind_is_one_finding_without_its_source_line():
    denial = (
        "E0101 11:59:32.214077       1 reflector.go:140] k8s.io/client-go/tools/cache/reflector.go:169: "
        'failed to list *v1.Deployment: deployments.apps is forbidden: User "system:serviceaccount:system:c" '
        'cannot list resource "deployments" in API group "apps" at the cluster scope'
    )
    metadata = {"creationTimestamp": at(60), "generation": 1}
    pool = document("app.terraform.io/v1alpha2", "AgentPool", "vpc", metadata=metadata, spec={})
    log = denial.replace("0101 11:59:32", f"{ago(1):%m%d %H:%M:%S}")
    _, [finding] = await why(pool, install=controller("hcp-terraform-operator:2.12.0"), controller_log=log)
    assert finding.cause == "kube-rbac-forbidden" and "reflector" not in finding.summary
