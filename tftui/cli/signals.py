"""Turns SIGINT, SIGTERM and SIGHUP into an ordinary, orderly end."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager


class Interrupts:
    """The first signal calls `cancel`, where that can work. Any other raises `KeyboardInterrupt`."""

    def __init__(self, blocked: Callable[[], bool]) -> None:
        self.cancel: Callable[[], object] | None = None
        self._blocked = blocked
        self._received = 0

    @property
    def exit_status(self) -> int:
        return 128 + (self._received or signal.SIGINT)

    @contextmanager
    def caught(self) -> Iterator[None]:
        numbers = [signal.SIGINT, signal.SIGTERM]
        # nohup asks for a hang-up to be ignored.
        if signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:
            numbers.append(signal.SIGHUP)
        before = {number: signal.signal(number, self._receive) for number in numbers}
        try:
            yield
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)

    def _receive(self, number: int, _frame: object) -> None:
        # A dropped SSH link sends SIGHUP twice, and the second must not cut the clean-up short.
        if self._received and number == signal.SIGHUP:
            return
        again, self._received = bool(self._received), number
        if again or self.cancel is None or self._blocked():
            raise KeyboardInterrupt
        self.cancel()
