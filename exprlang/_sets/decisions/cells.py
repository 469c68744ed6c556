"""Reads a table's cells, as text or as Python's values. Equal texts are read once, and no formula is compiled here."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from datetime import time
from decimal import Decimal
from enum import Enum
from typing import Any

from exprlang._api.environment import Environment
from exprlang._core.budget import UNLIMITED, Budget
from exprlang._core.errors import FormulaError, InvalidFormula
from exprlang._core.errors.exceptions import UnsupportedValue
from exprlang._core.errors.quoting import did_you_mean, quoted, shorten
from exprlang._core.values import CONTAINERS, describe, plain
from exprlang._library.copying import detach
from exprlang._pipeline import check_text
from exprlang._sets.decisions.definition import Definition
from exprlang._sets.decisions.scale import NAN, Scale
from exprlang._syntax.cells.reading import ANYTHING, Computed, Condition, read_condition, read_result

OnMistake = Callable[[FormulaError, int | None, int], None]
"""Hears of a mistake, with its row and its column. A heading has no row."""

UNREAD = Condition(((("=", Computed("")),),))
"""Stands for a cell with a mistake, which may have been meant for any value."""


class Cells:
    """`conditions` and `results` have a list for each column."""

    def __init__(self, given: Definition, env: Environment, on_mistake: OnMistake) -> None:
        self._limits, self._decimal = env._limits, env._decimal
        self.scale = Scale(decimal=env._decimal, zone=env._zone)
        self.computed: dict[tuple[str, int], int] = {}
        """Each formula's text and column, with the first row that has it."""
        self._on_mistake = on_mistake
        columns = [list(each) for each in zip(*given.rows, strict=True)] or [[] for _ in given.inputs + given.outputs]
        self.priorities = {name: list(map(self._setting, values)) for name, values in given.priorities.items()}
        self.defaults = given.defaults and {name: self._setting(given.defaults.get(name)) for name in given.outputs}
        count = len(given.inputs)
        self.conditions = [self._column(columns[at], at, self._condition, UNREAD) for at in range(count)]
        self.results = [self._column(columns[at], at, self._result, Computed("")) for at in range(count, len(columns))]
        rows = tuple(zip(*columns, strict=True))  # With copies of what the host could change.
        self.definition = replace(given, rows=rows, priorities=self.priorities, defaults=self.defaults)
        self._ranks = {
            name: {self._identity(value): rank for rank, value in reversed(list(enumerate(values)))}
            for name, values in self.priorities.items()
        }
        for column, (name, results) in enumerate(zip(given.outputs, self.results, strict=True), count):
            for row, value in enumerate(results) if self.constrains(name) else ():
                if type(value) is not Computed and (problem := self.problem_with(name, value)):
                    on_mistake(InvalidFormula(problem[0], code="bad-cell", hint=problem[1]), row, column)
                    results[row] = Computed("")
        del self._on_mistake

    def constrains(self, output: str) -> bool:
        return output in self._ranks or self.definition.traits.is_totalling

    def problem_with(self, output: str, value: Any) -> tuple[str, str] | None:
        """What keeps the policy from using this value of an output, and a hint."""
        policy = self.definition.policy
        if value is None:
            return None
        if output in self._ranks and self._identity(value) not in self._ranks[output]:
            texts = [each for each in self.priorities[output] if type(each) is str]
            hint = (did_you_mean(value, texts) if type(value) is str else None) or "add it to them"
            return f"{shown(value)} is not among the priorities of `{shorten(output)}`", hint
        kind = self.scale.key(value)[0]
        is_usable = kind is float if policy == "sum" else kind not in (object, bool, NAN[0])
        if self.definition.traits.is_totalling and not is_usable:
            return f'the policy "{policy}" cannot use {describe(value)}', "give a number, or leave the cell empty"
        return None

    def rank(self, outputs: Mapping[str, Any]) -> list[int]:
        """Lower is better, and a blank that is not listed comes last."""
        return [
            ranks.get(self._identity(outputs[name]), len(self.priorities[name])) for name, ranks in self._ranks.items()
        ]

    def _identity(self, value: Any) -> object:
        kind, key = self.scale.key(value)
        return kind, repr(key) if kind is object else key

    def _column(self, cells: list[Any], column: int, read: Callable[[Any], Any], unread: object) -> list[Any]:
        found: list[Any] = []
        known: dict[str, Any] = {}
        for row, cell in enumerate(cells):
            if type(cell) is str and cell in known:
                found.append(known[cell])
                continue
            try:
                if type(cell) is not str:
                    cell = cells[row] = self._given(cell)
                meaning = read(cell)
            except FormulaError as error:
                self._on_mistake(error, row, column)
                found.append(unread)
                continue
            found.append(meaning)
            if type(cell) is str:
                known[cell] = meaning
                for formula in _formulas_in(meaning):
                    self.computed.setdefault((formula.text, column), row)
        return found

    def _condition(self, cell: Any) -> Condition:
        if type(cell) is str:
            check_text(cell, self._limits)
            return read_condition(cell.strip(), decimal=self._decimal)
        if cell is None:
            return ANYTHING
        values = cell if type(cell) in (list, tuple) else [cell]
        for value in values:
            if type(value) in CONTAINERS or (type(value) is time and value.tzinfo) or self.scale.key(value) is NAN:
                hint = "give a value, a list of values, or a test as text"
                raise InvalidFormula(f"a cell cannot test for {describe(value)} like this", code="bad-cell", hint=hint)
        return Condition(tuple([(("=", value),) for value in values]))

    def _result(self, cell: Any) -> Any:
        if type(cell) is not str:
            return self._exact(cell)
        check_text(cell, self._limits)
        return read_result(cell.strip(), decimal=self._decimal)

    def _given(self, cell: Any) -> Any:
        """A cell that is no plain text. NaN is how pandas gives an empty one."""
        if cell is None or (type(cell) is int and cell.bit_length() < 64):
            return cell
        if isinstance(cell, set | frozenset):
            return sorted(self._copied(list(cell)), key=repr)
        value = self._copied(cell)
        if type(value) is str and isinstance(cell, Enum):
            return '"{}"'.format(value.replace("\\", "\\\\").replace('"', '\\"'))
        return None if type(value) is float and value != value else value

    def _copied(self, value: Any) -> Any:
        budget = Budget(self._limits)
        try:
            return detach.body(budget, plain(value, budget))
        except UnsupportedValue as problem:
            message = f"a table cannot hold a value of type `{type(problem.value).__name__}`"
            raise InvalidFormula(message, code="bad-cell", hint=problem.hint) from None

    def _setting(self, value: Any) -> Any:
        try:
            return self._exact(self._copied(value))
        except FormulaError as error:
            raise ValueError(f"in the defaults or the priorities: {error.message}") from None

    def _exact(self, value: Any) -> Any:
        if not self._decimal:
            return value
        if type(value) is dict:
            return {key: self._exact(each) for key, each in value.items()}
        if type(value) in CONTAINERS:
            return type(value)(map(self._exact, value))
        return Decimal(repr(value)) if type(value) is float else value


def fresh(value: Any) -> Any:
    """A literal of the table, as the host may have and change it."""
    return detach.body(Budget(UNLIMITED), value) if type(value) in CONTAINERS else value


def shown(value: Any) -> str:
    """As a cell would have it."""
    if type(value) is str:
        return quoted(shorten(value))
    if type(value) in (list, tuple):
        return shorten(", ".join(map(shown, value[:30])))
    return "null" if value is None else str(value).lower() if type(value) is bool else shorten(str(value))


def _formulas_in(meaning: object) -> Iterator[Computed]:
    if type(meaning) is Computed:
        yield meaning
    elif type(meaning) is Condition:
        yield from [value for option in meaning.options for _, value in option if type(value) is Computed]
