"""What each of the operator's actions answers with."""

from msgspec import Struct

from tftui.model.evidence import Lock
from tftui.model.plans import StoredPlan
from tftui.model.proposal import Need, Patch, RemoteCall


class Draft(Struct, frozen=True):
    """A proposal, less the object and the intent."""

    title: str
    requests: tuple[Patch | RemoteCall, ...]
    consequences: tuple[str, ...]
    warnings: tuple[str, ...] = ()
    needs: tuple[Need, ...] = ()
    plan: StoredPlan | None = None
    lock: Lock | None = None
