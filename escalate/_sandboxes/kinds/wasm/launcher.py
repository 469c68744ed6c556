"""Starts WebAssembly guests, and builds the guest first if need be."""

import contextlib
import logging
import subprocess
import threading
from collections.abc import Callable
from pathlib import Path

from escalate import _python
from escalate._errors import SandboxUnavailable
from escalate._extras import WASM_MODULES, install_command, missing_for_wasm
from escalate._sandboxes import exchange
from escalate._sandboxes.cancellation import current_launch
from escalate._sandboxes.guest import Finding
from escalate._sandboxes.home import private_directory
from escalate._sandboxes.kinds.wasm import recipe
from escalate._sandboxes.kinds.wasm.child import ChildGuest
from escalate._sandboxes.pruning import mark_used
from escalate._sandboxes.trial import trial
from restricted.wasm import UNLOADABLE

_log = logging.getLogger("escalate")

_STARTUP_SECONDS = 60.0
_AGENT = """
import gc
gc.disable()
from restricted.wasm.agent import main
gc.freeze()
gc.enable()
main(sys.argv[1])
"""
_BUILDER = """
from pathlib import Path
from escalate._sandboxes.kinds.wasm.builder import main
main(*map(Path, sys.argv[1:]))
"""
_HOME_FIX = "set EXPRLANG_HOME to a directory that only this user can write, with 300 MB free"


class WasmLauncher:
    entry = recipe.ENTRY

    def __init__(self, *, memory_bytes: int) -> None:
        self._memory_bytes = memory_bytes
        self._lock = threading.Lock()
        self._path: Path | None = None

    def launch(self) -> ChildGuest:
        path = self.prepare(_log.warning)
        try:
            return self._start(path)
        except SandboxUnavailable as error:
            if UNLOADABLE not in str(error):
                raise
            _log.warning("%s", error)
        with contextlib.suppress(OSError):
            path.unlink()
        return self._start(self.prepare(_log.warning))

    def prepare(self, report: Callable[[str], object]) -> Path:
        """The compiled guest, built if need be."""
        with self._lock:
            try:
                path = self._located()
                if not path.exists():
                    report("Building the WebAssembly guest. This happens once, and takes about half a minute.")
                    self._build(path)
            except OSError as error:
                raise SandboxUnavailable(f"the wasm sandbox cannot keep its guest ({error}); {_HOME_FIX}") from error
            mark_used(path)
            return path

    def diagnose(self) -> list[Finding]:
        return trial("wasm guest", self.launch, memory_bytes=self._memory_bytes, boundary="WebAssembly")

    def _located(self) -> Path:
        # Remembered, so that an upgrade on disk does not pair this running host with a newer guest.
        if self._path is None:
            if missing := missing_for_wasm():
                problem = f"the wasm sandbox needs the `wasm` extra (missing: {', '.join(missing)})"
                raise SandboxUnavailable(f"{problem}\n  hint: run {install_command('wasm')}")
            self._path = private_directory("wasm") / recipe.name_of(recipe.sources(self.entry))
        return self._path

    def _build(self, path: Path) -> None:
        private_directory("wasm")
        command = _python.command(_BUILDER, ["escalate", *recipe.PACKAGES, *WASM_MODULES])
        launch = current_launch()
        with subprocess.Popen(
            [*command, str(path), str(self.entry)],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            env=_python.variables(),
            start_new_session=True,
        ) as builder:
            try:
                with launch.on_cancel(builder.kill):
                    complaint = builder.communicate()[1]
            finally:
                builder.kill()
        launch.check()
        if builder.returncode != 0:
            cause = exchange.last_line(complaint) or f"exit status {builder.returncode}"
            raise SandboxUnavailable(
                f"the WebAssembly guest could not be built ({cause}); that takes 600 MB of memory, "
                f"and 300 MB in {path.parent}, which EXPRLANG_HOME moves"
            )

    def _start(self, path: Path) -> ChildGuest:
        command = _python.command(_AGENT, ["exprlang", "restricted", "cachetools", "re2", "wasmtime"])
        try:
            guest = ChildGuest([*command, str(path)])
        except OSError as error:
            raise SandboxUnavailable(f"the wasm sandbox cannot start {command[0]!r}: {error}") from error
        try:
            guest.missing += exchange.read_greeting(guest.channel, _STARTUP_SECONDS).missing
        except OSError as error:
            message = f"the wasm sandbox did not start ({guest.last_words()}); run `exprlang doctor --sandbox wasm`"
            raise SandboxUnavailable(message) from error
        except BaseException:
            guest.destroy()
            raise
        return guest
