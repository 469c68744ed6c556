"""Who may call the service. Nothing of a request's body is read until it has passed."""

import hashlib
import hmac
import ipaddress
import re

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from escalate._service.errors import RequestError, response_for
from escalate._service.gate import Gate
from escalate._service.settings import Settings

_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([^:]+))(?::[0-9]*)?")


def is_loopback(address: str) -> bool:
    try:
        return ipaddress.ip_address(address).is_loopback
    except ValueError:
        return False


class Access:
    """Sends the API's requests on through the gate."""

    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app, self._gate = app, Gate(app, settings)
        self._token = settings.token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        headers, is_api = Headers(scope=scope), scope["path"].startswith("/v1/")
        try:
            if self._token is None:
                _check_host(headers)
            elif is_api:
                _check_token(headers, self._token)
        except RequestError as error:
            return await response_for(error)(scope, receive, send)
        return await (self._gate if is_api else self._app)(scope, receive, send)


def _check_host(headers: Headers) -> None:
    """A web page can point its own name at 127.0.0.1, but cannot change the Host that its browser sends."""
    match = _HOST.fullmatch(headers.get("Host", "").lower())
    name = (match[1] or match[2]) if match else ""
    if name != "localhost" and not is_loopback(name):
        hint = "use localhost or 127.0.0.1, or start the server with EXPRLANG_TOKEN"
        raise RequestError(403, "forbidden-host", "a server without a token answers only to loopback names", hint)


def _check_token(headers: Headers, token: str) -> None:
    scheme, _, offered = headers.get("Authorization", "").partition(" ")
    # Digests are compared, so that the time taken does not give away the length either.
    is_right = hmac.compare_digest(*(hashlib.sha256(each.encode()).digest() for each in (offered.strip(), token)))
    if not is_right or scheme.lower() != "bearer":
        hint = "send the header `Authorization: Bearer TOKEN`"
        raise RequestError(401, "unauthorized", "the token is missing or wrong", hint, {"WWW-Authenticate": "Bearer"})
