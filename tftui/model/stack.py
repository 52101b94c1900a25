"""A Terraform object of any controller, reduced to what tftui shows and decides on."""

from datetime import datetime
from enum import StrEnum
from typing import NamedTuple, Self

from msgspec import Struct, structs

from tftui.terraform.diagnostics import meaningful_line


class Ref(NamedTuple):
    namespace: str
    """Empty for a cluster-scoped object."""
    name: str
    kind: str
    """As `--kind` spells it: `argocd`, `flux`, `workspace`, ..."""

    def __str__(self) -> str:
        if self.kind == "namespace":
            return f"{self.namespace} (namespace)"
        return f"{self.namespace}/{self.name}" if self.namespace else self.name

    @property
    def event_namespace(self) -> str:
        """Kubernetes keeps the Events of cluster-scoped objects in `default`."""
        return self.namespace or "default"


class Phase(StrEnum):
    """In order of precedence: the first that is true of an object is its phase."""

    DELETING = "deleting"
    SUSPENDED = "suspended"
    LOCKED = "locked"
    FAILED = "failed"
    BLOCKED = "blocked"
    AWAITING_APPROVAL = "awaiting-approval"
    DRIFTED = "drifted"
    RUNNING = "running"
    UNKNOWN = "unknown"
    READY = "ready"


_PRECEDENCE = tuple(Phase)
SETBACKS = (Phase.LOCKED, Phase.FAILED, Phase.BLOCKED, Phase.DRIFTED)
"""The phases that stay worth telling behind a suspension."""


class Flag(StrEnum):
    """What can be true of an object besides its phases."""

    ARMED = "armed"
    """A left-over approval or `forceUnlock: auto` will act on the next run, unseen."""
    AUTO_APPLY = "auto-apply"
    FROZEN = "frozen"
    PLAN_ONLY = "plan-only"
    STALLED = "stalled"


FAILURE_COUNT = "count of failures"
"""The `source` of a message that only says that runs have failed, so that the reason must be elsewhere."""
ANY_ERROR = "*"
"""In `Observation.bears_on`."""
ARMED_CAUSES = ("approval-armed", "force-unlock-armed")
"""The causes behind `Flag.ARMED`, which can hold in any phase."""
_NAMED_FOR_TROUBLE = ("Stalled", "Locked", "Failed", "Degraded")
"""A condition whose type ends in one of these is good when it is False."""


class Condition(Struct, frozen=True, gc=False):
    type: str
    status: str
    reason: str = ""
    message: str = ""
    since: datetime | None = None
    generation: int = 0

    @property
    def is_trouble(self) -> bool:
        return self.status == ("True" if self.type.endswith(_NAMED_FOR_TROUBLE) else "False")


class Setback(Struct, frozen=True):
    """What was the matter with an object before it was suspended."""

    phase: Phase
    """`UNKNOWN` if the suspension has overwritten the status."""
    reason: str = ""
    message: str = ""
    source: str = ""
    since: datetime | None = None


class Freeze(Struct, frozen=True):
    id: str
    by: str = ""
    reason: str = ""
    at: datetime | None = None
    was_suspended: bool = False
    """Whether the object was suspended before any freeze."""
    behind: Setback | None = None
    """Kept here only where the controller forgets it."""


class Observation(Struct, frozen=True):
    """The result of one check that an adapter made: a line of `doctor`, and evidence for `why`."""

    subject: str
    ok: bool | None
    """None if it could not be checked."""
    text: str
    """One line with the real names in it."""
    cause: str = ""
    """The cause id that a failed check stands for."""
    quote: str = ""
    """The cluster's own words, if it had any. Rules read them like any other evidence."""
    next: tuple[str, ...] = ()
    warning: bool = False
    """It may no longer hold, so it is only a warning, even if its cause is an error."""
    commands: tuple[tuple[str, ...], ...] = ()
    """As in `Finding`."""
    bears_on: tuple[str, ...] = ()
    """Of a passed check: the causes whose findings should tell of it, and begin with its steps."""
    mends: bool = False
    """It shows that what those causes complain of has changed since the run that failed."""
    memory_limit: str = ""
    """The limit that the next runner gets. It mends a kill at another limit."""
    complete: bool = False
    """Its steps replace the cause's general ones, which would only repeat them less exactly."""
    relays: bool = False
    """It passes on the error in `quote`. Its own cause stands only if no rule knows that error."""


class Stack(Struct, frozen=True, kw_only=True, gc=False):
    """All text in it is already clean of control characters."""

    ref: Ref
    controller: str
    uid: str = ""
    resource_version: str = ""
    generation: int = 0
    created: datetime | None = None
    labels: dict[str, str] = {}
    phase: Phase = Phase.UNKNOWN
    flags: tuple[str, ...] = ()
    """The other phases that are also true, and `Flag`s."""
    reason: str = ""
    message: str = ""
    """The controller's whole text for this phase."""
    source: str = ""
    """Where `message` comes from, such as `Ready condition` or `operator log`."""
    headline: str = ""
    """The meaningful line of `message`."""
    since: datetime | None = None
    pending_plan: str = ""
    revision: str = ""
    attempts: int = 0
    retry_at: datetime | None = None
    """When the controller will try again, where its settings tell."""
    conditions: tuple[Condition, ...] = ()
    depends_on: tuple[Ref, ...] = ()
    freezes: tuple[Freeze, ...] = ()
    suspended_by: str = ""
    """A user, or else the field manager that wrote it."""
    behind: Setback | None = None
    """Only while the phase is `SUSPENDED`."""
    observations: tuple[Observation, ...] = ()
    """Problems that show in what is already watched, such as a left-over approval."""
    doubtful: bool = False
    """It reads as running, but may be stuck in a way that only a closer look shows."""
    raw: bytes = b""
    """The object's JSON, not redacted. No front reads it."""

    @property
    def is_healthy(self) -> bool:
        return self.phase is Phase.READY and not self.observations

    @property
    def unsuspended(self) -> Self:
        """With the trouble that a suspension hides as its phase, and the suspension as a flag."""
        if self.behind is None or self.behind.phase is Phase.UNKNOWN:
            return self
        flags = (self.phase, *(flag for flag in self.flags if flag != self.behind.phase))
        headline = meaningful_line(self.behind.message)
        return structs.replace(
            self, **structs.asdict(self.behind), headline=headline, flags=flags, behind=None
        )

    @property
    def may_wait(self) -> bool:
        """Whether it is held up by any of its dependencies that is not ready."""
        return self.has(Phase.BLOCKED) or bool(self.behind and self.behind.phase is Phase.UNKNOWN)

    def has(self, fact: Phase | Flag) -> bool:
        """Actions test facts, never the phase: a suspended object can be locked too."""
        return self.phase == fact or fact in self.flags


def rank_facts(facts: set[Phase]) -> tuple[Phase, tuple[str, ...]]:
    """The phase, and the other true phases as flags."""
    first, *others = sorted(facts, key=_PRECEDENCE.index) or [Phase.UNKNOWN]
    return first, tuple(others)
