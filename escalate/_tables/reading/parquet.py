"""Parquet files, whose columns have types of their own. Importing this needs Polars."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import IO

import polars as pl

from escalate._tables.errors import TableError
from escalate._tables.options import Format
from escalate._tables.reading.forms import Kind
from escalate._tables.reading.source import BATCH_BYTES, SAMPLE_ROWS, SLAB_ROWS, Batch, RowSource, Slab

_SLAB_BYTES = 2 * BATCH_BYTES
_FIRST_ROW = 2  # As in a spreadsheet, below the names.


class TypedSlab(Slab):
    def __init__(self, frame: pl.DataFrame, numbers: range, name: str) -> None:
        super().__init__(numbers)
        self._frame, self._name = frame, name

    def part(self, start: int, stop: int) -> "TypedSlab":
        return TypedSlab(self._frame.slice(start, stop - start), self.numbers[start:stop], self._name)

    def batch(self, places: Collection[int] | None = None) -> Batch:
        frame = self._frame if places is None else self._frame[list(places)]
        with _reading(self._name):
            rows = list(map(list, frame.iter_rows()))
        return list(self.numbers) if places is None else [self.numbers[at] for at in places], rows

    def columns(self, places: Collection[int]) -> dict[int, pl.Series]:
        return {at: self._frame.to_series(at).alias("") for at in places}


class Parquet(RowSource):
    format = Format.PARQUET
    has_exact_text = True

    def __init__(self, name: str, file: IO[bytes]) -> None:
        super().__init__(name)
        file.seek(0)
        with _reading(name):
            self._scan = pl.scan_parquet(file)
            self.schema = self._scan.collect_schema()
            self.count = self._scan.select(pl.len()).collect().item()
        self.header = self.schema.names()
        self.kinds = list(map(_kind, self.schema.dtypes()))

    @property
    def has_slabs(self) -> bool:
        return True

    def parts(self, size: int, *, is_aligned: bool = False) -> Iterator[Slab]:
        with _reading(self.name):
            first = self._scan.head(SAMPLE_ROWS).collect()
            fitting = int(_SLAB_BYTES * first.height / max(1, first.estimated_size()))
            number, rows = _FIRST_ROW, max(1, min(fitting, SLAB_ROWS))
            for frame in self._scan.collect_batches(chunk_size=rows) if self.count else ():
                yield TypedSlab(frame, range(number, number + frame.height), self.name)
                number += frame.height

    def batches(self, size: int) -> Iterator[Batch]:
        for slab in self.parts(size):
            assert isinstance(slab, TypedSlab)
            rows = len(slab.numbers)
            fitting = int(rows * BATCH_BYTES / max(1, slab._frame.estimated_size()))
            yield from slab.batches(max(1, min(size, self.batch_rows, fitting)))

    def sample(self) -> Batch:
        with _reading(self.name):
            frame = self._scan.head(SAMPLE_ROWS).collect()
        return TypedSlab(frame, range(_FIRST_ROW, _FIRST_ROW + frame.height), self.name).batch()

    def cells_at(self, at: int, numbers: Collection[int]) -> pl.Series:
        """In their own type, with all that a Python value would lose."""
        places = pl.Series(list(numbers), dtype=pl.Int64) - _FIRST_ROW
        first, last = min(places, default=0), max(places, default=0)
        with _reading(self.name):
            return (
                self._scan.select(pl.nth(at))
                .slice(first, last - first + 1)
                .collect()
                .to_series()
                .alias("")[places - first]
            )

    def extra(self) -> str | None:
        return "its metadata"


def _kind(dtype: pl.DataType) -> Kind:
    if dtype.is_numeric():
        return Kind.INTEGER if dtype.is_integer() else Kind.FLOAT
    if isinstance(dtype, pl.Datetime):
        return Kind.ZONED_DATETIME if dtype.time_zone else Kind.DATETIME
    return {pl.Boolean: Kind.BOOLEAN, pl.Date: Kind.DATE}.get(type(dtype), Kind.OTHER)


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError, OverflowError, ValueError) as error:
        problem = str(error).strip().partition("\n")[0]
        raise TableError(f"{name} cannot be read as Parquet: {problem}", "export it again") from None
