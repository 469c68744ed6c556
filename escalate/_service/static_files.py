"""Files of the package that browsers fetch. A browser asks again each time, and is sent only what has changed."""

import hashlib
from collections.abc import Mapping

from starlette.requests import Request
from starlette.responses import Response

HEADERS = {"Cache-Control": "no-cache", "X-Content-Type-Options": "nosniff"}


class StaticFile:
    def __init__(self, content: bytes, media_type: str, headers: Mapping[str, str] = HEADERS) -> None:
        self._content, self._media_type = content, media_type
        self._headers = {**headers, "ETag": f'"{hashlib.sha256(content).hexdigest()[:16]}"'}

    def response(self, request: Request) -> Response:
        if self._headers["ETag"] in request.headers.get("If-None-Match", ""):
            return Response(status_code=304, headers=self._headers)
        return Response(self._content, headers=self._headers, media_type=self._media_type)
