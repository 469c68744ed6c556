"""Windows. Each gives a list as long as its first argument, as pandas would. NaN counts as a blank."""

from collections.abc import Sequence
from datetime import timedelta
from decimal import Decimal
from types import NoneType
from typing import Any

from exprlang._core.budget import SLOT_BYTES, Budget
from exprlang._core.errors.exceptions import MIXED_NUMBERS_HINT, Mismatch
from exprlang._core.parameters import Returned, Value
from exprlang._core.types import INT, NEVER, NONE, Type, list_of, of_kinds, union
from exprlang._core.values import NUMBERS, describe
from exprlang._library import windows
from exprlang._library.python.comparison import comparable
from exprlang._library.python.parameters import Items, weigh_numbers
from exprlang._library.python.registry import builtin


def _with_blanks(items: Sequence[Any], budget: Budget) -> Sequence[Any]:
    if {float, Decimal}.isdisjoint(map(type, items)):
        return items
    budget.allocate(SLOT_BYTES * len(items))
    return [
        None if (type(item) is float and item != item) or (type(item) is Decimal and item.is_nan()) else item
        for item in items
    ]


def _require_numbers(name: str, items: Sequence[Any], budget: Budget) -> None:
    kinds = weigh_numbers(items, budget) - {NoneType}
    if not kinds <= NUMBERS:
        stray = next(item for item in items if item is not None and type(item) not in NUMBERS)
        hint = "convert the items first: [float(x) for x in items]" if type(stray) is str else None
        raise Mismatch(f"`{name}` needs numbers, but one item is {describe(stray)}", hint)
    if {float, Decimal} <= kinds:
        raise Mismatch(f"`{name}` cannot add a float to a decimal", MIXED_NUMBERS_HINT)


def _blanks_among(items: Type) -> Type:
    return NONE if items.iterated.kinds & {NoneType, float, Decimal} else NEVER


def _the_totals(items: Type) -> Type:
    kinds = items.iterated.kinds
    total = of_kinds(*kinds & {int, float, Decimal, timedelta}, *[int] * (bool in kinds))
    return list_of(union([total, _blanks_among(items)]))


def _the_shifted(items: Type, periods: Type = INT, fill_value: Type = NONE) -> Type:
    return list_of(union([items.iterated, fill_value]))


def _the_ranks(items: Type, descending: Type = NEVER, ties: Type = NEVER) -> Type:
    is_whole = ties.constant not in (None, "average")
    return list_of(union([INT if is_whole else of_kinds(int, float), _blanks_among(items)]))


def _the_means(items: Type, window: Type, min_periods: Type = NONE) -> Type:
    return list_of(of_kinds(float, NoneType, *items.iterated.kinds & {Decimal}))


@builtin(steps=6, gives=_the_totals, only_called=True)
def cumsum(budget: Budget, items: Items) -> list[Any]:
    """The running total of numbers or durations. A blank stays blank, and the total goes on after it.

    > cumsum([1, 2, None, 4])
    [1, 3, None, 7]

    Keywords: cumulative sum, balance, year to date
    """
    items = _with_blanks(items, budget)
    if set(map(type, items)) - {NoneType} == {timedelta}:
        return windows.running_totals(items, timedelta(0), budget)
    _require_numbers("cumsum", items, budget)
    return windows.running_totals(items, 0, budget)


@builtin(gives=_the_shifted, only_called=True)
def shift(budget: Budget, items: Returned[Items], periods: int = 1, fill_value: Returned[Value] = None) -> list[Any]:
    """For each item, the one `periods` places before it, or after it if that is negative; else `fill_value`.

    > shift([10, 20, 30])
    [None, 10, 20]
    > shift([10, 20, 30], -1, 0)
    [20, 30, 0]

    Keywords: previous row, next row, lag, lead, offset
    """
    return windows.shifted(items, periods, fill_value, budget)


@builtin(steps=8, gives=_the_ranks, averages=True, only_called=True)
def ranks(budget: Budget, items: Items, descending: bool | int = False, ties: str = "average") -> list[Any]:
    """Each item's place in rising order, from 1. A blank has none. Equal items get the "average", the "min" or the
    "max" of their places; "dense" leaves no gaps, and "first" goes by position.

    > ranks([30, 10, None, 30])
    [2.5, 1, None, 2.5]
    > ranks([30, 10, 30], descending=True, ties="min")
    [1, 3, 1]

    Keywords: ranking, position, league table
    """
    keys = comparable(_with_blanks(items, budget), budget, rounds=len(items).bit_length() + 1)
    try:
        return windows.ranked(keys, bool(descending), ties, budget)
    except TypeError as error:
        kinds = " and ".join(list(dict.fromkeys(describe(key) for key in keys if key is not None))[:3])
        raise Mismatch(f"these items cannot be put in order: they include {kinds}") from error


@builtin(steps=14, gives=_the_means, averages=True, only_called=True)
def rolling_mean(budget: Budget, items: Items, window: int, min_periods: int | None = None) -> list[Any]:
    """The moving average of the `window` items that end at each place. It is blank unless they hold `min_periods`
    numbers; by default, all must be.

    > rolling_mean([1, 2, 6, 4], 2)
    [None, 1.5, 4.0, 5.0]
    > rolling_mean([1, None, 6, 4], 2, min_periods=1)
    [1.0, 1.0, 6.0, 5.0]

    Keywords: rolling average, smooth, trailing
    """
    items = _with_blanks(items, budget)
    _require_numbers("rolling_mean", items, budget)
    return windows.moving_means(items, window, min_periods, budget)
