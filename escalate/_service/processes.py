"""The processes in which requests compute. They are trusted like the server, and hold no guest and no client.

None is ever killed: a process ends when it next turns to the server and finds its connection closed.
"""

import asyncio
import contextlib
import os
import pickle
import socket
import sys
import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from escalate import _python
from escalate._service.desk import LENGTH_BYTES
from escalate._service.settings import Settings

_IDLE_SECONDS = 30.0
_KEPT = 2
_LARGE_BYTES = 4 * 1024 * 1024
_PROGRAM = "import sys; sys.path[:] = sys.argv[1:]; from escalate._service.template import main; main({})"


@dataclass(eq=False)
class Process:
    reader: asyncio.StreamReader
    writer: asyncio.StreamWriter
    template: "_Template"
    idle_since: float = 0.0
    is_swollen: bool = False
    """Whether it has sent much at once. It would keep the memory, and a new one costs less than that took."""

    async def exchange(self, message: object) -> Any:
        """Raises `EOFError` or `OSError` if the process has died."""
        self.writer.write(pickle.dumps(message))
        length = int.from_bytes(await self.reader.readexactly(LENGTH_BYTES))
        self.is_swollen |= length > _LARGE_BYTES
        return pickle.loads(await self.reader.readexactly(length))


class _Template:
    """Makes processes that have one version of the rules. Where there is no `fork`, each loads them for itself."""

    def __init__(self, settings: Settings, rules: Mapping[str, bytes]) -> None:
        self._settings, self.rules = settings, rules
        self._orders: socket.socket | None = None
        self._program: asyncio.subprocess.Process | None = None

    @property
    def is_lost(self) -> bool:
        return self._program is not None and self._program.returncode is not None

    async def open(self) -> None:
        if hasattr(os, "fork"):
            self._orders, theirs = socket.socketpair()
            self._orders.setblocking(False)
            with theirs:
                self._program = await self._launch(theirs.fileno())

    async def make(self) -> Process:
        if self._orders is None:
            program = await self._launch(None)
            return Process(program.stdout, program.stdin, self)
        ours, theirs = socket.socketpair()
        with theirs, contextlib.ExitStack() as on_failure:
            on_failure.enter_context(ours)
            socket.send_fds(self._orders, [b"f"], [theirs.fileno()])
            on_failure.pop_all()
        return Process(*await asyncio.open_connection(sock=ours), self)

    def close(self) -> None:
        if self._orders:
            self._orders.close()

    async def ended(self) -> None:
        if self._program:
            await self._program.wait()

    async def _launch(self, orders: int | None) -> Any:
        program: Any = await asyncio.create_subprocess_exec(
            *(_python.executable(), "-c", _PROGRAM.format(orders), *sys.path),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            pass_fds=[] if orders is None else [orders],
            start_new_session=True,  # Out of the reach of the terminal's Ctrl-C.
        )
        program.stdin.write(pickle.dumps((self._settings, self.rules)))
        await program.stdout.readexactly(1)
        return program


class Processes:
    """Makes them as needed. The last one used is used next, as its caches are the warmest."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._template = _Template(settings, {})
        self._renewing = asyncio.Lock()
        self._all: set[Process] = set()
        self._idle: list[Process] = []

    def __len__(self) -> int:
        return len(self._all)

    async def open(self, rules: Mapping[str, bytes]) -> None:
        """From now on, processes have these rules. Until they are loaded, requests go on with the old ones."""
        template = _Template(self._settings, rules)
        try:
            await template.open()
            first = await template.make()
        except BaseException:
            template.close()
            raise
        self._retire()
        self._template = template
        self._all.add(first)
        self.give_back(first)

    async def follow(self, rules: Mapping[str, bytes]) -> None:
        if rules != self._template.rules and not self._renewing.locked():
            async with self._renewing:
                await self.open(rules)

    async def take(self) -> Process:
        while self._idle and self._idle[-1].reader.at_eof():
            self.discard(self._idle.pop())
        if not self._idle and self._template.is_lost:
            async with self._renewing:
                if self._template.is_lost:
                    await self.open(self._template.rules)
        if self._idle:
            return self._idle.pop()
        self._all.add(process := await self._template.make())
        return process

    def give_back(self, process: Process) -> None:
        if process.template is self._template and not process.is_swollen:
            process.idle_since = time.monotonic()
            self._idle.append(process)
        else:
            self.discard(process)

    def discard(self, process: Process) -> None:
        self._all.remove(process)
        process.writer.transport.abort()

    async def close(self) -> None:
        self._retire()
        await self._template.ended()

    def _retire(self) -> None:
        self._template.close()
        while self._idle:
            self.discard(self._idle.pop())

    async def keep_few(self) -> None:
        while True:
            await asyncio.sleep(_IDLE_SECONDS)
            while len(self._idle) > _KEPT and time.monotonic() - self._idle[0].idle_since > _IDLE_SECONDS:
                self.discard(self._idle.pop(0))
