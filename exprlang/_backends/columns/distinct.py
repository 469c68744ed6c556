"""Finds the distinct rows of some columns, so that work is done once for each."""

from collections.abc import Iterator, Sequence
from itertools import repeat
from typing import Any, NamedTuple

import polars as pl

from exprlang._backends.columns.conversion import values_of
from exprlang._backends.columns.masks import Mask, both, count, is_empty
from exprlang._backends.columns.parts import Column, Part, repeated

Combination = tuple[Mask, tuple[Part, ...]]
_MOST_COMBINATIONS = 64


class Distinct(NamedTuple):
    rows: pl.DataFrame
    """In the order in which they first occur."""
    codes: pl.Series
    """For each given row, its place among those."""


def distinct(keys: Sequence[pl.Series], most: int | None = None) -> Distinct | None:
    """None if there are more than `most`. The keys have no nulls."""
    frame = pl.DataFrame({str(place): key for place, key in enumerate(keys)})
    rows = frame.unique(maintain_order=True)
    if most is not None and rows.height > most:
        return None
    if rows.height == 1:
        return Distinct(rows, repeated(0, pl.UInt32(), frame.height))
    joined = frame.join(rows.with_row_index("code"), on=frame.columns, how="left", maintain_order="left")
    return Distinct(rows, joined["code"].cast(pl.UInt32))


def distinct_values(
    parts: Sequence[Part], where: Mask, rows: int, most: int | None = None
) -> tuple[list[tuple[Any, ...]], pl.Series] | None:
    """The distinct tuples of the parts' values in these rows, and a code for each of the rows."""
    varying = [part for part in parts if not part.is_constant]
    if not varying:
        return [tuple(part.value for part in parts)], repeated(0, pl.UInt32(), count(where, rows))
    keys = [part.raw if where is None else part.raw.filter(where) for part in varying]
    # Polars takes -0.0 for 0.0.
    signs = [1.0 / key < 0 for key in keys if key.dtype == pl.Float64 and (key == 0).any()]
    if not (found := distinct([*keys, *signs], most)):
        return None
    if signs:
        firsts = found.codes.arg_unique()
        own = iter([key.gather(firsts) for key in keys])
    else:
        own = iter(found.rows.get_columns())
    lists = [repeat(part.value) if part.is_constant else values_of(part, next(own)) for part in parts]
    return list(zip(*lists, strict=False)), found.codes


def combinations(columns: Sequence[Column], where: Mask) -> Iterator[Combination]:
    """Each choice of one part from every column that some row has. The rows of any beyond the first few are unsure."""
    found: list[Combination] = [(where, ())]
    for column in columns:
        pairs = ((both(mask, part.where), (*parts, part)) for mask, parts in found for part in column)
        found = [each for each in pairs if not is_empty(each[0])][:_MOST_COMBINATIONS]
    return iter(found)
