"""The editor's module and its licences. They hold no data, so anyone may have them."""

from functools import cache
from importlib.resources import files

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from escalate._service.static_files import StaticFile


def _route(name: str, media_type: str) -> Route:
    async def serve(request: Request) -> Response:
        return _read(name, media_type).response(request)

    return Route(f"/{name}", serve, include_in_schema=False)


@cache
def _read(name: str, media_type: str) -> StaticFile:
    return StaticFile((files(__package__) / "static" / name).read_bytes(), media_type)


ROUTES = [_route("editor.js", "text/javascript"), _route("licences.txt", "text/plain")]
