"""Lambdas. A LAMBDA stands as the last argument of these functions, as a LET name, or is called on the spot. It is
never a value, so it cannot be returned or reach itself. A function's bare name may stand for one: `BYROW(Table, SUM)`.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from inspect import Parameter
from typing import Annotated, Any

from exprlang._core.budget import Budget
from exprlang._core.errors.faults import CALC, VALUE, Fault
from exprlang._core.function import Shape
from exprlang._core.parameters import Role
from exprlang._core.types import INT, Type, list_of, union
from exprlang._library.sheet import array_results, results
from exprlang._library.sheet.grids import ARRAYS, Grid, array, grid_of, item_by_item, reserve
from exprlang._library.sheet.parameters import Anything, Array, Cell, Coercion, Entire, Range, Whole
from exprlang._library.sheet.registry import sheet_function

_CALL_STEPS = 3


def _charged(function: Callable[..., Any], budget: Budget) -> Callable[..., Any]:
    def call(*values: Any) -> Any:
        budget.spend(_CALL_STEPS + len(values))
        return function(*values)

    return call


def _range_or_function(value: Any, budget: Budget) -> Any:
    if type(value) is Fault:
        raise value
    return _charged(value, budget) if callable(value) else grid_of(value, budget)


Callback = Annotated[Callable[..., Any], Coercion(_charged, role=Role.FUNCTION)]
RangeOrCallback = Annotated[Any, Coercion(_range_or_function, role=Role.ITEMS | Role.FUNCTION)]


def _one_cell(value: Any, budget: Budget) -> Any:
    if type(value) not in ARRAYS:
        return value
    if len(cells := grid_of(value, budget).cells) != 1 or type(cells[0]) in ARRAYS:
        hint = "sum it or join it; to stack lists, use REDUCE with VSTACK"
        raise Fault(CALC, "the LAMBDA gives a list, and a list has no room for lists", hint)
    return cells[0]


def _filled(budget: Budget, values: Iterable[Any], height: int, width: int) -> Grid:
    reserve(budget, height, width)
    return array([_one_cell(each, budget) for each in values], height, width)


def _cell_type(*given: Type) -> Type:
    return results.cells(given[-1])


def _an_array(rows: Type, columns: Type, result: Type) -> Type:
    return array_results.of_size(results.cells(result), rows, columns)


def _mapped(*given: Type) -> Type:
    if len(given) == 2:
        return array_results.shaped_like(given[0], _cell_type(*given))
    return results.grid(_cell_type(*given), flat=all(map(results.is_flat, given[:-1])))


def _scanned(initial: Type, items: Type, result: Type) -> Type:
    first = [] if initial.kinds else [results.cells(items)]
    return array_results.shaped_like(items, union([results.cells(result), *first]))


def _so_far_and_next(initial: Type, items: Type) -> Sequence[Type]:
    return initial if initial.kinds else results.cells(items), results.cells(items)


def _a_line(table: Type) -> Sequence[Type]:
    return [results.line(results.cells(table))]


# The syntax writes a LAMBDA out where it is used. It is declared for its signature and its documentation.


@sheet_function(in_turn=(("name",), "result"))
def lambda_(*names_and_result: Cell) -> None:
    """A calculation with named parameters. One in brackets, as `[tax]`, may be left out.

    > =LET(net, LAMBDA(x, x*0.5), net(8)+net(2))
    5

    Keywords: custom function, define
    """


@sheet_function()
def isomitted(parameter: Entire) -> bool:
    """Whether the call of a LAMBDA left this parameter out.

    > =LAMBDA(net, [tax], IF(ISOMITTED(tax), net, net+tax))(100)
    100

    Keywords: optional argument
    """
    return False  # The syntax knows those that are, and lowers them to TRUE.


@sheet_function(
    steps=8,
    shape=Shape.LIST,
    gives=_mapped,
    passes=lambda *lists: list(map(results.cells, lists)),
    in_turn=(("items",), "lambda"),
)
def map_(budget: Budget, items: Range, *more_items_and_lambda: RangeOrCallback) -> Any:
    """What the LAMBDA gives for each item, or for the items at each position of several lists.

    > =MAP({1,2}, {3,4}, LAMBDA(qty, price, qty*price))
    [3, 8]

    Keywords: for each, loop, transform, apply
    """
    *others, function = more_items_and_lambda
    shape = items.settled()
    if all(map(items.fits, others)):
        return _filled(budget, map(function, items.cells, *(each.cells for each in others)), shape.height, shape.width)
    for each in (items, *others):
        reserve(budget, each.height, each.width)
    lists = [each.settled().value() for each in (items, *others)]
    return item_by_item(lambda cells: _one_cell(function(*cells), budget), lists, budget)


def _running(initial: Any, cells: Iterable[Any], function: Callable[..., Any]) -> Iterator[Any]:
    for cell in cells:
        yield (initial := cell if initial is Parameter.empty else function(initial, cell))


@sheet_function(
    steps=8,
    shape=Shape.AGGREGATE,
    gives=lambda initial, items, result: union([_so_far_and_next(initial, items)[0], result]),
    passes=_so_far_and_next,
    folds=True,
)
def reduce(initial: Anything, items: Array, lambda_: Callback) -> Any:
    """The last of the values that SCAN gives, which here may be lists. Of no items, it is `initial`.

    > =REDUCE(100, {0.1,0.5}, LAMBDA(price, discount, price*(1-discount)))
    45

    Keywords: fold, accumulate, loop
    """
    value = initial
    for value in _running(initial, items.cells, lambda_):  # noqa: B007
        pass
    return Fault(CALC, "there is no item to start with", "give an initial value") if value is Parameter.empty else value


@sheet_function(steps=8, shape=Shape.LIST, gives=_scanned, passes=_so_far_and_next, folds=True)
def scan(budget: Budget, initial: Anything, items: Array, lambda_: Callback) -> Any:
    """For each item, what the LAMBDA gives for the value so far and that item. If `initial` is left out, the first item
    is the first value.

    > =SCAN(0, {1,2,3}, LAMBDA(total, x, total+x))
    [1, 3, 6]

    Keywords: running total, cumulative, accumulate
    """
    return _filled(budget, _running(initial, items.cells, lambda_), items.height, items.width)


@sheet_function(steps=8, shape=Shape.LIST, gives=lambda *given: list_of(_cell_type(*given)), passes=_a_line)
def byrow(budget: Budget, table: Array, lambda_: Callback) -> Any:
    """What the LAMBDA gives for each row.

    > =BYROW({1,2;3,4}, LAMBDA(row, MAX(row)))
    [2, 4]

    Keywords: for each row, row totals
    """
    reserve(budget, table.height, table.width + 1)
    rows = (array(table.row(place), 1, table.width).value() for place in range(table.height))
    return _filled(budget, map(lambda_, rows), table.height, 1)


@sheet_function(steps=8, shape=Shape.LIST, gives=lambda *given: results.line(_cell_type(*given)), passes=_a_line)
def bycol(budget: Budget, table: Array, lambda_: Callback) -> Any:
    """What the LAMBDA gives for each column.

    > =BYCOL({1,2;3,4}, SUM)
    [4, 6]

    Keywords: for each column, column totals
    """
    reserve(budget, table.width, table.height + 1)
    columns = (array(table.column(place), table.height, 1).value() for place in range(table.width))
    return _filled(budget, map(lambda_, columns), 1, table.width)


@sheet_function(steps=8, shape=Shape.LIST, gives=_an_array, passes=lambda rows, columns: (INT, INT))
def makearray(budget: Budget, rows: Whole, columns: Whole, lambda_: Callback) -> Any:
    """A table of what the LAMBDA gives for each row's and column's number.

    > =MAKEARRAY(2, 3, LAMBDA(r, c, r*c))
    [[1, 2, 3], [2, 4, 6]]

    Keywords: generate, grid
    """
    if rows < 1 or columns < 1:
        raise Fault(VALUE, "MAKEARRAY needs at least one row and one column")
    cells = (lambda_(row, column) for row in range(1, rows + 1) for column in range(1, columns + 1))
    return _filled(budget, cells, rows, columns)
