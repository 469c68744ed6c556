"""What the routes share: the engine, the settings, and the way to have work done off the event loop."""

import asyncio
import contextlib
import logging
import time
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated, TypeVar

from fastapi import Depends, Request

from escalate._errors import SandboxBusy, SandboxError, SandboxUnavailable
from escalate._sandboxes.cancellation import Cancellation, Cancelled
from escalate._sandboxes.replies import Reply
from escalate._service.desk import Desk, Done, SliceUsed, Task, too_slow
from escalate._service.gate import attending
from escalate._service.metrics import Metrics
from escalate._service.processes import Process, Processes
from escalate._service.rules_files import RulesFile
from escalate._service.settings import Settings
from escalate._service.turns import NoPlace, Ticket, Turns
from restricted.wire import Job

_OUTCOMES = {Cancelled: "cancelled", SandboxBusy: "busy", SandboxUnavailable: "unavailable"}

_T = TypeVar("_T")

_log = logging.getLogger("escalate.service")


class Service:
    def __init__(self, settings: Settings) -> None:
        """Starts nothing but for the tests of rules. Raises `ValueError` for settings that no engine can have."""
        self.engine = settings.engine()
        self.settings = settings
        self.processes = Processes(settings)
        self._turns = Turns(settings.cores, settings.wait_seconds)
        self.metrics = Metrics(self.engine, self.processes, self._turns)
        self._waiting = ThreadPoolExecutor(settings.max_requests + 1, "exprlang-wait")  # One more for the health probe.
        self._in_hand: set[Cancellation] = set()
        self._is_abandoned = False
        deciding = self.engine._replace(decimal=settings.decimal, dots=settings.dots)
        try:
            self.rules = {name: RulesFile(name, path, deciding) for name, path in settings.rules.items()}
        except BaseException:
            self.close()
            raise

    @contextlib.asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        self.engine._sandbox.start()
        await self.processes.open(self._packed_rules())
        tidying = asyncio.create_task(self.processes.keep_few())
        try:
            yield
        finally:
            tidying.cancel()
            await self.processes.close()

    async def refresh(self, file: RulesFile) -> None:
        if file.has_changed():
            await self.wait_on_guest(file.refresh)
        with _processes_at_fault():
            await self.processes.follow(self._packed_rules())

    def _packed_rules(self) -> dict[str, bytes]:
        return {name: file.packed for name, file in self.rules.items()}

    async def work(self, request: Request, function: Callable[[Desk, bytes], _T]) -> _T:
        """What `function`, which must pickle, makes of the request's body in a computing process.

        It may be paused, stopped or begun again, so it must have no effects.
        """
        task = Task(function, await request.body())
        async with self.attending(request) as cancellation:
            with self._turns.ticket(len(task.body), cancellation) as ticket:
                try:
                    done = await self._attempt(task, ticket, cancellation)
                except NoPlace:
                    done = await self._attempt(task, ticket, cancellation)
            if done.error:
                raise done.error
        value: _T = done.value
        return value

    async def _attempt(self, task: Task, ticket: Ticket, cancellation: Cancellation) -> Done:
        await ticket.begin()
        with _processes_at_fault():
            async with asyncio.timeout(self.settings.compute_seconds):
                process = await self.processes.take()
            try:
                done = await self._follow(process, task, ticket, cancellation)
            except BaseException:
                self.processes.discard(process)
                raise
        self.processes.give_back(process)
        return done

    async def _follow(self, process: Process, task: Task, ticket: Ticket, cancellation: Cancellation) -> Done:
        answer: object = task
        while True:
            async with asyncio.timeout(self.settings.compute_seconds):
                message: Done | SliceUsed | Job = await process.exchange(answer)
            match message:
                case Done():
                    return message
                case SliceUsed(seconds) if seconds > self.settings.compute_seconds:
                    raise too_slow(self.settings.compute_seconds)
                case SliceUsed():
                    answer = None
                    await ticket.go_on()
                case Job():
                    ticket.rest()
                    try:
                        answer = await self.wait_on_guest(self.run_job, message, cancellation)
                    except SandboxError as error:
                        answer = error
                    await ticket.begin()

    async def wait_on_guest(self, work: Callable[..., _T], *arguments: object) -> _T:
        return await asyncio.wrap_future(self._waiting.submit(work, *arguments))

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

    @contextlib.asynccontextmanager
    async def attending(self, request: Request) -> AsyncIterator[Cancellation]:
        """Also cancelled when the server stops."""
        async with attending(request) as cancellation:
            if self._is_abandoned:
                cancellation.cancel()
            self._in_hand.add(cancellation)
            try:
                yield cancellation
            except SandboxError:
                if self._turns.is_stopping:
                    raise SandboxUnavailable("the server is shutting down; try again") from None
                raise
            finally:
                self._in_hand.remove(cancellation)

    def drain(self) -> None:
        """Heavy requests that wait for a core end in 503, which a client can take to another worker."""
        self._turns.stop()

    def abandon_requests(self) -> None:
        """So do all that are left."""
        self._is_abandoned = True
        for cancellation in self._in_hand:
            cancellation.cancel()

    def close(self) -> None:
        self._waiting.shutdown(wait=False, cancel_futures=True)
        self.engine.close()


@contextlib.contextmanager
def _processes_at_fault() -> Iterator[None]:
    try:
        yield
    except (EOFError, OSError) as error:
        _log.error("a computing process died or could not start, as for lack of memory: %r", error)
        raise SandboxBusy("the server lost the process that had this request; try again") from None


async def _service_of(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


TheService = Annotated[Service, Depends(_service_of)]
