"""Where tftui keeps its own files."""

import os
from pathlib import Path


def own_folder(variable: str, default: str) -> Path:
    """tftui's folder under an XDG variable, or under `default` if that is unset or relative."""
    # Not platformdirs: kubectl's neighbours use the XDG folders on macOS too.
    folder = Path(os.environ.get(variable, ""))
    if not folder.is_absolute():
        folder = Path(os.path.expanduser(default))  # noqa: PTH111 - Path's raises
    return folder / "tftui"
