"""Comparing numbers as Python does."""

import math
import operator as op
from decimal import Decimal

from exprlang._backends.facts import MIRRORED, MOST_EXACT, Operation
from exprlang._backends.sql.expressions import FALSE, TRUE, Expr, all_of, both, negated, only, sql
from exprlang._backends.sql.numbers import (
    MIXED_HINT,
    OUT_OF_RANGE,
    aligned,
    as_decimal,
    as_float,
    as_int,
    confined,
    infix,
)
from exprlang._backends.sql.values import (
    MOST_PLACES,
    Value,
    constant,
    require,
)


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
    require(below.kind is Decimal, OUT_OF_RANGE)
    left = confined(left)
    if rest and operation in (op.eq, op.ne):
        return only(sql("({0} = {0})", left.sql), TRUE if operation is op.ne else FALSE)
    return compared({op.ge: op.gt, op.lt: op.le}.get(operation, operation) if rest else operation, left, below)
