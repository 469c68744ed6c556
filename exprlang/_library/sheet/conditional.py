"""Conditional totals. A criterion is a value, or text such as `">=10"`, `"<>done"`, `"a*"` or `">=2026-01-01"`."""

import operator as op
from collections.abc import Callable, Sequence
from dataclasses import replace
from decimal import localcontext
from itertools import compress
from typing import Annotated, Any, get_args

from exprlang._core.budget import Budget
from exprlang._core.errors.faults import DIV0, VALUE, Fault
from exprlang._core.function import Shape
from exprlang._core.parameters import Returned, Role
from exprlang._core.values import DECIMALS
from exprlang._library.shared import shared
from exprlang._library.sheet import results
from exprlang._library.sheet.coercion import NUMERIC, to_amount, to_decimal
from exprlang._library.sheet.criteria import candidates, meeting
from exprlang._library.sheet.grids import Grid, cells_of
from exprlang._library.sheet.mathematics import total
from exprlang._library.sheet.parameters import Amount, AmountRange, Cell, Searched, has_decimal, repeating
from exprlang._library.sheet.registry import sheet_function
from exprlang._library.sheet.statistics import extreme, mean

Criterion = Annotated[Any, replace(get_args(Cell)[1], role=Role.CRITERION)]
Conditions = Annotated[Any, repeating(Searched, Criterion)]
_AMOUNTS = replace(get_args(AmountRange)[1], prepare=get_args(Searched)[1].prepare)
SearchedAmounts = Annotated[Grid, _AMOUNTS]
SearchedNumbers = Annotated[Grid, replace(_AMOUNTS, holds_amounts=False)]
TestedAmounts = Annotated[Grid, replace(_AMOUNTS, stands_in=True)]
OptionalAmounts = Annotated[Grid | None, _AMOUNTS]


def _shortlisted(arguments: Sequence[Any], conditions: Sequence[Any], budget: Budget) -> Sequence[Any]:
    """The arguments with each range cut down to the places that an index lets through, and charged for those."""
    grids = [each for each in arguments if type(each) is Grid]
    if not any(shared(grid.cells) for grid in grids):
        return arguments
    places = None
    if all(grid.fits(grids[0]) for grid in grids):
        pairs = zip(conditions[::2], conditions[1::2], strict=True)
        found = (candidates(test, cells, budget) for tested, test in pairs if (cells := shared(tested.cells)))
        places = min((each for each in found if each is not None), key=len, default=None)
    return [_at(each, places, budget) if type(each) is Grid else each for each in arguments]


def _at(grid: Grid, places: Sequence[int] | None, budget: Budget) -> Grid:
    if places is None:
        return replace(grid, cells=cells_of(grid.cells, budget)) if shared(grid.cells) else grid
    budget.spend(len(places) >> 3)
    return Grid(cells_of([grid.cells[place] for place in places], budget), len(places), 1, flat=True)


def _meeting_all(shape: Grid, conditions: Sequence[Any], budget: Budget) -> list[bool]:
    met = [True] * len(shape.cells)
    for tested, criterion in zip(conditions[::2], conditions[1::2], strict=True):
        if not tested.fits(shape):
            raise Fault(VALUE, f"the lists must be of the same size, not {_size(shape)} and {_size(tested)}")
        met = list(map(op.and_, met, meeting(criterion, tested.cells, budget)))
    return met


def _size(grid: Grid) -> str:
    return str(grid.height) if grid.flat else f"{grid.height} by {grid.width}"


def _numbers_among(cells: Sequence[Any], met: list[bool]) -> list[Any]:
    """An error matters only where the criteria are met."""
    numbers = []
    for cell in compress(cells, met):
        if type(cell) is Fault:
            raise cell
        if type(cell) in NUMERIC:
            numbers.append(cell)
    return numbers


def _where_all(numbers: Grid, conditions: Sequence[Any], budget: Budget) -> list[Any]:
    numbers, *conditions = _shortlisted((numbers, *conditions), conditions, budget)
    return _numbers_among(numbers.cells, _meeting_all(numbers, conditions, budget))


def _where(tested: Grid, criterion: Any, numbers: Grid | None, budget: Budget) -> list[Any]:
    tested, numbers = _shortlisted((tested, numbers), (tested, criterion), budget)
    met = meeting(criterion, tested.cells, budget)
    return _numbers_among(tested.cells if numbers is None else _laid_over(numbers, tested), met)


def _laid_over(numbers: Grid, tested: Grid) -> Sequence[Any]:
    """SUMIF and AVERAGEIF line their ranges up by the first cell, whatever their sizes. What is missing is blank."""
    if numbers.fits(tested) or ((numbers.flat or tested.flat) and numbers.is_line and tested.is_line):
        return numbers.cells
    return [
        numbers.cells[down * numbers.width + across] if across < numbers.width else None
        for down in range(min(tested.height, numbers.height))
        for across in range(tested.width)
    ]


def _combined(combine: Callable[[Sequence[Any]], Any], cells: list[Any], budget: Budget) -> Any:
    budget.spend(len(cells))
    amounts = list(map(to_amount, cells))
    if not has_decimal(amounts):
        return combine(amounts)
    budget.spend(2 + len(cells))
    with localcontext(DECIMALS):
        return combine(list(map(to_decimal, amounts)))


def _average(cells: list[Any], budget: Budget) -> Any:
    if not cells:
        raise Fault(DIV0, "no number meets the criteria, so there is no average")
    return _combined(mean, cells, budget)


@sheet_function()
def countif(budget: Budget, tested: Searched, criterion: Criterion) -> int:
    """How many values meet the criterion. Case is ignored; `*` is any text, `?` any character, and `~*` a star.

    > =COUNTIF({5,10,15}, ">=10")
    2
    > =COUNTIF({"Apple","apricot","fig"}, "ap*")
    2

    Keywords: count where, conditional count, occurrences, contains
    """
    (tested,) = _shortlisted([tested], (tested, criterion), budget)
    return sum(meeting(criterion, tested.cells, budget))


@sheet_function(in_turn=(("tested", "criterion"),))
def countifs(budget: Budget, *tested_and_criteria: Conditions) -> int:
    """At how many places every list meets the criterion that follows it.

    > =COUNTIFS({"a","b","a"}, "a", {1,2,3}, ">1")
    1

    Keywords: count where, conditional count, occurrences, contains
    """
    conditions = _shortlisted(tested_and_criteria, tested_and_criteria, budget)
    return sum(_meeting_all(conditions[0], conditions, budget))


@sheet_function(omitted_is_default=True)
def sumif(budget: Budget, tested: TestedAmounts, criterion: Criterion, numbers: OptionalAmounts = None) -> Amount:
    """The sum of the values that meet the criterion, or of the `numbers` at the same places.

    > =SUMIF({5,10,15}, ">5")
    25
    > =SUMIF({"a","b","a"}, "a", {1,2,3})
    4

    Keywords: total where, conditional sum, subtotal
    """
    return _combined(total, _where(tested, criterion, numbers, budget), budget)


@sheet_function(in_turn=("numbers", ("tested", "criterion")))
def sumifs(budget: Budget, numbers: SearchedAmounts, *tested_and_criteria: Conditions) -> Amount:
    """The sum of the numbers at the places where every list meets the criterion that follows it.

    > =SUMIFS({1,2,4}, {"a","b","a"}, "a", {10,20,30}, ">10")
    4

    Keywords: total where, conditional sum, subtotal
    """
    return _combined(total, _where_all(numbers, tested_and_criteria, budget), budget)


@sheet_function(omitted_is_default=True)
def averageif(budget: Budget, tested: TestedAmounts, criterion: Criterion, numbers: OptionalAmounts = None) -> Amount:
    """The mean of the values that meet the criterion, or of the `numbers` at the same places.

    > =AVERAGEIF({0,10,15}, "<>0")
    12.5

    Keywords: average where, conditional average
    """
    return _average(_where(tested, criterion, numbers, budget), budget)


@sheet_function(in_turn=("numbers", ("tested", "criterion")))
def averageifs(budget: Budget, numbers: SearchedAmounts, *tested_and_criteria: Conditions) -> Amount:
    """The mean of the numbers at the places where every list meets the criterion that follows it.

    > =AVERAGEIFS({1,2,4}, {"a","b","a"}, "a")
    2.5

    Keywords: average where, conditional average
    """
    return _average(_where_all(numbers, tested_and_criteria, budget), budget)


@sheet_function(shape=Shape.AGGREGATE, gives=results.an_extreme_where, in_turn=("numbers", ("tested", "criterion")))
def minifs(budget: Budget, numbers: Returned[SearchedNumbers], *tested_and_criteria: Conditions) -> Any:
    """The smallest number or earliest date where every list meets the criterion that follows it; 0 if there is none.

    > =MINIFS({3,1,4}, {"a","b","a"}, "a")
    3

    Keywords: minimum where, lowest
    """
    return extreme(min, _where_all(numbers, tested_and_criteria, budget), budget)


@sheet_function(shape=Shape.AGGREGATE, gives=results.an_extreme_where, in_turn=("numbers", ("tested", "criterion")))
def maxifs(budget: Budget, numbers: Returned[SearchedNumbers], *tested_and_criteria: Conditions) -> Any:
    """The largest number or latest date where every list meets the criterion that follows it; 0 if there is none.

    > =MAXIFS({3,9,4}, {"a","b","a"}, "a")
    4

    Keywords: maximum where, highest
    """
    return extreme(max, _where_all(numbers, tested_and_criteria, budget), budget)
