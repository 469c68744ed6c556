"""What the kernel enforces on a guest's processes, whether or not the guardrail holds."""

import importlib.util
import math
import os
import resource
import signal
import sys
import zoneinfo
from typing import Self

from restricted.confinement import kernel, landlock, seccomp

_NOBODY = 65534
_OPEN_FILES = 32
_STACK_BYTES = 8 * 1024 * 1024


class Confinement:
    """The layers that this kernel offers. One that is offered and then fails raises `OSError`."""

    def __init__(self, *, in_microvm: bool) -> None:
        self._in_microvm = in_microvm
        self._readable = _time_zone_folders()
        self._landlock = landlock.abi()
        self._seccomp = seccomp.available()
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
                kernel.drop_capabilities()
            self._restrict(seccomp.AGENT)

    def restrict_worker(self, *, agent: int, keep_fd: int, address_space: int | None, cpu_seconds: float) -> None:
        """Call in a fresh fork. It loses every descriptor but `keep_fd`, the channel to the host among them."""
        os.closerange(0, keep_fd)
        os.closerange(keep_fd + 1, max(os.sysconf("SC_OPEN_MAX"), keep_fd + 1))
        if self._in_microvm:
            os.setgroups([])
            os.setgid(_NOBODY)
            os.setuid(_NOBODY)
        if sys.platform == "linux":
            kernel.prctl(kernel.PR_SET_PDEATHSIG, signal.SIGKILL)  # After `setuid`, which clears it.
            _lower(resource.RLIMIT_STACK, _STACK_BYTES)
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


def _time_zone_folders() -> list[str]:
    package = importlib.util.find_spec("tzdata")
    bundled = (package and package.submodule_search_locations) or []
    return [folder for folder in (*zoneinfo.TZPATH, *bundled) if os.path.isdir(folder)]
