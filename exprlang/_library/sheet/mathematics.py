"""Mathematics."""

import math
import operator as op
import sys
from collections.abc import Sequence
from decimal import Decimal, localcontext
from functools import reduce
from typing import Annotated, Any

from exprlang._core.budget import Budget
from exprlang._core.errors.faults import DIV0, NA, NUM, VALUE, Fault
from exprlang._core.values import DECIMALS
from exprlang._library.sheet import operators
from exprlang._library.sheet.coercion import NUMERIC, each_number, out_of_range, to_amount, to_decimal, to_number
from exprlang._library.sheet.grids import grid_of
from exprlang._library.sheet.parameters import (
    Amount,
    AmountRange,
    Amounts,
    Coercion,
    Number,
    StrictAmount,
    charge_parsing,
    has_decimal,
    one,
)
from exprlang._library.sheet.registry import sheet_function

# Excel gives #NUM! from these sizes on.
_LARGEST_MOD_QUOTIENT = 1_125_900_000_000
_LARGEST_WHOLE = 2**53
_LARGEST_FACTORIAL = 170


def _positive(cell: Any) -> float:
    if (number := to_number(cell)) <= 0:
        raise Fault(NUM, "a logarithm needs numbers above zero")
    return number


def _count(cell: Any) -> int:
    if (number := to_number(cell)) < 0:
        raise Fault(NUM, "a negative number cannot be used here")
    return math.trunc(number)


def _factor(cell: Any) -> int:
    if type(cell) is bool:
        raise Fault(VALUE, "TRUE and FALSE cannot be used as numbers here")
    if (factor := _count(cell)) > _LARGEST_WHOLE:
        raise out_of_range()
    return factor


def _factors(value: Any, budget: Budget) -> list[int] | None:
    """None for an empty argument. Text counts even in a range; a blank is skipped on its own, but is 0 in a list."""
    if value is None:
        return None
    cells = grid_of(value, budget).cells
    budget.spend(len(cells))
    charge_parsing(cells, budget)
    return [] if len(cells) == 1 and cells[0] is None else list(map(_factor, cells))


Positive = Annotated[float, one(_positive)]
Count = Annotated[int, one(_count)]
Factors = Annotated[list[int] | None, Coercion(_factors, as_typed=frozenset(NUMERIC))]


def total(numbers: Sequence[Any]) -> Any:
    """Added from left to right, as Excel does; Python's `sum` compensates in some versions only."""
    if not numbers:
        return 0.0
    result = reduce(op.add, numbers)
    return 0.0 if type(result) is float and abs(result) < abs(numbers[-1]) * operators.CANCELLATION else result


@sheet_function()
def sum_(*numbers: Amounts) -> Amount:
    """Adds the numbers. In a field or a list, it skips text, blanks, TRUE and FALSE.

    > =SUM({1,2,"x"}, 4)
    7
    > =SUM(0.1, 0.2, -0.3)
    0

    Keywords: total, add up, plus
    """
    return total(numbers)


@sheet_function()
def sumsq(*numbers: Amounts) -> Amount:
    """Adds the squares of the numbers.

    > =SUMSQ(3, 4)
    25

    Keywords: sum of squares
    """
    return total([number * number for number in numbers])


@sheet_function()
def product(*numbers: Amounts) -> Amount:
    """Multiplies the numbers. With no number, it gives 0.

    > =PRODUCT({2,3}, 4)
    24

    Keywords: product, multiply, times
    """
    return math.prod(numbers) if numbers else 0.0


def _term(cell: Any) -> Any:
    if type(cell) is Fault:
        raise cell
    return to_amount(cell) if type(cell) in NUMERIC else 0.0


@sheet_function(steps=4)
def sumproduct(budget: Budget, *lists: AmountRange) -> Amount:
    """Multiplies lists of the same shape item by item, and adds the products. Whatever is not a number counts as 0,
    so turn tests into numbers with `--` or `*`.

    > =SUMPRODUCT({2,3}, {10,100})
    320
    > =SUMPRODUCT(--({1,5,9}>2), {10,20,30})
    50

    Keywords: weighted average, weighted sum, dot product
    """
    shape = next((grid for grid in lists if not grid.flat), lists[0])
    if not all(map(shape.fits, lists)):
        raise Fault(VALUE, "SUMPRODUCT needs lists of the same size and shape")
    size = len(shape.cells) * len(lists)
    budget.spend(size)
    columns = [each_number(_term, grid.cells) for grid in lists]
    if any(map(has_decimal, columns)):
        budget.spend(2 * size)
        columns = [list(map(to_decimal, column)) for column in columns]
    with localcontext(DECIMALS):
        return total(list(map(math.prod, zip(*columns, strict=True))))


@sheet_function()
def abs_(number: Amount) -> Amount:
    """The number without its sign.

    > =ABS(-2.5)
    2.5

    Keywords: absolute value, magnitude, positive
    """
    return abs(number)


@sheet_function()
def sign(number: Amount) -> int:
    """1 for a positive number, -1 for a negative one, and 0 for zero.

    > =SIGN(-0.2)
    -1

    Keywords: positive or negative, signum
    """
    return int(number > 0) - int(number < 0)


@sheet_function()
def mod(number: Amount, divisor: Amount) -> Amount:
    """The remainder of a division, with the sign of the divisor.

    > =MOD(-3, 2)
    1

    Keywords: modulo, modulus, divisible
    """
    if not divisor:
        raise ZeroDivisionError
    if type(number) is float and abs(number / divisor) >= _LARGEST_MOD_QUOTIENT:
        raise Fault(NUM, "the number is too large for MOD with this divisor")
    rest = number % divisor
    if not rest:
        return abs(rest)
    return rest if (rest < 0) == (divisor < 0) else rest + divisor  # A Decimal's has the sign of the number.


@sheet_function()
def quotient(number: StrictAmount, divisor: StrictAmount) -> Amount:
    """The whole part of a division.

    > =QUOTIENT(-10, 3)
    -3

    Keywords: integer division, divide
    """
    if not divisor:
        raise ZeroDivisionError
    return Decimal(int(number // divisor)) if type(number) is Decimal else float(math.trunc(number / divisor))


@sheet_function()
def power(budget: Budget, base: Amount, exponent: Amount) -> Amount:
    """The same as `base^exponent`.

    > =POWER(2, 10)
    1024

    Keywords: squared, cubed, raise
    """
    return operators.power(budget, base, exponent)


@sheet_function()
def sqrt(number: Number) -> float:
    """The square root.

    > =SQRT(6.25)
    2.5

    Keywords: radical
    """
    if number < 0:
        raise Fault(NUM, "a negative number has no square root")
    return math.sqrt(number)


@sheet_function()
def exp(number: Number) -> float:
    """The constant e to this power.

    > =ROUND(EXP(1), 5)
    2.71828

    Keywords: exponential, euler
    """
    result = math.exp(number)
    return result if result >= sys.float_info.min else 0.0  # Excel has no smaller numbers.


@sheet_function()
def ln(number: Positive) -> float:
    """The natural logarithm.

    > =ROUND(LN(2), 5)
    0.69315

    Keywords: log
    """
    return math.log(number)


@sheet_function()
def log(number: Positive, base: Positive = 10) -> float:
    """The logarithm to this base, or to 10.

    > =LOG(8, 2)
    3

    Keywords: log2, binary logarithm
    """
    if base == 1:
        raise Fault(DIV0, "there is no logarithm to the base 1")
    return math.log2(number) if base == 2 else math.log10(number) / math.log10(base)


@sheet_function()
def log10(number: Positive) -> float:
    """The logarithm to the base 10.

    > =LOG10(1000)
    3

    Keywords: common logarithm, order of magnitude
    """
    return math.log10(number)


@sheet_function(steps=5)
def fact(number: Count) -> float:
    """The factorial of the number without its fraction, up to 170.

    > =FACT(5)
    120

    Keywords: permutations, orderings
    """
    if number > _LARGEST_FACTORIAL:
        raise out_of_range()
    return float(math.factorial(number))


@sheet_function()
def combin(budget: Budget, number: Count, chosen: Count) -> float:
    """In how many ways `chosen` items can be picked from `number`, in any order.

    > =COMBIN(8, 2)
    28

    Keywords: combinations, choose, binomial coefficient
    """
    if chosen > number:
        raise Fault(NUM, "COMBIN cannot choose more items than there are")
    fewer = min(chosen, number - chosen)
    # The result is at least (number / fewer) ** fewer.
    if fewer and fewer * math.log2(number / fewer) > sys.float_info.max_exp:
        raise out_of_range()
    budget.spend(fewer)
    return float(math.comb(number, fewer))


@sheet_function()
def combina(budget: Budget, number: Count, chosen: Count) -> float:
    """In how many ways `chosen` items can be picked from `number`, in any order, if each may be picked again.

    > =COMBINA(4, 3)
    20

    Keywords: combinations with repetition
    """
    if chosen and not number:
        raise Fault(NUM, "COMBINA has no items to choose from")
    return combin(budget, number + chosen - 1, chosen) if chosen else 1.0


@sheet_function()
def permut(budget: Budget, number: Count, chosen: Count) -> float:
    """In how many ways `chosen` items can be picked from `number`, where their order counts.

    > =PERMUT(8, 2)
    56

    Keywords: permutations, arrangements
    """
    if chosen > number:
        raise Fault(NUM, "PERMUT cannot choose more items than there are")
    # The result is at least (number / e) ** chosen.
    if chosen and chosen * math.log2(number / math.e) > sys.float_info.max_exp:
        raise out_of_range()
    budget.spend(chosen)
    return float(math.perm(number, chosen))


def _all_factors(arguments: Sequence[list[int] | None]) -> list[int]:
    if arguments[0] is None:
        raise Fault(NA, "the first number is missing")
    if not (factors := [factor for argument in arguments for factor in argument or ()]):
        raise Fault(VALUE, "there is no number to work on")
    return factors


@sheet_function()
def gcd(*numbers: Factors) -> float:
    """The greatest common divisor of the numbers without their fractions. A negative one is an error.

    > =GCD(24, 36)
    12

    Keywords: highest common factor
    """
    return float(math.gcd(*_all_factors(numbers)))


@sheet_function()
def lcm(*numbers: Factors) -> float:
    """The least common multiple of the numbers without their fractions. A negative one is an error.

    > =LCM(24, 36)
    72

    Keywords: lowest common denominator
    """
    factors = _all_factors(numbers)
    multiple = min(factors)  # If that is 0, so is the result, however large the others are.
    for factor in factors:
        if (multiple := math.lcm(multiple, factor)) >= _LARGEST_WHOLE:
            raise out_of_range()
    return float(multiple)
