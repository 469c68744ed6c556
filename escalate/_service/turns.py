"""Decides which requests compute now. Nobody knows what one will cost, so all begin as light ones.

A request's first slice runs in a lane that heavy ones never use. If that is not enough it is heavy, and takes turns
with the others of its kind: the one that has had least goes first. Among those that have had half a second, the
oldest goes first, so that under overload some still finish.
"""

import asyncio
import contextlib
import heapq
import itertools
import time
from collections.abc import Iterator

from escalate._errors import SandboxBusy
from escalate._sandboxes.cancellation import Cancellation, Cancelled

FIRST_SLICE_SECONDS = 0.02
SLICE_SECONDS = 0.05

_LIGHT_BYTES = 256 * 1024
"""A larger body would use up its first slice in being parsed."""
_RANKED_SLICES = 10
_PLACES_PER_CORE = 8


class NoPlace(Exception):
    """The request has turned out heavy, and too many others already hold a process and its memory."""


class Lane:
    """A semaphore that serves the lowest rank first."""

    def __init__(self, width: int) -> None:
        self._width, self.taken = width, 0
        self._waiting: list[tuple[int, int, asyncio.Future[bool]]] = []

    @property
    def is_full(self) -> bool:
        return self.taken == self._width

    @property
    def waiting(self) -> int:
        return sum(not granted.done() for _, _, granted in self._waiting)

    def join(self, rank: int, arrival: int) -> asyncio.Future[bool]:
        """The future gives whether the place was granted."""
        granted = asyncio.get_running_loop().create_future()
        if self.is_full:
            heapq.heappush(self._waiting, (rank, arrival, granted))
        else:
            self.taken += 1
            granted.set_result(True)
        return granted

    def leave(self) -> None:
        while self._waiting:
            if not (granted := heapq.heappop(self._waiting)[-1]).done():
                granted.set_result(True)
                return
        self.taken -= 1

    def refuse_waiting(self) -> None:
        while self._waiting:
            _refuse(self._waiting.pop()[-1])


class Turns:
    def __init__(self, cores: int, wait_seconds: float) -> None:
        self.light, self.heavy, self.places = Lane(cores), Lane(cores), Lane(_PLACES_PER_CORE * cores)
        self.wait_seconds = wait_seconds
        self.is_stopping = False
        self._arrivals = itertools.count()

    @contextlib.contextmanager
    def ticket(self, size: int, cancellation: Cancellation) -> Iterator["Ticket"]:
        ticket = Ticket(self, next(self._arrivals), size, cancellation)
        try:
            yield ticket
        finally:
            ticket.rest()

    def stop(self) -> None:
        """From now on no heavy request waits: it has a core, or it is refused."""
        self.is_stopping = True
        self.heavy.refuse_waiting()
        self.places.refuse_waiting()


class Ticket:
    """One request's. Each wait raises `Cancelled`, or `SandboxBusy` once they are too long together."""

    def __init__(self, turns: Turns, arrival: int, size: int, cancellation: Cancellation) -> None:
        self._turns, self._arrival, self._size, self._cancellation = turns, arrival, size, cancellation
        self._patience = turns.wait_seconds
        self._slices = int(size > _LIGHT_BYTES)
        self._lane: Lane | None = None
        self._has_place = False

    async def begin(self) -> None:
        """Waits for a core, and a heavy request first for a place."""
        if not self._slices:
            await self._take_turn(self._turns.light, self._size)
            return
        if not self._has_place:
            await self._wait(self._turns.places, self._turns.places.join(0, self._arrival))
            self._has_place, self._patience = True, self._turns.wait_seconds  # Or its work would often be wasted.
        await self._take_turn(self._turns.heavy, min(self._slices, _RANKED_SLICES))

    async def go_on(self) -> None:
        """Waits for another slice. After `NoPlace`, free the process and `begin` again."""
        self._slices += 1
        if not self._has_place and self._turns.places.is_full:
            self.rest()
            raise NoPlace
        await self.begin()

    def rest(self) -> None:
        """Gives up the core and the place, as while a guest works."""
        self._leave_core()
        if self._has_place:
            self._turns.places.leave()
            self._has_place = False

    def _leave_core(self) -> None:
        if self._lane:
            self._lane.leave()
            self._lane = None

    async def _take_turn(self, lane: Lane, rank: int) -> None:
        granted = lane.join(rank, self._arrival)
        self._leave_core()  # Only now, so that it keeps its core if it still ranks first.
        await self._wait(lane, granted)
        self._lane = lane

    async def _wait(self, lane: Lane, granted: asyncio.Future[bool]) -> None:
        if self._turns.is_stopping and lane is not self._turns.light:
            _refuse(granted)
        try:
            if not granted.done():
                started = time.monotonic()
                with self._cancellation.on_cancel(lambda: _refuse(granted)):
                    await asyncio.wait([granted], timeout=self._patience)
                self._patience -= time.monotonic() - started
            self._cancellation.check()
        except (Cancelled, asyncio.CancelledError):
            _refuse(granted)
            if granted.result():
                lane.leave()
            raise
        _refuse(granted)
        if not granted.result():
            raise busy()


def busy() -> SandboxBusy:
    return SandboxBusy("the server is too busy to give this request its turn; try again")


def _refuse(granted: asyncio.Future[bool]) -> None:
    """Unless it is settled."""
    if not granted.done():
        granted.set_result(False)
