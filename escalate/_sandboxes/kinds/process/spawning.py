"""The host's side of `restricted.spawner`: the process that forks agents, and the guests that it makes."""

import contextlib
import socket
import subprocess
import threading
import weakref

from escalate import _python
from escalate._sandboxes.exchange import NO_SIGNAL, hang_up, last_line

_EXIT_SECONDS = 5.0
_DYING_SECONDS = 1.0
_MESSAGE_BYTES = 1 << 16
_PACKAGES = ("exprlang", "restricted", "RestrictedPython", "cachetools", "re2", "tzdata")

_BOOTSTRAP = """
import gc, socket
gc.disable()
import {agent} as agent
from restricted.spawner import Spawner
agent.warm_up()
gc.enable()
Spawner(socket.socket(fileno=0), lambda channel: agent.serve(channel, in_microvm=False)).run()
os._exit(0)
"""


class ProcessGuest:
    def __init__(self, channel: socket.socket, lease: socket.socket) -> None:
        self.channel = channel
        self.missing: list[str] = []
        self._lease = lease

    def destroy(self) -> None:
        self.last_words()

    def last_words(self) -> str:
        """Destroy the agent, and give what it wrote if it failed."""
        said = b""
        with self.channel, self._lease, contextlib.suppress(OSError):
            self._lease.settimeout(_EXIT_SECONDS)
            self._lease.shutdown(socket.SHUT_WR)
            while len(said) < _MESSAGE_BYTES and (data := self._lease.recv(_MESSAGE_BYTES)):
                said += data
        return last_line(said)

    def disown(self) -> None:
        self.channel.close()
        self._lease.close()


class Spawner:
    """Safe to share between threads. It may be asked for guests while it is still starting."""

    def __init__(self, agent: str) -> None:
        self.has_served = False
        self._stopping = threading.Lock()
        self._last_words: str | None = None
        self._sockets: weakref.WeakSet[socket.socket] = weakref.WeakSet()
        command = _python.command(_BOOTSTRAP.format(agent=agent), [*_PACKAGES, agent.partition(".")[0]])
        self._control, theirs = self._pair()
        with theirs:
            try:
                self._process = subprocess.Popen(
                    command,
                    stdin=theirs.fileno(),
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.PIPE,
                    bufsize=0,
                    cwd="/",
                    env=_python.variables(),
                    start_new_session=True,
                )
            except BaseException:
                self._control.close()
                raise

    @property
    def is_running(self) -> bool:
        return self._last_words is None and self._process.poll() is None

    def ends_soon(self) -> bool:
        """A process that is dying closes its sockets a moment before it can be reaped."""
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(_DYING_SECONDS)
        return not self.is_running

    def spawn(self) -> ProcessGuest:
        """A guest that has yet to greet. If the spawner has died, its channel is simply at its end."""
        with contextlib.ExitStack() as theirs, contextlib.ExitStack() as ours:
            kept, sent = [], []
            for _ in ("channel", "lease"):
                near, far = self._pair()
                kept.append(ours.enter_context(near))
                sent.append(theirs.enter_context(far).fileno())
            with self._stopping, contextlib.suppress(ConnectionError):
                if self._last_words is None:
                    socket.send_fds(self._control, [b"?"], sent, NO_SIGNAL)
            ours.pop_all()
        return ProcessGuest(*kept)

    def stop(self) -> str:
        """End the spawner and its agents, and give the last line that it wrote. Safe to repeat."""
        with self._stopping:
            if self._last_words is None:
                hang_up(self._control)
                self._control.close()
                try:
                    output = self._process.communicate(timeout=_EXIT_SECONDS)[1]
                except subprocess.TimeoutExpired:
                    self._process.kill()
                    output = self._process.communicate()[1] or b"it does not answer"
                self._last_words = last_line(output) or f"exit status {self._process.returncode}"
            return self._last_words

    def kill(self) -> None:
        """Its agents die with it."""
        self._process.kill()

    def disown(self) -> None:
        for each in list(self._sockets):
            each.close()
        if self._process.stderr:
            self._process.stderr.close()
        self._process.returncode = 0  # It is not this process's child, to signal or to wait for.

    def _pair(self) -> tuple[socket.socket, socket.socket]:
        pair = socket.socketpair()
        for each in pair:
            each.setblocking(True)  # Whatever the program's default timeout is.
        self._sockets.update(pair)
        return pair
