"""Whether this root can make a jail. Root in a container often cannot."""

import re
import signal
import subprocess
import sys
from pathlib import Path

from escalate._sandboxes.guest import Finding
from escalate._sandboxes.kinds.firecracker import output
from escalate._sandboxes.kinds.firecracker.home import Home
from escalate._sandboxes.kinds.firecracker.vmm import FIRST_UID, Vmm

# The bit of each. The last two are also the host program's, to reach and to end a process that has another uid.
CAPABILITIES = {"SYS_ADMIN": 21, "MKNOD": 27, "CHOWN": 0, "SETUID": 7, "SETGID": 6, "DAC_OVERRIDE": 1, "KILL": 5}

_ALL_IDS = ["0", "0", "4294967295"]
_TRIAL_MEMORY_BYTES = 128 << 20
_RUST_NOISE = re.compile(r"panicked at \S+:$|RUST_BACKTRACE")
_UNJAILED = "Or set EXPRLANG_JAILER=off, to run Firecracker as root with no jail and no cgroup limits."
_FORBIDDEN = (
    "The jailer needs unshare, mount, pivot_root and mknod. Give a container `--security-opt seccomp=unconfined "
    "--security-opt apparmor=unconfined`, or `--privileged`; allow a service those calls. "
    "pivot_root never works in a chroot or on an initramfs."
)


def in_user_namespace() -> bool:
    try:
        return Path("/proc/self/uid_map").read_text().split() != _ALL_IDS
    except FileNotFoundError:  # A kernel without user namespaces.
        return False


def lacking_privileges() -> Finding | None:
    """What shows without starting a process, so that every launch can ask."""
    if sys.platform != "linux":
        return None
    if in_user_namespace():
        detail = (
            "this is root only in a user namespace, where the jailer can neither make device nodes "
            f"nor count on the ids from {FIRST_UID:,} being mapped"
        )
        return _failed(detail, "Run as the host's own root: give a container `--userns=host`, on a rootful engine.")
    if lacking := _lacking_capabilities():
        detail = f"root here lacks {', '.join(f'CAP_{name}' for name in lacking)}, which the jailer needs"
        options = " ".join(f"--cap-add {name}" for name in lacking)
        fix = f"Give a container `{options}`; in a systemd unit, widen CapabilityBoundingSet."
        return _failed(detail, fix)
    return None


def refused_jail(home: Home, timeout: float) -> Finding | None:
    """Have the jailer make a jail for a Firecracker that only gives its version. Filters show in no other way."""
    vmm = Vmm(home)
    try:
        vmm.start(memory_limit=_TRIAL_MEMORY_BYTES, arguments=["--version"])
        if (status := vmm.process.wait(timeout)) == 0:
            return None
        lines = [line for line in output.tail(vmm.output()) if not _RUST_NOISE.search(line)]
        words = " ".join(lines) or f"it ended with status {status}"
    except subprocess.TimeoutExpired:
        return None  # Slow is not refused, and the boot has its own words for that.
    finally:
        vmm.destroy()
    return _failed(f"the jailer cannot make a jail: {words}", _fix_for(words, status, home))


def _fix_for(words: str, status: int, home: Home) -> str:
    if "No space left" in words:
        return f"Free some space on the disk that holds {home.path}."
    if "cgroup" in words.lower():
        return "Mount the cgroups writable, or set EXPRLANG_CGROUPS=off to run guests without their limits."
    if "number of file descriptors" in words:
        return "Allow 2,048 open files: `ulimit -n 2048`, or give a container `--ulimit nofile=2048`."
    if status == -signal.SIGSYS or re.search("unshare|mount|pivot|mknod|not permitted|denied", words, re.IGNORECASE):
        return _FORBIDDEN
    return "Run `exprlang setup` again. Files of your own must be a static Firecracker and the jailer of its version."


def _lacking_capabilities() -> list[str]:
    status = Path("/proc/self/status").read_bytes()
    masks = {name: int(mask, 16) for name, mask in re.findall(rb"^Cap(\w+):\s*(\w+)", status, re.MULTILINE)}
    held = masks[b"Eff"] & (masks[b"Bnd"] | masks[b"Inh"])  # By this process, and by a program that it starts.
    return [name for name, bit in CAPABILITIES.items() if not held >> bit & 1]


def _failed(detail: str, fix: str) -> Finding:
    return Finding("jailer", "failed", detail, f"{fix}\n{_UNJAILED}")
