"""Writes Parquet. A column's type shows only once all its rows are seen, so they wait in a temporary folder."""

import pickle
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import time, timedelta
from decimal import Decimal
from pathlib import Path
from typing import IO, Any

import polars as pl

from escalate._tables.columnar.computing import Columns
from escalate._tables.errors import TableError, quoted
from escalate._tables.reading import Block, Table
from escalate._tables.reading.parquet import Parquet
from escalate._tables.reading.source import BATCH_ROWS
from escalate._tables.writing.layout import Layout
from escalate._tables.writing.text import cell_text
from exprlang import FormulaError
from exprlang._bridge.columns import (
    DIGITS,
    MOST_EXACT,
    Column,
    NoType,
    Part,
    cells_of,
    either,
    from_cells,
    from_series,
    positions,
    restricted,
    series_from_cells,
    series_of,
    taken,
)

_Piece = tuple[int, Sequence[Column | pl.Series]]
"""Some rows: their count, and each column. A series is a Parquet input's own."""


def write_parquet(file: IO[bytes], layout: Layout, blocks: Iterable[Block | Columns], table: Table | None) -> list[str]:
    """Gives notes for the user."""
    source = table.source if table and isinstance(table.source, Parquet) else None
    own = {at: dtype for at, dtype in enumerate(source.schema.dtypes() if source else ()) if at < layout.given}
    own = {at: dtype for at, dtype in own.items() if at not in layout.computed and table and not table.is_text(at)}
    found = [_Types() for _ in layout.names]
    with _folder() as folder, tempfile.TemporaryFile() as spool:
        count = 0
        for block in _gathered(blocks):
            rows, columns = (
                _of_rows(block, layout, source, own) if isinstance(block, Block) else _of(block, layout, own)
            )
            for types, column in zip(found, columns, strict=True):
                types.add(column, rows)
            pickle.dump((rows, columns), spool)
            count += 1
        dtypes = [own.get(at) or types.dtype for at, types in enumerate(found)]
        spool.seek(0)
        paths = [Path(folder, f"{place}.arrow") for place in range(count or 1)]
        for path in paths:
            rows, columns = pickle.load(spool) if count else (0, [()] * len(dtypes))
            series = (_series(column, rows, dtype) for column, dtype in zip(columns, dtypes, strict=True))
            pl.DataFrame(dict(zip(layout.keys, series, strict=True))).write_ipc(path, compression="lz4")
        pl.scan_ipc(paths, glob=False).sink_parquet(whole := Path(folder, "whole.parquet"))
        with whole.open("rb") as written:
            shutil.copyfileobj(written, file)
    mixed = (name for name, dtype in zip(layout.keys, dtypes, strict=True) if dtype is None)
    return [f"column {quoted(name)} is written as text, as no one type holds all its values" for name in mixed]


@contextmanager
def _folder() -> Iterator[str]:
    try:
        with tempfile.TemporaryDirectory() as folder:
            yield folder
    except pl.exceptions.PolarsError as error:
        problem = str(error).strip().partition("\n")[0]
        raise TableError(f"cannot write Parquet: {problem}", "see that TMPDIR has room, or write CSV") from None


def _gathered(blocks: Iterable[Block | Columns]) -> Iterator[Block | Columns]:
    """Sorted rows come a few at a time."""
    held = Block([], [], [])
    for block in blocks:
        if isinstance(block, Block):
            held = Block([*held.numbers, *block.numbers], held.cells + block.cells, held.values + block.values)
        if held.values and (len(held.values) >= BATCH_ROWS // 10 or not isinstance(block, Block)):
            yield held
            held = Block([], [], [])
        if not isinstance(block, Block):
            yield block
    if held.values:
        yield held


def _of_rows(block: Block, layout: Layout, source: Parquet | None, own: dict[int, pl.DataType]) -> _Piece:
    def column(at: int) -> Column | pl.Series:
        if source is None or at not in own:
            return from_cells(layout.typed(block, at))
        if "'ns'" in repr(own[at]) or "Time" in repr(own[at]):  # Python's values end at microseconds.
            return source.cells_at(at, block.numbers)
        return series_from_cells(layout.as_came(block, at), own[at])

    return len(block.values), list(map(column, range(len(layout.names))))


def _of(block: Columns, layout: Layout, own: dict[int, pl.DataType]) -> _Piece:
    places, sources = positions(block.where, block.scope.rows), block.scope.sources

    def column(at: int) -> Column | pl.Series:
        if at in layout.computed:
            return taken(sources[layout.computed[at]].parts, places)
        cells = block.slab.columns([at])[at]
        if at in own:
            return cells.gather(places)
        if (name := layout.names[at]) not in block.inputs:
            return from_series(cells.gather(places).replace("", None))
        # As `Layout.typed` has it, what is no value of the file's stays the text that it was.
        odd = [part for part in block.inputs[name].parts if part.kind in (FormulaError, timedelta) or _has_times(part)]
        kept = [part for part in block.inputs[name].parts if not any(part is each for each in odd)]
        texts = restricted(from_series(cells), either((part.where for part in odd), len(cells))) if odd else []
        return taken([*kept, *texts], places)

    return len(places), list(map(column, range(len(layout.names))))


def _has_times(part: Part) -> bool:
    return part.kind is object and not part.is_constant and any(type(each) is time for each in part.value)


class _Types:
    """The one type that holds a column's values so far, or None."""

    def __init__(self) -> None:
        self._dtype: pl.DataType | None = pl.Null()
        self._has_wide_ints, self._digits = False, 0

    def add(self, column: Column | pl.Series, rows: int) -> None:
        if self._dtype is None or isinstance(column, pl.Series):
            return
        try:
            series = _typed(column, rows)
            self._dtype = _common(self._dtype, series.dtype)
        except NoType:
            self._dtype = None
            return
        self._has_wide_ints |= series.dtype == pl.Int64 and not series.is_between(-MOST_EXACT, MOST_EXACT).all()
        if series.dtype == pl.Int64 or series.dtype.is_decimal():
            ends: list[Any] = [series.min() or 0, series.max() or 0]
            self._digits = max(self._digits, *(Decimal(each).adjusted() + 1 for each in ends))

    @property
    def dtype(self) -> pl.DataType | None:
        if self._dtype == pl.Null:
            return pl.String()
        if isinstance(self._dtype, pl.Decimal) and self._digits + self._dtype.scale > DIGITS:
            return None
        return None if self._has_wide_ints and self._dtype == pl.Float64 else self._dtype


def _typed(column: Column, rows: int) -> pl.Series:
    with suppress(NoType):
        return series_of([(column, rows)])
    # In a file, a whole number is as good as the equal `Decimal`.
    cells = [Decimal(cell) if type(cell) is int else cell for cell in cells_of([(column, rows)])]
    return series_of([(from_cells(cells), rows)])


def _common(one: Any, other: Any) -> pl.DataType:
    kinds = {type(one), type(other)}
    if one == other or pl.Null in kinds:
        found: pl.DataType = other if one == pl.Null else one
        return found
    if kinds == {pl.Int64, pl.Float64}:
        return pl.Float64()
    if kinds <= {pl.Int64, pl.Decimal}:
        return pl.Decimal(DIGITS, max(getattr(each, "scale", 0) for each in (one, other)))
    if kinds == {pl.List}:
        return pl.List(_common(one.inner, other.inner))
    if kinds == {pl.Struct} and _names(one.fields) == _names(other.fields):
        return pl.Struct({a.name: _common(a.dtype, b.dtype) for a, b in zip(one.fields, other.fields, strict=True)})
    raise NoType


def _names(fields: Sequence[pl.Field]) -> list[str]:
    return [each.name for each in fields]


def _series(column: Column | pl.Series, rows: int, dtype: pl.DataType | None) -> pl.Series:
    if isinstance(column, pl.Series):
        return column
    if dtype is not None:
        return _typed(column, rows).cast(dtype)
    texts = (None if cell is None else cell_text(cell) for cell in cells_of([(column, rows)]))
    return pl.Series([text and text.encode(errors="backslashreplace").decode() for text in texts], dtype=pl.String)
