"""Takes time as evidence: an object that claims no failure, yet has not moved for too long."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta

import msgspec

from tftui.controllers.common.changes import last_spec_write
from tftui.controllers.common.controller_log import ControllerLog
from tftui.controllers.common.fields import text_at
from tftui.controllers.common.pods import is_running
from tftui.controllers.runner_based.passes import COMPLETED, SKIPPING, error_in, last_pass
from tftui.controllers.runner_based.terraform_object import TerraformObject
from tftui.errors import TftuiError
from tftui.kube.cluster import Cluster, Document, LogQuery
from tftui.kube.documents import find
from tftui.kube.logs import follow_log
from tftui.model.evidence import LogLine, Pod
from tftui.model.stack import Observation
from tftui.terraform.diagnostics import meaningful_line
from tftui.text.safe import one_line
from tftui.text.times import EPOCH, age, parse_time

SLOW_START = timedelta(minutes=3)
NO_PROGRESS = "no-progress"
_SLOW_TURN = timedelta(minutes=10)
"""A controller has few workers, so an object may wait this long for its turn."""
# A runner prints nothing while it plans, and a line every ten seconds while it applies.
LONGEST_SILENCE = {
    "Initializing": timedelta(minutes=30),
    "Terraform Planning": timedelta(hours=1),
    "Applying": timedelta(minutes=15),
}
_RESTART = (
    "Restart the controller once no other object is applying: it waits for ever "
    "on a runner that died, and a few such waits use up all of its workers (--concurrent)."
)
_NOT_TAKEN_UP = (
    "See that the controller's image and its CRDs are of one version, and that it holds its lease."
)
_DISABLED_FROM_THE_START = (
    "Older controllers never start an object that is created with approvePlan: disable. Upgrade, or take "
    "that setting out until the first plan is made: without it, a plan waits for approval."
)
_NEVER_READY = "Reconcile it. If that ends the same way, upgrade the controller: early releases stop here."
_AFTER_APPLY = "An apply was cut short: expect a state lock, and check the next plan for half-made resources."
_SKIPS_REQUESTS = (
    "Upgrade the controller: Flux's 0.16.0-rc.7 skips a requested reconcile inside the interval. Until then, "
    "a change to the spec or a shorter spec.interval starts a run."
)
_ANSWER_TIME = timedelta(minutes=1)
_CLOCK_SKEW = timedelta(seconds=2)
_STATUS_LAG = timedelta(seconds=15)


def waiting_since(obj: TerraformObject) -> datetime | None:
    """Since when the controller has owed the object its next step, if it does and that is known."""
    if obj.idle_after_source_failure:
        return None
    if obj.stage or obj.ready.reason == "ReplanRequested":
        return obj.ready.since
    if obj.is_finishing:
        return max(filter(None, (obj.ready.since, obj.condition("Apply").since)), default=None)
    if not obj.ready.type:
        return parse_time(obj.metadata.creation_timestamp)
    approved = bool(obj.pending) and obj.approved and obj.ready.status != "False"
    unseen = obj.ready.status == "True" and 0 < obj.status.observed_generation < obj.metadata.generation
    written = last_spec_write(obj.document) if approved or unseen else None
    return written and max(written, obj.ready.since or EPOCH)


async def standstill(
    cluster: Cluster, log: ControllerLog, obj: TerraformObject, pods: Sequence[Pod] | None, now: datetime
) -> list[Observation]:
    """`pods` is None if they cannot be read."""
    since = waiting_since(obj)
    if since is None or now - since < SLOW_START:
        return []
    steps: tuple[str, ...] = (_RESTART, _AFTER_APPLY) if obj.stage == "Applying" else (_RESTART,)
    if obj.spec.approve_plan == "disable" and not obj.status.last_planned_revision and obj.stage:
        steps = (_DISABLED_FROM_THE_START, *steps)
    if obj.stage in LONGEST_SILENCE:
        if pods is None:
            return []
        text = f"{obj.stage} for {age(since, now)}, but its runner is gone"
        if runner := next(filter(is_running, pods), None):
            if now - since < _SLOW_TURN or not await _pass_is_over(log, obj, now):
                return await _silent_runner(cluster, obj, runner, now)
            text = f"{obj.stage} for {age(since, now)}, though the controller has ended that pass"
            steps = (*steps[:-1], _NEVER_READY)
    elif now - since < _SLOW_TURN:
        return []
    elif obj.is_finishing:
        if pods is None or any(map(is_running, pods)):
            return []
        text = f"The apply succeeded {age(since, now)} ago, but Ready never followed"
        steps = (_NEVER_READY, *steps)
    elif not obj.ready.type:
        text, steps = f"No status {age(since, now)} after it was created", (_NOT_TAKEN_UP, *steps)
    else:
        text = f"{obj.stage or 'Not taken up by the controller'} for {age(since, now)}"
    if error := await _last_error(log, obj, since, now):
        text += f", and the controller logs: {meaningful_line(error)}"
        steps = ("Deal with the controller's error first: a restart helps only if that has passed.", *steps)
    return [
        Observation("controller log" if error else "status", False, one_line(text), NO_PROGRESS, error, steps)
    ]


async def _pass_is_over(log: ControllerLog, obj: TerraformObject, now: datetime) -> bool:
    """A runner that is kept for the next pass logs on, and looks busy."""
    if obj.stage != "Initializing":
        return False
    try:
        last = last_pass(log.about(obj.ref, await log.recent()), obj.ready.since)
    except TftuiError:
        return False
    return last.completed and now - (last.time or now) > _STATUS_LAG


async def _silent_runner(
    cluster: Cluster, obj: TerraformObject, pod: Pod, now: datetime
) -> list[Observation]:
    """A run that still logs is not stuck, however long it takes."""
    started = max(obj.ready.since or EPOCH, pod.started or pod.created or now)
    if now - started < LONGEST_SILENCE[obj.stage] or obj.runner_logs_disabled:
        return []
    query = LogQuery(pod.namespace, pod.name, pod.log_container, tail=5)
    lines = [line async for batch in follow_log(cluster, query) for line in batch]
    heard = max([started, *(time for time, _ in lines if time)])
    if now - heard < LONGEST_SILENCE[obj.stage]:
        return []
    text = f"{obj.stage} for {age(started, now)}, and Pod {pod.name} has logged nothing for {age(heard, now)}"
    steps = (
        "The runner's last lines show what it waits for: often a host that its network cannot reach, a "
        "prompt for a password, or a CPU limit that is too low.",
        "Deleting the runner ends the run, and can leave a state lock; in an apply, also resources that are "
        "not in the state.",
    )
    quote = "\n".join(text for _, text in lines)
    return [Observation(f"Pod {pod.name}", False, text, NO_PROGRESS, quote, steps)]


async def _last_error(log: ControllerLog, obj: TerraformObject, since: datetime, now: datetime) -> str:
    """About this object; else one that names no object, and so may stop them all."""
    try:
        entries = await log.recent()
    except TftuiError:
        return ""
    # An object without a finalizer has never been taken up, and a whole fleet can be in that state.
    own: list[LogLine] = log.about(obj.ref, entries) if obj.ready.type or obj.metadata.finalizers else []
    errors = [line for line in own if line.level == "error" and (line.time or since) >= since]
    last = (line.text for line in errors if line.time == errors[-1].time)
    return "\n".join(dict.fromkeys(map(error_in, last))) or await log.general_error(now - _SLOW_TURN)


def left_behind(
    name: str, source: Document | None, ready: Sequence[TerraformObject], now: datetime
) -> Iterator[Observation]:
    """A new revision starts a pass at once, so an object that is still Ready at an old one has missed it."""
    revision = text_at(source, "status", "artifact", "revision")
    published = parse_time(text_at(source, "status", "artifact", "lastUpdateTime"))
    if not (revision and published and now - published > _SLOW_TURN):
        return
    for obj in ready:
        if obj.revision not in ("", revision):
            text = f"It is Ready at {obj.revision}, but {name} moved to {revision} {age(published, now)} ago"
            step = (
                "Reconcile it. If nothing happens, the controller's workers may all be busy, or it is a "
                "release that skips runs inside the interval: re-plan, and upgrade it."
            )
            yield Observation(str(obj.ref), False, one_line(text), NO_PROGRESS, next=(step,), warning=True)


async def needless_wait(cluster: Cluster, obj: TerraformObject, now: datetime) -> list[Observation]:
    """Its dependencies have become what it waits for, and it has not looked again."""
    if not obj.dependencies or obj.spec.suspend or now - (obj.ready.since or now) < _SLOW_TURN:
        return []
    for ref in obj.dependencies:
        found = await find(cluster, obj.dialect.resource, ref.namespace, ref.name)
        if found is None:
            return []
        needed = TerraformObject(obj.dialect, msgspec.json.encode(found))
        settled = needed.ready.status == "True" and now - (needed.ready.since or now) > SLOW_START
        is_behind = "not updated" in obj.ready.message and needed.status.last_applied_revision != obj.revision
        if not settled or is_behind or needed.metadata.deletion_timestamp or needed.pending:
            return []
    text = f"It has waited for {age(obj.ready.since, now)}, though all that it depends on is Ready"
    step = "Reconcile it. If this returns, lower spec.retryInterval, or upgrade the controller."
    return [Observation("status", False, text, NO_PROGRESS, obj.ready.message, (step,), warning=True)]


async def skipped_request(log: ControllerLog, obj: TerraformObject, now: datetime) -> list[Observation]:
    """The status acknowledges a request whether or not a run followed. Only the log tells which."""
    status = obj.status
    asked = parse_time(status.last_handled_reconcile_at)
    runs = (obj.planned_at, parse_time(status.last_successful_reconcile_at), obj.ready.since)
    if asked is None or any(run and run > asked - _ANSWER_TIME for run in runs):
        return []
    try:
        lines = log.about(obj.ref, await log.recent())
    except TftuiError:
        return []
    # The request's time is from its sender's clock.
    lines = [line for line in lines if (line.time or EPOCH) >= asked - _CLOCK_SKEW]
    skip = next((line for line in lines if SKIPPING in line.text), None)
    ran = any(COMPLETED in line.text for line in lines)
    if ran or skip is None or (skip.time or now) - asked > _ANSWER_TIME:
        return []
    text = f"The controller acknowledged the reconcile requested {age(asked, now)} ago, and skipped it"
    steps = (_SKIPS_REQUESTS,)
    return [Observation("controller log", False, text, NO_PROGRESS, skip.text, steps, warning=True)]
