"""Rounding, and the 15 digits that a spreadsheet goes by. The databases' own `round` differs near a tie."""

import math
import operator as op
from collections.abc import Callable
from decimal import Decimal
from functools import partial
from typing import Literal

from exprlang._backends.facts import MOST_ROUNDED_PLACES, NO_FRACTION, SPLITTER, Operation
from exprlang._backends.sql.arithmetic import on_floats
from exprlang._backends.sql.expressions import Expr, Form, sql, usually, within
from exprlang._backends.sql.numbers import confined, infix, typed, unchecked
from exprlang._backends.sql.values import MOST_PLACES, Value, constant, literal, require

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
    return usually(_is_clear(left, right), infix(operation, left, right), exactly)


def nearest(number: Expr) -> Expr:
    return sql(Form("round({0})", "({0} + {1} - {1})"), number, literal(NO_FRACTION))


def _scaled(number: Expr, places: int) -> Expr:
    return infix(op.mul if places > 0 else op.truediv, number, literal(10.0 ** abs(places))) if places else number


def _half_even(number: Expr, places: int) -> Expr:
    scaled = _scaled(number, places)
    if places:
        # Only a product that lands on a half can be on the wrong side of it. Its error settles which side that is.
        high = sql("({0} * {1} - ({0} * {1} - {0}))", number, literal(SPLITTER))
        error = sql("({0} * {2} - {3} + ({1} - {0}) * {2})", high, number, literal(10.0**places), scaled)
        is_no_tie = sql("(abs({0} - {1}) <> 0.5)", scaled, nearest(scaled))
        scaled = usually(is_no_tie, scaled, sql("({0} + sign({1}) * {2})", scaled, error, literal(0.25)))
    return _scaled(nearest(scaled), -places)


def _carried(number: Expr, places: int, mode: Mode, compare: Callable[[Operation, Expr, Expr], Expr]) -> Expr:
    """Whole units, and one more or fewer if the number is past a mark. That is the float nearest to a short decimal."""
    size = number if mode in ("floor", "ceiling") else sql("abs({0})", number)
    if mode == "half up":
        units = sql("floor({0})", _scaled(size, places))
        step, operation, mark = op.add, op.ge, infix(op.add, units, literal(0.5))
    else:
        units = mark = nearest(_scaled(size, places))
        step, operation = (op.add, op.gt) if mode in ("up", "ceiling") else (op.sub, op.lt)
    units = infix(step, units, sql("({0})::int", compare(operation, size, _scaled(mark, -places))))
    return _scaled(units if size is number else sql("({0} * sign({1}))", units, number), -places)


def _as_shown(number: Expr, places: int, mode: Mode) -> Expr:
    has_room = infix(op.lt, sql("abs({0})", number), literal(_ROOM_FOR_A_HALF / 10.0**places))
    result = _carried(number, places, mode, partial(compared_as_shown, is_right_short=True))
    return usually(has_room, result, significant(number))  # Else its digits end at the place, or before.


def rounded(number: Value, places: int, mode: Mode, *, as_shown: bool, floats_abort: bool) -> Value:
    """Of a float: by the 15 digits that a spreadsheet shows, or else as `round` or `round_half_up` does."""
    require(abs(places) <= MOST_ROUNDED_PLACES and (as_shown or places >= 0))
    unit, make = 10.0**-places, partial(_carried, mode=mode, compare=infix)
    high = _ROOM_FOR_A_HALF * unit - 1
    if as_shown or mode == "half even":
        high, make = (ALL_DIGITS, partial(_as_shown, mode=mode)) if as_shown else (2**50 * unit, partial(_half_even))
    if not number.places and places >= 0:
        return confined(number, high)
    if floats_abort:
        result = make(confined(number, high).sql, places)
    else:  # A guard on the operand would be copied with it.
        number = unchecked(number)
        result = within(
            infix(op.le, sql("abs({0})", number.sql), literal(float(high))), "{0}", make(number.sql, places)
        )
    if mode.startswith("half") and places >= 0:
        # Far from a half, as most are, all ways agree.
        scaled = on_floats(op.mul, number, constant(10.0**places), floats_abort=floats_abort).sql
        is_far = sql("(abs({0} - {1}) < {2} AND abs({0}) < {3})", scaled, nearest(scaled), *map(literal, (0.499, 1e11)))
        result = usually(is_far, _scaled(nearest(scaled), -places), result)
    high = min(high, number.high) + unit
    ints = None if number.ints is None else high
    return Value(float, result, high=high, low=unit / 2, places=MOST_PLACES if places > 0 else 0, ints=ints)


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
