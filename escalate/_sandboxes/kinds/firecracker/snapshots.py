"""Snapshots on disk, shared between processes.

<key>-<generation>/   `state`, `memory`, and a `seal` that records both as they were when the snapshot was taken
draft/                the one being taken

A snapshot is never changed, only removed, so a guest cannot get the state of one and the memory of another.
"""

import functools
import hashlib
import os
import re
import secrets
import shutil
from collections.abc import Callable
from pathlib import Path

from escalate._files import replacing
from escalate._sandboxes.kinds.firecracker.home import Home
from escalate._sandboxes.locks import locked
from escalate._sandboxes.pruning import mark_used, unused

STATE, MEMORY = "state", "memory"
_SEAL = "seal"
_KEPT = 4
_CPU_FIELDS = r"^(?:vendor_id|cpu family|model|model name|stepping|microcode|flags|Features|CPU [a-z]+)\s*:.*"


def key_of(home: Home, image: Path, settings: str) -> str:
    """Changes with anything that a snapshot depends on. An image is named by its content."""
    host = os.uname()
    parts = [_stamp(home.firecracker), _stamp(home.kernel), image.name, settings, host.release, host.version, _cpu()]
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]


def snapshot_of(key: str, directory: Path, take: Callable[[Path], None], *, patience: float) -> Path:
    """The snapshot for `key`. If there is no sound one, `take` writes its two files into the directory it is given."""
    if snapshot := _find(key, directory):
        return snapshot
    directory.mkdir(0o700, exist_ok=True)
    with locked(directory, patience):
        return _find(key, directory) or _build(key, directory, take)


def discard(snapshot: Path) -> None:
    """Guests that were restored from it keep their mapping, and are not affected."""
    shutil.rmtree(snapshot, ignore_errors=True)


def _find(key: str, directory: Path) -> Path | None:
    snapshot = next(filter(_is_sound, directory.glob(f"{key}-*")), None)
    if snapshot:
        mark_used(snapshot)
    return snapshot


def _is_sound(snapshot: Path) -> bool:
    """Reads neither file: hashing the memory would take longer than a cold boot."""
    try:
        return (snapshot / _SEAL).read_bytes() == _seal_of(snapshot)
    except (FileNotFoundError, NotADirectoryError):
        return False


def _build(key: str, directory: Path, take: Callable[[Path], None]) -> Path:
    draft = directory / "draft"
    discard(draft)
    _prune(directory)
    draft.mkdir()
    try:
        take(draft)
        for name in (STATE, MEMORY):
            with open(draft / name, "rb") as file:
                os.fchmod(file.fileno(), 0o444)
                os.fsync(file.fileno())
        with replacing(draft / _SEAL) as seal:
            seal.write(_seal_of(draft))
        return draft.rename(directory / f"{key}-{secrets.token_hex(4)}")
    finally:
        discard(draft)


def _prune(directory: Path) -> None:
    """Make room for one more."""
    sound = []
    for snapshot in list(directory.iterdir()):
        if _is_sound(snapshot):
            sound.append(snapshot)
        else:
            discard(snapshot)
    for snapshot in unused(sound, kept=_KEPT - 1):
        discard(snapshot)


def _seal_of(snapshot: Path) -> bytes:
    return f"{_stamp(snapshot / STATE)}\n{_stamp(snapshot / MEMORY)}\n".encode()


def _stamp(file: Path) -> str:
    status = file.stat()  # Not the change time, which each link into a jail moves.
    return f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_uid} {status.st_mode:o}"


@functools.cache
def _cpu() -> list[str]:
    return sorted(set(re.findall(_CPU_FIELDS, Path("/proc/cpuinfo").read_text(), re.MULTILINE)))
