"""Puts the routes together. A new route under /v1/ gets the gate, the errors and the metrics by being listed here."""

import contextlib
from collections.abc import AsyncIterator
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI
from starlette.middleware.cors import CORSMiddleware

from escalate._sandboxes.protocol import ISOLATION_HEADER
from escalate._service import authoring, decide, evaluate, health, jobs, playground
from escalate._service.access import Access
from escalate._service.editor import files
from escalate._service.errors import FAILURES, HANDLERS
from escalate._service.metrics import Metered
from escalate._service.service import Service

_API = (evaluate.router, decide.router, authoring.router, jobs.router)


def create_app(service: Service) -> FastAPI:
    app = FastAPI(
        title="exprlang",
        summary="Evaluates formulas that other people wrote.",
        version=version("exprlang"),
        docs_url=None,  # Both of FastAPI's pages load scripts from a CDN.
        redoc_url=None,
        redirect_slashes=False,
        lifespan=_lifespan,
        exception_handlers=HANDLERS,
    )
    app.state.service, app.state.probe = service, health.Probe(service)
    app.state.routes_hint = "/openapi.json lists the routes"
    for router in _API:
        app.include_router(router, responses=FAILURES)
    app.include_router(health.router)
    app.include_router(playground.router)
    app.router.routes += files.ROUTES
    app.add_middleware(Access, settings=service.settings)
    if origins := service.settings.origins:
        app.add_middleware(  # Outside the token's check, as a browser's preflight bears none.
            CORSMiddleware,
            allow_origins=origins,
            allow_methods=["GET", "POST"],
            allow_headers=["Authorization"],
            expose_headers=["Retry-After", ISOLATION_HEADER, decide.STALE_HEADER],
        )
    _complete(app.openapi(), has_token=service.settings.token is not None)
    app.add_middleware(Metered, metrics=service.metrics, routes=frozenset(app.openapi()["paths"]))
    return app


@contextlib.asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    app.state.service.engine._sandbox.start()
    app.state.probe.refresh()  # So that a broken sandbox is in the log from the start.
    await app.state.service.processes.open()
    yield


def _complete(document: dict[str, Any], *, has_token: bool) -> None:
    """Add what FastAPI cannot see, as the gate checks the token and the routes parse their own bodies."""
    components = document["components"]
    components["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer", "description": "EXPRLANG_TOKEN"}}
    for path, operations in document["paths"].items():
        for operation in operations.values():
            if has_token and path.startswith("/v1/"):
                operation["security"] = [{"token": []}]
            if body := operation.get("requestBody"):
                components["schemas"] |= body["content"]["application/json"]["schema"].pop("$defs", {})
