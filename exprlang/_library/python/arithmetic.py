"""Python's arithmetic and bitwise operators."""

import operator as op
from collections.abc import Callable
from datetime import date, datetime, timedelta
from decimal import Decimal
from itertools import chain
from typing import Annotated, Any

from exprlang._core.budget import OBJECT_BYTES, SLOT_BYTES, Budget, coefficient_bits
from exprlang._core.errors.exceptions import MIXED_NUMBERS_HINT, BadValue, Mismatch
from exprlang._core.function import Function, operator
from exprlang._core.parameters import Role, Tested, Value
from exprlang._core.values import DECIMALS, NUMBERS, blank_hint, describe
from exprlang._library.dicts import build_dict
from exprlang._library.python.formatting import percent

_Operation = Callable[[Any, Any], Any]

_WHOLE = frozenset({bool, int})
_REAL = _WHOLE | {float}
_EXACT = _WHOLE | {Decimal}
_REPEATABLE = frozenset({str, list, tuple})

DECIMAL_OPERATIONS: dict[str, _Operation] = {
    "+": DECIMALS.add,
    "-": DECIMALS.subtract,
    "*": DECIMALS.multiply,
    "/": DECIMALS.divide,
    "//": DECIMALS.divide_int,
    "%": DECIMALS.remainder,
    "**": DECIMALS.power,
}


def _binary(symbol: str, word: str, operation: _Operation) -> Function:
    def apply(budget: Budget, left: Value, right: Value) -> Any:
        kinds = {type(left), type(right)}
        if not kinds <= _REAL or float not in kinds:
            budget.weigh_operand(left)
            budget.weigh_operand(right)
            if kinds <= _WHOLE:
                return _whole(budget, symbol, operation, left, right)
            if kinds <= _EXACT and symbol in DECIMAL_OPERATIONS:
                charge_decimal(budget, symbol, left, right)
                return DECIMAL_OPERATIONS[symbol](left, right)
            if symbol == "%" and type(left) is str:
                return percent(budget, left, right)
            if symbol == "|" and kinds == {dict}:
                return build_dict(chain(left.items(), right.items()), budget)
            _charge_other(budget, symbol, left, right)
        try:
            result = operation(left, right)
        except TypeError:
            raise mismatch(symbol, left, right) from None
        if type(result) is complex:
            raise BadValue("a negative number has no real fractional power")
        return result

    role = Role.NUMBER if symbol in DECIMAL_OPERATIONS else Role.VALUE  # The others join truths and dicts too.
    return Function(apply, symbol, id=f"python.{word}", role=role)


def _whole(budget: Budget, symbol: str, operation: _Operation, left: int, right: int) -> Any:
    if symbol == "**" and right > 0:
        budget.spend(right.bit_length() >> 4)
        budget.weigh_bits(max(0, left.bit_length() - 1) * right)
    elif symbol == "<<" and left:
        budget.weigh_bits(max(0, right))
    result = operation(left, right)
    if type(result) is int:
        budget.allow_bits(result.bit_length())
    return result


def charge_decimal(budget: Budget, symbol: str, left: Any, right: Any) -> None:
    if symbol == "**":
        budget.spend(200 if type(right) is Decimal else 10)
        budget.weigh_number(left)
        budget.weigh_number(right)
        # The working precision of a power grows with the base's digits, and its time with their cube.
        budget.spend(((coefficient_bits(left) if type(left) is Decimal else left.bit_length()) >> 5) ** 3 >> 2)
    budget.allocate(2 * OBJECT_BYTES)


def _charge_other(budget: Budget, symbol: str, left: Any, right: Any) -> None:
    if type(right) in _REPEATABLE and type(left) in _WHOLE:
        left, right = right, left
    if type(left) not in _REPEATABLE:
        budget.spend(2)
    elif symbol == "+" and type(right) is type(left):
        allocate_like(budget, left, len(left) + len(right))
    elif symbol == "*" and type(right) in _WHOLE:
        allocate_like(budget, left, len(left) * max(0, right))


def allocate_like(budget: Budget, sequence: object, length: int) -> None:
    if type(sequence) is str:
        budget.allocate_text(length)
    else:
        budget.allocate(OBJECT_BYTES + SLOT_BYTES * length)


def mismatch(symbol: str, left: object, right: object) -> Mismatch:
    """The error for two operands that an operator cannot combine."""
    kinds, hint = {type(left), type(right)}, blank_hint(left, right)
    if isinstance(left, datetime) and isinstance(right, datetime) and (left.tzinfo is None) != (right.tzinfo is None):
        hint = 'only one has a time zone; give the other one: with_timezone(x, "UTC")'
    elif kinds == {Decimal, float}:
        hint = MIXED_NUMBERS_HINT
    elif kinds == {date, datetime}:
        hint = "take the datetime's day: date(x)"
    elif kinds & {date, datetime} and kinds & NUMBERS and symbol[0] in "<>=!":
        hint = "write a date as date(2026, 1, 31), or compare a part of it, such as year(x)"
    elif timedelta in kinds and kinds & NUMBERS and symbol[0] in "<>=!":
        hint = "count the duration's days first: days(x)"
    elif kinds & {date, datetime} and kinds & NUMBERS:
        hint = "write a number of days as timedelta(days=3)"
    elif str in kinds and kinds & {date, datetime}:
        hint = "read the text as a date first: parse_date(x)"
    elif str in kinds and symbol == "&":
        hint = "join text with +"
    elif str in kinds and kinds & NUMBERS:
        hint = "convert one side: float(x) reads a number, and str(x) makes text"
    elif symbol in ("&", "|") and kinds <= NUMBERS:
        hint = f"join conditions with `{'and' if symbol == '&' else 'or'}`"
    elif symbol == "^" and kinds <= NUMBERS:
        hint = "a power is written **"
    return Mismatch(f"cannot use `{symbol}` on {describe(left)} and {describe(right)}", hint)


def _unary(symbol: str, word: str, operation: Callable[[Any], Any], on_decimal: Callable[[Any], Any]) -> Function:
    def apply(budget: Budget, value: Annotated[Value, Role.NUMBER]) -> Any:
        budget.weigh_operand(value)
        try:
            result = on_decimal(value) if type(value) is Decimal else operation(value)
        except TypeError:
            raise Mismatch(f"cannot use `{symbol}` on {describe(value)}", blank_hint(value)) from None
        budget.weigh_operand(result)
        return result

    return Function(apply, symbol, id=f"python.{word}")


@operator()
def not_(value: Tested[Value]) -> bool:
    return not value


BINARY = {
    symbol: _binary(symbol, word, operation)
    for symbol, word, operation in (
        ("+", "add", op.add),
        ("-", "subtract", op.sub),
        ("*", "multiply", op.mul),
        ("/", "divide", op.truediv),
        ("//", "floor_divide", op.floordiv),
        ("%", "modulo", op.mod),
        ("**", "power", op.pow),
        ("&", "bit_and", op.and_),
        ("|", "bit_or", op.or_),
        ("^", "bit_xor", op.xor),
        ("<<", "shift_left", op.lshift),
        (">>", "shift_right", op.rshift),
    )
}
UNARY = {
    "-": _unary("-", "negate", op.neg, DECIMALS.minus),
    "+": _unary("+", "plus", op.pos, DECIMALS.plus),
    "~": _unary("~", "invert", lambda value: ~(int(value) if type(value) is bool else value), op.invert),
    "not": not_,
}
