"""Finds `=Amount/SUM(Amount)`: an aggregate that was meant for a column, but sees only its own row's cell."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from itertools import repeat
from types import NoneType

from escalate._tables.definitions import Source
from escalate._tables.errors import quoted
from escalate._tables.reading import BATCH_ROWS
from exprlang import Formula
from exprlang._bridge.analysis import lone_aggregates
from exprlang._bridge.quoting import shorten
from exprlang._bridge.tree import Call, Field, Role, Shape, walk
from exprlang._bridge.values import CONTAINERS, Failed


class AggregateWatch:
    """Gathers the types in a table's first rows, and then gives its warnings, once."""

    def __init__(self, formulas: Sequence[tuple[Source, Formula]] = ()) -> None:
        self._formulas = formulas
        self._types: dict[str, set[type]] = {name: set() for _, formula in formulas for name in formula._reads}
        self._rows = 0
        worst = [dict.fromkeys(self._types, is_text) for is_text in (False, True)]
        if not any(_suspects(formula, singles) for _, formula in formulas for singles in worst):
            self._formulas = ()

    @property
    def is_watching(self) -> bool:
        return bool(self._formulas)

    def add(self, rows: Sequence[dict[str, object]]) -> bool:
        """Whether enough rows are seen."""
        rows = rows[: max(0, BATCH_ROWS - self._rows)]
        self._rows += len(rows)
        for name, types in self._types.items() if self._formulas else ():
            types.update(map(type, map(dict.get, rows, repeat(name))))
        return self._rows >= BATCH_ROWS

    def warnings(self) -> Iterator[str]:
        formulas, self._formulas = self._formulas, ()
        seen = {name: types - {NoneType, Failed} for name, types in self._types.items()}
        singles = {name: str in types for name, types in seen.items() if types and types.isdisjoint(CONTAINERS)}
        for source, formula in formulas:
            calls = {
                formula.source[call.start : call.end]: name for call, name in lone_aggregates(formula._tree, singles)
            }
            for call, name in calls.items():
                total = shlex.quote(shorten(formula._syntax.sign + call))
                problem = f"{quoted(call)} sees only one row's {quoted(name)}, not the whole column"
                yield f"warning: in {source.place}: {problem}"
                yield f"  hint: for the whole column, add --total NAME {total} and use NAME here"
            for call, name in dict(_lone_lists(formula, singles)).items():
                window = shlex.quote(shorten(formula._syntax.sign + call))
                problem = f"{quoted(call)} sees only one row's {quoted(name)}, not the whole column"
                yield f"warning: in {source.place}: {problem}"
                yield f"  hint: for the whole column, add --window NAME {window} and use NAME here"


def _suspects(formula: Formula, singles: dict[str, bool]) -> list[object]:
    return [*lone_aggregates(formula._tree, singles), *_lone_lists(formula, singles)]


def _lone_lists(formula: Formula, singles: Mapping[str, bool]) -> Iterator[tuple[str, str]]:
    """Calls such as `cumsum(net)`, which make a list of a list, each with the field that is no list."""
    for call in walk(formula._tree):
        if isinstance(call, Call) and call.function.shape is Shape.LIST and call.arguments:
            given, role = call.arguments[0], call.function.roles(0)
            while isinstance(given, Call) and given.function.implicit:
                given = given.arguments[0]
            takes_one_list = Role.ITEMS in role and not (call.function.implicit or call.function.pools(0))
            name = given.name if takes_one_list and isinstance(given, Field) else ""
            # Python goes through the letters of a text.
            if name in singles and (formula._syntax.sign or not singles[name]):
                yield formula.source[call.start : call.end], name
