"""Offsets in a text: the same ones in bytes, and where a word starts among escapes."""

from tftui.text.patterns import pattern

_ESCAPE = r"\\(?:u\w{4}|[nrt])|%[0-9A-F]{2}|(?:(?<=\x1b)\[|(?<=\d);)\d{0,3}m"
_ENDS_IN_ESCAPE = r"(?:\\[nrt]|\\u\w{4}|%\w\w|[\[;]\d*m)\Z"


def one_byte_each(text: str) -> bytes:
    """Bytes whose offsets are the text's."""
    return text.encode("ascii", "replace")


def after_escape(text: str, start: int) -> int:
    """Moves a word's start past the end of an escape that runs into it: a JSON or URL escape, a colour."""
    escape = pattern(_ESCAPE).match(text, start - 1)
    return escape.end() if escape and start else start


def starts_a_word(text: str, start: int) -> bool:
    before = text[max(0, start - 8) : start]
    return not before[-1:].isalnum() or bool(pattern(_ENDS_IN_ESCAPE).search(before))
