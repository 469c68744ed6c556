"""The one shape that every failure has on the wire."""

import json
import math
from collections.abc import Mapping
from dataclasses import asdict
from http.client import responses
from typing import Any, Literal

from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException
from starlette.responses import Response

from escalate._errors import SandboxBusy, SandboxError, SandboxUnavailable
from exprlang import FormulaError, Span

HUNG_UP = 499
"""What nginx logs for a client that left before its answer."""


class Error(BaseModel):
    kind: Literal[
        "InvalidFormula",
        "OutsideGrammar",
        "EvaluationError",
        "LimitExceeded",
        "RequestError",
        "SandboxError",
        "SandboxUnavailable",
        "SandboxBusy",
    ]
    code: str = Field(description="Stable, unlike the message and the hint.")
    message: str
    hint: str | None
    span: Span | None


class Failure(BaseModel):
    error: Error


class RequestError(Exception):
    """The request is at fault, whatever its formula."""

    def __init__(
        self, status: int, code: str, message: str, hint: str | None = None, headers: Mapping[str, str] | None = None
    ) -> None:
        super().__init__(message)
        self.status, self.code, self.hint, self.headers = status, code, hint, headers

    def __reduce__(self) -> tuple[Any, ...]:
        return RequestError, (self.status, self.code, str(self), self.hint, self.headers)


def formula_failure(error: FormulaError) -> bytes:
    return _body(type(error).__name__, error.code, error.message, error.hint, error.span)


def response_for(error: Exception) -> Response:
    headers: Mapping[str, str] | None = None
    match error:
        case FormulaError():
            status, body = 422, formula_failure(error)
        case RequestError():
            status, body, headers = (
                error.status,
                _body("RequestError", error.code, str(error), error.hint),
                error.headers,
            )
        case SandboxBusy():
            status, body = 503, _body("SandboxBusy", "busy", str(error))
            headers = {"Retry-After": str(max(1, math.ceil(error.retry_after)))}
        case SandboxUnavailable():
            status, body = 503, _body("SandboxUnavailable", "sandbox-unavailable", str(error))
        case SandboxError():
            status, body = 500, _body("SandboxError", "sandbox-failed", str(error))
        case _:
            raise error
    return Response(body, status, headers, "application/json")


def refusal(error: HTTPException, hint: str | None = None) -> RequestError:
    code = responses.get(error.status_code, "refused").lower().replace(" ", "-")
    return RequestError(error.status_code, code, str(error.detail), hint, error.headers)


def _body(kind: str, code: str, message: str, hint: str | None = None, span: Span | None = None) -> bytes:
    error = {"kind": kind, "code": code, "message": message, "hint": hint, "span": span and asdict(span)}
    return json.dumps({"error": error}, separators=(",", ":")).encode()


FAILURES: dict[int | str, dict[str, Any]] = {
    status: {"model": Failure, "description": description}
    for status, description in {
        400: "The body is not JSON, or nests too deeply.",
        401: "The server has a token, and the request does not bear it.",
        403: "The server has no token, and the Host header is not loopback.",
        408: "The body came too slowly.",
        413: "The body is too large, or has too many rows or parts, or its schemas, constants or formulas do.",
        415: "The body is not plain application/json.",
        422: "The formula is a mistake, failed or passed a limit; or the JSON or a schema has the wrong shape.",
        500: "The sandbox failed during the job.",
        503: "The server is too busy or is stopping, or the sandbox is unavailable.",
    }.items()
}
FAILURES[503]["headers"] = {
    "Retry-After": {"description": "Seconds to wait, when the server is too busy.", "schema": {"type": "integer"}}
}
