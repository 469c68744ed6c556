"""Running totals, shifts, ranks and moving averages, for both syntaxes. A blank is None, and keeps its place."""

import decimal
import math
from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal, localcontext
from itertools import groupby
from typing import Any

from exprlang._core.budget import ITEM_BYTES, OBJECT_BYTES, SLOT_BYTES, Budget, coefficient_bits
from exprlang._core.errors.exceptions import BadValue
from exprlang._core.errors.quoting import did_you_mean, quoted, shorten
from exprlang._core.values import DECIMALS

TIES = ("average", "min", "max", "dense", "first")

_DECIMAL_BYTES = Decimal(0).__sizeof__()
_UNROUNDED = decimal.Context(prec=decimal.MAX_PREC, Emin=decimal.MIN_EMIN, Emax=decimal.MAX_EMAX, traps=[])


def running_totals(items: Sequence[Any], total: Any, budget: Budget) -> list[Any]:
    """Of items that can all be added to `total`."""
    kinds = set(map(type, items))
    bits = max(item.bit_length() for item in items if type(item) is int) if int in kinds else 0
    budget.spend(len(items) >> 2)
    budget.allocate(OBJECT_BYTES + (ITEM_BYTES + (bits >> 3) + _DECIMAL_BYTES * (Decimal in kinds)) * len(items))
    if Decimal in kinds or float in kinds:
        budget.spend(len(items) * (bits >> 8))
    with localcontext(DECIMALS):
        return [None if item is None else (total := total + item) for item in items]


def shifted(items: Sequence[Any], periods: int, fill: Any, budget: Budget) -> list[Any]:
    budget.allocate(OBJECT_BYTES + 3 * SLOT_BYTES * len(items))
    gap = [fill] * min(abs(periods), len(items))
    return [*gap, *items[: len(items) - len(gap)]] if periods > 0 else [*items[len(gap) :], *gap]


def ranked(keys: Sequence[Any], descending: bool, ties: str, budget: Budget) -> list[Any]:
    """The caller charges for comparing the keys."""
    if ties not in TIES:
        hint = did_you_mean(ties, TIES) or f"write one of {', '.join(map(quoted, TIES))}"
        raise BadValue(f"{quoted(shorten(ties))} is not a way to rank ties", hint)
    budget.spend(len(keys))
    budget.allocate(OBJECT_BYTES + 3 * ITEM_BYTES * len(keys))
    key = keys.__getitem__
    order = sorted((place for place, each in enumerate(keys) if each is not None), key=key, reverse=descending)
    ranks: list[Any] = [None] * len(keys)
    last = 0
    for distinct, (_, equals) in enumerate(groupby(order, None if ties == "first" else key), 1):
        places = list(equals)
        first, last = last + 1, last + len(places)
        if ties == "average":
            rank = (first + last) / 2 if (first + last) % 2 else (first + last) // 2
        else:
            rank = distinct if ties == "dense" else last if ties == "max" else first
        for place in places:
            ranks[place] = rank
    return ranks


def moving_means(numbers: Sequence[Any], window: int, least: int | None, budget: Budget) -> list[Any]:
    """Of numbers without NaN, and not both floats and `Decimal`s. The window's total is exact, so it cannot drift."""
    if window < 1:
        raise BadValue("the window must be at least 1")
    if least is not None and not 0 <= least <= window:
        raise BadValue("`min_periods` must be from 0 to the size of the window")
    budget.spend(2 * len(numbers))
    budget.allocate(OBJECT_BYTES + 2 * ITEM_BYTES * len(numbers))
    is_decimal = Decimal in map(type, numbers)
    terms, mean = (_as_decimals if is_decimal else _as_integers)(numbers, budget)
    least = window if least is None else max(least, 1)
    infinity = Decimal("Infinity") if is_decimal else math.inf
    with localcontext(_UNROUNDED):
        means: list[Any] = [
            None if count < least else mean(total, count)
            for total, count in zip(_totals(terms, window), _counts(terms, window), strict=True)
        ]
        for endless in (infinity, -infinity):
            if endless in numbers:
                budget.spend(len(numbers))
                marks = [1 if number == endless else None for number in numbers]
                for place, count in enumerate(_totals(marks, window)):
                    if count and means[place] is not None:
                        means[place] += endless
    return means


def _totals(terms: Sequence[Any], window: int) -> Iterator[Any]:
    total = 0
    for place, term in enumerate(terms):
        if term is not None:
            total += term
        if place >= window and terms[place - window] is not None:
            total -= terms[place - window]
        yield total


def _counts(terms: Sequence[Any], window: int) -> Iterator[int]:
    return _totals([term is not None for term in terms], window)


_Terms = tuple[list[Any], Callable[[Any, int], Any]]
"""What to add up, with 0 for an infinity; and the mean, from a total and a count."""


def _as_integers(numbers: Sequence[Any], budget: Budget) -> _Terms:
    """Each float is a whole multiple of the smallest power of two that any of them needs."""
    finite = [number for number in numbers if number and -math.inf < number < math.inf]
    scale = max((number.as_integer_ratio()[1].bit_length() for number in finite), default=1)
    bits = scale + int(max(map(abs, finite), default=0)).bit_length()
    budget.spend(len(numbers) * (bits >> 9))
    budget.allocate(len(numbers) * (bits >> 3))

    def scaled(number: Any) -> int:
        over, under = number.as_integer_ratio() if -math.inf < number < math.inf else (0, 1)
        return int(over << scale - under.bit_length())

    terms = [None if number is None else scaled(number) for number in numbers]
    return terms, lambda total, count: total / (count << scale - 1)


def _as_decimals(numbers: Sequence[Any], budget: Budget) -> _Terms:
    budget.allocate(2 * _DECIMAL_BYTES * len(numbers))
    zero = Decimal(0)
    terms = [None if each is None else exact if (exact := Decimal(each)).is_finite() else zero for each in numbers]

    def mean(total: Any, count: int) -> Decimal:
        if bits := coefficient_bits(total):
            budget.spend(bits >> 10)
        return DECIMALS.add(DECIMALS.divide(total, count), zero)

    return terms, mean
