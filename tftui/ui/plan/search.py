"""Finds text in a plan, also in what is folded away."""

import re

from tftui.render.plan.spans import Line, emphasise, plain
from tftui.ui.plan.page import Entry, Page

_TITLE = -1


class Search:
    """The lines that hold a text, whatever its case, and which of them is current."""

    def __init__(self, page: Page, text: str) -> None:
        self.text = text
        self._page = page
        self._pattern = re.compile(re.escape(text), re.IGNORECASE)
        self._matches = (
            [(entry, item) for entry in page.entries for item in self._hits(entry)] if text else []
        )
        self._current = -1

    def __len__(self) -> int:
        return len(self._matches)

    def step(self, step: int) -> int:
        """Unfolds the next or the previous match, and gives its row."""
        self._current = (max(self._current, 0) + step if step < 0 else self._current + step) % len(self)
        entry, item = self._matches[self._current]
        if item == _TITLE:
            return self._page.unfold(entry)
        everything = self._item_hits(entry, unchanged=True)
        shown = self._item_hits(entry, unchanged=self._page.layout.unchanged or entry.revealed)
        if len(shown) < len(everything):
            entry.revealed, shown = True, everything
        start = self._page.unfold(entry)
        rows = self._page.rows(entry)
        index = shown[everything.index(item)]
        first, end = [*entry.item_rows[index : index + 2], len(rows)][:2]
        return start + next(
            (row for row in range(first, end) if self._pattern.search(plain(rows[row]))), first
        )

    def highlight(self, line: Line) -> Line:
        if not self.text:
            return line
        offsets = [offset for match in self._pattern.finditer(plain(line)) for offset in match.span()]
        return emphasise(line, offsets, "bold reverse cyan")

    def _hits(self, entry: Entry) -> list[int]:
        in_title = not entry.leads_to and self._pattern.search(plain(entry.title))
        return ([_TITLE] if in_title else []) + self._item_hits(entry, unchanged=True)

    def _item_hits(self, entry: Entry, *, unchanged: bool) -> list[int]:
        items = entry.items(unchanged=unchanged)
        return [index for index, item in enumerate(items) if self._pattern.search(item.text)]
