"""What a dialog shows on a small screen, and what it makes of the answer."""

from pathlib import Path

from tests.support.console import demo


async def test_a_confirmation_uses_the_whole_screen_and_says_when_that_is_not_enough():
    async with demo((80, 17)) as seat:
        await seat.choose("indexer")
        await seat.press("u")
        await seat.sees("holder gone", "Nothing is applied", "requestedAt", "Type indexer to confirm")
        assert "↓ more" not in seat.text
        await seat.pilot.resize_terminal(40, 10)
        await seat.sees("holder gone", "Type indexer to confirm", "↓ more")
        await seat.press("tab")
        await seat.sees("enter keep the reason", "Type indexer to confirm")


async def test_y_or_a_folder_keeps_the_suggested_file_name():
    Path("notes").mkdir()
    async with demo() as seat:
        for answer, folder in (("y", "."), ("notes", "notes")):
            await seat.press("H")
            await seat.sees("handover note")
            await seat.type([*answer, "enter"])
            await seat.until(lambda folder=folder: any(Path(folder).glob("tftui-handover-*.md")), answer)
