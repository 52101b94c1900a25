"""Finds text that is hidden in base64, so that it can be searched like any other."""

import base64
import binascii
import string
from collections.abc import Iterator
from typing import NamedTuple

from tftui.text.patterns import pattern
from tftui.text.redaction.words import after_escape, one_byte_each

_ALPHABET = string.ascii_letters + string.digits + "+/"
_MARK_ALPHABET = bytes(ord("b" if chr(byte) in _ALPHABET else " ") for byte in range(256))
_SHORTEST = b"b" * 28
# Tools wrap base64 at 64 or 76 columns.
_BLOB = r"(?:(?:[\w+/]{64}|[\w+/]{76})\n *+(?=[\w+/=]++(?:\n|\Z)))*+[\w+/-]*+={0,2}"


class Blob(NamedTuple):
    start: int
    end: int
    content: str


def find_blobs(text: str) -> Iterator[Blob]:
    marks, end = one_byte_each(text + " ").translate(_MARK_ALPHABET), 0
    while (start := marks.find(_SHORTEST, end)) >= 0:
        start = after_escape(text, start)
        # Most long words are IDs, which their first bytes tell from text.
        if not binascii.a2b_base64(text[start : start + 8]).isascii():
            end = marks.index(b" ", start)
            continue
        blob = pattern(_BLOB).match(text, start)
        end = blob.end() if blob else start + 1
        if content := decode_base64("".join(text[start:end].split())):
            yield Blob(start, end, content)


def decode_base64(blob: str) -> str | None:
    """The text in `blob`, or None if it is not base64 of text."""
    body = blob.rstrip("=")
    try:
        text = base64.b64decode(body + "=" * (-len(body) % 4), b"-_", validate=True).decode()
    except ValueError:
        return None
    return text if "".join(text[:200].split()).isprintable() else None
