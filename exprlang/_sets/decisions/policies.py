"""What each policy makes of the rows that match."""

from collections.abc import Callable, Sequence
from decimal import Decimal, localcontext
from math import fsum
from typing import Any, NamedTuple

from exprlang._core.errors import EvaluationError
from exprlang._core.errors.quoting import shorten
from exprlang._core.values import DECIMALS, describe
from exprlang._sets.decisions.cells import Cells, fresh

_MOST_NAMED = 10


class Hit(NamedTuple):
    rows: Sequence[int]
    """Those that made it: none for the defaults, and several for a total."""
    outputs: dict[str, Any]


def combine(cells: Cells, hits: list[Hit]) -> list[Hit]:
    """Raises an `EvaluationError` where the policy is broken."""
    policy = cells.definition.policy
    if not hits and cells.defaults:
        return [Hit((), {name: fresh(value) for name, value in cells.defaults.items()})]
    return _POLICIES[policy](cells, hits) if hits or policy == "count" else []


def name_of(cells: Cells, hit: Hit) -> str:
    names = ", ".join(map(cells.definition.name_of, hit.rows[:_MOST_NAMED])) or "default"
    return f"{names} and {more:,} more" if (more := len(hit.rows) - _MOST_NAMED) > 0 else names


def are_same(cells: Cells, one: Any, other: Any) -> bool:
    return cells.scale.key(one) == cells.scale.key(other)


def _unique(cells: Cells, hits: list[Hit]) -> list[Hit]:
    if len(hits) > 1:
        raise _broken(cells, hits[0], hits[1], 'both match, but the policy "unique" allows only one')
    return hits


def _any(cells: Cells, hits: list[Hit]) -> list[Hit]:
    for hit in hits[1:]:
        for name, value in hit.outputs.items():
            if not are_same(cells, value, hits[0].outputs[name]):
                problem = f'both match but differ in `{shorten(name)}`, which the policy "any" forbids'
                raise _broken(cells, hits[0], hit, problem)
    return hits[:1]


def _broken(cells: Cells, one: Hit, other: Hit, problem: str) -> EvaluationError:
    rows = " and ".join(cells.definition.label_of(hit.rows[0]) for hit in (one, other))
    return EvaluationError(f"{rows} {problem}", code="overlap", hint='narrow one of them, or use the policy "first"')


def _ranked(cells: Cells, hits: list[Hit]) -> list[Hit]:
    return sorted(hits, key=lambda hit: cells.rank(hit.outputs))


def _sum(cells: Cells, hits: list[Hit]) -> list[Hit]:
    def total(name: str) -> Any:
        numbers = [value for hit in hits if (value := hit.outputs[name]) is not None]
        kinds = set(map(type, numbers))
        if Decimal in kinds:
            with localcontext(DECIMALS):
                return sum(Decimal(repr(each)) if type(each) is float else each for each in numbers)
        return fsum(numbers) if float in kinds else sum(numbers) if numbers else None

    try:
        return [Hit([hit.rows[0] for hit in hits], {name: total(name) for name in cells.definition.outputs})]
    except (ArithmeticError, ValueError):
        raise EvaluationError("the sum is out of range", code="overflow") from None


def _extreme(choose: Callable[..., Hit]) -> Callable[[Cells, list[Hit]], list[Hit]]:
    def apply(cells: Cells, hits: list[Hit]) -> list[Hit]:
        winners = {name: _winner(cells, hits, name, choose) for name in cells.definition.outputs}
        rows = sorted({hit.rows[0] for hit in winners.values()})
        return [Hit(rows, {name: hit.outputs[name] for name, hit in winners.items()})]

    return apply


def _winner(cells: Cells, hits: list[Hit], name: str, choose: Callable[..., Hit]) -> Hit:
    filled = [hit for hit in hits if hit.outputs[name] is not None] or hits[:1]
    first = filled[0].outputs[name]
    for hit in filled:
        if cells.scale.key(value := hit.outputs[name])[0] is not cells.scale.key(first)[0]:
            message = f"cannot compare {describe(first)} with {describe(value)} in `{shorten(name)}`"
            raise EvaluationError(message, code="type-mismatch", hint="give the output one type in every row")
    return choose(filled, key=lambda hit: cells.scale.key(hit.outputs[name])[1])


_POLICIES: dict[str, Callable[[Cells, list[Hit]], list[Hit]]] = {
    "first": lambda _, hits: hits,
    "unique": _unique,
    "any": _any,
    "priority": lambda cells, hits: _ranked(cells, hits)[:1],
    "all": lambda _, hits: hits,
    "output order": _ranked,
    "sum": _sum,
    "min": _extreme(min),
    "max": _extreme(max),
    "count": lambda cells, hits: [
        Hit([hit.rows[0] for hit in hits], dict.fromkeys(cells.definition.outputs, len(hits)))
    ],
}
