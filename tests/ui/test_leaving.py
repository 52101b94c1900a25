"""However and whenever the console is ended, it leaves no key, no part of a file and no broken terminal."""

import json
import signal
import tarfile
from contextlib import contextmanager

import pytest

from tests.support.apiserver import rule
from tests.support.pty_console import ROOT, TFTUI, Terminal, tftui_after
from tests.support.running_object import FLUX, RunningObject
from tests.support.witness import encoded, kubeconfig, write
from tftui.kube.resources import EVENTS, PODS
from tftui.store.database import default_path

ENDINGS = {
    "SIGHUP": lambda terminal: terminal.process.send_signal(signal.SIGHUP),
    "SIGTERM": lambda terminal: terminal.process.send_signal(signal.SIGTERM),
    "ctrl+c": lambda terminal: terminal.type("\x03"),
    "hang-up": Terminal.hang_up,
}

# As on NFS, a file needs a name before it is written, and the disk takes until the test lets it go on.
SLOW_DISK = """
import os, time
vars(os).pop("O_TMPFILE", None)
def fsync(_):
    while not os.path.exists({gate!r}):
        time.sleep(0.01)
os.fsync = fsync
"""


@pytest.fixture
def work(tmp_path):
    (tmp_path / "work").mkdir()
    return tmp_path / "work"


@pytest.fixture
def logged_in(apiserver, namespace, home, tmp_path, work):
    """A console that follows a run with a client certificate. On leaving, checks what it left."""
    user, scratch = apiserver.new_user(), tmp_path / "tmp"
    scratch.mkdir()
    apiserver.grant(user, [rule("get list watch", FLUX, PODS, EVENTS), rule("get", PODS, subresource="log")])
    issued = apiserver.authority.issue_cert(f"{user}.test", common_name=user)
    login = {
        "client-certificate-data": encoded(issued.cert_chain_pems[0]),
        "client-key-data": encoded(issued.private_key_pem),
    }
    key_parts = (issued.private_key_pem.bytes().split(b"\n")[1], login["client-key-data"][60:120].encode())
    cluster = json.loads(apiserver.kubeconfig().read_text())["clusters"][0]["cluster"]
    flags = ("--kubeconfig", str(write(tmp_path / "config", kubeconfig(cluster, login))), "-n", namespace)
    app, history = RunningObject(apiserver, namespace), default_path()

    @contextmanager
    def opened(command=TFTUI):
        with Terminal(*command, *flags, folder=work, PYTHONPATH=ROOT, TMPDIR=str(scratch)) as terminal:
            terminal.sees("live", user)
            terminal.type("l")
            line = app.say()
            terminal.sees(line)
            terminal.until(lambda: history.exists() and line.encode() in history.read_bytes(), "a record")
            yield terminal
            assert terminal.exit_status() == 0
            assert terminal.hung_up or terminal.restored
        assert b"Traceback" not in terminal.output
        assert not list(scratch.iterdir())
        assert [path for path in home.rglob("*") if path.is_file()] == [history]
        left = terminal.output + history.read_bytes() + b"".join(map(unpacked, work.iterdir()))
        assert not any(part in left for part in key_parts)

    return opened


def unpacked(bundle):
    with tarfile.open(bundle) as archive:
        return b"".join(archive.extractfile(member).read() for member in archive if member.isfile())


def start_bundle(terminal):
    terminal.type("b")
    terminal.answer("Write a support bundle", "\r")


@pytest.mark.parametrize("ending", ENDINGS)
def test_a_bundle_that_is_still_being_gathered_is_dropped(apiserver, logged_in, work, ending):
    with logged_in() as terminal, apiserver.kubelet.stalled() as queries:
        start_bundle(terminal)
        terminal.until(lambda: any(not query.follow for query in queries), "the log asked for")
        ENDINGS[ending](terminal)
        terminal.exit_status()
    assert not list(work.iterdir())
    assert terminal.hung_up or b"left before this had ended: Bundle" in terminal.output


@pytest.mark.parametrize("ending", ["SIGHUP", "SIGTERM", "ctrl+c"])
def test_a_bundle_that_is_on_its_way_to_the_disk_arrives_whole(logged_in, tmp_path, work, ending):
    gate = tmp_path / "gate"
    with logged_in(tftui_after(SLOW_DISK.format(gate=str(gate)))) as terminal:
        start_bundle(terminal)
        terminal.until(lambda: list(work.iterdir()), "the draft")
        ENDINGS[ending](terminal)
        terminal.until(lambda: terminal.restored, "the terminal given back")
        # A dropped link sends two signals, and so does an operator who sees no prompt yet.
        ENDINGS[ending](terminal)
        gate.touch()
    (bundle,) = work.iterdir()
    assert bundle.name.endswith(".tar.gz")
    assert b"step-0-done" in unpacked(bundle)
