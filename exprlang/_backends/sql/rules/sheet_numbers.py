"""A spreadsheet's arithmetic and rounding."""

import operator as op
from collections.abc import Callable
from dataclasses import replace
from datetime import date, datetime
from decimal import Decimal

from exprlang._backends.facts import ARITHMETIC, Operation
from exprlang._backends.sql import dates, rounding
from exprlang._backends.sql.arithmetic import arithmetic, floored, on_floats, shifted, sign, square_root, unary
from exprlang._backends.sql.expressions import SELDOM, Form, negated, sql
from exprlang._backends.sql.numbers import MIXED_HINT, as_decimal, as_float, as_whole, confined, finite, unchecked
from exprlang._backends.sql.rules import Site, cells, rule
from exprlang._backends.sql.values import Value, constant, fixed, literal, require, truth
from exprlang._core.function import Variant
from exprlang._library.sheet.operators import CANCELLATION

_BOTH = Variant.USUAL, Variant.DECIMAL
_MODES: dict[str, rounding.Mode] = {"ROUND": "half up", "ROUNDUP": "up", "ROUNDDOWN": "down", "TRUNC": "down"}
_MODES |= {"INT": "floor", "FLOOR": "floor", "CEILING": "ceiling"}
_AMOUNTS, _EXACT_AMOUNTS = [cells.amount], [cells.exact_amount]
_HUNDRED = constant(100)
_DENOISED = Form(
    f"CASE WHEN abs({{0}}) * {{3}} / 2 > abs({{2}}) THEN {{0}} {SELDOM}WHEN abs({{0}}) * {{3}} < abs({{1}}) THEN 0"
    " ELSE {0} END",
    "({0} * (abs({0}) >= abs({1}) * {4})::int)",
)
_LARGEST_MOD = 1e12


def reader(site: Site) -> Callable[[Value], Value]:
    return cells.exact_amount if site.function.variant is Variant.DECIMAL else cells.amount


def on_reals(site: Site, operation: Operation, left: Value, right: Value) -> Value:
    """Infinity and NaN are out of range. They stay so in all but a divisor, so only the last result needs a guard."""
    if not site.floats_abort:
        left, right = unchecked(left), finite(right) if operation is op.truediv else unchecked(right)
    return finite(on_floats(operation, left, right, floats_abort=site.floats_abort))


def on_amounts(site: Site, operation: Operation, left: Value, right: Value) -> Value:
    if left.kind is right.kind is float:
        return on_reals(site, operation, left, right)
    if {left.kind, right.kind} != {float, Decimal}:
        return arithmetic(operation, left, right)
    exact, real = (left, right) if left.kind is Decimal else (right, left)
    if not real.places:
        made = as_decimal(replace(real, ints=real.high))
        return arithmetic(operation, *((left, made) if exact is left else (made, right)))
    # Where the decimal is a blank or an int, the result is a float.
    problem = "it gives a decimal in some rows and a float in others"
    require(exact.ints is None or (operation is op.mul and not exact.ints), problem, MIXED_HINT)
    made = as_decimal(real)
    return replace(arithmetic(operation, *((left, made) if exact is left else (made, right))), ints=exact.ints)


def denoised(site: Site, total: Value, beside: Value, last: Value) -> Value:
    """A last sum that is only rounding noise beside one of its terms is 0. The last term seldom lets it be that."""
    if total.kind is not float or (not total.places and beside.high * CANCELLATION < 1):
        return total
    if site.floats_abort and (total.high > CANCELLATION * 1e300 or total.low < 1e-280):
        total = confined(total)
    total, scales = unchecked(total), map(literal, (1 / CANCELLATION, CANCELLATION))
    return finite(total.computed(sql(_DENOISED, total.sql, unchecked(beside).sql, last.sql, *scales)))


@rule("sheet", "add subtract", *_BOTH, Variant.LAST, takes_blanks=True)
def _add(site: Site, left: Value, right: Value) -> Value:
    operation = ARITHMETIC[site.word]
    if date in (left.kind, right.kind):
        return _with_dates(site, operation, left, right)
    require(datetime not in (left.kind, right.kind))
    left, right = map(reader(site), (left, right))
    total = on_amounts(site, operation, left, right)
    return denoised(site, total, left, right) if site.function.variant is Variant.LAST else total


def _with_dates(site: Site, operation: Operation, left: Value, right: Value) -> Value:
    """A date plus or minus whole days is a date. Two dates give a number."""
    if operation is op.add and right.kind is date:
        left, right = right, left
    require(not {left.kind, right.kind} & {str, datetime} and left.kind is not Decimal)
    if left.kind is date:
        left = left if right.kind is date and operation is op.sub else cells.sure_date(left)
        right = cells.sure_date(right) if right.kind is date else right
    total = on_floats(operation, cells.number(left), cells.number(right))
    if right.kind is date:
        require(not total.places or site.function.variant is not Variant.DECIMAL)
        return total if total.places else as_whole(total)
    require(not total.places, "a fraction of a day would make it a datetime", "make it whole first: INT(days)")
    return dates.within_calendar(arithmetic(op.add, as_whole(total), constant(cells.EPOCH)), cells.FIRST_TRUE_DAY)


@rule("sheet", "multiply", reads=_AMOUNTS)
@rule("sheet", "multiply", Variant.DECIMAL, reads=_EXACT_AMOUNTS)
def _multiply(site: Site, left: Value, right: Value) -> Value:
    return on_amounts(site, op.mul, left, right)


@rule("sheet", "divide percent", reads=_AMOUNTS)
def _divide(site: Site, left: Value, right: Value = _HUNDRED) -> Value:
    if Decimal not in (left.kind, right.kind):
        return on_reals(site, op.truediv, left, as_float(right))
    require(not left.ints, "it gives a decimal in some rows and a float in others", MIXED_HINT)
    return replace(shifted(left, right), ints=left.ints)


@rule("sheet", "divide percent", Variant.DECIMAL, reads=_EXACT_AMOUNTS)
def _divide_exactly(site: Site, left: Value, right: Value = _HUNDRED) -> Value:
    return shifted(left, right)


@rule("sheet", "negate ABS", reads=_AMOUNTS)
@rule("sheet", "negate ABS", Variant.DECIMAL, reads=_EXACT_AMOUNTS)
def _unary(site: Site, number: Value) -> Value:
    return unary("abs({0})" if site.word == "ABS" else "(- {0})", finite(number))


@rule("sheet", "SIGN", reads=_AMOUNTS)
@rule("sheet", "SIGN", Variant.DECIMAL, reads=_EXACT_AMOUNTS)
def _sign(site: Site, number: Value) -> Value:
    return sign(finite(number))


@rule("sheet", "SQRT", reads=[cells.number])
def _sqrt(site: Site, number: Value) -> Value:
    return square_root(finite(number))


def _whole_amount(number: Value) -> Value:
    require(not number.places and number.kind is not Decimal, "SQL has an exact remainder only of whole numbers")
    return confined(as_whole(number, _LARGEST_MOD), _LARGEST_MOD)


@rule("sheet", "MOD", reads=_AMOUNTS)
@rule("sheet", "MOD", Variant.DECIMAL, reads=_EXACT_AMOUNTS)
def _mod(site: Site, number: Value, divisor: Value) -> Value:
    return floored(_whole_amount(number), _whole_amount(divisor), is_remainder=True)


@rule("sheet", "ISEVEN ISODD", *_BOTH, takes_blanks=True)
def _parity(site: Site, number: Value) -> Value:
    require(number.kind in (int, float))
    is_even = sql("(mod({0}, 2) = 0)", cells.truncated(number).sql)
    return truth(is_even if site.word == "ISEVEN" else negated(is_even))


def _rounded(site: Site, number: Value, places: int) -> Value:
    mode = _MODES[site.word]
    if number.kind is float:
        return rounding.rounded(number, places, mode, as_shown=True, floats_abort=site.floats_abort)
    if number.kind is int and places >= 0:
        return number
    rounded = rounding.quantized(as_decimal(number), places, mode)
    return as_whole(rounded) if number.kind is int else rounded


@rule("sheet", "ROUND ROUNDUP ROUNDDOWN TRUNC INT", reads=[cells.amount, cells.truncated])
@rule("sheet", "ROUND ROUNDUP ROUNDDOWN TRUNC INT", Variant.DECIMAL, reads=[cells.exact_amount, cells.truncated])
def _round(site: Site, number: Value, digits: Value | None = None) -> Value:
    return _rounded(site, number, 0 if digits is None else fixed(digits, int))


@rule("sheet", "CEILING FLOOR", reads=_AMOUNTS)
@rule("sheet", "CEILING FLOOR", Variant.DECIMAL, reads=_EXACT_AMOUNTS)
def _to_multiple(site: Site, number: Value, multiple: Value | None = None) -> Value:
    step = 1 if multiple is None else fixed(multiple, int, float)
    require(step == 1 or (number.kind is float and step > 0))
    if step == 1:
        return _rounded(site, number, 0)
    times = _rounded(site, on_floats(op.truediv, number, constant(step)), 0)
    result = confined(on_floats(op.mul, times, constant(step)), rounding.ALL_DIGITS)
    return result.computed(rounding.significant(result.sql), places=constant(step).places) if step % 1 else result
