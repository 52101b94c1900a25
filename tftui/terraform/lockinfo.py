"""Who holds a state lock, as Terraform prints it and as it stores it."""

from collections.abc import Mapping
from datetime import datetime

import msgspec

from tftui.text.patterns import pattern
from tftui.text.safe import one_line
from tftui.text.times import parse_time

_HEADING = "Lock Info:"
_BLOCK_SIZE = 4096
# Labels, not lines, divide the fields: events and pasted text often have the block on one line.
_LABEL = r"(?<!\S)(ID|Path|Operation|Who|Version|Created|Info):(?!\S)"
_GO_TIME = r"(\d{4}-\d\d-\d\d) (\d\d:\d\d:\d\d(?:\.\d+)?) ([+-]\d{4})"


class LockInfo(msgspec.Struct, frozen=True, kw_only=True):
    id: str
    path: str = ""
    operation: str = ""
    """As Terraform spells it, such as `OperationTypeApply`."""
    who: str = ""
    version: str = ""
    created: datetime | None = None


def lock_info_from_error(text: str) -> LockInfo | None:
    """The `Lock Info:` block of an error, or None if it has none with an ID."""
    start = text.find(_HEADING)
    if start < 0:
        return None
    block = text[start + len(_HEADING) : start + _BLOCK_SIZE].replace("\\n", "\n").replace("│", " ")
    _, *parts = pattern(_LABEL).split(block)
    fields: dict[str, str] = {}
    for label, value in zip(parts[::2], parts[1::2], strict=True):
        fields.setdefault(label, value.partition("\n")[0])
    return _from_fields(fields)


def lock_info_from_json(text: str) -> LockInfo | None:
    """The JSON that a backend keeps beside a lock, or None if it is anything else."""
    try:
        return _from_fields(msgspec.json.decode(text, type=dict[str, object]))
    except (msgspec.DecodeError, RecursionError, UnicodeError):
        return None


def _from_fields(fields: Mapping[str, object]) -> LockInfo | None:
    def field(label: str) -> str:
        value = fields.get(label)
        return one_line(value) if isinstance(value, str) else ""

    if not field("ID"):
        return None
    printed = pattern(_GO_TIME).match(field("Created"))
    return LockInfo(
        id=field("ID").split()[0],
        path=field("Path"),
        operation=field("Operation"),
        who=field("Who"),
        version=field("Version"),
        created=parse_time(printed.expand(r"\1T\2\3") if printed else field("Created")),
    )
