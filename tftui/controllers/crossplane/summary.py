"""A Workspace's phase. `Ready` stays True while every run fails, so it counts last."""

from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from tftui.controllers.common.changes import suspension
from tftui.controllers.common.freezes import broken_freezes, read_freezes
from tftui.controllers.crossplane.backends import Backend
from tftui.controllers.crossplane.kinds import CONTROLLER
from tftui.controllers.crossplane.locks import Holding, is_lock_error
from tftui.controllers.crossplane.workspace import FINALIZER, PAUSED_FIELD, Workspace
from tftui.model.stack import SETBACKS, Flag, Observation, Phase, Setback, Stack, rank_facts
from tftui.terraform.diagnostics import meaningful_line
from tftui.terraform.lockinfo import LockInfo
from tftui.text.safe import one_line
from tftui.text.times import parse_time

_SYNCED = "Synced condition"
_CREATED_AGAIN = "Every pass applies it as new, and it never becomes Available"


class _Account(NamedTuple):
    reason: str
    message: str
    source: str
    since: datetime | None


class Held(NamedTuple):
    """The lock on a Workspace's state."""

    lock: LockInfo
    holding: Holding


def summarise(workspace: Workspace, backend: Backend, held: Held | None) -> Stack:
    metadata = workspace.metadata
    facts = dict(_facts(workspace, held))
    phase, others = rank_facts(set(facts))
    told = facts.get(phase) or _Account("", "The provider has not acted on it yet", "status", None)
    if phase is Phase.DELETING:
        told = facts.get(Phase.LOCKED) or facts.get(Phase.FAILED) or told
    freezes = read_freezes(metadata.annotations)
    who, behind = "", None
    if phase is Phase.SUSPENDED:
        who, since = suspension(workspace.document, PAUSED_FIELD, freezes)
        told = told._replace(message=f"Paused by {who}" if who else told.message, since=since or told.since)
        # The pause overwrites Synced. Only a freeze keeps what it said.
        setbacks = (Setback(fact, *facts[fact]) for fact in SETBACKS if fact in facts)
        behind = next(filter(None, (*(freeze.behind for freeze in freezes), *setbacks)), None)
    flags = (
        (Flag.AUTO_APPLY, workspace.applies),
        (Flag.FROZEN, bool(freezes)),
        (Flag.PLAN_ONLY, bool(workspace.spec.management_policies) and not workspace.applies),
        (Flag.STALLED, workspace.is_stuck_creating),
    )
    created = parse_time(metadata.creation_timestamp)
    return Stack(
        ref=workspace.ref,
        controller=CONTROLLER,
        uid=metadata.uid,
        resource_version=metadata.resource_version,
        generation=metadata.generation,
        created=created,
        labels=metadata.labels,
        phase=phase,
        flags=(*others, *(flag for flag, holds in flags if holds)),
        reason=told.reason,
        message=told.message,
        source=told.source,
        headline=told.message if phase is Phase.READY else meaningful_line(told.message),
        since=told.since or created,
        conditions=workspace.conditions,
        freezes=freezes,
        suspended_by=who,
        behind=behind,
        observations=(
            *broken_freezes(freezes, workspace.is_paused),
            *_observations(workspace, backend, held if Phase.LOCKED not in facts else None),
        ),
        doubtful=held is not None,
        raw=workspace.raw,
    )


def _facts(workspace: Workspace, held: Held | None) -> Iterator[tuple[Phase, _Account]]:
    synced = workspace.synced
    if workspace.unreadable:
        yield Phase.UNKNOWN, _Account("", f"It cannot be read: {workspace.unreadable}", "status", None)
    if workspace.is_deleting:
        doing = "Destroying all that it manages" if workspace.destroys_on_deletion else "Being deleted"
        if workspace.is_paused:
            doing = "The deletion waits until it is resumed"
        yield (
            Phase.DELETING,
            _Account("Deleting", doing, "deletion", parse_time(workspace.metadata.deletion_timestamp)),
        )
    if workspace.is_paused:
        since = synced.since if synced.reason == "ReconcilePaused" else None
        how = "Paused" if workspace.spec.management_policies else "Paused by empty managementPolicies"
        yield Phase.SUSPENDED, _Account("ReconcilePaused", how, "annotations", since)
    if error := workspace.error:
        phase = Phase.LOCKED if is_lock_error(error) else Phase.FAILED
        yield phase, _Account(synced.reason, error, _SYNCED, synced.since)
    elif workspace.is_created_again:
        yield Phase.FAILED, _Account("NoProgress", _CREATED_AGAIN, "annotations", workspace.ready.since)
    elif held and not held.holding.is_run:
        # Plans run without the lock, so nothing else shows this until the next apply.
        message = f"The state is locked by {held.lock.who or 'someone'}, so the next apply will fail"
        yield Phase.LOCKED, _Account("LeaseHeld", message, "Lease", held.lock.created)
    if run := _run(workspace, held):
        yield Phase.RUNNING, run
    elif synced.status == "True" and not (workspace.is_deleting or workspace.is_paused or held):
        if workspace.ready.status == "True":
            yield Phase.READY, _Account(workspace.ready.reason, "Available", _SYNCED, synced.since)
        else:
            # Only a plan without changes, or an apply, makes it Available.
            message = "Its plan has changes, which its managementPolicies do not let it apply"
            yield Phase.DRIFTED, _Account(synced.reason, message, _SYNCED, synced.since)


def _run(workspace: Workspace, held: Held | None) -> _Account | None:
    synced = workspace.synced
    if held and held.holding.is_run:
        return _Account(
            "Applying", "Destroying" if workspace.is_deleting else "Applying", "Lease", held.lock.created
        )
    if workspace.is_paused or workspace.is_stuck_creating:
        return None
    if since := workspace.creating_since:
        return _Account("Creating", "Applying for the first time", "annotations", since)
    if synced.reason == "ReconcilePaused":
        return _Account("Resumed", "Resumed: a pass is queued or running", _SYNCED, None)
    if 0 < synced.generation < workspace.metadata.generation:
        return _Account("Queued", "A pass on the new spec is queued or running", _SYNCED, None)
    if (
        synced.status == "True"
        and workspace.ready.status != "True"
        and workspace.applies
        and not workspace.is_deleting
    ):
        return _Account(
            "Creating", "Applied: the provider plans once more to confirm it", _SYNCED, synced.since
        )
    return None


def _observations(workspace: Workspace, backend: Backend, held: Held | None) -> Iterator[Observation]:
    if held and not held.holding.is_run:
        text = f"The state is also locked by {held.lock.who or 'someone'} (lock {held.lock.id})"
        step = f"{held.holding.proof} The next apply fails on this lock, unless it is unlocked."
        yield Observation("Lease", False, text, "state-locked", next=(step,), warning=True, complete=True)
    if backend.type == "local" and workspace.applies:
        text = f"Neither its module nor {workspace.config} has a backend: the state dies with the Pod"
        yield Observation("backend", False, text, "state-not-kept")
    if workspace.is_created_again:
        step = (
            "The provider finds nothing in its state after an apply. See that the backend keeps the state: "
            "if not, each pass makes new resources. For a module with no resources, upgrade the provider."
        )
        yield Observation("annotations", False, _CREATED_AGAIN, "no-progress", next=(step,))
    if workspace.is_deleting:
        yield from _deletion_blockers(workspace)


def _deletion_blockers(workspace: Workspace) -> Iterator[Observation]:
    outcome = "destroys all that it manages" if workspace.destroys_on_deletion else "leaves what it manages"
    if workspace.is_paused:
        step = f"Resume it. The deletion then goes on, and {outcome}."
        yield Observation(
            "deletion", False, "Its deletion is held, as it is paused", "deletion-blocked", next=(step,)
        )
    if others := one_line(", ".join(name for name in workspace.metadata.finalizers if name != FINALIZER)):
        step = f"See why their owners keep them. Once they are gone, the deletion {outcome}."
        text = f"Its deletion waits for the finalizers {others}"
        yield Observation("deletion", False, text, "deletion-blocked", next=(step,))
