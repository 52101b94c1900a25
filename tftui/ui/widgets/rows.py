"""A list with a cursor, which draws only the rows in its window."""

import textwrap
from collections.abc import Hashable, Sequence
from functools import cache, lru_cache
from typing import ClassVar, Generic, TypeVar

from rich.cells import cell_len, set_cell_size
from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.binding import BindingType
from textual.message import Message
from textual.strip import Strip

from tftui.ui.commands import bind, movement_bindings
from tftui.ui.widgets.strips import CachedStyle, refresh_changes

K = TypeVar("K", bound=Hashable)
Cell = tuple[str, str]
"""Text and its style."""

_WHEEL_ROWS = 3
_STRIPS_KEPT = 256


def fit(text: str, width: int) -> str:
    if cell_len(text) > width > 0:
        return set_cell_size(text, width - 1) + "…"
    return set_cell_size(text, max(0, width))


@lru_cache(maxsize=_STRIPS_KEPT)
def _strip(cells: tuple[Cell, ...], base: Style, width: int) -> Strip:
    segments = [Segment(text, base + Style.parse(style) if style else base) for text, style in cells if text]
    return Strip(Segment.adjust_line_length(segments, width, base), width)


class Rows(CachedStyle, Generic[K], can_focus=True):
    """The first line is a heading. The cursor stays on its key when rows move."""

    COMPONENT_CLASSES: ClassVar[set[str]] = {"rows--cursor", "rows--heading"}
    BINDINGS: ClassVar[list[BindingType]] = [*movement_bindings(), bind("open")]

    class Moved(Message):
        """The cursor is on another key."""

    class Opened(Message):
        """The row under the cursor was chosen."""

    def __init__(self, *, id: str) -> None:
        super().__init__(id=id)
        self.keys: Sequence[K] = ()
        self.cursor = 0
        self.placeholder = ""
        """Shown while there are no rows."""
        self._chosen = False
        self._top = 0
        self._drawn: list[Strip] = []
        # Textual forgets these at every refresh.
        self._style_of = cache(self.get_component_rich_style)

    def heading(self, width: int) -> Sequence[Cell]:
        raise NotImplementedError

    def cells(self, key: K, width: int) -> Sequence[Cell]:
        raise NotImplementedError

    def row_prefix(self, index: int) -> Cell:
        return "▶" if index == self.cursor else " ", ""

    @property
    def selected(self) -> K | None:
        return self.keys[self.cursor] if self.keys else None

    @property
    def position(self) -> str:
        """The rows in sight, if some are not. Unlike the cursor's place, it changes only when all rows do."""
        is_cut = self.size.height and len(self.keys) > self._window
        return f"rows {self._top + 1}-{self._top + self._window}" if is_cut else ""

    def set_keys(self, keys: Sequence[K], *, hold: bool, heir: K | None = None) -> None:
        """With `hold`, or once it was moved, the cursor stays on its key, or on the `heir` of that."""
        selected, height = self.selected, self.cursor - self._top
        self.keys, wanted = keys, heir or selected
        if (hold or self._chosen) and wanted in keys:
            self.cursor = keys.index(wanted)
            self._top = self.cursor - height if self._top else 0
        self._place(self.cursor, selected)

    def select(self, key: K) -> None:
        if key in self.keys:
            self.move_to(self.keys.index(key))

    def move_to(self, index: int) -> None:
        self._chosen = True
        self._place(index, self.selected)

    def _place(self, index: int, before: K | None) -> None:
        self.cursor = max(0, min(index, len(self.keys) - 1))
        self.redraw()
        if self.selected != before:
            self.post_message(self.Moved())

    @property
    def _window(self) -> int:
        return max(1, self.size.height - 1)

    def redraw(self) -> None:
        lowest = min(self.cursor, max(0, len(self.keys) - self._window))
        self._top = max(0, min(max(self._top, self.cursor - self._window + 1), lowest))
        width, height = self.size
        before, self._drawn = self._drawn, [self._draw(y, width) for y in range(height)]
        refresh_changes(self, before, self._drawn)

    def render_line(self, y: int) -> Strip:
        if len(self._drawn) != self.size.height:
            # A list that has just been shown is painted before it hears of its size.
            self.redraw()
        return self._drawn[y] if y < len(self._drawn) else Strip.blank(self.size.width, self.rich_style)

    def _draw(self, y: int, width: int) -> Strip:
        base, index = self.rich_style, self._top + y - 1
        cells: Sequence[Cell] = ()
        if y == 0:
            base, cells = self._style_of("rows--heading"), self.heading(width)
        elif index < len(self.keys):
            if index == self.cursor:
                base += self._style_of("rows--cursor", partial=True)
            cells = (self.row_prefix(index), *self.cells(self.keys[index], width - 1))
        elif not self.keys:
            cells = ((" " + "".join(textwrap.wrap(self.placeholder, max(1, width - 2))[y - 1 : y]), ""),)
        return _strip(tuple(cells), base, width)

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._style_of.cache_clear()
        self.call_next(self.redraw)

    def on_resize(self) -> None:
        self.redraw()

    def on_click(self, event: events.Click) -> None:
        if 0 < event.y <= len(self.keys) - self._top:
            self.move_to(self._top + event.y - 1)
            if event.chain == 2:
                self.action_open()

    def on_mouse_scroll_down(self) -> None:
        self.action_move(_WHEEL_ROWS)

    def on_mouse_scroll_up(self) -> None:
        self.action_move(-_WHEEL_ROWS)

    def action_move(self, step: int) -> None:
        self.move_to(self.cursor + step)

    def action_turn(self, step: int) -> None:
        self.move_to(self.cursor + step * self._window)

    def action_top(self) -> None:
        self.move_to(0)

    def action_bottom(self) -> None:
        self.move_to(len(self.keys) - 1)

    def action_open(self) -> None:
        if self.keys:
            self.post_message(self.Opened())
