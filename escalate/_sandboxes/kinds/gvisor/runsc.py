"""The `runsc` on this host, and how it is called."""

import datetime as dt
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from escalate._errors import SandboxUnavailable
from escalate._sandboxes.guest import Finding
from escalate._sandboxes.home import is_root

_CAP_SYS_ADMIN = 1 << 21
_OLD = dt.timedelta(days=365)
_HAS_DIRECTFS = dt.date(2023, 5, 1)
_INSTALL = "install a current release from https://gvisor.dev, or your distribution's package `runsc`"


@dataclass(frozen=True, slots=True)
class Runsc:
    path: Path
    banner: str
    is_rootless: bool

    @classmethod
    def locate(cls) -> Self:
        otherwise = 'or use `--sandbox wasm` (`sandbox="wasm"` in Python)'
        if sys.platform != "linux":
            raise SandboxUnavailable(f"the gvisor sandbox needs Linux; use a worker's URL, {otherwise}")
        if not (found := shutil.which("runsc")):
            raise SandboxUnavailable(f"the gvisor sandbox needs `runsc` on the PATH; {_INSTALL}, {otherwise}")
        try:
            answer = subprocess.run([found, "--version"], capture_output=True, timeout=60, check=True)
        except (OSError, subprocess.SubprocessError) as error:
            raise SandboxUnavailable(f"{found} does not run ({error}); {_INSTALL}") from error
        return cls(Path(found).resolve(), answer.stdout.decode(errors="replace").partition("\n")[0], not _is_admin())

    @property
    def released(self) -> dt.date | None:
        found = re.search(r"20\d\d(0[1-9]|1[0-2])([0-2]\d|3[01])", self.banner)
        return dt.date.fromisoformat(found[0]) if found else None

    def command(self, state: Path, *arguments: str | Path) -> list[str | Path]:
        """Guests stay in this program's cgroups, so the limits of its service or container cover them."""
        flags = [f"--root={state}", "--network=none", "--ignore-cgroups"]
        if self.is_rootless:
            flags.append("--rootless")
        if self.released and self.released >= _HAS_DIRECTFS:
            flags.append("--directfs=false")  # With it, gVisor's kernel may open the host's files itself.
        return [self.path, *flags, *arguments]

    def check_version(self, today: dt.date) -> Finding:
        if self.released is None:
            return Finding("version", "warning", f"{self.banner!r} names no release date", _INSTALL.capitalize())
        if today - self.released > _OLD:
            detail = f"{self.banner} is over a year old, and gVisor mends only its latest release"
            return Finding("version", "warning", detail, "Install a current release from https://gvisor.dev.")
        return Finding("version", "ok", self.banner)


def _is_admin() -> bool:
    """Root in a container is often not."""
    capabilities = re.search(r"^CapEff:\s*(\w+)", Path("/proc/self/status").read_text(), re.MULTILINE)
    return is_root() and capabilities is not None and bool(int(capabilities[1], 16) & _CAP_SYS_ADMIN)
