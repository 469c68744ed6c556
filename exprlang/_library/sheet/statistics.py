"""Statistics. In a field or a list these skip blanks, text, TRUE and FALSE; a value that is typed in is converted."""

import math
import operator as op
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from typing import Any

from exprlang._core.budget import Budget
from exprlang._core.errors.faults import DIV0, NA, NUM, Fault
from exprlang._core.function import Shape
from exprlang._library.sheet import results
from exprlang._library.sheet.coercion import MOMENTS, NUMERIC, finite, significant, to_amount, to_decimal, to_number
from exprlang._library.sheet.criteria import number_in
from exprlang._library.sheet.grids import Grid, weigh
from exprlang._library.sheet.mathematics import total
from exprlang._library.sheet.parameters import (
    Amount,
    Amounts,
    Argument,
    Number,
    Numbers,
    NumericCells,
    Range,
    charge_parsing,
)
from exprlang._library.sheet.registry import sheet_function

QUARTERS = 4


def mean(amounts: Sequence[Any]) -> Any:
    if not amounts:
        raise Fault(DIV0, "there are no numbers to average")
    return total(amounts) / len(amounts)


def extreme(pick: Callable[..., Any], cells: Sequence[Any], budget: Budget) -> Any:
    """The `min` or `max` of numeric cells, or 0 if there are none."""
    sizes = _sizes(cells, budget)
    return _picked(cells, sizes, pick(sizes)) if cells else 0


def _sizes(cells: Sequence[Any], budget: Budget) -> list[Any]:
    """Numeric cells as numbers that compare with each other, and lose no digits."""
    kinds = set(map(type, cells))
    budget.spend(len(cells) * (2 if Decimal in kinds or kinds & MOMENTS else 1))
    amounts = [cell if type(cell) is int else to_amount(cell) for cell in cells]
    if Decimal not in kinds:
        return amounts
    return [Decimal(each) if type(each) is int else to_decimal(each) for each in amounts]


def _picked(cells: Sequence[Any], sizes: list[Any], size: Any) -> Any:
    """A date stays a date."""
    cell = cells[sizes.index(size)]
    return cell if type(cell) in MOMENTS else size


def in_order(numbers: Sequence[Any], budget: Budget) -> list[Any]:
    if not numbers:
        raise Fault(NUM, "there are no numbers to choose from")
    budget.spend(len(numbers) * len(numbers).bit_length() >> 3)
    return sorted(numbers)


@sheet_function()
def average(*numbers: Amounts) -> Amount:
    """The arithmetic mean.

    > =AVERAGE(1, 2, 6)
    3

    Keywords: average, avg
    """
    return mean(numbers)


@sheet_function(shape=Shape.AGGREGATE, gives=results.an_extreme)
def min_(budget: Budget, *numbers: NumericCells) -> Any:
    """The smallest number or the earliest date; 0 if there is none.

    > =MIN(4, {7,2})
    2

    Keywords: minimum, lowest, least, earliest, at most
    """
    return extreme(min, numbers, budget)


@sheet_function(shape=Shape.AGGREGATE, gives=results.an_extreme)
def max_(budget: Budget, *numbers: NumericCells) -> Any:
    """The largest number or the latest date; 0 if there is none.

    > =MAX(4, {7,2})
    7

    Keywords: maximum, highest, biggest, greatest, latest, at least
    """
    return extreme(max, numbers, budget)


@sheet_function()
def median(budget: Budget, *numbers: Amounts) -> Amount:
    """The middle number, or the mean of the middle two.

    > =MEDIAN(1, 2, 3, 10)
    2.5

    Keywords: midpoint, typical, 50th percentile
    """
    ordered = in_order(numbers, budget)
    middle, odd = divmod(len(ordered), 2)
    return ordered[middle] if odd else mean(ordered[middle - 1 : middle + 1])


def modes(cells: Sequence[Any], budget: Budget) -> Iterator[Any]:
    """The most frequent of the numeric cells, in the order in which they first occur."""
    sizes = _sizes(cells, budget)
    # Counted by sorting, since numbers can be chosen so that all their hashes collide.
    ordered = in_order(sizes, budget) if sizes else []
    budget.spend(2 * len(sizes))
    counts = [bisect_right(ordered, size) - bisect_left(ordered, size) for size in sizes]
    if (most := max(counts, default=0)) <= 1:
        raise Fault(NA, "no number occurs more than once")
    places_given = set()
    for cell, size, times in zip(cells, sizes, counts, strict=True):
        if times == most and (place := bisect_left(ordered, size)) not in places_given:
            places_given.add(place)
            yield _picked([cell], [size], size)


@sheet_function(steps=6, also=("MODE",), shape=Shape.AGGREGATE, gives=results.a_number_among)
def mode_sngl(budget: Budget, *numbers: NumericCells) -> Any:
    """The most frequent number; of several, the one that comes first.

    > =MODE.SNGL(5, 3, 3, 5, 1)
    5
    > =MODE.SNGL(1, 2)
    error #N/A

    Keywords: most common, most frequent, most popular
    """
    return next(modes(numbers, budget))


@sheet_function()
def count(budget: Budget, *values: Argument) -> int:
    """How many numbers and dates there are. Errors are skipped.

    > =COUNT({1,"2",TRUE,#N/A})
    1

    Keywords: number of, tally
    """
    return sum(_count_numbers(value, budget) for value in values)


def _count_numbers(value: Any, budget: Budget) -> int:
    if type(value) is Grid:
        budget.spend(len(value.cells))
        return sum(number_in(cell) is not None for cell in value.cells)
    if type(value) is Fault:
        return 0
    weigh(value, budget)
    charge_parsing([value], budget)
    try:
        to_number(value)
    except Fault:
        return 0
    return 1


@sheet_function()
def counta(*values: Argument) -> int:
    """How many values are not blank. Empty text and errors count.

    > =COUNTA({1,"",#N/A})
    3

    Keywords: non-empty, filled, number of
    """
    return sum(sum(cell is not None for cell in value.cells) if type(value) is Grid else 1 for value in values)


@sheet_function()
def countblank(values: Range) -> int:
    """How many values are blank or empty text.

    > =COUNTBLANK({0,""," "})
    1

    Keywords: missing, null, number of
    """
    return sum(cell is None or (type(cell) is str and not cell) for cell in values.cells)


def _ranked(cells: Sequence[Any], place: float, budget: Budget, *, from_top: bool) -> Any:
    sizes = _sizes(cells, budget)
    ordered = in_order(sizes, budget)
    if not 1 <= (place := significant(place)) <= len(ordered):
        raise Fault(NUM, f"the place must be from 1 to {len(ordered)}")
    # A place between two numbers takes the smaller, from whichever end it is counted.
    return _picked(cells, sizes, ordered[-math.ceil(place) if from_top else math.floor(place) - 1])


@sheet_function(steps=6, shape=Shape.AGGREGATE, gives=results.a_ranked_number)
def large(budget: Budget, numbers: NumericCells, place: Number) -> Any:
    """The number or date at this place, counting from the largest.

    > =LARGE({3,9,5}, 2)
    5

    Keywords: top, nth highest, second biggest
    """
    return _ranked(numbers, place, budget, from_top=True)


@sheet_function(steps=6, shape=Shape.AGGREGATE, gives=results.a_ranked_number)
def small(budget: Budget, numbers: NumericCells, place: Number) -> Any:
    """The number or date at this place, counting from the smallest.

    > =SMALL({3,9,5}, 1)
    3

    Keywords: bottom, nth lowest
    """
    return _ranked(numbers, place, budget, from_top=False)


@sheet_function(also=("RANK",))
def rank_eq(number: Amount, numbers: Amounts, ascending: Number = 0) -> int:
    """A number's place among the numbers: from the largest, unless `ascending` is not 0. Ties share the best place.

    > =RANK.EQ(5, {9,5,5,1})
    2
    > =RANK.EQ(9, {9,5,5,1}, 1)
    4

    Keywords: ranking, position, league table
    """
    if number not in numbers:
        raise Fault(NA, "the number to rank is not among the numbers")
    return 1 + sum(each < number if ascending else each > number for each in numbers)


def _percentile(numbers: Sequence[Any], share: Any, budget: Budget) -> Any:
    return interpolated(in_order(numbers, budget), share * (len(numbers) - 1))


def interpolated(ordered: Sequence[Any], position: Any) -> Any:
    """The number at a position that counts from 0, and may lie between two."""
    below = int(position)
    if below == position:
        return ordered[below]
    return ordered[below] + (position - below) * (ordered[below + 1] - ordered[below])


@sheet_function(steps=4, also=("PERCENTILE",))
def percentile_inc(budget: Budget, numbers: Amounts, share: Amount) -> Amount:
    """The value at this share, from 0 to 1, of the way through the sorted numbers. It may lie between two of them.

    > =PERCENTILE.INC({10,20,30}, 0.75)
    25

    Keywords: quantile, decile, quartile
    """
    if not 0 <= share <= 1:
        raise Fault(NUM, "a percentile must be from 0 to 1", "write the 90th as 0.9 or 90%")
    return _percentile(numbers, share, budget)


@sheet_function(steps=4, also=("QUARTILE",))
def quartile_inc(budget: Budget, numbers: Amounts, quarter: Amount) -> Amount:
    """The percentile at this many quarters: 0 is the smallest number, 2 the median and 4 the largest.

    > =QUARTILE.INC({1,2,4,7,8,9,10,12}, 1)
    3.5

    Keywords: quantile, interquartile range, box plot
    """
    if not 0 <= quarter < QUARTERS + 1:
        raise Fault(NUM, "a quartile must be from 0 to 4")
    return _percentile(numbers, quarter // 1 / QUARTERS, budget)


def deviations_of(numbers: Sequence[float], budget: Budget) -> list[float]:
    budget.spend(2 + len(numbers))
    # Measured from the first, so that equal numbers deviate by exactly nothing.
    offsets = [number - numbers[0] for number in numbers]
    centre = mean(offsets)
    return [offset - centre for offset in offsets]


def _variance(numbers: Sequence[float], budget: Budget, *, sample: bool) -> float:
    if len(numbers) <= sample:
        raise Fault(DIV0, "a sample needs at least two numbers" if sample else "there are no numbers")
    return math.fsum(each * each for each in deviations_of(numbers, budget)) / (len(numbers) - sample)


@sheet_function(also=("VAR",))
def var_s(budget: Budget, *numbers: Numbers) -> float:
    """The variance, estimated from a sample.

    > =VAR.S(2, 4, 6)
    4

    Keywords: spread, dispersion
    """
    return _variance(numbers, budget, sample=True)


@sheet_function(also=("VARP",))
def var_p(budget: Budget, *numbers: Numbers) -> float:
    """The variance of a whole population.

    > =VAR.P(1, 2, 3, 4)
    1.25

    Keywords: spread, dispersion
    """
    return _variance(numbers, budget, sample=False)


@sheet_function(also=("STDEV",))
def stdev_s(budget: Budget, *numbers: Numbers) -> float:
    """The standard deviation, estimated from a sample.

    > =STDEV.S(2, 4, 6)
    2

    Keywords: std, sigma, spread, volatility
    """
    return math.sqrt(_variance(numbers, budget, sample=True))


@sheet_function(also=("STDEVP",))
def stdev_p(budget: Budget, *numbers: Numbers) -> float:
    """The standard deviation of a whole population.

    > =STDEV.P(2, 4, 4, 4, 5, 5, 7, 9)
    2

    Keywords: std, sigma, spread, volatility
    """
    return math.sqrt(_variance(numbers, budget, sample=False))


def paired_numbers(first: Grid, second: Grid, budget: Budget) -> list[Sequence[float]]:
    """The numbers of each range, without the pairs in which either cell is no number."""
    if len(first.cells) != len(second.cells):
        raise Fault(NA, f"the lists must be of the same length, not {len(first.cells)} and {len(second.cells)}")
    budget.spend(2 * len(first.cells))
    pairs = []
    for x, y in zip(first.cells, second.cells, strict=True):
        if type(x) is Fault or type(y) is Fault:
            raise x if type(x) is Fault else y
        if type(x) in NUMERIC and type(y) in NUMERIC:
            pairs.append((to_number(x), to_number(y)))
    if not pairs:
        raise Fault(DIV0, "there are no pairs of numbers")
    return list(zip(*pairs, strict=True))


def directions_of(numbers: Sequence[float], budget: Budget) -> list[float]:
    """The deviations, scaled so that their squares can neither overflow nor vanish."""
    deviations = deviations_of(numbers, budget)
    if not (largest := finite(max(map(abs, deviations)))):
        raise Fault(DIV0, "the numbers must not all be the same")
    return [each / largest for each in deviations]


@sheet_function(steps=10)
def correl(budget: Budget, first: Range, second: Range) -> float:
    """Pearson's correlation of two lists, from -1 to 1. A pair is skipped unless both are numbers.

    > =CORREL({1,2,3}, {6,4,2})
    -1

    Keywords: correlation coefficient, relationship
    """
    xs, ys = (directions_of(numbers, budget) for numbers in paired_numbers(first, second, budget))
    xy, xx, yy = (math.fsum(map(op.mul, a, b)) for a, b in ((xs, ys), (xs, xs), (ys, ys)))
    return min(max(finite(xy / math.sqrt(xx * yy)), -1.0), 1.0)
