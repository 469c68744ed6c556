"""The answers that an editor gets, from the service or from an app's own `authoring_app`."""

import json
from typing import Annotated

from pydantic import BeforeValidator, Field
from starlette.responses import Response

from escalate._engine import Engine
from escalate._json.documents import function_document, signature_document, suggestion_document
from escalate._service.bodies import invalid, whole
from escalate._service.settings import Settings
from exprlang import Environment, LimitExceeded

Offset = Annotated[
    int, Field(ge=0, description="The cursor, in code points from 0.", examples=[3]), BeforeValidator(whole)
]


def suggestions(evaluator: Environment | Engine, formula: str, offset: int) -> object:
    _require_within(formula, offset)
    return {"suggestions": [suggestion_document(each) for each in evaluator.complete(formula, offset)]}


def signature(evaluator: Environment | Engine, formula: str, offset: int) -> object:
    _require_within(formula, offset)
    found = evaluator.signature(formula, offset)
    return {"signature": found and signature_document(found)}


def functions(evaluator: Environment | Engine) -> object:
    return {"functions": [function_document(each) for each in evaluator.functions()]}


def answer(document: object, settings: Settings) -> Response:
    content = json.dumps(document, separators=(",", ":"), allow_nan=False).encode()
    if len(content) > settings.max_response_bytes:
        message = f"the answer takes more than {settings.max_response_bytes:,} bytes"
        raise LimitExceeded(message, code="limit-response-bytes", hint="send a shorter formula, or less data")
    return Response(content, headers={"Cache-Control": "no-store"}, media_type="application/json")


def _require_within(formula: str, offset: int) -> None:
    if offset > len(formula):
        message = f"offset: should be at most {len(formula):,}, the formula's length"
        raise invalid(message, "count code points, not UTF-16 units or bytes")
