"""What the spreadsheet syntax's operators lower to."""

import operator as op
from collections.abc import Callable
from datetime import date, datetime, timedelta
from decimal import Decimal, localcontext
from typing import Any

from exprlang._core.budget import Budget
from exprlang._core.errors.faults import DIV0, NUM, Fault
from exprlang._core.values import DECIMALS
from exprlang._library.sheet.coercion import MOMENTS, finite, to_amount, to_decimal, to_number
from exprlang._library.sheet.date_text import parse_moment
from exprlang._library.sheet.grids import weigh
from exprlang._library.sheet.ordering import compare, equal
from exprlang._library.sheet.parameters import Amount, Scalar, Text, Unweighed
from exprlang._library.sheet.registry import TEXT_GROWTH, SheetFunction
from exprlang._library.sheet.serials import date_of, moment_of

_FIRST_LIKELY_DATE = 10_000 / 24  # A typed time has at most 9999 hours.

CANCELLATION = 2.0**-50
"""A last sum that is this small beside its operand is rounding noise, and Excel shows it as 0."""


def _additive(symbol: str, operation: Callable[[Any, Any], Any], *, last: bool) -> SheetFunction:
    def apply(left: Scalar, right: Scalar) -> Any:
        if type(left) in MOMENTS or type(right) in MOMENTS:
            return _shifted(operation, left, right)
        left, right = to_amount(left), to_amount(right)
        if type(left) is Decimal or type(right) is Decimal:
            with localcontext(DECIMALS):
                return operation(to_decimal(left), to_decimal(right))
        total = operation(left, right)
        return 0.0 if last and abs(total) < abs(left) * CANCELLATION else total

    return SheetFunction(apply, symbol)


def _shifted(operation: Callable[[Any, Any], Any], left: Any, right: Any) -> Any:
    """A date plus or minus a number is a date. Anything else is arithmetic on serial numbers."""
    if operation is op.add and isinstance(right, date):
        left, right = right, left
    if type(left) is type(right) is datetime and operation is op.sub and bool(left.tzinfo) == bool(right.tzinfo):
        return (left - right) / timedelta(days=1)
    serial = finite(operation(to_number(left), to_number(right)))
    if not isinstance(left, date) or _is_date(right):
        return serial
    if type(left) is date and serial.is_integer():
        return date_of(int(serial))
    return moment_of(serial, getattr(left, "tzinfo", None))


def _is_date(cell: Any) -> bool:
    # Text that is only a time of day, such as "8:30", is an amount to shift by.
    return isinstance(cell, date) or (type(cell) is str and (parse_moment(cell.strip()) or 0) >= _FIRST_LIKELY_DATE)


def _multiply(left: Amount, right: Amount) -> Any:
    return left * right


def _divide(left: Amount, right: Amount) -> Any:
    if not right:
        raise ZeroDivisionError
    return left / right


def power(budget: Budget, base: Amount, exponent: Amount) -> Any:
    if not base and exponent <= 0:
        raise Fault(DIV0, "zero has no negative power") if exponent else Fault(NUM, "0^0 has no value")
    if type(base) is Decimal:
        budget.spend(20 if exponent == exponent.to_integral_value() else 200)
        base, exponent = +base, +exponent
    if base >= 0 or exponent == int(exponent):
        return base**exponent
    root = 1 / float(exponent)
    if abs(root - round(root)) > 1e-9 or round(root) % 2 == 0:
        raise Fault(NUM, "a negative number has no such power")
    return -((-base) ** exponent)


def _concatenate(left: Text, right: Text) -> str:
    return left + right


def _comparison(symbol: str, holds: Callable[[int, int], bool]) -> SheetFunction:
    equality = holds in (op.eq, op.ne)

    def apply(budget: Budget, left: Unweighed, right: Unweighed) -> bool:
        # In the commonest comparisons the smaller side decides the cost, so compiled code need not measure the other.
        if type(left) is type(right) is int:
            budget.spend(min(left.bit_length(), right.bit_length()) >> 12)
        elif equality and type(left) is type(right) is str:
            shorter, longer = sorted((len(left), len(right)))
            budget.spend(shorter >> 4)
            if longer > TEXT_GROWTH * shorter:  # No change of case makes up that much.
                return holds(1, 0)
        else:
            weigh(left, budget)
            weigh(right, budget)
        return holds(not equal(left, right) if equality else compare(left, right), 0)

    return SheetFunction(apply, symbol, steps=2)


def _negate(number: Amount) -> Any:
    return -number


def _percent(number: Amount) -> Any:
    return number / 100


ORDERINGS = {"=": op.eq, "<>": op.ne, "<": op.lt, "<=": op.le, ">": op.gt, ">=": op.ge}
BINARY = {
    "+": _additive("+", op.add, last=False),
    "-": _additive("-", op.sub, last=False),
    "*": SheetFunction(_multiply, "*"),
    "/": SheetFunction(_divide, "/"),
    "^": SheetFunction(power, "^"),
    "&": SheetFunction(_concatenate, "&"),
} | {symbol: _comparison(symbol, holds) for symbol, holds in ORDERINGS.items()}
LAST = {"+": _additive("+", op.add, last=True), "-": _additive("-", op.sub, last=True)}
"""For the formula's very last operation."""
NEGATE = SheetFunction(_negate, "-")
PERCENT = SheetFunction(_percent, "%")
