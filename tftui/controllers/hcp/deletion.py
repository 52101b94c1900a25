"""What keeps an object from being deleted, and what is left behind if its finalizer is taken away."""

from contextlib import suppress
from datetime import datetime, timedelta

from tftui.controllers.hcp import kinds
from tftui.controllers.hcp.objects import HcpObject
from tftui.controllers.hcp.operator_log import DELETION_BLOCKED, Pass
from tftui.controllers.hcp.remote import Remote
from tftui.hcp.errors import HcpError
from tftui.hcp.runs import Stage, run_stage, stage_of
from tftui.model.stack import Observation
from tftui.text.safe import one_line
from tftui.text.times import parse_time

_BY_CAUSE = {
    "hcp-spec-invalid": (
        "its spec is invalid",
        "Correct the spec: the operator validates it even to delete.",
    ),
    "hcp-token-missing": (
        "its token is gone",
        "Restore the token Secret: the operator needs it even to retain.",
    ),
}
_SLOW_STEP = timedelta(minutes=10)
_GOING_WELL = (Stage.QUEUED, Stage.RUNNING, Stage.DONE)
_AFTER_FAILED_DESTROY = "Destroy the resources in HCP Terraform or leave them behind, then unstick it."
_REMOTE_NOUNS = {
    kinds.WORKSPACE: "workspace {}, its state and every resource that it manages",
    kinds.MODULE: "resources that the module made in workspace {}",
    kinds.AGENT_POOL: "agent pool {} and its tokens, which stay valid",
    kinds.AGENT_TOKEN: "tokens of agent pool {}, which stay valid",
    kinds.PROJECT: "project {}",
}


async def explain_deletion(
    subject: HcpObject, failure: Pass | None, remote: Remote | None, now: datetime
) -> Observation:
    known = _from_cluster(subject, failure)
    run_id, status = one_line(subject.status.destroy_run_id), subject.destroy_run_status
    stage = stage_of(status) if status else None
    # Without an answer from the API, the status and the log are left.
    with suppress(HcpError):
        if remote and run_id and not known:
            run = await remote.run(run_id)
            status, stage = run.status, run_stage(run)
        elif remote and subject.has_workspace and subject.deletion_policy == "soft" and not known:
            known = _soft_wait((await remote.workspace()).count("resource-count"))
    if stage and not known:
        deleted = parse_time(subject.metadata.deletion_timestamp) or now
        # Only the status has a time, so it must be what tells of this stage.
        is_late = (
            status == subject.destroy_run_status
            and now - max(deleted, subject.status_changed or deleted) > _SLOW_STEP
        )
        if stage in _GOING_WELL and not failure and not (is_late and stage is not Stage.RUNNING):
            return Observation(
                "deletion", True, f"The deletion is under way: destroy run {run_id} is {status}"
            )
        known = None if failure and stage in _GOING_WELL else _held_by_run(run_id, status, stage)
    return blocked_by(subject, failure, known)


def blocked_by(subject: HcpObject, failure: Pass | None, known: tuple[str, str] | None = None) -> Observation:
    why, step = known or _guess(subject, failure)
    text = f"Deletion is blocked: {why}"
    return Observation("deletion", False, text, DELETION_BLOCKED, failure.quote if failure else "", (step,))


def leaks(subject: HcpObject) -> str:
    noun = _REMOTE_NOUNS.get(subject.kind)
    if noun is None or not subject.remote_id:
        return "Nothing is known to be left behind in HCP Terraform."
    policy = subject.deletion_policy
    anyway = (
        "as its deletion policy asks anyway" if policy == "retain" else f"despite deletion policy {policy}"
    )
    return f"Left behind, {anyway}: the {noun.format(subject.remote_id)}."


def _from_cluster(subject: HcpObject, failure: Pass | None) -> tuple[str, str] | None:
    if not subject.operator_finalizers:
        others = one_line(", ".join(subject.metadata.finalizers))
        return f"the operator is done, but {others} remains", "Ask whoever owns that finalizer."
    if subject.paused:
        return (
            "it is paused, and the operator skips even the deletion",
            "Resume it, and the deletion goes on.",
        )
    if kinds.V1_FINALIZER in subject.metadata.finalizers:
        return "it has operator v1's finalizer", "Migrate it, or remove the finalizer with unstick."
    return _BY_CAUSE.get(failure.cause) if failure else None


def _held_by_run(run_id: str, status: str, stage: Stage) -> tuple[str, str] | None:
    if stage.waits_for_person:
        return f"destroy run {run_id} waits for approval", "Review the destroy plan, then approve it."
    if stage in (Stage.FAILED, Stage.STOPPED):
        return f"destroy run {run_id} ended as {status}, and is never retried", _AFTER_FAILED_DESTROY
    if stage is Stage.DONE:
        step = (
            "Remove the finalizer with unstick, and upgrade the operator: early releases wait for `applied`."
        )
        return f"destroy run {run_id} has ended as {status}, but the finalizer stays", step
    if stage is Stage.QUEUED:
        step = "It waits for an earlier run, a lock on the workspace, or an agent: see the workspace's runs."
        return f"destroy run {run_id} is still {status}", step
    return None


def _soft_wait(resources: int) -> tuple[str, str] | None:
    if not resources:
        return None
    step = "Destroy the resources first, or change spec.deletionPolicy."
    return f"deletion policy soft waits while the workspace manages {resources} resources", step


def _guess(subject: HcpObject, failure: Pass | None) -> tuple[str, str]:
    if failure and failure.cause == DELETION_BLOCKED:
        if subject.kind is kinds.AGENT_POOL:
            step = "Move the pool's workspaces to another pool, or set spec.deletionPolicy to retain."
            return f"the API refuses to delete the pool: {one_line(failure.error)}", step
        return f"{one_line(failure.error)}, and is never retried", _AFTER_FAILED_DESTROY
    if failure:
        return f"the operator fails with: {one_line(failure.error)}", "Mend that error first."
    if run_id := one_line(subject.status.destroy_run_id):
        why = f"destroy run {run_id} has not ended well; it may wait for approval, or have failed"
        return why, "Supply a token to see that run: the status does not show it."
    if subject.has_outdated_crd:
        return "its CRD is older than the operator, and lacks spec.deletionPolicy", "Upgrade the CRDs."
    if subject.deletion_policy == "soft":
        return "deletion policy soft waits until it is empty", "Empty it, or change spec.deletionPolicy."
    return "the operator has not removed its finalizer", "Read the operator's log for this object."
