"""The list of causes: one row for all the objects that share one."""

from collections.abc import Mapping, Sequence

from tftui.model.finding import Finding, Severity
from tftui.model.stack import Phase, Ref, Stack
from tftui.render.findings import SEVERITY_STYLES
from tftui.render.phases import phase_badge, phase_style
from tftui.text.safe import one_line
from tftui.text.times import Clock, coarse_age
from tftui.ui.widgets.rows import Cell, Rows, fit

Key = tuple[str, Ref | None]
"""A cause and its first object."""

_ROOMY = 70
_BADGE, _COUNT, _SINCE = 5, 13, 5


class CauseList(Rows[Key]):
    def __init__(self, stacks: Mapping[Ref, Stack], clock: Clock) -> None:
        super().__init__(id="causes")
        self.caption = ""
        self._stacks = stacks
        self._clock = clock
        self._findings: dict[Key, Finding] = {}
        self._longest = 0

    @property
    def finding(self) -> Finding | None:
        return self._findings[self.selected] if self.selected else None

    def show(self, findings: Sequence[Finding], *, hold: bool) -> None:
        before = self.finding
        self._findings = {
            (finding.signature or finding.cause, next(iter(finding.objects), None)): finding
            for finding in findings
        }
        self._longest = max((len(_subject(finding)) for finding in findings), default=0)
        keys = list(self._findings)
        # Deeper evidence can rename a cause; the cursor belongs with the object.
        renamed = before and self.selected not in self._findings
        heir = next((key for key in keys if before and key[1] in before.objects), None) if renamed else None
        if heir and hold:
            self.keys, self.cursor = keys, keys.index(heir)
        self.set_keys(keys, hold=hold)

    def _widths(self, width: int) -> tuple[int, int, int]:
        subject = min(max(self._longest, 8), width * 3 // 10)
        count = _COUNT if width >= 60 else 0
        return subject, width - _BADGE - subject - count - _SINCE - 4, count

    def heading(self, width: int) -> Sequence[Cell]:
        subject, summary, count = self._widths(width - 1)
        note = " ".join(filter(None, (self.caption, self.position)))
        return (
            (fit(" Causes", _BADGE + subject + 3), "bold"),
            (fit(note, summary) + " ", "cyan"),
            (fit("objects", count) + "since", "bold"),
        )

    def cells(self, key: Key, width: int) -> Sequence[Cell]:
        finding = self._findings[key]
        subject, summary, count = self._widths(width)
        word, style = self._badge(finding)
        return (
            (f"{word:{_BADGE}} ", f"bold {style}"),
            (fit(_subject(finding), subject) + " ", "bold"),
            (fit(one_line((summary < _ROOMY and finding.brief) or finding.summary), summary) + " ", ""),
            (fit(_count(finding), count), ""),
            (f"{coarse_age(finding.since, self._clock()):>{_SINCE}}", "dim"),
        )

    def _badge(self, finding: Finding) -> Cell:
        stack = self._stacks.get(finding.objects[0]) if finding.objects else None
        if stack and stack.phase not in (Phase.READY, Phase.RUNNING) and not finding.cause.endswith("-armed"):
            return phase_badge(stack.phase), phase_style(stack.phase)
        word = {Severity.ERROR: "FAIL", Severity.WARNING: "WARN", Severity.INFO: "INFO"}[finding.severity]
        return word, SEVERITY_STYLES[finding.severity]


def _subject(finding: Finding) -> str:
    return one_line(str(finding.objects[0]) if len(finding.objects) == 1 else finding.title or finding.cause)


def _count(finding: Finding) -> str:
    count, namespaces = len(finding.objects), len({ref.namespace for ref in finding.objects})
    if finding.blocked:
        return f"{count} +{len(finding.blocked)} blocked"
    return f"{count} in {namespaces} ns" if namespaces > 1 else str(count or "")
