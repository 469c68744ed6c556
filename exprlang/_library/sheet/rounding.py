"""Rounding. A float is rounded by the 15 significant digits that it shows, and a `Decimal` stays exact."""

import math
import sys
from collections.abc import Callable
from decimal import MAX_PREC, ROUND_DOWN, ROUND_FLOOR, ROUND_HALF_UP, ROUND_UP, Context, Decimal
from typing import Any

from exprlang._core.errors.faults import NUM, Fault
from exprlang._core.values import DECIMALS
from exprlang._library.sheet.coercion import out_of_range, significant
from exprlang._library.sheet.parameters import Amount, Number, StrictAmount, Whole
from exprlang._library.sheet.registry import sheet_function

_SCALES = {digits: float(10**digits) for digits in range(16)}
_NO_FRACTION = 1.5 * 2**52
"""Adding this and taking it away again leaves the nearest whole number."""
_ALL_WHOLE_DIGITS = 1e15
"""From here on, going by 15 digits would change a number's whole part."""
_FARTHEST_PLACE = 10_000
_UNBOUNDED = Context(prec=MAX_PREC)


def _to_places(number: float | Decimal, digits: int, mode: str) -> float | Decimal:
    if isinstance(number, Decimal):
        return _decimal_to_places(number, digits, mode)
    shown = Decimal(f"{number:.15g}" if abs(number) < _ALL_WHOLE_DIGITS else repr(number))
    return float(_decimal_to_places(shown, digits, mode))


def _decimal_to_places(number: Decimal, digits: int, mode: str) -> Decimal:
    if number.adjusted() + digits >= DECIMALS.prec and -digits <= int(number.as_tuple().exponent):
        return number  # There is nothing to cut, and no room for more zeros.
    place = Decimal((0, (1,), min(-digits, _FARTHEST_PLACE)))
    rounded = number.quantize(place, mode, _UNBOUNDED)
    if rounded and -digits > sys.float_info.max_10_exp:
        raise out_of_range()
    if digits < 0:
        return Decimal(int(rounded))
    return rounded if rounded else rounded.copy_abs()


@sheet_function(steps=4)
def round_(number: Amount, digits: Whole = 0) -> Amount:
    """Rounds to this many decimal places, or to a whole number, with a half going away from zero. Negative `digits`
    round to tens and up.

    > =ROUND(2.675, 2)
    2.68
    > =ROUND(1250, -2)
    1300

    Keywords: decimal places, precision, nearest, cents
    """
    if type(number) is float and digits in _SCALES:
        scale = _SCALES[digits]
        scaled = number * scale
        nearest = scaled + _NO_FRACTION - _NO_FRACTION
        # Below 1e11 the 15th digit is worth 0.0001 at most, so it cannot matter this far from a tie.
        if -1e11 < scaled < 1e11 and -0.499 < scaled - nearest < 0.499:
            return nearest / scale
    return _to_places(number, digits, ROUND_HALF_UP)


@sheet_function(steps=4)
def roundup(number: Amount, digits: Whole = 0) -> Amount:
    """Rounds away from zero, to this many decimal places or to a whole number.

    > =ROUNDUP(-3.141, 2)
    -3.15

    Keywords: round up, ceiling
    """
    return _to_places(number, digits, ROUND_UP)


@sheet_function(steps=4)
def rounddown(number: Amount, digits: Whole = 0) -> Amount:
    """Rounds towards zero, to this many decimal places or to a whole number.

    > =ROUNDDOWN(3.149, 2)
    3.14

    Keywords: round down, floor, truncate
    """
    return _to_places(number, digits, ROUND_DOWN)


@sheet_function(steps=4)
def trunc(number: Amount, digits: Whole = 0) -> Amount:
    """Cuts off the fraction, or all but `digits` places of it.

    > =TRUNC(-8.9)
    -8

    Keywords: truncate, integer part, drop decimals
    """
    return _to_places(number, digits, ROUND_DOWN)


@sheet_function(steps=4)
def int_(number: Amount) -> Amount:
    """Rounds down to a whole number.

    > =INT(-8.1)
    -9

    Keywords: integer, floor, drop decimals
    """
    if isinstance(number, Decimal):
        return _decimal_to_places(number, 0, ROUND_FLOOR)
    return float(math.floor(_without_noise(number)))


def _without_noise(number: Any) -> Any:
    if type(number) is float and number % 1 and abs(number) < _ALL_WHOLE_DIGITS:
        return significant(number)
    return number


def _to_multiple(number: Any, multiple: Any, whole: Callable[[Any], int]) -> Any:
    """`whole` says how many times the multiple is taken."""
    if not number or not multiple:
        return type(number)(0)
    ratio = _without_noise(number / multiple)
    if type(ratio) is Decimal and ratio.adjusted() >= DECIMALS.prec:
        return ratio * multiple  # It is whole already, and making an int of it would take quadratic time.
    times = whole(ratio)
    return _without_noise(type(number)(times) * multiple) if times else type(number)(0)


def _half_up(ratio: Any) -> int:
    whole: int = math.floor(ratio)
    return whole + 1 if 2 * (ratio - whole) >= 1 else whole


def _away_from_zero(ratio: Any) -> int:
    whole: int = math.ceil(ratio) if ratio > 0 else math.floor(ratio)
    return whole


@sheet_function(steps=4)
def mround(number: StrictAmount, multiple: StrictAmount) -> Amount:
    """Rounds to the nearest multiple, with a half going away from zero. The two must have the same sign.

    > =MROUND(1.3, 0.2)
    1.4

    Keywords: round to step, increment, nearest 5
    """
    if number < 0 < multiple or multiple < 0 < number:
        raise Fault(NUM, "MROUND needs a number and a multiple of the same sign")
    return _to_multiple(number, multiple, _half_up)


def _require_direction(name: str, number: Any, multiple: Any) -> None:
    if multiple < 0 < number:
        raise Fault(NUM, f"{name} cannot round a positive number to a negative multiple", f"{name}.MATH can")


@sheet_function(steps=4)
def ceiling(number: Amount, multiple: Amount = 1) -> Amount:
    """Rounds up to a multiple, or to a whole number. If both are negative, it rounds away from zero.

    > =CEILING(4.42, 0.05)
    4.45
    > =CEILING(-2.5, -2)
    -4

    Keywords: ceil, round up
    """
    _require_direction("CEILING", number, multiple)
    return _to_multiple(number, multiple, math.ceil)


@sheet_function(steps=4)
def floor(number: Amount, multiple: Amount = 1) -> Amount:
    """Rounds down to a multiple, or to a whole number. If both are negative, it rounds towards zero.

    > =FLOOR(0.3, 0.1)
    0.3
    > =FLOOR(5, 0)
    error #DIV/0!

    Keywords: round down
    """
    _require_direction("FLOOR", number, multiple)
    if number and not multiple:
        raise ZeroDivisionError
    return _to_multiple(number, multiple, math.floor)


@sheet_function(steps=4, omitted_is_default=True)
def ceiling_math(number: Amount, multiple: Amount = 1, away_from_zero: Number = 0) -> Amount:
    """Rounds up to a multiple, whatever its sign. With `away_from_zero`, a negative number goes down instead.

    > =CEILING.MATH(-5.5, 2)
    -4
    > =CEILING.MATH(-5.5, 2, TRUE)
    -6

    Keywords: ceil, round up
    """
    return _to_multiple(number, abs(multiple), _away_from_zero if away_from_zero else math.ceil)


@sheet_function(steps=4, omitted_is_default=True)
def floor_math(number: Amount, multiple: Amount = 1, towards_zero: Number = 0) -> Amount:
    """Rounds down to a multiple, whatever its sign. With `towards_zero`, a negative number goes up instead.

    > =FLOOR.MATH(-5.5, 2)
    -6
    > =FLOOR.MATH(-5.5, 2, TRUE)
    -4

    Keywords: round down
    """
    return _to_multiple(number, abs(multiple), math.trunc if towards_zero else math.floor)


@sheet_function(steps=4, omitted_is_default=True)
def ceiling_precise(number: Amount, multiple: Amount = 1) -> Amount:
    """Rounds up to a multiple, whatever the signs.

    > =CEILING.PRECISE(-5.5, -2)
    -4

    Keywords: ceil, round up
    """
    return ceiling_math(number, multiple)


@sheet_function(steps=4, omitted_is_default=True)
def floor_precise(number: Amount, multiple: Amount = 1) -> Amount:
    """Rounds down to a multiple, whatever the signs.

    > =FLOOR.PRECISE(-5.5, -2)
    -6

    Keywords: round down
    """
    return floor_math(number, multiple)


def _to_parity(number: Any, parity: int) -> Any:
    size = math.ceil(abs(_without_noise(number)))
    size += size % 2 != parity
    return type(number)(-size if number < 0 else size)


@sheet_function(steps=3)
def even(number: Amount) -> Amount:
    """Rounds away from zero to an even number.

    > =EVEN(-2.1)
    -4

    Keywords: round up
    """
    return _to_parity(number, 0)


@sheet_function(steps=3)
def odd(number: Amount) -> Amount:
    """Rounds away from zero to an odd number.

    > =ODD(1.5)
    3

    Keywords: round up
    """
    return _to_parity(number, 1)
