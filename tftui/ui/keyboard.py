"""Applies keys strictly in order.

Textual sends each key to whatever has focus when it arrives. Over a slow link a whole word arrives at once,
before the first key has opened the filter, and its letters would run as commands.
"""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Protocol, runtime_checkable

from textual import events
from textual.app import App
from textual.message_pump import MessagePump

from tftui.ui.painting import SparingScreen

_LONGEST_WAIT = 2.0


@runtime_checkable
class Guarded(Protocol):
    def accepts(self, event: events.Key | events.Paste) -> bool:
        """False for input that was typed before the screen could be read."""


def _resolve(future: asyncio.Future[None]) -> None:
    """Textual inspects each callback, which is slow for a built-in such as `set_result`."""
    future.set_result(None)


class Keyboard:
    def __init__(self, app: App[None], deliver: Callable[[events.Event], Awaitable[None]]) -> None:
        self._app = app
        self._deliver = deliver
        self._typed: asyncio.Queue[events.Key | events.Paste] = asyncio.Queue()

    def put(self, event: events.Key | events.Paste) -> None:
        self._typed.put_nowait(event)

    @property
    def has_keys(self) -> bool:
        return not self._typed.empty()

    async def idle(self) -> None:
        await self._typed.join()

    async def run(self) -> None:
        while True:
            event = await self._typed.get()
            screen = self._app.screen
            if not isinstance(screen, Guarded) or screen.accepts(event):
                await self._deliver(event)
                self._paint()
                if not (self.has_keys and self._is_text(event)):
                    # Once for the key and its binding, and once for the messages that those have sent.
                    await self._drain()
                    self._paint()
                    await self._drain()
            self._typed.task_done()

    def _paint(self) -> None:
        """A burst of keys is shown once, by its last."""
        if not self.has_keys and isinstance(screen := self._app.screen, SparingScreen):
            screen.paint_focused()

    def _is_text(self, event: events.Key | events.Paste) -> bool:
        """A letter for an input moves no focus, so the next key queues behind it without waiting."""
        focused = self._app.focused
        if focused is None or isinstance(event, events.Paste):
            return False
        return focused.check_consume_key(event.key, event.character)

    async def _drain(self) -> None:
        """Wait for each queue on the way that an event bubbles up."""
        app = self._app
        path: list[MessagePump] = [*(app.focused or app.screen).ancestors_with_self]
        for pump in path:
            reached: asyncio.Future[None] = asyncio.Future()
            if pump.call_later(_resolve, reached):
                # A widget that is being removed never answers, but its task ends.
                ending = [pump.task] if pump is not app else []
                await asyncio.wait(
                    [reached, *ending], timeout=_LONGEST_WAIT, return_when=asyncio.FIRST_COMPLETED
                )
