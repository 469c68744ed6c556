"""Statistics. A name that Python's `statistics` module has means the same here."""

import math
import statistics
from collections.abc import Callable, Sequence
from decimal import Decimal, localcontext
from typing import Any

from exprlang._core.budget import ITEM_BYTES, Budget
from exprlang._core.errors.exceptions import BadValue
from exprlang._core.function import Shape
from exprlang._core.parameters import Returned
from exprlang._core.values import DECIMALS, plain
from exprlang._library.dicts import build_dict
from exprlang._library.python import results
from exprlang._library.python.comparison import comparable
from exprlang._library.python.parameters import Items, Number, Numbers
from exprlang._library.python.registry import builtin


def _require(count: int, items: Sequence[Any], name: str) -> None:
    if len(items) < count:
        wanted = "an item" if count == 1 else f"{count} items"
        raise BadValue(f"`{name}` needs at least {wanted}", f"test first: {name}(x) if len(x) >= {count} else None")


def _magnitude(number: Any) -> int:
    """About how many bits the number has as a fraction."""
    if type(number) is float:
        return 53 + abs(math.frexp(number)[1])
    return 4 * abs(number.adjusted()) + 3 * number.__sizeof__() if type(number) is Decimal else number.bit_length()


def _exactly(measure: Callable[[Any], Any], least: int, budget: Budget, items: Sequence[Any]) -> Number:
    """These measures add fractions: one addition for each distinct denominator, at a price that grows with its size."""
    _require(least, items, measure.__name__)
    budget.spend(40 + 2 * len(items))
    bits = max(map(_magnitude, items))
    budget.spend(len(items) * (bits >> 7) + min(len(items), 2 * bits) * (4 + (bits >> 4)))
    with localcontext(DECIMALS):
        result: Number = measure(items)
    budget.weigh_operand(result)
    return result


def _ordered(budget: Budget, items: Sequence[Any]) -> list[Any]:
    budget.allocate(ITEM_BYTES * len(items))
    return sorted(comparable(items, budget, rounds=len(items).bit_length()))


@builtin(gives=results.a_statistic, averages=True)
def mean(budget: Budget, items: Numbers) -> Number:
    """The average.

    > mean([1, 2, 3, 4])
    2.5

    Keywords: average, avg
    """
    return _exactly(statistics.mean, 1, budget, items)


@builtin(steps=4, gives=results.a_statistic, averages=True)
def median(budget: Budget, items: Numbers) -> Number:
    """The middle number, or the average of the middle two.

    > median([5, 1, 3])
    3

    Keywords: midpoint, typical, 50th percentile
    """
    _require(1, items, "median")
    with localcontext(DECIMALS):
        middle: Number = statistics.median(_ordered(budget, items))
    return middle


@builtin(steps=4, gives=results.an_item, shape=Shape.AGGREGATE)
def mode(budget: Budget, items: Returned[Items]) -> Any:
    """The commonest item; of several, the one that comes first.

    > mode(["a", "b", "b"])
    "b"

    Keywords: most common, most frequent, most popular
    """
    _require(1, items, "mode")
    items = plain(items, budget)
    counts = build_dict(((item, 0) for item in items), budget)
    for item in items:
        counts[item] += 1
    return max(counts, key=counts.__getitem__)


@builtin(gives=results.a_statistic)
def stdev(budget: Budget, items: Numbers) -> Number:
    """The standard deviation of a sample.

    > stdev([2, 4, 6])
    2.0

    Keywords: std, sigma, spread, volatility
    """
    return _exactly(statistics.stdev, 2, budget, items)


@builtin(gives=results.a_statistic)
def pstdev(budget: Budget, items: Numbers) -> Number:
    """The standard deviation of a whole population.

    > pstdev([2, 4])
    1.0

    Keywords: std, sigma, spread, volatility
    """
    return _exactly(statistics.pstdev, 1, budget, items)


@builtin(gives=results.a_statistic, averages=True)
def variance(budget: Budget, items: Numbers) -> Number:
    """The variance of a sample.

    > variance([2, 4, 6])
    4

    Keywords: spread, dispersion
    """
    return _exactly(statistics.variance, 2, budget, items)


@builtin(gives=results.a_statistic, averages=True)
def pvariance(budget: Budget, items: Numbers) -> Number:
    """The variance of a whole population.

    > pvariance([1, 2])
    0.25

    Keywords: spread, dispersion
    """
    return _exactly(statistics.pvariance, 1, budget, items)


@builtin(steps=6, gives=results.a_statistic, averages=True)
def percentile(budget: Budget, items: Numbers, percent: Number) -> Number:
    """The value that `percent` (0 to 100) of the items lie below, interpolated between its two neighbours.

    > percentile([10, 20, 30, 40], 50)
    25.0

    Keywords: quantile, decile, quartile
    """
    _require(1, items, "percentile")
    if not 0 <= percent <= 100:
        raise BadValue("`percent` must be from 0 to 100")
    ordered = _ordered(budget, items)
    exact = any(type(item) is Decimal for item in ordered)
    with localcontext(DECIMALS):
        place, fraction = divmod((Decimal(str(+percent)) if exact else float(percent)) * (len(ordered) - 1) / 100, 1)
        low, high = ordered[int(place)], ordered[min(int(place) + 1, len(ordered) - 1)]
        between: Number = low + (high - low) * fraction
    return between
