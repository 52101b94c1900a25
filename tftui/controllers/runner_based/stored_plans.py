"""Decides which stored plan is the one to show, and how far it can be trusted."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta
from functools import lru_cache

from tftui.controllers.common.changes import last_spec_write
from tftui.controllers.common.digests import digest_by_copy, whole_digest
from tftui.controllers.common.events import list_events
from tftui.controllers.common.fields import text_at
from tftui.controllers.runner_based.plan_chunks import Copies, Copy, IncompletePlanError
from tftui.controllers.runner_based.runner_checks import runner_events
from tftui.controllers.runner_based.sources import fetch_source, source_name
from tftui.controllers.runner_based.terraform_object import TerraformObject
from tftui.cores import on_another_core
from tftui.errors import TftuiError
from tftui.kube.cluster import Cluster
from tftui.kube.errors import ForbiddenError
from tftui.model.evidence import Event, Pod, RunInputs
from tftui.model.plans import Standing, StoredPlan
from tftui.tasks import computed
from tftui.terraform.plan import Plan, read_plan
from tftui.terraform.versions import providers_from_lock_file
from tftui.text.safe import one_line
from tftui.text.times import EPOCH

_CLOCK_SKEW = timedelta(minutes=2)
_LONGEST_SAVE = timedelta(minutes=15)
_REWRITE_PAUSE = 0.3
_SMALL_PAYLOAD = 30_000
_DRIFT_EVENT = "Drift detected.\n"

_read = lru_cache(maxsize=2)(read_plan)
"""Several panes ask at once, and again whenever the object changes."""


async def find_plan(cluster: Cluster, obj: TerraformObject, pods: Sequence[Pod]) -> StoredPlan | None:
    return await plan_among(Copies(cluster, [obj]), obj, in_flight=obj.run_in_flight(pods))


async def plan_among(stored: Copies, obj: TerraformObject, *, in_flight: bool) -> StoredPlan | None:
    cluster = stored.cluster
    if not obj.pending and obj.ready.reason == "DriftDetected":
        return await _drift(cluster, obj)
    copies, payloads, problems = await _copies(stored, obj)
    if not obj.pending:
        newest = max((copy.created for copy in copies), default=EPOCH)
        drift = await _drift(cluster, obj) if obj.ready.status != "True" else None
        if drift and (drift.planned_at or EPOCH) > max(newest, obj.planned_at or EPOCH):
            return drift
        if not copies and not problems:
            return None
    usable = _current_first(copies, obj, problems)
    plan, used = None, None
    for copy in usable:
        try:
            plan, used = await _plan_in(copy), copy
            break
        except TftuiError as error:
            problems.append(f"{copy.origin}: {error}")
    if plan is None and not problems:
        problems.append(f"The controller has stored no copy of {obj.pending}")
    outdated = await _why_outdated(stored, obj, in_flight) if obj.pending else ""
    notes = [outdated, *(used.notes if used else ()), *(problems if plan else ())]
    if obj.pending and used and obj.planned_at and used.created > obj.planned_at + _CLOCK_SKEW:
        notes.append("It was stored after the plan time in the status, so a later run made it")
    standing = Standing.OUTDATED if outdated else Standing.PENDING
    if plan and len(payloads) > 1:
        digest = digest_by_copy(_identity(obj), payloads)
    else:
        digest = whole_digest(_identity(obj), [copy.payload for copy in copies])
    return StoredPlan(
        id=obj.pending or next((copy.plan_id for copy in usable), ""),
        standing=standing if obj.pending else Standing.PAST,
        digest=digest,
        planned_at=obj.planned_at or (used.created if used else None),
        origin=used.origin if used else "",
        plan=plan,
        problem="" if plan else ". ".join(problem.rstrip(".") for problem in problems),
        notes=tuple(filter(None, notes)),
    )


async def planned_with(cluster: Cluster, obj: TerraformObject) -> RunInputs | None:
    """Only the binary plan holds the lock file."""
    with suppress(TftuiError):
        if copy := await Copies(cluster, [obj]).fetch(obj, "binary"):
            plan = await _plan_in(copy)
            providers = providers_from_lock_file(plan.lock_file)
            revision = one_line(obj.status.last_planned_revision)
            return RunInputs(revision=revision, terraform=plan.tool_version, providers=providers)
    return None


async def _plan_in(copy: Copy) -> Plan:
    is_small = len(copy.payload) < _SMALL_PAYLOAD
    plan = await on_another_core(read_plan, copy.payload) if is_small else None
    return plan or await computed(_read, copy.payload, is_small=is_small)


async def _copies(stored: Copies, obj: TerraformObject) -> tuple[list[Copy], list[bytes | None], list[str]]:
    """The copies found, each form's payload (None if forbidden), and the problems.

    The readable form comes first. A readable copy in another form than the spec's is stale.
    """
    readable = text_at(obj.document, "spec", "storeReadablePlan") or obj.dialect.default_readable_form
    copies: list[Copy] = []
    payloads: list[bytes | None] = []
    problems: list[str] = []
    for form in (readable, "binary") if readable in ("human", "json") else ("binary",):
        try:
            try:
                copy = await stored.fetch(obj, form)
            except IncompletePlanError:
                # The controller deletes and re-creates the chunks one by one.
                await asyncio.sleep(_REWRITE_PAUSE)
                copy = await Copies(stored.cluster, [obj]).fetch(obj, form)
        except (ForbiddenError, IncompletePlanError) as error:
            problems.append(str(error))
            payloads.append(None if isinstance(error, ForbiddenError) else b"")
            if readable == "none" and isinstance(error, ForbiddenError):
                problems.append("With storeReadablePlan: human, plans can be read without access to Secrets")
        else:
            copies += [copy] if copy else []
            payloads.append(copy.payload if copy else b"")
    return copies, payloads, problems


def _current_first(copies: list[Copy], obj: TerraformObject, problems: list[str]) -> list[Copy]:
    newest = max((copy.created for copy in copies), default=EPOCH)
    oldest_current = max(newest - _CLOCK_SKEW, (obj.planned_at or EPOCH) - _LONGEST_SAVE)
    usable = []
    for copy in copies:
        if obj.pending and copy.plan_id != obj.pending:
            problems.append(f"{copy.origin} holds {copy.plan_id or 'an unnamed plan'}, not {obj.pending}")
        elif copy.created < oldest_current:
            problems.append(f"{copy.origin} is left over from an earlier plan")
        else:
            usable.append(copy)
    # The readable copy is written second, so newest first prefers it unless it is in doubt.
    return sorted(usable, key=lambda copy: copy.created, reverse=True)


async def _why_outdated(stored: Copies, obj: TerraformObject, in_flight: bool) -> str:
    # A run stores its plan before the status says so. Only the plan being applied is settled.
    if in_flight and obj.stage != "Applying":
        return "A run is in flight, and replaces this plan"
    if obj.automatic or obj.approval_id == obj.pending:
        return ""
    cluster, status = stored.cluster, obj.status
    if obj.planned_generation not in (0, obj.metadata.generation):
        return "The spec has changed since this plan was made"
    if obj.dialect.absorbs_writes and await _spec_changed_during_run(cluster, obj):
        return "The spec was changed while this plan was being made"
    revision = status.last_attempted_revision
    with suppress(ForbiddenError):
        source = await stored.once(source_name(obj), lambda: fetch_source(cluster, obj))
        revision = text_at(source, "status", "artifact", "revision") or revision
    if status.last_planned_revision and revision and revision != status.last_planned_revision:
        return one_line(f"The source has moved to {revision} since this plan was made")
    return ""


async def _spec_changed_during_run(cluster: Cluster, obj: TerraformObject) -> bool:
    """Such a plan is of the old spec, yet carries the new generation. Only the times give it away."""
    written, planned_at = last_spec_write(obj.document), obj.planned_at
    if obj.metadata.generation == 1 or not (written and planned_at and written <= planned_at):
        return False
    with suppress(ForbiddenError):
        events = await runner_events(cluster, obj)
        starts = [event.time for event in events if event.reason == "Scheduled" and event.time]
        return max((start for start in starts if start <= planned_at), default=written) < written
    return False


async def _drift(cluster: Cluster, obj: TerraformObject) -> StoredPlan | None:
    """A drift check stores nothing: its diff is only in Ready, cut short, and in an event."""
    text, origin, time = "", "Ready condition", obj.ready.since
    if obj.ready.reason == "DriftDetected":
        text = obj.ready.message
    if not text or text.endswith("..."):
        event = await _last_drift_event(cluster, obj)
        if event and len(diff := event.message.removeprefix(_DRIFT_EVENT)) > len(text):
            text, origin, time = diff, "DriftDetected event", event.time
    if not text and obj.ready.reason != "DriftDetected":
        return None
    plan, problem = None, "The controller keeps no drift diff without a state backend of its own"
    if text.strip() != "not available":
        try:
            plan, problem = await asyncio.to_thread(read_plan, text.encode(), partial=True), ""
        except TftuiError as error:
            problem = f"The drift in the {origin} cannot be read as a plan: {error}"
    return StoredPlan(
        id="",
        standing=Standing.DRIFT,
        digest=whole_digest(_identity(obj), [text.encode()]),
        planned_at=time,
        origin=origin,
        plan=plan,
        problem=problem,
    )


async def _last_drift_event(cluster: Cluster, obj: TerraformObject) -> Event | None:
    """Told by its message: older Flux releases give it whatever reason Ready had."""
    with suppress(ForbiddenError):
        events = await list_events(cluster, obj.ref.namespace, obj.metadata.uid)
        return next((event for event in reversed(events) if event.message.startswith(_DRIFT_EVENT)), None)
    return None


def _identity(obj: TerraformObject) -> str:
    return "\0".join((obj.metadata.uid, obj.pending, obj.status.last_plan_at))
