"""Making and cutting arrays. A flat list counts as a column. A result of one column or one row is a flat list."""

import math
from collections.abc import Sequence
from decimal import Decimal
from itertools import accumulate, chain, repeat, zip_longest
from typing import Annotated, Any

from exprlang._core.budget import Budget
from exprlang._core.errors.faults import CALC, NA, NUM, VALUE, Fault
from exprlang._core.function import Shape
from exprlang._core.parameters import Returned
from exprlang._library.decimal.numbers import DECIMAL_BYTES
from exprlang._library.sheet import array_results, grids, results
from exprlang._library.sheet.arrays import WholeNumbers, array_from, nothing_left, require_orders, sorted_places
from exprlang._library.sheet.coercion import finite, to_number
from exprlang._library.sheet.grids import Grid, reserve
from exprlang._library.sheet.lines import line_up, lines_of
from exprlang._library.sheet.parameters import (
    NOT_GIVEN,
    Amount,
    Array,
    ArrayWithFaults,
    Cell,
    Logical,
    Range,
    Whole,
    charge_parsing,
    one,
)
from exprlang._library.sheet.registry import sheet_function

_BLANKS, _ERRORS = 1, 2


def _whole_or_blank(cell: Any) -> int | None:
    return None if cell is None else math.trunc(to_number(cell))


WholeOrBlank = Annotated[int | None, one(_whole_or_blank)]
Stacked = Returned[ArrayWithFaults]
"""So that IFERROR around the stack keeps the other cells."""


@sheet_function(steps=6, omitted_is_default=True, shape=Shape.LIST, gives=array_results.a_sequence)
def sequence(budget: Budget, rows: Whole = 1, columns: Whole = 1, start: Amount = 1, step: Amount = 1) -> Any:
    """Numbers from `start` on, row by row. For dates, add the sequence to a date.

    > =SEQUENCE(3)
    [1, 2, 3]
    > =SEQUENCE(2, 2, 10, -5)
    [[10, 5], [0, -5]]

    Keywords: series, count up, consecutive numbers
    """
    if rows < 0 or columns < 0:
        raise Fault(VALUE, "the number of rows or columns cannot be negative")
    if not rows or not columns:
        raise Fault(CALC, "a sequence needs at least one row and one column")
    reserve(budget, rows, columns)
    if Decimal in (type(start), type(step)):
        budget.allocate(DECIMAL_BYTES * rows * columns)
        start, step = Decimal(start), +Decimal(step)
    else:
        start, step = float(start), float(step)
    cells = list(accumulate(repeat(step, rows * columns - 1), initial=start))  # Excel adds up too, with its drift.
    if type(start) is float:
        finite(cells[-1])
    return grids.array(cells, rows, columns)


@sheet_function(steps=6, shape=Shape.LIST, gives=array_results.a_transpose)
def transpose(budget: Budget, array: Returned[Array]) -> Any:
    """The rows as columns.

    > =TRANSPOSE({1,2,3;4,5,6})
    [[1, 4], [2, 5], [3, 6]]

    Keywords: flip, rotate, swap rows and columns
    """
    reserve(budget, array.width, array.height)
    return array.transposed()


@sheet_function(steps=4)
def rows_(array: Array) -> int:
    """How many rows a table has, or how many items a list has.

    > =ROWS({1,2,3;4,5,6})
    2

    Keywords: length, size, count, height
    """
    return array.height


@sheet_function(steps=4)
def columns_(array: Array) -> int:
    """How many columns a table has.

    > =COLUMNS({1,2,3;4,5,6})
    3

    Keywords: size, count, width
    """
    return array.width


def _picked(budget: Budget, array: Grid, rows: Sequence[int], columns: Sequence[int]) -> Grid:
    if array.cells and not (rows and columns):
        raise nothing_left()
    reserve(budget, len(rows), len(columns))
    cells, width = array.cells, array.width
    return grids.array([cells[row * width + column] for row in rows for column in columns], len(rows), len(columns))


def _taken(size: int, count: int | None) -> range:
    return range(size)[count:] if count and count < 0 else range(size)[:count]


def _left(size: int, count: int) -> range:
    return range(size)[:count] if count < 0 else range(size)[count:]


@sheet_function(steps=10, omitted_is_default=True, shape=Shape.LIST, gives=array_results.a_corner)
def take(budget: Budget, array: Returned[Array], rows: Whole = NOT_GIVEN, columns: Whole = NOT_GIVEN) -> Any:
    """The first rows and columns, or for a negative number the last. Where a number is left out, all are taken.

    > =TAKE({1,2,3;4,5,6}, , -2)
    [[2, 3], [5, 6]]

    Keywords: head, tail, top, slice
    """
    down, across = (None if count is NOT_GIVEN else count for count in (rows, columns))
    return _picked(budget, array, _taken(array.height, down), _taken(array.width, across))


@sheet_function(steps=10, omitted_is_default=True, shape=Shape.LIST, gives=results.the_cells)
def drop(budget: Budget, array: Returned[Array], rows: Whole = 0, columns: Whole = 0) -> Any:
    """All but the first rows and columns, or for a negative number the last. If nothing is left, #CALC!.

    > =DROP({1,2,3;4,5,6}, 1, -1)
    [4, 5]

    Keywords: skip, remove, slice
    """
    return _picked(budget, array, _left(array.height, rows), _left(array.width, columns))


def _places(budget: Budget, numbers: Sequence[Sequence[int]], size: int, what: str) -> list[int]:
    budget.spend(sum(map(len, numbers)))
    places = list(chain.from_iterable(numbers))
    if not all(0 < abs(number) <= size for number in places):
        hint = "a list is one column: use CHOOSEROWS for its items" if (size, what) == (1, "column") else None
        count = f"is 1 {what}" if size == 1 else f"are {size} {what}s"
        raise Fault(VALUE, f"there is no such {what}: there {count}, counted from 1 or from -1 at the end", hint)
    return [number - 1 if number > 0 else size + number for number in places]


@sheet_function(steps=12, shape=Shape.LIST, gives=array_results.chosen_columns)
def choosecols(budget: Budget, array: Returned[Array], *columns: WholeNumbers) -> Any:
    """The columns at these positions, or lists of positions. A negative one counts from the end.

    > =CHOOSECOLS({1,2,3;4,5,6}, -1, 1)
    [[3, 1], [6, 4]]

    Keywords: pick, select, reorder
    """
    if not array.cells:
        return array  # A table with no rows does not say how many columns it has.
    return _picked(budget, array, range(array.height), _places(budget, columns, array.width, "column"))


@sheet_function(steps=12, shape=Shape.LIST, gives=array_results.chosen_rows)
def chooserows(budget: Budget, array: Returned[Array], *rows: WholeNumbers) -> Any:
    """The rows at these positions, as in CHOOSECOLS.

    > =CHOOSEROWS({1,2;3,4;5,6}, {3,1})
    [[5, 6], [1, 2]]

    Keywords: pick, select, reorder
    """
    return _picked(budget, array, _places(budget, rows, array.height, "row"), range(array.width))


def _padding(pad_with: Any, name: str) -> Any:
    if pad_with is not NOT_GIVEN:
        return pad_with
    return Fault(NA, f"{name} has no value for some of its cells", f"give {name} a last argument to fill them with")


def _padded(array: Grid, height: int, width: int, padding: Any) -> list[Any]:
    cells, beside = list(array.cells), [padding] * (width - array.width)
    if beside:
        cells = [cell for row in range(array.height) for cell in (*array.row(row), *beside)]
    cells += repeat(padding, (height - array.height) * width)
    return cells


@sheet_function(steps=10, omitted_is_default=True, shape=Shape.LIST, gives=array_results.an_expansion)
def expand(
    budget: Budget,
    array: Returned[Array],
    rows: WholeOrBlank = None,
    columns: WholeOrBlank = None,
    pad_with: Returned[Cell] = NOT_GIVEN,
) -> Any:
    """The array grown to this many rows and columns. The new cells hold `pad_with`, or else #N/A.

    > =EXPAND({1,2}, 2, 3, 0)
    [[1, 2, 0], [0, 0, 0]]

    Keywords: pad, resize
    """
    height, width = array.height if rows is None else rows, array.width if columns is None else columns
    if height < array.height or width < array.width:
        message = f"EXPAND cannot make the array smaller than it is, {array.height} by {array.width}"
        raise Fault(VALUE, message, "TAKE gives a part of it")
    if not height:
        return array
    reserve(budget, height, width)
    budget.spend(array.height)
    return grids.array(_padded(array, height, width, _padding(pad_with, "EXPAND")), height, width)


def _stacked(budget: Budget, arrays: Sequence[Grid], measure: str) -> Grid:
    height, width = sum(each.height for each in arrays), max(each.width for each in arrays)
    reserve(budget, height, width)
    budget.spend(4 * len(arrays))
    absent = Fault(NA, f"the arrays do not have the same number of {measure}", 'fill the gaps: IFNA(…, "")')
    cells = chain.from_iterable(_padded(each, each.height, width, absent) for each in arrays)
    return grids.array(list(cells), height, width)


@sheet_function(steps=12, shape=Shape.LIST, gives=array_results.side_by_side)
def hstack(budget: Budget, *arrays: Stacked) -> Any:
    """The arrays side by side. Those with fewer rows are filled up with #N/A.

    > =HSTACK({"a";"b"}, SEQUENCE(2))
    [["a", 1], ["b", 2]]

    Keywords: combine columns, append
    """
    budget.spend(sum(4 + each.width for each in arrays))
    # An empty list is still a column, so that those after it keep their places.
    turned = _stacked(budget, [each.transposed() if each.cells else Grid((), 1, 0) for each in arrays], "rows")
    reserve(budget, turned.width, turned.height)
    return turned.transposed()


@sheet_function(steps=8, shape=Shape.LIST, gives=array_results.a_stack)
def vstack(budget: Budget, *arrays: Stacked) -> Any:
    """The arrays one below the other. Those with fewer columns are filled up with #N/A.

    > =VSTACK({"name","qty"}, {"a",1;"b",2})
    [["name", "qty"], ["a", 1], ["b", 2]]

    Keywords: combine lists, append, union
    """
    return _stacked(budget, arrays, "columns")


def _in_a_line(budget: Budget, array: Grid, ignore: int, by_column: bool) -> Sequence[Any]:
    if not 0 <= ignore <= _BLANKS | _ERRORS:
        raise Fault(VALUE, "what to ignore must be 0 (nothing), 1 (blanks), 2 (errors) or 3 (both)")
    reserve(budget, len(array.cells), 1)
    cells = (array.transposed() if by_column else array).cells
    if ignore & _BLANKS:
        cells = [cell for cell in cells if cell is not None]
    if ignore & _ERRORS:
        cells = [cell for cell in cells if type(cell) is not Fault]
    if array.cells and not cells:
        raise nothing_left()
    return cells


@sheet_function(steps=8, shape=Shape.LIST, gives=array_results.a_column)
def tocol(budget: Budget, array: Returned[Array], ignore: Whole = 0, by_column: Logical = False) -> Any:
    """All the cells as one column, row by row or `by_column`. `ignore` is 1 to leave out blanks, 2 for errors, or 3
    for both.

    > =TOCOL({1,#N/A;3,4}, 2)
    [1, 3, 4]

    Keywords: flatten, unpivot
    """
    cells = _in_a_line(budget, array, ignore, by_column)
    return grids.array(cells, len(cells), 1)


@sheet_function(steps=8, shape=Shape.LIST, gives=array_results.a_row)
def torow(budget: Budget, array: Returned[Array], ignore: Whole = 0, by_column: Logical = False) -> Any:
    """All the cells as one row. The arguments are those of TOCOL.

    > =TOROW({1,2;3,4}, 0, TRUE)
    [1, 3, 2, 4]

    Keywords: flatten, unpivot
    """
    cells = _in_a_line(budget, array, ignore, by_column)
    return grids.array(cells, 1, len(cells))


def _wrapped(budget: Budget, items: Grid, count: int, padding: Any) -> Grid:
    if not items.is_line:
        raise Fault(VALUE, "only one row or one column can be wrapped", "make a column of the table with TOCOL")
    if count < 1:
        raise Fault(NUM, "the count must be at least 1")
    height, width = -(-len(items.cells) // count), min(count, len(items.cells))
    reserve(budget, height, width)
    return grids.array([*items.cells, *repeat(padding, height * width - len(items.cells))], height, width)


@sheet_function(steps=10, omitted_is_default=True, shape=Shape.LIST, gives=array_results.a_wrapping)
def wraprows(budget: Budget, items: Returned[Array], count: Whole, pad_with: Returned[Cell] = NOT_GIVEN) -> Any:
    """The items in rows of `count`. The last of several rows is filled up with `pad_with`, or else with #N/A.

    > =WRAPROWS({1,2,3}, 2, 0)
    [[1, 2], [3, 0]]

    Keywords: reshape, chunks
    """
    return _wrapped(budget, items, count, _padding(pad_with, "WRAPROWS"))


@sheet_function(steps=12, omitted_is_default=True, shape=Shape.LIST, gives=array_results.a_wrapping)
def wrapcols(budget: Budget, items: Returned[Array], count: Whole, pad_with: Returned[Cell] = NOT_GIVEN) -> Any:
    """The same in columns of `count`.

    > =WRAPCOLS({1,2,3}, 2, 0)
    [[1, 3], [2, 0]]

    Keywords: reshape, chunks
    """
    return transpose(budget, _wrapped(budget, items, count, _padding(pad_with, "WRAPCOLS")))


def _order(budget: Budget, given: Grid | None) -> int | None:
    if given is None:
        return None
    if len(given.cells) != 1:
        raise Fault(VALUE, "an order must be one number", "after each list to sort by, give 1 or -1")
    charge_parsing(given.cells, budget)
    return _whole_or_blank(given.cells[0])


@sheet_function(steps=16, shape=Shape.LIST, gives=results.the_cells, in_turn=("array", ("by", "[order]")))
def sortby(budget: Budget, array: Returned[Range], by: Range, order: WholeOrBlank = 1, *more: Range) -> Any:
    """The items, rows or columns in the order of the list `by`, as SORT would order it. Further lists, each with its
    order after it, break ties.

    > =SORTBY({"a";"b";"c"}, {2;9;2}, -1, {3;2;1})
    ["b", "c", "a"]

    Keywords: order by, ascending, descending
    """
    budget.spend(4 * len(more))
    given = [order, *(_order(budget, each) for _, each in zip_longest(more[::2], more[1::2]))]
    orders, guides = [1 if each is None else each for each in given], [by, *more[::2]]
    require_orders(orders)
    array = array if array.flat else array.settled()
    problem = "the array and a list to sort it by are not of the same length"
    directions = {line_up(guide, array, problem)[1] for guide in guides}
    if any(len(guide.cells) != len(by.cells) for guide in guides) or (len(directions) > 1 and not array.is_line):
        raise Fault(VALUE, "the lists to sort by must all go with the rows, or all with the columns")
    reserve(budget, array.height, array.width)
    if len(by.cells) <= 1:
        return array.settled()
    places: Sequence[int] = range(len(by.cells))
    for guide, direction in reversed(list(zip(guides, orders, strict=True))):
        places = [places[at] for at in sorted_places(budget, [guide.cells[place] for place in places], direction)]
    columns = array.settled().height == 1 if array.is_line else directions.pop()
    lines = lines_of(array, budget, columns=columns)
    return array_from([lines[place] for place in places], columns=columns)
