"""What the kernel enforces on a guest's processes, whether or not the guardrail holds."""

import contextlib
import ctypes
import importlib.util
import math
import os
import resource
import signal
import sys
import zoneinfo
from typing import Self

from restricted.confinement import kernel, landlock, seccomp
from restricted.machine import LIBRARIES

_NOBODY = 65534
_OPEN_FILES = 32
_STACK_BYTES = 8 * 1024 * 1024
_CLOSE_RANGE = 436
_LAST_DESCRIPTOR = 2**31 - 1
_MOST_DESCRIPTORS = 2**20  # Where they cannot be listed, and the limit is none.


class Confinement:
    """The layers that this kernel offers. One that is offered and then fails raises `OSError`."""

    def __init__(self, *, in_microvm: bool, reads_code: bool = False) -> None:
        """`reads_code` is for an image with installed packages, which import parts of themselves on first use."""
        self._in_microvm = in_microvm
        self._readable = _time_zone_folders() + [LIBRARIES] * reads_code
        self._landlock = landlock.abi()
        self._seccomp = seccomp.available()
        self._descriptors_end = _end_of_descriptors()
        self._stack_bytes = _STACK_BYTES
        try:  # Opened now, since a confined agent cannot.
            self._statm: int | None = os.open("/proc/self/statm", os.O_RDONLY)
        except OSError:
            self._statm = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._statm is not None:
            os.close(self._statm)

    @property
    def missing(self) -> list[str]:
        layers = {"memory-limit": self._statm is not None, "landlock": self._landlock, "seccomp": self._seccomp}
        return [name for name, offered in layers.items() if not offered]

    @property
    def kills_for_memory(self) -> bool:
        """Whether the kernel may kill a worker for its memory. Under a limit, on the host, it fails to allocate."""
        return self._in_microvm or self._statm is None

    def address_space_for(self, memory_bytes: int) -> int | None:
        """The limit under which a process forked now can allocate `memory_bytes` more."""
        if self._statm is None:
            return None
        return int(os.pread(self._statm, 128, 0).split()[0]) * resource.getpagesize() + memory_bytes

    def restrict_agent(self) -> None:
        """On the host's own kernel, leave the agent only what it needs to run workers."""
        if not self._in_microvm:
            _lower(resource.RLIMIT_CORE, 0)
            if sys.platform == "linux":
                self._stack_bytes = _settle_stack()
                kernel.drop_capabilities()
            self._restrict(seccomp.AGENT)

    def restrict_worker(self, *, agent: int, keep_fd: int, address_space: int | None, cpu_seconds: float) -> None:
        """Call in a fresh fork. It loses every descriptor but `keep_fd`, the channel to the host among them."""
        self._close_all_but(keep_fd)
        if self._in_microvm:
            os.setgroups([])
            os.setgid(_NOBODY)
            os.setuid(_NOBODY)
        if sys.platform == "linux":
            kernel.prctl(kernel.PR_SET_PDEATHSIG, signal.SIGKILL)  # After `setuid`, which clears it.
            _lower(resource.RLIMIT_STACK, self._stack_bytes)
        if os.getppid() != agent:
            raise OSError("the agent has died")
        _lower(resource.RLIMIT_CPU, math.ceil(cpu_seconds) + 1)
        _lower(resource.RLIMIT_CORE, 0)
        _lower(resource.RLIMIT_FSIZE, 0)
        _lower(resource.RLIMIT_NPROC, 0)
        _lower(resource.RLIMIT_NOFILE, _OPEN_FILES)
        if address_space is not None:
            _lower(resource.RLIMIT_AS, address_space)
        self._restrict(seccomp.WORKER)

    def _close_all_but(self, kept: int) -> None:
        """`os.closerange` is a loop in some builds, so it never gets the limit on descriptors as its end."""
        os.closerange(0, kept)
        if sys.platform == "linux":
            with contextlib.suppress(OSError):  # Before Linux 5.9, and in some containers.
                kernel.syscall(_CLOSE_RANGE, kept + 1, _LAST_DESCRIPTOR, 0)
                return
        os.closerange(kept + 1, max(self._descriptors_end, kept + 1))

    def restrict_thread(self) -> None:
        """For each thread of a process that runs WebAssembly, which has loaded all that it needs."""
        self._readable = []
        _lower(resource.RLIMIT_CORE, 0)
        kernel.drop_capabilities()
        self._restrict(seccomp.WORKER)

    def _restrict(self, allowed: frozenset[str]) -> None:
        if sys.platform == "linux":
            kernel.prctl(kernel.PR_SET_NO_NEW_PRIVS, 1)
        if self._landlock:
            landlock.restrict(self._landlock, self._readable)
        if self._seccomp:
            seccomp.restrict(allowed)


def _lower(limit: int, value: int) -> None:
    hard = resource.getrlimit(limit)[1]
    value = min(value, sys.maxsize if hard == resource.RLIM_INFINITY else hard)
    resource.setrlimit(limit, (value, value))


def _end_of_descriptors() -> int:
    """Past those that are open, and the few that the agent has yet to open: each takes the lowest free number."""
    for folder in ("/proc/self/fd", "/dev/fd"):
        with contextlib.suppress(OSError, ValueError):
            return max(map(int, os.listdir(folder))) + _OPEN_FILES
    limit = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    return limit if 0 < limit <= _MOST_DESCRIPTORS else _MOST_DESCRIPTORS


def _settle_stack() -> int:
    """The size of a worker's stack. Since 3.14 Python measures it once, and would overrun one that then shrinks."""
    soft = resource.getrlimit(resource.RLIMIT_STACK)[0]
    if sys.version_info < (3, 14) or 0 <= soft <= _STACK_BYTES:
        return _STACK_BYTES
    try:
        protect = ctypes.pythonapi.PyUnstable_ThreadState_SetStackProtection  # Since 3.14.1.
        with open("/proc/self/maps", "rb") as maps:
            (addresses,) = (line.split()[0] for line in maps if line.endswith(b" [stack]\n"))
    except (AttributeError, OSError, ValueError):
        return sys.maxsize if soft == resource.RLIM_INFINITY else soft
    start = int(addresses.partition(b"-")[2], 16) - _STACK_BYTES
    this_thread = ctypes.PYFUNCTYPE(ctypes.c_void_p)(("PyThreadState_Get", ctypes.pythonapi))()
    protect(ctypes.c_void_p(this_thread), ctypes.c_void_p(start), ctypes.c_size_t(_STACK_BYTES))
    return _STACK_BYTES


def _time_zone_folders() -> list[str]:
    package = importlib.util.find_spec("tzdata")
    bundled = (package and package.submodule_search_locations) or []
    return [folder for folder in (*zoneinfo.TZPATH, *bundled) if os.path.isdir(folder)]
