"""An expression as text.

Guards repeat their operands, so written out in full it may grow exponentially. A large part that is used again is
therefore computed once, in a *stage*: a subquery for PostgreSQL, and a lambda for DuckDB. Each stage passes on what the
later ones need.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import count
from string import Formatter
from typing import NamedTuple

from exprlang._backends.sql.expressions import SELDOM, Expr, Form, Slot

Piece = str | Slot
_Named = Mapping[str, Sequence[Piece]]

MOST_CHARACTERS, MOST_STAGES = 500_000, 400
_SLOT_CHARACTERS = 16  # This also keeps the parameters below PostgreSQL's 65,535.
_TALLEST = 40  # DuckDB takes a depth of 1,000, and each stage has two.
_SMALL, _MOST_COPIED = 2_000, 40
"""In nodes. An expression that is not small, when written out in full, has a stage for whatever would copy more."""


class TooLarge(Exception):
    pass


class _Dialect(NamedTuple):
    form: Callable[[Form], str]
    staged: Callable[[Sequence[_Named], Sequence[Piece], str], Iterator[Piece]]
    """Gets the stages, the result, and the name under which each reads the one before."""
    stage_cost: int
    """As a number of nodes that take as long."""
    floats_abort: bool


class _Measure(NamedTuple):
    size: int
    cost: int
    height: int
    stages: int
    """That must come before it."""


def _subqueries(stages: Sequence[_Named], result: Sequence[Piece], alias: str) -> Iterator[Piece]:
    yield from ("(SELECT ", *result)
    for stage in reversed(stages):
        for place, (name, pieces) in enumerate(stage.items()):
            yield from (", " if place else " FROM (SELECT ", *pieces, f" AS {name}")
    yield f" OFFSET 0) AS {alias}" * len(stages) + ")"  # Without an offset, the planner would write it all out again.


def _lambdas(stages: Sequence[_Named], result: Sequence[Piece], alias: str) -> Iterator[Piece]:
    yield "list_transform(" * len(stages) + "["
    for stage in stages:
        for place, (name, pieces) in enumerate(stage.items()):
            yield from (", " if place else "struct_pack(", f"{name} := ", *pieces)
        yield f"){']' if stage is stages[0] else ')'}, lambda {alias}: "
    yield from (*result, ")[1]")


DIALECTS = {
    "postgresql": _Dialect(lambda form: form.postgresql, _subqueries, stage_cost=70, floats_abort=True),
    "duckdb": _Dialect(lambda form: form.duckdb, _lambdas, stage_cost=120, floats_abort=False),
}


@lru_cache(maxsize=512)
def _parsed(form: str) -> tuple[tuple[str | int, ...], tuple[int, ...]]:
    """Its texts and places, and the places that most rows reach."""

    def parts(text: str) -> list[str | int]:
        pairs = ((text, None if place is None else int(place)) for text, place, _, _ in Formatter().parse(text))
        return [each for pair in pairs for each in pair if each is not None and each != ""]

    usual = (each for each in parts(form.partition(SELDOM)[0]) if isinstance(each, int))
    return tuple(parts(form.replace(SELDOM, ""))), tuple(usual)


def render(root: Expr, dialect: str, columns: Iterable[str]) -> list[Piece]:
    return _Rendering(root, DIALECTS[dialect], columns).pieces()


class _Rendering:
    def __init__(self, root: Expr, dialect: _Dialect, columns: Iterable[str]) -> None:
        self._root, self._dialect = root, dialect
        self._parts: dict[Expr, Sequence[Piece | Expr]] = {}
        """Operands come before what uses them."""
        self._usual: dict[Expr, list[Expr]] = {}
        """The operands that most rows evaluate."""
        self._gather()
        self._levels = self._lifted()
        """The stage of each part that is computed once, from 0."""
        # A name in a stage and that of a column would hide each other.
        taken = {name.lower() for name in columns}
        self._alias = next(name for place in count() if (name := f"_stage{place or ''}") not in taken)
        names = (name for place in count() if (name := f"v{place}") not in taken)
        self._names = dict(zip(self._levels, names, strict=False))
        self._room = MOST_CHARACTERS

    def _gather(self) -> None:
        pending = [self._root]
        while pending:
            if (node := pending[-1]) in self._parts:
                pending.pop()
            elif isinstance(node.form, Slot):
                self._parts[node], self._usual[node] = [node.form], []
            else:
                form, usual = _parsed(self._dialect.form(node.form))
                parts = [each if isinstance(each, str) else node.operands[each] for each in form]
                if missing := [each for each in parts if isinstance(each, Expr) and each not in self._parts]:
                    pending += reversed(missing)
                else:
                    self._parts[node], self._usual[node] = parts, [node.operands[each] for each in usual]

    def _operands(self, node: Expr) -> list[Expr]:
        return [each for each in self._parts[node] if isinstance(each, Expr)]

    def _lifted(self) -> dict[Expr, int]:
        whole: dict[Expr, int] = {}
        for node in self._parts:
            whole[node] = min(_SMALL + 1, 1 + sum(map(whole.__getitem__, self._operands(node))))
        most_copied = _MOST_COPIED if whole[self._root] > _SMALL else math.inf
        copies = Counter(operand for node in self._parts for operand in self._operands(node))
        runs = Counter([self._root])
        for node in reversed(self._parts):
            runs.update(self._usual[node] if runs[node] else ())
        levels: dict[Expr, int] = {}
        measures: dict[Expr, _Measure] = {}
        for node in self._parts:
            operands = [_Measure(0, 0, 0, 0), *map(measures.__getitem__, self._operands(node))]
            own = measures[node] = _Measure(
                size=1 + sum(each.size for each in operands),
                cost=bool(node.operands) + sum(measures[each].cost for each in self._usual[node]),
                height=1 + max(each.height for each in operands),
                stages=max(each.stages for each in operands),
            )
            is_large = own.size > 3 and (copies[node] - 1) * own.size > most_copied
            is_slow = own.cost > 1 and (runs[node] - 1) * own.cost > self._dialect.stage_cost
            if node is not self._root and (is_large or is_slow or own.height > _TALLEST):
                levels[node], measures[node] = own.stages, _Measure(1, 0, 1, own.stages + 1)
        return levels

    def pieces(self) -> list[Piece]:
        if (stages := 1 + max(self._levels.values(), default=-1)) > MOST_STAGES:
            raise TooLarge
        wanted: dict[Expr, None] = {}
        result, named = self._written(self._root, wanted), list[_Named]()
        for level in reversed(range(stages)):
            passed, wanted = wanted, {}
            write = {node: self._written if self._levels[node] == level else self._read for node in passed}
            named.append({self._names[node]: write[node](node, wanted) for node in passed})
        return list(self._dialect.staged(named[::-1], result, self._alias)) if stages else result

    def _read(self, node: Expr, wanted: dict[Expr, None]) -> list[Piece]:
        wanted[node] = None
        return [self._counted(f"{self._alias}.{self._names[node]}")]

    def _written(self, node: Expr, wanted: dict[Expr, None]) -> list[Piece]:
        """Adds to `wanted` what it reads from the stage before."""
        pieces: list[Piece] = []
        for part in self._parts[node]:
            if isinstance(part, Expr):
                pieces += (self._read if part in self._levels else self._written)(part, wanted)
            else:
                pieces.append(self._counted(part))
        return pieces

    def _counted(self, piece: Piece) -> Piece:
        self._room -= len(piece) if isinstance(piece, str) else _SLOT_CHARACTERS
        if self._room < 0:
            raise TooLarge
        return piece
