"""Starts confined processes, and says which layers of confinement this host lacks."""

import logging
import sys
import threading

from escalate._errors import SandboxUnavailable
from escalate._sandboxes import exchange
from escalate._sandboxes.guest import Finding
from escalate._sandboxes.kinds.process.spawning import ProcessGuest, Spawner
from escalate._sandboxes.trial import LAYERS, trial

_log = logging.getLogger("escalate")

_STARTUP_SECONDS = 60.0


class ProcessLauncher:
    agent = "restricted.agent"

    def __init__(self, *, memory_bytes: int) -> None:
        self._memory_bytes = memory_bytes
        self._warned = False
        self._lock = threading.Lock()
        self._spawner: Spawner | None = None

    def launch(self) -> ProcessGuest:
        guest = self._start()
        if not self._warned:
            self._warned = True
            for layer in guest.missing:
                _log.warning("the process sandbox has no %s here, so %s; %s", *LAYERS[layer])
        return guest

    def diagnose(self) -> list[Finding]:
        success = "ran a formula; it shares this machine's kernel"
        try:
            return trial("process guest", self._start, memory_bytes=self._memory_bytes, success=success)
        finally:
            self.close()

    def close(self) -> None:
        if self._spawner:
            self._spawner.stop()

    def disown(self) -> None:
        if self._spawner:
            self._spawner.disown()

    def _start(self) -> ProcessGuest:
        try:
            spawner = self._running_spawner()
            had_served = spawner.has_served
            guest = spawner.spawn()
        except OSError as error:
            raise SandboxUnavailable(f"the process sandbox cannot start {sys.executable!r}: {error}") from error
        try:
            guest.missing += exchange.read_greeting(guest.channel, _STARTUP_SECONDS).missing
        except OSError as error:
            cause = guest.last_words()
            if not cause and (isinstance(error, TimeoutError) or spawner.ends_soon()):
                cause = spawner.stop()
                if had_served:
                    return self._start()
            message = f"the process sandbox did not start ({cause or 'its agent died'}); run `exprlang doctor`"
            raise SandboxUnavailable(message) from error
        except BaseException:
            if not spawner.has_served:
                spawner.kill()  # It would only answer once it had finished starting.
            guest.destroy()
            raise
        spawner.has_served = True
        return guest

    def _running_spawner(self) -> Spawner:
        with self._lock:
            if self._spawner is None or not self._spawner.is_running:
                self.close()
                self._spawner = Spawner(self.agent)
            return self._spawner
