"""The page and its files. They hold no data, so they need no token."""

import hashlib
from functools import cache
from importlib.resources import files
from pathlib import PurePath
from string import Template

from starlette.exceptions import HTTPException
from starlette.responses import HTMLResponse, Response

from escalate._service.playground.uploads import most_file_bytes
from escalate._service.playground.work import MOST_FORMULAS
from escalate._service.settings import Settings

_STATIC = files(__package__) / "static"
_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml", ".json": "application/json"}
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
)
_HEADERS = {
    "Cache-Control": "no-cache",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Permissions-Policy": "camera=(), geolocation=(), microphone=()",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}


def page(settings: Settings) -> Response:
    html = Template((_STATIC / "index.html").read_text("utf-8")).substitute(
        has_token=int(settings.token is not None),
        decimal=int(settings.decimal),
        dots=int(settings.dots),
        most_formulas=MOST_FORMULAS,
        most_bytes=most_file_bytes(settings),
    )
    return HTMLResponse(html, headers=_HEADERS | {"Content-Security-Policy": _POLICY})


def asset(name: str, known_tags: str) -> Response:
    if name not in _assets():
        raise HTTPException(404)
    content = _assets()[name]
    tag = f'"{hashlib.sha256(content).hexdigest()[:16]}"'
    headers = _HEADERS | {"Content-Security-Policy": "default-src 'none'", "ETag": tag}
    if tag in known_tags:
        return Response(status_code=304, headers=headers)
    return Response(content, headers=headers, media_type=_TYPES[PurePath(name).suffix])


@cache
def _assets() -> dict[str, bytes]:
    styles = {f"styles/{each.name}": each for each in (_STATIC / "styles").iterdir()}
    found = {each.name: each for each in _STATIC.iterdir()} | styles
    return {name: each.read_bytes() for name, each in found.items() if PurePath(name).suffix in _TYPES}
