"""Arithmetic. Only a step that the bounds of its operands allow to go wrong gets a guard."""

import math
import operator as op
from dataclasses import replace
from decimal import Decimal

from exprlang._backends.facts import LARGEST_INT, MOST_EXACT, Operation
from exprlang._backends.sql.comparisons import compared
from exprlang._backends.sql.expressions import Expr, Form, only, sql, within
from exprlang._backends.sql.numbers import (
    LARGEST_AMOUNT,
    MIXED_HINT,
    NUMBERS,
    OUT_OF_RANGE,
    SHRUNK,
    aligned,
    as_decimal,
    as_float,
    as_int,
    confined,
    infix,
    typed,
    unrounded,
)
from exprlang._backends.sql.values import CASTS, UNKNOWN_PLACES, Value, constant, is_exact, require, whole

_UNDERFLOW, _OVERFLOW = 1e-300, 1e300  # PostgreSQL aborts at both.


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
    require(is_safe or not floats_abort, OUT_OF_RANGE)
    is_whole = operation is not op.truediv and not left.places and not right.places
    if operation is op.mul and right.is_constant and right.high <= 1:
        result = sql(SHRUNK, left.sql, right.sql)
    else:
        result = infix(operation, left.sql, unless_zero(right) if operation is op.truediv else right.sql)
    return Value(
        float,
        result,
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
        number = unrounded(number) if number.kind is Decimal or number.high <= LARGEST_INT else confined(number)
    return number.computed(sql(form, number.sql))


def square_root(number: Value) -> Value:
    root = sql("sqrt({0})", only(sql("({0} >= 0)", number.sql), number.sql))
    return Value(float, root, high=math.sqrt(number.high) + 1, low=math.sqrt(number.low) / 2)


def sign(number: Value) -> Value:
    zero = constant(0)
    above, below = (as_int(Value(bool, compared(each, number, zero))) for each in (op.gt, op.lt))
    return whole(infix(op.sub, above.sql, below.sql), 1)
