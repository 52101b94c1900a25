"""How phases look. Each has a word as well as a colour."""

from collections import Counter
from collections.abc import Iterable

from rich.text import Text

from tftui.model.stack import Phase, Stack
from tftui.text.plurals import plural

# In the order of the counts line: colour, badge, and the word after a count.
_LOOKS = {
    Phase.FAILED: ("red", "FAIL", "failed"),
    Phase.BLOCKED: ("yellow", "WAIT", "blocked"),
    Phase.LOCKED: ("magenta", "LOCK", "locked"),
    Phase.AWAITING_APPROVAL: ("cyan", "PLAN", "to approve"),
    Phase.DELETING: ("magenta", "DEL", "deleting"),
    Phase.DRIFTED: ("yellow", "DRIFT", "drifted"),
    Phase.RUNNING: ("blue", "RUN", "running"),
    Phase.SUSPENDED: ("dim", "SUSP", "suspended"),
    Phase.UNKNOWN: ("yellow", "UNKN", "unknown"),
    Phase.READY: ("green", "OK", "ready"),
}
URGENCY = {phase: rank for rank, phase in enumerate(_LOOKS)}


def phase_style(phase: Phase) -> str:
    return _LOOKS[phase][0]


def phase_badge(phase: Phase) -> str:
    return _LOOKS[phase][1]


def counts_lines(stacks: Iterable[Stack], width: int) -> list[Text]:
    """The urgent phases first, on as many lines as they need."""
    counts = Counter(stack.phase for stack in stacks)
    lines = [Text(plural(counts.total(), "object") + (":" if counts else ""))]
    for phase, (style, _, word) in _LOOKS.items():
        if counts[phase]:
            part = Text(f" {counts[phase]} {word} ", style)
            if lines[-1].cell_len + part.cell_len - 1 > width:
                lines.append(Text())
            lines[-1].append(part)
    return lines
