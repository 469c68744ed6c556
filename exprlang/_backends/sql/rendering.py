"""An expression as text.

Guards repeat their operands, so written out in full it may grow exponentially. A large part that is used again is
therefore computed once, in a *stage*: a subquery for PostgreSQL, and a lambda for DuckDB. Each stage passes on what the
later ones need.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import count
from string import Formatter
from typing import NamedTuple

from exprlang._backends.sql.expressions import Expr, Form, Slot

Piece = str | Slot
_Named = Mapping[str, Sequence[Piece]]

_ALIAS = "_exprlang"
"""Under which each stage reads the one before."""
MOST_CHARACTERS, MOST_STAGES = 500_000, 400
_SLOT_CHARACTERS = 16  # This also keeps the parameters below PostgreSQL's 65,535.
_TALLEST = 40  # DuckDB takes a depth of 1,000, and each stage has two.
# In nodes. A stage costs PostgreSQL about as much as so many that are repeated, and the first one more.
_MOST_REPEATED, _MOST_UNSTAGED = 40, 160


class TooLarge(Exception):
    pass


class _Dialect(NamedTuple):
    form: Callable[[Form], str]
    staged: Callable[[Sequence[_Named], Sequence[Piece]], Iterator[Piece]]
    """Gets the stages and the result."""


def _subqueries(stages: Sequence[_Named], result: Sequence[Piece]) -> Iterator[Piece]:
    yield from ("(SELECT ", *result)
    for stage in reversed(stages):
        for place, (name, pieces) in enumerate(stage.items()):
            yield from (", " if place else " FROM (SELECT ", *pieces, f" AS {name}")
    yield f" OFFSET 0) AS {_ALIAS}" * len(stages) + ")"  # Without an offset, the planner would write it all out again.


def _lambdas(stages: Sequence[_Named], result: Sequence[Piece]) -> Iterator[Piece]:
    yield "list_transform(" * len(stages) + "["
    for stage in stages:
        for place, (name, pieces) in enumerate(stage.items()):
            yield from (", " if place else "struct_pack(", f"{name} := ", *pieces)
        yield f"){']' if stage is stages[0] else ')'}, lambda {_ALIAS}: "
    yield from (*result, ")[1]")


DIALECTS = {
    "postgresql": _Dialect(lambda form: form.postgresql, _subqueries),
    "duckdb": _Dialect(lambda form: form.duckdb, _lambdas),
}


@lru_cache(maxsize=512)
def _parsed(form: str) -> tuple[str | int, ...]:
    parts = ((text, None if place is None else int(place)) for text, place, _, _ in Formatter().parse(form))
    return tuple(each for pair in parts for each in pair if each is not None and each != "")


def render(root: Expr, dialect: str) -> list[Piece]:
    return _Rendering(root, DIALECTS[dialect]).pieces()


class _Rendering:
    def __init__(self, root: Expr, dialect: _Dialect) -> None:
        self._root, self._dialect = root, dialect
        self._parts: dict[Expr, Sequence[Piece | Expr]] = {}
        """Operands come before what uses them."""
        self._gather()
        self._levels = self._lifted()
        """The stage of each part that is computed once, from 0."""
        # A name in a stage would hide a column.
        taken = {str(node.form.key).lower() for node in self._parts if isinstance(node.form, Slot)}
        names = (name for place in count() if (name := f"v{place}") not in taken)
        self._names = dict(zip(self._levels, names, strict=False))
        self._room = MOST_CHARACTERS

    def _gather(self) -> None:
        pending = [self._root]
        while pending:
            if (node := pending[-1]) in self._parts:
                pending.pop()
            elif isinstance(node.form, Slot):
                self._parts[node] = [node.form]
            else:
                form = _parsed(self._dialect.form(node.form))
                parts = [each if isinstance(each, str) else node.operands[each] for each in form]
                if missing := [each for each in parts if isinstance(each, Expr) and each not in self._parts]:
                    pending += reversed(missing)
                else:
                    self._parts[node] = parts

    def _operands(self, node: Expr) -> list[Expr]:
        return [each for each in self._parts[node] if isinstance(each, Expr)]

    def _lifted(self) -> dict[Expr, int]:
        whole: dict[Expr, int] = {}
        for node in self._parts:
            whole[node] = min(_MOST_UNSTAGED + 1, 1 + sum(map(whole.__getitem__, self._operands(node))))
        if whole[self._root] <= _MOST_UNSTAGED:
            return {}
        uses = Counter(operand for node in self._parts for operand in self._operands(node))
        levels: dict[Expr, int] = {}
        measures: dict[Expr, tuple[int, int, int]] = {}  # Its size, its height, and the stages before it.
        for node in self._parts:
            sizes, heights, stages = zip((0, 0, 0), *map(measures.__getitem__, self._operands(node)), strict=True)
            size, height, stage = 1 + sum(sizes), 1 + max(heights), max(stages)
            is_large = (uses[node] - 1) * size > _MOST_REPEATED and size > 3
            if node is not self._root and (is_large or height > _TALLEST):
                levels[node], size, height, stage = stage, 1, 1, stage + 1
            measures[node] = size, height, stage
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
        return list(self._dialect.staged(named[::-1], result)) if stages else result

    def _read(self, node: Expr, wanted: dict[Expr, None]) -> list[Piece]:
        wanted[node] = None
        return [self._counted(f"{_ALIAS}.{self._names[node]}")]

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
