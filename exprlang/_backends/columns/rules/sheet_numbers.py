"""A spreadsheet's arithmetic and rounding."""

import operator as op
from collections.abc import Iterable, Iterator
from datetime import date
from decimal import Decimal
from functools import reduce
from types import NoneType

import polars as pl

from exprlang._backends.columns.masks import Mask, both
from exprlang._backends.columns.parts import LAST_DAY, Part, constant, fault, of, restricted
from exprlang._backends.columns.rules import Site, cells, fixed, require, rule
from exprlang._backends.columns.rules.numbers import (
    as_float,
    below,
    chosen,
    divided,
    exact,
    finite,
    half_up,
    nearest,
    quantized,
    real,
    rescaled,
    shifted,
    signed,
    whole,
    zeros,
)
from exprlang._backends.columns.rules.python_logic import extreme
from exprlang._backends.columns.rules.results import exact_amounts
from exprlang._backends.facts import MOST_EXACT, Operation
from exprlang._core.errors.faults import DIV0, NUM
from exprlang._core.function import Variant
from exprlang._library.sheet.coercion import to_decimal
from exprlang._library.sheet.operators import CANCELLATION

_OPERATIONS: dict[str, Operation] = {"+": op.add, "-": op.sub, "*": op.mul}
_AMOUNTS, _EXACT_AMOUNTS = [cells.amount], [cells.exact_amount]
# Relative distances: within the first, two numbers show the same 15 digits, and beyond the second they do not.
_SAME, _APART = 3.5e-16, 6e-15
_LARGEST_ROUNDED = 1e11
_ONE, _HUNDRED, _EXACT_HUNDRED = map(constant, (1.0, 100.0, 100))


def _result(series: pl.Series, where: Mask = None) -> Part:
    part = of(float, series, where)
    return part.only(finite(part))


def _decimals(amount: Part) -> list[Part]:
    if amount.kind is Decimal:
        return [amount.at(None)]
    if amount.is_constant:
        require((made := constant(to_decimal(amount.value))).kind is Decimal)
        return [made]
    return restricted(exact_amounts(amount.at(None), Decimal), amount.where)


def _with_decimals(operation: Operation, left: Part, right: Part) -> Iterator[Part]:
    for a in _decimals(left):
        for b in _decimals(right):
            yield exact(operation, a, b).only(both(a.where, b.where))


def _denoised(total: Part, beside: Part) -> Part:
    """A last sum that is only rounding noise is 0."""
    low, high = total.bounds
    if max(low, -high) > beside.reach * CANCELLATION:
        return total
    return of(float, chosen(total.raw.abs() < abs(beside.raw) * CANCELLATION, 0.0, total.raw), total.where)


def _term(cell: Part) -> Iterable[Part]:
    """Text may be a date, which is no amount to shift by."""
    require(cell.kind is not str)
    if cell.kind is date:
        return [cell.only(cells.true_days(cell))]
    require(cell.kind in (int, float, bool, Decimal, NoneType))
    return cells.amount(cell)


@rule("sheet", "add subtract", Variant.USUAL, Variant.LAST, reads=[_term])
def _add(site: Site, left: Part, right: Part) -> Iterable[Part]:
    operation = _OPERATIONS[site.function.name]
    if date in (left.kind, right.kind):
        return [_with_dates(operation, left, right)]
    if Decimal in (left.kind, right.kind):
        return _with_decimals(operation, left, right)
    total = _result(real(operation, left, right, site.rows))
    return [_denoised(total, left) if site.function.variant is Variant.LAST else total]


def _with_dates(operation: Operation, left: Part, right: Part) -> Part:
    if operation is op.add and right.kind is date:
        left, right = right, left
    if left.kind is not date or right.kind is date:
        require(Decimal not in (left.kind, right.kind))
        (a,), (b,) = cells.number(left), cells.number(right)
        return _result(operation(a.raw, b.raw))
    require(right.kind in (int, float))
    days = operation(as_float(left).raw, as_float(right).raw)
    is_whole = right.raw % 1 == 0
    return of(date, days.cast(pl.Int64, strict=False), days.is_between(cells.FIRST_TRUE_DAY, LAST_DAY) & is_whole)


@rule("sheet", "multiply", reads=_AMOUNTS)
def _multiply(site: Site, left: Part, right: Part) -> Iterable[Part]:
    if Decimal in (left.kind, right.kind):
        return _with_decimals(op.mul, left, right)
    return [_result(real(op.mul, left, right, site.rows))]


@rule("sheet", "divide percent", reads=_AMOUNTS)
def _divide(site: Site, left: Part, right: Part = _HUNDRED) -> Iterable[Part]:
    if Decimal in (left.kind, right.kind):
        require(left.kind is Decimal and right.is_constant)
        return shifted(left, _decimals(right)[0])
    quotient = divided(left.series(site.rows), right.raw)
    if (at := zeros(right, site.rows)) is None:
        return [_result(quotient)]
    return [_result(quotient, ~at), fault(DIV0, at)]


def _exact_term(cell: Part) -> Iterable[Part]:
    return _term(cell) if cell.kind is date else cells.exact_amount(cell)


@rule("sheet", "add subtract", Variant.DECIMAL, reads=[_exact_term])
@rule("sheet", "multiply", Variant.DECIMAL, reads=_EXACT_AMOUNTS)
def _exactly(site: Site, left: Part, right: Part) -> Iterable[Part]:
    operation = _OPERATIONS[site.function.name]
    if date in (left.kind, right.kind):
        made = _with_dates(operation, left, right)
        return restricted(exact_amounts(made, int), made.where) if made.kind is float else [made]
    if Decimal in (left.kind, right.kind):
        return [exact(operation, left, right, has_minus_zero=False)]
    result = whole(operation, left, right)
    return [result.only(below(result, MOST_EXACT))]


@rule("sheet", "divide percent", Variant.DECIMAL, reads=_EXACT_AMOUNTS)
def _divide_exactly(site: Site, left: Part, right: Part = _EXACT_HUNDRED) -> Iterable[Part]:
    return shifted(left, right)


@rule("sheet", "negate ABS", reads=_AMOUNTS)
@rule("sheet", "negate ABS", Variant.DECIMAL, reads=_EXACT_AMOUNTS)
def _unary(site: Site, number: Part) -> Part:
    return of(number.kind, number.raw.abs() if site.function.name == "ABS" else -number.raw, None, number.scale)


@rule("sheet", "SIGN", reads=_AMOUNTS)
def _sign(site: Site, number: Part) -> Part:
    return of(int, (number.raw > 0).cast(pl.Int64) - (number.raw < 0).cast(pl.Int64))


@rule("sheet", "SQRT", reads=[cells.number])
def _sqrt(site: Site, number: Part) -> Iterable[Part]:
    return [of(float, number.raw.sqrt(), number.raw >= 0), fault(NUM, number.raw < 0)]


@rule("sheet", "MOD", reads=_AMOUNTS)
def _mod(site: Site, number: Part, divisor: Part) -> Iterable[Part]:
    """Polars has no exact remainder of floats, so only of whole ones."""
    require(number.kind is divisor.kind is float)
    if divisor.value == 1:
        return [of(float, chosen(number.raw == 0, 0.0, number.raw - number.raw.floor()), below(number, 1e12))]
    a, b = number.series(site.rows), divisor.series(site.rows)
    where = (a.floor() == a) & (b.floor() == b) & (a.abs() < 1e12) & (b.abs() < 1e12) & (b != 0)
    rest = a.cast(pl.Int64, strict=False) % b.cast(pl.Int64, strict=False)
    return [of(float, rest.cast(pl.Float64), where), fault(DIV0, b == 0)]


def _rounded(size: pl.Series, mode: str) -> tuple[pl.Series, Mask]:
    """Whole numbers, by the 15 digits that these show. None is negative."""
    is_small = None if of(float, size).reach < _LARGEST_ROUNDED else size < _LARGEST_ROUNDED
    if mode == "half":
        units = nearest(size)
        # Far from a half, as most are, the digits cannot matter.
        if not len(at := ((size - units).abs() > 0.499).arg_true()):
            return units, is_small
        near = size.gather(at)
        past = near - near.floor() - 0.5
        is_up = past >= near * -_SAME
        unsure = at.filter(~is_up & (past > near * -_APART))
        where = pl.Series([True]).new_from_index(0, len(size)).scatter(unsure, False) if len(unsure) else None
        return units.scatter(at, near.floor() + is_up.cast(pl.Float64)), both(is_small, where)
    units = nearest(size)
    distance = (size - units).abs()
    is_there = distance <= size * _SAME
    cut = size.ceil() if mode == "up" else size.floor()
    return chosen(is_there, units, cut), both(is_small, is_there | (distance >= size * _APART))


def _unsigned_zero(series: pl.Series, number: Part) -> pl.Series:
    return series if number.bounds[0] > 0 else chosen(series == 0, 0.0, series)


_MODES = {"ROUND": "half", "ROUNDUP": "up", "ROUNDDOWN": "down", "TRUNC": "down"}
_CARRIES = {"half": half_up, "up": lambda units, rest, unit: rest > 0, "down": lambda units, rest, unit: None}


@rule("sheet", "ROUND ROUNDUP ROUNDDOWN TRUNC", reads=[cells.amount, cells.number])
@rule("sheet", "ROUND ROUNDUP ROUNDDOWN TRUNC", Variant.DECIMAL, reads=[cells.exact_amount, cells.number])
def _round(site: Site, number: Part, digits: Part | None = None) -> Part:
    places, mode = 0 if digits is None else cells.count(digits), _MODES[site.function.name]
    require(abs(places) <= 11)
    if number.kind is int:
        require(places >= 0)
        return number.at(None)
    if number.kind is Decimal:
        return quantized(number, places, _CARRIES[mode])
    scale, size = 10.0 ** abs(places), number.raw if number.bounds[0] >= 0 else number.raw.abs()
    units, where = _rounded(size * scale if places >= 0 else divided(size, scale), mode)
    if places < 0 and mode == "up":
        where = both(where, (size == 0) | (size > 1e-290))  # A smaller one may be lost in the division.
    result = divided(units, scale) if places > 0 else units * scale
    return of(float, _unsigned_zero(signed(result, number), number), where)


def _towards(ratio: Part, mode: str) -> tuple[pl.Series, Mask]:
    """Up or down the number line."""
    units, where = _rounded(ratio.raw.abs(), mode)
    if ratio.bounds[0] < 0:
        units = chosen(ratio.raw < 0, -_rounded(ratio.raw.abs(), "up" if mode == "down" else "down")[0], units)
    return units, where


@rule("sheet", "INT CEILING FLOOR", reads=_AMOUNTS)
def _to_multiple(site: Site, number: Part, multiple: Part = _ONE) -> Part:
    require(number.kind is float and 1e-6 <= fixed(multiple, float) <= 1e4)
    step = constant(Decimal(repr(multiple.value)).normalize() if multiple.value % 1 else int(multiple.value))
    require(step.raw <= 10_000)
    ratio = of(float, divided(number.raw, multiple.value))
    times, where = _towards(ratio, "up" if site.function.name == "CEILING" else "down")
    return of(float, _unsigned_zero(divided(times * float(step.raw), 10.0**step.scale), of(float, times)), where)


def _counted(cell: Part) -> Iterable[Part]:
    """An argument of SUM and its like, in which a field's blank stands as `[None]`."""
    if cell.kind is object and cell.is_constant and cell.value == [None]:
        return [cell]
    require(cell.kind in (int, float, Decimal))
    return [cell.only(finite(cell))]


def _summand(cell: Part) -> Iterable[Part]:
    (part,) = _counted(cell)
    return [part] if part.kind is object else cells.amount(part)


@rule("sheet", "SUM AVERAGE", reads=[_summand])
def _total(site: Site, *given: Part) -> Part:
    numbers = [each for each in given if each.kind is not object]
    require(all(each.kind is float for each in numbers))
    total = _result(reduce(op.add, (each.series(site.rows) for each in numbers)))
    total = _denoised(total, numbers[-1])
    return of(float, divided(total.raw, float(len(numbers))), total.where) if site.function.name == "AVERAGE" else total


@rule("sheet", "SUM", Variant.DECIMAL, reads=[_counted])
def _exact_total(site: Site, *given: Part) -> Part:
    numbers = [each for each in given if each.kind is not object]
    require(any(each.kind is Decimal for each in numbers) and all(each.kind is not float for each in numbers))
    return reduce(lambda a, b: exact(op.add, a, b).only(a.where), numbers[1:], numbers[0].at(None))


@rule("sheet", "MIN MAX", reads=[_counted])
def _extreme(site: Site, *given: Part) -> Iterable[Part]:
    numbers = [each for each in given if each.kind is not object]
    kinds = {each.kind for each in numbers}
    require(not {float, Decimal} <= kinds)
    found = extreme(op.gt if site.function.name == "MAX" else op.lt, numbers, site.rows)
    return [rescaled(each, each.scale).only(each.where) for each in found] if Decimal in kinds else found
