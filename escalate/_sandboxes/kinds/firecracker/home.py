"""Where in the home directory this sandbox keeps its state."""

import os
import stat
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from escalate._sandboxes.home import home_path, is_root

# What vsock needs, in load order, where a kernel does not have it built in.
VSOCK_MODULES = (
    "virtio_ring",
    "virtio",
    "virtio_mmio",
    "vsock",
    "vmw_vsock_virtio_transport_common",
    "vmw_vsock_virtio_transport",
)


def is_jailed() -> bool:
    """Whether Firecracker runs under its jailer."""
    return is_root() and os.environ.get("EXPRLANG_JAILER") != "off"


@dataclass(frozen=True, slots=True)
class Home:
    path: Path

    @classmethod
    def locate(cls) -> Self:
        return cls(home_path())

    @property
    def firecracker(self) -> Path:
        return self.path / "firecracker"

    @property
    def jailer(self) -> Path:
        return self.path / "jailer"

    @property
    def kernel(self) -> Path:
        return self.path / "kernel"

    @property
    def modules(self) -> Path:
        return self.path / "modules"

    @property
    def images(self) -> Path:
        return self.path / "images"

    @property
    def snapshots(self) -> Path:
        return self.path / "snapshots"

    @property
    def guests(self) -> Path:
        return self.path / "guests"

    def kernel_modules(self) -> list[Path]:
        return [path for name in VSOCK_MODULES if (path := self.modules / f"{name}.ko").exists()]

    def missing(self) -> list[Path]:
        """What `exprlang setup` has yet to install."""
        needed = [self.firecracker, self.kernel, *([self.jailer] if is_jailed() else [])]
        return [path for path in needed if not os.path.isfile(path)]

    def open_to_others(self) -> Path | None:
        """A path through which someone other than root could swap what the jailer runs. The jailer does not check."""
        inside = [self.firecracker, self.jailer, self.kernel, self.modules, self.images, self.snapshots, self.guests]
        for path in filter(os.path.exists, [*reversed(self.path.parents), self.path, *inside]):
            status = path.stat()
            sticky_parent = status.st_mode & stat.S_ISVTX and path in self.path.parents
            if status.st_uid != 0 or (status.st_mode & (stat.S_IWGRP | stat.S_IWOTH) and not sticky_parent):
                return path
        return None
