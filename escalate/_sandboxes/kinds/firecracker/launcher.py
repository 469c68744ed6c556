"""Starts Firecracker guests, or says why it cannot."""

import errno
import logging
import math
import os
import subprocess
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from escalate._errors import SandboxUnavailable
from escalate._sandboxes.guest import Finding
from escalate._sandboxes.image import guest_layers, image_of
from escalate._sandboxes.kinds.firecracker import alternatives, snapshots
from escalate._sandboxes.kinds.firecracker.boot import FirecrackerGuest, Machine, RestoreFailed
from escalate._sandboxes.kinds.firecracker.connect import BootFailed
from escalate._sandboxes.kinds.firecracker.home import Home, is_jailed
from escalate._sandboxes.kinds.firecracker.host import (
    check_cgroups,
    check_files,
    check_jailer,
    check_kvm,
    check_version,
)
from escalate._sandboxes.kinds.firecracker.orphans import reap_orphans
from escalate._sandboxes.kinds.firecracker.privileges import lacking_privileges, refused_jail
from escalate._sandboxes.trial import trial

_log = logging.getLogger("escalate")

_BOOT_SECONDS = 30.0
_BOOT_FIX = (
    "Run `exprlang setup` again. A kernel of your own needs initramfs, devtmpfs, virtio-mmio and vsock, "
    "built in or given with --modules."
)


def guest_image(home: Home, modules: tuple[str, ...] = ()) -> Path:
    """The image for this interpreter, the installed kernel and these packages, built if need be."""
    return image_of(guest_layers(home.kernel_modules(), modules=modules), home.images)


class FirecrackerLauncher:
    def __init__(self, *, memory_bytes: int, modules: tuple[str, ...] = ()) -> None:
        self._memory_bytes = memory_bytes
        self._modules = modules
        self._home = Home.locate()
        self._image: Path | None = None
        self._reaped_by: int | None = None

    def launch(self) -> FirecrackerGuest:
        for finding in self._preconditions():
            if finding.status == "failed":
                raise _unavailable(finding.detail, finding.fix)
        try:
            self._reap_once()
            return self._restore()
        except (BootFailed, OSError) as error:
            with suppress(OSError):  # A jail is tried only now, so that a launch which works pays nothing for it.
                if refusal := self._refused_jail():
                    raise _unavailable(refusal.detail, refusal.fix) from error
            fix = self._fix_for(error, "Run `exprlang doctor`, which shows the guest's console.")
            raise _unavailable(str(error), fix) from error

    def diagnose(self) -> list[Finding]:
        findings = self._preconditions()
        if any(finding.status == "failed" for finding in findings):
            return findings
        try:
            self._reap_once()
            if refusal := self._refused_jail():
                return [refusal if finding.subject == refusal.subject else finding for finding in findings]
            for finding in self._trials():
                findings.append(finding)
        except (BootFailed, OSError, SandboxUnavailable, subprocess.SubprocessError) as error:
            subject = "snapshot" if findings[-1].subject == "guest" else "guest"
            findings.append(Finding(subject, "failed", str(error), self._fix_for(error, _BOOT_FIX)))
        return findings

    def machine(self) -> Machine:
        image = self._current_image()
        # Packages are held twice: as the archive and its files during the boot, then as files and imported modules.
        room = 2 * image.stat().st_size if self._modules else 0
        return Machine(self._home, image, memory_bytes=self._memory_bytes + room, timeout=_boot_timeout())

    def _preconditions(self) -> list[Finding]:
        findings = [check_kvm(), check_files(self._home)]
        if not is_jailed():
            return [*findings, check_jailer(self._home)]
        return [*findings, lacking_privileges() or check_jailer(self._home), check_cgroups()]

    def _refused_jail(self) -> Finding | None:
        return refused_jail(self._home, _boot_timeout()) if is_jailed() else None

    def _trials(self) -> Iterator[Finding]:
        yield check_version(self._version())
        image = self._current_image()
        yield Finding("image", "ok", f"{image} ({image.stat().st_size / 1e6:.0f} MB)")
        began = time.monotonic()
        self.machine().boot(console=True).destroy()
        yield Finding("guest", "ok", f"booted and answered in {time.monotonic() - began:.2f} s")
        self._snapshot(self.machine())
        began = time.monotonic()
        self._restore().destroy()
        yield Finding("snapshot", "ok", f"restored and answered in {time.monotonic() - began:.2f} s")
        yield from trial("microVM guest", self._restore, memory_bytes=self._memory_bytes, boundary="the microVM")

    def _reap_once(self) -> None:
        if self._reaped_by != os.getpid():  # A forked worker may be the replacement of one that was killed.
            self._reaped_by = os.getpid()
            reap_orphans(self._home)

    def _restore(self) -> FirecrackerGuest:
        machine = self.machine()
        snapshot = self._snapshot(machine)
        try:
            return machine.restore(snapshot)
        except RestoreFailed as failure:
            _log.warning("taking a new snapshot, since %s could not be restored: %s", snapshot, failure)
            snapshots.discard(snapshot)
        return machine.restore(self._snapshot(machine))

    def _snapshot(self, machine: Machine) -> Path:
        patience = 4 * _boot_timeout()  # Time for two other engines each to boot and to save.
        return snapshots.snapshot_of(machine.key, self._home.snapshots, machine.take_snapshot, patience=patience)

    def _fix_for(self, error: Exception, otherwise: str) -> str:
        if os.strerror(errno.ENOSPC) in str(error):  # In words, since it may be the jailer's or Firecracker's.
            return f"Free some space on the disk that holds {self._home.path}."
        return otherwise

    def _current_image(self) -> Path:
        # Remembered, so that an upgrade on disk does not pair this running host with a newer agent.
        if self._image is None or not self._image.exists():
            self._image = guest_image(self._home, self._modules)
        return self._image

    def _version(self) -> str:
        answer = subprocess.run([self._home.firecracker, "--version"], capture_output=True, timeout=30, check=True)
        return answer.stdout.decode(errors="replace").partition("\n")[0]


def _boot_timeout() -> float:
    text = os.environ.get("EXPRLANG_BOOT_TIMEOUT") or str(_BOOT_SECONDS)
    try:
        seconds = float(text)
    except ValueError:
        seconds = math.nan
    if not 0 < seconds <= 3600:
        raise SandboxUnavailable(f"EXPRLANG_BOOT_TIMEOUT must be a number of seconds up to 3600, not {text!r}.")
    return seconds


def _unavailable(cause: str, fix: str | None) -> SandboxUnavailable:
    choices = alternatives.after(fix or "Run `exprlang doctor`.").splitlines()
    return SandboxUnavailable("\n  - ".join([f"A Firecracker microVM cannot start: {cause}", *choices]))
