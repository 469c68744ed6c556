"""Who owns a guest, and clearing away guests that have no owner.

An owner holds a lock on its guest's directory. The kernel drops the lock however the owner ends, so a directory that
can be locked is an orphan's. The directory goes last, so that a clearing which is cut short is taken up again.
"""

import errno
import os
import secrets
import shutil
import signal
import time
from contextlib import suppress
from pathlib import Path

from escalate._sandboxes.home import is_root
from escalate._sandboxes.kinds.firecracker.cgroups import host_cgroups
from escalate._sandboxes.kinds.firecracker.home import Home
from escalate._sandboxes.locks import try_lock

_DYING_SECONDS = 10.0


def claim_directory(home: Home) -> tuple[Path, int]:
    """A new guest's directory, named by its id, and the descriptor that owns it."""
    home.guests.mkdir(0o700, exist_ok=True)
    while True:
        directory = home.guests / home.firecracker.resolve().name / f"{os.getpid()}-{secrets.token_hex(6)}"
        directory.mkdir(parents=True)  # Laid out as the jailer does it.
        if (lease := _lease(directory)) is not None:  # Otherwise a reaper came between the two steps.
            return directory, lease


def reap_orphans(home: Home) -> None:
    for directory in list(home.guests.glob("*/*")):
        with suppress(OSError):
            if (lease := _lease(directory)) is not None:
                try:
                    _kill_by_id(directory.name)
                    clear(directory)
                finally:
                    os.close(lease)


def clear(directory: Path) -> None:
    """Remove a guest's cgroups, with whatever still runs in them, and then its directory."""
    cgroups = host_cgroups() if is_root() else None
    if not cgroups or all(map(_remove_cgroup, cgroups.of(directory.name))):
        shutil.rmtree(directory, ignore_errors=True)


def _lease(directory: Path) -> int | None:
    try:
        descriptor = os.open(directory, os.O_RDONLY | os.O_DIRECTORY)
    except FileNotFoundError:
        return None
    if try_lock(descriptor) and directory.exists():
        return descriptor
    os.close(descriptor)
    return None


def _kill_by_id(guest_id: str) -> None:
    """A recorded process id may have passed to a stranger. The guest's id, in the command line, cannot."""
    mark = b"\0--id\0%s\0" % os.fsencode(guest_id)
    for process in filter(str.isdigit, os.listdir("/proc")):
        with suppress(OSError):
            if mark in Path("/proc", process, "cmdline").read_bytes():
                os.kill(int(process), signal.SIGKILL)


def _remove_cgroup(cgroup: Path) -> bool:
    deadline = time.monotonic() + _DYING_SECONDS
    while time.monotonic() < deadline:
        try:
            cgroup.rmdir()
        except OSError as error:
            if error.errno != errno.EBUSY:
                break
        with suppress(OSError):
            for process in map(int, (cgroup / "cgroup.procs").read_text().split()):
                if process:  # One in another namespace is listed as 0.
                    os.kill(process, signal.SIGKILL)
            time.sleep(0.005)
    return not cgroup.exists()
