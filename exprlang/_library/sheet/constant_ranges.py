"""The ranges and columns of constants. Each is made once, so a function pays only for the cells that it reads."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

from exprlang._core.budget import UNLIMITED, Budget
from exprlang._library.shared import Shared, shared
from exprlang._library.sheet.grids import ARRAYS, Grid, grid_of

_SPARSEST = 4
"""What is kept may have this many cells for each that the constant has. Blanks could otherwise make it square."""


def range_of(value: Any, budget: Budget) -> Grid:
    """As `grid_of`, except that nothing is charged where the grid's cells are `shared`."""
    kept = type(value) in ARRAYS and (table := shared(value)) and table.note(_grid)
    return kept[0] if kept else grid_of(value, budget)


def _grid(table: Shared) -> tuple[Grid, Shared | None] | None:
    lengths = [len(row) if type(row) in ARRAYS else 1 for row in table.value]
    if len(lengths) * max(lengths) > _SPARSEST * sum(lengths):
        return None
    grid = grid_of(table.value, Budget(UNLIMITED))
    if ARRAYS.isdisjoint(map(type, table.value)):
        return replace(grid, cells=table.value), None
    return grid, table.derive(grid.cells)


def column_of(grid: Grid, index: int) -> Sequence[Any]:
    """As `Grid.column`. That of a constant is `shared`."""
    if grid.height > 1 and (cells := shared(grid.cells)):
        return grid.cells if grid.width == 1 else cells.note(_slice, index, None, grid.width).value
    return grid.column(index)


def row_of(grid: Grid, index: int) -> Sequence[Any]:
    if grid.width > 1 and (cells := shared(grid.cells)):
        start = index * grid.width
        return grid.cells if grid.height == 1 else cells.note(_slice, start, start + grid.width, 1).value
    return grid.row(index)


def _slice(cells: Shared, start: int, stop: int | None, step: int) -> Shared:
    return cells.derive(list(cells.value[start:stop:step]))


def member_of_each(records: Shared, key: str, *, optional: bool) -> list[Any] | None:
    """What a path's `key` gives for a list of dicts. None where it must go through them: few have it, or one fails."""
    count, total = records.note(key_counts).get(key, 0), len(records.value)
    if count == total or (optional and count * _SPARSEST >= total):
        column = records.note(_members, key)
        return column.value if column else None
    return None


def key_counts(records: Shared) -> Counter[str]:
    """How many of the dicts have each key. None counts, unless all the items are dicts."""
    if set(map(type, records.value)) != {dict}:
        return Counter()
    return Counter(key for key in chain.from_iterable(records.value) if type(key) is str)


def _members(records: Shared, key: str) -> Shared | None:
    found = (each.get(key) for each in records.value)
    cells = [cell for value in found for cell in (value if type(value) in ARRAYS else (value,))]
    return records.derive(cells) if cells else None
