"""A write, from the wish to the controller's answer."""

from datetime import datetime
from enum import StrEnum
from typing import Any

from msgspec import Struct

from tftui.model.evidence import Lock
from tftui.model.plans import StoredPlan
from tftui.model.stack import Ref, Stack


class Action(StrEnum):
    APPROVE = "approve"
    REPLAN = "replan"
    RECONCILE = "reconcile"
    SUSPEND = "suspend"
    RESUME = "resume"
    WITHDRAW = "withdraw"
    DISCARD = "discard"
    CANCEL = "cancel"
    UNLOCK = "unlock"
    RESET_UNLOCK = "reset-unlock"
    UNSTICK = "unstick"
    FREEZE = "freeze"
    THAW = "thaw"


class Consent(StrEnum):
    """Each is the name of the flag that gives it."""

    ALLOW_DESTROY = "allow-destroy"
    ALLOW_APPLY = "allow-apply"
    UNREVIEWED = "unreviewed"
    FORCE = "force"


class Intent(Struct, frozen=True):
    action: Action
    reason: str = ""
    digest: str = ""
    """Approve: the plan that was read. Empty means the one that the proposal will show."""
    lock_id: str = ""
    """Unlock: the lock that was judged. Empty means the one that the proposal will show."""
    freeze_id: str = ""
    user: str = ""
    """Filled in by the write path, as the API server names them."""
    stamp: str = ""
    """Filled in by the write path: a unique RFC 3339 time, the same if the write is prepared again."""


class Patch(Struct, frozen=True):
    """A merge patch. The write path adds the UID and resource version when `target` is the object itself."""

    target: Ref
    body: dict[str, Any]
    subresource: str = ""
    resource_version: str = ""
    """The guard for a target other than the object itself."""


class RemoteCall(Struct, frozen=True):
    """A POST to an API outside the cluster, which the adapter sends."""

    url: str
    body: dict[str, Any] | None = None


class Need(Struct, frozen=True):
    consent: Consent
    why: str


class Proposal(Struct, frozen=True, kw_only=True):
    stack: Stack
    intent: Intent
    title: str
    requests: tuple[Patch | RemoteCall, ...]
    """Empty when there is nothing to do; `consequences` then says why."""
    consequences: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    needs: tuple[Need, ...] = ()
    plan: StoredPlan | None = None
    lock: Lock | None = None

    @property
    def needs_name(self) -> bool:
        """A destroy, an unlock and an unstick are confirmed by typing the object's name."""
        return self.intent.action in (Action.UNLOCK, Action.UNSTICK) or any(
            need.consent is Consent.ALLOW_DESTROY for need in self.needs
        )


class Receipt(Struct, frozen=True, kw_only=True):
    proposal: Proposal
    sent_at: datetime
    generation: int = 0
    """The object's generation right after the patch."""
    remote_id: str = ""
    """What a remote call created, if anything."""
    notes: tuple[str, ...] = ()
    """What could not be recorded."""


class Result(StrEnum):
    WAITING = "waiting"
    DONE = "done"
    FAILED = "failed"
    UNPROVEN = "unproven"
    DIFFERED = "differed"
    """Applied, but the plan that the controller made again was not the reviewed one."""


class Verdict(Struct, frozen=True):
    """The controller's answer so far."""

    result: Result
    text: str
    replanned: bool = False
    """The controller has stored a new plan since the approval."""
    then: Action | None = None
    """A clean-up that belongs to this write and follows unasked."""
    offer: Action | None = None
    """A clean-up to offer."""
    differences: tuple[str, ...] = ()
