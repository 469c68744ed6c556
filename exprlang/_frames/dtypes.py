"""Finds the one type, if any, that holds all of a result's values unchanged."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from datetime import UTC, datetime, time
from decimal import Decimal
from functools import reduce
from types import NoneType
from typing import Any
from zoneinfo import ZoneInfo

import polars as pl

from exprlang._backends.columns.conversion import LOGICAL, blanked, to_cells
from exprlang._backends.columns.parts import DTYPES, Column, Part, kind_of, of
from exprlang._backends.facts import LARGEST_INT, MOST_EXACT
from exprlang._core.errors import FormulaError

Slices = Sequence[tuple[Column, int]]
"""A column in pieces, each with its count of rows."""

DIGITS = 38
_MOST_DEPTH = 16


class NoType(Exception):
    pass


def _values_in(slices: Slices) -> Slices:
    return [([part for part in column if part.kind not in (NoneType, FormulaError)], rows) for column, rows in slices]


def cells_of(slices: Slices) -> list[Any]:
    """None for a row that fails."""
    return [cell for column, rows in _values_in(slices) for cell in to_cells(column, rows)]


def series_of(slices: Slices, expected: Collection[type] = ()) -> pl.Series:
    """`expected` are the kinds that the formula can give, so that the type seldom depends on the rows."""
    slices = _values_in(slices)
    parts = [part for column, _ in slices for part in column]
    kinds, expected = {part.kind for part in parts}, {*expected} - {NoneType}
    if object in kinds:
        cells = cells_of(slices)
        return series_from_cells(cells, dtype_of(cells))
    is_real = kinds <= {int, float} and (float in kinds or expected == {int, float})
    if is_real and all(_is_exact(part) for part in parts if part.kind is int):
        kind: type = float
    elif len(kinds) > 1:
        raise NoType
    else:
        kind = next(iter(kinds or (expected if len(expected) == 1 else ())), NoneType)
    scale = max((part.scale for part in parts), default=0)
    dtype = pl.Decimal(DIGITS, scale) if kind is Decimal else LOGICAL.get(kind, DTYPES.get(kind, pl.Null()))
    return pl.concat([_slice_of(column, rows, dtype) for column, rows in slices], rechunk=False)


def _is_exact(whole: Part) -> bool:
    own = whole if whole.where is None or whole.is_constant else of(int, whole.raw.filter(whole.where))
    return bool(own.reach <= MOST_EXACT)


def _slice_of(column: Column, rows: int, dtype: pl.DataType) -> pl.Series:
    series = None
    for part in column:
        own = part.series(rows)
        if part.kind is Decimal:
            own = own.cast(pl.Decimal(DIGITS, 0)) * pl.Series([Decimal(1).scaleb(-part.scale)])
        own = own.cast(dtype, strict=False)
        series = blanked(own, part.where) if series is None or part.where is None else own.zip_with(part.where, series)
    return (pl.Series(dtype=dtype).clear(rows) if series is None else series).alias("")


def dtype_of(cells: Sequence[Any], depth: int = 0) -> pl.DataType:
    cells = [cell for cell in cells if cell is not None]
    kinds = set(map(type, cells))
    if kinds == {int, float} and all(type(cell) is float or abs(cell) <= MOST_EXACT for cell in cells):
        return pl.Float64()
    if len(kinds) > 1 or depth > _MOST_DEPTH:
        raise NoType
    kind = next(iter(kinds), NoneType)
    if kind is list:
        return pl.List(dtype_of([item for cell in cells for item in cell], depth + 1))
    if kind is dict and (keys := list(cells[0])) and all(list(cell) == keys for cell in cells):
        if all(kind_of(key) is str for key in keys):
            return pl.Struct({key: dtype_of([cell[key] for cell in cells], depth + 1) for key in keys})
    elif kind is Decimal:
        figures = _figures(cells).str.strip_prefix("-")
        lengths = figures.str.len_bytes().cast(pl.Int64)
        before = figures.str.find(".", literal=True).cast(pl.Int64).fill_null(lengths)
        digits, scale = max((before - figures.str.starts_with("0")).unique()), max(0, *(lengths - before - 1).unique())
        if digits + scale <= DIGITS and not figures.str.contains("[A-Z]").any():
            return pl.Decimal(DIGITS, scale)
    elif kind is datetime and (zone := reduce(_same, (_zone_of(cell) for cell in cells))):
        return pl.Datetime("us", zone)
    elif kind is time and not any(cell.tzinfo for cell in cells):
        return pl.Time()
    elif kind is NoneType or all(kind_of(cell) is kind or cell == -LARGEST_INT - 1 for cell in cells):
        return LOGICAL.get(kind, DTYPES.get(kind, pl.Null()))
    raise NoType


def _figures(numbers: Sequence[Decimal | None]) -> pl.Series:
    """Polars reads text far quicker than it does `Decimal`s."""
    texts = [number if number is None else str(number) for number in numbers]
    if "E" in "".join(filter(None, texts)):
        pairs = zip(numbers, texts, strict=True)
        texts = [text if number is None or abs(number.adjusted()) > DIGITS else f"{number:f}" for number, text in pairs]
    return pl.Series(texts, dtype=pl.String)


def _zone_of(moment: datetime) -> str | None:
    zone = moment.tzinfo
    # A reading that a change of the clocks skips would come back as another.
    with suppress(OverflowError):
        if zone and moment.astimezone(UTC).astimezone(zone).replace(tzinfo=None) == moment.replace(tzinfo=None):
            return "UTC" if zone is UTC else zone.key if isinstance(zone, ZoneInfo) else None
    return None


def _same(one: str | None, other: str | None) -> str | None:
    return one if one == other else None


def series_from_cells(cells: Sequence[Any], dtype: pl.DataType) -> pl.Series:
    """From the inside out, as Polars would guess the inner types from the first row."""
    if isinstance(dtype, pl.Struct):
        inner: Any = dtype.to_schema()
        fields = {key: series_from_cells([cell and cell[key] for cell in cells], each) for key, each in inner.items()}
        is_filled = pl.Series([cell is not None for cell in cells], dtype=pl.Boolean)
        return blanked(pl.DataFrame(fields).to_struct(""), is_filled)
    if isinstance(dtype, pl.List):
        items = series_from_cells([item for cell in cells for item in cell or ()], dtype.inner)  # type: ignore[arg-type]
        owners = pl.Series([at for at, cell in enumerate(cells) for _ in cell or ()], dtype=pl.UInt32)
        lists = pl.DataFrame({"owner": owners, "item": items}).group_by("owner", maintain_order=True).agg("item")
        choices = pl.concat([pl.Series("item", [None, []], dtype=dtype), lists["item"]])
        filled = iter(range(2, len(choices)))
        return choices.gather([next(filled) if cell else int(cell is not None) for cell in cells]).alias("")
    if isinstance(dtype, pl.Decimal):
        return _figures(cells).cast(dtype)
    if dtype == pl.Float64:
        cells = [cell if cell is None else float(cell) for cell in cells]
    if isinstance(dtype, pl.Datetime) and dtype.time_zone:
        instants = [cell and cell.astimezone(UTC).replace(tzinfo=None) for cell in cells]
        return pl.Series(instants, dtype=pl.Datetime("us")).dt.replace_time_zone("UTC").cast(dtype)
    return pl.Series(cells, dtype=dtype)
