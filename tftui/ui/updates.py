"""Screen updates that hold only the cells that changed."""

from rich.console import Console, RenderableType
from rich.control import Control
from textual._compositor import ChopsUpdate


class _NarrowUpdate(ChopsUpdate):
    """Textual starts each change at its widget's left edge, so an age that ticks costs a whole row."""

    def render_segments(self, console: Console) -> str:
        sequences = []
        for y, left, right in self.spans:
            for end, (start, strip) in zip(self.chop_ends[y], self.chops[y].items(), strict=False):
                first, last = max(start, left), min(end, right)
                if strip is not None and first < last:
                    changed = strip.crop(first - start, last - start)
                    sequences += [Control.move_to(first, y).segment.text, changed.render(console)]
        return "".join(sequences)


def narrowed(update: RenderableType | None) -> RenderableType | None:
    if isinstance(update, ChopsUpdate):
        return _NarrowUpdate(update.chops, update.spans, update.chop_ends)
    return update
