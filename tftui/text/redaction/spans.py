"""Where in a text a secret is, and the placeholder that takes its place."""

import re
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

PLACEHOLDER = r"\[redacted:[0-9a-f]{8}\]"


@cache
def pattern(source: str) -> re.Pattern[str]:
    """Compiled on first use, so that a command that redacts nothing does not pay for it."""
    return re.compile(source)


class Found(NamedTuple):
    start: int
    end: int
    value: str
    """The secret with its quoting or encoding undone."""
    name: str = "password"
    """What the text called it, which decides how readily it is removed elsewhere. Empty means never."""


class Span(NamedTuple):
    start: int
    end: int
    placeholder: str


def is_redacted(text: str) -> bool:
    """Whether nothing but placeholders and white space is left."""
    return not (pattern(PLACEHOLDER).sub("", text) if "[redacted:" in text else text).strip()


def one_byte_each(text: str) -> bytes:
    """Bytes whose offsets are the text's."""
    return text.encode("ascii", "replace")


def after_escape(text: str, start: int) -> int:
    """Moves a word's start past the end of an escape that runs into it: a JSON or URL escape, a colour."""
    escape = pattern(r"\\(?:u\w{4}|[nrt])|%[0-9A-F]{2}|(?:(?<=\x1b)\[|(?<=\d);)\d{0,3}m").match(
        text, start - 1
    )
    return escape.end() if escape and start else start


def starts_a_word(text: str, start: int) -> bool:
    before = text[max(0, start - 8) : start]
    return not before[-1:].isalnum() or bool(
        pattern(r"(?:\\[nrt]|\\u\w{4}|%\w\w|[\[;]\d*m)\Z").search(before)
    )


def replace(text: str, spans: Iterable[Span]) -> str:
    """Overlapping spans become one. Each covered line gets the placeholder, so line numbers hold."""
    parts, done = [], 0
    for start, end, placeholder in sorted(spans, key=lambda span: (span.start, -span.end)):
        if start >= done:
            parts += [text[done:start], placeholder]
        if end > done:
            parts.append(("\n" + placeholder) * text.count("\n", max(start, done), end))
            done = end
    return "".join([*parts, text[done:]])
