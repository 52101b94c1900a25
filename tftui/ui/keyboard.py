"""Applies keys and clicks strictly in order.

Textual sends each key to whatever has focus when it arrives. Over a slow link a whole word arrives at once,
before the first key has opened the filter, and its letters would run as commands.
"""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Protocol, TypeGuard, runtime_checkable

from textual import events
from textual.app import App
from textual.errors import NoWidget
from textual.message import Message
from textual.message_pump import MessagePump
from textual.screen import Screen
from textual.widget import Widget

from tftui.ui.compat.painting import PartialRepaintScreen

_LONGEST_WAIT = 2.0

_Input = events.Key | events.Paste | events.MouseDown | events.MouseUp


@runtime_checkable
class Guarded(Protocol):
    def accepts(self, event: events.Key | events.Paste) -> bool:
        """False for input that was typed before the screen could be read."""


def waits_its_turn(event: Message) -> TypeGuard[_Input]:
    quitting = isinstance(event, events.Key) and event.key == "ctrl+c"
    return isinstance(event, _Input) and not (event.is_forwarded or quitting)


def _is_text_for(widget: Widget, event: _Input) -> bool:
    return isinstance(event, events.Key) and widget.check_consume_key(event.key, event.character)


def _resolve(future: asyncio.Future[None]) -> None:
    """Textual inspects each callback, which is slow for a built-in such as `set_result`."""
    future.set_result(None)


class Keyboard:
    def __init__(self, app: App[None], deliver: Callable[[events.Event], Awaitable[None]]) -> None:
        self._app = app
        self._deliver = deliver
        self._typed: asyncio.Queue[_Input] = asyncio.Queue()

    def take(self, event: Message) -> bool:
        if not waits_its_turn(event):
            return False
        self._typed.put_nowait(event)
        return True

    @property
    def has_keys(self) -> bool:
        return not self._typed.empty()

    async def idle(self) -> None:
        await self._typed.join()

    async def run(self) -> None:
        while True:
            event = await self._typed.get()
            screen = self._app.screen
            if isinstance(event, events.MouseEvent):
                await self._click(event)
            elif not isinstance(screen, Guarded) or screen.accepts(event):
                await self._deliver(event)
                self._paint()
                await self._await_effects(event, screen)
            self._typed.task_done()

    async def _click(self, event: events.MouseEvent) -> None:
        await self._deliver(event)
        with suppress(NoWidget):
            await self._drain(self._app.get_widget_at(event.x, event.y)[0])

    async def _await_effects(self, event: events.Key | events.Paste, screen: Screen[object]) -> None:
        """No longer than the next key needs: during a flood, each turn of the event loop takes a while."""
        app = self._app
        if screen is app.screen and isinstance(screen, PartialRepaintScreen) and not event.is_forwarded:
            # The screen moved the cursor as it got the key, so nothing is left to wait for.
            if not self.has_keys:
                screen.paint_pending_layout()
            return
        if app.focused and _is_text_for(app.focused, event):
            # A letter moves no focus, so the next key can queue behind it.
            if not self.has_keys:
                await self._drain(app.focused)
            return
        # Once for the key and its binding, and once for the messages that those have sent.
        for _ in range(2):
            for pump in (app.focused or app.screen).ancestors_with_self:
                await self._drain(pump)

    async def _drain(self, pump: MessagePump) -> None:
        reached: asyncio.Future[None] = asyncio.Future()
        if pump.call_later(_resolve, reached):
            # A widget that is being removed never answers, but its task ends.
            ending = [pump.task] if pump is not self._app else []
            await asyncio.wait([reached, *ending], timeout=_LONGEST_WAIT, return_when=asyncio.FIRST_COMPLETED)
        self._paint()

    def _paint(self) -> None:
        """A burst of keys is shown once, by its last."""
        if not self.has_keys and isinstance(screen := self._app.screen, PartialRepaintScreen):
            screen.paint_focused()
