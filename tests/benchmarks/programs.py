"""How tftui, k9s and kubectl are started, and how each shows a fleet."""

import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path

from tests.benchmarks.objects import name_of
from tests.benchmarks.terminal import Terminal
from tests.support.crds import FLUX_TERRAFORMS
from tests.support.tools import find_tool

ROOT = Path(__file__).resolve().parents[2]
_SETTLING_SECONDS = 2.5

_IMPORT_EVERYTHING = """
import pkgutil, tftui
for module in pkgutil.walk_packages(tftui.__path__, "tftui."):
    if module.name != "tftui.__main__":
        __import__(module.name)
"""


def _tool(name):
    return str(find_tool(name) or sys.exit(f"{name} is not in KUBEBUILDER_ASSETS, PATH or .tools/bin"))


class Program:
    """It gets a home of its own, and nothing of our environment: no proxy, and no other kubeconfig."""

    def __init__(self, folder, kubeconfig):
        self.name = type(self).__name__.lower()
        self.home = folder / self.name
        self.home.mkdir(exist_ok=True)
        self.environment = {
            "HOME": str(self.home),
            "KUBECONFIG": str(kubeconfig),
            "PATH": os.defpath,
            "USER": "oncall",
            "LANG": "C.UTF-8",
            "TERM": "xterm-256color",
            "COLORTERM": "truecolor",
        }
        self.command = self.prepare()

    def prepare(self):
        return [_tool(self.name)]

    def open(self, *arguments):
        return Terminal([*self.command, *arguments], self.environment, self.home)

    def settle(self, terminal):
        time.sleep(_SETTLING_SECONDS)

    def run(self, *arguments):
        """The seconds that it took, and its output."""
        started = time.monotonic()
        done = subprocess.run(
            [*self.command, *arguments],
            env=self.environment,
            cwd=self.home,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, f"{self.name} {' '.join(arguments)}: {done.stderr[-2000:]}"
        return time.monotonic() - started, done.stdout


class Kubectl(Program):
    pass


class Tftui(Program):
    FIRST_ROWS = "▶"

    def prepare(self):
        # httpx imports its own command line wherever click is installed, as it is only for development.
        (self.home / "click.py").write_text("raise ImportError")
        path = os.pathsep.join(map(str, (ROOT, self.home)))
        # An installed package has its bytecode. A checkout may not, as where PYTHONDONTWRITEBYTECODE is set.
        self.environment |= {"PYTHONPATH": path, "PYTHONPYCACHEPREFIX": str(self.home / "bytecode")}
        subprocess.run([sys.executable, "-c", _IMPORT_EVERYTHING], env=self.environment, check=True)
        return [sys.executable, "-m", "tftui"]

    def settle(self, terminal):
        """It reads the evidence of unexplained failures once, a few at a time, with pauses between."""
        was_quiet = False
        for _ in range(12):
            is_quiet = terminal.cpu_percent(lambda: time.sleep(_SETTLING_SECONDS)) < 3
            if was_quiet and is_quiet:
                return
            was_quiet = is_quiet

    def has_all(self, screen, count):
        return re.search(rf"\b({count}|{count:,}) objects", screen.text_lines[1])

    def cursor_line(self, screen):
        return next((y for y, line in enumerate(screen.text_lines) if "▶" in line[:2]), None)

    def has_moved(self, screen):
        """Whether the cursor has left the first row, which is the one under the heading."""
        y = self.cursor_line(screen)
        return y and not re.search(r" (CAUSE|NAMESPACE)", screen.text_lines[y - 1])

    def show_table(self, terminal):
        terminal.catch_up()
        if "NAMESPACE" not in terminal.screen.text:
            terminal.press("v")
            terminal.when_shown("NAMESPACE")


class K9s(Program):
    FIRST_ROWS = "stack-"

    def prepare(self):
        self.environment |= {"K9S_CONFIG_DIR": str(self.home), "K9S_LOGS_DIR": str(self.home)}
        (self.home / "config.yaml").write_text(json.dumps({"k9s": {"skipLatestRevCheck": True}}))
        view = f"{FLUX_TERRAFORMS.api_version}/{FLUX_TERRAFORMS.plural}"
        return [_tool(self.name), "--splashless", "--all-namespaces", "--command", view]

    def has_all(self, screen, count):
        return re.search(rf"\[({count}|{count:,})\]", screen.text) and self.cursor_line(screen)

    def cursor_line(self, screen):
        rows = [y for y, line in enumerate(screen.text_lines) if self.FIRST_ROWS in line]
        lit = [y for y in rows if screen.buffer[y][4].bg != screen.buffer[y][0].bg]
        return lit[0] if len(lit) == 1 else None

    def has_moved(self, screen):
        """By name, as a key that comes this early can scroll the table."""
        y = self.cursor_line(screen)
        return y and name_of(0) not in screen.text_lines[y]

    def show_table(self, terminal):
        """It has no other view."""
