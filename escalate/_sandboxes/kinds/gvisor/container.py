"""One run of `runsc`, and clearing away those whose owner has died.

An owner holds a lock on `<id>.lease` in the state directory, where each of runsc's own files has the id in its name.
"""

import os
import secrets
import signal
import socket
import subprocess
import threading
import weakref
from contextlib import ExitStack, suppress
from pathlib import Path

from escalate._sandboxes.exchange import hang_up, last_line
from escalate._sandboxes.kinds.gvisor.runsc import Runsc
from escalate._sandboxes.locks import try_lock

_LEAVING_SECONDS = 1.0
_MESSAGE_BYTES = 1 << 16
_BLOCK_BYTES = 512

# All of a guest's memory is one file of gVisor's, so a limit on files bounds it, with or without root and cgroups.
# The call fails only under a limit that is lower already.
_BOUNDED = 'ulimit -f "$0" 2>/dev/null; exec "$@"'


class Container:
    def __init__(self, runsc: Runsc, state: Path, arguments: list[str | Path], *, memory_bytes: int) -> None:
        """Starts it. Its standard input is the other end of `channel`."""
        self.missing: list[str] = []
        self._state = state
        self._ending = threading.Lock()
        self._last_words: str | None = None
        with ExitStack() as ours, ExitStack() as theirs:
            self.id, lease = _claim(state)
            ours.callback(os.close, lease)
            self.channel, far = socket.socketpair()
            ours.enter_context(self.channel)
            theirs.enter_context(far).setblocking(True)
            self._output, writer = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)  # Read only to explain a failure.
            ours.callback(os.close, self._output)
            theirs.callback(os.close, writer)
            blocks = str(memory_bytes // _BLOCK_BYTES)
            self._process = subprocess.Popen(
                ["/bin/sh", "-c", _BOUNDED, blocks, *runsc.command(state, *arguments, self.id)],
                stdin=far.fileno(),
                stdout=writer,
                stderr=writer,
                cwd="/",
                env={},
                start_new_session=True,
            )
            self._handles = ours.pop_all()
        _live.add(self)

    def destroy(self) -> None:
        self.last_words()

    def last_words(self) -> str:
        """Destroy the guest, and give what it or runsc wrote if it failed."""
        with self._ending:
            if self._last_words is None:
                hang_up(self.channel)
                # An agent that has lost its host ends, and runsc then reaps its own processes.
                if not self._has_ended():
                    _kill(self.id, sparing=self._process.pid)
                    self._has_ended()
                    self._process.kill()
                if (status := self._process.wait()) != 0:
                    _kill(self.id)
                said = b""
                with suppress(BlockingIOError):
                    said = os.read(self._output, _MESSAGE_BYTES)
                self._last_words = last_line(said) or f"exit status {status}"
                _remove_files(self._state, self.id)
                self._handles.close()
            return self._last_words

    def disown(self) -> None:
        self._handles.close()
        self._process.returncode = 0  # It is not this process's child, to signal or to wait for.

    def _has_ended(self) -> bool:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(_LEAVING_SECONDS)
        return self._process.returncode is not None


def reap_orphans(state: Path) -> None:
    for path in state.glob("*.lease"):
        with suppress(OSError), path.open() as lease:
            if try_lock(lease.fileno()):
                _kill(path.stem)
                _remove_files(state, path.stem)


def _claim(state: Path) -> tuple[str, int]:
    while True:
        path = state / f"exprlang-{secrets.token_hex(8)}.lease"
        lease = os.open(path, os.O_RDONLY | os.O_CREAT | os.O_EXCL, 0o600)
        if try_lock(lease) and path.exists():  # Otherwise a reaper came between the two steps.
            return path.stem, lease
        os.close(lease)


def _kill(container_id: str, *, sparing: int | None = None) -> None:
    """A recorded process id may have passed to a stranger. The id that ends runsc's command lines cannot."""
    mark = b"\0%s\0" % container_id.encode()
    for process in map(int, filter(str.isdigit, os.listdir("/proc"))):
        with suppress(OSError):
            if process != sparing and Path(f"/proc/{process}/cmdline").read_bytes().endswith(mark):
                os.kill(process, signal.SIGKILL)


def _remove_files(state: Path, container_id: str) -> None:
    for path in sorted(state.glob(f"*{container_id}*"), key=lambda path: path.suffix == ".lease"):
        with suppress(OSError):
            path.unlink()


def _disown_all() -> None:
    """Also guests that were still starting, which no pool knows of: a child must not keep them alive."""
    for container in list(_live):
        container.disown()


_live: weakref.WeakSet[Container] = weakref.WeakSet()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_disown_all)
