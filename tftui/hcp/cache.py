"""Lets many askers share one answer for a while."""

import asyncio
import time
from collections.abc import Callable, Coroutine, Hashable
from typing import Any, Generic, TypeVar

T = TypeVar("T")

_FAILURE_SECONDS = 3


class _Entry(Generic[T]):
    def __init__(self, task: asyncio.Task[T]) -> None:
        self.task = task
        self._ended = 0.0
        self._failed = False
        task.add_done_callback(self._end)

    def _end(self, task: asyncio.Task[T]) -> None:
        self._ended = time.monotonic()
        self._failed = task.cancelled() or task.exception() is not None

    def serves(self, max_age: float) -> bool:
        if not self._ended:
            return max_age > 0
        return time.monotonic() - self._ended < (min(max_age, _FAILURE_SECONDS) if self._failed else max_age)


class Cache(Generic[T]):
    """Failures are shared too, briefly, so that a broken service is not asked at every redraw."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._entries: dict[Hashable, _Entry[T]] = {}
        self._running: set[asyncio.Task[T]] = set()

    async def get(self, key: Hashable, max_age: float, load: Callable[[], Coroutine[Any, Any, T]]) -> T:
        """A `max_age` of 0 always loads anew."""
        entry = self._entries.pop(key, None)
        if entry is None or not entry.serves(max_age):
            entry = _Entry(asyncio.create_task(load()))
            self._running.add(entry.task)
            entry.task.add_done_callback(self._running.discard)
        self._entries[key] = entry
        if len(self._entries) > self._size:
            del self._entries[next(iter(self._entries))]
        # One asker giving up must not cancel the others.
        return await asyncio.shield(entry.task)

    def clear(self) -> None:
        self._entries.clear()

    async def close(self) -> None:
        self.clear()
        for task in self._running:
            task.cancel()
        await asyncio.gather(*self._running, return_exceptions=True)
