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
    by_last_use = sorted(((path.stat().st_mtime, path) for path in entries), reverse=True)
    return [path for used, path in by_last_use[kept:] if time.time() - used > _GRACE_SECONDS]
