"""What the spreadsheet syntax's operators lower to."""

import operator as op
from collections.abc import Callable
from datetime import date, datetime, timedelta
from decimal import Decimal, localcontext
from typing import Any

from exprlang._core.budget import Budget
from exprlang._core.errors.faults import DIV0, NUM, Fault
from exprlang._core.function import Variant
from exprlang._core.parameters import Role
from exprlang._core.values import DECIMALS
from exprlang._library.sheet import results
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


def _additive(operation: Callable[[Any, Any], Any], *, last: bool = False) -> Callable[[Any, Any], Any]:
    def apply(left: Scalar, right: Scalar) -> Any:
        if type(left) in MOMENTS or type(right) in MOMENTS:
            return _shifted(operation, left, right)
        left, right = to_amount(left), to_amount(right)
        if type(left) is Decimal or type(right) is Decimal:
            with localcontext(DECIMALS):
                return operation(to_decimal(left), to_decimal(right))
        total = operation(left, right)
        return 0.0 if last and abs(total) < abs(left) * CANCELLATION else total

    return apply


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


def _multiply(left: Amount, right: Amount) -> Amount:
    return left * right


def _divide(left: Amount, right: Amount) -> Amount:
    if not right:
        raise ZeroDivisionError
    return left / right


def power(budget: Budget, base: Amount, exponent: Amount) -> Amount:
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

    role = Role.COMPARED if equality else Role.COMPARED | Role.ORDERED
    return SheetFunction(apply, symbol, id=f"sheet.{holds.__name__}", steps=2, role=role)


def _negate(number: Amount) -> Amount:
    return -number


def _percent(number: Amount) -> Amount:
    return number / 100


_COMPARISONS = {"=": op.eq, "<>": op.ne, "<": op.lt, "<=": op.le, ">": op.gt, ">=": op.ge}
ADD = SheetFunction(_additive(op.add), "+", id="sheet.add", role=Role.NUMBER, gives=results.a_sum)
SUBTRACT = SheetFunction(_additive(op.sub), "-", id="sheet.subtract", role=Role.NUMBER, gives=results.a_difference)
ADD.vary(Variant.LAST, body=_additive(op.add, last=True))
SUBTRACT.vary(Variant.LAST, body=_additive(op.sub, last=True))
MULTIPLY = SheetFunction(_multiply, "*", id="sheet.multiply")
DIVIDE = SheetFunction(_divide, "/", id="sheet.divide")
POWER = SheetFunction(power, "^", id="sheet.power")
CONCATENATE = SheetFunction(_concatenate, "&", id="sheet.concatenate")
BINARY = {each.name: each for each in (ADD, SUBTRACT, MULTIPLY, DIVIDE, POWER, CONCATENATE)}
BINARY |= {symbol: _comparison(symbol, holds) for symbol, holds in _COMPARISONS.items()}
NEGATE = SheetFunction(_negate, "-", id="sheet.negate", role=Role.PARSED)
PERCENT = SheetFunction(_percent, "%", id="sheet.percent")
