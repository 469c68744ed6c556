"""Sets of rows. A mask has no nulls, and None stands for every row."""

from collections.abc import Iterable

import polars as pl

Mask = pl.Series | None


def both(one: Mask, other: Mask) -> Mask:
    """A null in `other` counts as false."""
    if other is None or other is one:
        return one
    other = other.fill_null(False) if other.null_count() else other
    return other if one is None else one & other


def either(masks: Iterable[Mask], rows: int) -> Mask:
    found = None
    for mask in masks:
        if mask is None:
            return None
        found = mask if found is None else found | mask
    return nowhere(rows) if found is None else None if rows and found.all() else found


def without(mask: Mask, other: Mask, rows: int) -> pl.Series:
    if other is None:
        return nowhere(rows)
    return ~other if mask is None else mask & ~other


def nowhere(rows: int) -> pl.Series:
    return pl.Series([False]).new_from_index(0, rows)


def is_empty(mask: Mask) -> bool:
    """Never for a frame with no rows, so that a plan made on one sees every branch."""
    return mask is not None and len(mask) > 0 and not mask.any()


def count(mask: Mask, rows: int) -> int:
    return rows if mask is None else int(mask.sum())


def positions(mask: Mask, rows: int) -> pl.Series:
    return pl.int_range(rows, dtype=pl.UInt32, eager=True) if mask is None else mask.arg_true()
