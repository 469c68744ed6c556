"""Locks on directories. They exclude other threads as well as other processes, and end with their holder."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from escalate._sandboxes.cancellation import current_launch


def try_lock(descriptor: int) -> bool:
    import fcntl  # Not on Windows, where this module is still imported.

    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


@contextmanager
def locked(directory: Path, timeout: float) -> Iterator[None]:
    import fcntl

    deadline = time.monotonic() + timeout
    descriptor = os.open(directory, os.O_RDONLY | os.O_DIRECTORY)
    try:
        while not try_lock(descriptor):
            current_launch().check()
            if time.monotonic() > deadline:
                raise TimeoutError(f"another engine has kept {directory} locked for {timeout:g} s")
            time.sleep(0.05)
        yield
    finally:
        fcntl.flock(descriptor, fcntl.LOCK_UN)  # Closing is not enough if another thread has forked meanwhile.
        os.close(descriptor)
