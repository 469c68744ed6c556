"""The editor's module and its licences. They hold no data, so anyone may have them."""

import hashlib
from functools import cache
from importlib.resources import files

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route


def _route(name: str, media_type: str) -> Route:
    async def serve(request: Request) -> Response:
        content, tag = _read(name)
        headers = {"ETag": tag, "Cache-Control": "no-cache", "X-Content-Type-Options": "nosniff"}
        if tag in request.headers.get("If-None-Match", ""):
            return Response(status_code=304, headers=headers)
        return Response(content, headers=headers, media_type=media_type)

    return Route(f"/{name}", serve, include_in_schema=False)


@cache
def _read(name: str) -> tuple[bytes, str]:
    content = (files(__package__) / "static" / name).read_bytes()
    return content, f'"{hashlib.sha256(content).hexdigest()[:16]}"'


ROUTES = [_route("editor.js", "text/javascript"), _route("licences.txt", "text/plain")]
