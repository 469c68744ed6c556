"""Arithmetic that both syntaxes build on. Each result leaves out the rows in which Polars would differ from Python."""

import operator as op
from collections.abc import Callable, Iterator
from decimal import Decimal
from typing import Any

import polars as pl

from exprlang._backends.columns.masks import Mask, both, is_empty
from exprlang._backends.columns.parts import MOST_PLACES, Part, constant, of, repeated
from exprlang._backends.columns.rules import require
from exprlang._backends.facts import LARGEST_INT, MOST_EXACT, MOST_ROUNDED_PLACES, NO_FRACTION, SPLITTER, Operation

WHOLE = (int, bool)
REAL = (*WHOLE, float)
EXACT = (*WHOLE, Decimal)
_SAFE = 2.0**62
_MOST_FLOAT_PLACES = 8


def below(part: Part, size: float) -> Mask:
    """The rows in which a number is smaller than this, either way. NaN is not."""
    if part.is_finite and part.reach < size:
        return None
    require(not part.is_constant)
    series: pl.Series = part.raw
    limit = size if part.kind is float else min(int(size), LARGEST_INT)
    return (series > -limit) & (series < limit)


def finite(part: Part) -> Mask:
    if part.is_finite:
        return None
    require(not part.is_constant)
    mask: pl.Series = part.raw.is_finite()
    return mask


def as_int(part: Part) -> Part:
    if part.kind is not bool:
        return part
    return constant(int(part.value)) if part.is_constant else of(int, part.raw.cast(pl.Int64))


def as_float(part: Part) -> Part:
    if part.kind is float:
        return part
    return constant(float(part.raw)) if part.is_constant else of(float, part.raw.cast(pl.Float64))


def to_int(series: pl.Series) -> Part:
    """Whole floats as ints."""
    return of(int, series.cast(pl.Int64, strict=False), below(of(float, series), _SAFE))


def real(operation: Operation, left: Part, right: Part, rows: int) -> pl.Series:
    """`+`, `-` or `*` of floats. Given a lone zero, Polars would skip the work, and so get a zero's sign wrong."""
    a, b = (each.series(rows) if each.is_constant and not each.value else each.raw for each in (left, right))
    result: pl.Series = operation(a, b)
    return result


def divided(left: pl.Series, right: pl.Series | float) -> pl.Series:
    """Polars multiplies by the reciprocal of a lone divisor, and a series of one row counts as that."""
    divisor = right if isinstance(right, pl.Series) else repeated(right, pl.Float64(), len(left))
    if len(left) == 1:
        return (left.new_from_index(0, 2) / divisor.new_from_index(0, 2)).head(1)
    return left / divisor


def zeros(part: Part, rows: int) -> pl.Series | None:
    """The rows in which a divisor is zero, or None if there are none."""
    found: pl.Series = (part.raw if part.vector else part.series(0 if part.value else rows)) == 0
    return found if found.any() else None


def whole(operation: Operation, left: Part, right: Part, kind: type = int, scale: int = 0) -> Part:
    """`+`, `-` or `*` of what series hold as ints, which would wrap around."""
    require(not (left.is_constant and right.is_constant))
    most = left.reach * right.reach if operation is op.mul else left.reach + right.reach
    if most <= LARGEST_INT:
        return of(kind, operation(left.raw, right.raw), None, scale)
    estimate = operation(as_float(left).raw, as_float(right).raw)
    return of(kind, operation(left.raw, right.raw), estimate.abs() < _SAFE, scale)


def nearest(series: pl.Series) -> pl.Series:
    """The nearest whole number, and the even one in a tie. Only below 2**51, and never -0.0."""
    return series + NO_FRACTION - NO_FRACTION


def chosen(test: pl.Series, then: pl.Series | Any, otherwise: pl.Series) -> pl.Series:
    if not test.any():
        return otherwise
    then = then if isinstance(then, pl.Series) else pl.Series([then], dtype=otherwise.dtype)
    return otherwise.zip_with(~test.fill_null(False), then)


def signed(size: pl.Series, like: Part) -> pl.Series:
    """With the sign of a number. A negative one that became zero gives -0.0."""
    return size if like.bounds[0] >= 0 else chosen(like.raw < 0, size * -1, size)


def is_signed(series: pl.Series) -> pl.Series:
    return (series < 0) | ((series == 0) & (1.0 / series < 0))


def units_of(number: Part, places: int) -> tuple[pl.Series, Mask]:
    """The float in whole units of that decimal place, as Python rounds it: by its exact binary value."""
    require(0 <= places <= MOST_ROUNDED_PLACES)
    scale, series = 10.0**places, number.raw
    scaled = series * scale
    units = nearest(scaled)
    if (ties := (scaled - units).abs() == 0.5).any():
        # Only a product that lands on a half can be on the wrong side of it. Its error, by Dekker's split, settles it.
        at = ties.arg_true()
        x, product = series.gather(at), scaled.gather(at)
        spread = x * SPLITTER
        high = spread - (spread - x)
        error = (high * scale - product) + (x - high) * scale
        units = units.scatter(at, nearest(product + error.sign() * 0.25))
    return units, below(number, 2.0**51 / scale)


# Decimals


def rescaled(part: Part, scale: int) -> Part:
    """An int or a `Decimal`, with at least as many places as it has."""
    part, more = as_int(part), scale - part.scale
    require(scale <= MOST_PLACES)
    if part.is_constant:
        require(abs(part.raw) * 10**more < 10**18)
        return constant(Decimal(f"{part.raw * 10**more}E-{scale}"))
    return whole(op.mul, part, constant(10**more), Decimal, scale) if more else Part(Decimal, part.vector, scale=scale)


def aligned(left: Part, right: Part) -> tuple[Part, Part, Mask]:
    left, right = (rescaled(each, max(left.scale, right.scale)) for each in (left, right))
    return left, right, both(left.where, right.where)


def exact(operation: Operation, left: Part, right: Part, *, has_minus_zero: bool = True) -> Part:
    """`+`, `-` or `*` of `Decimal`s and ints. What fits a series has too few digits to be rounded."""
    if operation is not op.mul:
        left, right, where = aligned(left, right)
        return whole(operation, left, right, Decimal, left.scale).only(where)
    left, right = as_int(left), as_int(right)
    require(left.scale + right.scale <= MOST_PLACES)
    product = whole(op.mul, left, right, Decimal, left.scale + right.scale)
    if not has_minus_zero or min(left.bounds[0], right.bounds[0]) >= 0:
        return product
    return product.only((product.raw != 0) | ((left.raw >= 0) & (right.raw >= 0)))


def shifted(number: Part, divisor: Part) -> Iterator[Part]:
    """Divided by a power of ten, which takes only as many more places as each row needs."""
    number, digits = as_int(number), str(divisor.value)
    require(divisor.is_constant and not divisor.scale and digits.rstrip("0") == "1")
    require(number.scale + len(digits) - 1 <= MOST_PLACES)
    left: Mask = None
    for more in range(len(digits)):
        factor = 10 ** (len(digits) - 1 - more)
        fits = number.raw % factor == 0
        yield of(Decimal, number.raw // factor, both(left, fits), number.scale + more)
        left = ~fits


def quantized(number: Part, places: int, carry: Callable[[pl.Series, pl.Series, int], pl.Series | None]) -> Part:
    """A `Decimal` with exactly so many places. From a size's units and rest, `carry` says where to add a unit."""
    require(places >= 0)
    if places >= number.scale:
        return rescaled(number, places)
    unit, size = 10 ** (number.scale - places), number.raw.abs()
    units = size // unit
    if (up := carry(units, size % unit, unit)) is not None:
        units += up.cast(pl.Int64)
    return of(Decimal, signed(units, number), None, places)


def half_up(units: pl.Series, rest: pl.Series, unit: int) -> pl.Series:
    return rest >= unit // 2


def half_even(units: pl.Series, rest: pl.Series, unit: int) -> pl.Series:
    return rest + units % 2 > unit // 2


def decimals_of(number: Part) -> Iterator[Part]:
    """Each float as `Decimal(repr(x))`, if that has few places."""
    left = both(number.where, below(number, 1e15))
    for places in range(1, _MOST_FLOAT_PLACES + 1):
        units = nearest(number.raw * 10.0**places)
        fits = both(left, (divided(units, 10.0**places) == number.raw) & (units.abs() < 1e15))
        if places == 1 and number.bounds[0] <= 0:
            left = both(left, (number.raw != 0) | ~is_signed(number.raw))
            fits = both(left, fits)
        assert fits is not None
        yield of(Decimal, units.cast(pl.Int64, strict=False), fits, places)
        if is_empty(left := both(left, ~fits)) or not len(units):
            return


def float_of(number: Part) -> Part:
    """A `Decimal` as the nearest float."""
    return of(float, divided(as_float(number).raw, 10.0**number.scale), below(number, MOST_EXACT))
