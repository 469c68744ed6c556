"""Explains one formula on one row, from the values that a run gave the page. So it starts no guest."""

from typing import Annotated

from pydantic import Field
from starlette.responses import Response

from escalate._json.documents import explanation_document
from escalate._json.tagged import from_json
from escalate._service.assistance import answer
from escalate._service.bodies import Body, invalid, parse
from escalate._service.desk import Desk
from escalate._service.playground.uploads import MOST_COLUMNS
from escalate._service.playground.work import MOST_FORMULAS, Language
from exprlang import EvaluationError
from exprlang._bridge.quoting import shorten
from exprlang._bridge.values import Failed


class Fault(Body):
    code: str
    message: str
    hint: str | None = None


class Given(Body):
    name: str
    value: str | Fault
    """Tagged JSON, or how the cell or the field failed."""

    def read(self) -> object:
        if isinstance(self.value, Fault):
            return Failed(EvaluationError(self.value.message, code=self.value.code, hint=self.value.hint))
        try:
            return from_json(self.value)
        except ValueError as error:
            raise invalid(f"row: the value of {shorten(self.name)!r} is not tagged JSON: {error}") from None


class ExplainRequest(Language):
    formula: str
    row: Annotated[list[Given], Field(max_length=2 * MOST_COLUMNS + MOST_FORMULAS, fail_fast=True)]


def explain(desk: Desk, body: bytes) -> Response:
    asked = ExplainRequest.of(parse(body))
    row = {each.name: each.read() for each in asked.row}
    formula = asked.engine(desk)._replace(fields=list(row)).compile(asked.formula)
    return answer({"explanation": explanation_document(formula.explain(row))}, desk.settings)
