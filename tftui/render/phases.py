"""How phases look. Each has a word as well as a colour."""

from collections import Counter
from collections.abc import Iterable

from rich.text import Text

from tftui.model.stack import Phase, Stack
from tftui.text.safe import plural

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


def counts_line(stacks: Iterable[Stack], width: int) -> Text:
    """In words, or in badges where words would be cut off."""
    counts = Counter(stack.phase for stack in stacks)
    present = [(counts[phase], *_LOOKS[phase]) for phase in _LOOKS if counts[phase]]
    lead = plural(counts.total(), "object") + (": " if present else "")
    words = [Text(f"{count} {word}", style) for count, style, _, word in present]
    line = Text(lead) + Text("  ").join(words)
    # The urgent phases come first and keep their words longest.
    for index in reversed(range(len(present))):
        if line.cell_len <= width:
            break
        count, style, badge, _ = present[index]
        words[index] = Text(f"{count} {badge.lower()}", style)
        line = Text(lead) + Text(" " if index < len(present) - 3 else "  ").join(words)
    return line
