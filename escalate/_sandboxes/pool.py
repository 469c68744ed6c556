"""Keeps guests waiting, and hands each to one job. A thread of its own decides when guests start and end."""

import atexit
import contextlib
import functools
import logging
import os
import socket
import threading
import time
import weakref
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

from escalate._errors import SandboxBusy, SandboxError, SandboxUnavailable, closed
from escalate._sandboxes import Counts
from escalate._sandboxes.cancellation import LAUNCH, Cancellation
from escalate._sandboxes.guest import Guest, Launcher, Resident
from escalate._sandboxes.pacing import Pacing

_log = logging.getLogger("escalate")

QUEUE_PER_GUEST = 16

_PATROL_SECONDS = 1.0
_CLOSING_SECONDS = 30.0

_Chore = Callable[[], None]


@dataclass(eq=False, slots=True)
class Claim:
    """A job's place in the pool. The pool fills it in, so an interrupted caller cannot lose a guest."""

    guest: Guest | None = None
    failure: SandboxError | None = None
    served_at: float = 0.0


class Pool:
    """Safe to share between threads. Nothing slow happens under its lock."""

    def __init__(self, make_launcher: Callable[[], Launcher], *, warm: int, max_guests: int) -> None:
        self._make_launcher = make_launcher
        self._warm_target = warm
        self._max_guests = max_guests
        self._closed = False
        self._reset()
        _pools.add(self)

    def _reset(self) -> None:
        self._changed = threading.Condition()
        self.closing = Cancellation()
        """Cancelled when the pool closes, to stop the launches and jobs that are under way."""
        self._pacing = Pacing()
        self._launcher: Launcher | None = None
        self._keeper: threading.Thread | None = None
        self._helpers: list[threading.Thread] = []
        self._queue: deque[Claim] = deque()
        self._busy: list[Claim] = []
        self._launching = 0
        self._live: list[Guest] = []
        """Every guest that has started and is not yet gone: warm, busy, spent or being destroyed."""
        self._warm: deque[Guest] = deque()
        self._spent: list[Guest] = []

    def start(self) -> None:
        self._wake()
        with self._changed:
            self._pacing.begin()
            self._changed.notify_all()

    def counts(self) -> Counts:
        with self._changed:
            return Counts(len(self._warm), len(self._busy), len(self._queue))

    def acquire(self, claim: Claim, cancellation: Cancellation, patience: float) -> Guest:
        """Wait for a guest, first come first served. Whatever happens, `release` must follow."""
        self._wake()
        deadline = time.monotonic() + patience
        with self._changed:
            if len(self._busy) + len(self._queue) >= self._max_guests * (1 + QUEUE_PER_GUEST):
                raise self._too_busy("the queue is full")
            self._queue.append(claim)
            self._hand_out()
            if claim.guest is not None:
                return claim.guest
            self._changed.notify_all()
        if self._keeper is None:
            self._do_chores()
        with cancellation.on_cancel(self._notify), self._changed:
            while claim.guest is None:
                self.check_open()
                cancellation.check()
                if claim.failure:
                    raise claim.failure
                remaining = deadline - time.monotonic()
                if remaining <= 0 and self._queue.index(claim) >= self._max_guests - len(self._busy):
                    raise self._too_busy(f"none came free within {patience:g} s")
                self._changed.wait(remaining if remaining > 0 else _PATROL_SECONDS)
            return claim.guest

    def release(self, claim: Claim) -> None:
        with self._changed:
            if claim in self._queue:
                self._queue.remove(claim)
            if claim in self._busy and claim.guest is not None:
                self._busy.remove(claim)
                self._spent.append(claim.guest)
                self._pacing.note_job(time.monotonic() - claim.served_at)
            self._changed.notify_all()
        if self._keeper is None:
            self._do_chores()

    def check_open(self) -> None:
        if self._closed:
            raise closed()

    def abandon(self) -> None:
        """Begin to close. This does not wait, so the garbage collector may call it on any thread."""
        self._closed = True
        self._notify()

    def close(self) -> None:
        """Interrupt the launches and the jobs of other threads, and wait until every guest is gone."""
        self.abandon()
        if self._keeper is None:
            self._keep()
        elif self._keeper is not threading.current_thread():
            self._keeper.join(_CLOSING_SECONDS)

    def disown(self) -> None:
        """In a forked child, forget the parent's guests and threads. The child's first job starts afresh."""
        guests, launcher = self._live, self._launcher
        self._reset()
        for guest in guests:
            guest.disown()
        if isinstance(launcher, Resident):
            launcher.disown()

    def _notify(self) -> None:
        with self._changed:
            self._changed.notify_all()

    def _wake(self) -> None:
        self.check_open()
        launcher = self._launcher or self._make_launcher()
        with self._changed:
            self.check_open()
            self._launcher = self._launcher or launcher
            if self._keeper is None:
                self._keeper = _started(self._keep)

    def _too_busy(self, reason: str) -> SandboxBusy:
        seconds = self._pacing.seconds_to_serve(len(self._queue) / self._max_guests)
        message = f"every guest is taken and {reason}; try again in {seconds:g} s, or raise `max_guests`"
        return SandboxBusy(f"{message} ({self._max_guests:,})", seconds)

    def _hand_out(self) -> None:
        for guest in [guest for guest in self._warm if _is_dead(guest)]:
            self._warm.remove(guest)
            self._spent.append(guest)
            self._pacing.note_fault()
        while self._queue and self._warm and not self._closed:
            claim = self._queue[0]
            claim.guest, claim.served_at = self._warm.popleft(), time.monotonic()
            self._busy.append(claim)
            self._queue.popleft()
            self._changed.notify_all()

    def _keep(self) -> None:
        while not self._closed:
            with self._changed:
                while not (chores := self._plan()) and not self._closed:
                    self._changed.wait(self._pacing.pause(_PATROL_SECONDS))
            self._delegate(chores)
        self.closing.cancel()
        while True:
            with self._changed:
                while not (chores := self._plan()) and (self._live or self._launching):
                    self._changed.wait(_PATROL_SECONDS)
            if not chores:
                break
            self._delegate(chores)
        for helper in self._helpers:
            helper.join()
        if isinstance(self._launcher, Resident):
            self._launcher.close()

    def _plan(self) -> list[_Chore]:
        """What is to be done now, already entered in the books."""
        self._hand_out()
        if self._closed:
            self._spent += self._warm
            self._warm.clear()
        chores: list[_Chore] = []
        if self._closed or self._queue or self._keeper is None or self._pacing.is_settled:
            chores += [functools.partial(self._destroy, guest) for guest in self._spent]
            self._spent.clear()
        while not self._closed and len(self._live) + self._launching < self._max_guests and self._wants_guest():
            self._launching += 1
            chores.append(self._launch)
        return chores

    def _wants_guest(self) -> bool:
        spares = len(self._warm) + self._launching - len(self._queue)
        if spares < 0:
            return True
        if spares >= self._warm_target or self._keeper is None:
            return False
        return self._pacing.allows_spare([claim.served_at for claim in self._busy], self._launching)

    def _delegate(self, chores: list[_Chore]) -> None:
        self._helpers = [helper for helper in self._helpers if helper.is_alive()]
        for chore in chores:
            if helper := _started(chore):
                self._helpers.append(helper)
            else:
                chore()

    def _do_chores(self) -> None:
        """Stand in for a keeper that could not start."""
        while True:
            with self._changed:
                chores = self._plan()
            if not chores:
                return
            for chore in chores:
                chore()

    def _launch(self) -> None:
        assert self._launcher is not None
        token = LAUNCH.set(self.closing)
        try:
            guest = self._launcher.launch()
        except BaseException as error:
            self._report(error)
            if not isinstance(error, Exception):
                raise
        else:
            with self._changed:
                self._launching -= 1
                self._live.append(guest)
                self._warm.append(guest)
                self._hand_out()
                self._changed.notify_all()
        finally:
            LAUNCH.reset(token)

    def _report(self, error: BaseException) -> None:
        """A failed launch fails one waiting job, so a broken host makes one attempt for each."""
        if isinstance(error, SandboxError):
            failure = error
        else:
            failure = SandboxUnavailable(f"a guest could not start ({error!r}); run `exprlang doctor`")
            failure.__cause__ = error
        with self._changed:
            self._launching -= 1
            self._pacing.note_fault()
            self._changed.notify_all()
            if self._queue:
                self._queue.popleft().failure = failure
                return
        if not self._closed:
            _log.warning("a spare guest could not start: %s", failure)

    def _destroy(self, guest: Guest) -> None:
        try:
            guest.destroy()
        except Exception:
            _log.exception("a guest could not be destroyed")
        finally:
            with self._changed:
                self._live.remove(guest)
                self._changed.notify_all()


def _is_dead(guest: Guest) -> bool:
    """A waiting agent says nothing, so anything to read is its end."""
    try:
        guest.channel.setblocking(False)
        guest.channel.recv(1, socket.MSG_PEEK)
    except OSError as error:
        return not isinstance(error, BlockingIOError)
    return True


def _started(work: _Chore) -> threading.Thread | None:
    """None if no thread can start, as in an `atexit` handler."""
    thread = threading.Thread(target=work, name="escalate-pool", daemon=True)
    with contextlib.suppress(RuntimeError):
        thread.start()
        return thread
    return None


_pools: weakref.WeakSet[Pool] = weakref.WeakSet()


@atexit.register
def _close_all() -> None:
    for pool in list(_pools):
        pool.close()


def _disown_all() -> None:
    for pool in list(_pools):
        pool.disown()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_disown_all)
