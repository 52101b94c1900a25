"""Finds the real programs that the integration tests run."""

import os
import shutil
import socket
from pathlib import Path

import pytest

_CHECKOUT_TOOLS = Path(__file__).resolve().parents[2] / ".tools" / "bin"


def find_tool(name):
    folders = (os.environ.get("KUBEBUILDER_ASSETS"), os.environ.get("PATH"), str(_CHECKOUT_TOOLS))
    found = shutil.which(name, path=os.pathsep.join(filter(None, folders)))
    return Path(found) if found else None


def require_tool(name):
    """The program's path. Without it the test is skipped, or fails if this is CI."""
    if path := find_tool(name):
        return path
    message = f"NOT TESTED: {name} is not in KUBEBUILDER_ASSETS, PATH or .tools/bin"
    if os.environ.get("CI"):
        pytest.fail(message, pytrace=False)
    pytest.skip(message)


def free_ports(count):
    sockets = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [listener.getsockname()[1] for listener in sockets]
    for listener in sockets:
        listener.close()
    return ports
