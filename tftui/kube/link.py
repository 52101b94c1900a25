"""How well a stream from the cluster is doing, and how long to wait before trying it again."""

import random
from typing import Literal

from msgspec import Struct

LinkStatus = Literal["loading", "live", "polling", "stale", "forbidden", "absent"]


class LinkState(Struct, frozen=True):
    status: LinkStatus
    detail: str = ""


class Pacing(Struct, frozen=True):
    """In seconds."""

    first_retry: float = 0.25
    longest_retry: float = 10.0
    poll: float = 5.0
    first_watch: float = 0.0
    """From the first list to its watch, which then brings all that has changed meanwhile."""


DEFAULT_PACING = Pacing()


class Backoff:
    """Doubling delays, jittered so that consoles do not all return to a restarted server at once."""

    def __init__(self, pacing: Pacing) -> None:
        self._pacing = pacing
        self.reset()

    def reset(self) -> None:
        self._ceiling = self._pacing.first_retry

    def next_delay(self) -> float:
        delay = self._ceiling * random.uniform(0.5, 1)
        self._ceiling = min(self._ceiling * 2, self._pacing.longest_retry)
        return delay
