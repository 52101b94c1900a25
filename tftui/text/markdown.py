"""Markdown in which outside text stays text: no HTML, link, image, mention or broken layout."""

import re
from collections.abc import Iterable, Sequence

from tftui.text.safe import clean

_HTML = {"&": "&amp;", "<": "&lt;", ">": "&gt;"}
_MARKUP = re.compile(r"[\\`*\[\]|~$#!&<>]|(?<![^\W_])_|_(?![^\W_])")
# Forges link these after parsing, whatever was escaped, but never inside a code span.
_LINKED_WORD = re.compile(r"(?<![^\s|])([^\s|]*?(?:@\w|://|www\.|#\d)[^\s|]*)")
_BLOCK_START = re.compile(r"^(?:\d+(?=[.)](?: |$))|(?=[-+=]))")


def escape(text: str) -> str:
    """Text for a paragraph, heading, list item or table cell, on one line."""
    parts = _LINKED_WORD.split(" ".join(clean(text).split()))
    parts[::2] = [_MARKUP.sub(_escape_match, part) for part in parts[::2]]
    parts[1::2] = map(code_span, parts[1::2])
    return _BLOCK_START.sub(r"\g<0>\\", "".join(parts))


def code_span(text: str) -> str:
    """Inline code, on one line. Empty for empty text."""
    line = " ".join(clean(text).split("\n")).strip()
    if not line:
        return ""
    ticks = _ticks_around(line, least=1)
    padding = " " if "`" in line else ""
    return f"{ticks}{padding}{line}{padding}{ticks}"


def fenced(text: str, language: str = "") -> str:
    """A code block that nothing in `text` can close. It has no final newline."""
    body = clean(text).rstrip("\n")
    fence = _ticks_around(body, least=3)
    return f"{fence}{re.sub(r'[^A-Za-z0-9+-]', '', language)}\n{body}\n{fence}"


def table(headers: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """A table of plain cells, which are escaped here. It has no final newline."""
    lines = [list(map(escape, headers)), ["---"] * len(headers), *(list(map(escape, row)) for row in rows)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def _escape_match(match: re.Match[str]) -> str:
    return _HTML.get(match[0], "\\" + match[0])


def _ticks_around(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])
