"""A workspace's lock, which only the API shows."""

import time

from tftui.controllers.hcp.objects import HcpObject
from tftui.hcp.records import Record
from tftui.hcp.runs import run_stage
from tftui.model.evidence import Holder, Lock
from tftui.model.stack import Ref

_ROUND_SECONDS = 10
_PER_ROUND = 20


def lock_of(workspace: Record) -> Lock | None:
    if not workspace.flag("locked"):
        return None
    holder = workspace.link("locked-by") or _run_at_work(workspace)
    reason = workspace.text("locked-reason")
    proof = (f"The reason given: {reason}",) if reason else ()
    if holder is None:
        return Lock(id="unknown", held=True, proof=("The API does not say who holds the lock.", *proof))
    if holder.type == "runs":
        alive = "A run holds the lock until it ends, also while it waits for approval: discard or cancel it."
        return Lock(
            id=holder.id,
            who=f"run {holder.id}",
            since=holder.time("created-at"),
            holder=Holder.ALIVE,
            held=True,
            proof=(alive,),
        )
    who = f"{holder.type.removesuffix('s')} {holder.text('username') or holder.text('name') or holder.id}"
    unknown = f"The workspace was locked by {who}. Nothing shows whether they are still at work: ask them."
    return Lock(id=holder.id, who=who, held=True, proof=(unknown, *proof))


def _run_at_work(workspace: Record) -> Record | None:
    """The API may leave the holder out. A run gets past `pending` only by taking the lock."""
    run = workspace.link("current-run")
    return run if run and run.status not in ("", "pending") and not run_stage(run).is_final else None


class HeldRuns:
    """Remembers which pending runs a person's lock holds up. The cluster shows them only as `pending`."""

    def __init__(self) -> None:
        self._locks: dict[Ref, Lock] = {}
        self._queued: dict[Ref, None] = {}
        """Whichever was looked at longest ago comes first."""
        self._due: set[Ref] = set()
        self._next_round = 0.0

    def lock_on(self, subject: HcpObject) -> Lock | None:
        if subject.is_queued:
            self._queued.setdefault(subject.ref)
        else:
            self.forget(subject.ref)
        return self._locks.get(subject.ref)

    def take_turn(self, ref: Ref) -> bool:
        """Whether to ask the API about this object now. The cost is the same however many runs queue."""
        if time.monotonic() >= self._next_round:
            self._next_round = time.monotonic() + _ROUND_SECONDS
            self._due = set(list(self._queued)[:_PER_ROUND])
        if ref not in self._due:
            return False
        self._due.remove(ref)
        self._queued[ref] = self._queued.pop(ref, None)
        return True

    def note(self, subject: HcpObject, lock: Lock | None) -> bool:
        """Whether that changes the object's phase or its message."""
        before = self._locks.pop(subject.ref, None)
        if lock and lock.holder is not Holder.ALIVE and subject.is_queued:
            self._locks[subject.ref] = lock
        return self._locks.get(subject.ref) != before

    def forget(self, ref: Ref) -> None:
        self._locks.pop(ref, None)
        self._queued.pop(ref, None)
