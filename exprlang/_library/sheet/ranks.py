"""Ranks and frequencies. These take numbers as the statistics do."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from typing import Any

from exprlang._core.budget import Budget
from exprlang._core.errors.faults import NA, NUM, Fault
from exprlang._core.function import Shape
from exprlang._core.types import INT, Type, list_of
from exprlang._library.sheet import results
from exprlang._library.sheet.coercion import finite, significant
from exprlang._library.sheet.grids import array, reserve
from exprlang._library.sheet.parameters import Amount, Amounts, Number, Numbers, NumericCells, Whole
from exprlang._library.sheet.registry import sheet_function
from exprlang._library.sheet.rounding import rounddown
from exprlang._library.sheet.statistics import QUARTERS, in_order, interpolated, modes, rank_eq


def _counts(*_: Type) -> Type:
    return list_of(INT)


def _numbers_among(*ranges: Type) -> Type:
    return list_of(results.a_number_among(*ranges))


@sheet_function(steps=8, shape=Shape.LIST, gives=_counts)
def frequency(budget: Budget, numbers: Numbers, limits: Numbers) -> Any:
    """For each limit, how many numbers are at most that and above the next lower limit; then how many are above all.

    > =FREQUENCY({3,10,12,18,40}, {10,20})
    [2, 2, 1]

    Keywords: histogram, bins, buckets
    """
    reserve(budget, len(limits) + 1, 1)
    budget.spend((len(numbers) + len(limits)) * (2 + len(limits).bit_length()) >> 3)
    # The sort is stable, so of equal limits the first gets the count.
    places = sorted(range(len(limits)), key=limits.__getitem__)
    ordered = [limits[place] for place in places]
    places.append(len(limits))
    counts = [0] * len(places)
    for number in numbers:
        counts[places[bisect_left(ordered, number)]] += 1
    return array(counts, len(counts), 1)


@sheet_function(steps=8, shape=Shape.LIST, gives=_numbers_among)
def mode_mult(budget: Budget, *numbers: NumericCells) -> Any:
    """All the most frequent numbers, in the order in which they first occur.

    > =MODE.MULT(5, 3, 3, 5, 1)
    [5, 3]

    Keywords: most common, most frequent, most popular
    """
    reserve(budget, len(numbers) // 2, 1)
    budget.spend(len(numbers))
    found = list(modes(numbers, budget))
    return array(found, len(found), 1)


@sheet_function(steps=4)
def rank_avg(number: Amount, numbers: Amounts, ascending: Number = 0) -> float:
    """Like RANK.EQ, but ties share the mean of their places.

    > =RANK.AVG(5, {9,5,5,1})
    2.5

    Keywords: ranking, position, league table
    """
    ties: int = numbers.count(number)
    return rank_eq(number, numbers, ascending) + (ties - 1) / 2


@sheet_function(steps=6)
def percentile_exc(budget: Budget, numbers: Amounts, share: Amount) -> Amount:
    """Like PERCENTILE.INC, but of n numbers the smallest stands at the share 1/(n+1), and the largest at n/(n+1).

    > =PERCENTILE.EXC({10,20,30}, 0.375)
    15

    Keywords: quantile, decile, quartile
    """
    ordered, count = in_order(numbers, budget), len(numbers)
    place = share * (count + 1)
    if not 1 <= significant(float(place)) <= count:
        message = f"for these numbers the percentile must be from 1/{count + 1} to {count}/{count + 1}"
        raise Fault(NUM, message, "PERCENTILE.INC takes any share from 0 to 1")
    return interpolated(ordered, min(max(place, 1), count) - 1)


@sheet_function(steps=6)
def quartile_exc(budget: Budget, numbers: Amounts, quarter: Amount) -> Amount:
    """PERCENTILE.EXC at 1, 2 or 3 quarters.

    > =QUARTILE.EXC({1,2,4,7,8,9,10,12}, 1)
    2.5

    Keywords: quantile, interquartile range, box plot
    """
    if not 1 <= quarter < QUARTERS:
        raise Fault(NUM, "this quartile must be from 1 to 3", "QUARTILE.INC takes 0 and 4 too")
    return percentile_exc(budget, numbers, quarter // 1 / QUARTERS)


def _percent_rank(numbers: Sequence[float], number: float, digits: int, budget: Budget, *, margin: int) -> float:
    """`margin` is how many places are kept free at each end."""
    ordered = in_order(numbers, budget)
    if digits < 1:
        raise Fault(NUM, "the number of digits must be at least 1")
    if not ordered[0] <= number <= ordered[-1]:
        raise Fault(NA, f"the number to rank must be from {ordered[0]:.15g} to {ordered[-1]:.15g}")
    if len(ordered) == 1:
        return 1.0
    position: float = (above := bisect_left(ordered, number))
    if above == bisect_right(ordered, number):
        low, high = ordered[above - 1 : above + 1]
        position = above - 1 + (number - low) / finite(high - low)
    return float(rounddown((position + margin) / (len(ordered) - 1 + 2 * margin), digits))


@sheet_function(steps=12, also=("PERCENTRANK",))
def percentrank_inc(budget: Budget, numbers: Numbers, number: Number, digits: Whole = 3) -> float:
    """The share at which PERCENTILE.INC gives this number, cut off after so many decimal places.

    > =PERCENTRANK.INC({10,20,30,40}, 30)
    0.666

    Keywords: percentile rank, relative standing
    """
    return _percent_rank(numbers, number, digits, budget, margin=0)


@sheet_function(steps=12)
def percentrank_exc(budget: Budget, numbers: Numbers, number: Number, digits: Whole = 3) -> float:
    """The share at which PERCENTILE.EXC gives this number, cut off after so many decimal places.

    > =PERCENTRANK.EXC({10,20,30,40}, 30)
    0.6

    Keywords: percentile rank, relative standing
    """
    return _percent_rank(numbers, number, digits, budget, margin=1)
