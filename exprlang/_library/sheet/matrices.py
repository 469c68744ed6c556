"""Matrices. Every cell must be a number. A flat list is a column, unless only a row would fit."""

import math
from collections.abc import Sequence
from decimal import localcontext
from functools import reduce
from operator import add, mul
from typing import Annotated, Any

from exprlang._core.budget import Budget
from exprlang._core.errors.faults import NUM, VALUE, Fault
from exprlang._core.function import Shape
from exprlang._core.parameters import Role
from exprlang._core.values import DECIMALS
from exprlang._library.decimal.numbers import DECIMAL_BYTES
from exprlang._library.sheet import array_results
from exprlang._library.sheet.coercion import NUMERIC, finite, to_amount, to_decimal, to_text, unusable
from exprlang._library.sheet.grids import Grid, array, grid_of, reserve
from exprlang._library.sheet.parameters import Coercion, has_decimal
from exprlang._library.sheet.registry import sheet_function


def _amount(cell: Any) -> Any:
    if type(cell) in NUMERIC:
        return to_amount(cell)
    if cell is None:
        raise Fault.wrong_type("a matrix cannot hold a blank", "add 0 to the matrix to count blanks as 0")
    if type(cell) in (str, bool):
        held = "text" if type(cell) is str else to_text(cell)
        raise Fault.wrong_type(f"a matrix cannot hold {held}", "make numbers of the cells: --(…)")
    raise unusable(cell, "a number")


def _matrix(value: Any, budget: Budget) -> Grid:
    grid = grid_of(value, budget)
    if not grid.cells:
        raise Fault.wrong_type("a matrix cannot be empty")
    budget.spend(len(grid.cells))
    reserve(budget, len(grid.cells), 1)
    grid = grid.settled() if grid.leans else grid
    return Grid(list(map(_amount, grid.cells)), grid.height, grid.width, grid.flat, grid.firm)


Matrix = Annotated[Grid, Coercion(_matrix), Role.NUMBER]
AmountMatrix = Annotated[Grid, Coercion(_matrix, holds_amounts=True), Role.NUMBER]


def _size(matrix: Grid) -> str:
    return f"{matrix.height} by {matrix.width}"


def _conformed(left: Grid, right: Grid) -> tuple[Grid, Grid]:
    """Two flat lists give their dot product, and never a table."""
    for one, other in (left, right), (left.across(), right), (left, right if left.is_loose else right.across()):
        if one.width == other.height:
            return one, other
    message = f"MMULT needs as many columns on the left as rows on the right, but has {_size(left)} and {_size(right)}"
    raise Fault(VALUE, message, "TRANSPOSE turns one of them" if left.height == right.height else None)


def _exact(budget: Budget, matrix: Grid) -> Grid:
    """Rounded to the context, so that no product takes longer than another."""
    budget.spend(2 * len(matrix.cells))
    budget.allocate(DECIMAL_BYTES * len(matrix.cells))
    return Grid([+to_decimal(cell) for cell in matrix.cells], matrix.height, matrix.width)


def _products(left: Grid, right: Grid) -> list[Any]:
    columns = list(map(right.column, range(right.width)))
    return [reduce(add, map(mul, row, column)) for row in map(left.row, range(left.height)) for column in columns]


@sheet_function(steps=20, shape=Shape.LIST, gives=array_results.a_product)
def mmult(budget: Budget, left: AmountMatrix, right: AmountMatrix) -> Any:
    """The matrix product. `left` must have as many columns as `right` has rows.

    > =MMULT({1,2;3,4}, {10;100})
    [210, 430]

    Keywords: multiply matrices, dot product
    """
    left, right = _conformed(left, right)
    size, is_exact = left.height * right.width, has_decimal(left.cells) or has_decimal(right.cells)
    reserve(budget, left.height, right.width)
    budget.spend(size + (size * left.width >> (1 if is_exact else 3)))
    if not is_exact:
        return array(list(map(finite, _products(left, right))), left.height, right.width)
    budget.allocate(DECIMAL_BYTES * size)
    with localcontext(DECIMALS):
        cells = [cell + 0 for cell in _products(_exact(budget, left), _exact(budget, right))]  # No negative zero.
    return array(cells, left.height, right.width)


def _square_rows(budget: Budget, matrix: Grid, name: str) -> list[list[float]]:
    if matrix.height != matrix.width:
        raise Fault(VALUE, f"{name} needs as many rows as columns, but has {_size(matrix)}")
    reserve(budget, matrix.height, matrix.width)
    return [[finite(float(cell)) for cell in matrix.row(index)] for index in range(matrix.height)]


def _less(row: Sequence[float], factor: float, other: Sequence[float]) -> list[float]:
    return [cell - factor * each for cell, each in zip(row, other, strict=True)]


def _eliminate(budget: Budget, rows: list[list[float]]) -> int:
    """Gaussian elimination with partial pivoting, in place; what is below the diagonal is left stale.

    Gives the sign of the reordering of the rows, or 0 if a column has no pivot.
    """
    size, sign = len(rows), 1
    budget.spend(size * size * (16 + len(rows[0])) >> 4)
    for at in range(size):
        sizes = [abs(row[at]) for row in rows[at:]]
        if (best := at + sizes.index(max(sizes))) != at:
            rows[at], rows[best], sign = rows[best], rows[at], -sign
        if not (pivot := finite(rows[at][at])):
            return 0
        rest = rows[at][at + 1 :]
        for row in rows[at + 1 :]:
            row[at + 1 :] = _less(row[at + 1 :], row[at] / pivot, rest)
    return sign


@sheet_function(steps=16)
def mdeterm(budget: Budget, matrix: Matrix) -> float:
    """The determinant of a square matrix. As in Excel, rounding may leave a tiny number in place of 0.

    > =MDETERM({4,1;2,3})
    10

    Keywords: linear algebra, solve equations
    """
    rows = _square_rows(budget, matrix, "MDETERM")
    fraction, exponent = float(_eliminate(budget, rows)), 0
    for at, row in enumerate(rows if fraction else ()):
        # The exponents are kept apart, as a part of the product may be out of range where the whole is not.
        pivot, scale = math.frexp(row[at])
        fraction, carry = math.frexp(fraction * pivot)
        exponent += scale + carry
    return math.ldexp(fraction, exponent)


@sheet_function(steps=24, shape=Shape.LIST, gives=array_results.an_inverse)
def minverse(budget: Budget, matrix: Matrix) -> Any:
    """The inverse of a square matrix, or #NUM! if its determinant is 0.

    > =MINVERSE({4,-1;2,0})
    [[0, 0.5], [-1, 2]]

    Keywords: linear algebra, solve equations
    """
    rows, size = _square_rows(budget, matrix, "MINVERSE"), matrix.height
    reserve(budget, size, 2 * size)
    budget.spend(size * size * (16 + size) >> 4)
    for at, row in enumerate(rows):
        row += [float(place == at) for place in range(size)]
    if not _eliminate(budget, rows):
        raise Fault(NUM, "the matrix has no inverse, as its determinant is 0")
    solved = [row[size:] for row in rows]
    for at in reversed(range(size)):
        solved[at] = [finite(cell / rows[at][at]) for cell in solved[at]]
        for above in range(at):
            solved[above] = _less(solved[above], rows[above][at], solved[at])
    return array([cell for row in solved for cell in row], size, size)
