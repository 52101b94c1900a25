"""The demo's own time. It always opens at one moment, so its digests and IDs are the same in each process."""

import time
from datetime import UTC, datetime, timedelta

OPENING = datetime(2026, 3, 2, 12, tzinfo=UTC)


class DemoClock:
    """Stands still until it is started, however long the scene takes to set."""

    def __init__(self) -> None:
        self._started: float | None = None

    def start(self) -> None:
        self._started = time.monotonic()

    def __call__(self) -> datetime:
        if self._started is None:
            return OPENING
        return OPENING + timedelta(seconds=time.monotonic() - self._started)
