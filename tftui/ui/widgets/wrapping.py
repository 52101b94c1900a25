"""Where long lines break. Quick enough for a flood of log lines, and linear on a huge one."""

from functools import lru_cache

from rich.cells import cell_len

_DEEPEST_HANG = 12


def hang(text: str, width: int) -> int:
    """How far continuation rows are indented."""
    head = text[:_DEEPEST_HANG]
    return min(len(head) - len(head.lstrip()) + 2, width // 4)


@lru_cache(maxsize=256)
def row_starts(text: str, width: int) -> list[int]:
    """The offset of each row. Rows end after a space where there is one in their second half."""
    starts, start, room, narrow = [0], 0, width, text.isascii()
    later_room = width - hang(text, width)
    while True:
        end = min(start + room, len(text))
        while not narrow and end > start + 1 and (excess := cell_len(text[start:end]) - room) > 0:
            end -= (excess + 1) // 2
        if end >= len(text):
            return starts
        start = (text.rfind(" ", (start + end) // 2, end) + 1) or end
        starts.append(start)
        room = later_room


def row_count(text: str, width: int) -> int:
    fits = len(text) <= width and (text.isascii() or cell_len(text) <= width)
    return 1 if fits else len(row_starts(text, width))
