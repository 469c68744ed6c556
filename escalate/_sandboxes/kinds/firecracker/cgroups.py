"""The limits that the jailer puts on a Firecracker process, in whichever version of cgroups the host has."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

_MOUNTS = Path("/proc/mounts")
_PARENT = "exprlang"
_CONTROLLERS = ("memory", "cpu")
_LIMIT_FILES = {1: ("memory.limit_in_bytes", "cpu.cfs_quota_us"), 2: ("memory.max", "cpu.max")}
_ONE_CPU = 100_000  # Microseconds in each period, which is as long by default.


@dataclass(frozen=True, slots=True)
class Cgroups:
    version: int
    mounts: tuple[Path, ...]

    def jailer_options(self, memory_bytes: int) -> list[str]:
        memory, cpu = _LIMIT_FILES[self.version]
        limits = ["--cgroup", f"{memory}={memory_bytes}", "--cgroup", f"{cpu}={_ONE_CPU}"]
        return ["--cgroup-version", str(self.version), "--parent-cgroup", _PARENT, *limits]

    def is_occupied(self) -> bool:
        """Only the host's true root, which has no type, may both hold processes and limit its children's memory."""
        top = self.mounts[0]
        return self.version == 2 and (top / "cgroup.type").exists() and bool((top / "cgroup.procs").read_text())

    def of(self, guest_id: str) -> list[Path]:
        return [mount / _PARENT / guest_id for mount in self.mounts]


def turned_off() -> bool:
    return os.environ.get("EXPRLANG_CGROUPS") == "off"


def host_cgroups() -> Cgroups | None:
    """The hierarchies that control memory and CPU, if both are mounted."""
    version_1: dict[str, Path] = {}
    for line in os.fsdecode(_MOUNTS.read_bytes()).split("\n")[:-1]:
        _, mount, kind, options, *_ = line.split(" ")
        if kind == "cgroup2":
            with suppress(OSError):
                if set(_CONTROLLERS) <= set(Path(mount, "cgroup.controllers").read_text().split()):
                    return Cgroups(2, (Path(mount),))
        elif kind == "cgroup":
            version_1 = {name: Path(mount) for name in _CONTROLLERS if name in options.split(",")} | version_1
    return Cgroups(1, tuple(sorted(set(version_1.values())))) if len(version_1) == len(_CONTROLLERS) else None
