"""How the controller's last pass over an object went, by its log."""

from collections.abc import Sequence
from datetime import datetime

from msgspec import Struct

from tftui.controllers.common.controller_log import LOST_RACE
from tftui.model.evidence import LogLine
from tftui.text.times import EPOCH

SKIPPING = "Skipping reconciliation"
COMPLETED = "Reconciliation completed"
_STARTED = "Started Generation"


class Pass(Struct, frozen=True):
    time: datetime | None = None
    """Of its last line."""
    error: str = ""
    completed: bool = False


def last_pass(lines: Sequence[LogLine], since: datetime | None) -> Pass:
    """`lines` are one object's. A pass that only skipped its turn mends nothing, so it does not count."""
    last = before = Pass()
    for line in lines:
        if (line.time or EPOCH) < (since or EPOCH):
            continue
        if _STARTED in line.text:
            before, last = last, Pass(line.time)
        elif SKIPPING in line.text:
            last = before
        elif COMPLETED in line.text:
            last = Pass(line.time, last.error, completed=True)
        elif line.text.startswith("ERROR") and LOST_RACE not in line.text:
            last = Pass(line.time, error_in(line.text))
    return last


def error_in(line: str) -> str:
    """Without the level, and the words that the controller puts before every error."""
    return line.partition("error=")[2] or line.removeprefix("ERROR").strip()
