"""Why a rule held, or did not."""

import reprlib
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from exprlang._api.formula import FastFormula, Formula
from exprlang._core.errors import FormulaError
from exprlang._core.errors.faults import Fault
from exprlang._core.errors.quoting import printable
from exprlang._core.interpreter import Interpreter
from exprlang._core.rows import Row
from exprlang._core.tree import Call, Choice, Conditional, Field, Logic, Node, walk
from exprlang._sets.members import outcome
from exprlang._syntax.hints.wording import SHEET


@dataclass(frozen=True, slots=True)
class Verdict:
    """Whether one rule held for a row, and why."""

    name: str
    matched: bool | None
    """None if the rule failed."""
    condition: str
    """The part of `when` that decided: the first false part of an `and`, the first true part of an `or`, or all."""
    values: dict[str, Any]
    """The fields that this part read."""
    error: FormulaError | None

    def __str__(self) -> str:
        if self.error:
            return printable(f"{self.name}: failed: {self.error.message.removeprefix(f'{self.error._origin}: ')}")
        head = "matches, as this is true" if self.matched else "does not match, as this is false"
        return printable(f"{self.name}: {head}: {self._reason}")

    @property
    def _reason(self) -> str:
        values = ", ".join(f"{name} = {reprlib.repr(value)}" for name, value in self.values.items())
        return self.condition + (f" ({values})" if values else "")


def decide(when: Formula, row: Row, now: datetime | None) -> tuple[Any, str, dict[str, Any]]:
    """A condition's value or error, the part of it that decided, and the fields that this part read."""
    if not isinstance(when, FastFormula):
        return outcome(when, row, now), when.source, {name: row[name] for name in sorted(when.fields) if name in row}
    seen: dict[object, Any] = {}
    try:
        return _trace(when, row, now, seen)
    finally:
        seen.clear()  # A generator in it holds the interpreter, which holds it in turn.


def _trace(
    when: FastFormula, row: Row, now: datetime | None, seen: dict[object, Any]
) -> tuple[Any, str, dict[str, Any]]:
    program = when._accelerator.program
    try:
        value = Interpreter(program, row, now, seen.__setitem__).run()
    except FormulaError as error:
        span = error.span if error._source == when.source else None
        return error._detached(), when.source[span.start : span.end] if span else when.source, {}
    part = program.expression
    while type(value) is bool and (inner := _deciding_part(part, seen, value)):
        part = inner
    read = [node for node in walk(part) if isinstance(node, Field) and node in seen and node.name in row]
    values = {node.name: seen[node] for node in read if type(seen[node]) is not Fault}
    return value, when.source[part.start : part.end], values


def _deciding_part(node: Node, seen: dict[object, Any], truth: bool) -> Node | None:
    """The one operand that gave `node` its truth, if there is one."""
    if isinstance(node, Logic) and node.stop_at is truth:
        return [operand for operand in node.operands if operand in seen][-1]
    if isinstance(node, Call) and node.function.stops_at is truth and node.function.library == SHEET.name:
        return next((argument for argument in node.arguments if _is_alone(seen.get(argument), truth)), None)
    if isinstance(node, Conditional | Choice):
        options = node.options if isinstance(node, Choice) else (*(each for _, each in node.cases), node.otherwise)
        taken = [option for option in options if option in seen]
        # A bare TRUE or FALSE says nothing without the test that chose it.
        if len(taken) == 1 and any(isinstance(each, Field) for each in walk(taken[0])):
            return taken[0]
    return None


def _is_alone(value: Any, truth: bool) -> bool:
    """A field that is passed to AND or OR arrives as a range of one cell."""
    cell = value[0] if isinstance(value, list | tuple) and len(value) == 1 else value
    return isinstance(cell, bool | int | float) and bool(cell) is truth
