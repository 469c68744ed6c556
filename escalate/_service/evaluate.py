"""POST /v1/evaluate: one formula, on one row or many."""

import math
import time
from collections.abc import Iterator
from typing import Annotated, Any, Self

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, ConfigDict, Field, model_validator

from escalate._json.tagged import to_json
from escalate._sandboxes.protocol import ISOLATION_HEADER
from escalate._service.bodies import invalid, parse
from escalate._service.declared import TAGS, FormulaRequest, Returns, Row
from escalate._service.desk import Desk, too_slow
from escalate._service.errors import Failure, RequestError, formula_failure
from escalate._service.service import TheService
from exprlang import FormulaError, LimitExceeded

router = APIRouter()

_BOTH: dict[str, Any] = {
    "required": ["row", "rows"],
    "properties": {"row": {"type": "object"}, "rows": {"type": "array"}},
}


class EvaluateRequest(FormulaRequest):
    model_config = ConfigDict(json_schema_extra={"not": _BOTH})

    row: Row = None
    rows: Annotated[list[dict[str, Any]], Field(fail_fast=True)] | None = Field(None, description="Instead of `row`.")
    returns: Returns = None

    @model_validator(mode="after")
    def _refuse_both(self) -> Self:
        if self.row is not None and self.rows is not None:
            raise invalid("the request has both `row` and `rows`", "send one of them")
        return self


class Value(BaseModel):
    value: Any = Field(description=TAGS)


class Results(BaseModel):
    results: list[Value | Failure] = Field(description="One for each row, in order.")


@router.post(
    "/v1/evaluate",
    openapi_extra=EvaluateRequest.documented(),
    responses={200: {"model": Value | Results, "description": "A value for `row`, or a result for each of `rows`."}},
)
async def evaluate(request: Request, service: TheService) -> Response:
    """Evaluate a formula. With `rows`, a row that fails has an error in its place, and the status is still 200."""
    return await service.work(request, _evaluate)


def _evaluate(desk: Desk, body: bytes) -> Response:
    return _Evaluation(desk, body).respond()


class _Evaluation:
    """The fast tier is timed in CPU time, so that other requests do not use up this one's."""

    def __init__(self, desk: Desk, body: bytes) -> None:
        self._desk, self._settings = desk, desk.settings
        tree, most = parse(body), desk.settings.max_rows
        if isinstance(tree, dict) and isinstance(tree.get("rows"), list) and len(tree["rows"]) > most:
            raise RequestError(413, "too-large", f"there are more than {most:,} rows", "send fewer in each request")
        asked = EvaluateRequest.of(tree)
        desk.ceilings = asked.ceilings(desk.settings)
        self._is_single = asked.rows is None
        self._env = asked.environment(desk.settings, asked.returns)
        self._formula = desk.engine.using(self._env).compile(asked.formula, returns=self._env.returns)
        deadline = time.process_time() + desk.settings.fast_seconds
        rows = [asked.row or {}] if asked.rows is None else asked.rows
        self._decoded = [self._decode(index, row, deadline) for index, row in enumerate(rows)]

    def respond(self) -> Response:
        if self._is_single:
            result = next(self._results())
            if isinstance(result, FormulaError):
                raise result
            body = result
        else:
            body = b'{"results":[%b]}' % b",".join(self._capped_results())
        headers = {ISOLATION_HEADER: self._desk.isolation} if self._desk.isolation else None
        return Response(body, headers=headers, media_type="application/json")

    def _decode(self, index: int, tree: dict[str, Any], deadline: float) -> dict[str, Any] | FormulaError:
        if self._desk.cpu_time > deadline:
            raise RequestError(413, "too-large", "the rows take too long to read", "send fewer in each request")
        where = "row" if self._is_single else f"rows.{index}"
        try:
            return self._env.read_row(tree, where, self._formula)
        except FormulaError as error:
            return error._detached()

    def _results(self) -> Iterator[bytes | FormulaError]:
        """Raises `LimitExceeded` once the request's time is up."""
        seconds = min(self._desk.ceilings.timeout, self._settings.fast_seconds)
        deadline = time.process_time() + seconds if self._formula.tier == "fast" else math.inf
        rows = (row for row in self._decoded if isinstance(row, dict))
        values = self._formula.evaluate_many(rows, return_errors=True)
        for row in self._decoded:
            outcome = next(values) if isinstance(row, dict) else row
            yield outcome if isinstance(outcome, FormulaError) else self._encode(outcome)
            if self._desk.cpu_time > deadline:
                raise too_slow(seconds)

    def _encode(self, value: object) -> bytes | FormulaError:
        try:
            line = to_json(value, self._desk.ceilings.limits)
        except FormulaError as error:
            return error._detached()
        if len(line) > self._settings.max_response_bytes:
            return self._overflow()
        return b'{"value":%b}' % line

    def _capped_results(self) -> list[bytes]:
        """Once a limit on the whole request is passed, every row that is left has that error."""
        parts: list[bytes] = []
        room = self._settings.max_response_bytes
        try:
            for result in self._results():
                part = formula_failure(result) if isinstance(result, FormulaError) else result
                if (room := room - len(part)) < 0:
                    raise self._overflow()
                parts.append(part)
        except LimitExceeded as error:
            parts += [formula_failure(error)] * (len(self._decoded) - len(parts))
        return parts

    def _overflow(self) -> LimitExceeded:
        message = f"the results take more than {self._settings.max_response_bytes:,} bytes"
        return LimitExceeded(message, code="limit-response-bytes", hint="send fewer rows")
