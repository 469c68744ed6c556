"""A child process behind a socket. Pipes are all that every system can hand to a child, so two threads relay."""

import contextlib
import socket
import subprocess
import threading
from collections.abc import Callable
from typing import IO

from escalate import _python
from escalate._sandboxes.exchange import NO_SIGNAL, hang_up, last_line

_CHUNK_BYTES = 1 << 18
_MESSAGE_BYTES = 1 << 16


class ChildGuest:
    def __init__(self, command: list[str]) -> None:
        self.missing: list[str] = []
        self._ending = threading.Lock()
        self._last_words: str | None = None
        self._relays: list[threading.Thread] = []
        with contextlib.ExitStack() as undo:
            self.channel, self._far = map(undo.enter_context, socket.socketpair())
            self._far.setblocking(True)  # Whatever the program's default timeout is.
            self._process = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                bufsize=0,
                cwd="/",
                env=_python.variables(),
                start_new_session=True,
            )
            undo.pop_all()
        pipes = self._process.stdin, self._process.stdout, self._process.stderr
        self._input, self._output, self._errors = self._pipes = [pipe for pipe in pipes if pipe]
        try:
            self._relay(self._far.recv, lambda data: _write_all(self._input, data))
            self._relay(self._output.read, lambda data: self._far.sendall(data, NO_SIGNAL))
        except BaseException:
            self.destroy()
            raise

    def destroy(self) -> None:
        self.last_words()

    def last_words(self) -> str:
        """Destroy the child, and give what it wrote if it failed."""
        with self._ending:
            if self._last_words is None:
                self._process.kill()
                status = self._process.wait()
                hang_up(self._far)
                for relay in self._relays:
                    relay.join()
                self._last_words = last_line(self._errors.read(_MESSAGE_BYTES)) or f"exit status {status}"
                self._close()
            return self._last_words

    def disown(self) -> None:
        self._close()
        self._process.returncode = 0  # It is not this process's child, to signal or to wait for.

    def _close(self) -> None:
        self.channel.close()
        self._far.close()
        for pipe in self._pipes:
            pipe.close()

    def _relay(self, read: Callable[[int], bytes], write: Callable[[bytes], None]) -> None:
        def copy() -> None:
            with contextlib.suppress(OSError):
                while data := read(_CHUNK_BYTES):
                    write(data)
            hang_up(self._far)

        relay = threading.Thread(target=copy, name="escalate-relay", daemon=True)
        relay.start()
        self._relays.append(relay)


def _write_all(pipe: IO[bytes], data: bytes) -> None:
    while data:
        data = data[pipe.write(data) :]
