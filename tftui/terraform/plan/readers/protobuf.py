"""As much of the protobuf wire format as a plan file needs."""

_FIXED_SIZES = {1: 8, 5: 4}


class Message:
    """A message's fields by number. Malformed bytes raise ValueError."""

    __slots__ = ("_chunks", "_numbers")

    def __init__(self, data: bytes) -> None:
        self._chunks: dict[int, list[bytes]] = {}
        self._numbers: dict[int, int] = {}
        position, end = 0, len(data)
        while position < end:
            tag, position = _varint(data, position)
            field, wire_type = tag >> 3, tag & 7
            if field and wire_type == 2:
                size, start = _varint(data, position)
                position = start + size
                self._chunks.setdefault(field, []).append(data[start:position])
            elif field and wire_type == 0:
                self._numbers[field], position = _varint(data, position)
            elif field and wire_type in _FIXED_SIZES:
                position += _FIXED_SIZES[wire_type]
            else:
                raise ValueError("a field is malformed")
        if position > end:
            raise ValueError("a field runs past the end")

    def has(self, field: int) -> bool:
        return field in self._chunks or field in self._numbers

    def number(self, field: int) -> int:
        return self._numbers.get(field, 0)

    def chunk(self, field: int) -> bytes:
        return self._chunks[field][-1] if field in self._chunks else b""

    def text(self, field: int) -> str:
        return self._chunks[field][-1].decode() if field in self._chunks else ""

    def message(self, field: int) -> "Message":
        return Message(self.chunk(field))

    def messages(self, field: int) -> "list[Message]":
        return list(map(Message, self._chunks.get(field, ())))


def _varint(data: bytes, position: int) -> tuple[int, int]:
    value = shift = 0
    try:
        while (byte := data[position]) > 0x7F and shift < 70:
            value |= (byte & 0x7F) << shift
            position, shift = position + 1, shift + 7
    except IndexError:
        raise ValueError("a number runs past the end") from None
    return value | byte << shift, position + 1
