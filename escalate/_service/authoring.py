"""The routes that help an author. None starts a guest."""

from typing import Any, Literal

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field

from escalate._json.documents import analysis_document, explanation_document
from escalate._service import assistance
from escalate._service.bodies import parse
from escalate._service.declared import TAGS, FormulaRequest, Returns, Row
from escalate._service.desk import Desk
from escalate._service.errors import Error
from escalate._service.service import TheService
from exprlang import Span

router = APIRouter()


class CheckRequest(FormulaRequest):
    returns: Returns = None


class CursorRequest(CheckRequest):
    offset: assistance.Offset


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


class Signature(BaseModel):
    name: str
    usage: str
    parameters: list[str] = Field(description="Each as it stands in `usage`.")
    active: int | None = Field(description="The place in `parameters` of the one at the cursor.")
    description: str


class SignatureHelp(BaseModel):
    signature: Signature | None = Field(description="Null outside a call of a known function.")


class Function(BaseModel):
    name: str
    syntax: Literal["python", "sheet"]
    family: str
    usage: str
    description: str
    examples: list[tuple[str, str]] = Field(description="Each is a formula and its result.")
    keywords: list[str] = Field(description="Other words that an author may search by.")


class Functions(BaseModel):
    functions: list[Function]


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
    return await service.work(request, _check)


@router.post(
    "/v1/complete",
    openapi_extra=CursorRequest.documented(),
    responses={200: {"model": Suggestions, "description": "What could be written at the cursor."}},
)
async def complete(request: Request, service: TheService) -> Response:
    """Suggest fields, keys and functions for unfinished text."""
    return await service.work(request, _complete)


@router.post(
    "/v1/signature",
    openapi_extra=CursorRequest.documented(),
    responses={200: {"model": SignatureHelp, "description": "The call that the cursor is in."}},
)
async def signature(request: Request, service: TheService) -> Response:
    """Give the function and the parameter at the cursor, in unfinished text."""
    return await service.work(request, _signature)


@router.get("/v1/functions", responses={200: {"model": Functions, "description": "Those of both syntaxes."}})
async def functions(request: Request, service: TheService) -> Response:
    """List the built-in functions."""
    return await service.work(request, _functions)


@router.post(
    "/v1/explain",
    openapi_extra=ExplainRequest.documented(),
    responses={200: {"model": Explanation, "description": "Also for a row on which the formula fails."}},
)
async def explain(request: Request, service: TheService) -> Response:
    """Give each sub-expression's value on one row. Of a formula that needs the sandbox, only its fields'."""
    return await service.work(request, _explain)


def _check(desk: Desk, body: bytes) -> Response:
    asked = CheckRequest.of(parse(body))
    env = asked.environment(desk.settings, asked.returns)
    analysis = desk.engine.using(env).check(asked.formula, returns=env.returns)
    return assistance.answer(analysis_document(analysis), desk.settings)


def _complete(desk: Desk, body: bytes) -> Response:
    asked = CursorRequest.of(parse(body))
    found = assistance.suggestions(asked.environment(desk.settings), asked.formula, asked.offset)
    return assistance.answer(found, desk.settings)


def _signature(desk: Desk, body: bytes) -> Response:
    asked = CursorRequest.of(parse(body))
    found = assistance.signature(asked.environment(desk.settings), asked.formula, asked.offset)
    return assistance.answer(found, desk.settings)


def _functions(desk: Desk, _body: bytes) -> Response:
    return assistance.answer(assistance.functions(desk.engine), desk.settings)


def _explain(desk: Desk, body: bytes) -> Response:
    asked = ExplainRequest.of(parse(body))
    env = asked.environment(desk.settings, asked.returns)
    formula = desk.engine.using(env).compile(asked.formula, returns=env.returns)
    explanation = formula.explain(env.read_row(asked.row or {}, "row", formula))
    return assistance.answer({"explanation": explanation_document(explanation)}, desk.settings)
