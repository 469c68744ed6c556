"""Says whether a formula runs over a frame's columns, and if not, why."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from exprlang._analysis.diagnostics import Diagnostic
from exprlang._backends.columns.evaluation import Evaluation
from exprlang._backends.columns.masks import count
from exprlang._backends.columns.parts import covered
from exprlang._core.errors import FormulaError
from exprlang._core.errors.quoting import shorten
from exprlang._core.program import Program
from exprlang._core.tree import Field, walk
from exprlang._frames.libraries import frame_of
from exprlang._frames.running import SLICE_ROWS, scope_of
from exprlang._frames.scope import Runnable

_CODE = "by-rows"
_HINT = "the rows that reach this take microseconds each; a part that is a field of its own slows nothing else"


@dataclass(frozen=True, slots=True)
class Plan:
    """`diagnostics` name each part that has no rule for the frame's columns."""

    diagnostics: tuple[Diagnostic, ...]

    @property
    def native(self) -> bool:
        """Whether every part has a rule that serves these values. Some rows may still go to the row evaluator."""
        return not self.diagnostics

    def __str__(self) -> str:
        return "\n".join(map(str, self.diagnostics)) or "ok: it runs over columns"


def plan(formula: Runnable, given: Any, now: datetime | None) -> Plan:
    frame = frame_of(given)
    if (program := formula._program) is None:
        return Plan(
            (_noted(FormulaError("it runs in the sandbox", code=_CODE, hint="a guest takes a batch of rows"), formula),)
        )
    columns, found = frame.columns(formula._reads), dict[Any, Any]()
    # With no rows, every branch is followed. With some, so is what only a call on real values shows.
    for rows in (0, min(frame.rows, SLICE_ROWS)):
        scope = scope_of(frame, columns, 0, rows)
        evaluation = Evaluation(program, scope.read, rows, now, is_last=True)
        unsure = rows - count(covered(evaluation.run(None), rows), rows)
        for node in walk(program.root):
            if isinstance(node, Field) and node.name in columns and (held := scope.sources[node.name].obstacle):
                evaluation.tab.note(node, f"column `{shorten(node.name)}` holds {held}, which is read row by row")
        if 2 * unsure > rows and not found and not evaluation.tab.obstacles:
            evaluation.tab.note(program.expression, f"its rules leave out {unsure / rows:.0%} of the first rows")
        found |= evaluation.tab.obstacles
    errors = (_located(program, problem, place.start, place.end) for place, problem in found.values())
    return Plan(tuple(sorted((_noted(each, formula) for each in errors), key=lambda each: each.span.start)))


def _located(program: Program, problem: str, start: int, end: int) -> FormulaError:
    return program.locate(FormulaError(problem, code=_CODE, hint=_HINT), start, end)


def _noted(error: FormulaError, formula: Runnable) -> Diagnostic:
    return Diagnostic._of(error, formula.source, "info")
