"""Takes time as evidence: a Workspace that reports no error, yet never settles."""

from datetime import datetime, timedelta

from tftui.controllers.common.changes import last_spec_write
from tftui.controllers.crossplane.workspace import Workspace
from tftui.model.stack import Observation, Phase, Stack
from tftui.text.safe import one_line
from tftui.text.times import age

SLOW_PASS = timedelta(minutes=30)
"""Longer than the provider's default --timeout, which ends every pass."""
_BUSY = (
    "See whether the provider is working on others: by default it runs one Workspace at a time, so raise "
    "--max-reconcile-rate and its CPU. If its log is silent, restart its Pod once nothing is applying."
)


def waiting_since(workspace: Workspace, stack: Stack) -> datetime | None:
    """Since when the provider has owed it a result, if it does and that is known."""
    if stack.has(Phase.FAILED) or stack.has(Phase.LOCKED) or stack.has(Phase.SUSPENDED):
        return None
    if stack.phase not in (Phase.RUNNING, Phase.DELETING, Phase.UNKNOWN) or stack.reason == "Resumed":
        return None
    return last_spec_write(workspace.document) if stack.reason == "Queued" else stack.since


def standstill(workspace: Workspace, stack: Stack, timeout: timedelta, now: datetime) -> list[Observation]:
    """Only a warning, as the wait for its turn has no limit."""
    since = waiting_since(workspace, stack)
    if since is None or now - since < max(SLOW_PASS, timeout):
        return []
    text = one_line(f"{stack.message}, for {age(since, now)} now: longer than any one pass may take")
    cause = "deletion-blocked" if stack.phase is Phase.DELETING else "no-progress"
    return [Observation("status", False, text, cause, next=(_BUSY,), warning=True)]
