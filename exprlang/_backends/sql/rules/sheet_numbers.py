"""A spreadsheet's arithmetic and rounding."""

import operator as op
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import date
from decimal import Decimal
from functools import reduce
from types import NoneType

from exprlang._backends.facts import Operation
from exprlang._backends.sql import dates, rounding
from exprlang._backends.sql.choices import alike, choose, one_of
from exprlang._backends.sql.expressions import FALSE, SELDOM, Expr, Form, first_of, listed, negated, only, sql
from exprlang._backends.sql.numbers import (
    LARGEST_AMOUNT,
    MIXED_HINT,
    NUMBERS,
    arithmetic,
    as_decimal,
    as_float,
    as_int,
    as_whole,
    confined,
    finite,
    floored,
    on_floats,
    shifted,
    sign,
    square_root,
    unary,
    unchecked,
    zero_like,
)
from exprlang._backends.sql.rules import Site, cells, rule
from exprlang._backends.sql.values import Value, constant, failure, fixed, given, literal, require, truth
from exprlang._core.function import Variant
from exprlang._library.sheet.boundary import AsCell
from exprlang._library.sheet.operators import CANCELLATION

_BOTH = Variant.USUAL, Variant.DECIMAL
_OPERATIONS: dict[str, Operation] = {"add": op.add, "subtract": op.sub, "multiply": op.mul}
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


def _reader(site: Site) -> Callable[[Value], Value]:
    return cells.exact_amount if site.function.variant is Variant.DECIMAL else cells.amount


def _on_floats(site: Site, operation: Operation, left: Value, right: Value) -> Value:
    """Infinity and NaN are out of range. They stay so in all but a divisor, so only the last result needs a guard."""
    if not site.floats_abort:
        left, right = unchecked(left), finite(right) if operation is op.truediv else unchecked(right)
    return finite(on_floats(operation, left, right, floats_abort=site.floats_abort))


def _on_amounts(site: Site, operation: Operation, left: Value, right: Value) -> Value:
    if left.kind is right.kind is float:
        return _on_floats(site, operation, left, right)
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


def _denoised(site: Site, total: Value, beside: Value, last: Value) -> Value:
    """A last sum that is only rounding noise beside one of its terms is 0. The last term seldom lets it be that."""
    if total.kind is not float or (not total.places and beside.high * CANCELLATION < 1):
        return total
    if site.floats_abort and (total.high > CANCELLATION * 1e300 or total.low < 1e-280):
        total = confined(total)
    total, scales = unchecked(total), map(literal, (1 / CANCELLATION, CANCELLATION))
    return finite(total.computed(sql(_DENOISED, total.sql, unchecked(beside).sql, last.sql, *scales)))


@rule("sheet", "add subtract", *_BOTH, Variant.LAST, takes_blanks=True)
def _add(site: Site, left: Value, right: Value) -> Value:
    operation = _OPERATIONS[site.word]
    if date in (left.kind, right.kind):
        return _with_dates(operation, left, right)
    require(not {left.kind, right.kind} & {*dates.DAYS})
    left, right = map(_reader(site), (left, right))
    total = _on_amounts(site, operation, left, right)
    return _denoised(site, total, left, right) if site.function.variant is Variant.LAST else total


def _with_dates(operation: Operation, left: Value, right: Value) -> Value:
    """A date plus or minus whole days is a date. Two dates give a number."""
    if operation is op.add and right.kind is date:
        left, right = right, left
    require(str not in (left.kind, right.kind) and dates.DAYS[1] not in (left.kind, right.kind))
    total = on_floats(operation, cells.number(left), cells.number(right))
    if left.kind is not date:
        return total
    if right.kind is date:
        is_sure = not right.may_be_blank and (operation is op.sub or not left.may_be_blank)
        require(is_sure, cells.BLANK_DATE, cells.BLANK_HINT)
        return as_whole(total)
    require(not left.may_be_blank, cells.BLANK_DATE, cells.BLANK_HINT)
    require(not total.places, "a fraction of a day would make it a datetime", "make it whole first: INT(days)")
    return dates.within_calendar(arithmetic(op.add, as_whole(total), constant(cells.EPOCH)), cells.FIRST_TRUE_DAY)


@rule("sheet", "multiply", reads=_AMOUNTS)
@rule("sheet", "multiply", Variant.DECIMAL, reads=_EXACT_AMOUNTS)
def _multiply(site: Site, left: Value, right: Value) -> Value:
    return _on_amounts(site, op.mul, left, right)


@rule("sheet", "divide percent", reads=_AMOUNTS)
def _divide(site: Site, left: Value, right: Value = _HUNDRED) -> Value:
    if Decimal not in (left.kind, right.kind):
        return _on_floats(site, op.truediv, left, as_float(right))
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


@rule("sheet", "as_cell", takes_faults=True)
def _as_cell(site: Site, value: Value) -> Value:
    assert isinstance(site.function, AsCell)
    require(value.kind in (*site.function.unchanged, NoneType) or value.sql is failure().sql, _skipped(value))
    return replace(value, is_cell=True)


def _skipped(value: Value) -> str:
    return f"this function would skip {value.described} in a field"


def counted(values: Sequence[Value]) -> list[Value]:
    """The arguments of SUM and its like. Only those that are cells may be blank."""
    kept = [each for each in values if not (each.is_constant and each.constant == [None])]
    require(all(each.kind not in (object, NoneType, str) for each in kept) and kept)
    return kept


@rule("sheet", "SUM AVERAGE", *_BOTH, takes_blanks=True)
def _total(site: Site, *given: Value) -> Value:
    values = counted(given)
    amounts = list(map(_reader(site), values))
    if any(each.kind is not float for each in amounts):
        require(site.word == "SUM")
        # A decimal first, since one makes decimals of all.
        amounts.sort(key=lambda each: (each.kind is not Decimal, each.ints is not None))
        return reduce(lambda a, b: _on_amounts(site, op.add, a, b), amounts)
    total = reduce(lambda a, b: _on_floats(site, op.add, a, b), amounts[1:], finite(amounts[0]))
    present = [
        only(negated(each.blank), made.sql) if each.is_cell else made.sql
        for each, made in zip(values, amounts, strict=True)
    ]
    last = one_of(amounts, first_of(*reversed(present)))
    total = _denoised(site, total, last, last) if values[1:] else total
    if site.word == "SUM":
        return total
    return _on_floats(
        site, op.truediv, total, as_float(_count([each.blank if each.is_cell else FALSE for each in values]))
    )


def _count(skipped: Sequence[Expr]) -> Value:
    return reduce(lambda a, b: arithmetic(op.sub, a, as_int(truth(b))), skipped, constant(len(skipped)))


@rule("sheet", "MIN MAX", takes_blanks=True)
def _extreme(site: Site, *arguments: Value) -> Value:
    values = counted(arguments)
    if all(each.kind is date for each in values):
        is_sure = all(each.is_cell or not each.may_be_blank for each in values)
        require(is_sure and not all(each.may_be_blank for each in values), cells.BLANK_DATE, cells.BLANK_HINT)
    else:
        require(all(each.kind in NUMBERS for each in values))
        values = [finite(each if each.is_cell else _or_zero(each)) for each in values]
    values = alike(as_amounts([replace(each, is_cell=False) for each in values]))
    # Both databases skip NULL here.
    found = sql(
        f"{'greatest' if site.word == 'MAX' else 'least'}({listed(len(values))})", *(each.sql for each in values)
    )
    result = one_of(values, found)
    if result.kind is not date and all(each.blank is not FALSE for each in values):
        result = result.computed(first_of(found, literal(zero_like(result))), ints=result.ints or 0)
    return given(result, *values)


def _or_zero(number: Value) -> Value:
    return number if number.blank is FALSE else choose(number.blank, constant(0), number.computed(number.sql))


def as_amounts(values: Sequence[Value]) -> list[Value]:
    """Beside a `Decimal`, a whole float serves as an int would."""
    has_decimal = any(each.kind is Decimal for each in values)
    is_whole = [has_decimal and each.kind is float and not each.places for each in values]
    return [as_whole(each, LARGEST_AMOUNT) if whole else each for each, whole in zip(values, is_whole, strict=True)]
