"""Trouble that the status hides or misplaces, on small clusters in memory."""

import json

import pytest

from tests.support.diagnosis import causes
from tests.support.small_flux import advice, at, controller, document, runner, terraform, warning, why

STARTED, COMPLETED = ">> Started Generation: 1", "Reconciliation completed. Generation: 1"
ABOUT = {"Terraform": {"name": "vpc", "namespace": "shop"}}
FORBIDDEN = (
    'gitrepositories.source.toolkit.fluxcd.io is forbidden: User "system:serviceaccount:system:c" cannot '
    'create resource "gitrepositories" in API group "source.toolkit.fluxcd.io" in the namespace "shop"'
)


def line(minutes, message, error="", about=ABOUT):
    told = {"level": "error", "error": error} if error else {"level": "info"}
    return json.dumps({"ts": at(minutes), "msg": message, **told, **about}) + "\n"


def ready(*conditions, minutes=30, **fields):
    item = terraform("No drift", minutes, "NoDrift", **fields)
    item["status"]["conditions"][0]["status"] = "True"
    item["status"]["conditions"] += [
        {"type": kind, "status": "True", "reason": "Progressing", "lastTransitionTime": at(since)}
        for kind, since in conditions
    ]
    return item


@pytest.mark.parametrize(
    ("item", "found"),
    [
        (ready(("Reconciling", 60)), ["condition-left-over"]),
        (ready(("Reconciling", 5), minutes=4), []),
        (ready(("Reconciling", 60), minutes=0), []),
        (ready(("Reconciling", 60), spec={"planOnly": True}, plan={"pending": "plan-main-a1"}), []),
    ],
    ids=["left", "recent", "pass is ending", "plan is kept"],
)
async def test_a_stale_reconciling_is_told_of_and_fails_nothing(item, found):
    stack, findings = await why(item)
    assert (stack.phase, stack.is_healthy, causes(findings)) == ("ready", not found, found)


async def test_a_left_over_lock_condition_is_no_reason_to_unlock():
    stack, [finding] = await why(ready(("StateLocked", 600)))
    assert (stack.is_healthy, finding.cause, finding.severity) == (True, "condition-left-over", "info")
    assert advice(finding).startswith("Do not unlock")


@pytest.mark.parametrize(
    ("error", "afterwards", "found"),
    [
        ("the gears are stuck", "", ["controller-error"]),
        (FORBIDDEN, "", ["kube-rbac-forbidden"]),
        ("error acquiring the state lock", "", ["state-locked"]),
        ("the gears are stuck", line(4, STARTED) + line(4, "Skipping reconciliation"), ["controller-error"]),
        ("the gears are stuck", line(4, STARTED) + line(3, COMPLETED), []),
        ("the object has been modified; please apply your changes", "", []),
    ],
    ids=["unknown", "known", "only wrapped", "skipped since", "mended since", "lost race"],
)
async def test_a_failed_pass_behind_a_ready_status_is_a_warning(error, afterwards, found):
    log = line(5, STARTED) + line(5, "Reconciler error", error) + afterwards
    _, findings = await why(ready(), controller_log=log)
    assert causes(findings) == found
    assert all(each.severity == "warning" and "5m ago" in each.summary for each in findings)


async def test_an_older_controller_names_its_object_in_other_fields():
    about = {"reconciler kind": "Terraform", "name": "vpc", "namespace": "shop"}
    _, findings = await why(ready(), controller_log=line(5, "Reconciler error", "stuck gears", about))
    assert causes(findings) == ["controller-error"]


async def test_a_hanging_deletion_begins_with_the_error_that_only_the_log_has():
    metadata = {"deletionTimestamp": at(60), "finalizers": ["finalizers.tf.contrib.fluxcd.io"]}
    log = line(5, "Reconciler error", 'rpc error: code = Unknown desc = configmaps "inputs" not found')
    _, findings = await why(terraform("Initializing", metadata=metadata), controller_log=log)
    assert set(causes(findings)) == {"deletion-blocked", "reference-missing"}
    assert "inputs" in findings[0].next[0].text


async def test_a_runner_that_was_refused_is_not_made_ready_by_a_skipped_pass():
    error = 'secrets "terraform-runner.tls-1" already exists'
    log = line(50, "unable to lookup or create runner", error) + line(50, "Reconciler error", error)
    log += line(50, STARTED) + line(50, "Skipping reconciliation")
    stack, [finding] = await why(terraform("Reconciliation in progress"), controller_log=log)
    assert stack.phase == "failed" and finding.summary == f"The runner cannot be created: {error}"


@pytest.mark.parametrize(("later", "phase"), [("", "failed"), (line(1, STARTED), "running")])
async def test_a_kept_runner_that_logs_on_does_not_hide_a_status_that_never_moves(later, phase):
    busy = f"{at(1)} initializing\n"
    item = terraform("Initializing", spec={"approvePlan": "disable"})
    stack, findings = await why(item, runner(), runner_log=busy, controller_log=line(2, COMPLETED) + later)
    assert stack.phase == phase
    assert any("approvePlan" in advice(each) for each in findings) == (phase == "failed")


async def test_a_runner_that_waits_for_a_download_is_not_called_unreachable():
    error = "failed to download artifact, error: GET http://source-controller/a.tar.gz: i/o timeout"
    item = terraform("Initializing", 5, reconciliationFailures=2)
    _, findings = await why(item, runner(5), controller_log=line(6, "Reconciliation failed", error))
    assert causes(findings) == ["source-fetch-failed"]


@pytest.mark.parametrize("waiting", [[], [runner()]], ids=["no runner", "a runner waits"])
@pytest.mark.parametrize(
    ("last_words", "said"),
    [("exec /sbin/tini: exec format error", "architecture"), ("panic: nil pointer dereference", "upgrade")],
)
async def test_a_controller_that_crashes_fails_what_it_left_standing(waiting, last_words, said):
    deployment, pod = controller()
    deployment["status"] = {}
    crashing = {"name": "manager", "state": {"waiting": {"reason": "CrashLoopBackOff"}}}
    pod["status"]["containerStatuses"] = [crashing]
    item = terraform("Initializing")
    stack, [finding] = await why(item, *waiting, install=[deployment, pod], controller_log=last_words)
    assert (stack.phase, finding.cause) == ("failed", "controller-down")
    assert said in advice(finding)


@pytest.mark.parametrize(
    ("polled", "afterwards", "found"),
    [("vpc", False, ["kube-rbac-forbidden"]), ("vpc", True, []), ("other", False, [])],
    ids=["failing", "mended", "another object"],
)
async def test_the_branch_planners_last_poll_is_read(polled, afterwards, found):
    poll = {"logger": "polling-server", "namespace": "shop", "name": polled}
    log = line(2, "start polling", about=poll) + line(2, "failed to reconcile", FORBIDDEN, about={})
    log += line(1, "start polling", about=poll) if afterwards else ""
    spec = {"containers": [{"name": "planner"}]}
    planner = document("v1", "Pod", "c-branch-planner-0", "system", spec=spec, status={"phase": "Running"})
    _, findings = await why(ready(), planner, controller_log=log)
    assert causes(findings) == found


@pytest.mark.parametrize(("count", "minutes", "told"), [(9, 5, True), (1, 5, False), (9, 120, False)])
async def test_drift_that_is_undone_again_and_again(count, minutes, told):
    event = warning("Drift detected.", minutes) | {"reason": "DriftDetected", "count": count}
    _, findings = await why(ready(), event)
    assert ["ignore_changes" in advice(each) for each in findings] == [True] * told


async def test_approving_a_destroy_is_never_advised_without_saying_so():
    spec = {"approvePlan": "", "destroy": True}
    item = terraform("Plan generated", 5, "TerraformPlannedWithChanges", spec, plan={"pending": "plan-a1"})
    _, [finding] = await why(item)
    assert finding.cause == "awaiting-approval" and "DESTROYS" in finding.next[0].text


@pytest.mark.parametrize(
    ("ready_for", "applied", "first"),
    [
        (50, "main@b", "no-progress"),
        (1, "main@b", "dependency-not-ready"),
        (50, "main@a", "dependency-not-ready"),
    ],
    ids=["needless", "only just ready", "at an older revision"],
)
async def test_a_wait_for_a_dependency_that_is_ready(ready_for, applied, first):
    needed = ready(minutes=ready_for, metadata={"name": "net"}, lastAppliedRevision=applied)
    spec, message = {"dependsOn": [{"name": "net"}]}, "dependency 'shop/net' is not updated yet"
    item = terraform(message, 55, "DependencyNotReady", spec, lastAttemptedRevision="main@b")
    stack, findings = await why(item, needed)
    assert (stack.phase, findings[0].cause) == ("blocked", first)
