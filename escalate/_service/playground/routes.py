"""What only the page needs. Those under /v1/ pass the gate like any other, but are no part of the public API."""

import json
import time
from functools import cache

from fastapi import APIRouter, Request, Response

from escalate._service.evaluate import evaluate
from escalate._service.playground import page, tables
from escalate._service.service import TheService
from exprlang._bridge.reference import catalogue

router = APIRouter(include_in_schema=False)


@router.api_route("/", methods=["GET", "HEAD"])
async def index(service: TheService) -> Response:
    settings = service.settings
    most_bytes = tables.most_file_bytes(settings)
    return page.page(has_token=settings.token is not None, decimal=settings.decimal, most_bytes=most_bytes)


@router.get("/playground/{name}")
async def asset(name: str, request: Request) -> Response:
    return page.asset(name, request.query_params.get("v"))


@router.get("/v1/playground/functions")
async def functions(service: TheService) -> Response:
    return Response(await service.compute(_catalogue), media_type="application/json")


@router.post("/v1/playground/table")
async def table(request: Request, service: TheService) -> Response:
    body = await request.body()
    return Response(await service.compute(lambda: tables.read(body, service.settings)), media_type="application/json")


@router.post("/v1/playground/evaluate")
async def timed_evaluate(request: Request, service: TheService) -> Response:
    """/v1/evaluate, with the time that it took, which leaves out the network's."""
    started = time.perf_counter()
    response = await evaluate(request, service)
    response.headers["Server-Timing"] = f"evaluate;dur={(time.perf_counter() - started) * 1000:.3f}"
    return response


@cache
def _catalogue() -> str:
    return json.dumps({"functions": [each._asdict() for each in catalogue()]})
