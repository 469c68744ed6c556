"""Columns from Polars series and from Python values, and back."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, datetime, timedelta
from decimal import Decimal
from types import NoneType
from typing import Any

import polars as pl

from exprlang._backends.columns.masks import Mask, both, count, nowhere, without
from exprlang._backends.columns.parts import (
    DAY,
    DTYPES,
    FIRST_DAY,
    LAST_DAY,
    MOST_PLACES,
    Column,
    Part,
    Vector,
    constant,
    covered,
    kind_of,
    of,
    physical,
    restricted,
)
from exprlang._backends.facts import LARGEST_INT
from exprlang._core.errors import FormulaError
from exprlang._core.errors.faults import Fault
from exprlang._core.values import DECIMALS

LOGICAL: dict[type, pl.DataType] = {date: pl.Date(), datetime: pl.Datetime("us"), timedelta: pl.Duration("us")}
_MOST_GIVEN_PLACES = 12  # With more, few amounts fit 64 bits.
_RANGES = {
    int: (-LARGEST_INT, LARGEST_INT),
    date: (FIRST_DAY, LAST_DAY),
    datetime: (FIRST_DAY * DAY, (LAST_DAY + 1) * DAY - 1),
    timedelta: (-LARGEST_INT, LARGEST_INT),
}


def kind_for(dtype: pl.DataType) -> type | None:
    """None for a type that only the row evaluator reads."""
    if dtype.is_numeric() and not dtype.is_decimal():
        return int if dtype.is_integer() else float
    if isinstance(dtype, pl.Decimal):
        return Decimal if dtype.scale <= _MOST_GIVEN_PLACES else None
    if isinstance(dtype, pl.Datetime):
        return None if dtype.time_zone else datetime
    if isinstance(dtype, pl.String | pl.Categorical | pl.Enum):
        return str
    kinds = {pl.Boolean: bool, pl.Date: date, pl.Duration: timedelta, pl.Struct: dict, pl.Null: NoneType}
    return kinds.get(type(dtype))


def from_series(series: pl.Series) -> list[Part]:
    series = series.alias("")  # Polars would read some names as patterns.
    if (kind := kind_for(series.dtype)) is NoneType:
        return [constant(None)]
    blanks = [constant(None, series.is_null())] if series.null_count() else []
    if kind is None or (blanks and series.null_count() == len(series)):
        return blanks
    return [*restricted([_held(kind, series.rechunk())], series.is_not_null() if blanks else None), *blanks]


def _held(kind: type, series: pl.Series) -> Part:
    dtype = series.dtype
    if kind is dict:
        return of(dict, series)
    if kind is bool or kind is float or kind is str:
        return of(kind, series.cast(DTYPES[kind]))
    whole = series.to_physical().cast(pl.Int64, strict=False)
    where = whole.is_not_null() if whole.null_count() > series.null_count() else None
    if isinstance(dtype, pl.Datetime | pl.Duration) and dtype.time_unit == "ns":
        # Libraries differ in which way they cut a negative one.
        whole, where = whole // 1000, (whole >= 0) | (whole % 1000 == 0)
    elif isinstance(dtype, pl.Datetime | pl.Duration) and dtype.time_unit == "ms":
        whole, where = whole * 1000, whole.is_between(-LARGEST_INT // 1000 + 1, LARGEST_INT // 1000)
    part = of(kind, whole, where, dtype.scale if isinstance(dtype, pl.Decimal) else 0)
    return part if kind is int else in_range(part)


def in_range(part: Part) -> Part:
    """Without the rows that Python's own type could not hold."""
    (least, most), (low, high) = _RANGES.get(part.kind, _RANGES[int]), part.bounds
    return part if least <= low and high <= most else part.only(part.raw.is_between(least, most))


def from_cells(cells: Sequence[Any], *, is_plain: bool = True) -> list[Part]:
    """Unless the cells are plain, only those that a series can hold are sure."""
    kinds = set(map(type, cells))
    if len(filled := kinds - {NoneType}) == 1 and (kind := filled.pop()) in (bool, int, float, str, date):
        with suppress(OverflowError, TypeError, UnicodeError):  # A wide int, or half of a character.
            return from_series(pl.Series(cells, dtype=LOGICAL.get(kind, DTYPES[kind])))
    parts: list[Part] = []
    if Decimal in kinds:
        texts = pl.Series([str(cell) if type(cell) is Decimal else None for cell in cells], dtype=pl.String)
        parts += decimals_in(texts)
    places: dict[tuple[type, Any], list[int]] = defaultdict(list)
    for place in without(None, covered(parts, len(cells)), len(cells)).arg_true().to_list():
        kind = object if type(cell := cells[place]) is Decimal else kind_of(cell)
        places[kind, (kind is Fault or kind is FormulaError) and (type(cell), cell.code)].append(place)
    for (kind, _), own in places.items():
        where = None if len(own) == len(cells) else nowhere(len(cells)).scatter(own, True)
        if kind is object and is_plain:
            parts.append(Part(object, Vector(pl.int_range(len(cells), dtype=pl.UInt32, eager=True)), where, cells))
        elif kind in DTYPES:
            held: list[Any] = [None] * len(cells)
            for place in own:
                held[place] = physical(cells[place])
            parts.append(of(kind, pl.Series(held, dtype=DTYPES[kind]), where))
        elif kind is NoneType or is_plain:
            parts.append(constant(cells[own[0]], where))
    return parts


def decimals_in(texts: pl.Series) -> list[Part]:
    """For numbers in figures. It leaves out those that are long, have an exponent or are a negative zero."""
    units, lengths = texts.str.replace(".", "", literal=True).cast(pl.Int64, strict=False), texts.str.len_bytes()
    fits = ((lengths <= MOST_PLACES) & units.is_not_null() & ((units != 0) | ~texts.str.starts_with("-"))).fill_null(
        False
    )
    places = (lengths - texts.str.find(".", literal=True) - 1).fill_null(0)
    return [of(Decimal, units, both(fits, places == each), each) for each in places.filter(fits).unique().sort()]


def values_of(part: Part, series: pl.Series) -> list[Any]:
    """Some of the part's own data as Python values."""
    if part.kind in LOGICAL:
        return series.cast(LOGICAL[part.kind]).to_list()
    if part.kind is Decimal:
        return [Decimal(units).scaleb(-part.scale, DECIMALS) for units in series.to_list()]
    return list(map(part.value.__getitem__, series.to_list())) if part.kind is object else series.to_list()


def to_cells(column: Column, rows: int) -> list[Any]:
    """An unsure row gives None."""
    cells: list[Any] = [None] * rows
    for part in column:
        own = [part.value] * count(part.where, rows) if part.is_constant else values_of(part, _own(part))
        if len(own) == rows:
            return own
        if part.where is not None and part.kind is not NoneType:
            for place, value in zip(part.where.arg_true().to_list(), own, strict=True):
                cells[place] = value
    return cells


def _own(part: Part) -> pl.Series:
    series: pl.Series = part.raw
    return series if part.where is None else series.filter(part.where)


def blanked(series: pl.Series, where: Mask) -> pl.Series:
    """With a null in every other row."""
    mask = both(None, where)
    return series if mask is None or not len(series) else series.zip_with(mask, series.clear(1))
