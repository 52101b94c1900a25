"""Where in a text a secret is, and the placeholder that takes its place."""

from collections.abc import Iterable
from typing import NamedTuple

from tftui.text.patterns import pattern

PLACEHOLDER = r"\[redacted:[0-9a-f]{8}\]"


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
