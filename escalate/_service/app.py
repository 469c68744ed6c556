"""Puts the routes together. A new route under /v1/ gets the gate, the errors and the metrics by being listed here."""

import contextlib
from collections.abc import AsyncIterator
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI, Request, Response
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware

from escalate._errors import SandboxError
from escalate._sandboxes.protocol import ISOLATION_HEADER
from escalate._service import authoring, decide, evaluate, health, jobs, playground
from escalate._service.access import Access
from escalate._service.editor import files
from escalate._service.errors import FAILURES, RequestError, refusal, response_for
from escalate._service.metrics import Metered
from escalate._service.service import Service
from exprlang import FormulaError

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
        exception_handlers=dict.fromkeys((FormulaError, RequestError, SandboxError, HTTPException), _answer),
    )
    app.state.service, app.state.probe = service, health.Probe(service)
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
            allow_headers=["*"],
            expose_headers=["Retry-After", ISOLATION_HEADER, decide.STALE_HEADER],
        )
    _complete(app.openapi(), has_token=service.settings.token is not None)
    app.add_middleware(Metered, metrics=service.metrics, routes=frozenset(app.openapi()["paths"]))
    return app


@contextlib.asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    app.state.probe.refresh()  # So that a broken sandbox is in the log from the start.
    async with app.state.service.running():
        yield


async def _answer(_request: Request, error: Exception) -> Response:
    return response_for(refusal(error, "/openapi.json lists the routes") if isinstance(error, HTTPException) else error)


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
