"""The one directory that holds what the sandboxes build and install."""

import os
from pathlib import Path


def is_root() -> bool:
    return hasattr(os, "geteuid") and os.geteuid() == 0


def home_path() -> Path:
    if chosen := os.environ.get("EXPRLANG_HOME"):
        return Path(chosen).expanduser().resolve()
    if is_root():  # Not under $HOME, which sudo may leave pointing at a directory that a user can write.
        return Path("/var/lib/exprlang").resolve()
    return Path(os.environ.get("XDG_DATA_HOME") or "~/.local/share", "exprlang").expanduser().resolve()


def private_directory(name: str) -> Path:
    """A directory in the home for code that will be run. Raises `PermissionError` if another user could change it."""
    directory = home_path() / name
    directory.parent.mkdir(0o755, parents=True, exist_ok=True)
    directory.mkdir(0o700, exist_ok=True)
    status = directory.stat()
    if hasattr(os, "geteuid") and (status.st_uid not in (0, os.geteuid()) or status.st_mode & 0o022):
        raise PermissionError(f"other users can change {directory}, which holds code that this program runs")
    return directory
