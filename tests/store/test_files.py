import errno
import os
import signal
import subprocess
import sys

import pytest

from tftui.errors import TftuiError
from tftui.store.files import write_private


def failing(code):
    def fail(*args, **kwargs):
        raise OSError(code, os.strerror(code))

    return fail


@pytest.fixture(params=["unnamed files", "hard links", "neither"])
def file_system(request, monkeypatch):
    if request.param != "unnamed files":
        monkeypatch.delattr(os, "O_TMPFILE", raising=False)
    if request.param == "neither":
        monkeypatch.setattr(os, "link", failing(errno.EPERM))


def test_only_the_owner_can_read_the_file(tmp_path, file_system):
    write_private(tmp_path / "a", b"data")
    assert [(path.name, path.read_bytes(), path.stat().st_mode & 0o777) for path in tmp_path.iterdir()] == [
        ("a", b"data", 0o600)
    ]


def test_a_file_that_appears_during_the_write_is_not_overwritten(tmp_path, file_system, monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda _: (tmp_path / "a").write_text("theirs"))
    with pytest.raises(TftuiError, match="already exists"):
        write_private(tmp_path / "a", b"ours")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["theirs"]


def test_a_link_is_not_followed(tmp_path):
    (tmp_path / "a").symlink_to(tmp_path / "elsewhere")
    with pytest.raises(TftuiError, match="already exists"):
        write_private(tmp_path / "a", b"data")
    assert not (tmp_path / "elsewhere").exists()


def test_a_full_disk_leaves_nothing(tmp_path, file_system, monkeypatch):
    monkeypatch.setattr(os, "fsync", failing(errno.ENOSPC))
    with pytest.raises(TftuiError, match="No space left"):
        write_private(tmp_path / "a", b"data")
    assert not list(tmp_path.iterdir())


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(TftuiError, match="nowhere does not exist"):
        write_private(tmp_path / "nowhere" / "a", b"data")


@pytest.mark.parametrize("setup", ["", "vars(os).pop('O_TMPFILE', None)"])
def test_a_dropped_connection_leaves_the_whole_file_or_none(tmp_path, setup):
    script = f"""
import os, signal, sys
from tftui.store.files import write_private
{setup}
os.fsync = lambda _: signal.raise_signal(signal.SIGHUP)
signal.signal(signal.SIGHUP, signal.SIG_DFL)
write_private(sys.argv[1], b"data")
"""
    assert subprocess.run([sys.executable, "-c", script, tmp_path / "a"]).returncode == -signal.SIGHUP
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} in ({}, {"a": b"data"})
