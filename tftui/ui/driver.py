"""Textual's terminal driver, made to outlive a dropped link."""

from contextlib import suppress
from typing import Any, TextIO

from textual.drivers import linux_driver

from tftui.ui.escape_key import EscapeParser


class _Output:
    """An error would end Textual's writing thread, and the program would then wait for it for ever."""

    def __init__(self, file: TextIO) -> None:
        self._file = file
        self.fileno = file.fileno

    def write(self, text: str) -> None:
        with suppress(OSError):
            self._file.write(text)

    def flush(self) -> None:
        with suppress(OSError):
            self._file.flush()


class Driver(linux_driver.LinuxDriver):
    _file: Any

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._file = _Output(self._file)
        # The driver has no way to be given a parser.
        linux_driver.XTermParser = EscapeParser  # type: ignore[attr-defined]
