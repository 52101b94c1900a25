"""Redrawing that keeps up with a flood without being drowned by it."""

import asyncio
import time
from collections.abc import Callable


class Throttle:
    """Runs `work` soon after the first request, and then at most every `pause` seconds.

    Slow work earns a longer pause, so that it never takes more than a fifth of the time.
    """

    def __init__(self, work: Callable[[], None], pause: float) -> None:
        self._work = work
        self.pause = pause
        self._not_before = 0.0
        self._waiting: asyncio.TimerHandle | None = None

    def request(self) -> None:
        if self._waiting is None:
            delay = max(0, self._not_before - time.monotonic())
            self._waiting = asyncio.get_running_loop().call_later(delay, self.now)

    def hurry(self) -> None:
        """The next request does not wait for the pause to end."""
        self.cancel()
        self._not_before = 0

    def now(self) -> None:
        self.cancel()
        started = time.monotonic()
        self._work()
        ended = time.monotonic()
        self._not_before = ended + min(1, max(self.pause, 4 * (ended - started)))

    def flush(self) -> None:
        if self._waiting:
            self.now()

    def cancel(self) -> None:
        if self._waiting:
            self._waiting.cancel()
            self._waiting = None
