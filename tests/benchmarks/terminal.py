"""Runs a program in a pseudo-terminal, and tells when something came on its screen.

pyte is slower than what it measures. So output is only stamped with the time as it arrives, and is played
into pyte afterwards.
"""

import fcntl
import os
import re
import signal
import struct
import subprocess
import termios
import threading
import time
from contextlib import suppress
from pathlib import Path

import pyte

COLUMNS, LINES = 160, 45
DOWN, ENTER, ESCAPE = "\x1b[B", "\r", "\x1b"

# pyte prints the ends of these: queries, and the kitty keyboard protocol.
_UNKNOWN_TO_PYTE = re.compile(rb"\x1b\[(?:[<>=][\d;]*[a-z]|\?[\d;]*(?:\$p|u))")


class Screen(pyte.Screen):
    def __init__(self):
        super().__init__(COLUMNS, LINES)
        self._lines = [""] * LINES

    @property
    def text_lines(self):
        """As `display`, but only changed lines are put together again."""
        for y in self.dirty & set(range(LINES)):
            row = self.buffer[y]
            self._lines[y] = "".join([row[x].data for x in range(COLUMNS)])
        self.dirty.clear()
        return self._lines

    @property
    def text(self):
        return "\n".join(self.text_lines)


class Terminal:
    """A context manager. All times are `time.monotonic()`, which processes share."""

    def __init__(self, command, environment, folder):
        self.screen = Screen()
        self._stream = pyte.ByteStream(self.screen)
        self._chunks = []
        self._played = 0
        self._arrived = threading.Condition()
        self._master, slave = os.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("HHHH", LINES, COLUMNS, 0, 0))
        self.started = self._shown_at = time.monotonic()
        self._process = subprocess.Popen(
            command, env=environment, cwd=folder, preexec_fn=lambda: os.login_tty(slave)
        )
        os.close(slave)
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._process.send_signal(signal.SIGKILL)
        self._process.wait()
        self._reader.join()
        os.close(self._master)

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
        os.write(self._master, keys.encode())
        return now

    def await_output(self, text, timeout=120):
        """Returns as soon as the program has written this. It does not wait for pyte."""
        wanted = text.encode()
        with self._arrived:
            written = self._arrived.wait_for(lambda: wanted in b"".join(c for _, c in self._chunks), timeout)
        if not written:
            self.when(lambda screen: text in screen.text, repr(text), timeout=0)

    def when(self, holds, what, timeout=120):
        """Plays on until `holds(screen)`, and returns when the output that made it so arrived."""
        deadline = time.monotonic() + timeout
        while not holds(self.screen):
            while self._played == len(self._chunks):
                if time.monotonic() > deadline or self._process.poll() is not None:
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
        self._stream.feed(_UNKNOWN_TO_PYTE.sub(b"", data))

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
        return time.clock_gettime(~self._process.pid << 3 | time.CLOCK_PROCESS_CPUTIME_ID)

    def megabytes(self, field="VmRSS"):
        status = Path(f"/proc/{self._process.pid}/status").read_text()
        return int(re.search(rf"{field}:\s*(\d+)", status)[1]) / 1024

    def cpu_percent(self, work):
        """Of one core, while `work()` runs."""
        started, cpu = time.monotonic(), self.cpu_seconds
        work()
        return 100 * (self.cpu_seconds - cpu) / (time.monotonic() - started)
