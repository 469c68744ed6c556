"""Starting real guests and giving them jobs. The default memory size lets tests share one snapshot."""

import datetime as dt
import gc
import os
import shutil
import time
from contextlib import contextmanager

import pytest

from escalate._sandboxes import exchange
from escalate._sandboxes.home import is_root
from escalate._sandboxes.kinds.firecracker.home import Home
from escalate._sandboxes.kinds.firecracker.launcher import FirecrackerLauncher
from exprlang import Limits
from restricted.wire import Job
from tests.firecracker.leftovers import footprint

MEMORY = 256 << 20
needs_root = pytest.mark.skipif(not is_root(), reason="the jailer needs root")


@pytest.fixture
def nothing_is_left():
    gc.collect()
    before = footprint()
    yield
    assert footprint() == before


@contextmanager
def launched(launcher=None):
    guest = (launcher or FirecrackerLauncher(memory_bytes=MEMORY)).launch()
    try:
        yield guest
    finally:
        guest.destroy()


def ask(guest, source="'ok'.upper()", *, cpu_seconds=60.0):
    job = Job(
        source=source,
        now=dt.datetime.now(dt.UTC),
        missing_is_none=False,
        limits=Limits(),
        cpu_seconds=cpu_seconds,
        memory_bytes=64 << 20,
        timeout=120.0,
        rows=[b"{}"],
    )
    (answer,) = exchange.run_job(guest.channel, job)
    return answer


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (outcome := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return outcome


def copy_of_home(path):
    """An installation that shares the real one's images, and has no snapshot."""
    real, copy = Home.locate(), Home(path)
    for file in (real.firecracker, real.jailer, real.kernel):
        if file.exists():
            shutil.copy(file, path)
    shutil.copytree(real.modules, copy.modules)
    os.symlink(real.images, copy.images)
    return copy
