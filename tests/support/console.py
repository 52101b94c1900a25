"""Drives the console by keys, and reads its screen."""

import asyncio
import re
import time
from contextlib import asynccontextmanager
from datetime import UTC, datetime
from unittest import mock

from textual import events
from textual._context import visible_screen_stack
from textual.keys import _character_to_key

from tests.support.waiting import TIMEOUT
from tftui.clusters import Clusters
from tftui.fleet.watch.kind_mirrors import Scope
from tftui.settings import Settings
from tftui.sources import Options
from tftui.text.times import utc_now
from tftui.ui.app import Console
from tftui.ui.dialogs.dialog import GuardedScreen

SMALL, WIDE = (80, 24), (160, 45)
NOON = datetime(2026, 3, 2, 12, 0, tzinfo=UTC)


class Seat:
    """What an operator has: a keyboard and a screen."""

    def __init__(self, app, pilot):
        self.app = app
        self.pilot = pilot
        self.keys_pressed = 0

    @property
    def bench(self):
        (bench,) = self.app.main.clusters
        return bench

    @property
    def lines(self):
        # Without this, a look ahead of the frame would leave a blank in the cache behind a dialog.
        visible_screen_stack.set(self.app._background_screens)
        return [strip.text.rstrip() for strip in self.app.screen._compositor.render_strips()]

    @property
    def text(self):
        """The screen as one line, so that wrapping does not matter."""
        return " ".join(re.sub("[│┃▁-█]", " ", " ".join(self.lines)).split())

    @property
    def cursor_row(self):
        return next((line.strip("│┃ ") for line in self.lines if "▶" in line[:2]), "")

    def send(self, *keys):
        """All at once, as a slow link delivers them."""
        for key in keys:
            character = key if len(key) == 1 else " " if key == "space" else None
            self.app.post_message(events.Key(_character_to_key(key) if len(key) == 1 else key, character))

    async def press(self, *keys):
        self.keys_pressed += len(keys)
        await self.type(keys)

    async def type(self, text):
        """A name or a filter, which does not count as keys."""
        self.send(*text)
        delivered = asyncio.Event()
        self.app.call_later(delivered.set)
        await asyncio.wait_for(delivered.wait(), TIMEOUT)
        await asyncio.wait_for(self.app.keyboard.idle(), TIMEOUT)

    async def command(self, text):
        await self.type([":", *text, "enter"])

    async def choose(self, name):
        """Put the cursor on an object in the table."""
        if self.app.main.lists.view != "objects":
            await self.type("v")
        await self.type(["/", *f"^{name}$", "enter"])
        await self.until(lambda: name in self.cursor_row, f"the cursor on {name}")

    async def until(self, holds, what, timeout=TIMEOUT):
        deadline = time.monotonic() + timeout
        while not holds():
            assert time.monotonic() < deadline, f"never saw {what}:\n" + "\n".join(self.lines)
            await asyncio.sleep(0.02)

    async def sees(self, *texts, timeout=TIMEOUT):
        """Also waits for a dialog to take keys, as one who reads it does."""

        def shown():
            screen = self.app.screen
            takes_keys = not isinstance(screen, GuardedScreen) or screen.accepts(events.Key("x", "x"))
            return takes_keys and all(text in self.text for text in texts)

        await self.until(shown, texts, timeout)

    async def loses(self, text, timeout=TIMEOUT):
        await self.until(lambda: text not in self.text, f"the end of {text!r}", timeout)


@asynccontextmanager
async def console(options, size=SMALL, *, settings=None, view=None, clock=utc_now):
    def reopen(chosen):
        return Clusters.open(chosen, settings or Settings(), clock=clock)

    app = Console(reopen(options), reopen, view)
    async with app.run_test(size=size) as pilot:
        await asyncio.wait_for(app.main.has_rows.wait(), TIMEOUT)
        yield Seat(app, pilot)


@asynccontextmanager
async def demo(size=SMALL, *, pace=0.6, read_only=False, **more):
    with mock.patch("tftui.demo.fleet.PACE", pace):
        async with console(Options(demo=True, read_only=read_only), size, clock=lambda: NOON, **more) as seat:
            yield seat


def on_cluster(apiserver, namespace, size=SMALL, *, user="admin", server=None, options=None, **more):
    kubeconfig = str(apiserver.kubeconfig(user, namespace, server))
    return console(Options(kubeconfig=kubeconfig, scope=Scope(namespace), **(options or {})), size, **more)
