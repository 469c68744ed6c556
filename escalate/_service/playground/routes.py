"""What only the page needs. Those under /v1/ pass the gate like any other, but are no part of the public API."""

from fastapi import APIRouter, Request, Response

from escalate._service.playground import downloads, page, recipes, renaming, running, steps, tables
from escalate._service.service import TheService

router = APIRouter(include_in_schema=False)


@router.api_route("/", methods=["GET", "HEAD"])
async def index(service: TheService) -> Response:
    return page.page(service.settings)


@router.get("/playground/{name:path}")
async def asset(name: str, request: Request) -> Response:
    return page.asset(name, request)


@router.post("/v1/playground/table")
async def table(request: Request, service: TheService) -> Response:
    return await service.work(request, tables.describe)


@router.post("/v1/playground/run")
async def run(request: Request, service: TheService) -> Response:
    return await service.work(request, running.run)


@router.post("/v1/playground/download")
async def download(request: Request, service: TheService) -> Response:
    return await service.work(request, downloads.download)


@router.post("/v1/playground/recipe")
async def recipe(request: Request, service: TheService) -> Response:
    return await service.work(request, recipes.recipe)


@router.post("/v1/playground/explain")
async def explain(request: Request, service: TheService) -> Response:
    return await service.work(request, steps.explain)


@router.post("/v1/playground/rename")
async def rename(request: Request, service: TheService) -> Response:
    return await service.work(request, renaming.rename)
