"""POST /v1/evaluate: one formula, on one row or many."""

import copy
import time
from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated, Any, Self

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field, model_validator

from escalate._engine.formula import SandboxFormula
from escalate._json.tagged import to_json
from escalate._sandboxes import Isolation
from escalate._sandboxes.cancellation import Cancellation
from escalate._sandboxes.protocol import ISOLATION_HEADER
from escalate._sandboxes.replies import Reply
from escalate._service.bodies import invalid, parse
from escalate._service.declared import TAGS, FormulaRequest, Returns, Row
from escalate._service.errors import Failure, RequestError, formula_failure
from escalate._service.service import Service, TheService
from exprlang import FormulaError, LimitExceeded
from restricted.wire import Job

router = APIRouter()


class EvaluateRequest(FormulaRequest):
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
    body = await request.body()
    async with service.attending(request) as cancellation:
        evaluation = await service.compute(lambda: _Evaluation(service, body, cancellation))
        run = service.compute if evaluation.formula.tier == "fast" else service.wait_on_guest
        return await run(evaluation.respond)


class _Evaluation:
    """One request's work. It is also its formula's sandbox, so that all of its jobs share one deadline."""

    def __init__(self, service: Service, body: bytes, cancellation: Cancellation) -> None:
        cancellation.check()
        self._service, self._cancellation = service, cancellation
        tree, most = parse(body), service.settings.max_rows
        if isinstance(tree, dict) and isinstance(tree.get("rows"), list) and len(tree["rows"]) > most:
            raise RequestError(413, "too-large", f"there are more than {most:,} rows", "send fewer in each request")
        asked = EvaluateRequest.of(tree)
        self._ceilings = asked.ceilings(service.settings)
        self._is_single = asked.rows is None
        self._isolation: Isolation | None = None
        self._env = asked.environment(service.settings, asked.returns)
        self.formula = service.engine.using(self._env).compile(asked.formula, returns=self._env.returns)
        self._seconds = self._ceilings.timeout
        if isinstance(self.formula, SandboxFormula):
            self.formula = copy.copy(self.formula)
            self.formula._sandbox = self
        else:
            self._seconds = min(self._seconds, service.settings.fast_seconds)
        self._deadline = time.monotonic() + service.settings.fast_seconds
        rows = [asked.row or {}] if asked.rows is None else asked.rows
        self._decoded = [self._decode(index, row) for index, row in enumerate(rows)]

    def respond(self) -> Response:
        self._deadline = time.monotonic() + self._seconds
        if self._is_single:
            result = next(self._results())
            if isinstance(result, FormulaError):
                raise result
            body = result
        else:
            body = b'{"results":[%b]}' % b",".join(self._capped_results())
        headers = {ISOLATION_HEADER: self._isolation} if self._isolation else None
        return Response(body, headers=headers, media_type="application/json")

    def run(self, job: Job, cancellation: Cancellation | None = None) -> Reply:
        self._check_time()
        is_first = self._isolation is None
        job = replace(
            job,
            cpu_seconds=self._ceilings.cpu_seconds,
            memory_bytes=self._ceilings.guest_memory_bytes,
            timeout=self._seconds if is_first else max(0.001, round(self._deadline - time.monotonic(), 3)),
        )
        reply = self._service.run_job(job, self._cancellation)
        self._isolation = reply.isolation
        return reply

    def close(self) -> None:
        """The guests are the engine's."""

    def _decode(self, index: int, tree: dict[str, Any]) -> dict[str, Any] | FormulaError:
        self._cancellation.check()
        if time.monotonic() > self._deadline:
            raise RequestError(413, "too-large", "the rows take too long to read", "send fewer in each request")
        where = "row" if self._is_single else f"rows.{index}"
        try:
            return self._env.read_row(tree, where, self.formula)
        except FormulaError as error:
            return error._detached()

    def _results(self) -> Iterator[bytes | FormulaError]:
        """Raises `LimitExceeded` once the request's time is up."""
        values = self.formula.evaluate_many((row for row in self._decoded if isinstance(row, dict)), return_errors=True)
        for row in self._decoded:
            self._cancellation.check()
            outcome = next(values) if isinstance(row, dict) else row
            yield outcome if isinstance(outcome, FormulaError) else self._encode(outcome)
            if self.formula.tier == "fast":  # What a guest finished in time is still handed over.
                self._check_time()

    def _encode(self, value: object) -> bytes | FormulaError:
        try:
            line = to_json(value, self._ceilings.limits)
        except FormulaError as error:
            return error._detached()
        if len(line) > self._service.settings.max_response_bytes:
            return self._overflow()
        return b'{"value":%b}' % line

    def _capped_results(self) -> list[bytes]:
        """Once a limit on the whole request is passed, every row that is left has that error."""
        parts: list[bytes] = []
        room = self._service.settings.max_response_bytes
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
        message = f"the results take more than {self._service.settings.max_response_bytes:,} bytes"
        return LimitExceeded(message, code="limit-response-bytes", hint="send fewer rows")

    def _check_time(self) -> None:
        if time.monotonic() > self._deadline:
            message = f"the request took more than {self._seconds:g} s"
            raise LimitExceeded(message, code="limit-timeout", hint="send fewer rows")
