"""Finds known secrets in a text, in time that does not depend on how many are known."""

import base64
import json
import struct
import threading
from collections.abc import Iterator
from itertools import compress, count
from typing import Literal, NamedTuple
from urllib.parse import quote, quote_plus

from tftui.text.redaction.spans import Span, pattern

_GO_ESCAPES = str.maketrans({"<": r"\u003c", ">": r"\u003e", "&": r"\u0026"})
_URL_SAFE = str.maketrans("+/", "-_")
_BASE64 = r"[A-Za-z0-9+/_-]*+={0,2}"
_BYTES_PER_VALUE = 256
_WORD_FORMATS: dict[int, Literal["Q", "I", "H"]] = {8: "Q", 4: "I", 2: "H"}


class _Spelling(NamedTuple):
    placeholder: str
    in_base64: bool


class _Index:
    """Any occurrence of a spelling of 2w-1 characters or more covers one of the text's aligned w-byte words.

    So the text is read as an array of machine words, each of which is looked up in C, and Python only
    checks the few hits. The words come from a spelling's end, as starts (`https://`) are often shared.
    """

    def __init__(self) -> None:
        self.spellings: dict[str, _Spelling] = {}
        self._places: dict[int, dict[int, tuple[tuple[int, int], ...]]] = {8: {}, 4: {}, 2: {}}
        self._shared: dict[tuple[int, int], tuple[tuple[int, int], ...]] = {}

    def add(self, text: str, spelling: _Spelling) -> None:
        if self.spellings.setdefault(text, spelling) is not spelling:
            return
        size = len(text)
        width = 8 if size >= 15 else 4 if size >= 7 else 2
        places, data = self._places[width], text.encode("ascii", "replace")
        for offset in range(size - 2 * width + 1, size - width + 1):
            (word,) = struct.unpack_from(_WORD_FORMATS[width], data, offset)
            place = self._shared.setdefault((offset, size), ((offset, size),))
            known = places.setdefault(word, place)
            if place[0] not in known:
                places[word] = known + place

    def find(self, text: str) -> Iterator[tuple[int, int, _Spelling]]:
        # One byte a character, so that offsets in the bytes are offsets in the text.
        data = memoryview(text.encode("ascii", "replace"))
        for width, places in self._places.items():
            words = data[: len(data) - len(data) % width].cast(_WORD_FORMATS[width])
            if not places or places.keys().isdisjoint(words):
                continue
            for index in compress(count(), map(places.__contains__, words)):
                for offset, size in places[words[index]]:
                    start = index * width - offset
                    if start >= 0 and (spelling := self.spellings.get(text[start : start + size])):
                        yield start, min(start + size, len(text)), spelling


class KnownValues:
    """Past its capacity it forgets the values that were seen longest ago. Readers need no lock."""

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._placeholders: dict[str, str] = {}
        self._load = 0
        self._index = _Index()
        self._lock = threading.Lock()

    def add(self, value: str, placeholder: str) -> None:
        with self._lock:
            if known := self._placeholders.pop(value, None):
                self._placeholders[value] = known
                return
            self._placeholders[value] = placeholder
            self._load += _weight(value)
            _index_value(self._index, value, placeholder)
            if self._load > self._capacity:
                self._forget_oldest()

    def find(self, text: str) -> Iterator[Span]:
        blob_end = 0
        for start, end, spelling in sorted(self._index.find(text)) if self._placeholders else ():
            if not spelling.in_base64:
                if not _is_inside_a_word(text, start, end):
                    yield Span(start, end, spelling.placeholder)
            elif end > blob_end:
                # The characters on either side hold bits of the secret too, so the whole blob goes.
                blob_start = _blob_start(text, start, blob_end)
                blob_end = _blob_end(text, end)
                yield Span(blob_start, blob_end, spelling.placeholder)

    def _forget_oldest(self) -> None:
        for value in list(self._placeholders):
            if self._load <= self._capacity * 3 // 4:
                break
            del self._placeholders[value]
            self._load -= _weight(value)
        index = _Index()
        for value, placeholder in self._placeholders.items():
            _index_value(index, value, placeholder)
        self._index = index


def _weight(value: str) -> int:
    return 1 + len(value) // _BYTES_PER_VALUE


def _index_value(index: _Index, value: str, placeholder: str) -> None:
    data = value.encode(errors="replace")
    plain, encoded = _Spelling(placeholder, False), _Spelling(placeholder, True)
    for text in {value} if value.isascii() and value.isalnum() else _escaped_forms(value, data):
        index.add(text, plain)
    for shift in range(3):
        # Only the characters that depend on the secret alone, whatever comes before and after it.
        core = base64.b64encode(bytes(shift) + data).decode()[(0, 2, 3)[shift] : (shift + len(data)) * 4 // 3]
        for text in {core, core.translate(_URL_SAFE)}:
            index.add(text, encoded)


def _escaped_forms(value: str, data: bytes) -> set[str]:
    in_json = {json.dumps(value)[1:-1], json.dumps(value, ensure_ascii=False)[1:-1]}
    in_json |= {text.translate(_GO_ESCAPES) for text in in_json} | {
        text.replace("/", "\\/") for text in in_json
    }
    in_url = {quote(data), quote_plus(data), *(quote(data, safe) for safe in ("", "!'()*", "$&+,;="))}
    in_url |= {pattern("%..").sub(lambda code: code[0].lower(), text) for text in in_url}
    return {value, *in_url, *in_json, *(json.dumps(text, ensure_ascii=False)[1:-1] for text in in_json)}


def _is_inside_a_word(text: str, start: int, end: int) -> bool:
    """A short word or number counts only on its own: the PIN 123456 is not in account 000123456789."""
    found = text[start:end]
    if len(found) >= 12 or not (found.isalpha() or found.isdigit()):
        return False
    escaped = pattern(r"(?:\\[nrt]|%[0-9A-Fa-f]{2}|\[[\d;]*m)\Z").search(text, max(0, start - 8), start)
    return (text[start - 1 : start].isalnum() and not escaped) or text[end : end + 1].isalnum()


def _blob_start(text: str, start: int, floor: int) -> int:
    while start > floor and (text[start - 1].isalnum() or text[start - 1] in "+/_-"):
        start -= 1
    # The letter of an escape such as `\n` is not part of the blob.
    return start + 1 if text[start - 1 : start] == "\\" else start


def _blob_end(text: str, end: int) -> int:
    rest = pattern(_BASE64).match(text, end)
    return rest.end() if rest else end
