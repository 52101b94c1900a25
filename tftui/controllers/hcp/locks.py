"""Remembers which pending runs a person's lock holds up. The cluster shows them only as `pending`."""

import time

from tftui.controllers.hcp.objects import HcpObject
from tftui.model.evidence import Holder, Lock
from tftui.model.stack import Ref

_ROUND_SECONDS = 10
_PER_ROUND = 20


class HeldRuns:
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
