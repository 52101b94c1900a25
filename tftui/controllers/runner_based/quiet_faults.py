"""What can be wrong with an object whose status names no failure."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime, timedelta

from msgspec.structs import replace

from tftui.controllers.common.controller_log import ControllerLog
from tftui.controllers.common.pods import is_running
from tftui.controllers.runner_based.passes import Pass, last_pass
from tftui.controllers.runner_based.terraform_object import TerraformObject
from tftui.errors import TftuiError
from tftui.model.evidence import Pod
from tftui.model.stack import Observation
from tftui.terraform.diagnostics import meaningful_line
from tftui.text.safe import one_line
from tftui.text.times import age

_LEFT_OVER = "condition-left-over"
_STALE = timedelta(minutes=10)
_LAST_STEPS = timedelta(minutes=1)
"""Ready turns True a little before the pass ends."""


def stale_reconciling(obj: TerraformObject, pods: Sequence[Pod], now: datetime) -> Iterator[Observation]:
    """The condition rightly stays while a plan waits, and while a runner writes outputs or checks health."""
    reconciling, ready = obj.conditions.get("Reconciling"), obj.ready
    if reconciling is None or not (reconciling.status == ready.status == "True"):
        return
    if obj.pending or obj.spec.suspend or (any(map(is_running, pods)) and obj.run_in_flight(pods)):
        return
    if now - (reconciling.since or now) > _STALE and now - (ready.since or now) > _LAST_STEPS:
        text = "It is Ready, but Reconciling was left True, so health checks of it never pass"
        yield Observation("Reconciling condition", False, text, _LEFT_OVER, warning=True)


def stale_lock(obj: TerraformObject) -> Iterator[Observation]:
    locked = obj.condition("StateLocked")
    if locked.status == obj.ready.status == "True":
        text = "StateLocked is left over: a run has succeeded since"
        step = "Do not unlock for this: that run got the lock, so the old one is gone."
        yield Observation("StateLocked condition", False, text, _LEFT_OVER, locked.message, (step,))


async def unreported_error(log: ControllerLog, obj: TerraformObject, now: datetime) -> list[Observation]:
    """A pass that fails before or after its run leaves the status as the last one wrote it."""
    last = Pass()
    # The object claims no trouble, so a log that may not be read is no gap.
    with suppress(TftuiError):
        last = last_pass(log.about(obj.ref, await log.recent()), obj.ready.since)
    if not last.error or last.completed:
        return []
    when = age(last.time or now, now)
    text = f"Its last pass failed {when} ago, which its status does not show: {meaningful_line(last.error)}"
    holds_nothing_up = not obj.metadata.deletion_timestamp
    seen = Observation("controller log", False, one_line(text), "controller-error", last.error)
    return [replace(seen, warning=holds_nothing_up, relays=True)]
