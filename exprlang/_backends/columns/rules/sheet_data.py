"""Paths into structs, fields as cells, and lookups in constants."""

from collections.abc import Iterable, Sequence
from types import NoneType

import polars as pl

from exprlang._backends.columns.parts import Column, Part, constant, of, restricted
from exprlang._backends.columns.rules import ByValue, Site, fixed, require, rule
from exprlang._backends.columns.rules.numbers import as_float
from exprlang._backends.columns.rules.python_data import member
from exprlang._core.errors.faults import Fault
from exprlang._core.function import Variant
from exprlang._library.sheet.boundary import AsCell, Step
from exprlang._library.sheet.coercion import NUMERIC, to_number
from exprlang._library.sheet.grids import ARRAYS

_MOST_STEPS = 16
_TOTALS = "COUNTIF COUNTIFS SUMIF SUMIFS AVERAGEIF AVERAGEIFS MINIFS MAXIFS"
_MATCH_MODES = {"sheet.XMATCH": 2, "sheet.XLOOKUP": 4}
_LARGEST_KEY, _APART = 1e14, 1e-12


def _between_keys(site: Site, arguments: Sequence[Column]) -> Sequence[Column]:
    """A search cannot tell apart the numbers that lie between the same two of a table, so one stands for them all."""
    sought, searched, *_ = arguments
    modes = arguments[_MATCH_MODES.get(site.function.id, len(arguments)) :][:1]
    is_by_order = all(part.is_constant and part.value in (0, 1, -1) for mode in modes for part in mode)
    if not is_by_order or len(searched) != 1 or not searched[0].is_constant or type(searched[0].value) not in ARRAYS:
        return arguments
    if not any(part.kind in (int, float) and part.vector for part in sought) or len(searched[0].value) > site.rows:
        return arguments
    cells = (cell for row in searched[0].value for cell in (row if type(row) in ARRAYS else [row]))
    try:
        keys = {to_number(cell) for cell in cells if type(cell) in NUMERIC or cell is None}
    except Fault:
        return arguments
    edges = pl.Series(sorted({key for key in keys if abs(key) < _LARGEST_KEY} | {-_LARGEST_KEY, _LARGEST_KEY}))
    return [[each for part in sought for each in _snapped(part, edges)], *arguments[1:]]


def _snapped(sought: Part, edges: pl.Series) -> list[Part]:
    if sought.kind not in (int, float) or sought.is_constant:
        return [sought]
    numbers = as_float(sought).raw
    above = edges.search_sorted(numbers).clip(1, len(edges) - 1)
    low, high = edges.gather(above - 1), edges.gather(above)
    is_inside = (numbers - low > low.abs() * _APART) & (high - numbers > high.abs() * _APART) & numbers.is_finite()
    return restricted([of(float, (low + high) * 0.5, is_inside), sought.at(None).only(~is_inside)], sought.where)


@rule("sheet", "XLOOKUP VLOOKUP HLOOKUP LOOKUP MATCH XMATCH", takes_faults=True, simplify=_between_keys)
@rule("sheet", f"INDEX GET {_TOTALS}", Variant.USUAL, Variant.DECIMAL, takes_faults=True)
def _look_up(site: Site, *arguments: Part) -> Part:
    require(all(each.kind is not dict for each in arguments))
    raise ByValue


@rule("sheet", "as_cell", takes_faults=True, is_light=True)
def _as_cell(site: Site, value: Part) -> Part:
    require(isinstance(site.function, AsCell) and value.kind in site.function.unchanged)
    return value.at(None)


@rule("sheet", "follow", takes_faults=True)
def _follow(site: Site, value: Part, step: Part) -> Iterable[Part]:
    require(fixed(step, object).rest.count(".") < _MOST_STEPS)
    return _followed(value.at(None), step.value)


def _followed(value: Part, step: Step | None) -> list[Part]:
    if step is None or value.kind is NoneType:
        return [value]
    require(value.kind is dict)
    if step.following and (found := member(value, step.rest)) is not None:
        return restricted(found, value.where)
    if (found := member(value, step.key)) is None:
        require(step.optional)
        return [constant(None, value.where)]
    return [each for part in restricted(found, value.where) for each in _followed(part, step.following)]
