"""The processes in which requests compute. They are trusted like the server, and hold no guest and no client."""

import asyncio
import multiprocessing
import os
import pickle
import shutil
import socket
import tempfile
import time
from dataclasses import dataclass, field
from multiprocessing.process import BaseProcess
from typing import Any

from escalate._service import desk
from escalate._service.settings import Settings

_IDLE_SECONDS = 30.0
_KEPT = 2


@dataclass(eq=False)
class Process:
    handle: BaseProcess
    folder: str
    reader: asyncio.StreamReader
    writer: asyncio.StreamWriter
    versions: dict[str, str] = field(default_factory=dict)
    """Of the shared values that it has."""
    idle_since: float = 0.0

    async def exchange(self, message: object) -> Any:
        """Raises `EOFError` or `OSError` if the process has died."""
        self.writer.write(pickle.dumps(message))
        return await self.receive()

    async def receive(self) -> Any:
        length = int.from_bytes(await self.reader.readexactly(desk.LENGTH_BYTES))
        return pickle.loads(await self.reader.readexactly(length))

    def end(self) -> None:
        self.handle.kill()
        self.handle.join()
        shutil.rmtree(self.folder, ignore_errors=True)


class Processes:
    """Starts them as needed, and always one ahead. The last one used is used next, as its caches are the warmest."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        try:
            tempfile.gettempdir()
        except FileNotFoundError:
            raise ValueError("the server needs a temporary folder that it can write to; set TMPDIR") from None
        os.environ["PYTHONSAFEPATH"] = "1"  # Or a file in the current folder could stand in for a module.
        self._context: Any = multiprocessing.get_context("forkserver" if os.name == "posix" else "spawn")
        self._context.set_forkserver_preload([f"{__package__}.preload"])
        self._all: set[Process] = set()
        self._idle: list[Process] = []
        self._chores: set[asyncio.Task[None]] = set()
        self._is_adding = False

    def __len__(self) -> int:
        return len(self._all)

    async def open(self) -> None:
        for _ in range(_KEPT):
            self.give_back(await self._start())
        self._in_background(self._end_idle())

    async def take(self) -> Process:
        while self._idle and self._idle[-1].reader.at_eof():
            self.discard(self._idle.pop())
        process = self._idle.pop() if self._idle else await self._start()
        if not self._idle and not self._is_adding:
            self._is_adding = True
            self._in_background(self._add_spare())
        return process

    def give_back(self, process: Process) -> None:
        process.idle_since = time.monotonic()
        self._idle.append(process)

    def discard(self, process: Process) -> None:
        self._all.remove(process)
        process.writer.transport.abort()
        asyncio.get_running_loop().run_in_executor(None, process.end)

    def close(self) -> None:
        while self._all:
            self._all.pop().end()

    async def _start(self) -> Process:
        ours, theirs = socket.socketpair()
        with theirs:
            folder = tempfile.mkdtemp(prefix="exprlang-")
            handle = self._context.Process(target=desk.main, args=(theirs, self._settings, folder), daemon=True)
            process = Process(handle, folder, *await asyncio.open_connection(sock=ours))
            try:
                await asyncio.to_thread(handle.start)
            except BaseException:
                process.writer.close()
                os.rmdir(folder)
                raise
        self._all.add(process)
        try:
            await process.receive()
        except BaseException:
            self.discard(process)
            raise
        return process

    async def _add_spare(self) -> None:
        try:
            self.give_back(await self._start())
        except (EOFError, OSError):
            pass  # The request that needs one will say why.
        finally:
            self._is_adding = False

    async def _end_idle(self) -> None:
        while True:
            await asyncio.sleep(_IDLE_SECONDS)
            while len(self._idle) > _KEPT and time.monotonic() - self._idle[0].idle_since > _IDLE_SECONDS:
                self.discard(self._idle.pop(0))

    def _in_background(self, chore: Any) -> None:
        self._chores.add(task := asyncio.create_task(chore))
        task.add_done_callback(self._chores.discard)
