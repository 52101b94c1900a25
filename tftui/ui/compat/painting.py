"""Painting whose cost follows what changed, both on the link and in time.

Textual renders every widget that shares a container with a change, sends each changed row from its widget's
left edge, and lets a key's answer wait for the next frame.
"""

from collections.abc import Iterator
from typing import Any

from rich.console import Console
from rich.control import Control
from textual._compositor import Compositor, CompositorUpdate
from textual.geometry import Region
from textual.screen import Screen
from textual.strip import Strip

Span = tuple[int, int, int]
"""A row, its first column, and the column after its last."""


class _Cells(CompositorUpdate):
    def __init__(self, pieces: list[tuple[int, int, Strip]]) -> None:
        self._pieces = pieces

    def render_segments(self, console: Console) -> str:
        return "".join(
            Control.move_to(x, y).segment.text + strip.render(console) for x, y, strip in self._pieces
        )


class _SparingCompositor(Compositor):
    def render_partial_update(self) -> Any:
        spans = list(self._regions_to_spans(self._dirty_regions))
        self._dirty_regions.clear()
        return _Cells(list(self._pieces(spans))) if spans else None

    def _pieces(self, spans: list[Span]) -> Iterator[tuple[int, int, Strip]]:
        """Each cell from the frontmost widget that has it, so that those behind are never rendered."""
        for widget, (region, clip) in self.visible_widgets.items():
            inside, spans = _divide(spans, region.intersection(clip))
            if inside:
                top, bottom = inside[0][0], inside[-1][0]
                strips = widget.render_lines(Region(0, top - region.y, region.width, bottom - top + 1))
                for y, left, right in inside:
                    yield left, y, strips[y - top].crop(left - region.x, right - region.x)
            if not spans:
                return


def _divide(spans: list[Span], region: Region) -> tuple[list[Span], list[Span]]:
    """The parts inside the region, and the rest. Both stay in the order of their rows."""
    inside, outside = [], []
    x1, y1, x2, y2 = region.corners
    for y, left, right in spans:
        first, last = max(left, x1), min(right, x2)
        if y1 <= y < y2 and first < last:
            inside.append((y, first, last))
            outside += [(y, start, end) for start, end in ((left, first), (last, right)) if start < end]
        else:
            outside.append((y, left, right))
    return inside, outside


class PartialRepaintScreen(Screen[None]):
    def __init__(self) -> None:
        super().__init__()
        self._compositor = _SparingCompositor()
        self._is_held = False

    def hold(self, seconds: float) -> None:
        """Paint nothing for that long, or until `release`."""
        self._is_held = True
        self.set_timer(seconds, self.release)

    def release(self) -> None:
        if self._is_held:
            self._is_held = False
            self.refresh(layout=True)

    def _compositor_refresh(self) -> None:
        if not self._is_held:
            # A layout leaves these behind, and the next small change would then repaint the whole widget.
            waiting = {widget for widget in self._compositor.visible_widgets if widget._repaint_regions}
            self._compositor.update_widgets(waiting)
            super()._compositor_refresh()

    def paint_pending_layout(self) -> None:
        """`paint_focused` can show nothing while a layout is due, so do not leave that to the next frame."""
        if self._layout_required:
            self._on_timer_update()

    def paint_focused(self) -> None:
        """Show what a key did, ahead of the next frame and of all else that waits for it."""
        widget = self.focused
        if widget and widget._repaint_regions and not (self._layout_required or self.app._batch_count):
            self._compositor.update_widgets({widget})
            self.app._display(self, self._compositor.render_update())
