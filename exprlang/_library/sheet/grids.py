"""Lists as ranges.

A list of lists is a table, row by row. A flat tuple, which is what `{1,2,3}` gives, is one row. A flat list has no
direction of its own: it is a column unless its use makes it a row.

An array that a function makes is *firm*: it keeps its direction, and a flat list beside it stays a column. So
`xs*TRANSPOSE(xs)` is a table, as in Excel. A firm column or row leaves the formula as a flat list.

What Excel would spill across, such as the pieces of TEXTSPLIT, is a flat list that *leans*: it has no direction either,
until it is settled or meets a firm array. Then it is a row.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from types import NoneType
from typing import Any

from exprlang._core.budget import ITEM_BYTES, OBJECT_BYTES, Budget
from exprlang._core.errors.faults import NA, Fault
from exprlang._core.values import admit


class Firm(list[Any]):
    """A firm column, as a flat list, or a firm table."""

    __slots__ = ()


class FirmRow(tuple[Any, ...]):
    __slots__ = ()


class Leaning(list[Any]):
    __slots__ = ()


DIRECTED = frozenset({Firm, FirmRow, Leaning})
"""These stand only at the top of a value, and never leave a formula."""
ARRAYS = DIRECTED | {list, tuple}

_FIRM = frozenset({Firm, FirmRow})
_MANY = 16
_LIGHT = frozenset({NoneType, bool, float, Fault})


@dataclass(frozen=True, slots=True)
class Grid:
    cells: Sequence[Any]
    """Admitted values and faults, row after row."""
    height: int
    width: int
    flat: bool = False
    """Whether it came from a flat list, and goes back to one."""
    firm: bool = False
    leans: bool = False

    def row(self, index: int) -> Sequence[Any]:
        return self.cells[index * self.width : (index + 1) * self.width]

    def column(self, index: int) -> Sequence[Any]:
        return self.cells[index :: self.width]

    def across(self) -> "Grid":
        """A flat list as a row; any other grid as it is."""
        return replace(self, height=1, width=len(self.cells)) if self.is_loose else self

    def settled(self) -> "Grid":
        """With the direction that it has by itself, for good."""
        return array(self.cells, 1, len(self.cells)) if self.leans else array(self.cells, self.height, self.width)

    def transposed(self) -> "Grid":
        if self.is_line:
            return array(self.cells, self.width, self.height)
        return array(list(chain.from_iterable(map(self.column, range(self.width)))), self.width, self.height)

    @property
    def is_loose(self) -> bool:
        """Whether it may serve as a row or as a column."""
        return self.flat and not self.firm

    @property
    def is_line(self) -> bool:
        return self.height == 1 or self.width == 1

    def fits(self, other: "Grid") -> bool:
        """Whether the two can be read side by side, cell for cell."""
        if (self.is_loose or other.is_loose) and self.is_line and other.is_line:
            return len(self.cells) == len(other.cells)
        return (self.height, self.width) == (other.height, other.width)

    def value(self) -> Any:
        many, row = (Firm, FirmRow) if self.firm else (list, tuple)
        if self.flat:
            return (Leaning if self.leans else many)(self.cells)
        return row(self.cells) if self.height == 1 else many(list(self.row(index)) for index in range(self.height))


def array(cells: Sequence[Any], height: int, width: int) -> Grid:
    """A function's result. Its size must have been charged with `reserve`. With no cells, it is an empty list."""
    return Grid(cells, height, width, flat=width == 1, firm=True) if cells else Grid(cells, 0, 1, flat=True)


def reserve(budget: Budget, height: int, width: int) -> None:
    """Charge for an array, before it is made."""
    budget.spend(4 + (height * width >> 1) + height * (width > 1))
    budget.allocate(OBJECT_BYTES + (ITEM_BYTES * width + OBJECT_BYTES * (width > 1)) * height)


def weigh(cell: Any, budget: Budget) -> None:
    """Charge for coercing or comparing an admitted cell once."""
    if type(cell) is str:
        budget.spend(2 + (len(cell) >> (5 if cell.isascii() else 2)))
    else:
        budget.weigh_number(cell)


def cells_of(items: Sequence[Any], budget: Budget) -> Sequence[Any]:
    """Admitted, and charged for one pass of light work."""
    budget.spend(2 + len(items))
    if _LIGHT.issuperset(map(type, items)) or _are_small_numbers(items, budget):
        return items
    cells = [item if type(item) is Fault else admit(item, budget) for item in items]
    for cell in cells:
        weigh(cell, budget)
    return cells


def _are_small_numbers(items: Sequence[Any], budget: Budget) -> bool:
    """Whether they are ints, perhaps among floats and blanks, that cost nothing to weigh."""
    if len(items) < _MANY or not (kinds := set(map(type, items))) <= {int, float, NoneType}:
        return False
    wholes = items if len(kinds) == 1 else [item for item in items if type(item) is int]
    return max(map(int.bit_length, wholes), default=0) <= min(255, budget.limits.int_bits)


def grid_of(value: Any, budget: Budget) -> Grid:
    """Any admitted value as a range. Each cell is charged for one pass of light work."""
    if type(value) not in ARRAYS:
        return Grid(cells_of([value], budget), 1, 1, flat=True)
    items, kind = cells_of(value, budget), type(value)
    firm = kind in _FIRM
    if ARRAYS.isdisjoint(map(type, items)):
        if items and (kind is tuple or kind is FirmRow):
            return Grid(items, 1, len(items), firm=firm)
        return Grid(items, len(items), 1, True, firm, kind is Leaning)
    rows = [item if type(item) in ARRAYS else [item] for item in items]
    width = max(1, *map(len, rows))
    budget.spend(len(rows) * width >> 2)
    padded = (chain(cells_of(row, budget), [None] * (width - len(row))) for row in rows)
    return Grid(list(chain.from_iterable(padded)), len(rows), width, firm=firm)


def array_of(value: Any, budget: Budget) -> Grid:
    """The same with its direction settled. A fault is a cell like any other."""
    return grid_of(value, budget).settled()


def item_by_item(apply: Callable[[Sequence[Any]], Any], values: Sequence[Any], budget: Budget) -> Any:
    """`apply` for each position of the lists among `values`. A single value, row or column is repeated to fit."""
    grids = [grid_of(value, budget) for value in values]
    firm = not _FIRM.isdisjoint(map(type, values))
    if firm:
        grids = [grid.settled() if grid.leans else grid for grid in grids]
    shaped = [grid for grid in grids if not grid.flat]
    if shaped and not firm:
        height, width = max(grid.height for grid in shaped), max(grid.width for grid in shaped)
        grids = [grid.across() if width > 1 and (height == 1 or len(grid.cells) == width) else grid for grid in grids]
    height = max((grid.height for grid in grids if grid.height != 1), default=1)
    width = max(grid.width for grid in grids)
    budget.spend(10 + (height * width * len(grids) >> 1))
    budget.allocate(OBJECT_BYTES + (ITEM_BYTES * width + OBJECT_BYTES * bool(shaped)) * height)
    columns = [_stretched(grid, height, width) for grid in grids]
    cells = list(map(apply, zip(*columns, strict=True)))
    if firm or shaped:
        return (array if firm else Grid)(cells, height, width).value()
    return Leaning(cells) if Leaning in map(type, values) else cells


def _stretched(grid: Grid, height: int, width: int) -> Sequence[Any]:
    if (grid.height, grid.width) == (height, width):
        return grid.cells
    if len(grid.cells) == 1:
        return [grid.cells[0]] * (height * width)
    absent = Fault(NA, "the lists are not of the same length")
    rows = (grid.row(0 if grid.height == 1 else index) for index in range(height))
    return [
        cell for row in rows for cell in ([*row] * width if len(row) == 1 else [*row, *[absent] * (width - len(row))])
    ]
