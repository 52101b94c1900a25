"""Runs a command on a pseudo-terminal, and reads the screen through a terminal emulator."""

import fcntl
import os
import select
import signal
import struct
import subprocess
import sys
import termios
import time
from contextlib import suppress

import pyte

TFTUI = (sys.executable, "-m", "tftui")


class Terminal:
    def __init__(self, *command, size=(80, 24), **environment):
        self._master, self._slave = os.openpty()
        self.screen = pyte.Screen(*size)
        self._stream = pyte.ByteStream(self.screen)
        self.output = b""
        self.resize(*size)
        self.mode_at_start = termios.tcgetattr(self._slave)
        inherited = {key: value for key, value in os.environ.items() if key not in ("TMUX", "STY", "LC_ALL")}
        self.process = subprocess.Popen(
            command,
            stdin=self._slave,
            stdout=self._slave,
            stderr=self._slave,
            env=inherited | {"TERM": "xterm-256color", "LANG": "C.UTF-8"} | environment,
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()
        for descriptor in (self._master, self._slave):
            if descriptor is not None:
                os.close(descriptor)

    @property
    def text(self):
        return " ".join(" ".join(self.screen.display).split())

    @property
    def restored(self):
        left_alternate_screen = self.output.rfind(b"\x1b[?1049l") > self.output.rfind(b"\x1b[?1049h")
        return left_alternate_screen and termios.tcgetattr(self._slave) == self.mode_at_start

    def resize(self, columns, rows):
        self.screen.resize(rows, columns)
        fcntl.ioctl(self._master, termios.TIOCSWINSZ, struct.pack("HHHH", rows, columns, 0, 0))

    def type(self, text):
        os.write(self._master, text.encode())

    def hang_up(self):
        """What a dropped SSH link does."""
        os.close(self._master)
        self._master = None

    def until(self, holds, what, timeout=40):
        deadline = time.monotonic() + timeout
        while not holds():
            assert time.monotonic() < deadline, f"never saw {what}:\n" + "\n".join(self.screen.display)
            self._read()
        while self._read(0):
            pass

    def sees(self, *texts):
        self.until(lambda: all(text in self.text for text in texts), texts)

    def exit_status(self):
        self.until(lambda: self.process.poll() is not None, "the program end")
        return self.process.returncode

    def _read(self, wait=0.05):
        with suppress(OSError):
            if select.select([self._master] if self._master is not None else [], [], [], wait)[0]:
                data = os.read(self._master, 1 << 16)
                self.output += data
                self._stream.feed(data)
                return bool(data)
        return False
