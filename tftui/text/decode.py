"""Turns bytes from files, pipes and Secrets into text, whatever packed or encoded them."""

import codecs
import re
import zlib
from collections.abc import Iterable, Iterator
from functools import lru_cache, partial
from itertools import chain
from typing import BinaryIO

from tftui.errors import TftuiError

_BLOCK = 1 << 20
_LONGEST_LINE = 8 * _BLOCK
_SAMPLE = 4096
_GZIP_MAGIC = b"\x1f\x8b"
# zlib copies what is left of its input at the end of each member, so it is fed in small slices.
_GZIP_SLICE = 1 << 14

_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)
_BINARY_FORMATS = {
    b"PK\x03\x04": "a zip archive or a binary plan",
    b"\x7fELF": "a program",
    b"\x89PNG": "an image",
    b"\xff\xd8\xff": "an image",
    b"%PDF-": "a PDF",
    b"\xfd7zXZ": "an xz archive",
    b"\x28\xb5\x2f\xfd": "a zstd archive",
}
_TEXT_BYTES = b"\a\b\t\n\v\f\r\x1b" + bytes(range(0x20, 0x100))
# How the bytes that start a box-drawing character look when a console reads them in its own code page.
_MISREAD_BOXES = {
    "cp437": ("Γö", "Γò"),
    "cp850": ("Ôö", "Ôò"),
    "cp866": ("тФ", "тХ"),
    "cp1252": ("â”", "â•"),
    "latin-1": ("â\x94", "â\x95"),
}


class TooLargeError(TftuiError):
    pass


class DamagedError(TftuiError):
    pass


class NotTextError(TftuiError):
    pass


def unpack(data: bytes, limit: int) -> bytes:
    """`data`, gunzipped if it is gzip. Stops as soon as the result passes `limit` bytes."""
    parts, size = [], 0
    for part in _gunzip([data]) if data.startswith(_GZIP_MAGIC) else [data]:
        size += len(part)
        if size > limit:
            shown = f"{limit >> 20} MiB" if limit >= _BLOCK else f"{limit} bytes"
            raise TooLargeError(f"the content is too large: over the limit of {shown}")
        parts.append(part)
    return b"".join(parts)


def decode_text(data: bytes) -> str:
    """Text with `\\n` line ends, from UTF-8, UTF-16, UTF-32 or a Windows code page."""
    return "".join(_decode([data]))


def stream_text(file: BinaryIO) -> Iterator[str]:
    """Like `decode_text`, gzip included, in blocks of whole lines. Only a line of over 8 MiB is split."""
    head, chunks = _peek(iter(partial(file.read, _BLOCK), b""))
    return _decode(_gunzip(chunks) if head.startswith(_GZIP_MAGIC) else chunks)


def _peek(chunks: Iterable[bytes]) -> tuple[bytes, Iterator[bytes]]:
    """The first bytes, and all the chunks again. A pipe may hand them over a few at a time."""
    rest, first = iter(chunks), b""
    try:
        while len(first) < _SAMPLE and (chunk := next(rest, None)) is not None:
            first += chunk
    except DamagedError as error:
        rest = _failing(error)
    return first[:_SAMPLE], chain([first], rest)


def _failing(error: Exception) -> Iterator[bytes]:
    yield b""
    raise error


def _gunzip(chunks: Iterable[bytes]) -> Iterator[bytes]:
    member = zlib.decompressobj(31)
    for chunk in chunks:
        for start in range(0, len(chunk), _GZIP_SLICE):
            data = chunk[start : start + _GZIP_SLICE]
            while data:
                if member.eof:
                    # Tape-style writers pad the last member with zeros.
                    if not (data := data.lstrip(b"\0")):
                        break
                    member = zlib.decompressobj(31)
                try:
                    yield member.decompress(data, _BLOCK)
                except zlib.error as error:
                    cause = str(error).rpartition(": ")[2]
                    raise DamagedError(f"the gzip data is corrupt ({cause})") from None
                data = member.unused_data if member.eof else member.unconsumed_tail
    if not member.eof:
        raise DamagedError("the gzip data is truncated: it ends before its checksum")


def _decode(chunks: Iterable[bytes]) -> Iterator[str]:
    head, chunks = _peek(chunks)
    encoding = _encoding(head)
    decoder = codecs.getincrementaldecoder(encoding)("surrogateescape" if "-8" in encoding else "replace")
    held: list[str] = []
    size = 0
    try:
        for chunk in chunks:
            text = decoder.decode(chunk)
            held.append(text)
            size += len(text)
            if size < _BLOCK // 2:
                continue
            # A CR at the very end may be half of a CRLF, so it does not end a line yet.
            cut = text.rfind("\n") + 1 or text.rstrip("\r").rfind("\r") + 1
            if cut or size > _LONGEST_LINE:
                cut = cut or len(text)
                yield _tidy("".join([*held[:-1], text[:cut]]))
                held, size = [text[cut:]], len(text) - cut
    except DamagedError:
        # The end of a cut-off log is the part most worth reading.
        if size:
            yield _tidy("".join(held))
        raise
    if last := "".join(held) + decoder.decode(b"", final=True):
        yield _tidy(last)


def _encoding(head: bytes) -> str:
    for mark, encoding in _BYTE_ORDER_MARKS:
        if head.startswith(mark):
            return encoding
    for magic, what in _BINARY_FORMATS.items():
        if head.startswith(magic):
            raise NotTextError(f"this is not text: it looks like {what}")
    if b"\0" in head:
        for encoding in ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be"):
            text = head.decode(encoding, "replace")
            if 2 * sum(" " <= character <= "~" or character in "\r\n│─" for character in text) > len(text):
                return encoding
    # A stray control byte is tolerated; random bytes hold about one in ten.
    if len(head.translate(None, _TEXT_BYTES)) > max(1, len(head) // 30):
        raise NotTextError("this is not text: it holds binary data")
    return "utf-8"


def _tidy(text: str) -> str:
    if "\r" in text:
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    if text.isascii():
        return text
    try:
        text.encode()
    except UnicodeEncodeError:
        # Bytes that were not UTF-8. In a DOS code page 0xB3 is the bar that frames Terraform's errors.
        page = "cp437" if "\n\udcb3" in text or text.startswith("\udcb3") else "cp1252"
        strays = bytes(range(0x80, 0x100)).decode(page, "replace")
        text = text.translate(dict(enumerate(strays, 0xDC80)))
    for page, signs in _MISREAD_BOXES.items():
        if any(sign in text for sign in signs):
            text = re.sub(r"[^\x00-\x7f]+", partial(_reread_match, page), text)
            break
    return text.replace("\ufeff", "")


def _reread_match(page: str, match: re.Match[str]) -> str:
    return _reread(page, match[0]) if len(match[0]) < 1000 else match[0]


@lru_cache(maxsize=256)
def _reread(page: str, run: str) -> str:
    try:
        return run.encode(page).decode()
    except UnicodeError:
        return run
