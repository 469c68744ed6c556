"""Whether this host can run a guest, as far as can be told without starting one."""

import os
import platform
import re
import sys
from pathlib import Path

from escalate._sandboxes.guest import Finding
from escalate._sandboxes.home import is_root
from escalate._sandboxes.kinds.firecracker import alternatives, cgroups
from escalate._sandboxes.kinds.firecracker.home import Home, is_jailed
from escalate._sandboxes.kinds.firecracker.privileges import in_user_namespace

_CPU_INFO = Path("/proc/cpuinfo")
_KVM = Path("/dev/kvm")
_ELSEWHERE = (
    "use a Linux host with KVM (bare metal, or a VM with nested virtualisation) and run `exprlang setup` there."
)


def check_kvm() -> Finding:
    machine = platform.machine()
    if sys.platform != "linux" or machine not in ("x86_64", "aarch64"):
        detail = f"Firecracker needs KVM on x86_64 or aarch64 Linux, and this is {platform.system()} on {machine}"
        return Finding("KVM", "failed", detail, alternatives.without_kvm(_ELSEWHERE))
    # The flag comes first: some hosts have a /dev/kvm that opens, and on which a guest crawls and then dies.
    if machine == "x86_64" and not re.search(r"^flags\s*:.*\b(vmx|svm)\b", _CPU_INFO.read_text(), re.MULTILINE):
        detail = "KVM is not usable, because the CPU offers no hardware virtualisation (no vmx or svm flag)"
        return Finding("KVM", "failed", detail, alternatives.without_kvm(_ELSEWHERE))
    try:
        os.close(os.open(_KVM, os.O_RDWR))
    except PermissionError:
        fix = "Join its group (`sudo usermod -aG kvm $USER`) and log in again; give a container `--device /dev/kvm`."
        return Finding("KVM", "failed", f"this user may not open {_KVM}", fix)
    except OSError as error:
        fix = "load KVM's module (`modprobe kvm_intel` or `modprobe kvm_amd`); give a container `--device /dev/kvm`."
        return Finding("KVM", "failed", f"{_KVM} cannot be opened ({error.strerror})", alternatives.without_kvm(fix))
    return Finding("KVM", "ok", f"{_KVM} opens")


def check_files(home: Home) -> Finding:
    if missing := home.missing():
        detail = f"{home.path} has no {', '.join(path.name for path in missing)}"
        return Finding("files", "failed", detail, "Run `exprlang setup`.")
    return Finding("files", "ok", f"installed in {home.path}")


def check_jailer(home: Home) -> Finding:
    """Asks nothing of root's privileges, since `setup` may run with fewer, as when a container's image is built."""
    if not is_root():
        detail = "not root, so Firecracker runs unjailed: as this user, with no chroot and no cgroup limits"
        return Finding("jailer", "warning", detail, "In production, run `exprlang setup` and your program as root.")
    # A namespace's root that needs no jail is as any user, and sees the host's own folders as a stranger's.
    if (is_jailed() or not in_user_namespace()) and (path := home.open_to_others()):
        fix = "Make it root's alone, or set EXPRLANG_HOME to a directory that is and run `exprlang setup`."
        return Finding("jailer", "failed", f"users other than root can change {path}, whose files root runs", fix)
    if not is_jailed():
        detail = "EXPRLANG_JAILER is off, so Firecracker runs unjailed: as root, with no chroot and no cgroup limits"
        return Finding(
            "jailer", "warning", detail, "Unset it, or run as a user other than root and limit the container."
        )
    if home.path.exists() and os.statvfs(home.path).f_flag & (os.ST_NODEV | os.ST_NOEXEC):
        fix = "Set EXPRLANG_HOME to a directory on another file system and run `exprlang setup`."
        return Finding("jailer", "failed", f"{home.path} is mounted nodev or noexec, so it cannot hold a jail", fix)
    return Finding("jailer", "ok", "each Firecracker has a jail and a uid of its own")


def check_cgroups() -> Finding:
    if cgroups.turned_off():
        detail = "EXPRLANG_CGROUPS is off, so Firecracker's own use of memory and CPU is not limited"
        return Finding("cgroups", "warning", detail, "Unset it, or limit the whole container or service.")
    found = cgroups.host_cgroups() if sys.platform == "linux" else None
    fix = "Mount them writable, or set EXPRLANG_CGROUPS=off to run guests without these limits."
    if not found:
        return Finding("cgroups", "failed", "the cgroup controllers for memory and CPU are not mounted", fix)
    if not all(os.access(mount, os.W_OK) for mount in found.mounts):
        return Finding("cgroups", "failed", "the cgroup controllers for memory and CPU are read-only", fix)
    if found.is_occupied():
        (top,) = found.mounts
        detail = f"{top} is a container's cgroup and holds processes, so the kernel lets it limit no others (EBUSY)"
        fix = (
            f"Move them first: `mkdir -p {top}/main && xargs -rn1 <{top}/cgroup.procs >{top}/main/cgroup.procs`.\n"
            "Or set EXPRLANG_CGROUPS=off to run guests without these limits."
        )
        return Finding("cgroups", "failed", detail, fix)
    return Finding("cgroups", "ok", f"version {found.version} limits the memory and CPU of each Firecracker")


def check_version(banner: str) -> Finding:
    """`banner` is the first line of `firecracker --version`."""
    fix = "Run `exprlang setup`, or install Firecracker 1.17.0 or later."
    if not (numbers := re.search(r"v(\d+)\.(\d+)\.(\d+)", banner)):
        return Finding("version", "warning", f"{banner!r} names no version to check for advisories", fix)
    version = tuple(map(int, numbers.groups()))
    advisories = {
        "CVE-2026-1386 (the jailer follows symbolic links)": version < (1, 13, 2) or version == (1, 14, 0),
        "CVE-2026-5747 (virtio-PCI, which is not enabled here)": version < (1, 14, 4) or version == (1, 15, 0),
        "vsock hangs after a pause or a restore": version in ((1, 16, 0), (1, 16, 1)),
        "a race in the aarch64 jailer": version < (1, 17, 0) and platform.machine() == "aarch64",
    }
    if known := [name for name, applies in advisories.items() if applies]:
        return Finding("version", "warning", f"{banner} lacks the fixes for: {'; '.join(known)}", fix)
    return Finding("version", "ok", banner)
