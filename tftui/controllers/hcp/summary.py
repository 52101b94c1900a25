"""Derives a phase for kinds that have no conditions, no error field and no time of their last pass."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timedelta

import msgspec
from msgspec import Struct

from tftui.controllers.adapter import Kind
from tftui.controllers.common.changes import suspension
from tftui.controllers.common.freezes import broken_freezes, read_freezes
from tftui.controllers.common.metadata import Metadata, read_metadata
from tftui.controllers.hcp import kinds
from tftui.controllers.hcp.agents import scaled_up_since
from tftui.controllers.hcp.deletion import blocked_by
from tftui.controllers.hcp.objects import HcpObject
from tftui.controllers.hcp.operator_log import DELETION_BLOCKED, LOG, UNAUTHORIZED, Pass
from tftui.controllers.hcp.operator_state import OperatorState, Replicas
from tftui.controllers.hcp.progress import is_overlong, overdue_plan, overdue_since
from tftui.hcp.runs import Stage, stage_of
from tftui.kube.documents import decode
from tftui.model.evidence import Lock, Pod
from tftui.model.pods import pod_trouble
from tftui.model.stack import SETBACKS, Flag, Observation, Phase, Ref, Setback, Stack, rank_facts
from tftui.text.safe import one_line
from tftui.text.times import parse_time

STALLED = "Stalled"
MIGRATION = "Migration"

GRACE_PERIOD = timedelta(minutes=1)
"""How long the operator may take over a change before something counts as wrong."""

_STEPS = {
    "outputs-not-written": (
        "Rename or delete the Secret or ConfigMap that the error names. The remote workspace is fine.",
    ),
    "reference-missing": ("A variable's valueFrom names it. The token is not at fault.",),
}
_RUN_PHASES = {
    Stage.QUEUED: (Phase.RUNNING, "is queued"),
    Stage.RUNNING: (Phase.RUNNING, "is under way"),
    Stage.APPROVAL: (Phase.AWAITING_APPROVAL, "waits for approval"),
    Stage.OVERRIDE: (Phase.AWAITING_APPROVAL, "waits for an override of a policy or run task"),
    Stage.FAILED: (Phase.FAILED, "errored, and the operator does not retry it"),
    Stage.STOPPED: (Phase.READY, "was stopped"),
    Stage.DONE: (Phase.READY, "is done"),
}


class _State(Struct, frozen=True):
    phase: Phase
    reason: str
    message: str
    source: str = "status"
    since: datetime | None = None
    observations: tuple[Observation, ...] = ()


def summarise(
    subject: HcpObject, raw: bytes, pods: Sequence[Pod], seen: OperatorState, lock: Lock | None, now: datetime
) -> Stack:
    """`lock` is someone's lock that is known to hold up the object's run."""
    failure = seen.failure(subject, now)
    run = _run_state(subject, lock)
    work = (
        _migration(subject)
        or (failure and _failed_pass(subject, failure))
        or _reconciling(subject, seen, now)
        or _configuration_state(subject)
        or run
        or _agent_state(seen.agents.get(subject.ref), pods, now)
        or _State(Phase.READY, "Reconciled", "No failure seen")
    )
    if work.phase is Phase.READY and seen.blind:
        work = _State(Phase.UNKNOWN, "NoAccess", "Neither its events nor the operator's log can be read")
    # A run carries on remotely whatever becomes of the operator's passes.
    ongoing = [run] if run and run.phase in (Phase.AWAITING_APPROVAL, Phase.LOCKED) else []
    states = [*_lifecycle(subject), work, *ongoing, *_plan_only_run(subject)]
    phase, other_phases = rank_facts({state.phase for state in states})
    shown = next(state for state in states if state.phase is phase)
    if phase is Phase.DELETING and work.phase is Phase.FAILED:
        shown = msgspec.structs.replace(work, since=shown.since)
    metadata = subject.metadata
    freezes = read_freezes(metadata.annotations)
    who, behind = "", None
    if phase is Phase.SUSPENDED:
        who, since = suspension(decode(raw), kinds.PAUSED_FIELD, freezes)
        message = shown.message.replace("Paused", f"Paused by {who}" if who else "Paused")
        shown = msgspec.structs.replace(shown, message=message, since=since)
        if work.phase in SETBACKS:
            behind = Setback(work.phase, work.reason, work.message, work.source, work.since)
    flags = {
        Flag.ARMED: bool(subject.requested_run),
        Flag.AUTO_APPLY: subject.auto_applies,
        Flag.FROZEN: bool(freezes),
        Flag.STALLED: work.reason == STALLED,
    }
    held_up = subject.paused or failure is not None or not _is_recent(subject.edited, now)
    return msgspec.structs.replace(
        _bare(subject.ref, metadata, raw),
        phase=phase,
        flags=(*(fact for fact in other_phases if fact != Phase.READY), *filter(flags.get, flags)),
        reason=shown.reason,
        message=shown.message,
        source=shown.source,
        headline=one_line(shown.message),
        since=shown.since,
        pending_plan=subject.run.id if stage_of(subject.run.status) is Stage.APPROVAL else "",
        attempts=failure.attempts if failure else 0,
        freezes=freezes,
        suspended_by=who,
        behind=behind,
        doubtful=bool(subject.is_queued or overdue_since(subject, now) or scaled_up_since(subject, now))
        or (phase is Phase.RUNNING and is_overlong(shown.since, now)),
        observations=(
            *work.observations,
            *overdue_plan(subject, now),
            *(_armed(subject) if held_up else ()),
            *broken_freezes(freezes, subject.paused),
        ),
    )


def unreadable(kind: Kind, raw: bytes, problem: str) -> Stack:
    metadata = Metadata()
    with suppress(msgspec.DecodeError, UnicodeError):
        metadata = read_metadata(raw)
    bare = _bare(Ref(metadata.namespace, metadata.name, kind.id), metadata, raw)
    text = one_line(problem)
    return msgspec.structs.replace(bare, reason="Unreadable", message=text, headline=text, source="tftui")


def _bare(ref: Ref, metadata: Metadata, raw: bytes) -> Stack:
    return Stack(
        ref=ref,
        controller=kinds.CONTROLLER,
        uid=metadata.uid,
        resource_version=metadata.resource_version,
        generation=metadata.generation,
        created=parse_time(metadata.creation_timestamp),
        labels=metadata.labels,
        raw=raw,
    )


def _is_recent(moment: datetime | None, now: datetime) -> bool:
    return moment is None or now - moment < GRACE_PERIOD


def _lifecycle(subject: HcpObject) -> list[_State]:
    states = []
    if subject.deleting:
        text = f"Being deleted, with deletion policy {subject.deletion_policy}"
        if status := subject.destroy_run_status:
            text += f": destroy run {subject.run.id} is {status}"
        since = parse_time(subject.metadata.deletion_timestamp)
        states.append(_State(Phase.DELETING, "Deleting", text, "metadata", since))
    if subject.paused:
        text = "Paused: the operator skips it, while remote runs and agents carry on"
        states.append(_State(Phase.SUSPENDED, "Paused", text, "annotation"))
    return states


def _migration(subject: HcpObject) -> _State | None:
    if kinds.V1_FINALIZER not in subject.metadata.finalizers:
        return None
    text = f"Skipped until it is migrated: it has operator v1's finalizer {kinds.V1_FINALIZER}"
    seen = Observation("finalizers", False, text, "hcp-migration-needed")
    return _State(Phase.FAILED, MIGRATION, text, "finalizers", observations=(seen,))


def _failed_pass(subject: HcpObject, failure: Pass) -> _State:
    message, seen = failure.error, failed_pass(failure)
    if failure.cause == DELETION_BLOCKED:
        seen = blocked_by(subject, failure)
        message = seen.text
    elif message == one_line(message):
        seen = msgspec.structs.replace(seen, text=message)
    # The rules know `unauthorized`, and `examine` has more to say about it than can be said here.
    known = (seen,) if failure.cause not in ("", UNAUTHORIZED) else ()
    return _State(Phase.FAILED, failure.reason, message, failure.source, failure.since, known)


def failed_pass(failure: Pass) -> Observation:
    text = f"{one_line(failure.error)} ({failure.source})"
    return Observation(
        failure.source, False, text, failure.cause, failure.quote, _STEPS.get(failure.cause, ())
    )


def _reconciling(subject: HcpObject, seen: OperatorState, now: datetime) -> _State | None:
    if not subject.unobserved:
        return None
    generation = subject.metadata.generation
    created = parse_time(subject.metadata.creation_timestamp)
    since = subject.edited or (None if subject.remote_id else created)
    if since and not (subject.paused or subject.deleting or _is_recent(since, now)):
        if seen.may_be_queued(subject, since, now):
            text = f"Waits its turn: the operator is busy with other {subject.noun}s"
            return _State(Phase.RUNNING, "Queued", text, LOG, since)
        if subject.remote_id or subject.operator_finalizers:
            text = f"The operator has not finished a pass over generation {generation}"
        else:
            text = "The operator has never touched it: it is down, or it ignores this namespace"
        return _State(Phase.FAILED, STALLED, text, since=since)
    if subject.remote_id:
        return _State(
            Phase.RUNNING, "Reconciling", f"Waits for a pass over generation {generation}", since=since
        )
    return _State(Phase.UNKNOWN, "Reconciling", "No status yet", since=since)


def _configuration_state(subject: HcpObject) -> _State | None:
    version = subject.status.configuration_version
    if version.id and version.status != "errored" and not subject.run.id:
        text = "Its configuration is being uploaded, and a run follows"
        return _State(Phase.RUNNING, "Uploading", text, since=subject.status_changed)
    if version.status != "errored":
        return None
    text = one_line(f"Configuration version {version.id} could not be uploaded")
    seen = Observation("status", False, text, "hcp-run-errored")
    return _State(
        Phase.FAILED, "ConfigurationErrored", text, since=subject.status_changed, observations=(seen,)
    )


def _run_state(subject: HcpObject, lock: Lock | None) -> _State | None:
    run = subject.run
    if not run.status:
        return None
    # The status holds no time of its own, and the API has none for a person's lock.
    since = subject.status_changed
    if lock:
        text = f"Run {run.id} is pending: the workspace is locked by {lock.who}"
        return _State(Phase.LOCKED, "Locked", text, "HCP Terraform API", since)
    stage = stage_of(run.status)
    phase, words = _RUN_PHASES[stage]
    text = f"Run {run.id} {words}" + ("" if words.startswith(run.status) else f" ({run.status})")
    blocked = stage is Stage.OVERRIDE or run.status == "policy_soft_failed"
    seen = (Observation("status", False, text, "hcp-policy-blocked"),) if blocked else ()
    return _State(phase, run.status, text, since=since, observations=seen)


def _plan_only_run(subject: HcpObject) -> list[_State]:
    run = subject.status.plan
    if not run.status or stage_of(run.status) not in (Stage.QUEUED, Stage.RUNNING):
        return []
    text = one_line(f"Plan-only run {run.id} is under way ({run.status})")
    return [_State(Phase.RUNNING, "PlanOnly", text, since=subject.status_changed)]


def _agent_state(agents: Replicas | None, pods: Sequence[Pod], now: datetime) -> _State | None:
    if agents is None:
        return None
    text = f"{agents.ready} of {agents.desired} agents are ready"
    source = "agent Deployment"
    if agents.ready >= agents.desired:
        return _State(Phase.READY, "Reconciled", text, source)
    troubles = tuple(filter(None, map(pod_trouble, pods)))[:3]
    if not troubles and any(_is_recent(pod.created, now) for pod in pods):
        return _State(Phase.RUNNING, "Scaling", text, source)
    seen = troubles or (Observation(source, False, text, "hcp-no-agents"),)
    return _State(
        Phase.FAILED, "Degraded", f"{text}: {troubles[0].text}" if troubles else text, source, None, seen
    )


def _armed(subject: HcpObject) -> tuple[Observation, ...]:
    run_type = subject.requested_run
    if not run_type:
        return ()
    if run_type not in ("plan", "apply", "refresh"):
        text = (
            f"run-new is left over: run type {run_type!r} is not valid, and it fires once that is corrected"
        )
    else:
        unseen = ", and it applies without review" if run_type != "plan" and subject.auto_applies else ""
        text = f"run-new is left over: a run of type {run_type} starts on the next good pass{unseen}"
    return (Observation("annotations", False, text, "approval-armed", f'{kinds.RUN_NEW}: "true"'),)
