"""The inside of a computing process. It does one request's work at a time, and asks the server for all else."""

import _thread
import io
import pickle
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, BinaryIO, NoReturn

from escalate._engine import Engine
from escalate._errors import SandboxError
from escalate._sandboxes import Isolation
from escalate._sandboxes.cancellation import Cancellation
from escalate._sandboxes.replies import Reply
from escalate._service.errors import RequestError
from escalate._service.settings import Ceilings, Settings
from escalate._service.turns import FIRST_SLICE_SECONDS, SLICE_SECONDS
from exprlang import Environment, Flow, FormulaError, LimitExceeded
from restricted.wire import Job

LENGTH_BYTES = 8
"""Before each pickle that goes to the server."""

_TICK_SECONDS = 0.01
_SPARE_FRAMES = 50


@dataclass(frozen=True)
class Task:
    function: Callable[["Desk", bytes], object]
    body: bytes


@dataclass(frozen=True)
class Done:
    value: Any = None
    error: Exception | None = None


@dataclass(frozen=True)
class SliceUsed:
    seconds: float
    """Of CPU time, since the task began."""


class Desk:
    """What a task has to work with. It is also its engine's sandbox, so all of a request's jobs share one deadline."""

    def __init__(self, settings: Settings, rules: Mapping[str, bytes]) -> None:
        self.settings = settings
        self.engine = settings.engine()
        self.engine._sandbox = self  # type: ignore[assignment]
        self.rules: dict[str, Flow] = {name: _Unpacker(each, self.engine).load() for name, each in rules.items()}
        for flow in self.rules.values():
            _ = flow.version  # So that no request waits for it.
        self.ceilings: Ceilings = settings.ceilings
        """Those of this request's jobs, which a task may lower."""
        self.isolation: Isolation | None = None
        """Of the guests that this request has used."""
        self.cpu_time = 0.0
        """`time.process_time()` at the last tick, which is too slow to call for each row."""
        self._is_computing = False
        self._has_task = threading.Event()
        self._began = self._slice_end = self._deadline = 0.0

    def serve(self, incoming: BinaryIO, outgoing: BinaryIO) -> NoReturn:
        self._incoming, self._outgoing = incoming, outgoing
        signal.signal(signal.SIGINT, self._pause_if_due)
        threading.Thread(target=self._tick, daemon=True).start()
        task = self._receive()
        while True:
            task = self._ask(self._do(task))

    def run(self, job: Job, cancellation: Cancellation | None = None) -> Reply:
        timeout = self.ceilings.timeout
        if self.isolation is None:
            self._deadline = time.monotonic() + timeout
        elif (timeout := round(self._deadline - time.monotonic(), 3)) <= 0:
            raise too_slow(self.ceilings.timeout)
        most_bytes = self.ceilings.guest_memory_bytes
        reply: Reply | SandboxError = self._ask(
            replace(job, cpu_seconds=self.ceilings.cpu_seconds, memory_bytes=most_bytes, timeout=timeout)
        )
        if isinstance(reply, SandboxError):
            raise reply
        self.isolation = reply.isolation
        return reply

    def _do(self, task: Task) -> Done:
        self.ceilings, self.isolation = self.settings.ceilings, None
        self._began = self.cpu_time = time.process_time()
        self._slice_end = self._began + FIRST_SLICE_SECONDS
        self._is_computing = True
        self._has_task.set()
        try:
            return Done(task.function(self, task.body))
        except (FormulaError, RequestError, SandboxError) as error:
            return Done(error=error)
        except Exception:
            return Done(error=RuntimeError(traceback.format_exc()))  # For the server's log, and a 500.
        finally:
            self._is_computing = False
            self._has_task.clear()

    def _tick(self) -> None:
        """A signal's handler is the one way to pause any work between two bytecodes."""
        while self._has_task.wait():
            time.sleep(_TICK_SECONDS)
            _thread.interrupt_main()

    def _pause_if_due(self, *_: object) -> None:
        now = self.cpu_time = time.process_time()
        if self._is_computing and now > self._slice_end:
            self._slice_end = now + SLICE_SECONDS
            limit = sys.getrecursionlimit()
            sys.setrecursionlimit(limit + _SPARE_FRAMES)  # The work may be deep in a formula.
            self._ask(SliceUsed(now - self._began))
            sys.setrecursionlimit(limit)

    def _ask(self, message: Done | SliceUsed | Job) -> Any:
        was_computing, self._is_computing = self._is_computing, False
        frame = pickle.dumps(message)
        with _ending_with_the_connection():
            self._outgoing.write(len(frame).to_bytes(LENGTH_BYTES) + frame)
            self._outgoing.flush()
        del message, frame
        answer = self._receive()
        self._is_computing = was_computing
        return answer

    def _receive(self) -> Any:
        with _ending_with_the_connection():
            return pickle.load(self._incoming)


@contextmanager
def _ending_with_the_connection() -> Iterator[None]:
    """By an exit that unwinds the task, so that its temporary files are removed."""
    try:
        yield
    except (EOFError, OSError, pickle.UnpicklingError):
        sys.exit()


def too_slow(seconds: float) -> LimitExceeded:
    return LimitExceeded(f"the request took more than {seconds:g} s", code="limit-timeout", hint="send fewer rows")


def packed(flow: Flow) -> bytes:
    """For `Desk.rules`."""
    _Packer(found := io.BytesIO()).dump(flow)
    return found.getvalue()


class _Packer(pickle.Pickler):
    """An engine goes as its environment, and arrives as a view of the desk's."""

    def persistent_id(self, value: object) -> Environment | None:
        return value._env if type(value) is Engine else None


class _Unpacker(pickle.Unpickler):
    def __init__(self, content: bytes, engine: Engine) -> None:
        super().__init__(io.BytesIO(content))
        self._engine = engine

    def persistent_load(self, env: Environment) -> Engine:
        return self._engine.using(env)
