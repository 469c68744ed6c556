"""Numbers: their ranges, and the conversions between their types."""

import math
import operator as op
import sys
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from typing import Any

from exprlang._backends.facts import LARGEST_INT, MOST_EXACT, Operation
from exprlang._backends.sql.expressions import SELDOM, Expr, Form, both, first_of, holds_or_is_null, sql, within
from exprlang._backends.sql.values import CASTS, MOST_PLACES, Value, constant, is_exact, literal, require

NUMBERS = (int, float, Decimal)
SMALLEST_FLOAT, LARGEST_FLOAT = 1e-50, 1e50
LARGEST_AMOUNT = 10**14
"""Of a `Decimal`. With `MOST_PLACES`, Python holds a sum of two exactly, and DuckDB a product."""

_LARGEST = {int: MOST_EXACT, float: LARGEST_FLOAT, Decimal: LARGEST_AMOUNT}
_SYMBOLS: dict[Operation, str] = {op.add: "+", op.sub: "-", op.mul: "*", op.truediv: "/"}
_SYMBOLS |= {op.eq: "=", op.ne: "<>", op.lt: "<", op.le: "<=", op.gt: ">", op.ge: ">="}
_IS_MODERATE = Form(
    f"({{0}} >= {{1}} AND {{0}} <= {{2}} {SELDOM}OR {{0}} = 0 OR {{0}} <= -{{1}} AND {{0}} >= -{{2}})",
    f"(abs({{0}}) <= {{2}} AND (abs({{0}}) >= {{1}} {SELDOM}OR {{0}} = 0))",
)
_IS_FINITE = Form("(abs({0}) < 'Infinity'::float8)", "isfinite({0})")  # NaN is the greatest float.
SHRUNK = Form(*["({0}*{1})"] * 2)
"""A float times a constant of at most 1 in size, which cannot overflow. No other product is spelled so."""
_HAS_FEW_PLACES = Form(f"(min_scale({{0}}) <= {MOST_PLACES})", f"(sign({{0}} - trunc({{0}}, {MOST_PLACES})) = 0)")
OUT_OF_RANGE = "this number is outside the range that SQL computes exactly"
MIXED_HINT = "compute with one kind of number: decimal=True makes a decimal of every float"


def infix(operation: Operation, left: Expr, right: Expr) -> Expr:
    return sql(f"({{0}} {_SYMBOLS[operation]} {{1}})", left, right)


def confined(number: Value, high: float | None = None) -> Value:
    """Out of range unless it is of a moderate size, and a `Decimal` has few places."""
    high = min(number.high, _LARGEST.get(number.kind, MOST_EXACT) if high is None else high)
    is_large, tests, changes = number.high > high, [], dict[str, float]()
    if number.kind is float:
        if is_large or number.low < SMALLEST_FLOAT:
            tests.append(sql(_IS_MODERATE, number.sql, literal(SMALLEST_FLOAT), literal(float(high))))
            changes["low"] = max(number.low, SMALLEST_FLOAT)
    elif number.kind is Decimal:
        if is_large:
            tests.append(sql(Form(f"(abs({{0}}) <= {high})", f"(abs({{0}}::float8) <= {high})"), number.sql))
        if number.places > MOST_PLACES:
            tests.append(sql(_HAS_FEW_PLACES, number.sql))
            changes["places"] = MOST_PLACES
    elif is_large:
        high = int(high)
        tests.append(sql(f"({{0}} >= -{high} AND {{0}} <= {high})", number.sql))
    if not tests:
        return number
    require(not number.is_constant, OUT_OF_RANGE)
    ints = None if number.ints is None else min(number.ints, high)
    return number.changed(
        within(both(*tests), CASTS[int] if number.kind is int else "{0}", number.sql), high=high, ints=ints, **changes
    )


def finite(number: Value) -> Value:
    if number.high < math.inf or number.kind is not float:
        return confined(number) if number.high == math.inf else number
    return number.changed(within(is_finite(number.sql), "{0}", number.sql), high=sys.float_info.max)


def is_finite(number: Expr) -> Expr:
    """It looks through what cannot matter, so that the guards of one column come out the same and are merged."""
    match number.operands:
        case (cell, default) if default is literal(0.0) and number is first_of(cell, default):
            return holds_or_is_null(is_finite(cell))
        case (factor, _) if number.form == SHRUNK:
            return is_finite(factor)
    return sql(_IS_FINITE, number)


def unchecked(number: Value) -> Value:
    """Without the guard of `finite`, for arithmetic that passes infinity on to another such guard."""
    match number.sql.operands:
        case (inner, _) if number.kind is float and number.sql is within(is_finite(inner), "{0}", inner):
            return number.computed(inner, high=math.inf)
    return number


def as_int(number: Value) -> Value:
    """A truth value as 0 or 1. Any other value stays as it is."""
    if number.kind is not bool:
        return number
    if number.is_constant:
        return constant(int(number.constant))
    return number.changed(sql("{0}::int::bigint", sql("({0})", number.sql)), kind=int, high=1, low=1, places=0, ints=1)


def as_float(number: Value) -> Value:
    """The nearest one."""
    number = as_int(number)
    require(number.kind in NUMBERS)
    if number.kind is float:
        return number
    if number.is_constant:
        return replace(constant(float(number.constant)), ints=number.ints)
    if number.kind is int:
        return number.changed(sql(CASTS[float], number.sql), kind=float)
    number = unrounded(number)
    form = Form(CASTS[float], "CAST(CAST({0} AS text) AS float8)")  # DuckDB's own cast rounds twice.
    places = MOST_PLACES if number.places else 0
    return number.changed(sql(form, number.sql), kind=float, low=10.0**-number.places, places=places)


def as_whole(number: Value, high: float = MOST_EXACT) -> Value:
    """A float or a `Decimal` that has no fraction, as an int."""
    if number.kind is int:
        return number
    if number.is_constant:
        return constant(int(number.constant))
    number = confined(number, high)
    high = math.ceil(number.high)
    return number.changed(sql(CASTS[int], number.sql), kind=int, high=high, low=1, places=0, ints=high)


def as_decimal(number: Value) -> Value:
    """A float gives the digits that it shows."""
    number = as_int(number)
    require(number.kind in NUMBERS)
    if number.kind is Decimal:
        return number
    if number.is_constant:
        require((made := constant(Decimal(repr(number.constant)))).kind is Decimal, OUT_OF_RANGE)
        return replace(made, ints=number.ints)
    if number.kind is int:
        number = number if number.high <= LARGEST_INT else confined(number)
        return number.changed(sql(_decimal_type(0, "CAST({0} AS numeric)"), number.sql), kind=Decimal)
    if not number.places:
        return replace(as_decimal(as_whole(number, LARGEST_AMOUNT)), ints=number.ints)
    require(number.places <= MOST_PLACES, "a computed float has too many digits to be a decimal in SQL", MIXED_HINT)
    number = confined(number, LARGEST_AMOUNT)
    form = Form(
        f"trim_scale(round(CAST({{0}} AS numeric), {MOST_PLACES}))",
        f"CAST(format('{{{{:.15g}}}}', {{0}}) AS decimal(38, {MOST_PLACES}))",
    )
    shown = number.changed(sql(form, number.sql), kind=Decimal, high=math.ceil(number.high))
    # Fifteen digits that give the float back are those that Python writes.
    return shown.changed(within(infix(op.eq, as_float(shown).sql, number.sql), "{0}", shown.sql))


def _decimal_type(places: int, postgresql: str = "{0}") -> Form:
    return Form(postgresql, f"CAST({{0}} AS decimal(38, {places}))")


def typed(number: Value, places: int | None = None) -> Expr:
    """Given decimals of two types, DuckDB may round one. It aborts if a type is too narrow for a result."""
    return sql(_decimal_type(number.places if places is None else places), number.sql)


def unrounded(number: Value) -> Value:
    """Out of range if Python might round it."""
    return number if is_exact(number.high, number.places) else confined(number)


def aligned(numbers: Sequence[Value]) -> list[Value]:
    """`Decimal`s in one type."""
    if not is_exact(sum(each.high for each in numbers), max(each.places for each in numbers)):
        numbers = list(map(confined, numbers))
    places = max(each.places for each in numbers)
    return [each.changed(typed(each, places), places=places) for each in numbers]


def zero_like(number: Value) -> Any:
    """For a `Decimal`, it is of the type that `aligned` gives."""
    return Decimal((0, (0,), -number.places)) if number.kind is Decimal else number.kind(0)
