"""Spread and shape. These take numbers as the statistics do, unless they say otherwise."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Any

from exprlang._core.budget import Budget
from exprlang._core.errors.faults import DIV0, NA, NUM, Fault
from exprlang._core.function import Shape
from exprlang._core.parameters import Role
from exprlang._core.types import INT, NEVER, Type, union
from exprlang._library.sheet import results
from exprlang._library.sheet.coercion import significant
from exprlang._library.sheet.grids import ARRAYS, grid_of
from exprlang._library.sheet.mathematics import total
from exprlang._library.sheet.parameters import Amount, Amounts, Coercion, Number, Numbers, NumericCells
from exprlang._library.sheet.registry import sheet_function
from exprlang._library.sheet.statistics import deviations_of, directions_of, extreme, in_order, mean

_COUNTED = frozenset({bool, str})
_LARGEST_EXPONENT = 700
"""The logarithm of a number that a float holds with all its digits, as it does the reciprocal."""


def _counting_all(annotation: Any) -> Coercion:
    """The annotation's coercion, but in a range TRUE is 1, and FALSE and any text are 0."""
    usual = annotation.__metadata__[0]

    def prepare(value: Any, budget: Budget) -> Any:
        if type(value) in ARRAYS:
            cells = (cell for cell in grid_of(value, budget).cells if type(cell) not in ARRAYS)
            value = [int(cell is True) if type(cell) in _COUNTED else cell for cell in cells]
        return usual.prepare(value, budget)

    coercion: Coercion = replace(usual, prepare=prepare, counts_text=True)
    return coercion


AllAmounts = Annotated[Any, _counting_all(Amounts)]
AllCells = Annotated[Any, _counting_all(NumericCells), Role.RETURNED]


def _an_extreme_of_all(*ranges: Type) -> Type:
    counts_others = union(map(results.cells, ranges)).kinds & _COUNTED
    return union([results.an_extreme(*ranges), INT if counts_others else NEVER])


@sheet_function(steps=4)
def averagea(*values: AllAmounts) -> Amount:
    """The mean of all that is not blank. In a field or a list, TRUE counts as 1, and FALSE and any text as 0.

    > =AVERAGEA({8,TRUE,"absent"})
    3

    Keywords: average, avg
    """
    return mean(values)


@sheet_function(steps=4, shape=Shape.AGGREGATE, gives=_an_extreme_of_all)
def mina(budget: Budget, *values: AllCells) -> Any:
    """Like MIN, but in a field or a list TRUE counts as 1, and FALSE and any text as 0.

    > =MINA({4,"absent",2})
    0

    Keywords: minimum, lowest
    """
    return extreme(min, values, budget)


@sheet_function(steps=4, shape=Shape.AGGREGATE, gives=_an_extreme_of_all)
def maxa(budget: Budget, *values: AllCells) -> Any:
    """Like MAX, but in a field or a list TRUE counts as 1, and FALSE and any text as 0.

    > =MAXA({0.5,TRUE,"absent"})
    1

    Keywords: maximum, highest
    """
    return extreme(max, values, budget)


def _require_positive(numbers: Sequence[float]) -> None:
    if (least := min(numbers)) <= 0:
        raise Fault(NUM, f"this mean needs numbers above 0, not {least:.15g}")


def _require_some(numbers: Sequence[float], code: str = NUM) -> None:
    if not numbers:
        raise Fault(code, "there are no numbers")


@sheet_function(steps=4)
def geomean(budget: Budget, *numbers: Numbers) -> float:
    """The geometric mean of numbers above 0, as for rates of growth.

    > =GEOMEAN(4, 9)
    6

    Keywords: average growth, compound
    """
    _require_some(numbers)
    _require_positive(numbers)
    budget.spend(len(numbers) >> 1)
    logarithms = list(map(math.log, numbers))
    if math.fsum(map(abs, logarithms)) < _LARGEST_EXPONENT:  # The product is the more exact, where it fits.
        return math.pow(math.prod(numbers), 1 / len(numbers))
    return math.exp(math.fsum(logarithms) / len(numbers))


@sheet_function(steps=4)
def harmean(*numbers: Numbers) -> float:
    """The harmonic mean of numbers above 0, as for speeds over equal distances.

    > =HARMEAN(30, 60)
    40

    Keywords: average rate
    """
    _require_some(numbers, NA)
    _require_positive(numbers)
    least: float = min(numbers)
    return least * (len(numbers) / math.fsum(least / number for number in numbers))


@sheet_function(steps=6)
def trimmean(budget: Budget, numbers: Amounts, share: Number) -> Amount:
    """The mean without this share of the numbers: half of it, rounded down, is left out at each end.

    > =TRIMMEAN({1,4,5,6,90}, 0.4)
    5

    Keywords: trimmed average, outliers
    """
    if not 0 <= share < 1:
        raise Fault(NUM, "the share to leave out must be at least 0 and less than 1", "write a fifth as 0.2 or 20%")
    ordered, count = in_order(numbers, budget), len(numbers)
    dropped = min(int(significant(count * share)), count - 1) // 2
    return mean(ordered[dropped : count - dropped])


@sheet_function(steps=4)
def avedev(budget: Budget, *numbers: Numbers) -> float:
    """The mean distance of the numbers from their mean.

    > =AVEDEV(2, 4, 6, 8)
    2

    Keywords: mean absolute deviation, spread
    """
    _require_some(numbers)
    return math.fsum(map(abs, deviations_of(numbers, budget))) / len(numbers)


@sheet_function(steps=4)
def devsq(budget: Budget, *numbers: Numbers) -> float:
    """The sum of the squared distances of the numbers from their mean.

    > =DEVSQ(2, 4, 6)
    8

    Keywords: sum of squares, spread
    """
    _require_some(numbers)
    return math.fsum(each * each for each in deviations_of(numbers, budget))


def _sum_of_scores(numbers: Sequence[float], power: int, budget: Budget) -> float:
    """The sum of this power of each number's distance from the mean, in standard deviations of the sample."""
    if len(numbers) < power:
        raise Fault(DIV0, f"this needs at least {power} numbers, not {len(numbers)}")
    budget.spend(len(numbers))
    deviations = directions_of(numbers, budget)
    variance = math.fsum(each * each for each in deviations) / (len(numbers) - 1)
    return math.fsum(each**power for each in deviations) / math.pow(variance, power / 2)


@sheet_function(steps=8)
def skew(budget: Budget, *numbers: Numbers) -> float:
    """The skewness, estimated from a sample: above 0 if the longer tail is that of the large numbers.

    > =ROUND(SKEW(1, 1, 1, 5), 2)
    2

    Keywords: asymmetry
    """
    count = len(numbers)
    return _sum_of_scores(numbers, 3, budget) * count / ((count - 1) * (count - 2))


@sheet_function(steps=8)
def kurt(budget: Budget, *numbers: Numbers) -> float:
    """The excess kurtosis, estimated from a sample: above 0 if the tails are heavier than a normal distribution's.

    > =KURT(1, 1, 3, 3)
    -6

    Keywords: tails, peakedness
    """
    count = len(numbers)
    moment = _sum_of_scores(numbers, 4, budget) * count * (count + 1) / (count - 1)
    return (moment - 3 * (count - 1) ** 2) / ((count - 2) * (count - 3))


@sheet_function()
def standardize(number: Number, mean: Number, deviation: Number) -> float:
    """How many standard deviations the number lies above the mean.

    > =STANDARDIZE(130, 100, 15)
    2

    Keywords: z-score, normalize
    """
    require_deviation(deviation)
    return (number - mean) / deviation


def require_deviation(deviation: float) -> None:
    if deviation <= 0:
        raise Fault(NUM, f"the standard deviation must be above 0, not {deviation:.15g}")


@sheet_function(steps=4)
def percentof(part: Amounts, whole: Amounts) -> Amount:
    """The sum of the part as a share of the sum of the whole.

    > =PERCENTOF({10,15}, {10,15,75})
    0.25

    Keywords: percentage, proportion, ratio
    """
    if not (divisor := total(whole)):
        raise Fault(DIV0, "the whole adds up to 0")
    return (total(part) or 0) / divisor  # Of no numbers the total is a float, which a `Decimal` cannot divide.
