"""The spreadsheet syntax's functions under `decimal=True`. Whatever computes with amounts does so exactly."""

import math
from collections.abc import Sequence
from decimal import Decimal, localcontext
from typing import Any

from exprlang._core.budget import Budget
from exprlang._core.function import Function
from exprlang._core.values import DECIMALS
from exprlang._library.decimal.numbers import DECIMAL_BYTES, ZERO, divide, from_float
from exprlang._library.decimal.operations import Conversion
from exprlang._library.sheet import SHEET_FUNCTIONS
from exprlang._library.sheet.coercion import is_whole, parse_amount, to_decimal
from exprlang._library.sheet.grids import ARRAYS
from exprlang._library.sheet.operators import BINARY, LAST, NEGATE, PERCENT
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


CELLS = Conversion(_from_cell, deep=True)
RESULT = Conversion(_from_result, deep=True)
"""Functions count and add whole numbers as floats, and those come out as ints."""
REAL_RESULT = Conversion(_from_real, deep=True)
"""For a function that always gives a float, such as SQRT."""


class ExactFunction(SheetFunction):
    """Its amounts are always `Decimal`s. With `keeps_whole`, a whole result is an int unless it was given one."""

    def __init__(self, usual: SheetFunction, *, keeps_whole: bool = True, reads_all: bool = False) -> None:
        """With `reads_all` every argument may be an amount, though its parameter does not say so."""
        super().__init__(
            usual.body,
            usual.name,
            steps=usual.steps,
            omitted_is_default=usual.omitted_is_default,
            gives_reference=usual.gives_reference,
        )
        self._keeps_whole, self._reads_all = keeps_whole, reads_all

    def _run(self, budget: Budget, values: Sequence[Any]) -> Any:
        widened = [
            _widened(value, budget) if self._reads_all or self.coercion(place).exact else value
            for place, value in enumerate(values)
        ]
        result = super()._run(budget, widened)
        return _from_result(result) if type(result) is float else result

    def _invoke(self, budget: Budget, arguments: list[Any]) -> Any:
        places = [place for place in range(len(arguments)) if self.coercion(place).exact]
        if not places or any(has_decimal(arguments[place]) for place in places):
            return super()._invoke(budget, arguments)
        make_decimals(arguments, places, budget)
        with localcontext(DECIMALS):
            result = super()._invoke(budget, arguments)
            return int(result) if self._keeps_whole and _fits_an_int(result) else result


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
        return [_widened(each, budget) if _is_wide(each) else each for each in value] if _has_wide(value) else value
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

    def __init__(self, usual: SheetFunction) -> None:
        super().__init__(usual.body, usual.name, steps=usual.steps, omitted_is_default=usual.omitted_is_default)

    def _run(self, budget: Budget, values: Sequence[Any]) -> Any:
        result = super()._run(budget, values)
        if type(result) is not float:
            return result
        values = [
            _ints_as_decimals(value, budget) if self.coercion(place).holds_amounts else value
            for place, value in enumerate(values)
        ]
        result = super()._run(budget, values)
        if _fits_an_int(result):
            return int(result)
        return _from_result(result) if type(result) is float else result


def _ints_as_decimals(value: Any, budget: Budget, depth: int = 0) -> Any:
    if type(value) is int:
        budget.weigh_number(value)
        return Decimal(value)
    if type(value) not in ARRAYS or depth == _GRID_DEPTH:
        return value
    budget.spend(len(value))
    budget.allocate(DECIMAL_BYTES * len(value))
    return [_ints_as_decimals(each, budget, depth + 1) for each in value]


def _multiply(left: Amount, right: Amount) -> Any:
    return left * right + ZERO  # A spreadsheet has no negative zero.


def _divide(left: Amount, right: Amount) -> Any:
    return divide(DECIMALS, left, right)


def _takes_amounts(function: SheetFunction) -> bool:
    return any(function.coercion(place).exact for place in range(len(function.parameters)))


def _takes_amount_ranges(function: SheetFunction) -> bool:
    return any(function.coercion(place).holds_amounts for place in range(len(function.parameters)))


OPERATORS = {symbol: ExactFunction(BINARY[symbol], reads_all=True) for symbol in "+-"} | {
    "*": ExactFunction(SheetFunction(_multiply, "*")),
    "/": ExactFunction(SheetFunction(_divide, "/"), keeps_whole=False),
}
SWAPS: dict[Function, Function] = {
    **{each: _OverRanges(each) for each in SHEET_FUNCTIONS.values() if _takes_amount_ranges(each)},
    **{each: ExactFunction(each) for each in (*SHEET_FUNCTIONS.values(), BINARY["^"], NEGATE) if _takes_amounts(each)},
    **{each: OPERATORS[each.name] for each in (*(BINARY[symbol] for symbol in OPERATORS), *LAST.values())},
    PERCENT: ExactFunction(PERCENT, keeps_whole=False),
}
