"""The application: it wires the connection, the keyboard and the terminal to the main screen."""

import asyncio
import logging
import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

from msgspec import structs
from rich.text import Text
from textual import events
from textual.app import App, SystemCommand
from textual.binding import Binding, BindingType
from textual.filter import LineFilter
from textual.screen import Screen
from textual.theme import BUILTIN_THEMES
from textual.widget import MountError

from tftui.clusters import Clusters
from tftui.errors import TftuiError
from tftui.interpreter import collect_everything
from tftui.sources import Options
from tftui.ui.commands import Keymap
from tftui.ui.connection import Connection
from tftui.ui.keyboard import Keyboard
from tftui.ui.main.choices import ContextChosen
from tftui.ui.main.screen import MainScreen
from tftui.ui.terminal import AsciiFilter, clipboard_sequence, locale_is_utf8
from tftui.ui.themes import THEMES

_log = logging.getLogger(__name__)
_LONGEST_TYPE_AHEAD = 1.5
_HEAD_START = 0.3
_LONGEST_START_UP = 10
_FREE_AFTER_SECONDS = 70
"""The event loop keeps a cancelled timer until it is due, and with it the old screen."""


def _stylesheets() -> list[Path]:
    """Inside the package once installed, and beside it in a checkout."""
    package = Path(__file__).parent.parent
    return sorted(package.glob("styles/*.tcss")) or sorted(package.parent.glob("styles/*.tcss"))


class Console(App[None]):
    TITLE = "tftui"
    ALLOW_SELECT = False
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+c", "quit", show=False, priority=True),
        Binding("ctrl+z", "suspend_process", show=False, priority=True),
    ]

    def __init__(
        self, clusters: Clusters, reopen: Callable[[Options], Clusters], view: str | None = None
    ) -> None:
        """`reopen` opens other contexts."""
        super().__init__(css_path=list(_stylesheets()))
        settings = clusters.settings
        self.keyboard = Keyboard(self, super().on_event)
        self.has_terminal = asyncio.Event()
        self._unstarted = [clusters]
        self.after_first_rows: Callable[[], None] = lambda: None
        self._reopen = reopen
        self._view = view
        self._keys = Keymap(settings)
        plain = not locale_is_utf8(os.environ) if settings.ascii is None else settings.ascii
        self._ascii = [AsciiFilter()] if plain else []
        self.animation_level = "none"
        for spec in THEMES.values():
            self.register_theme(spec.theme)
        self.theme = settings.theme
        self._styled_for: str = settings.theme
        self.stylesheet.set_variables(self.get_css_variables())
        for name in BUILTIN_THEMES:
            self.unregister_theme(name)

    @property
    def unfinished(self) -> list[str]:
        """What is still being sent or followed."""
        return self.main.unfinished if hasattr(self, "main") else []

    async def on_load(self) -> None:
        self._connection = Connection(self._unstarted.pop())
        await self._connection.head_start()
        self.set_keymap(dict(self._keys.overrides))

    async def on_mount(self) -> None:
        self.has_terminal.set()
        self.main = MainScreen(self._connection, self._reopen, self._keys, self._view)
        await self.push_screen(self.main)
        self.run_worker(self._take_keys())
        self.run_worker(self._settle())

    async def on_unmount(self) -> None:
        await self._connection.close()

    async def _settle(self) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self.main.first_rows.wait(), _HEAD_START)
        self.main.call_after_refresh(self._connection.start_all.set)
        with suppress(TimeoutError):
            await asyncio.wait_for(self.main.has_rows.wait(), _LONGEST_START_UP)
        self.after_first_rows()

    async def _take_keys(self) -> None:
        # Keys typed before any row is drawn are meant for all of them. A dead link must not hold them long.
        with suppress(TimeoutError):
            async with asyncio.timeout(_LONGEST_TYPE_AHEAD):
                await self.main.first_rows.wait()
                if self.keyboard.has_keys:
                    await self.main.has_rows.wait()
        await self.keyboard.run()

    async def on_event(self, event: events.Event) -> None:
        if not self.keyboard.take(event):
            await super().on_event(event)

    async def on_context_chosen(self, message: ContextChosen) -> None:
        options = self._connection.clusters.options
        # A namespace of one cluster means nothing in another.
        scope = structs.replace(options.scope, namespace=None)
        first, *others = message.contexts
        context, contexts = ("", (first, *others)) if others else (first, ())
        try:
            clusters = self._reopen(structs.replace(options, context=context, contexts=contexts, scope=scope))
        except TftuiError as error:
            self.main.messages.complain(error)
            return
        previous, self._connection = self._connection, Connection(clusters)
        self._connection.start_all.set()
        left, self.main = self.unfinished, MainScreen(self._connection, self._reopen, self._keys, self._view)
        await self.switch_screen(self.main)
        for words in left:
            self.main.messages.complain(f"Left before this had ended: {words}", words)
        await previous.close()
        self.set_timer(_FREE_AFTER_SECONDS, collect_everything)

    def watch_theme(self, name: str) -> None:
        if spec := THEMES.get(name):
            few = self.console.color_system == "standard"
            self.ansi_theme_dark = self.ansi_theme_light = spec.basic_palette if few else spec.palette

    def refresh_css(self, animate: bool = True) -> None:
        """Setting a theme and its palette asks for this repeatedly, and each time all CSS is parsed."""
        if self.theme != self._styled_for:
            self._styled_for = self.theme
            super().refresh_css(animate)

    def get_theme_variable_defaults(self) -> dict[str, str]:
        return {"rule": "grey", "cursor": "grey"}

    def get_line_filters(self) -> Sequence[LineFilter]:
        return [*super().get_line_filters(), *self._ascii]

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "command_palette":
            return self.screen is self.main and not self._keys.uses(self.COMMAND_PALETTE_BINDING)
        return True

    def action_command_palette(self) -> None:
        from tftui.ui.compat.palette import Palette

        self.push_screen(Palette(id="--command-palette"))

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        for command in self.main.dispatcher.available():
            about = f"{command.help.replace('`', '')} ({self._keys.key(command.name)})"
            yield SystemCommand(command.name, about, partial(self.main.dispatcher.run, command.name))

    def copy_to_clipboard(self, text: str) -> None:
        self._clipboard = text
        if self._driver:
            self._driver.write(clipboard_sequence(text, os.environ))

    def _handle_exception(self, error: Exception) -> None:
        """Textual would print a traceback with local variables, which can hold secrets."""
        if self._exit and isinstance(error, MountError):
            # On the way out every widget is detached, also one that was about to get a pane.
            return
        _log.error("the console failed", exc_info=error)
        super()._handle_exception(error)
        self._exit_renderables[:] = [
            Text(f"tftui: internal error ({type(error).__name__}). --debug logs it.")
        ]
