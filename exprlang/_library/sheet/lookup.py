"""Lookup. Text is found whatever its case, and a number never matches text that looks like it."""

from collections.abc import Sequence
from decimal import Decimal
from types import NoneType
from typing import Annotated, Any

from exprlang._core.budget import ITEM_BYTES, OBJECT_BYTES, Budget
from exprlang._core.errors.faults import NA, REF, VALUE, Fault
from exprlang._core.errors.quoting import quoted, shorten
from exprlang._core.function import Shape
from exprlang._core.parameters import Compared, Returned, Role
from exprlang._core.values import ABSENT, admit, describe
from exprlang._library import dicts
from exprlang._library.shared import shared
from exprlang._library.sheet.coercion import NUMERIC, to_amount, to_text, unusable
from exprlang._library.sheet.constant_ranges import column_of, range_of, row_of
from exprlang._library.sheet.grids import ARRAYS, Grid, array
from exprlang._library.sheet.indexes import search_in
from exprlang._library.sheet.lines import line_up
from exprlang._library.sheet.parameters import (
    NOT_GIVEN,
    Anything,
    Coercion,
    Entire,
    Logical,
    Number,
    Scalar,
    Searched,
    Whole,
)
from exprlang._library.sheet.registry import sheet_function
from exprlang._library.sheet.results import a_looked_up_cell, a_match, a_member, a_part

_SMALLER, _EXACT, _LARGER, _WILDCARD, _REGEX = _MATCH_MODES = range(-1, 4)
_FORWARDS, _BACKWARDS, _ASCENDING, _DESCENDING = _SEARCH_MODES = (1, -1, 2, -2)


def _table(value: Any, budget: Budget) -> Grid:
    if type(value) is Fault:
        raise value
    if type(value) is str:
        raise Fault(VALUE, f"the text {quoted(shorten(value))} is not a list to search", "write a field without quotes")
    return range_of(value, budget)


Table = Annotated[Grid, Coercion(_table, as_typed=frozenset({*NUMERIC, bool, NoneType, Fault}))]
"""A range for the older functions, which refuse text that is typed in."""


def _not_found(value: Any) -> Fault:
    if type(value) is str:
        shown = quoted(shorten(value))
    else:
        shown = "a blank" if value is None else to_text(value) if type(value) is bool else shorten(str(value))
    return Fault(NA, f"nothing matches {shown}", "IFNA(lookup, fallback) gives a value for this case")


def _place(budget: Budget, value: Any, cells: Sequence[Any], order: float) -> int:
    """As MATCH finds it, but from 0. A blank is looked up as 0."""
    search = search_in(budget, 0 if value is None else value, cells)
    place = search.last_not_above() if order > 0 else search.last_not_below() if order else search.wildcard()
    if place is None:
        raise _not_found(value)
    return place


def _place_by_mode(budget: Budget, value: Any, keys: Grid, match_mode: int, search_mode: int) -> int | None:
    if match_mode not in _MATCH_MODES:
        hint = "use 0 (exact), -1 (or next smaller), 1 (or next larger), 2 (wildcards) or 3 (pattern)"
        raise Fault(VALUE, "there is no such match mode", hint)
    if search_mode not in _SEARCH_MODES:
        hint = "use 1 (from the first), -1 (from the last), 2 (sorted ascending) or -2 (sorted descending)"
        raise Fault(VALUE, "there is no such search mode", hint)
    if not keys.is_line:
        raise Fault(VALUE, "the list to search must be one row or one column")
    search, backwards = search_in(budget, value, keys.cells), search_mode == _BACKWARDS
    if search_mode in (_ASCENDING, _DESCENDING):
        if match_mode in (_WILDCARD, _REGEX):
            raise Fault(VALUE, "a binary search cannot use wildcards or a pattern", "use search mode 1 or -1")
        return search.bisect(match_mode, descending=search_mode == _DESCENDING)
    if match_mode in (_SMALLER, _LARGER):
        return search.nearest(larger=match_mode == _LARGER, backwards=backwards)
    return {_EXACT: search.exact, _WILDCARD: search.wildcard, _REGEX: search.regex}[match_mode](backwards=backwards)


def _part(budget: Budget, table: Grid, row: int, column: int) -> Any:
    """A cell, counting from 1. With 0 for either, all of the rows or columns."""
    if row and column:
        return table.cells[(row - 1) * table.width + column - 1]
    if row:
        cells = table.row(row - 1)
        table = array(cells, 1, table.width) if table.firm else Grid(cells, 1, table.width, flat=table.flat)
    elif column:
        if shared(cells := column_of(table, column - 1)) and len(cells) > 1:
            return cells  # As it is, so that a search in it has an index.
        table = Grid(cells, table.height, 1, flat=True, firm=table.firm)
    budget.allocate(ITEM_BYTES * len(table.cells) + OBJECT_BYTES * (1 if table.flat else table.height))
    return table.cells[0] if len(table.cells) == 1 else table


def _beyond(count: int, what: str) -> Fault:
    return Fault(
        REF, f"the position is past the end: there {'is' if count == 1 else 'are'} {count} {what}{'s' * (count != 1)}"
    )


@sheet_function(steps=4, gives_reference=True, shape=Shape.AGGREGATE, gives=a_part)
def index(budget: Budget, table: Returned[Searched], row: Whole, column: Whole = NOT_GIVEN, area: Whole = 1) -> Any:
    """The item at a position in a list, or at a row and column of a table, counting from 1. 0 takes them all.

    > =INDEX({"a","b","c"}, 2)
    "b"
    > =INDEX({1,2;3,4}, 0, 2)
    [2, 4]

    Keywords: nth, element, pick
    """
    if column is NOT_GIVEN:
        row, column = (0, row) if table.height == 1 else (row, 0)
    if row < 0 or column < 0 or area < 1:
        raise Fault(VALUE, "a position counts from 1")
    if column > 1 and row <= 1:
        table = table.across()
    for position, count, what in (row, table.height, "row"), (column, table.width, "column"), (area, 1, "area"):
        if position > count:
            raise _beyond(count, "item" if table.flat and count == len(table.cells) != 1 else what)
    if column and not table.cells:
        raise _beyond(0, "item")
    return _part(budget, table, row, column)


@sheet_function(steps=8)
def match(budget: Budget, value: Compared[Scalar], keys: Compared[Table], match_type: Number = 1) -> int:
    """The position of a value in a list. Type 0 finds it exactly, with wildcards. Type 1 finds the last key that is
    not above it in an ascending list, and -1 the last that is not below it in a descending one.

    > =MATCH("b*", {"apple","Banana"}, 0)
    2
    > =MATCH(39, {25,38,40})
    2

    Keywords: index of, find in list, contains
    """
    if not keys.is_line:
        raise Fault(NA, "the list to search must be one row or one column")
    return _place(budget, value, keys.cells, match_type) + 1


@sheet_function(steps=8, omitted_is_default=True)
def xmatch(
    budget: Budget, value: Compared[Scalar], keys: Compared[Searched], match_mode: Whole = 0, search_mode: Whole = 1
) -> int:
    """The position of a value in a list. The modes are those of XLOOKUP.

    > =XMATCH(35, {40,10,30}, -1)
    3

    Keywords: index of, find in list, contains
    """
    if (place := _place_by_mode(budget, value, keys, match_mode, search_mode)) is None:
        raise _not_found(value)
    return place + 1


@sheet_function(steps=12, omitted_is_default=True, gives_reference=True, shape=Shape.AGGREGATE, gives=a_match)
def xlookup(
    budget: Budget,
    value: Compared[Scalar],
    keys: Compared[Searched],
    results: Returned[Searched],
    if_not_found: Anything = NOT_GIVEN,
    match_mode: Whole = 0,
    search_mode: Whole = 1,
) -> Any:
    """The item, row or column of `results` at the place where `keys` has the value. The match mode is 0 for exact,
    -1 or 1 to settle for the next smaller or larger key, 2 for wildcards, or 3 for a pattern as in REGEXTEST. The
    search mode is 1 from the first, -1 from the last, or 2 or -2 for a binary search of ascending or descending keys.

    > =XLOOKUP("de", {"AT","DE"}, {20,19})
    19
    > =XLOOKUP(7, {1,5,10}, {"small","medium","large"}, "none", 1)
    "large"

    Keywords: look up, find in table, join, price list
    """
    results, across = line_up(keys, results, "the keys and the results are not of the same length")
    if (place := _place_by_mode(budget, value, keys, match_mode, search_mode)) is None:
        return _not_found(value) if if_not_found is NOT_GIVEN else if_not_found
    return _part(budget, results, 0, place + 1) if across else _part(budget, results, place + 1, 0)


def _require_line(position: int, what: str) -> None:
    if position < 1:
        raise Fault(VALUE, f"the {what} counts from 1")


@sheet_function(steps=8, gives_reference=True, shape=Shape.AGGREGATE)
def vlookup(
    budget: Budget,
    value: Compared[Scalar],
    table: Returned[Compared[Table]],
    column: Whole,
    approximate: Logical = True,
) -> Any:
    """Finds a row by its first cell, and gives its cell in `column`. The first cells must ascend, and the last that
    is not above the value is taken; with FALSE, the value is found exactly, in any order and with wildcards.

    > =VLOOKUP(75, {0,"fail";50,"pass";80,"merit"}, 2)
    "pass"
    > =VLOOKUP(75, {0,"fail";50,"pass";80,"merit"}, 2, FALSE)
    error #N/A

    Keywords: look up, find in table, join, price list
    """
    _require_line(column, "column")
    if column > 1 and table.cells:
        table = table.across()
    place = _place(budget, value, column_of(table, 0), approximate)
    if column > table.width:
        raise _beyond(table.width, "column")
    return _part(budget, table, place + 1, column)


@sheet_function(steps=8, gives_reference=True, shape=Shape.AGGREGATE)
def hlookup(
    budget: Budget, value: Compared[Scalar], table: Returned[Compared[Table]], row: Whole, approximate: Logical = True
) -> Any:
    """Like VLOOKUP, but finds a column by its top cell, and gives its cell in `row`.

    > =HLOOKUP("b", {"a","b";1,2}, 2, FALSE)
    2

    Keywords: look up, find in table, join, price list
    """
    _require_line(row, "row")
    if row == 1:
        table = table.across()
    place = _place(budget, value, row_of(table, 0), approximate)
    if row > table.height:
        raise _beyond(table.height, "row")
    return table.cells[(row - 1) * table.width + place]


@sheet_function(steps=8, gives_reference=True, shape=Shape.AGGREGATE, gives=a_looked_up_cell)
def lookup(
    budget: Budget, value: Compared[Scalar], keys: Compared[Searched], results: Returned[Searched] = NOT_GIVEN
) -> Any:
    """The result for the last of the ascending keys that is not above the value. A table on its own has the keys in
    its first column and the results in its last; or in its first and last rows, if it is wider than it is tall.

    > =LOOKUP(7, {1,5,10}, {"small","medium","large"})
    "medium"

    Keywords: look up, find in table, join, price list
    """
    line, count = (row_of, keys.height) if keys.width > keys.height else (column_of, keys.width)
    if results is not NOT_GIVEN and not results.is_line:
        raise Fault(NA, "the results must be one row or one column")
    place = _place(budget, value, line(keys, 0), 1)
    cells = line(keys, count - 1) if results is NOT_GIVEN else results.cells
    if place >= len(cells):
        raise Fault(NA, "there are fewer results than keys")
    return cells[place]


@sheet_function(steps=4, gives_reference=True, shape=Shape.SCALAR, gives=a_member)
def get(
    budget: Budget, record: Returned[Entire], key: Annotated[Scalar, Role.KEY], if_not_found: Anything = NOT_GIVEN
) -> Any:
    """What a dict has for a key, as in GET(Rates, Country). As in a path, the key's case counts. A blank has no keys.

    > =GET(BLANK(), "DE", 0)
    0

    Keywords: lookup, nested, property, json, default
    """
    if type(record) is Fault:
        raise record
    if record is not None and type(record) is not dict:
        kind = "a list" if type(record) in ARRAYS else describe(record)
        raise Fault.wrong_type(f"GET needs a dict, not {kind}", "to search a list, use XLOOKUP")
    if type(key) is dict:
        raise unusable(key, "a key")
    if type(key) in (float, Decimal):
        key = to_amount(key)  # NaN and infinity are #NUM!, as everywhere.
    if (found := dicts.lookup(record or {}, key, budget)) is not ABSENT:
        return admit(found, budget)
    return _not_found(key) if if_not_found is NOT_GIVEN else if_not_found
