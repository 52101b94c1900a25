"""Derives an object's phase, seeing through what Ready hides."""

import re
from collections.abc import Sequence
from datetime import datetime

from msgspec import Struct, structs

from tftui.controllers.common.changes import suspension
from tftui.controllers.common.freezes import broken_freezes, read_freezes
from tftui.controllers.runner_based.progress import LONGEST_SILENCE, NO_PROGRESS, SLOW_START, waiting_since
from tftui.controllers.runner_based.quiet_faults import stale_reconciling
from tftui.controllers.runner_based.terraform_object import TerraformObject
from tftui.model.evidence import Pod
from tftui.model.pods import pod_trouble
from tftui.model.stack import (
    FAILURE_COUNT,
    SETBACKS,
    Condition,
    Flag,
    Freeze,
    Observation,
    Phase,
    Setback,
    Stack,
    rank_facts,
)
from tftui.terraform.diagnostics import meaningful_line
from tftui.terraform.lockinfo import lock_info_from_error
from tftui.text.plurals import plural
from tftui.text.safe import one_line
from tftui.text.times import EPOCH, parse_time

SEEN_AFRESH = ("RunnerCannotRun", "NoProgress")
"""The reasons that tftui gives itself. They end with what it saw, and are not carried over a retry."""
PASS_SKIPPED = Observation("controller log", True, "The controller found no run due")

_NO_FAILURE = re.compile(r"Suspended|DependencyNotReady|DriftDetected|ReplanRequested|DeletionBlocked")
_ABOUT_A_LOCK = re.compile(r"state lock|lock info|lock identifier", re.IGNORECASE)


class Account(Struct, frozen=True):
    """What the controller said about one fact."""

    reason: str
    message: str
    source: str
    since: datetime | None
    headline: str = ""
    """Empty if the message's own meaningful line will do."""


Facts = dict[Phase, Account]


def _account(condition: Condition) -> Account:
    return Account(condition.reason, condition.message, f"{condition.type} condition", condition.since)


def setbacks(obj: TerraformObject, pods: Sequence[Pod], earlier: Facts, blocker: Observation | None) -> Facts:
    """Which of locked, failed and drifted are true.

    A retry overwrites Ready with `Progressing`, so what the last pass said is carried in `earlier`.
    """
    ready = obj.ready
    retrying = bool(obj.stage) and not (obj.awaits_approval or _is_idle(obj, blocker))
    facts: Facts = {}
    if _held_up_by_lock(obj):
        facts[Phase.LOCKED] = (earlier.get(Phase.LOCKED) if retrying else None) or _lock_account(obj)
    elif failure := _failure(obj, pods, blocker):
        facts[Phase.FAILED] = failure
    if ready.reason == "DriftDetected":
        facts[Phase.DRIFTED] = _account(ready)
    if obj.spec.suspend and ready.reason == "Suspended":
        facts = _before_suspension(obj, earlier) | facts
    if retrying and Phase.LOCKED not in facts:
        kept = {phase: account for phase, account in earlier.items() if phase is not Phase.LOCKED}
        facts = (kept or _counted_setback(obj)) | facts
        if obj.stalled and Phase.FAILED in kept:
            facts[Phase.FAILED] = kept[Phase.FAILED]
    # Each retry moves the condition's time, but the trouble dates from the first attempt.
    return {
        phase: structs.replace(account, since=earlier[phase].since) if phase in earlier else account
        for phase, account in facts.items()
    }


def _before_suspension(obj: TerraformObject, earlier: Facts) -> Facts:
    """Ready no longer tells. A freeze's record or this session may, or else the count of failures."""
    if behind := next(
        filter(None, (freeze.behind for freeze in read_freezes(obj.metadata.annotations))), None
    ):
        return {behind.phase: Account(behind.reason, behind.message, behind.source, behind.since)}
    if earlier or obj.lock_id or not obj.status.reconciliation_failures:
        return earlier
    # The condition's time moves only with its status, which the failure had made False already.
    message = f"Failed {plural(obj.status.reconciliation_failures, 'time')} before it was suspended"
    return {Phase.FAILED: Account("", message, FAILURE_COUNT, obj.ready.since)}


def _behind(obj: TerraformObject, facts: Facts, freezes: Sequence[Freeze]) -> Setback | None:
    if phase := next((phase for phase in SETBACKS if phase in facts), None):
        told = facts[phase]
        return Setback(phase, told.reason, told.message, told.source, told.since)
    return Setback(Phase.UNKNOWN) if obj.ready.reason == "Suspended" and not freezes else None


def _is_idle(obj: TerraformObject, check: Observation | None) -> bool:
    """Ready says `in progress`, though the controller found nothing to do."""
    return check is PASS_SKIPPED or (check is None and obj.idle_after_source_failure)


def _held_up_by_lock(obj: TerraformObject) -> bool:
    ready = obj.ready
    if ready.status == "False" and _ABOUT_A_LOCK.search(ready.message):
        info = lock_info_from_error(ready.message)
        return bool(obj.lock_id or (info and info.id))
    # Older Flux releases leave the lock's traces behind, and any release does until its next success.
    moved_on = (
        ready.status == "True"
        or ready.reason in ("TerraformPlannedWithChanges", "TerraformAppliedSucceed", "DriftDetected")
        or obj.stage == "Applying"
        or (ready.status == "False" and "Error: " in ready.message)
    )
    return bool(obj.lock_id) and not moved_on


def _lock_account(obj: TerraformObject) -> Account:
    ready = obj.ready
    about_lock = ready.status == "False" and _ABOUT_A_LOCK.search(ready.message)
    told = ready if about_lock else obj.conditions.get("StateLocked", ready)
    info = lock_info_from_error(told.message)
    if info is None or not info.who:
        headline = f"State locked by lock {info.id if info else obj.lock_id}"
    else:
        operation = info.operation.removeprefix("OperationType").lower()
        headline = f"State locked by {info.who}" + (f" for {operation}" if operation else "")
    return structs.replace(_account(told), headline=one_line(headline))


def _failure(obj: TerraformObject, pods: Sequence[Pod], blocker: Observation | None) -> Account | None:
    ready = obj.ready
    if ready.status == "False" and not _NO_FAILURE.match(ready.reason):
        return _account(ready)
    if apply_failed_last(obj):
        return _account(obj.condition("Apply"))
    # The retry of a rejected plan is a drift check, so the verdict survives only in Plan.
    if obj.condition("Plan").reason == "PostPlanningWebhookFailed" and ready.status != "True":
        return _account(obj.condition("Plan"))
    if obj.stalled:
        return _account(obj.condition("Stalled"))
    if obj.stage == "Breaking the glass is not allowed":
        return _account(ready)
    if obj.stage or not ready.type or blocker:
        trouble = next(filter(None, map(pod_trouble, pods)), blocker)
        if trouble and not trouble.ok:
            reason = "NoProgress" if trouble.cause in (NO_PROGRESS, "controller-down") else "RunnerCannotRun"
            return Account(reason, trouble.text, trouble.subject, waiting_since(obj) or ready.since)
    if obj.condition("HealthCheck").status == "False" and not _health_check_is_old(obj):
        return _account(obj.condition("HealthCheck"))
    if obj.condition("StateLocked").status == "True" and not obj.lock_id and ready.status != "True":
        return _account(obj.condition("StateLocked"))
    return None


def apply_failed_last(obj: TerraformObject) -> bool:
    """The retry of a failed apply is a drift check, so the error survives only in Apply."""
    apply = obj.condition("Apply")
    if (
        apply.status != "False"
        or obj.ready.reason.startswith("TerraformPlanned")
        or _succeeded_since(obj, apply)
    ):
        return False
    if obj.planned_at and apply.since and obj.planned_at != apply.since:
        return obj.planned_at < apply.since
    return not obj.pending


def _succeeded_since(obj: TerraformObject, failure: Condition) -> bool:
    """A drift check that finds nothing left to apply clears no condition but Ready."""
    if obj.ready.status == "True":
        return True
    if succeeded := parse_time(obj.status.last_successful_reconcile_at):
        return succeeded > (failure.since or succeeded)
    return bool(obj.stage) and obj.dialect.counts_drift_as_failure and not obj.status.reconciliation_failures


def _health_check_is_old(obj: TerraformObject) -> bool:
    """Only a run that plans repeats the checks, so a later drift check says nothing of them."""
    later = (obj.ready.since or EPOCH) > (obj.condition("HealthCheck").since or EPOCH)
    return later and obj.ready.reason in ("NoDrift", "DriftDetected", "Progressing")


def _counted_setback(obj: TerraformObject) -> Facts:
    """A retry that was met midway: only the failure count tells that it is one."""
    failures = obj.status.reconciliation_failures
    if not failures or obj.pending:
        return {}
    drift_at = parse_time(obj.status.last_drift_detected_at)
    if drift_at and drift_at > (obj.planned_at or EPOCH) and obj.dialect.counts_drift_as_failure:
        return {Phase.DRIFTED: Account("DriftDetected", "Checking the drift again", "status", drift_at)}
    message = f"Trying again after {failures} failed: {obj.stage}"
    return {Phase.FAILED: Account(obj.ready.reason, message, FAILURE_COUNT, obj.ready.since)}


def _suspension(obj: TerraformObject) -> tuple[str, datetime | None]:
    return suspension(obj.document, ("spec", "suspend"), read_freezes(obj.metadata.annotations))


def _goes_on_from_an_older_spec(obj: TerraformObject, pods: Sequence[Pod]) -> bool:
    """A run that began with an approval goes on after that is withdrawn, also between its steps."""
    if obj.stage in ("Terraform Planning", "Applying"):
        return True
    return 0 < obj.planned_generation < obj.metadata.generation and obj.run_in_flight(pods)


def _other_facts(obj: TerraformObject, pods: Sequence[Pod], known: Facts, *, idle: bool) -> Facts:
    ready, said = obj.ready, _account(obj.ready)
    facts: Facts = {}
    if obj.metadata.deletion_timestamp:
        cause = known.get(Phase.FAILED) or (said if ready.status != "True" else None)
        message = cause.message if cause and cause.message else "Deletion is waiting for its finalizers"
        since = parse_time(obj.metadata.deletion_timestamp)
        facts[Phase.DELETING] = structs.replace(cause or said, message=message, since=since)
    if obj.spec.suspend:
        freezes, (who, since) = read_freezes(obj.metadata.annotations), _suspension(obj)
        reasons = [f"Frozen by {freeze.by} ({freeze.id}): {freeze.reason}".rstrip(": ") for freeze in freezes]
        message = "; ".join(reasons) or (f"Suspended by {who}" if who else "Suspended")
        facts[Phase.SUSPENDED] = Account("Suspended", message, "spec", since)
    if ready.reason == "DependencyNotReady":
        facts[Phase.BLOCKED] = said
    if obj.awaits_approval and not _goes_on_from_an_older_spec(obj, pods):
        message = f"Plan {obj.pending} waits for approval"
        facts[Phase.AWAITING_APPROVAL] = Account(
            ready.reason, message, "status", obj.planned_at or ready.since
        )
    if obj.awaits_approval or obj.shelved or obj.spec.suspend or obj.unlock_failed or idle:
        running = obj.run_in_flight(pods)
    else:
        under_way = ready.reason in ("Progressing", "ReplanRequested", "Suspended") or obj.is_finishing
        # Flux writes the conditions first, and the pending plan in a second request.
        under_way |= ready.reason == "TerraformPlannedWithChanges" and not obj.pending
        to_apply = bool(obj.pending) and obj.approved and ready.status != "False"
        running = (under_way or to_apply) and not obj.stalled
    if running and obj.pending and obj.approved and not obj.stage:
        # Ready goes on asking for the approval until the run has a runner.
        facts[Phase.RUNNING] = structs.replace(
            said, message=f"Plan {obj.pending} is approved, and about to run"
        )
    elif running:
        facts[Phase.RUNNING] = said
    if not facts and not known:
        settled = ready.status == "True" or obj.shelved or idle
        if obj.shelved and obj.stage:
            said = structs.replace(said, message=f"Plan {obj.pending} is never applied ({obj.never_applies})")
        elif idle:
            said = structs.replace(said, message="Its source is back. Ready follows at the next interval")
        unsaid = Account(
            "", obj.unreadable or "No status yet", "status", parse_time(obj.metadata.creation_timestamp)
        )
        facts[Phase.READY if settled else Phase.UNKNOWN] = said if ready.type else unsaid
    return facts


def _armings(obj: TerraformObject, facts: Facts) -> list[Observation]:
    found = []
    being_applied = obj.approval_id == obj.pending and facts.keys() == {Phase.RUNNING}
    if obj.approval_fits_next_plan and not being_applied and not obj.spec.force:
        text = (
            f'approvePlan "{obj.approval_id}" is left over, so the next plan that it matches applies unseen'
        )
        found.append(Observation("spec.approvePlan", False, text, "approval-armed"))
    if obj.spec.tfstate.force_unlock == "auto":
        text = "forceUnlock: auto breaks every lock that a run meets, live ones too"
        found.append(Observation("spec.tfstate.forceUnlock", False, text, "force-unlock-armed"))
    return found


def _caveats(obj: TerraformObject) -> list[Observation]:
    """What a status that looks well does not say."""
    found = []
    health = obj.condition("HealthCheck")
    if health.status == "False" and obj.spec.health_checks and _health_check_is_old(obj):
        text = "Its last health check failed, and drift checks do not repeat it"
        step = "Re-plan to run the health checks again."
        subject, cause = "HealthCheck condition", "health-check-failed"
        found.append(Observation(subject, False, text, cause, health.message, (step,), warning=True))
    if obj.skips_destroys and (obj.spec.destroy or obj.spec.destroy_resources_on_deletion):
        wish = "destroy" if obj.spec.destroy else "destroyResourcesOnDeletion"
        text = f"{wish}: true has no effect with {obj.skips_destroys}: the controller never destroys anything"
        found.append(Observation(f"spec.{wish}", False, text, "destroy-skipped"))
    return found


def _held_destroy(obj: TerraformObject, facts: Facts) -> list[Observation]:
    """Every other finding's advice ends in a run, and here that run destroys."""
    is_held = not facts.keys().isdisjoint((Phase.SUSPENDED, Phase.LOCKED, Phase.FAILED, Phase.BLOCKED))
    if not (is_held and obj.automatic and obj.spec.destroy and not obj.skips_destroys):
        return []
    text = f"With destroy: true and {obj.automatic}, the next run that gets through DESTROYS everything"
    return [Observation("spec.destroy", False, text, "destroy-pending")]


def _troubles(obj: TerraformObject, pods: Sequence[Pod], blocker: Observation | None) -> list[Observation]:
    if (obj.ready.status == "True" and not blocker) or obj.awaits_approval:
        return []
    found = [trouble for trouble in (*map(pod_trouble, pods), blocker) if trouble and not trouble.ok]
    if obj.stage.startswith("Breaking the glass"):
        step = "Remove the annotation break-the-glass.tf-controller/requestedAt, or spec.breakTheGlass"
        found.append(Observation("Ready condition", False, obj.stage, "break-glass", next=(step,)))
    return found


def _outdated_approval(obj: TerraformObject) -> list[Observation]:
    """An approval that was used stays in the spec, and is no fault."""
    approval = obj.approval_id
    if not (obj.awaits_approval and approval) or obj.status.plan.last_applied.startswith(approval):
        return []
    how = "only the start of" if obj.pending.startswith(approval) else "not"
    text = one_line(f'approvePlan is "{approval}", which is {how} the waiting plan {obj.pending}')
    return [Observation("spec.approvePlan", False, text, "approval-outdated")]


def may_be_stuck(obj: TerraformObject, pods: Sequence[Pod], now: datetime) -> bool:
    """A runner that cannot be created or reached leaves no trace on the object."""
    resting = obj.pending and (obj.never_applies or not obj.approved)
    # A suspension stops later passes, but not one that has its runner.
    held = obj.spec.suspend and obj.stage not in LONGEST_SILENCE
    if resting or obj.stalled or held or obj.unlock_failed:
        return False
    if obj.stage == "Reconciliation in progress" and not pods:
        return True
    since = waiting_since(obj)
    started = next((pod.started or pod.created for pod in pods if obj.stage == "Initializing"), since)
    return started is not None and now - started > SLOW_START


def summarise(
    obj: TerraformObject, pods: Sequence[Pod], known: Facts, blocker: Observation | None, now: datetime
) -> Stack:
    facts = known | _other_facts(obj, pods, known, idle=_is_idle(obj, blocker))
    phase, others = rank_facts(set(facts))
    account = facts[phase]
    metadata = obj.metadata
    freezes = read_freezes(metadata.annotations)
    armings = _armings(obj, facts)
    flags = {
        Flag.ARMED: bool(armings),
        Flag.AUTO_APPLY: bool(obj.automatic),
        Flag.FROZEN: bool(freezes),
        Flag.PLAN_ONLY: obj.spec.plan_only,
        Flag.STALLED: obj.stalled,
    }
    return Stack(
        ref=obj.ref,
        controller=obj.dialect.id,
        uid=metadata.uid,
        resource_version=metadata.resource_version,
        generation=metadata.generation,
        created=parse_time(metadata.creation_timestamp),
        labels=metadata.labels,
        phase=phase,
        flags=(*others, *(flag for flag, holds in flags.items() if holds)),
        reason=account.reason,
        message=account.message,
        source=account.source,
        headline=account.headline or meaningful_line(account.message),
        since=account.since,
        pending_plan=obj.pending,
        revision=obj.revision,
        attempts=obj.status.reconciliation_failures,
        retry_at=obj.next_retry,
        conditions=tuple(obj.conditions.values()),
        depends_on=obj.dependencies,
        freezes=freezes,
        suspended_by=_suspension(obj)[0] if obj.spec.suspend else "",
        behind=_behind(obj, facts, freezes) if phase is Phase.SUSPENDED else None,
        observations=(
            *_troubles(obj, pods, blocker),
            *_outdated_approval(obj),
            *armings,
            *_caveats(obj),
            *stale_reconciling(obj, pods, now),
            *_held_destroy(obj, facts),
            *broken_freezes(freezes, obj.spec.suspend),
        ),
        doubtful=may_be_stuck(obj, pods, now),
        raw=obj.raw,
    )
