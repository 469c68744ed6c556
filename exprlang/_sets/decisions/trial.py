"""One evaluation of a table on one row."""

import copy
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from datetime import datetime
from functools import partial
from typing import Any

from exprlang._api.formula import Formula
from exprlang._core.errors import EvaluationError, FormulaError
from exprlang._core.rows import Row
from exprlang._sets.decisions.cells import Cells, fresh, shown
from exprlang._sets.decisions.columns import Columns
from exprlang._sets.decisions.formulas import Formulas, with_hint_at_quotes
from exprlang._sets.decisions.policies import Hit, combine
from exprlang._sets.decisions.scale import Truth
from exprlang._sets.members import outcome
from exprlang._sets.verdicts import Verdict
from exprlang._syntax.cells.reading import ANYTHING, Computed

Outcomes = list[Hit | FormulaError]


class _Waiting(Exception):
    """The trial needs a value from the sandbox. Its arguments are the formula, and the key to keep the value under."""


class Trial:
    """Keeps each value that it computes, so that nothing is evaluated twice."""

    def __init__(self, cells: Cells, columns: Columns, formulas: Formulas, row: Row, now: datetime | None) -> None:
        self._cells, self._columns, self._formulas, self._row, self._now = cells, columns, formulas, row, now
        self._known: dict[Hashable, Any] = {}
        self._waits = False

    def run(self, candidates: Iterable[tuple[int, bool]] | None = None) -> Outcomes:
        """Under the policy "all", a row's error stands where its match would. Under any other it stands alone."""
        if candidates is None:
            candidates = self._columns.candidates([self._value(each, each) for each in self._formulas.inputs])
        policy, found = self._cells.definition.policy, Outcomes()
        for row, is_sure in candidates:
            if (truth := is_sure or self._holds(row)[0]) is False:
                continue
            found.append(result := self._hit(row) if truth is True else truth)
            if policy != "all" and isinstance(result, FormulaError):
                return [result]
            if policy == "first" or (policy == "unique" and len(found) > 1):
                break
        try:
            return combine(self._cells, found)  # type: ignore[arg-type, return-value]
        except EvaluationError as error:
            return [error._detached()._within(self._cells.definition.place())]

    def verdict(self, row: int) -> Verdict:
        definition, (truth, at) = self._cells.definition, self._holds(row)
        tested = [column for column, cells in enumerate(self._cells.conditions) if cells[row] is not ANYTHING]
        parts, values = [], dict[str, Any]()
        for column in tested if at is None else [at]:
            heading, cell = definition.inputs[column].strip(), definition.rows[row][column]
            parts.append(f"{heading} is {cell.strip() if type(cell) is str else shown(cell)}")
            operands = [each.text for _, each in self._cells.conditions[column][row].bounds() if type(each) is Computed]
            read = {heading: self._formulas.inputs[column]} | {text: self._formulas.by_text[text] for text in operands}
            values |= {text: self._known[each] for text, each in read.items() if each in self._known}
        name, condition = definition.name_of(row), " and ".join(parts) or "any input"
        if isinstance(truth, FormulaError):
            return Verdict(name, None, condition, {}, truth)
        kept = {text: value for text, value in values.items() if not isinstance(value, FormulaError)}
        return Verdict(name, truth, condition, kept, None)

    def _holds(self, row: int) -> tuple[Truth, int | None]:
        """With the column that rules it out, or else the first that fails."""
        failed: tuple[FormulaError, int] | None = None
        for column, formula in enumerate(self._formulas.inputs):
            if (condition := self._cells.conditions[column][row]) is not ANYTHING:
                kinds, value = self._columns.axes[column].points, self._value(formula, formula)
                truth = self._cells.scale.holds(condition, value, kinds, self._operand)
                if truth is False:
                    return False, column
                if truth is not True:
                    failed = failed or (truth, column)
        return (self._placed(failed[0], row, failed[1]), failed[1]) if failed else (True, None)

    def _hit(self, row: int) -> Hit | FormulaError:
        cells, outputs = self._cells, {}
        for column, (name, results) in enumerate(zip(cells.definition.outputs, cells.results, strict=True)):
            if type(value := results[row]) is not Computed:
                outputs[name] = fresh(value)
                continue
            value = outputs[name] = self._value(self._formulas.by_text[value.text], (row, column))
            if not isinstance(value, FormulaError) and cells.constrains(name):
                problem = cells.problem_with(name, value)
                value = problem and EvaluationError(problem[0], code="bad-value", hint=problem[1])
            if isinstance(value, FormulaError):
                return self._placed(value, row, len(cells.conditions) + column)
        return Hit((row,), outputs)

    def _placed(self, error: FormulaError, row: int, column: int) -> FormulaError:
        return error._within(self._cells.definition.place(row, column), again=True)

    def _operand(self, computed: Computed) -> Any:
        formula = self._formulas.by_text[computed.text]
        value = self._value(formula, formula)
        return with_hint_at_quotes(copy.copy(value), computed.text) if isinstance(value, FormulaError) else value

    def _value(self, formula: Formula, key: Hashable) -> Any:
        if key not in self._known:
            if self._waits and formula.tier != "fast":
                raise _Waiting(formula, key)
            self._known[key] = outcome(formula, self._row, self._now)
        return self._known[key]


def run_together(trials: Sequence[Trial], formulas: Formulas, now: datetime | None) -> list[Outcomes]:
    """A trial stops at a formula that needs the sandbox, and starts again once one guest has answered all that wait."""
    found: list[Outcomes] = [[] for _ in trials]
    waiting = defaultdict[Formula, list[tuple[int, Hashable]]](list)
    order = {formula: (row is not None, row or 0, column) for formula, row, column in reversed(formulas.placed)}
    earliest = partial(min, key=order.__getitem__)
    ready: Iterable[int] = range(len(trials))
    while True:
        for place in ready:
            trials[place]._waits = True
            try:
                found[place] = trials[place].run()
            except _Waiting as stop:
                waiting[stop.args[0]].append((place, stop.args[1]))
        if not waiting:
            return found
        asked = waiting.pop(formula := earliest(waiting))
        values = formula._outcomes([trials[place]._row for place, _ in asked], now)
        for (place, key), value in zip(asked, values, strict=True):
            trials[place]._known[key] = value
        ready = [place for place, _ in asked]
