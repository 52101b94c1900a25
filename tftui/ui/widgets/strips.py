"""Drawing that sends the terminal only the cells that changed."""

from collections.abc import Sequence

from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget


class SteadyStyle(Widget):
    """Remembers `rich_style`, which Textual works out from all ancestors each time that a line asks."""

    _steady_style: Style | None = None

    @property
    def rich_style(self) -> Style:
        if self._steady_style is None:
            self._steady_style = super().rich_style
        return self._steady_style

    def notify_style_update(self) -> None:
        self._steady_style = None
        super().notify_style_update()


def to_strip(widget: Widget, text: Text, width: int, indent: int = 0) -> Strip:
    base = widget.rich_style
    # `assemble` turns a text's own style into a span, which is all that `render` looks at.
    segments = Segment.apply_style(Text.assemble(" " * indent, text).render(widget.app.console), base)
    return Strip(Segment.adjust_line_length(list(segments), width, base), width)


def refresh_changes(widget: Widget, before: Sequence[Strip], after: Sequence[Strip]) -> None:
    if len(before) != len(after):
        widget.refresh()
        return
    for y, (old, new) in enumerate(zip(before, after, strict=True)):
        if old is not new and old != new:
            start = _shared_cells(list(old), list(new))
            end = new.cell_length - _shared_cells(list(old)[::-1], list(new)[::-1])
            widget.refresh(Region(start, y, max(1, end - start), 1))


def _shared_cells(old: list[Segment], new: list[Segment]) -> int:
    cells = 0
    for first, second in zip(old, new, strict=False):
        if first != second:
            break
        cells += first.cell_length
    return cells
