"""The spreadsheet syntax's functions under `decimal=True`. Whatever computes with amounts does so exactly."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from decimal import Decimal, localcontext
from functools import cache
from typing import Any

from exprlang._core.budget import UNLIMITED, Budget
from exprlang._core.function import Function, Variant
from exprlang._core.values import DECIMALS
from exprlang._library.decimal.numbers import DECIMAL_BYTES, ZERO, divide, from_float
from exprlang._library.decimal.python import Conversion
from exprlang._library.shared import Shared, shared
from exprlang._library.sheet.coercion import is_whole, parse_amount, to_decimal
from exprlang._library.sheet.grids import ARRAYS, DIRECTED, Grid
from exprlang._library.sheet.operators import ADD, DIVIDE, MULTIPLY, PERCENT, SUBTRACT
from exprlang._library.sheet.parameters import PARSING_STEPS, Amount, has_decimal
from exprlang._library.sheet.registry import SheetFunction, make_decimals

_GRID_DEPTH = 2
WHOLE_BITS = 52
"""Two ints of this size still add up exactly as floats. Any wider one is taken as a `Decimal`."""


def _from_cell(number: float) -> float | Decimal:
    return from_float(number) if math.isfinite(number) else number  # Which goes on to give #NUM!.


def _from_result(number: float) -> float | Decimal:
    return int(number) if is_whole(number) else _from_cell(number)


def _from_real(number: float) -> float | Decimal:
    return to_decimal(number) if math.isfinite(number) else number


CELLS = Conversion("cells", _from_cell)
RESULT = Conversion("result", _from_result, may_give={int}, arrays=DIRECTED)
"""Functions count and add whole numbers as floats, and those come out as ints."""
REAL_RESULT = Conversion("real_result", _from_real, arrays=DIRECTED)
"""For a function that always gives a float, such as SQRT."""


class ExactFunction(SheetFunction):
    """Its amounts are always `Decimal`s. With `keeps_whole`, a whole result is an int unless it was given one."""

    keeps_whole = True
    reads_all = False
    """Whether every argument may be an amount, though its parameter does not say so."""

    def _run(self, budget: Budget, values: Sequence[Any]) -> Any:
        widened = [
            _widened(value, budget) if self.reads_all or self.coercion(place).exact else value
            for place, value in enumerate(values)
        ]
        result = super()._run(budget, widened)
        return _each_cell(_floatless, result, budget) if _has_floats(result) else result

    def _invoke(self, budget: Budget, arguments: list[Any]) -> Any:
        places = [place for place in range(len(arguments)) if self.coercion(place).exact]
        if not places or any(has_decimal(arguments[place]) for place in places):
            return super()._invoke(budget, arguments)
        make_decimals(arguments, places, budget)
        with localcontext(DECIMALS):
            result = super()._invoke(budget, arguments)
            return _each_cell(_narrowed, result, budget) if self.keeps_whole else result


def _has_floats(result: Any) -> bool:
    return float in map(type, result.cells) if type(result) is Grid else type(result) is float


def _each_cell(convert: Callable[[Any], Any], result: Any, budget: Budget) -> Any:
    if type(result) is not Grid:
        return convert(result)
    budget.spend(2 * len(result.cells))
    budget.allocate(DECIMAL_BYTES * len(result.cells))
    return replace(result, cells=list(map(convert, result.cells)))


def _floatless(cell: Any) -> Any:
    return _from_result(cell) if type(cell) is float else cell


def _narrowed(cell: Any) -> Any:
    return int(cell) if _fits_an_int(cell) else _floatless(cell)


def _fits_an_int(result: Any) -> bool:
    is_small = type(result) is Decimal and result.is_finite() and result.adjusted() < DECIMALS.prec
    return is_small and result == result.to_integral_value()


def _widened(value: Any, budget: Budget) -> Any:
    """Text and wide ints as `Decimal`s, before a coercion could make floats of them."""
    if type(value) is str and (amount := parse_amount(value)) is not None:
        budget.spend(PARSING_STEPS)
        return amount
    if type(value) in ARRAYS:
        budget.spend(len(value) >> 3)
        if _has_wide(value):
            return type(value)(_widened(each, budget) if _is_wide(each) else each for each in value)
    if _is_wide(value):
        budget.weigh_number(value)
        return Decimal(value)
    return value


def _is_wide(cell: Any) -> bool:
    return type(cell) is int and cell.bit_length() > WHOLE_BITS


def _has_wide(cells: Sequence[Any]) -> bool:
    return int in map(type, cells) and any(map(_is_wide, cells))


class _OverRanges(SheetFunction):
    """For a function that computes with the cells of ranges, and does so exactly only if one is a `Decimal`."""

    def _run(self, budget: Budget, values: Sequence[Any]) -> Any:
        result = super()._run(budget, values)
        if not _has_floats(result):
            return result
        values = [
            _ints_as_decimals(value, budget) if self.coercion(place).holds_amounts else value
            for place, value in enumerate(values)
        ]
        return _each_cell(_narrowed, super()._run(budget, values), budget)


def _ints_as_decimals(value: Any, budget: Budget, depth: int = 0) -> Any:
    if type(value) is int:
        budget.weigh_number(value)
        return Decimal(value)
    if type(value) not in ARRAYS or depth == _GRID_DEPTH:
        return value
    if not depth and (table := shared(value)):
        return table.note(_constant_as_decimals).value
    budget.spend(len(value))
    budget.allocate(DECIMAL_BYTES * len(value))
    return type(value)(_ints_as_decimals(each, budget, depth + 1) for each in value)


def _constant_as_decimals(table: Shared) -> Shared:
    budget = Budget(UNLIMITED)
    return table.derive(type(table.value)([_ints_as_decimals(each, budget, 1) for each in table.value]))


def _multiply(left: Amount, right: Amount) -> Any:
    return left * right + ZERO  # A spreadsheet has no negative zero.


def _divide(left: Amount, right: Amount) -> Any:
    return divide(DECIMALS, left, right)


@cache
def exact_variant(function: Function) -> Function:
    """What stands for it under `decimal=True`. Made on first use, as the families of functions are loaded."""
    if isinstance(function, SheetFunction) and Variant.DECIMAL not in function.variants:
        coercions = list(map(function.coercion, range(len(function.parameters))))
        if any(each.exact for each in coercions):
            return function.vary(Variant.DECIMAL, ExactFunction)
        if any(each.holds_amounts for each in coercions):
            return function.vary(Variant.DECIMAL, _OverRanges)
    return function.variants.get(Variant.DECIMAL, function)


ADD.vary(Variant.DECIMAL, ExactFunction, reads_all=True)
SUBTRACT.vary(Variant.DECIMAL, ExactFunction, reads_all=True)
MULTIPLY.vary(Variant.DECIMAL, ExactFunction, body=_multiply)
DIVIDE.vary(Variant.DECIMAL, ExactFunction, body=_divide, keeps_whole=False)
PERCENT.vary(Variant.DECIMAL, ExactFunction, keeps_whole=False)
