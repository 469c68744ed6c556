"""Python's arithmetic and rounding."""

import operator as op
from dataclasses import replace
from datetime import date, timedelta
from decimal import Decimal
from types import NoneType

from exprlang._backends.facts import ARITHMETIC
from exprlang._backends.sql import dates, rounding
from exprlang._backends.sql.arithmetic import arithmetic, floored, on_floats, shifted, sign, square_root, unary
from exprlang._backends.sql.expressions import only, sql
from exprlang._backends.sql.numbers import as_decimal, as_float, as_int, as_whole, confined, is_finite
from exprlang._backends.sql.rules import Site, rule
from exprlang._backends.sql.texts import joined
from exprlang._backends.sql.values import Value, constant, fixed, require, truth
from exprlang._core.function import Variant

_BOTH = Variant.USUAL, Variant.DECIMAL
_MOMENTS = {
    ("subtract", date, date): timedelta,
    ("add", date, timedelta): date,
    ("add", timedelta, date): date,
    ("subtract", date, timedelta): date,
    ("add", timedelta, timedelta): timedelta,
    ("subtract", timedelta, timedelta): timedelta,
    ("multiply", timedelta, int): timedelta,
    ("multiply", int, timedelta): timedelta,
}
_CUTS: dict[str, rounding.Mode] = {"floor": "floor", "ceil": "ceiling", "trunc": "down", "int": "down"}


def in_days(value: Value) -> Value:
    """A date or a duration as an int."""
    if value.kind is date:
        return dates.ordinal(value)
    if value.kind is not timedelta:
        return value
    return constant(value.constant.days) if value.is_constant else replace(value, kind=int)


def duration(days: Value) -> Value:
    """It fails where Python has none so long."""
    if days.high <= timedelta.max.days:
        return days.computed(days.sql, kind=timedelta)
    days = confined(days)
    test = sql(f"({{0}} >= {timedelta.min.days} AND {{0}} <= {timedelta.max.days})", days.sql)
    return days.computed(only(test, days.sql), kind=timedelta, high=timedelta.max.days, ints=timedelta.max.days)


@rule("python", "add subtract multiply", *_BOTH)
def _arithmetic(site: Site, left: Value, right: Value) -> Value:
    if site.word == "add" and left.kind is right.kind is str:
        return joined([left, right])
    if kind := _MOMENTS.get((site.word, left.kind, right.kind)):
        days = arithmetic(ARITHMETIC[site.word], in_days(left), in_days(right))
        return dates.of_ordinal(days) if kind is date else duration(days)
    return arithmetic(ARITHMETIC[site.word], left, right, floats_abort=site.floats_abort)


@rule("python", "divide", *_BOTH)
def _divide(site: Site, left: Value, right: Value) -> Value:
    left, right = as_int(left), as_int(right)
    kinds, are_ints = {left.kind, right.kind}, left.ints is not None and right.ints is not None
    if Decimal in kinds or site.function.variant is Variant.DECIMAL:
        require(kinds <= {int, Decimal} and (site.function.variant is Variant.DECIMAL or not are_ints))
        return shifted(left, right)
    require(kinds <= {int, float})
    # Python divides two ints exactly, and rounds once.
    left, right = (confined(each) if are_ints and each.kind is int else each for each in (left, right))
    return on_floats(op.truediv, as_float(left), as_float(right), floats_abort=site.floats_abort)


@rule("python", "floor_divide modulo", *_BOTH)
def _floored(site: Site, left: Value, right: Value) -> Value:
    left, right = as_int(left), as_int(right)
    require(left.kind is right.kind is int)
    return floored(left, right, is_remainder=site.word == "modulo")


@rule("python", "negate plus abs")
def _unary(site: Site, number: Value) -> Value:
    form = {"negate": "(- {0})", "plus": "{0}", "abs": "abs({0})"}[site.word]
    return duration(unary(form, in_days(number))) if number.kind is timedelta else unary(form, number)


@rule("python", "floor ceil trunc int")
def _whole_part(site: Site, number: Value) -> Value:
    if (number := as_int(number)).kind is Decimal:
        return as_whole(rounding.quantized(number, 0, _CUTS[site.word]))
    if number.kind is int:
        return number
    require(number.kind is float)
    cut = sql(f"{'trunc' if site.word == 'int' else site.word}({{0}})", number.sql)
    return as_whole(number.computed(cut, high=number.high + 1, low=1, places=0))


@rule("python", "float")
def _float(site: Site, number: Value) -> Value:
    return replace(as_float(number), ints=None)


@rule("python", "decimal")
def _decimal(site: Site, number: Value) -> Value:
    return replace(as_decimal(number), ints=None)


@rule("python", "sqrt")
def _sqrt(site: Site, number: Value) -> Value:
    return square_root(as_float(number))


@rule("python", "sign")
def _sign(site: Site, number: Value) -> Value:
    require(number.kind in (bool, int, float, Decimal))
    return sign(number)


@rule("python", "isnan isfinite")
def _is_special(site: Site, number: Value) -> Value:
    real = as_float(number).sql
    return truth(sql("({0} = 'NaN'::float8)", real) if site.word == "isnan" else is_finite(real))


@rule("python", "round round_half_up", takes_keywords=True)
def _round(site: Site, number: Value, digits: Value | None = None) -> Value:
    require(site.keywords in ((), ("ndigits",)))
    places = None if digits is None else fixed(digits, int, NoneType)
    mode: rounding.Mode = "half even" if site.word == "round" else "half up"
    if (number := as_int(number)).kind is int:
        return number if (places or 0) >= 0 else as_whole(rounding.quantized(as_decimal(number), places or 0, mode))
    if number.kind is Decimal:
        result = rounding.quantized(number, places or 0, mode)
    else:
        require(number.kind is float)
        result = rounding.rounded(number, places or 0, mode, as_shown=False, floats_abort=site.floats_abort)
    return as_whole(result) if places is None else result
