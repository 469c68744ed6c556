"""Finds `=Amount/SUM(Amount)`: an aggregate that was meant for a column, but sees only its own row's cell."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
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


@dataclass(frozen=True, slots=True)
class LoneCall:
    source: Source
    text: str
    column: str
    kind: str
    """Whether it belongs in a total or in a window."""
    formula: str
    """That of the total or the window."""
    starts: set[int] = field(default_factory=set)
    """Where the text stands in the source."""

    @property
    def problem(self) -> str:
        return f"{quoted(self.text)} sees only one row's {quoted(self.column)}, not the whole column"

    @property
    def hint(self) -> str:
        return f"for the whole column, add --{self.kind} NAME {shlex.quote(shorten(self.formula))} and use NAME here"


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

    def warnings(self) -> Iterator[LoneCall]:
        formulas, self._formulas = self._formulas, ()
        seen = {name: types - {NoneType, Failed} for name, types in self._types.items()}
        singles = {name: str in types for name, types in seen.items() if types and types.isdisjoint(CONTAINERS)}
        for source, formula in formulas:
            for kind, found in (
                ("total", lone_aggregates(formula._tree, singles)),
                ("window", _lone_lists(formula, singles)),
            ):
                calls: dict[str, LoneCall] = {}
                for call, name in found:
                    text = formula.source[call.start : call.end]
                    lone = calls.setdefault(text, LoneCall(source, text, name, kind, formula._syntax.sign + text))
                    lone.starts.add(call.start)
                yield from calls.values()


def _suspects(formula: Formula, singles: dict[str, bool]) -> list[object]:
    return [*lone_aggregates(formula._tree, singles), *_lone_lists(formula, singles)]


def _lone_lists(formula: Formula, singles: Mapping[str, bool]) -> Iterator[tuple[Call, str]]:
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
                yield call, name
