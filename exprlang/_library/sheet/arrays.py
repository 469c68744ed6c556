"""Lists. A flat list gives a flat list, and a table gives a table."""

from collections.abc import Sequence
from itertools import chain, compress, cycle, groupby
from typing import Annotated, Any, NamedTuple

from exprlang._core.budget import ENTRY_BYTES, OBJECT_BYTES, SLOT_BYTES, Budget
from exprlang._core.errors.faults import CALC, VALUE, Fault
from exprlang._core.function import Shape
from exprlang._core.parameters import Returned, Tested
from exprlang._library.sheet import results
from exprlang._library.sheet.coercion import to_logical, to_number, unusable
from exprlang._library.sheet.grids import Grid, array, grid_of
from exprlang._library.sheet.lines import BLANK, OTHER, Key, key_of, line_up, lines_of
from exprlang._library.sheet.parameters import NOT_GIVEN, Anything, Coercion, Logical, Range, charge_parsing
from exprlang._library.sheet.registry import sheet_function


class _Rows(NamedTuple):
    grid: Grid
    is_table: bool
    """Whether it was a list of rows. It stays one even if a single row is left."""

    def rebuilt(self, budget: Budget, lines: Sequence[Sequence[Any]], *, columns: bool, firm: bool = False) -> Any:
        budget.allocate(SLOT_BYTES * sum(map(len, lines)) + OBJECT_BYTES)
        if self.grid.flat:
            cells = list(chain.from_iterable(lines))
            return Grid(cells, len(cells), 1, True, self.grid.firm, self.grid.leans)
        budget.allocate(OBJECT_BYTES * len(lines[0] if columns else lines))
        if firm or self.grid.firm:
            return array_from(lines, columns=columns)
        rows = list(map(list, zip(*lines, strict=True) if columns else lines))
        return rows if self.is_table else tuple(rows[0])


def array_from(lines: Sequence[Sequence[Any]], *, columns: bool) -> Grid:
    rows = array(list(chain.from_iterable(lines)), len(lines), len(lines[0]) if lines else 0)
    return rows.transposed() if columns else rows


def _rows_of(value: Any, budget: Budget) -> _Rows:
    if type(value) is Fault:
        raise value
    grid = grid_of(value, budget)
    return _Rows(grid, is_table=grid.height > 1 or type(value) is list)


def _whole_numbers(value: Any, budget: Budget) -> list[int]:
    cells = grid_of(value, budget).cells
    charge_parsing(cells, budget)
    return [int(to_number(cell)) for cell in cells]


Rows = Annotated[_Rows, Coercion(_rows_of)]
WholeNumbers = Annotated[Sequence[int], Coercion(_whole_numbers)]


def nothing_left(hint: str | None = None) -> Fault:
    return Fault(CALC, "no item is left", hint)


def _keys_to_sort(budget: Budget, cells: Sequence[Any], count: int) -> list[Key]:
    """Charged for their part in sorting `count` lines."""
    characters = sum(len(cell) for cell in cells if type(cell) is str)
    budget.spend((len(cells) + (characters >> 7)) * count.bit_length() >> 2)
    budget.allocate(ENTRY_BYTES * len(cells) + 2 * characters)
    keys = [key_of(cell, budget) for cell in cells]
    for cell, (kind, _) in zip(cells, keys, strict=True):
        if kind == OTHER:
            raise unusable(cell, "a value to compare")
    return keys


def require_orders(orders: Sequence[int]) -> None:
    if not set(orders) <= {1, -1}:
        raise Fault(VALUE, "the order must be 1 (ascending) or -1 (descending)")


def sorted_places(budget: Budget, cells: Sequence[Any], order: int) -> list[int]:
    """Ties keep their order, and blanks come last."""
    budget.spend(4 + len(cells))
    keys = _keys_to_sort(budget, cells, len(cells))
    places = sorted(range(len(cells)), key=keys.__getitem__, reverse=order < 0)
    places.sort(key=[kind == BLANK for kind, _ in keys].__getitem__)
    return places


@sheet_function(steps=8, omitted_is_default=True, shape=Shape.LIST, gives=results.the_kept_cells, direction="given")
def filter_(budget: Budget, items: Returned[Rows], include: Tested[Range], if_empty: Anything = NOT_GIVEN) -> Any:
    """The items, rows or columns for which `include` is true. If there are none, `if_empty` or #CALC!.

    > =FILTER({"a","b","c"}, {5,0,7}>1)
    ["a", "c"]
    > =FILTER({"a","b","c"}, {5,0,7}>9, "none")
    "none"

    Keywords: where, select, subset, keep
    """
    grid, columns = line_up(include, items.grid, "the items and the tests are not of the same length")
    lines = [grid.cells] if grid.flat and len(include.cells) == 1 else lines_of(grid, budget, columns=columns)
    if kept := list(compress(lines, map(to_logical, include.cells))):
        return items.rebuilt(budget, kept, columns=columns, firm=include.firm)
    return nothing_left("give FILTER a third argument for this case") if if_empty is NOT_GIVEN else if_empty


@sheet_function(steps=8, omitted_is_default=True, shape=Shape.LIST, gives=results.the_cells, direction="given")
def sort(
    budget: Budget,
    items: Returned[Rows],
    index: WholeNumbers = (1,),
    order: WholeNumbers = (1,),
    by_column: Logical = False,
) -> Any:
    """The items in order, or the rows in the order of their cell at `index`. Order 1 ascends and -1 descends; blanks
    come last either way. Lists of indexes and orders break ties. With `by_column`, the columns are sorted.

    > =SORT({"b",1;"c",3;"a",2}, 2, -1)
    [["c", 3], ["a", 2], ["b", 1]]

    Keywords: sort, order by, ascending, descending, alphabetical
    """
    lines = lines_of(items.grid, budget, columns=by_column)
    require_orders(order)
    if not index or len(order) not in (1, len(index)):
        raise Fault(VALUE, "SORT needs an index, and one order for all of its indexes or one for each")
    if not lines:
        return []
    if not 1 <= min(index) <= max(index) <= len(lines[0]):
        raise Fault(VALUE, f"the index to sort by must be from 1 to {len(lines[0])}")
    for position, direction in reversed(list(zip(index, cycle(order)))):
        lines = [lines[place] for place in sorted_places(budget, [line[position - 1] for line in lines], direction)]
    return items.rebuilt(budget, lines, columns=by_column)


@sheet_function(steps=8, shape=Shape.LIST, gives=results.the_cells, direction="given")
def unique(budget: Budget, items: Returned[Rows], by_column: Logical = False, exactly_once: Logical = False) -> Any:
    """The first of each distinct item, row or column, whatever the case of its text. With `exactly_once`, only those
    that are not repeated.

    > =UNIQUE({"a";"b";"A"})
    [["a"], ["b"]]
    > =UNIQUE(TEXTSPLIT("a b A", " "), FALSE, TRUE)
    ["b"]

    Keywords: distinct, remove duplicates, deduplicate
    """
    if not (lines := lines_of(items.grid, budget, columns=by_column)):
        return []
    budget.spend(12 * len(lines))
    # Sorted, not hashed: numbers can be chosen so that their hashes collide.
    key = [_keys_to_sort(budget, line, len(lines)) for line in lines].__getitem__
    groups = (list(places) for _, places in groupby(sorted(range(len(lines)), key=key), key))
    if not (firsts := sorted(places[0] for places in groups if len(places) == 1 or not exactly_once)):
        raise nothing_left()
    return items.rebuilt(budget, [lines[place] for place in firsts], columns=by_column)
