"""What `exprlang setup` does: put Firecracker, the jailer and a guest kernel in the home directory."""

import platform
import shutil
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from escalate._files import replacing
from escalate._sandboxes.kinds.firecracker import download
from escalate._sandboxes.kinds.firecracker.download import SetupFailed
from escalate._sandboxes.kinds.firecracker.home import Home
from escalate._sandboxes.kinds.firecracker.kernel import bootable_kernel, vsock_modules


@dataclass(frozen=True, slots=True)
class LocalFiles:
    """Files to take in place of the downloads."""

    firecracker: Path | None = None
    jailer: Path | None = None
    kernel: Path | None = None
    modules: Path | None = None


def install(home: Home, local: LocalFiles, report: Callable[[str], None]) -> None:
    """Everything is fetched and checked first, so a failed download leaves an earlier installation as it was."""
    machine = platform.machine()
    if sys.platform != "linux" or machine not in ("x86_64", "aarch64"):
        raise SetupFailed(f"Firecracker runs on x86_64 and aarch64 Linux, not on {platform.system()} on {machine}.")

    with tempfile.TemporaryDirectory(prefix="exprlang-setup-") as scratch:

        def fetch(pin: download.Pin) -> Path:
            report(f"Downloading {pin.url}")
            return download.fetch(pin, Path(scratch, pin.sha256))

        if local.firecracker:
            given = {home.firecracker: local.firecracker, home.jailer: local.jailer}
            programs = {target: _program(source) for target, source in given.items() if source}
        else:
            release = fetch(download.release_pin(machine))
            programs = {to: download.program_from(release, to.name, machine) for to in (home.firecracker, home.jailer)}
        kernel = bootable_kernel(local.kernel or fetch(download.kernel_pin(machine)))
        modules = vsock_modules(local.modules) if local.modules else {}

    home.path.mkdir(0o755, parents=True, exist_ok=True)
    if home.jailer not in programs:
        home.jailer.unlink(missing_ok=True)  # A jailer serves only the Firecracker of its own version.
    for target, content in programs.items():
        _write(target, content, 0o555)
    _write(home.kernel, kernel, 0o444)
    shutil.rmtree(home.modules, ignore_errors=True)
    home.modules.mkdir(0o755)
    for name, content in modules.items():
        _write(home.modules / name, content, 0o444)
    report(f"Installed {', '.join(path.name for path in [*programs, home.kernel])} in {home.path}")


def _program(path: Path) -> bytes:
    content = path.read_bytes()
    if not content.startswith(b"\x7fELF"):
        raise SetupFailed(f"{path} is not a Linux program. If it is a release archive, unpack it first.")
    return content


def _write(path: Path, content: bytes, mode: int) -> None:
    with replacing(path, mode) as file:
        file.write(content)
