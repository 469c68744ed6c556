"""Runs a job in instances, and replaces each one that a row stops.

A call into an instance costs more than most rows, so rows go in groups that are sized to take milliseconds. A group
that takes much longer, or traps, is run again row by row. That finds the row to blame, and only it gets `cpu_seconds`.
"""

import json
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar

from exprlang import FormulaError
from exprlang._bridge.json import codec
from restricted import overruns, wire
from restricted.wasm.runtime import Runtime, Stopped

_TICK_SECONDS = 0.01
_GROUP_SECONDS = 0.004
_MOST_GROUP_SECONDS = 0.05
_MOST_GROUP_ROWS = 512
_MOST_GROUP_BYTES = 1 << 16

_T = TypeVar("_T")


@dataclass(slots=True)
class _Call:
    allowed: float
    cpu: float = field(default_factory=time.process_time)
    wall: float = field(default_factory=time.monotonic)
    overrun: FormulaError | None = None


class Supervisor:
    """One thread calls `work`, and another `watch`."""

    def __init__(self, settings: bytes, rows: bytes, runtime: Runtime) -> None:
        # The clock and the constants are left for the instance to read. This process cannot open a zone's file.
        first = json.loads(settings.partition(b"\n")[0])
        job = wire.Job.from_payloads(json.dumps(first | {"now": None}).encode(), rows)
        self._job, self._payload, self._runtime = job, settings, runtime
        self._deadline = time.monotonic() + job.timeout
        self._lines: list[bytes] = []
        self._size = 0
        self._call: _Call | None = None
        self._calling = threading.Lock()
        self._ending: tuple[wire.Ending, str] = "broken", "its worker ended early"
        self._ended = threading.Event()

    def watch(self) -> bytes:
        """Stop each call that takes too long. Gives the frames of the reply, at the deadline if not before."""
        while not self._ended.wait(_TICK_SECONDS):
            now = time.monotonic()
            if now >= self._deadline:
                self._runtime.interrupt()
                return self._reply("timeout")
            with self._calling:
                if call := self._call:
                    spent = time.process_time() - call.cpu
                    call.overrun = overruns.out_of_time(call.allowed, cpu=spent, wall=now - call.wall)
                    if call.overrun:
                        self._runtime.interrupt()
        return self._reply(*self._ending)

    def work(self) -> None:
        try:
            self._ending = self._work(), ""
        except OSError as error:
            self._ending = "broken", f"cannot start an instance: {error}"
        finally:
            self._ended.set()

    def _reply(self, ending: wire.Ending, detail: str = "") -> bytes:
        return wire.reply(b"\n".join([*self._lines, b""]), ending, detail)

    def _work(self) -> wire.Ending:
        rows, lines = self._job.rows, self._lines
        count, singly_until, is_started = 1, 0, False
        while len(lines) < len(rows):
            if self._size >= wire.BATCH_BYTES:
                return "full"
            if time.monotonic() >= self._deadline:
                return "timeout"
            if not is_started and (refusal := self._start()):
                if not lines:
                    self._record([refusal])
                    return "refused"
                self._record([refusal])
                continue
            group = _within_size(rows[len(lines) : len(lines) + (count if len(lines) >= singly_until else 1)])
            began, is_started = time.perf_counter(), True
            try:
                allowed = self._job.cpu_seconds if len(group) == 1 else min(self._job.cpu_seconds, _MOST_GROUP_SECONDS)
                results = self._timed(allowed, self._runtime.run, group)
            except Stopped as stopped:
                count, is_started = 1, False
                if len(group) == 1:
                    self._record([wire.failure_line(stopped.error)])
                else:
                    singly_until = len(lines) + len(group)
            else:
                self._record(results)
                fitting = int(len(results) * _GROUP_SECONDS / max(time.perf_counter() - began, 1e-6))
                count = max(1, min(fitting, 4 * len(results), _MOST_GROUP_ROWS))
        return "done"

    def _start(self) -> bytes:
        allowed = max(self._job.cpu_seconds, overruns.STARTUP_CPU_SECONDS)
        try:
            return self._timed(allowed, self._runtime.start, self._job, self._payload)[: wire.FAILURE_BYTES]
        except Stopped as stopped:
            return wire.failure_line(stopped.error)

    def _timed(self, allowed: float, function: Callable[..., _T], *arguments: object) -> _T:
        self._call = call = _Call(allowed)
        try:
            return function(*arguments)
        except Stopped as stopped:
            with self._calling:
                raise Stopped(call.overrun or stopped.error) from None
        finally:
            with self._calling:  # So that an interrupt for this call cannot reach the next.
                self._call = None

    def _record(self, results: list[bytes]) -> None:
        for line in results:
            if self._size >= wire.BATCH_BYTES:
                return
            if len(line) > codec.VALUE_BYTES:  # Only a guest that has escaped the guardrail says so much.
                line = wire.failure_line(overruns.crashed("its result is too large"))
            self._lines.append(line)
            self._size += len(line) + 1


def _within_size(rows: list[bytes]) -> list[bytes]:
    while len(rows) > 1 and sum(map(len, rows)) > _MOST_GROUP_BYTES:
        rows = rows[: len(rows) // 2]
    return rows
