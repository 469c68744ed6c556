"""Runs a job in forked workers, and replaces each one that a row kills. No submission runs in this process."""

import os
import select
import signal
import socket
import sys
import time
from typing import NoReturn

from exprlang import FormulaError
from restricted import overruns, wire, worker
from restricted.confinement import Confinement
from restricted.ledger import Ledger, Stage

_SENT_BY_OTHERS = (signal.SIGKILL, signal.SIGTERM, signal.SIGHUP, signal.SIGINT, signal.SIGQUIT)
_TICK_MILLISECONDS = 20
_OUT_OF_MEMORY = 12  # The exit status of a worker that has too little memory left even to say so.


class _OutOfTime(Exception):
    """The job's deadline has passed, or the host has hung up."""


class _Killed(Exception):
    """Someone else ended the worker, so no row is to blame."""


class Supervisor:
    def __init__(self, job: wire.Job, confinement: Confinement, channel: socket.socket) -> None:
        self._job = job
        self._confinement = confinement
        self._channel = channel
        self._deadline = time.monotonic() + job.timeout
        self._ledger = Ledger()
        self._last_worker: int | None = None

    def reap(self) -> None:
        """Call once the reply is sent. Unmapping a worker takes about as long as a small job."""
        if self._last_worker is not None:
            os.waitpid(self._last_worker, 0)

    def run(self) -> bytes:
        """The frames of the reply."""
        ledger, finished = self._ledger, 0
        while finished < len(self._job.rows):
            start = ledger.length
            if time.monotonic() >= self._deadline:
                return wire.reply(ledger.read(), "timeout")
            if start >= wire.BATCH_BYTES:
                return wire.reply(ledger.read(), "full")
            try:
                death = self._run_worker(finished)
            except _OutOfTime:
                return wire.reply(ledger.read(), "timeout")
            except OSError as error:
                return wire.reply(b"", "broken", f"cannot start a worker: {error}")
            except _Killed as killed:
                return wire.reply(b"", "broken", f"its worker was killed from outside ({killed})")
            written = ledger.read(start)
            if ledger.stage == Stage.CONFINING:
                return wire.reply(b"", "broken", f"cannot confine a worker: {written.decode().strip() or 'it died'}")
            if ledger.stage != Stage.RUNNING:
                if death and not written:
                    ledger.append(wire.failure_line(death))
                if written or death:
                    return wire.reply(ledger.read(start), "refused")
            finished += written.count(b"\n")
            if finished < len(self._job.rows) and ledger.length < wire.BATCH_BYTES and death:
                ledger.append(wire.failure_line(death))
                finished += 1
        return wire.reply(ledger.read(), "done")

    def _run_worker(self, first_row: int) -> FormulaError | None:
        """Run a worker to its end. Gives the error for the row that it was on, if that row is to blame."""
        self._ledger.stage = Stage.CONFINING
        address_space = self._confinement.address_space_for(self._job.memory_bytes)
        agent, start = os.getpid(), self._ledger.length
        lifeline, workers_end = os.pipe()
        try:
            try:
                pid = os.fork()
                if pid == 0:
                    self._be_worker(first_row, agent, address_space, workers_end)
            finally:
                os.close(workers_end)
            try:
                overrun = self._watch(pid, lifeline)
            finally:
                os.kill(pid, signal.SIGKILL)  # A process that is already ending keeps its own status.
                if first_row + self._ledger.read(start).count(b"\n") == len(self._job.rows):
                    self._last_worker, status = pid, 0
                else:
                    status = os.waitpid(pid, 0)[1]
        finally:
            os.close(lifeline)
        if overrun is None:
            written = self._ledger.read(start)
            # A worker that has nothing more to write hangs up, and is then killed above.
            is_done = self._ledger.length >= wire.BATCH_BYTES or (written and self._ledger.stage != Stage.RUNNING)
            return None if is_done else self._cause_of_death(os.waitstatus_to_exitcode(status))
        error, position = overrun
        # The slow row may have finished just before the kill, and then the next one is innocent.
        return error if position == self._ledger.position else None

    def _be_worker(self, first_row: int, agent: int, address_space: int | None, lifeline: int) -> NoReturn:
        try:
            try:
                self._confinement.restrict_worker(
                    agent=agent, keep_fd=lifeline, address_space=address_space, cpu_seconds=self._job.timeout
                )
            except Exception as error:
                self._ledger.append(ascii(error).encode())
            else:
                self._work(first_row)
                os.close(lifeline)  # Sooner than exiting would.
        except MemoryError:
            os._exit(_OUT_OF_MEMORY)
        finally:
            os._exit(0)  # Whatever happened, never return into the agent's code.

    def _work(self, first_row: int) -> None:
        """Record a line for each row from `first_row` on, until the ledger is full."""
        ledger = self._ledger
        ledger.stage = Stage.COMPILING
        try:
            line_for = worker.compiled(self._job)
        except FormulaError as error:
            ledger.append(worker.failure_line(error, self._job))
            return
        ledger.stage = Stage.RUNNING
        for row in self._job.rows[first_row:]:
            if not ledger.append(line_for(row)):
                return

    def _watch(self, pid: int, lifeline: int) -> tuple[FormulaError, tuple[int, int]] | None:
        """Wait until the worker ends, or stays too long on one row."""
        events = select.poll()
        events.register(lifeline, select.POLLIN)
        events.register(self._channel, select.POLLIN)
        position_then, cpu_then, wall_then = None, 0.0, 0.0
        while True:
            ready = dict(events.poll(_TICK_MILLISECONDS))
            if lifeline in ready:
                return None
            wall = time.monotonic()
            if ready or wall >= self._deadline:
                raise _OutOfTime
            cpu = _cpu_seconds_of(pid)
            position = self._ledger.position
            if position != position_then:
                position_then, cpu_then, wall_then = position, cpu, wall
            allowed = max(self._job.cpu_seconds, 0 if position[0] == Stage.RUNNING else overruns.STARTUP_CPU_SECONDS)
            if error := overruns.out_of_time(allowed, cpu=cpu - cpu_then, wall=wall - wall_then):
                return error, position

    def _cause_of_death(self, exit_code: int) -> FormulaError:
        if exit_code == _OUT_OF_MEMORY or (exit_code == -signal.SIGKILL and self._confinement.kills_for_memory):
            return overruns.out_of_memory(self._job.memory_bytes)
        if -exit_code in _SENT_BY_OTHERS:
            raise _Killed(signal.Signals(-exit_code).name)
        return overruns.crashed(signal.strsignal(-exit_code) if exit_code < 0 else "it stopped without a result")


def _cpu_seconds_of(pid: int) -> float:
    if sys.platform != "linux":
        return time.monotonic()  # Another process's CPU clock cannot be read; real time is an upper bound.
    return time.clock_gettime(~pid << 3 | 2)  # What clock_getcpuclockid(3) computes.
