"""Windows. Excel lacks these. Each takes a row or a column, and gives one as long."""

from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from types import NoneType
from typing import Any

from exprlang._core.budget import ITEM_BYTES, Budget
from exprlang._core.errors.faults import VALUE, Fault
from exprlang._core.function import Shape
from exprlang._core.parameters import Returned
from exprlang._core.types import NEVER, NONE, Type, of_kinds, union
from exprlang._library import windows
from exprlang._library.sheet import results
from exprlang._library.sheet.coercion import NUMERIC, finite, out_of_range, to_amount, to_decimal, unusable
from exprlang._library.sheet.grids import Grid
from exprlang._library.sheet.lines import FAULT, OTHER, Key, key_of
from exprlang._library.sheet.parameters import NOT_GIVEN, AmountRange, Cell, Logical, Range, Text, Whole
from exprlang._library.sheet.registry import sheet_function


def _line(items: Grid) -> Sequence[Any]:
    if not items.is_line:
        raise Fault(VALUE, "this needs one row or one column, not a table", "pick a column: CHOOSECOLS(table, 1)")
    return items.cells


def _amounts(numbers: Grid, budget: Budget) -> list[Any]:
    """As for SUM, what is no number is passed over."""
    cells = _line(numbers)
    if Fault in (kinds := set(map(type, cells))):
        raise next(cell for cell in cells if type(cell) is Fault)
    budget.spend(len(cells) * (1 + 2 * (Decimal in kinds)))
    budget.allocate(len(cells) * ITEM_BYTES * (1 + 3 * (Decimal in kinds)))
    amounts = [to_amount(cell) if type(cell) in NUMERIC else None for cell in cells]
    return [None if each is None else to_decimal(each) for each in amounts] if Decimal in kinds else amounts


def _key(cell: Any, budget: Budget) -> Key | None:
    if cell is None or (type(cell) is str and not cell):
        return None
    key = key_of(cell, budget)
    if key[0] in (FAULT, OTHER):
        raise out_of_range() if type(cell) in NUMERIC else unusable(cell, "a value to rank")
    return key


def _like(items: Type, cell: Type) -> Type:
    is_row = tuple in items.kinds and results.is_line(items)
    return results.line(cell) if is_row else results.grid(cell, flat=results.is_flat(items))


def _the_totals(numbers: Type) -> Type:
    kinds = results.cells(numbers).kinds
    return _like(numbers, of_kinds(float, *kinds & {Decimal}, *[NoneType] * (not kinds <= NUMERIC)))


def _the_shifted(items: Type, periods: Type = NEVER, fill_value: Type = NEVER) -> Type:
    return _like(items, union([results.cells(items), fill_value if fill_value.kinds else NONE]))


def _the_ranks(items: Type, *_: Type) -> Type:
    return _like(items, of_kinds(int, float, *[NoneType] * bool(results.cells(items).kinds & {str, NoneType})))


def _the_means(numbers: Type, *_: Type) -> Type:
    return _like(numbers, of_kinds(float, NoneType, *results.cells(numbers).kinds & {Decimal}))


@sheet_function(steps=10, shape=Shape.LIST, direction="given", gives=_the_totals)
def cumsum(budget: Budget, numbers: AmountRange) -> Any:
    """The running total. A blank or a text gives a blank, and the total goes on after it.

    > =CUMSUM({1,2,"",4})
    [1, 3, None, 7]

    Keywords: cumulative sum, balance, year to date
    """
    totals = windows.running_totals(_amounts(numbers, budget), 0, budget)
    if type(last := next((total for total in reversed(totals) if total is not None), None)) is float:
        finite(last)
    return replace(numbers, cells=totals)


@sheet_function(steps=6, shape=Shape.LIST, direction="given", gives=_the_shifted, omitted_is_default=True)
def shift(budget: Budget, items: Returned[Range], periods: Whole = 1, fill_value: Returned[Cell] = None) -> Any:
    """For each item, the one so many places before it, or after it for a negative number; else the value to fill with.

    > =SHIFT({10,20,30})
    [None, 10, 20]

    Keywords: previous row, next row, lag, lead, offset
    """
    return replace(items, cells=windows.shifted(_line(items), periods, fill_value, budget))


@sheet_function(steps=12, shape=Shape.LIST, direction="given", gives=_the_ranks, omitted_is_default=True)
def ranks(budget: Budget, items: Range, descending: Logical = False, ties: Text = "average") -> Any:
    """Each item's place in the order of SORT, from 1. A blank or empty text has none. Equal items get the "average",
    the "min" or the "max" of their places; "dense" leaves no gaps, and "first" goes by position.

    > =RANKS({30,10,30}, TRUE, "min")
    [1, 3, 1]

    Keywords: ranking, position, league table
    """
    cells = _line(items)
    weight = len(cells) + (sum(len(cell) for cell in cells if type(cell) is str) >> 7)
    budget.spend(weight * len(cells).bit_length() >> 2)
    budget.allocate(3 * ITEM_BYTES * weight)
    keys = [_key(cell, budget) for cell in cells]
    return replace(items, cells=windows.ranked(keys, descending, ties.lower(), budget))


@sheet_function(
    "ROLLING_MEAN", steps=20, shape=Shape.LIST, direction="given", gives=_the_means, omitted_is_default=True
)
def rolling_mean(budget: Budget, numbers: AmountRange, window: Whole, min_periods: Whole = NOT_GIVEN) -> Any:
    """The moving average of the `window` cells that end at each place. It is blank unless they hold `min_periods`
    numbers; by default, all must be.

    > =ROLLING_MEAN({1,2,6,4}, 2)
    [None, 1.5, 4, 5]

    Keywords: rolling average, smooth, trailing
    """
    least = None if min_periods is NOT_GIVEN else min_periods
    return replace(numbers, cells=windows.moving_means(_amounts(numbers, budget), window, least, budget))
