import asyncio
import logging
import os
import re
import time
from pathlib import Path

import pytest

SNAPSHOTS = Path(__file__).resolve().parents[2] / "snapshots"
_STEADY_SECONDS = 1.0


@pytest.fixture(autouse=True)
def steady_terminal(monkeypatch, tmp_path, caplog):
    """The console turns its own faults into messages, so every test also checks that there was none."""
    monkeypatch.setenv("LC_ALL", "C.UTF-8")
    monkeypatch.setenv("TERM", "xterm-256color")
    monkeypatch.setenv("COLORTERM", "truecolor")
    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.chdir(tmp_path)
    yield
    faults = [record for record in caplog.get_records("call") if record.levelno >= logging.ERROR]
    assert not faults, logging.Formatter().format(faults[0])


def _picture(app):
    svg = re.sub(r"terminal-\d+-", "terminal-", app.export_screenshot(title="tftui", simplify=True))
    svg = re.sub(r"\s*@font-face \{.*?\}|\s*<!--.*?-->", "", svg, flags=re.DOTALL)
    svg = svg.replace("<svg ", '<svg xml:space="preserve" ', 1)
    # Placeholders are keyed afresh in each process.
    return re.sub(r":[0-9a-f]{8}\]", ":00000000]", svg)


@pytest.fixture
def snapshot(request, tmp_path):
    """Compares the screen with snapshots/NAME.svg, giving the panes time to fill."""

    async def compare(seat, name):
        path, deadline = SNAPSHOTS / f"{name}.svg", time.monotonic() + 15
        # Reading the screen as text may have cached a dialog without what lies behind it.
        seat.app.screen.refresh()
        if request.config.getoption("--update-snapshots"):
            picture = None
            while picture != (picture := _picture(seat.app)):
                await asyncio.sleep(_STEADY_SECONDS)
            path.write_text(picture, encoding="utf-8")
        while (picture := _picture(seat.app)) != path.read_text(encoding="utf-8"):
            if time.monotonic() > deadline:
                (tmp_path / path.name).write_text(picture, encoding="utf-8")
                screen = os.linesep.join(seat.lines)
                pytest.fail(
                    f"{tmp_path / path.name} differs from {path}; `make snapshots` accepts it\n{screen}"
                )
            await asyncio.sleep(0.05)

    return compare
