"""How floats become `Decimal`s, and the arithmetic that differs from `Decimal`'s own. Both tiers use these."""

from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from decimal import Context, Decimal, InvalidOperation
from operator import is_
from types import NoneType
from typing import Any

from exprlang._core.budget import ENTRY_BYTES, OBJECT_BYTES, SLOT_BYTES, Budget
from exprlang._core.errors.exceptions import BadValue, UnsupportedValue
from exprlang._core.errors.faults import Fault
from exprlang._core.limits import Limits, exceeded
from exprlang._core.values import CONTAINERS, DECIMALS, admit
from exprlang._library.dicts import build_dict
from exprlang._library.shared import shared

Convert = Callable[[float], Any]

DECIMAL_BYTES = Decimal(0).__sizeof__()
EXACT_NUMBERS = frozenset({bool, int, Decimal})
ZERO = Decimal(0)

_FLOATLESS = frozenset({NoneType, bool, int, Decimal, str, date, datetime, time, timedelta, Fault})
_NAN = Decimal("NaN")  # Only one, as containers find a NaN by its identity.
_MICROSECOND = timedelta(microseconds=1)
_LONGEST_DURATION_DIGITS = 20


def from_float(number: float) -> Decimal:
    return Decimal(repr(number)) if number == number else _NAN


def from_literal(text: str, limits: Limits) -> Decimal:
    """Every digit as written. Raises `LimitExceeded` for a number that no formula could return."""
    try:
        number = Decimal(text, DECIMALS)
    except InvalidOperation:
        raise exceeded(limits, "int_bits") from None
    Budget(limits).weigh_number(number)
    is_abridged = int(number.as_tuple().exponent) > 0 and number.adjusted() < DECIMALS.prec
    return number.quantize(ZERO, None, DECIMALS) if is_abridged else number


def without_floats(value: Any, budget: Budget, convert: Convert = from_float, depth: int = 0) -> Any:
    """The value with each float in it converted, copied only where it must be."""
    kind = type(value)
    if kind in _FLOATLESS:
        return value
    if kind is float:
        budget.allocate(DECIMAL_BYTES)
        return convert(value)
    if kind not in CONTAINERS:
        try:
            admitted = admit(value, budget)
        except UnsupportedValue:
            return value  # It is an error only for a formula that uses it.
        return without_floats(admitted, budget, convert, depth)
    if not depth and (constant := shared(value)) and constant.is_exact:
        return value
    if depth >= budget.limits.depth:
        raise exceeded(budget.limits, "depth")
    if kind is not dict:
        return items_without_floats(value, budget, convert, depth + 1)
    keys, items = list(value), list(value.values())
    new_keys = items_without_floats(keys, budget, convert, depth + 1)
    new_items = items_without_floats(items, budget, convert, depth + 1)
    if new_keys is keys and new_items is items:
        return value
    if set(map(type, keys)) != {str}:
        return build_dict(zip(new_keys, new_items, strict=True), budget)
    budget.allocate(ENTRY_BYTES * len(keys))
    return dict(zip(keys, new_items, strict=True))


def items_without_floats(items: Any, budget: Budget, convert: Convert, depth: int) -> Any:
    budget.spend(2 + (len(items) >> 3))
    kinds = set(map(type, items))
    if kinds <= _FLOATLESS:
        return items
    budget.spend(len(items))
    budget.allocate(OBJECT_BYTES + SLOT_BYTES * len(items))
    if kinds == {float}:
        budget.allocate(DECIMAL_BYTES * len(items))
        return type(items)(map(convert, items))
    converted = [each if type(each) in _FLOATLESS else without_floats(each, budget, convert, depth) for each in items]
    return items if all(map(is_, converted, items)) else type(items)(converted)


def divide(context: Context, left: Any, right: Any) -> Decimal:
    if not right:
        raise ZeroDivisionError("division by zero")
    # Adding zero writes 100 / 0.5 as 200, not as 2E+2.
    return context.add(context.divide(left, right), ZERO)


def floored_divmod(context: Context, left: Any, right: Any) -> tuple[Decimal, Decimal]:
    """As for ints and floats. A `Decimal`'s own goes towards zero."""
    if not right:
        raise ZeroDivisionError("division by zero")
    quotient, rest = context.divmod(left, right)
    if rest.is_nan() or rest.is_signed() == context.is_signed(right):
        return quotient, rest
    return (context.subtract(quotient, 1), context.add(rest, right)) if rest else (quotient, rest.copy_negate())


def floor_divide(context: Context, left: Any, right: Any) -> Decimal:
    return floored_divmod(context, left, right)[0]


def modulo(context: Context, left: Any, right: Any) -> Decimal:
    return floored_divmod(context, left, right)[1]


def power(context: Context, base: Any, exponent: Any) -> Decimal:
    if not exponent:
        return Decimal(1)
    if not base and context.is_signed(exponent) and not context.is_nan(exponent):
        raise ZeroDivisionError("zero has no negative power")
    try:
        return context.power(base, exponent)
    except InvalidOperation:
        raise BadValue("a negative number has no real fractional power") from None


def _scale(operation: Callable[[Context, Any, Any], Decimal], duration: timedelta, number: Any) -> timedelta:
    microseconds = operation(DECIMALS, duration // _MICROSECOND, number)
    if microseconds and microseconds.adjusted() > _LONGEST_DURATION_DIGITS:
        raise OverflowError("the duration is too long")
    return timedelta(microseconds=round(microseconds))


_ON_NUMBERS = {"/": divide, "//": floor_divide, "%": modulo, "**": power}


def special_operation(symbol: str, left: Any, right: Any) -> Callable[[Context, Any, Any], Any] | None:
    """What the operator does with these operands, or None where it does the same as without the option."""
    kinds = type(left), type(right)
    if EXACT_NUMBERS.issuperset(kinds):
        stays_whole = Decimal not in kinds and symbol != "/" and (symbol != "**" or right >= 0)
        return None if stays_whole else _ON_NUMBERS.get(symbol)
    return _ON_DURATIONS.get((symbol, *kinds))


_ON_DURATIONS: dict[tuple[str, type, type], Callable[[Context, Any, Any], Any]] = {
    ("*", timedelta, Decimal): lambda _, left, right: _scale(Context.multiply, left, right),
    ("*", Decimal, timedelta): lambda _, left, right: _scale(Context.multiply, right, left),
    ("/", timedelta, Decimal): lambda _, left, right: _scale(divide, left, right),
    ("/", timedelta, timedelta): lambda context, a, b: divide(context, a // _MICROSECOND, b // _MICROSECOND),
}
