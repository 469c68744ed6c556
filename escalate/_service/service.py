"""What the routes share: the engine, the settings, and the threads that keep work off the event loop."""

import asyncio
import contextlib
import threading
import time
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Annotated, TypeVar

from fastapi import Depends, Request

from escalate import Engine, SandboxBusy, SandboxError, SandboxUnavailable
from escalate._sandboxes.cancellation import Cancellation, Cancelled
from escalate._sandboxes.replies import Reply
from escalate._service.errors import RequestError
from escalate._service.metrics import HUNG_UP, Metrics
from escalate._service.rules_files import RulesFile
from escalate._service.settings import Settings
from exprlang import Environment
from restricted.wire import Job

_COMPUTING_THREADS = 4
"""More would not be faster under the GIL, and each may hold an evaluation's memory."""

_OUTCOMES = {Cancelled: "cancelled", SandboxBusy: "busy", SandboxUnavailable: "unavailable"}

_T = TypeVar("_T")


class Service:
    def __init__(self, settings: Settings) -> None:
        """Starts nothing but for the tests of rules. Raises `ValueError` for settings that no engine can have."""
        self.engine = Engine(
            Environment(limits=settings.ceilings.limits),
            sandbox=settings.sandbox,
            modules=settings.modules,
            cpu_seconds=settings.ceilings.cpu_seconds,
            memory_bytes=settings.ceilings.guest_memory_bytes,
            timeout=settings.ceilings.timeout,
            warm=settings.warm,
            max_guests=settings.max_guests,
        )
        self.settings = settings
        self.metrics = Metrics(self.engine)
        # Apart, so that requests which wait for a guest do not hold up the fast tier.
        self._computing = ThreadPoolExecutor(_COMPUTING_THREADS, "exprlang-compute")
        self._waiting = ThreadPoolExecutor(settings.max_requests + 1, "exprlang-wait")  # One more for the health probe.
        self._in_hand: set[Cancellation] = set()
        self._is_stopping = False
        self._for_rules = _Attended(self)
        deciding = self.engine._replace(decimal=settings.decimal, dots=settings.dots)
        deciding._sandbox = self._for_rules  # type: ignore[assignment]
        try:
            self.rules = {name: RulesFile(name, path, deciding) for name, path in settings.rules.items()}
        except BaseException:
            self.close()
            raise

    async def compute(self, work: Callable[[], _T]) -> _T:
        return await asyncio.wrap_future(self._computing.submit(work))

    async def wait_on_guest(self, work: Callable[[], _T]) -> _T:
        return await asyncio.wrap_future(self._waiting.submit(work))

    def run_job(self, job: Job, cancellation: Cancellation | None = None) -> Reply:
        started = time.monotonic()
        try:
            reply = self.engine._sandbox.run(job, cancellation)
        except SandboxError as error:
            self.metrics.jobs.labels(_OUTCOMES.get(type(error), "error")).inc()
            raise
        self.metrics.jobs.labels(reply.ending).inc()
        self.metrics.job_seconds.observe(time.monotonic() - started)
        return reply

    @contextlib.contextmanager
    def on_behalf_of(self, cancellation: Cancellation) -> Iterator[None]:
        """The jobs that rules start in this thread are one request's, and share its time."""
        cancellation.check()
        self._for_rules.request = cancellation, time.monotonic() + self.settings.ceilings.timeout
        try:
            yield
        finally:
            self._for_rules.request = None

    @contextlib.asynccontextmanager
    async def attending(self, request: Request) -> AsyncIterator[Cancellation]:
        """Cancelled when the client hangs up or the server stops. Read the request's body first."""
        cancellation = Cancellation()
        if self._is_stopping:
            cancellation.cancel()
        watcher = asyncio.create_task(_cancel_on_hang_up(request, cancellation))
        self._in_hand.add(cancellation)
        try:
            yield cancellation
        except SandboxError:
            if self._is_stopping:
                raise SandboxUnavailable("the server is shutting down; try again") from None
            if cancellation.cancelled:
                raise RequestError(HUNG_UP, "hung-up", "the client closed the connection") from None
            raise
        finally:
            self._in_hand.remove(cancellation)
            watcher.cancel()
            cancellation.cancel()

    def abandon_requests(self) -> None:
        """They end in 503, which a client can take to another worker."""
        self._is_stopping = True
        for cancellation in self._in_hand:
            cancellation.cancel()

    def close(self) -> None:
        for threads in (self._computing, self._waiting):
            threads.shutdown(wait=False, cancel_futures=True)
        self.engine.close()


class _Attended(threading.local):
    """The sandbox of the rules, whose formulas all requests share."""

    def __init__(self, service: Service) -> None:
        self._service = service
        self.request: tuple[Cancellation, float] | None = None
        """Its cancellation and its deadline."""

    def run(self, job: Job, cancellation: Cancellation | None = None) -> Reply:
        if self.request:
            cancellation, deadline = self.request
            job = replace(job, timeout=max(0.001, round(deadline - time.monotonic(), 3)))
        return self._service.run_job(job, cancellation)


async def _cancel_on_hang_up(request: Request, cancellation: Cancellation) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass
    cancellation.cancel()


async def _service_of(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


TheService = Annotated[Service, Depends(_service_of)]
