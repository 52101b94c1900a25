"""Opens the files that the user names."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from tftui.cli.output import Output, stdin_is_terminal
from tftui.errors import TftuiError


@contextmanager
def reading(name: str, out: Output) -> Iterator[BinaryIO]:
    """`-` is stdin."""
    try:
        if name != "-":
            with Path(name).open("rb") as file:
                yield file
        elif sys.stdin is None:
            raise TftuiError("cannot read stdin: it is closed")
        else:
            if stdin_is_terminal():
                out.say("Paste the text, then press ctrl+d on an empty line.")
            yield sys.stdin.buffer
    except OSError as error:
        raise TftuiError(f"cannot read {label(name)}: {error.strerror}") from None


def label(name: str) -> str:
    return "stdin" if name == "-" else name
