"""Starts gVisor guests: from a checkpoint of one that has had no job, or afresh where runsc cannot restore."""

import datetime as dt
import hashlib
import logging
import math
import os
import shutil
import subprocess
import threading
from collections.abc import Callable
from pathlib import Path

from escalate._errors import SandboxUnavailable
from escalate._sandboxes import exchange
from escalate._sandboxes.cancellation import current_launch
from escalate._sandboxes.guest import Finding
from escalate._sandboxes.home import private_directory
from escalate._sandboxes.image import guest_layers
from escalate._sandboxes.kinds.gvisor.bundle import bundle_of
from escalate._sandboxes.kinds.gvisor.container import Container, reap_orphans
from escalate._sandboxes.kinds.gvisor.runsc import Runsc
from escalate._sandboxes.locks import locked
from escalate._sandboxes.pruning import mark_used
from escalate._sandboxes.trial import trial
from restricted.machine import WARM

_log = logging.getLogger("escalate")

_STARTUP_SECONDS = 120.0
_GIB = 1 << 30
_ROOTLESS_FIX = "; without root it needs user namespaces, which a container's or the system's policy may forbid"


class _DidNotStart(SandboxUnavailable):
    """runsc ran, but no agent answered."""


class GvisorLauncher:
    def __init__(self, *, memory_bytes: int, modules: tuple[str, ...] = ()) -> None:
        self._memory_bytes, self._modules = memory_bytes, modules
        self._runsc = Runsc.locate()
        self._restores = not self._runsc.is_rootless
        self._lock = threading.Lock()
        self._bundle: Path | None = None

    def launch(self) -> Container:
        try:
            bundle = self.prepare(_log.info)
            return self._restore(bundle) if self._restores else self._boot(bundle)
        except OSError as error:
            fix = "it must be able to read this Python, and to build in an EXPRLANG_HOME that is this user's alone"
            raise SandboxUnavailable(f"the gvisor sandbox cannot start ({error}); {fix}") from error

    def prepare(self, report: Callable[[str], object]) -> Path:
        """The bundle, built if need be."""
        with self._lock:
            # Remembered, so that an upgrade on disk does not pair this running host with a newer agent.
            if self._bundle is None or not self._bundle.exists():
                self._state = private_directory("gvisor") / "state"
                self._state.mkdir(exist_ok=True)
                reap_orphans(self._state)
                report("Preparing the guest image for gVisor.")
                self._bundle = bundle_of(guest_layers(modules=self._modules), self._state.with_name("bundles"))
            mark_used(self._bundle)
            return self._bundle

    def diagnose(self) -> list[Finding]:
        version = self._runsc.check_version(dt.date.today())
        *layers, guest = trial("gvisor guest", self.launch, memory_bytes=self._memory_bytes, boundary="gVisor")
        if guest.status == "failed":
            return [version, guest]
        if self._restores:
            start = Finding("checkpoint", "ok", "each guest is restored from one")
        elif self._runsc.is_rootless:
            start = Finding("checkpoint", "ok", "not used without root, so each guest starts Python afresh")
        else:
            start = Finding("checkpoint", "warning", "it fails here, so guests start slowly", "Try a newer runsc.")
        return [version, start, *layers, guest]

    def _boot(self, bundle: Path) -> Container:
        return self._greeted(self._warm(bundle))

    def _restore(self, bundle: Path) -> Container:
        checkpoint = self._checkpoint_in(bundle)
        for _ in ("the one on disk", "a new one"):
            try:
                if not checkpoint.exists():
                    with locked(bundle, 2 * _STARTUP_SECONDS):
                        if not checkpoint.exists():
                            self._take(bundle, checkpoint)
                return self._greeted(self._start("restore", f"--image-path={checkpoint}", "--bundle", bundle))
            except (_DidNotStart, subprocess.SubprocessError) as error:
                failure = error
                shutil.rmtree(checkpoint, ignore_errors=True)
        guest = self._boot(bundle)  # The same boundary, only slower to start.
        self._restores = False
        _log.warning("gVisor's guests will start slowly, since a checkpoint does not work here: %s", failure)
        return guest

    def _checkpoint_in(self, bundle: Path) -> Path:
        program = self._runsc.path.stat()
        depends_on = repr([self._runsc.banner, program.st_size, program.st_mtime_ns, os.uname().release])
        return bundle / f"checkpoint-{hashlib.sha256(depends_on.encode()).hexdigest()[:16]}"

    def _take(self, bundle: Path, checkpoint: Path) -> None:
        for stale in bundle.glob("checkpoint-*"):
            shutil.rmtree(stale, ignore_errors=True)
        draft = bundle / "checkpoint-draft"
        draft.mkdir()
        guest = self._warm(bundle)
        try:
            command = self._runsc.command(self._state, "checkpoint", f"--image-path={draft}", guest.id)
            subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_STARTUP_SECONDS, check=True)
        finally:
            guest.destroy()
        draft.rename(checkpoint)

    def _start(self, *arguments: str | Path) -> Container:
        # gVisor doubles its file of memory, which starts with a gibibyte for each size of page.
        gibibytes = 2 ** math.ceil(math.log2(self._memory_bytes / _GIB + 1))
        return Container(self._runsc, self._state, list(arguments), memory_bytes=gibibytes * _GIB)

    def _warm(self, bundle: Path) -> Container:
        def wait(guest: Container) -> None:
            guest.channel.settimeout(_STARTUP_SECONDS)
            with current_launch().on_cancel(lambda: exchange.hang_up(guest.channel)):
                if guest.channel.recv(1) != WARM:
                    raise ConnectionError

        return self._after(wait, self._start("run", "--bundle", bundle))

    def _greeted(self, guest: Container) -> Container:
        def wait(guest: Container) -> None:
            guest.channel.sendall(WARM, exchange.NO_SIGNAL)
            guest.missing += exchange.read_greeting(guest.channel, _STARTUP_SECONDS).missing

        return self._after(wait, guest)

    def _after(self, wait: Callable[[Container], None], guest: Container) -> Container:
        try:
            wait(guest)
        except OSError as error:
            cause = guest.last_words()
            current_launch().check()
            fix = f"if its image is damaged, delete {self._bundle}" + _ROOTLESS_FIX * self._runsc.is_rootless
            raise _DidNotStart(f"the gvisor sandbox did not start ({cause}); {fix}") from error
        except BaseException:
            guest.destroy()
            raise
        return guest
