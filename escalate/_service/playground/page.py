"""The page and its files. They hold no data, so they need no token."""

from functools import cache
from importlib.resources import files
from pathlib import PurePath
from string import Template

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from escalate._service.playground.uploads import most_file_bytes
from escalate._service.playground.work import MOST_FORMULAS
from escalate._service.settings import Settings
from escalate._service.static_files import HEADERS, StaticFile

_STATIC = files(__package__) / "static"
_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml", ".json": "application/json"}
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
)
_HEADERS = HEADERS | {
    "Cross-Origin-Resource-Policy": "same-origin",
    "Permissions-Policy": "camera=(), geolocation=(), microphone=()",
    "Referrer-Policy": "no-referrer",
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


def asset(name: str, request: Request) -> Response:
    if name not in _assets():
        raise HTTPException(404)
    return _assets()[name].response(request)


@cache
def _assets() -> dict[str, StaticFile]:
    styles = {f"styles/{each.name}": each for each in (_STATIC / "styles").iterdir()}
    found = {each.name: each for each in _STATIC.iterdir()} | styles
    headers = _HEADERS | {"Content-Security-Policy": "default-src 'none'"}
    return {
        name: StaticFile(each.read_bytes(), media_type, headers)
        for name, each in found.items()
        if (media_type := _TYPES.get(PurePath(name).suffix))
    }
