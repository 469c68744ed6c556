"""Which entries of a cache on disk may go. An entry's modification time is that of its last use."""

import os
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

_GRACE_SECONDS = 600  # What was looked up this recently may be about to start.


def mark_used(path: Path) -> None:
    with suppress(OSError):  # A read-only cache still serves.
        os.utime(path)


def unused(entries: Iterable[Path], *, kept: int) -> list[Path]:
    last_used = {}
    for path in entries:
        with suppress(FileNotFoundError):  # Another process has found it damaged.
            last_used[path] = path.stat().st_mtime
    older = sorted(last_used, key=last_used.__getitem__, reverse=True)[kept:]
    return [path for path in older if time.time() - last_used[path] > _GRACE_SECONDS]
