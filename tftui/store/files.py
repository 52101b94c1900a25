"""Files that only their owner can read, and that appear whole or not at all."""

import errno
import os
import signal
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from tftui.errors import TftuiError


def write_private(path: Path | str, data: bytes) -> None:
    """Create `path` with mode 0600. An existing file, or a link, is never overwritten."""
    path = Path(path)
    try:
        if os.path.lexists(path):
            raise FileExistsError
        if not _write_unnamed(path, data):
            _write_beside(path, data)
    except FileExistsError:
        raise TftuiError(f"{path} already exists, and tftui never overwrites: choose another name") from None
    except FileNotFoundError:
        raise TftuiError(f"cannot write {path}: the folder {path.parent} does not exist") from None
    except (OSError, ValueError) as error:
        raise TftuiError(f"cannot write {path}: {getattr(error, 'strerror', None) or error}") from None


def _write_unnamed(path: Path, data: bytes) -> bool:
    """On Linux a file can be written before it has a name, so that not even SIGKILL leaves part of it."""
    try:
        descriptor = os.open(path.parent, getattr(os, "O_TMPFILE", 0) | os.O_WRONLY, 0o600)
    except OSError:
        return False
    try:
        _fill(descriptor, data)
        try:
            # Any `src_dir_fd` makes Python call linkat, which alone can follow the link in /proc.
            os.link(f"/proc/self/fd/{descriptor}", path, src_dir_fd=descriptor)
        except OSError:
            return False
        return True
    finally:
        os.close(descriptor)


def _write_beside(path: Path, data: bytes) -> None:
    with _signals_held():
        descriptor, draft = tempfile.mkstemp(prefix=".tftui-", dir=path.parent)
        try:
            _fill(descriptor, data)
            _publish(Path(draft), path)
        finally:
            os.close(descriptor)
            with suppress(FileNotFoundError):
                Path(draft).unlink()


def _publish(draft: Path, path: Path) -> None:
    try:
        os.link(draft, path)
    except OSError as error:
        if error.errno not in (errno.EPERM, errno.ENOTSUP, errno.ENOSYS):
            raise
        # The file system has no hard links: claim the name, then move onto it.
        path.touch(0o600, exist_ok=False)
        draft.replace(path)


def _fill(descriptor: int, data: bytes) -> None:
    os.fchmod(descriptor, 0o600)
    with os.fdopen(descriptor, "wb", closefd=False) as file:
        file.write(data)
    os.fsync(descriptor)


@contextmanager
def _signals_held() -> Iterator[None]:
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT, signal.SIGTERM, signal.SIGHUP})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
