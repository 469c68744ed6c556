"""Python's comparisons, and the functions that choose among values."""

import operator as op
from collections.abc import Collection, Iterable
from datetime import date, datetime, timedelta
from decimal import Decimal
from functools import reduce
from types import NoneType

import polars as pl

from exprlang._backends.columns.masks import Mask, both
from exprlang._backends.columns.parts import Part, constant, failure, merged, of
from exprlang._backends.columns.rules import ByValue, Site, Unfit, require, rule
from exprlang._backends.columns.rules.numbers import EXACT, REAL, WHOLE, aligned, as_float, as_int, below
from exprlang._backends.columns.rules.texts import short_rows
from exprlang._backends.columns.truths import truths
from exprlang._backends.facts import COMPARISONS, MOST_EXACT, Operation
from exprlang._core.function import Variant

_NUMBERS = (*REAL, Decimal)
_SINGLES = (*_NUMBERS, str, date, datetime, timedelta, NoneType)
_FEW_MEMBERS = 12


def _compared(operation: Operation, left: Part, right: Part) -> Part:
    """For two values that have an order."""
    where: Mask = None
    if left.kind in EXACT and right.kind in EXACT and Decimal in (left.kind, right.kind):
        left, right, where = aligned(left, right)
    elif left.kind in WHOLE and right.kind in WHOLE:
        left, right = as_int(left), as_int(right)
    elif left.kind in REAL and right.kind in REAL:
        # Python compares an int with a float exactly, and Polars takes NaN for the greatest number.
        where = both(_comparable(left), _comparable(right))
        left, right = as_float(left), as_float(right)
    else:
        require(left.kind is right.kind and left.kind in _SINGLES)
    if left.is_constant and right.is_constant:
        return constant(operation(left.raw, right.raw))
    return of(bool, operation(left.raw, right.raw), where)


def _comparable(number: Part) -> Mask:
    if number.kind is not float:
        return below(as_int(number), MOST_EXACT)
    if number.is_constant:
        require(number.value == number.value)
    mask: Mask = None if number.is_constant or number.is_finite else number.raw.is_not_nan()
    return mask


def _have_no_order(left: Part, right: Part) -> bool:
    require((left.kind in _SINGLES and right.kind in _SINGLES) or NoneType in (left.kind, right.kind))
    return left.kind is not right.kind and not (left.kind in _NUMBERS and right.kind in _NUMBERS)


@rule("python", "eq ne", is_light=True)
def _equality(site: Site, left: Part, right: Part) -> Part:
    operation = COMPARISONS[site.function.id.partition(".")[2]]
    if _have_no_order(left, right):
        return constant(operation is op.ne)
    return _compared(operation, left, right).only(short_rows(left, right, site.rows))


@rule("python", "lt le gt ge")
def _order(site: Site, left: Part, right: Part) -> Part:
    if _have_no_order(left, right):
        return failure("type-mismatch")
    return _compared(COMPARISONS[site.function.id.partition(".")[2]], left, right)


@rule("python", "is is_not", is_light=True)
def _identity(site: Site, left: Part, right: Part) -> Part:
    is_negated = site.function.id == "python.is_not"
    if left.kind is right.kind is bool:
        return _compared(op.ne if is_negated else op.eq, left, right)
    require({NoneType, bool} & {left.kind, right.kind})
    return constant(is_negated)


@rule("python", "in not_in", Variant.USUAL, Variant.RAW)
def _membership(site: Site, item: Part, container: Part) -> Part:
    if item.kind is container.kind is str:
        found = container.series(site.rows).str.contains(item.raw, literal=True)
    elif container.kind is NoneType or (container.kind is str and item.kind in _SINGLES):
        return failure("type-mismatch")
    elif not container.is_constant:
        raise Unfit
    elif item.kind in (str, int) and type(container.value) in (list, tuple, dict) and _are_few(container.value, item):
        found = reduce(op.or_, (item.raw == each for each in container.value))
    else:
        raise ByValue
    return of(bool, ~found if site.function.id == "python.not_in" else found)


def _are_few(members: Collection[object], item: Part) -> bool:
    return 0 < len(members) <= _FEW_MEMBERS and all(
        constant(each).kind is item.kind and len(str(each)) < 256 for each in members
    )


@rule("python", "not bool", is_light=True)
def _truth(site: Site, value: Part) -> Part:
    truth, is_negated = truths(value), site.function.name == "not"
    return of(bool, ~truth if is_negated else truth) if isinstance(truth, pl.Series) else constant(truth != is_negated)


@rule("python", "coalesce", is_light=True)
def _coalesce(site: Site, *values: Part) -> Part:
    return next(each for each in values if each.kind is not NoneType).at(None)


def extreme(operation: Operation, values: Iterable[Part], rows: int) -> list[Part]:
    """The first that no later one beats, with its own type."""
    first, *others = values
    leaders = [first.at(None)]
    for value in others:
        wins: list[Part] = []
        for leader in leaders:
            if (beats := _compared(operation, value, leader)).is_constant:
                wins.append((value if beats.value else leader).at(leader.where))
            else:
                where = both(leader.where, beats.where)
                wins += leader.at(both(where, ~beats.raw)), value.at(both(where, beats.raw))
        leaders = merged(wins, rows)
    return leaders


@rule("python", "min max")
def _extreme(site: Site, first: Part, second: Part, *others: Part) -> Iterable[Part]:
    values = first, second, *others
    require(all(each.kind in _SINGLES for each in values))
    if any(_have_no_order(first, each) for each in values):
        return [failure("type-mismatch")]
    return extreme(op.gt if site.function.name == "max" else op.lt, values, site.rows)


@rule("python", "clamp")
def _clamp(site: Site, number: Part, low: Part, high: Part) -> Iterable[Part]:
    is_in_order = _compared(op.le, low, high)
    require(is_in_order.value is not False)
    where = None if is_in_order.is_constant else both(is_in_order.where, is_in_order.raw)
    raised = extreme(op.gt, [number, low], site.rows)
    return [each.only(both(part.where, where)) for part in raised for each in extreme(op.lt, [part, high], site.rows)]
