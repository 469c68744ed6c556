"""Figures for Prometheus. No label holds anything that a client wrote."""

import time
from collections.abc import Sized
from typing import Any

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from escalate import Engine
from escalate._service.errors import HUNG_UP
from escalate._service.turns import Turns


class Metrics:
    def __init__(self, engine: Engine, processes: Sized, turns: Turns) -> None:
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        shared: dict[str, Any] = {"namespace": "exprlang", "registry": self.registry}
        self.requests = Counter("requests", "Requests answered.", ["route", "status"], **shared)
        self.request_seconds = Histogram("request_seconds", "Time to answer a request.", ["route"], **shared)
        self.jobs = Counter("jobs", "Sandbox jobs, health probes included.", ["outcome"], **shared)
        self.job_seconds = Histogram("job_seconds", "Time for a sandbox job, with its wait for a guest.", **shared)
        self.sandbox_up = Gauge("sandbox_up", "Whether the last health check passed.", **shared)
        guests = Gauge("guests", "Live guests.", ["state"], **shared)
        guests.labels("warm").set_function(lambda: engine._sandbox.counts().warm)
        guests.labels("busy").set_function(lambda: engine._sandbox.counts().busy)
        for name, meaning, read in (
            ("queued_jobs", "Jobs that wait for a guest.", lambda: engine._sandbox.counts().queued),
            ("processes", "Computing processes, idle ones included.", lambda: len(processes)),
            ("heavy_requests", "Requests that share the cores in slices.", lambda: turns.places.taken),
            ("queued_requests", "Heavy requests that wait to join those.", lambda: turns.places.waiting),
        ):
            Gauge(name, meaning, **shared).set_function(read)


class Metered:
    """Counts each request, also one that the gate turns away."""

    def __init__(self, app: ASGIApp, metrics: Metrics, routes: frozenset[str]) -> None:
        self._app = app
        self._routes = routes
        self._metrics = metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        started, status = time.monotonic(), HUNG_UP

        async def note_status(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await self._app(scope, receive, note_status)
        except Exception:
            status = 500
            raise
        finally:
            named = f"{scope['path'].rpartition('/')[0]}/{{name}}"
            route = next(filter(self._routes.__contains__, (scope["path"], named)), "other")
            self._metrics.requests.labels(route, status).inc()
            self._metrics.request_seconds.labels(route).observe(time.monotonic() - started)
