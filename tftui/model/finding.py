"""What diagnosis concludes."""

from datetime import datetime
from enum import StrEnum

from msgspec import Struct

from tftui.model.stack import Ref


class Severity(StrEnum):
    ERROR = "error"
    WARNING = "warning"
    INFO = "info"


class Quote(Struct, frozen=True):
    source: str
    text: str


class Step(Struct, frozen=True):
    text: str
    command: str = ""
    """The console command that does it (`unlock`, `plan`, `runner-log`, ...), so a front can name its key."""


class Finding(Struct, frozen=True, kw_only=True):
    cause: str
    severity: Severity
    summary: str
    title: str = ""
    """A few words for the cause in general, such as `Expired credentials`."""
    brief: str = ""
    """The specifics in about 35 characters, for a row at 80 columns."""
    evidence: tuple[Quote, ...] = ()
    next: tuple[Step, ...] = ()
    signature: str = ""
    """Equal for objects that fail for the same reason, whatever their request IDs or controller."""
    objects: tuple[Ref, ...] = ()
    blocked: tuple[Ref, ...] = ()
    since: datetime | None = None
