"""Arithmetic and comparison. Each number carries bounds, so only a step that could go wrong gets a guard."""

import math
import operator as op
import sys
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from typing import Any

from exprlang._backends.facts import MIRRORED, MOST_EXACT, Operation
from exprlang._backends.sql.expressions import FALSE, SELDOM, TRUE, Expr, Form, all_of, both, negated, only, sql, within
from exprlang._backends.sql.values import (
    CASTS,
    LARGEST_INT,
    MOST_PLACES,
    UNKNOWN_PLACES,
    Value,
    constant,
    is_exact,
    literal,
    require,
    whole,
)

NUMBERS = (int, float, Decimal)
SMALLEST_FLOAT, LARGEST_FLOAT = 1e-50, 1e50
LARGEST_AMOUNT = 10**14
"""Of a `Decimal`. With `MOST_PLACES`, Python holds a sum of two exactly, and DuckDB a product."""

_LARGEST = {int: MOST_EXACT, float: LARGEST_FLOAT, Decimal: LARGEST_AMOUNT}
_UNDERFLOW, _OVERFLOW = 1e-300, 1e300  # PostgreSQL aborts at both.
_SYMBOLS: dict[Operation, str] = {op.add: "+", op.sub: "-", op.mul: "*", op.truediv: "/"}
_SYMBOLS |= {op.eq: "=", op.ne: "<>", op.lt: "<", op.le: "<=", op.gt: ">", op.ge: ">="}
_IS_MODERATE = Form(
    f"({{0}} >= {{1}} AND {{0}} <= {{2}} {SELDOM}OR {{0}} = 0 OR {{0}} <= -{{1}} AND {{0}} >= -{{2}})",
    f"(abs({{0}}) <= {{2}} AND (abs({{0}}) >= {{1}} {SELDOM}OR {{0}} = 0))",
)
_IS_FINITE = Form("(abs({0}) < 'Infinity'::float8)", "isfinite({0})")  # NaN is the greatest float.
_HAS_FEW_PLACES = Form(f"(min_scale({{0}}) <= {MOST_PLACES})", f"(sign({{0}} - trunc({{0}}, {MOST_PLACES})) = 0)")
_OUT_OF_RANGE = "this number is outside the range that SQL computes exactly"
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
    require(not number.is_constant, _OUT_OF_RANGE)
    ints = None if number.ints is None else min(number.ints, high)
    return number.changed(
        within(both(*tests), CASTS[int] if number.kind is int else "{0}", number.sql), high=high, ints=ints, **changes
    )


def finite(number: Value) -> Value:
    if number.high < math.inf or number.kind is not float:
        return confined(number) if number.high == math.inf else number
    return number.changed(within(is_finite(number.sql), "{0}", number.sql), high=sys.float_info.max)


def is_finite(number: Expr) -> Expr:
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
    number = _exact(number)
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
        require((made := constant(Decimal(repr(number.constant)))).kind is Decimal, _OUT_OF_RANGE)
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


def _exact(number: Value) -> Value:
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


def arithmetic(operation: Operation, left: Value, right: Value, *, floats_abort: bool = True) -> Value:
    """`+`, `-` or `*` as in Python."""
    left, right = as_int(left), as_int(right)
    kinds = {left.kind, right.kind}
    require(kinds <= {*NUMBERS})
    require(kinds != {float, Decimal}, hint=MIXED_HINT)
    if kinds == {int}:
        return _on_ints(operation, left, right)
    if float in kinds:
        result = on_floats(operation, as_float(left), as_float(right), floats_abort=floats_abort)
    else:
        result = _on_decimals(operation, as_decimal(left), as_decimal(right))
    if left.ints is None or right.ints is None:
        return result
    ints = left.ints * right.ints if operation is op.mul else left.ints + right.ints
    largest = MOST_EXACT - 1 if float in kinds else LARGEST_AMOUNT
    result = replace(result, ints=ints)
    return confined(result, largest) if ints > largest else result


def _largest(operation: Operation, left: Value, right: Value) -> float:
    if operation is op.truediv:
        return left.high / right.low if right.low and right.high < math.inf else math.inf
    if math.inf in (left.high, right.high):
        return math.inf
    return left.high * right.high if operation is op.mul else left.high + right.high


def _on_ints(operation: Operation, left: Value, right: Value) -> Value:
    if (high := _largest(operation, left, right)) <= LARGEST_INT:
        return whole(infix(operation, left.sql, right.sql), high)
    if operation is not op.mul:
        return _on_ints(operation, confined(left), confined(right))
    product = infix(op.mul, as_float(left).sql, as_float(right).sql)  # It is exact where it is small enough.
    return whole(within(sql(f"(abs({{0}}) < {MOST_EXACT})", product), CASTS[int], product), MOST_EXACT)


def _smallest(operation: Operation, left: Value, right: Value) -> float:
    if operation is op.mul:
        return left.low * right.low
    if operation is op.truediv:
        return left.low / right.high if right.high else 1
    return min(left.low, right.low, max(left.low, right.low) * 2**-55)


def _is_safe(operation: Operation, left: Value, right: Value) -> bool:
    may_underflow = operation in (op.mul, op.truediv) and _smallest(operation, left, right) < _UNDERFLOW
    return _largest(operation, left, right) <= _OVERFLOW and not may_underflow


def on_floats(operation: Operation, left: Value, right: Value, *, floats_abort: bool = True) -> Value:
    """`+`, `-`, `*` or `/`. Division by zero fails. Only `floats_abort` calls for a range."""
    # Columns first, as what is computed from them is then seldom in need of a guard.
    for is_suspect in (lambda each: each.high == math.inf), (lambda each: not each.is_constant):
        if floats_abort and not _is_safe(operation, left, right):
            left, right = (confined(each) if is_suspect(each) else each for each in (left, right))
    is_safe = _is_safe(operation, left, right)
    require(is_safe or not floats_abort, _OUT_OF_RANGE)
    is_whole = operation is not op.truediv and not left.places and not right.places
    return Value(
        float,
        infix(operation, left.sql, unless_zero(right) if operation is op.truediv else right.sql),
        high=_largest(operation, left, right) * (1 + 2**-50) if is_safe else math.inf,
        low=1 if is_whole else _smallest(operation, left, right) * (1 - 2**-50) if is_safe else 0,
        places=0 if is_whole else UNKNOWN_PLACES,
    )


def unless_zero(number: Value) -> Expr:
    if number.is_constant and number.constant:
        return number.sql
    return sql(Form("NULLIF({0}, 0)", "CASE WHEN {0} <> 0 THEN {0} END"), number.sql, is_nullable=True)


def _on_decimals(operation: Operation, left: Value, right: Value) -> Value:
    if operation is not op.mul:
        left, right = aligned([left, right])
        return Value(Decimal, infix(operation, left.sql, right.sql), high=left.high + right.high, places=left.places)
    if not is_exact(_largest(operation, left, right), left.places + right.places):
        left, right = confined(left), confined(right)
    high, places, factors = _largest(operation, left, right), left.places + right.places, (typed(left), typed(right))
    if is_exact(high, places):
        return Value(Decimal, infix(operation, *factors), high=high, places=places)
    # A little below the bound, as DuckDB's estimate may be off and its type has no room above.
    test = Form(f"(abs({{0}} * {{1}}) < {LARGEST_AMOUNT})", "(abs({0}::float8 * {1}::float8) < 0.999999999999e14)")
    product = Value(Decimal, within(sql(test, *factors), "({0} * {1})", *factors), high=LARGEST_AMOUNT, places=places)
    return confined(product)


def shifted(number: Value, by: Value) -> Value:
    """A `Decimal` divided by a power of ten, which is the only division that needs no rounding."""
    digits = f"{Decimal(by.constant):f}".partition(".") if by.is_constant and by.kind in NUMBERS else ("", "", "")
    problem = "the databases round a division of decimals in other ways than Python"
    require(digits[0].rstrip("0") == "1" and not digits[2].strip("0"), problem, "multiply by a factor instead")
    return _on_decimals(op.mul, as_decimal(number), constant(Decimal((0, (1,), 1 - len(digits[0])))))


def floored(left: Value, right: Value, *, is_remainder: bool) -> Value:
    """`//` or `%` of ints. SQL's own go towards zero."""
    left, right = confined(left), confined(right)
    rest = sql("mod({0}, {1})", left.sql, by := unless_zero(right))
    is_past = sql("({0} <> 0 AND ({0} < 0) <> ({1} < 0))::int", rest, right.sql)
    if is_remainder:
        return whole(sql("({0} + {1} * {2})", rest, is_past, right.sql), right.high)
    return whole(sql(Form("({0} / {1} - {2})", "({0} // {1} - {2})"), left.sql, by, is_past), left.high + 1)


def unary(form: str, number: Value) -> Value:
    """`-` or `abs`, which abort for the least int."""
    number = as_int(number)
    require(number.kind in NUMBERS)
    if number.kind is not float:
        number = _exact(number) if number.kind is Decimal or number.high <= LARGEST_INT else confined(number)
    return number.computed(sql(form, number.sql))


def square_root(number: Value) -> Value:
    root = sql("sqrt({0})", only(sql("({0} >= 0)", number.sql), number.sql))
    return Value(float, root, high=math.sqrt(number.high) + 1, low=math.sqrt(number.low) / 2)


def sign(number: Value) -> Value:
    zero = constant(0)
    above, below = (as_int(Value(bool, compared(each, number, zero))) for each in (op.gt, op.lt))
    return whole(infix(op.sub, above.sql, below.sql), 1)


def compared(operation: Operation, left: Value, right: Value) -> Expr:
    """As in Python: an int and a float exactly, and NaN is neither equal to anything nor in any order."""
    left, right = as_int(left), as_int(right)
    kinds = {left.kind, right.kind}
    if kinds == {Decimal, float}:
        return _against_float(operation, left, right)
    if Decimal in kinds:
        left, right = aligned([as_decimal(left), as_decimal(right)])
    elif kinds == {int, float}:
        left, right = (as_float(confined(each) if _may_round(each, left, right) else each) for each in (left, right))
    if float not in kinds:
        return infix(operation, left.sql, right.sql)
    if operation is op.ne:
        return negated(compared(op.eq, left, right))
    if operation in (op.lt, op.le) or (operation is op.eq and left.high == math.inf):
        operation, left, right = MIRRORED.get(operation, operation), right, left
    test = infix(operation, left.sql, right.sql)
    if left.high < math.inf:
        return test
    is_number = sql("({0} <> 'NaN'::float8)", left.sql)
    return all_of(test, is_number) if right.sql.is_nullable else both(test, is_number)


def _may_round(number: Value, left: Value, right: Value) -> bool:
    """An int that no float holds is still on the right side of any small float."""
    return number.kind is int and min(left.high, right.high) >= MOST_EXACT


def _against_float(operation: Operation, left: Value, right: Value) -> Expr:
    """Python goes by the float's exact binary value, which a `Decimal` of few places is seldom equal to."""
    if left.kind is float:
        operation, left, right = MIRRORED.get(operation, operation), right, left
    require(right.is_constant, hint=MIXED_HINT)
    top, bottom = right.constant.as_integer_ratio()
    units, rest = divmod(top * 10**MOST_PLACES, bottom)
    below = constant(Decimal(f"{units}E-{MOST_PLACES}"))
    require(below.kind is Decimal, _OUT_OF_RANGE)
    left = confined(left)
    if rest and operation in (op.eq, op.ne):
        return only(sql("({0} = {0})", left.sql), TRUE if operation is op.ne else FALSE)
    return compared({op.ge: op.gt, op.lt: op.le}.get(operation, operation) if rest else operation, left, below)
