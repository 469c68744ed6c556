"""The index of a table of one block, unrolled for the commonest values. Where it gives up, a `Trial` starts afresh."""

from bisect import bisect_left
from collections.abc import Callable, Iterable
from datetime import datetime, time
from typing import Any

from exprlang._api.formula import Formula
from exprlang._core.errors import FormulaError
from exprlang._core.rows import Row
from exprlang._core.values import CONTAINERS
from exprlang._sets.bits import members
from exprlang._sets.decisions.axes import Axis
from exprlang._sets.decisions.cells import Cells
from exprlang._sets.decisions.columns import Columns, position_on
from exprlang._sets.decisions.index import Masks
from exprlang._sets.matches import Match, set_name, set_outputs
from exprlang._syntax.cells.reading import Computed

_EXACT = 2**53

Shortcut = Callable[[Row], list[Any] | Iterable[tuple[int, bool]] | None]
"""Gives the matches as a list; or else the candidates; or None, if not even those."""


def shortcut_for(cells: Cells, columns: Columns, inputs: list[Formula]) -> Shortcut | None:
    can_restart = all(each._can_be_repeated and not each._is_clocked for each in inputs)
    if len(columns.index.blocks) != 1 or not inputs or not can_restart:
        return None
    definition, fraction, doubtful = cells.definition, cells.scale.fraction, columns.doubtful
    size, policy, new = len(definition.rows), definition.policy, object.__new__
    everything, is_first, is_all = (1 << size) - 1, policy == "first", policy == "all"
    lookups = list(map(_lookup, inputs, columns.axes, columns.index.blocks[0]))
    # By a mask's length: its highest bit, and that row's name and outputs where they are known beforehand.
    bits = [0, *(1 << place for place in range(size))]
    ready: list[tuple[str, dict[str, Any]] | None] = [None] * (size + 1)
    for row, values in enumerate(zip(*cells.results, strict=True)) if policy != "count" else ():
        if row not in doubtful and {Computed, *CONTAINERS}.isdisjoint(map(type, values)):
            ready[size - row] = definition.name_of(row), dict(zip(definition.outputs, values, strict=True))
    is_empty_final = not cells.defaults and policy != "count"

    def shortcut(row: Row) -> list[Any] | Iterable[tuple[int, bool]] | None:
        mask = everything
        try:
            for read, by_value, other_text, points, on, below, otherwise in lookups:
                kind = type(value := read(row))
                if kind is str or kind is bool or value is None:
                    found = by_value.get(value, other_text)
                elif kind is int or (kind is fraction and value == value):
                    at = bisect_left(points, value)
                    found = on[at] if points[at] == value else below[at]
                else:
                    found = None
                if found is None and (found := otherwise(value)) is None:
                    return None
                mask &= found
        except (FormulaError, ArithmeticError):  # A signalling NaN cannot even be compared.
            return None
        matches: list[Any] = []
        left = mask
        while left and (known := ready[length := left.bit_length()]):
            matches.append(match := new(Match))
            set_name(match, known[0])
            set_outputs(match, known[1].copy())
            if is_first or not (left := left ^ bits[length]):
                return matches
            if not is_all:
                break
        if not mask and is_empty_final:
            return matches
        return ((each, each not in doubtful) for each in members(mask, size))

    return shortcut


def _lookup(formula: Formula, axis: Axis, masks: Masks) -> tuple[Any, ...]:
    def otherwise(value: Any) -> int | None:
        return None if (position := position_on(axis, value)) is None else masks.at(position)

    first_text, texts = axis.points.get(str, (0, []))
    by_value: dict[object, int | None] = {each: otherwise(each) for each in (None, True, False, *texts)}
    is_text_plain = str not in axis.ordered and datetime not in axis.points and time not in axis.points
    other_text = (masks.at(first_text) if texts else otherwise("")) if is_text_plain else None
    # Numbers of one type compare quickest. With infinity at the end, every number has a point at or above it.
    fraction, (first, keys) = axis.scale.fraction, axis.points.get(float, (0, []))
    points = [fraction(each) if -_EXACT < each < _EXACT else each for each in keys] + [fraction("inf")]
    below = [masks.at(first + 2 * at) for at in range(len(points))] if keys else [otherwise(0)]
    on = [masks.at(first + 2 * at + 1) for at in range(len(keys))] + below[-1:]
    return formula.evaluate, by_value, other_text, points, on, below, otherwise
