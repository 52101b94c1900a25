"""Drawing that sends the terminal only the cells that changed."""

from collections.abc import Sequence

from rich.segment import Segment
from rich.text import Text
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget


def to_strip(widget: Widget, text: Text) -> Strip:
    # `assemble` turns a text's own style into a span, which is all that `render` looks at.
    return Strip(Text.assemble(text).render(widget.app.console)).apply_style(widget.rich_style)


def refresh_changes(widget: Widget, before: Sequence[Strip], after: Sequence[Strip]) -> None:
    for y, (old, new) in enumerate(zip(before, after, strict=True)):
        if old != new:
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
