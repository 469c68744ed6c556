"""Forms for the spreadsheet syntax's lookups in a constant. What an index does not settle goes to the checked call."""

import ast
import math
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from datetime import date
from decimal import Decimal
from typing import Any

from exprlang._backends.codegen.builder import SCALARS, Operand
from exprlang._backends.codegen.forms import Site, form, require
from exprlang._backends.codegen.forms.constants import TEXT_OR_WHOLE, constant_of
from exprlang._backends.codegen.pricing import Price, Unfit
from exprlang._core.budget import ITEM_BYTES, OBJECT_BYTES, UNLIMITED, Budget
from exprlang._core.values import ABSENT
from exprlang._library.shared import Shared, shared
from exprlang._library.sheet import indexes
from exprlang._library.sheet.constant_ranges import column_of, range_of
from exprlang._library.sheet.grids import ARRAYS, Grid
from exprlang._library.sheet.ordering import NUMBER
from exprlang._library.sheet.registry import OMITTED
from exprlang._library.sheet.searching import WILDCARD_MARKS
from exprlang._library.sheet.serials import serial_of

_FOUND = Price(4, ITEM_BYTES + OBJECT_BYTES)
"""The most that finding a value may cost beyond not finding it."""
_SMALLER, _EXACT, _LARGER, _WILDCARD = range(-1, 3)

_Find = Callable[[Operand], ast.expr]
"""Gives the code for a value's place, or for None."""


def _grid(operand: Operand) -> Grid:
    grid = range_of(constant_of(operand).value, Budget(UNLIMITED))
    _cells(grid.cells)
    return grid


def _line(operand: Operand) -> Shared:
    grid = _grid(operand)
    require(grid.is_line)
    return _cells(grid.cells)


def _cells(cells: Sequence[Any]) -> Shared:
    if (found := shared(cells)) is None:
        raise Unfit
    return found


def _option(site: Site, place: int, default: int) -> int:
    given = site.operands[place].constant if place < len(site.operands) else OMITTED
    require(given is OMITTED or type(given) in (bool, int))
    return default if given is OMITTED else int(given)


def _exactly(site: Site, keys: Shared, *, wildcards: bool, backwards: bool = False) -> _Find:
    def find(value: Operand) -> ast.expr:
        if value.kinds == {str}:
            require(not keys.note(indexes.has_dates))
            texts = keys.note(_without_marks if wildcards else indexes.text_places, backwards)
            return site.code("place(x.casefold())", place=texts.get, x=value)
        places = keys.note(indexes.other_places, value.kinds == {date}, backwards)
        label = hex if value.kinds == {int} else indexes.number_label
        return site.call(places.get, site.call(label, _number(site, value)))

    return find


def _without_marks(keys: Shared, backwards: bool) -> dict[str, int]:
    places = keys.note(indexes.text_places, backwards)
    plain = {text: place for text, place in places.items() if not any(mark in text for mark in WILDCARD_MARKS)}
    return places if len(plain) == len(places) else plain


def _number(site: Site, value: Operand) -> ast.expr:
    if value.kinds == {date}:
        return site.call(serial_of, value)
    require(value.kinds <= {int, float, Decimal})
    return site.call(_as_key, value) if Decimal in value.kinds else value.code


def _as_key(number: float | Decimal) -> float:
    return whole if (whole := int(number)) == number else float(number)


def _nearest(site: Site, keys: Shared, side: int, order: Callable[..., Any], detail: Any) -> _Find:
    def find(value: Operand) -> ast.expr:
        number = _number(site, value)
        require(neighbour := keys.note(_neighbour, side, order, value.kinds == {date}, detail))
        return site.call(neighbour, number)

    return find


def _neighbour(keys: Shared, side: int, order: Callable[..., Any], *details: Any) -> Callable[[Any], Any] | None:
    if (ordered := keys.note(order, *details)) is None:
        return None
    numbers = [number for kind, number in ordered.keys if kind == NUMBER]
    places = ordered.places[: len(numbers)]
    if side == _LARGER:
        search, places = bisect_left, [*places, None]
    else:
        search, places = bisect_right, [None, *places]
    return lambda number: None if number - number else places[search(numbers, number)]


def _as_match(site: Site, keys: Shared, order: int) -> _Find:
    require(order >= 0)
    return _nearest(site, keys, _SMALLER, indexes.ascending, NUMBER) if order else _exactly(site, keys, wildcards=True)


def _by_mode(site: Site, keys: Shared, match_mode: int, search_mode: int) -> _Find:
    require(match_mode in (_SMALLER, _EXACT, _LARGER, _WILDCARD))
    require(search_mode in (1, -1) or (search_mode == 2 and match_mode != _WILDCARD and keys.note(_rises)))
    if match_mode in (_SMALLER, _LARGER):
        return _nearest(site, keys, match_mode, indexes.distinct, search_mode < 0)
    return _exactly(site, keys, wildcards=match_mode == _WILDCARD, backwards=search_mode < 0)


def _rises(keys: Shared) -> bool:
    """Whether a binary search finds what any other does, as no key repeats or is out of order."""
    ordered = [keys.note(indexes.distinct, as_dates, False).places for as_dates in {False, keys.note(_has_text)}]
    return all(places == list(range(len(keys.value))) for places in ordered)


def _has_text(keys: Shared) -> bool:
    return str in map(type, keys.value)


def _are_results(cells: Shared) -> bool:
    """A call makes a fault of any other float."""
    values = cells.value.values() if type(cells.value) is dict else cells.value
    return all(math.isfinite(each) for each in values if type(each) is float)


def _lookup(site: Site, find: _Find, results: Shared | None, *, fallback: int | None = None) -> Operand:
    """`results` has the result for each place; None for the position itself."""
    builder = site.builder
    require(site.operands[0].kinds <= SCALARS and (results is None or results.note(_are_results)))
    operands = [builder.spill(each) for each in (builder.bounded(site.operands[0]), *site.operands[1:])]
    require(all(each.kinds.isdisjoint(ARRAYS) or shared(each.constant) for each in operands))
    site.pay(*operands)
    builder.spend(_FOUND)
    otherwise = site.checked(operands)
    if fallback is not None and (given := operands[fallback]).constant is not OMITTED:
        # Other kinds of value, and other floats, could make a fault instead.
        is_sure = given.kinds <= SCALARS - {float} or (given.constant is not ABSENT and given.kinds == {float})
        if is_sure and operands[0].kinds in TEXT_OR_WHOLE:
            otherwise = given.code
    template = f"otherwise if (place := find) is None else {'results[place]' if results else 'place + 1'}"
    parts = {"place": builder.code.temporary(), "find": find(operands[0]), "results": results and results.value}
    return site.observed(site.code(template, otherwise=otherwise, **parts))


@form("sheet", "MATCH")
def _match(site: Site) -> Operand:
    return _lookup(site, _as_match(site, _line(site.operands[1]), _option(site, 2, 1)), None)


@form("sheet", "XMATCH")
def _xmatch(site: Site) -> Operand:
    return _lookup(site, _by_mode(site, _line(site.operands[1]), _option(site, 2, _EXACT), _option(site, 3, 1)), None)


@form("sheet", "XLOOKUP")
def _xlookup(site: Site) -> Operand:
    keys, results = _grid(site.operands[1]), _grid(site.operands[2])
    require(keys.is_line and (keys.height, keys.width) == (results.height, results.width))
    match_mode, search_mode = _option(site, 4, _EXACT), _option(site, 5, 1)
    find = _by_mode(site, _cells(keys.cells), match_mode, search_mode)
    fallback = 3 if match_mode == _EXACT and len(site.operands) > 3 else None
    return _lookup(site, find, _cells(results.cells), fallback=fallback)


@form("sheet", "VLOOKUP")
def _vlookup(site: Site) -> Operand:
    table, column = _grid(site.operands[1]), _option(site, 2, 0)
    require(1 <= column <= table.width)
    find = _as_match(site, _cells(column_of(table, 0)), bool(_option(site, 3, 1)))
    return _lookup(site, find, _cells(column_of(table, column - 1)))


@form("sheet", "INDEX")
def _index(site: Site) -> Operand:
    table, row, *_ = site.positional(2, 3)
    grid, column = _grid(table), _option(site, 2, 1)
    require(grid.height > 1 and 1 <= column <= grid.width and (grid.width == 1 or len(site.operands) == 3))
    cells = _cells(column_of(grid, column - 1))
    if type(row.constant) is int and row.constant == 0:
        site.pay(*site.operands)
        return site.builder.literal(cells.value)
    require(row.kinds == {int} and cells.note(_are_results))
    operands = [table, site.builder.spill(site.builder.bounded(row)), *site.operands[2:]]
    site.pay(*operands)
    parts = {"cells": cells.value, "n": operands[1], "last": grid.height, "otherwise": site.checked(operands)}
    return site.observed(site.code("cells[n - 1] if 0 < n <= last else otherwise", **parts))


@form("sheet", "GET")
def _get(site: Site) -> Operand:
    record, key, *rest = site.operands
    entries = constant_of(record)
    require(type(entries.value) is dict and key.kinds in TEXT_OR_WHOLE and entries.note(_are_results))
    operands = [record, *map(site.builder.spill, (site.builder.bounded(key), *rest))]
    site.pay(*operands)
    return site.observed(site.code("a[b] if b in a else other", a=record, b=operands[1], other=site.checked(operands)))
