"""POST /v1/check, /v1/complete and /v1/explain. They run on the host, and none starts a guest."""

import json
from collections.abc import Callable
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field

from escalate._json.documents import analysis_document, explanation_document, suggestion_document
from escalate._service.bodies import invalid, parse
from escalate._service.declared import TAGS, FormulaRequest, Returns, Row
from escalate._service.errors import Error
from escalate._service.service import Service, TheService
from exprlang import LimitExceeded, Span

router = APIRouter()


class CheckRequest(FormulaRequest):
    returns: Returns = None


class CompleteRequest(FormulaRequest):
    offset: Annotated[int, Field(ge=0, description="The cursor, in code points from 0.", examples=[3])]


class ExplainRequest(FormulaRequest):
    row: Row = None
    returns: Returns = None


class Diagnostic(BaseModel):
    severity: Literal["error", "warning", "info"]
    code: str = Field(description="Stable, unlike the message and the hint.")
    message: str
    hint: str | None
    span: Span


class Analysis(BaseModel):
    ok: bool = Field(description="Whether no diagnostic is an error.")
    tier: Literal["fast", "sandbox"] | None = Field(description="Null if the text could not be read as a formula.")
    fields: list[str] = Field(description="Those that the formula reads.")
    type: str = Field(description="Of the result, as Python writes it.", examples=["float", "list[str]", "Any"])
    diagnostics: list[Diagnostic]


class Suggestion(BaseModel):
    label: str
    kind: Literal["field", "constant", "key", "function", "variable", "keyword"]
    insert: str = Field(description="The text to put in the place of `span`.")
    span: Span
    detail: str | None = Field(description="A type or a signature.")
    doc: str | None


class Suggestions(BaseModel):
    suggestions: list[Suggestion] = Field(description="The best first.")


class Step(BaseModel):
    """A sub-expression."""

    text: str
    span: Span
    skipped: bool
    value: Any = Field(None, description=f"Absent if there is none, or it is large. {TAGS}")
    shown: str | None = Field(None, description="The value as short text.")
    error: Error | None = None
    note: str | None = None
    omitted: int = Field(0, description="How many children are left out.")
    children: list["Step"]


class Explanation(BaseModel):
    explanation: Step


@router.post(
    "/v1/check",
    openapi_extra=CheckRequest.documented(),
    responses={200: {"model": Analysis, "description": "Also for a formula that has mistakes."}},
)
async def check(request: Request, service: TheService) -> Response:
    """Find every mistake in a formula, the fields that it reads and the type of its result."""
    return await _answer(request, service, _check)


@router.post(
    "/v1/complete",
    openapi_extra=CompleteRequest.documented(),
    responses={200: {"model": Suggestions, "description": "What could be written at the cursor."}},
)
async def complete(request: Request, service: TheService) -> Response:
    """Suggest fields, keys and functions for unfinished text."""
    return await _answer(request, service, _complete)


@router.post(
    "/v1/explain",
    openapi_extra=ExplainRequest.documented(),
    responses={200: {"model": Explanation, "description": "Also for a row on which the formula fails."}},
)
async def explain(request: Request, service: TheService) -> Response:
    """Give each sub-expression's value on one row. Of a formula that needs the sandbox, only its fields'."""
    return await _answer(request, service, _explain)


def _check(service: Service, tree: object) -> object:
    asked = CheckRequest.of(tree)
    env = asked.environment(service.settings, asked.returns)
    return analysis_document(service.engine.using(env).check(asked.formula, returns=env.returns))


def _complete(service: Service, tree: object) -> object:
    asked = CompleteRequest.of(tree)
    if asked.offset > len(asked.formula):
        message = f"offset: should be at most {len(asked.formula):,}, the formula's length"
        raise invalid(message, "count code points, not UTF-16 units or bytes")
    suggestions = asked.environment(service.settings).complete(asked.formula, asked.offset)
    return {"suggestions": [suggestion_document(each) for each in suggestions]}


def _explain(service: Service, tree: object) -> object:
    asked = ExplainRequest.of(tree)
    env = asked.environment(service.settings, asked.returns)
    formula = service.engine.using(env).compile(asked.formula, returns=env.returns)
    explanation = formula.explain(env.read_row(asked.row or {}, "row", formula))
    return {"explanation": explanation_document(explanation)}


async def _answer(request: Request, service: Service, work: Callable[[Service, object], object]) -> Response:
    body, most = await request.body(), service.settings.max_response_bytes
    async with service.attending(request) as cancellation:

        def respond() -> Response:
            cancellation.check()  # An editor abandons most of its requests.
            content = json.dumps(work(service, parse(body)), separators=(",", ":"), allow_nan=False).encode()
            if len(content) > most:
                message = f"the answer takes more than {most:,} bytes"
                raise LimitExceeded(message, code="limit-response-bytes", hint="send a shorter formula, or less data")
            return Response(content, media_type="application/json")

        return await service.compute(respond)
