"""Rounding, and the 15 digits that a spreadsheet goes by. The databases' own `round` differs near a tie."""

import math
import operator as op
from dataclasses import replace
from decimal import Decimal
from typing import Literal

from exprlang._backends.facts import MOST_ROUNDED_PLACES, NO_FRACTION, SPLITTER, Operation
from exprlang._backends.sql.expressions import Expr, Form, sql
from exprlang._backends.sql.numbers import confined, infix, typed
from exprlang._backends.sql.values import MOST_PLACES, Value, literal, require

Mode = Literal["half even", "half up", "up", "down", "floor", "ceiling"]

ALL_DIGITS = 10**15 - 1
"""Above it, 15 digits are too few for the whole part."""
_ROOM_FOR_A_HALF = 1e14
_SIGNIFICANT = Form("CAST(CAST({0} AS numeric) AS float8)", "CAST(format('{{:.15g}}', {0}) AS float8)")


def significant(number: Expr) -> Expr:
    """To 15 digits. It goes through text, so it is slow."""
    return sql(_SIGNIFICANT, number)


def _is_clear(left: Expr, right: Expr) -> Expr:
    """Whether the 15 digits of two moderate floats are in the same order as they are."""
    return sql("(abs({0} - {1}) * {2} > abs({0}) OR {0} = {1})", left, right, literal(1e13))


def compared_as_shown(operation: Operation, left: Expr, right: Expr, *, is_right_short: bool = False) -> Expr:
    """Of two moderate floats."""
    exactly = infix(operation, significant(left), right if is_right_short else significant(right))
    return _unless(_is_clear(left, right), infix(operation, left, right), exactly)


def _unless(test: Expr, then: Expr, otherwise: Expr) -> Expr:
    """For a test that is NULL only where `otherwise` is."""
    return sql("CASE WHEN {0} THEN {1} ELSE {2} END", test, then, otherwise)


def nearest(number: Expr) -> Expr:
    return sql(Form("round({0})", "({0} + {1} - {1})"), number, literal(NO_FRACTION))


def _scaled(number: Expr, places: int) -> Expr:
    return infix(op.mul if places > 0 else op.truediv, number, literal(10.0 ** abs(places))) if places else number


def _rounded(number: Value, expression: Expr, places: int) -> Value:
    unit = 10.0**-places
    high = number.high + unit
    ints = None if number.ints is None else high
    return Value(float, expression, high=high, low=unit / 2, places=MOST_PLACES if places > 0 else 0, ints=ints)


def half_even(number: Value, places: int) -> Value:
    """Python's `round`, which goes by a float's exact binary value."""
    require(0 <= places <= MOST_ROUNDED_PLACES)
    number = confined(number, (2**51 - 1) / 10**places)
    scaled = _scaled(number.sql, places)
    if places:
        # Only a product that lands on a half can be on the wrong side of it. Its error settles which side that is.
        high = sql("({0} * {1} - ({0} * {1} - {0}))", number.sql, literal(SPLITTER))
        error = sql("({0} * {2} - {3} + ({1} - {0}) * {2})", high, number.sql, literal(10.0**places), scaled)
        is_tie = sql("(abs({0} - {1}) = 0.5)", scaled, nearest(scaled))
        scaled = _unless(is_tie, sql("({0} + sign({1}) * '0.25'::float8)", scaled, error), scaled)
    return _rounded(number, _scaled(nearest(scaled), -places), places)


def half_up(number: Value, places: int) -> Value:
    """By the shortest digits that give the float. Those are a tie only for the float that is nearest to the tie."""
    require(0 <= places <= MOST_ROUNDED_PLACES)
    number = confined(number, _ROOM_FOR_A_HALF / 10**places - 1)
    size = sql("abs({0})", number.sql)
    units = sql("floor({0})", _scaled(size, places))
    return _rounded(number, _signed(number.sql, units, "+", infix(op.ge, size, _tie(units, places)), places), places)


def _tie(units: Expr, places: int) -> Expr:
    return _scaled(infix(op.add, units, literal(0.5)), -places)


def _signed(number: Expr, units: Expr, symbol: str, carry: Expr, places: int) -> Expr:
    # The zero takes the sign off a result of zero.
    units = sql(f"(({{1}} {symbol} ({{2}})::int) * sign({{0}}) + 0.0::float8)", number, units, carry)
    return _scaled(units, -places)


def as_shown(number: Value, places: int, mode: Mode) -> Value:
    """A spreadsheet's rounding of a float, by the 15 digits that it shows."""
    require(abs(places) <= MOST_ROUNDED_PLACES)
    number = confined(number, ALL_DIGITS)
    if not number.places and places >= 0:
        return number.computed(number.sql, ints=None)
    size = number.sql if mode in ("floor", "ceiling") else sql("abs({0})", number.sql)
    scaled = _scaled(size, places)
    if mode == "half up":
        units = sql("floor({0})", scaled)
        symbol, operation, mark = "+", op.ge, _tie(units, places)
    else:
        units = nearest(scaled)
        symbol, operation = ("+", op.gt) if mode in ("up", "ceiling") else ("-", op.lt)
        mark = _scaled(units, -places)
    carry = compared_as_shown(operation, size, mark, is_right_short=True)
    result = _signed(literal(1.0) if size is number.sql else number.sql, units, symbol, carry, places)
    if number.high * 10.0**places >= _ROOM_FOR_A_HALF:  # Its digits then end at the place, or before.
        is_short = infix(op.lt, sql("abs({0})", number.sql), literal(_ROOM_FOR_A_HALF / 10.0**places))
        result = _unless(is_short, result, significant(number.sql))
    if mode == "half up":
        # Far from a half, as most are, the digits cannot matter.
        plain = _scaled(number.sql, places)
        is_far = sql("(abs({0} - {1}) + abs({0}) * {2} < 0.5)", plain, nearest(plain), literal(1e-13))
        result = _unless(is_far, _scaled(nearest(plain), -places), result)
    return replace(_rounded(number, result, places), ints=None)


_WHOLE_DECIMALS: dict[Mode, str] = {
    "half up": "round({0})",
    "half even": "CASE WHEN abs({0} - trunc({0})) = 0.5 AND mod(trunc({0}), 2) = 0 THEN trunc({0}) ELSE round({0}) END",
    "up": "CASE WHEN {0} < 0 THEN floor({0}) ELSE ceil({0}) END",
    "down": "trunc({0})",
    "floor": "floor({0})",
    "ceiling": "ceil({0})",
}


def quantized(number: Value, places: int, mode: Mode) -> Value:
    """Of a `Decimal`."""
    require(abs(places) <= MOST_PLACES)
    number = confined(number)
    if places >= number.places:
        result = sql(Form(f"round({{0}}, {places})", "{0}"), typed(number))
        return number.computed(result)
    up, down = (literal(Decimal(f"{Decimal((0, (1,), each)):f}")) for each in (places, -places))
    units = sql(_WHOLE_DECIMALS[mode], infix(op.mul, typed(number), up) if places else typed(number))
    high = math.ceil(number.high + 10**-places)
    ints = None if number.ints is None else high if places < 0 else number.ints
    return Value(Decimal, infix(op.mul, units, down) if places else units, high=high, places=max(0, places), ints=ints)
