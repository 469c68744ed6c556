"""Regression. LINEST, TREND and GROWTH need a number in every cell; the others skip a pair unless both are numbers."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Annotated, Any, NamedTuple

from exprlang._core.budget import ITEM_BYTES, Budget
from exprlang._core.errors.faults import DIV0, NA, NUM, REF, Fault
from exprlang._core.function import Shape
from exprlang._core.parameters import Role
from exprlang._core.types import NEVER, SEQUENCES, Type, list_of, of_kinds, union
from exprlang._library.sheet import results
from exprlang._library.sheet.coercion import NUMERIC, finite, out_of_range, to_number, unusable
from exprlang._library.sheet.grids import ARRAYS, Grid, array, grid_of, reserve
from exprlang._library.sheet.least_squares import Fit, dot
from exprlang._library.sheet.parameters import NOT_GIVEN, Coercion, Logical, Number, Range
from exprlang._library.sheet.registry import sheet_function
from exprlang._library.sheet.statistics import correl, deviations_of, paired_numbers

_FLOAT = of_kinds(float)


def _covariance(first: Grid, second: Grid, budget: Budget, *, sample: bool) -> float:
    xs, ys = (deviations_of(numbers, budget) for numbers in paired_numbers(first, second, budget))
    if len(xs) <= sample:
        raise Fault(DIV0, "a sample needs at least two pairs of numbers")
    return dot(xs, ys) / (len(xs) - sample)


@sheet_function(steps=10, also=("COVAR",))
def covariance_p(budget: Budget, first: Range, second: Range) -> float:
    """The covariance of two lists that are a whole population.

    > =COVARIANCE.P({1,3}, {2,8})
    3

    Keywords: relationship, joint variation
    """
    return _covariance(first, second, budget, sample=False)


@sheet_function(steps=10)
def covariance_s(budget: Budget, first: Range, second: Range) -> float:
    """The covariance of two lists, estimated from a sample.

    > =COVARIANCE.S({1,3}, {2,8})
    6

    Keywords: relationship, joint variation
    """
    return _covariance(first, second, budget, sample=True)


@sheet_function(steps=10)
def pearson(budget: Budget, first: Range, second: Range) -> float:
    """The same as CORREL.

    > =PEARSON({1,2,3}, {1,3,2})
    0.5

    Keywords: correlation coefficient, relationship
    """
    return correl(budget, first, second)


@sheet_function(steps=10)
def rsq(budget: Budget, ys: Range, xs: Range) -> float:
    """The square of the correlation: the share of the variance of y that a straight line explains.

    > =RSQ({1,2,3}, {1,3,2})
    0.25

    Keywords: r squared, goodness of fit
    """
    return correl(budget, ys, xs) ** 2


def _line(ys: Grid, xs: Grid, budget: Budget) -> Fit:
    heights, places = paired_numbers(ys, xs, budget)
    if not (fit := Fit(heights, [places], budget, constant=True)).rank:
        raise Fault(DIV0, "a line needs at least two different x values")
    return fit


@sheet_function(steps=16)
def slope(budget: Budget, ys: Range, xs: Range) -> float:
    """The slope of the straight line that fits the points best, by least squares.

    > =SLOPE({5,7,9}, {1,2,3})
    2

    Keywords: gradient, linear regression, trend
    """
    return _line(ys, xs, budget).slopes[0]


@sheet_function(steps=16)
def intercept(budget: Budget, ys: Range, xs: Range) -> float:
    """The y at x = 0 of the straight line that fits the points best.

    > =INTERCEPT({5,7,9}, {1,2,3})
    3

    Keywords: linear regression, offset
    """
    return _line(ys, xs, budget).intercept


@sheet_function(steps=16, also=("FORECAST",))
def forecast_linear(budget: Budget, x: Number, ys: Range, xs: Range) -> float:
    """The y at this x of the straight line that fits the points best.

    > =FORECAST.LINEAR(10, {5,7,9}, {1,2,3})
    23

    Keywords: predict, extrapolate, linear regression
    """
    return _line(ys, xs, budget).at([x])


class _Data(NamedTuple):
    grid: Grid
    """Of floats."""
    is_list: bool = True


def _data(value: Any, budget: Budget) -> _Data:
    grid = grid_of(value, budget)
    budget.spend(4 + len(grid.cells))
    budget.allocate(ITEM_BYTES * len(grid.cells))
    if not grid.cells:
        raise Fault.wrong_type("the list is empty")
    for cell in grid.cells:
        if type(cell) not in NUMERIC:
            raise unusable(cell, "a number in a regression")
    return _Data(replace(grid, cells=list(map(to_number, grid.cells))), type(value) in ARRAYS)


Data = Annotated[_Data, Coercion(_data, role=Role.ITEMS | Role.AGGREGATED)]


def _or_counting(xs: _Data, ys: _Data) -> _Data:
    """Without x values, the points are at 1, 2, 3 and so on."""
    if xs is not NOT_GIVEN:
        return xs
    return _Data(replace(ys.grid, cells=[place + 1.0 for place in range(len(ys.grid.cells))]), ys.is_list)


def _columns(grid: Grid) -> list[Sequence[float]]:
    return list(map(grid.column, range(grid.width)))


def _rows(grid: Grid) -> list[Sequence[float]]:
    return list(map(grid.row, range(grid.height)))


def _variables(ys: Grid, xs: Grid) -> tuple[list[Sequence[float]], bool]:
    """The values of each x variable, and whether each is a row."""
    if ys.fits(xs):
        return [xs.cells], False
    if ys.width == 1 and xs.height == ys.height:
        return _columns(xs), False
    if ys.across().height == 1 and xs.width == len(ys.cells):
        return _rows(xs), True
    hint = "give one x for each y, or a table with a row for each y and a column for each variable"
    raise Fault(REF, f"{xs.height} by {xs.width} x values do not fit {ys.height} by {ys.width} y values", hint)


def _points(xs: Grid, variables: int, *, in_rows: bool) -> tuple[list[Sequence[float]], int, int]:
    """The x values of each point, and the height and width of the y values for them."""
    if variables == 1:
        return [(x,) for x in xs.cells], xs.height, xs.width
    xs = xs if in_rows else xs.across()
    if (given := xs.height if in_rows else xs.width) != variables:
        lines = "rows" if in_rows else "columns"
        raise Fault(REF, f"the new x values need {variables} {lines}, one for each variable, not {given}")
    return (_columns(xs), 1, xs.width) if in_rows else (_rows(xs), xs.height, 1)


def _predicted(
    ys: _Data, xs: _Data, new_xs: _Data, constant: bool, budget: Budget, finish: Callable[[float], float]
) -> Any:
    xs = _or_counting(xs, ys)
    new_xs = xs if new_xs is NOT_GIVEN else new_xs
    variables, in_rows = _variables(ys.grid, xs.grid)
    budget.spend(2 * len(new_xs.grid.cells))
    budget.allocate(2 * ITEM_BYTES * len(new_xs.grid.cells))
    points, height, width = _points(new_xs.grid, len(variables), in_rows=in_rows)
    fit = Fit(ys.grid.cells, variables, budget, constant=constant)
    reserve(budget, height, width)
    cells = [finish(fit.at(point)) for point in points]
    return array(cells, height, width) if new_xs.is_list else cells[0]


def _predictions(ys: Type, xs: Type = NEVER, new_xs: Type = NEVER, *_: Type) -> Type:
    """One number for one x. A list has the form of the x values, but a table of variables may give a row."""
    given = next((each for each in (new_xs, xs) if each.kinds), ys)
    is_flat = all(map(results.is_flat, (xs, given)))
    many = results.grid(_FLOAT, flat=is_flat) if given.kinds & SEQUENCES else NEVER
    return union([many, _FLOAT if results.single(given).kinds else NEVER])


@sheet_function(steps=24, omitted_is_default=True, shape=Shape.AGGREGATE, direction="firm", gives=_predictions)
def trend(budget: Budget, ys: Data, xs: Data = NOT_GIVEN, new_xs: Data = NOT_GIVEN, constant: Logical = True) -> Any:
    """The y for each new x, or else for each known x, on the line that LINEST fits.

    > =TREND({5;7;9}, {1;2;3}, {4;10})
    [11, 23]
    > =TREND({5,7,9}, , 4)
    11

    Keywords: predict, extrapolate, linear regression
    """
    return _predicted(ys, xs, new_xs, constant, budget, finite)


@sheet_function(steps=24, omitted_is_default=True, shape=Shape.AGGREGATE, direction="firm", gives=_predictions)
def growth(budget: Budget, ys: Data, xs: Data = NOT_GIVEN, new_xs: Data = NOT_GIVEN, constant: Logical = True) -> Any:
    """Like TREND, on the curve y = b * m^x that fits the logarithms of y best. Without `constant`, b is 1.

    > =ROUND(GROWTH({6;12;24}, {1;2;3}, {4;5}), 6)
    [48, 96]

    Keywords: predict, exponential trend
    """
    if (least := min(ys.grid.cells)) <= 0:
        raise Fault(NUM, f"exponential growth needs y values above 0, not {least:.15g}")
    logarithms = _Data(replace(ys.grid, cells=list(map(math.log, ys.grid.cells))), ys.is_list)
    return _predicted(logarithms, xs, new_xs, constant, budget, lambda power: math.exp(finite(power)))


def _coefficients(ys: Type, xs: Type = NEVER, constant: Type = NEVER, statistics: Type = NEVER) -> Type:
    row = Type(frozenset({tuple}), _FLOAT)
    return union([row, list_of(list_of(_FLOAT))]) if statistics.kinds else row


def _statistics(fit: Fit, *, constant: bool) -> list[list[float | Fault]]:
    found = fit.statistics()
    no_f = Fault(NUM, "F has no value if the fit is exact or x does not vary")
    no_intercept = Fault(NA, "an intercept that is fixed at 0 has no standard error", 'fill the gap: IFNA(x, "")')
    unused = [Fault(NA, "LINEST has no statistic for this cell", 'fill the gaps: IFNA(x, "")')] * (len(fit.slopes) - 1)
    return [
        [*reversed(found.slope_errors), found.intercept_error if constant else no_intercept],
        [found.r_squared, found.y_error, *unused],
        [no_f if found.f is None else found.f, float(fit.freedom), *unused],
        [found.explained, found.residual, *unused],
    ]


@sheet_function(steps=24, omitted_is_default=True, shape=Shape.LIST, gives=_coefficients)
def linest(
    budget: Budget, ys: Data, xs: Data = NOT_GIVEN, constant: Logical = True, statistics: Logical = False
) -> Any:
    """The least-squares line: the slope of each x variable, last first, and then the intercept, which is 0 without
    `constant`. `xs` has a column for each variable, or a row if `ys` is a row, and is 1, 2, 3… if left out. A variable
    that the earlier ones explain gets 0. `statistics` adds four rows, filled up with #N/A: the standard errors; r² and
    the standard error of y; F and the degrees of freedom; the explained and the residual sum of squares.

    > =LINEST({5,7,9}, {1,2,3})
    [2, 3]
    > =INDEX(LINEST({1,3,2}, , , TRUE), 3, 1)
    0.25

    Keywords: linear regression, coefficients
    """
    variables, _ = _variables(ys.grid, _or_counting(xs, ys).grid)
    fit = Fit(ys.grid.cells, variables, budget, constant=constant)
    height, width = 5 if statistics else 1, len(variables) + 1
    reserve(budget, height, width)
    rows: list[list[float | Fault]] = [[*reversed(fit.slopes), fit.intercept]]
    if statistics:
        rows += _statistics(fit, constant=constant)
    cells = [cell if isinstance(cell, Fault) or math.isfinite(cell) else out_of_range() for row in rows for cell in row]
    return array(cells, height, width)
