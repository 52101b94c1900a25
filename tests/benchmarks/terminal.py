"""Tells when something came on a program's screen, and what the program used meanwhile.

pyte is slower than what it measures. So output is only stamped with the time as it arrives, and is played
into pyte afterwards.
"""

import os
import re
import threading
import time
from contextlib import suppress
from pathlib import Path

from tests.support.pty_console import Pty

COLUMNS, LINES = 160, 45
DOWN, ENTER, ESCAPE = "\x1b[B", "\r", "\x1b"


class Terminal(Pty):
    """All times are `time.monotonic()`, which processes share."""

    def __init__(self, command, environment, folder):
        self._chunks = []
        self._played = 0
        self._arrived = threading.Condition()
        super().__init__(command, environment, folder, (COLUMNS, LINES))
        self._shown_at = self.started
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def hang_up(self):
        # The reader ends once nothing holds the program's side open.
        self._reader.join()
        super().hang_up()

    def _read(self):
        with suppress(OSError):
            while data := os.read(self._master, 1 << 16):
                now = time.monotonic()
                with self._arrived:
                    self._chunks.append((now, data))
                    self._arrived.notify_all()

    def press(self, keys):
        """Returns when they were sent."""
        now = time.monotonic()
        self.type(keys)
        return now

    def await_output(self, text, since=0, timeout=120):
        """Returns as soon as the program has written this. It does not wait for pyte."""

        def has_come():
            return text.encode() in b"".join(data for at, data in self._chunks if at > since)

        with self._arrived:
            written = self._arrived.wait_for(has_come, timeout)
        if not written:
            self.when(lambda screen: text in screen.text, repr(text), timeout=0)

    def when(self, holds, what, timeout=120):
        """Plays on until `holds(screen)`, and returns when the output that made it so arrived."""
        deadline = time.monotonic() + timeout
        while not holds(self.screen):
            while self._played == len(self._chunks):
                if time.monotonic() > deadline or self.process.poll() is not None:
                    raise TimeoutError(f"{what} did not come on the screen:\n{self.screen.text}")
                time.sleep(0.25)
            self._play_one()
        return self._shown_at

    def when_shown(self, text, timeout=120):
        return self.when(lambda screen: text in screen.text, repr(text), timeout)

    def catch_up(self, until=None):
        """Plays what arrived before that time, or before now."""
        until = until or time.monotonic()
        while self._played < len(self._chunks) and self._chunks[self._played][0] < until:
            self._play_one()

    def _play_one(self):
        self._shown_at, data = self._chunks[self._played]
        self._played += 1
        self.screen.play(data)

    def delays(self, stimuli):
        """For each time and test of the screen, the milliseconds from that time until the test held."""
        waiting, delays = dict(enumerate(stimuli)), {}

        def answered(screen):
            # A test that holds before its time is a mistake, and fails below.
            due = [(n, at, holds) for n, (at, holds) in waiting.items() if at < self._shown_at + 0.2]
            for number, at, holds in due:
                if holds(screen):
                    delays[number] = 1000 * (self._shown_at - at)
                    del waiting[number]
            return not waiting

        self.catch_up(min(at for at, _ in stimuli))
        self.when(answered, "an answer", timeout=30)
        assert min(delays.values()) > 0, f"an answer came before its cause: {delays}"
        return [delays[number] for number in sorted(delays)]

    @property
    def bytes_written(self):
        return sum(len(data) for _, data in self._chunks)

    @property
    def cpu_seconds(self):
        # Linux's clock_getcpuclockid(pid). /proc counts only in hundredths of a second.
        return time.clock_gettime(~self.process.pid << 3 | time.CLOCK_PROCESS_CPUTIME_ID)

    def megabytes(self, field="VmRSS"):
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.search(rf"{field}:\s*(\d+)", status)[1]) / 1024

    def cpu_percent(self, work):
        """Of one core, while `work()` runs."""
        started, cpu = time.monotonic(), self.cpu_seconds
        work()
        return 100 * (self.cpu_seconds - cpu) / (time.monotonic() - started)
