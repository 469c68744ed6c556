"""Carries a formula's new name into those that use it."""

from typing import Annotated

from pydantic import Field
from starlette.responses import Response

from escalate._engine import Engine
from escalate._service.assistance import answer
from escalate._service.bodies import parse
from escalate._service.desk import Desk
from escalate._service.playground.work import MOST_FORMULAS, Language, Name
from exprlang import FormulaError


class RenameRequest(Language):
    formulas: Annotated[list[str], Field(max_length=MOST_FORMULAS, fail_fast=True)]
    old: Annotated[Name, Field(min_length=1)]
    new: Annotated[Name, Field(min_length=1)]


def rename(desk: Desk, body: bytes) -> Response:
    asked = RenameRequest.of(parse(body))
    engine = asked.engine(desk)
    return answer({"formulas": [_renamed(engine, each, asked) for each in asked.formulas]}, desk.settings)


def _renamed(engine: Engine, formula: str, asked: RenameRequest) -> str:
    try:
        return engine.rename(formula, asked.old, asked.new)
    except FormulaError:  # It stays as it is, and its check then points at the old name.
        return formula
