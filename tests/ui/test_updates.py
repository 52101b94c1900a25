"""A small change costs few bytes, and leaves the terminal as a whole repaint would."""

import pyte
from rich.console import Console as RichConsole
from rich.segment import Segment
from textual._compositor import ChopsUpdate
from textual.strip import Strip

from tests.support.console import WIDE, demo
from tftui.ui.app import Console
from tftui.ui.updates import narrowed


async def test_updates_alone_keep_the_terminal_right(monkeypatch):
    terminal = pyte.Screen(*WIDE)
    stream = pyte.Stream(terminal)

    def display(app, screen, update):
        if update is not None and not app._batch_count:
            stream.feed(narrowed(update).render_segments(app.console).replace("\n", "\r\n"))

    monkeypatch.setattr(Console, "_display", display)
    async with demo(WIDE, pace=3600, view="objects") as seat:
        for keys in ("j" * 14, "v", "/vpc", ["escape", "y", "j"]):
            await seat.type(keys)
            await seat.pilot.pause(0.1)
            await seat.until(lambda: [line.rstrip() for line in terminal.display] == seat.lines, keys, 10)


def test_only_the_changed_cells_of_a_row_are_sent():
    update = ChopsUpdate([{0: Strip([Segment("team 世界 ready 12m ")])}], [(0, 16, 19)], [[20]])
    assert narrowed(update).render_segments(RichConsole(color_system="truecolor")) == "\x1b[1;17H12m"
