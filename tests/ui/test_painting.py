"""A small change costs few bytes, and leaves the terminal as a whole repaint would."""

import pyte
import pytest
from textual.events import Key, MouseDown, MouseUp
from textual.messages import Update

from tests.support.console import WIDE, demo
from tftui.ui.app import Console


@pytest.fixture
def sent(monkeypatch):
    """Each update, as the terminal would get it."""
    updates = []

    def display(app, screen, update):
        if update is not None and not app._batch_count:
            updates.append(update.render_segments(app.console).replace("\n", "\r\n"))

    monkeypatch.setattr(Console, "_display", display)
    return updates


def lines_after(updates):
    terminal = pyte.Screen(*WIDE)
    pyte.Stream(terminal).feed("".join(updates))
    return [line.rstrip() for line in terminal.display]


async def test_updates_alone_keep_the_terminal_right(sent):
    async with demo(WIDE, pace=3600, view="objects") as seat:
        for keys in ("j" * 14, "v", "/vpc", ["escape", "y", "j"], "?", ["escape", "k"]):
            await seat.type(keys)
            await seat.pilot.pause(0.1)
            await seat.until(lambda: lines_after(sent) == seat.lines, keys, 10)


async def test_a_move_is_painted_without_a_frame_and_sends_only_its_rows(sent, monkeypatch):
    async with demo(WIDE, pace=3600, view="objects") as seat:
        await seat.until(lambda: "Loading" not in "".join(seat.lines), "the panes", 10)
        await seat.pilot.pause(0.1)
        row = next(y for y, line in enumerate(seat.lines) if "▶" in line[:2])
        monkeypatch.setattr(seat.app.main, "_compositor_refresh", lambda: None)
        sent.clear()
        await seat.type("j")
        assert [y for y, line in enumerate(lines_after(sent)) if line] == [row, row + 1]


async def test_a_move_does_not_wait_for_the_frame_of_a_pending_layout(sent):
    async with demo(WIDE, pace=3600, view="objects") as seat:
        main = seat.app.main
        row = next(y for y, line in enumerate(seat.lines) if "▶" in line[:2])
        main._update_timer.stop()
        main._layout_required = True
        seat.app.keyboard.take(Key("j", "j"))
        await seat.app.keyboard.idle()
        assert "▶" in lines_after(sent)[row + 1][:2]


async def test_a_list_that_has_no_size_yet_claims_no_rows_in_sight():
    async with demo(WIDE, pace=3600, view="objects") as seat:
        lists = seat.app.main.lists
        lists.show("causes")
        assert len(lists.causes.keys) > 1
        assert "rows 1-1 " not in f"{lists.border_title} ".replace("[", " ")


async def test_a_key_does_not_overtake_a_click():
    async with demo(WIDE, pace=3600, view="objects") as seat:
        table = seat.app.main.lists.objects
        place = (None, 20, table.region.y + 5, 0, 0, 1, False, False, False)
        for event in (MouseDown(*place), MouseUp(*place), Key("j", "j")):
            seat.app.keyboard.take(event)
        await seat.app.keyboard.idle()
        assert table.cursor == 5


async def test_a_change_that_waits_for_its_frame_is_not_lost_to_a_key(sent):
    async with demo(WIDE, pace=3600, view="objects") as seat:
        main = seat.app.main
        await seat.until(lambda: "Loading" not in "".join(seat.lines), "the panes", 10)
        await seat.pilot.pause(0.1)
        pane = main.area.panes["controller-log"]
        pane.clear()
        pane.explain_emptiness("Written between two frames")
        await main._on_update(Update(pane))
        pane._repaint_required = False
        main.lists.objects.refresh()
        main.paint_focused()
        await seat.until(lambda: "between two frames" in "".join(lines_after(sent)), "the change", 5)


async def test_a_look_ahead_of_the_frame_shows_what_is_behind_a_dialog():
    async with demo(WIDE, pace=3600) as seat:
        await seat.press("s")
        await seat.sees("Suspend ", "y confirm")
        seat.app.screen.refresh()
        assert "objects:" in seat.text
