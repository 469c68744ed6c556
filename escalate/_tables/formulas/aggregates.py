"""Finds `=Amount/SUM(Amount)`: an aggregate that was meant for a column, but sees only its own row's cell."""

import shlex
from collections.abc import Iterator, Sequence
from itertools import repeat
from types import NoneType

from escalate._tables.definitions import Source
from escalate._tables.errors import quoted
from escalate._tables.reading import BATCH_ROWS
from exprlang import Formula
from exprlang._bridge.analysis import lone_aggregates
from exprlang._bridge.quoting import shorten
from exprlang._bridge.values import CONTAINERS, Failed


class AggregateWatch:
    """Gathers the types in a table's first rows, and then gives its warnings, once."""

    def __init__(self, formulas: Sequence[tuple[Source, Formula]] = ()) -> None:
        self._formulas = formulas
        self._types: dict[str, set[type]] = {name: set() for _, formula in formulas for name in formula._reads}
        self._rows = 0

    def add(self, rows: Sequence[dict[str, object]]) -> bool:
        """Whether enough rows are seen."""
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
