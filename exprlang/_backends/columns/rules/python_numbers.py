"""Python's arithmetic and rounding."""

import operator as op
from collections.abc import Iterable
from datetime import date, datetime, timedelta
from decimal import Decimal
from types import NoneType

import polars as pl

from exprlang._backends.columns.conversion import in_range
from exprlang._backends.columns.masks import Mask, both
from exprlang._backends.columns.parts import DAY, Part, constant, failure, of
from exprlang._backends.columns.rules import ByValue, Site, Unfit, fixed, require, rule
from exprlang._backends.columns.rules.numbers import (
    EXACT,
    REAL,
    WHOLE,
    as_float,
    as_int,
    below,
    chosen,
    decimals_of,
    divided,
    exact,
    finite,
    float_of,
    half_even,
    half_up,
    quantized,
    real,
    rescaled,
    shifted,
    signed,
    to_int,
    units_of,
    whole,
    zeros,
)
from exprlang._backends.columns.rules.texts import joined
from exprlang._backends.facts import MOST_EXACT, Operation
from exprlang._core.function import Variant

_BOTH = Variant.USUAL, Variant.DECIMAL
_OPERATIONS: dict[str, Operation] = {"+": op.add, "-": op.sub, "*": op.mul, "//": op.floordiv, "%": op.mod}
_MOMENTS = {
    ("+", datetime, timedelta): datetime,
    ("-", datetime, timedelta): datetime,
    ("+", timedelta, datetime): datetime,
    ("-", datetime, datetime): timedelta,
    ("+", timedelta, timedelta): timedelta,
    ("-", timedelta, timedelta): timedelta,
    ("*", timedelta, int): timedelta,
    ("*", int, timedelta): timedelta,
}
_MOST_FACTORS = 8


def _is_mismatch(left: Part, right: Part) -> bool:
    kinds = {left.kind, right.kind}
    return kinds == {float, Decimal} or (NoneType in kinds and left.kind is not str and object not in kinds)


@rule("python", "add subtract multiply", *_BOTH)
def _arithmetic(site: Site, left: Part, right: Part) -> Part:
    symbol, kinds = site.function.name, (left.kind, right.kind)
    operation = _OPERATIONS[symbol]
    if _is_mismatch(left, right) or kinds == (str, NoneType):
        return failure("type-mismatch")
    if left.kind in WHOLE and right.kind in WHOLE:
        return whole(operation, as_int(left), as_int(right))
    if left.kind in REAL and right.kind in REAL:
        return of(float, real(operation, as_float(left), as_float(right), site.rows))
    if left.kind in EXACT and right.kind in EXACT:
        return exact(operation, left, right)
    if (symbol, *kinds) == ("+", str, str):
        return joined(site, [left, right])
    if (symbol, *kinds) == ("-", date, date):
        return of(timedelta, (left.raw - right.raw) * DAY)
    if kinds == (date, timedelta) and symbol != "*":
        return in_range(of(date, operation(left.raw, right.raw // DAY)))
    if (symbol, *kinds) == ("+", timedelta, date):
        return in_range(of(date, right.raw + left.raw // DAY))
    if kind := _MOMENTS.get((symbol, *kinds)):
        return in_range(whole(operation, left, right, kind))
    raise Unfit


def _unless_zero(site: Site, result: Part, divisor: Part) -> list[Part]:
    if (at := zeros(divisor, site.rows)) is None:
        return [result]
    return [result.only(~at), failure("division-by-zero", at)]


@rule("python", "divide")
def _divide(site: Site, left: Part, right: Part) -> Iterable[Part]:
    if _is_mismatch(left, right):
        return [failure("type-mismatch")]
    if left.kind is Decimal and right.kind in EXACT:
        return shifted(left, right)
    require((left.kind in REAL and right.kind in REAL) or left.kind is right.kind is timedelta)
    left, right = as_int(left), as_int(right)
    # Python divides two ints exactly, and rounds once.
    where = None if float in (left.kind, right.kind) else both(below(left, MOST_EXACT), below(right, MOST_EXACT))
    quotient = divided(as_float(left).series(site.rows), as_float(right).raw)
    return _unless_zero(site, of(float, quotient, where), right)


@rule("python", "divide", Variant.DECIMAL)
def _divide_exactly(site: Site, left: Part, right: Part) -> Iterable[Part]:
    require(left.kind in EXACT and right.kind in EXACT)
    return shifted(left, right)


@rule("python", "floor_divide modulo", *_BOTH)
def _floored(site: Site, left: Part, right: Part) -> Iterable[Part]:
    if _is_mismatch(left, right):
        return [failure("type-mismatch")]
    operation = _OPERATIONS[site.function.name]
    require(left.kind in WHOLE and right.kind in WHOLE)  # Polars has no exact remainder of floats.
    left, right = in_range(as_int(left).at(None)), as_int(right)
    return _unless_zero(site, of(int, operation(left.series(site.rows), right.raw), left.where), right)


@rule("python", "power", *_BOTH)
def _power(site: Site, base: Part, exponent: Part) -> Part:
    """A float's power is the platform's own, which repeated products are not."""
    require(base.kind is int and 1 <= fixed(exponent, int) <= _MOST_FACTORS)
    power = base.at(None)
    for _ in range(exponent.value - 1):
        power = whole(op.mul, power, base).only(power.where)
    return power


@rule("python", "negate plus abs")
def _unary(site: Site, number: Part) -> Part:
    require(number.kind in (*REAL, Decimal, timedelta))
    number = as_int(number) if number.kind is float else in_range(as_int(number).at(None))
    series = number.raw
    result = series.abs() if site.function.name == "abs" else -series if site.function.name == "-" else series
    return of(number.kind, result, None if number.kind is float else number.where, number.scale)


@rule("python", "floor ceil trunc int")
def _whole_part(site: Site, number: Part) -> Part:
    name = site.function.name
    if number.kind is str:
        series = number.raw
        return of(int, series.cast(int, strict=False), series.str.contains(r"^-?[0-9]{1,18}$"))
    if number.kind in WHOLE:
        return as_int(number).at(None)
    if number.kind is Decimal:
        unit, units = 10**number.scale, number.raw
        cut = {"floor": units // unit, "ceil": -(-units // unit)}
        return of(int, cut[name] if name in cut else signed(units.abs() // unit, number))
    require(number.kind is float)
    return to_int(number.raw.floor() if name == "floor" else number.raw.ceil() if name == "ceil" else number.raw)


@rule("python", "float")
def _float(site: Site, value: Part) -> Part:
    if value.kind is str:
        plain = value.raw.str.contains(r"^-?[0-9]{1,40}(\.[0-9]{1,40})?$")
        return of(float, value.raw.cast(float, strict=False), plain)
    require(value.kind in (*REAL, Decimal))
    return float_of(value) if value.kind is Decimal else as_float(value).at(None)


@rule("python", "decimal")
def _decimal(site: Site, value: Part) -> Iterable[Part]:
    if value.kind is str:
        raise ByValue
    require(value.kind in (*REAL, Decimal))
    return decimals_of(value) if value.kind is float else [rescaled(value, value.scale)]


@rule("python", "sqrt")
def _sqrt(site: Site, number: Part) -> Iterable[Part]:
    require(number.kind in REAL)
    series = as_float(number).raw
    return [of(float, series.sqrt(), series >= 0), failure("bad-value", series < 0)]


@rule("python", "sign")
def _sign(site: Site, number: Part) -> Part:
    require(number.kind in (int, float, Decimal))
    return of(int, (number.raw > 0).cast(int) - (number.raw < 0).cast(int), finite(number))


@rule("python", "isnan isfinite")
def _is_special(site: Site, number: Part) -> Part:
    if number.kind is not float:
        require(number.kind in EXACT)
        return constant(site.function.name == "isfinite")
    return of(bool, number.raw.is_nan() if site.function.name == "isnan" else number.raw.is_finite())


@rule("python", "round round_half_up")
def _round(site: Site, number: Part, digits: Part | None = None) -> Part:
    is_even = site.function.name == "round"
    places = None if digits is None else fixed(digits, int, NoneType)
    if number.kind in WHOLE:
        require((places or 0) >= 0)
        return as_int(number).at(None)
    if number.kind is Decimal:
        result = quantized(number, places or 0, half_even if is_even else half_up)
        if places is None:
            return of(int, result.raw, result.where)
        return result.only((result.raw != 0) | (number.raw >= 0)) if number.bounds[0] < 0 else result
    require(number.kind is float)
    units, where = units_of(number, places or 0) if is_even else _half_up(number, places or 0)
    if places is None:
        return to_int(units).only(where)
    rounded = divided(units, 10.0**places)
    return of(float, chosen(units == 0, number.raw * 0.0, rounded) if number.bounds[0] <= 0 else rounded, where)


def _half_up(number: Part, places: int) -> tuple[pl.Series, Mask]:
    """A float shows the digits of a tie only if it is the float that is nearest to that tie."""
    require(0 <= places <= 11)
    scale, size = 10.0**places, number.raw.abs()
    units = (size * scale).floor()
    units += (size >= divided(units + 0.5, scale)).cast(float)
    return signed(units, number), below(number, 1e13 / scale)
