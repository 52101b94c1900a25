"""A plan as found in a cluster."""

from datetime import datetime
from enum import StrEnum

from msgspec import Struct

from tftui.terraform.plan import Plan


class Standing(StrEnum):
    PENDING = "pending"
    OUTDATED = "outdated"
    """Pending, but made from an older spec or revision."""
    PAST = "past"
    DRIFT = "drift"


class StoredPlan(Struct, frozen=True, kw_only=True):
    id: str
    standing: Standing
    digest: str = ""
    """Opaque, over the object's UID, the plan's ID and time, and the stored content."""
    planned_at: datetime | None = None
    origin: str = ""
    """Where it was read, such as `ConfigMap tfplan-default-vpc`."""
    plan: Plan | None = None
    problem: str = ""
    """Why `plan` is None: encrypted, a dummy, forbidden, incomplete, corrupt."""
    notes: tuple[str, ...] = ()
