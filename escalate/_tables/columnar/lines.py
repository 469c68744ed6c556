"""Computed columns as lines of delimited text. Whatever may need quotes or an apostrophe goes to the row writer."""

from collections.abc import Callable, Iterator
from datetime import date
from decimal import Decimal
from types import NoneType
from typing import Any, Protocol

import polars as pl

from escalate._tables.columnar.computing import Columns
from escalate._tables.columnar.text import SPACE, TextSlab, escaped
from escalate._tables.columnar.values import flagged
from escalate._tables.writing.layout import Layout
from escalate._tables.writing.text import TRIGGERS
from exprlang import FormulaError
from exprlang._bridge.columns import Held, Mask, Source, both, distinct, either, printed, without
from exprlang._bridge.values import Failed

_HARMLESS = (int, float, Decimal, bool, date)
_MOST_BYTES = 4 * 1024 * 1024
_Write = Callable[[list[Any]], list[str]]


class Dialect(Protocol):
    delimiter: str
    decimal_mark: str

    def column(self, column: list[Any], at: int) -> list[str]: ...


def lines_of(block: Columns, layout: Layout, dialect: Dialect) -> Iterator[str]:
    slab, places, texts = block.slab, range(len(layout.names)), []
    is_text = isinstance(slab, TextSlab)
    only_adds = all(at >= layout.given for at in layout.computed)
    if only_adds and isinstance(slab, TextSlab) and slab.is_bare and slab.delimiter == dialect.delimiter:
        places, texts = places[layout.given :], [slab.lines]
    cells = slab.columns([at for at in places if at not in layout.computed])
    for at in places:

        def write(values: list[Any], at: int = at) -> list[str]:
            if at not in layout.computed and Failed in map(type, values):
                slab.batch()  # It raises, and says what cannot be read.
            return dialect.column(values, at)

        if at in layout.computed:
            source = block.scope.sources[layout.computed[at]]
            texts.append(_texts(source, block.scope.rows, block.where, dialect, write))
        elif is_text:
            texts.append(_guarded(cells[at], block.where, dialect, write))
        else:
            texts.append(_texts(Held(cells[at]), block.scope.rows, block.where, dialect, write))
    frame = pl.DataFrame({str(at): each for at, each in enumerate(texts)})
    frame = frame if block.where is None else frame.filter(block.where)
    lines = pl.concat_str(pl.all().fill_null(""), separator=dialect.delimiter)
    if len(layout.names) == 1:  # An empty line would be no row at all.
        lines = lines.replace("", '""')
    # Cells share their text until they are joined, and then a slab's may be large.
    size = sum(int(each.str.len_bytes().cast(pl.Int64).sum()) for each in frame.get_columns())
    for piece in frame.iter_slices(max(1, frame.height * _MOST_BYTES // max(1, size))):
        yield from (piece.select(lines.str.join("\n")).item(), "\n")


def _texts(source: Source, rows: int, where: Mask, dialect: Dialect, write: _Write) -> pl.Series:
    texts, done = pl.Series(dtype=pl.String).clear(rows), list[Mask]()
    is_safe = dialect.delimiter not in f".-{dialect.decimal_mark}"
    for part in source.parts:
        if part.kind is NoneType or part.kind is FormulaError:
            done.append(part.where)
            continue
        if part.is_constant:
            own, mask = pl.Series(write([part.value])), part.where
        elif part.kind is str:
            own, mask = _guarded(part.raw, both(where, part.where), dialect, write), part.where
        elif part.kind in _HARMLESS and is_safe:
            written = printed(part)
            own, mask = written.raw, both(part.where, written.where)
            if dialect.decimal_mark != "." and part.kind in (float, Decimal):
                own = own.str.replace(".", dialect.decimal_mark, literal=True)
        else:
            continue
        own = own.new_from_index(0, rows) if len(own) < rows else own
        texts = own if mask is None else own.zip_with(mask, texts)
        done.append(mask)
    left = without(where, either(done, rows), rows)
    return _replaced(texts, left, pl.Series(write(source.cells(left.arg_true())))) if left.any() else texts


def _guarded(texts: pl.Series, where: Mask, dialect: Dialect, write: _Write) -> pl.Series:
    pattern = rf'^[{SPACE}]*[{escaped(TRIGGERS)}]|["\r\n{escaped(dialect.delimiter)}]'
    if (mask := flagged(texts, lambda some: some.str.contains(pattern))) is None:
        return texts
    suspect = both(where, mask)
    if suspect is None or not suspect.any() or not (found := distinct([texts.filter(suspect)])):
        return texts
    return _replaced(texts, suspect, pl.Series(write(found.rows.to_series().to_list())).gather(found.codes))


def _replaced(texts: pl.Series, mask: pl.Series, others: pl.Series) -> pl.Series:
    """`others` has a text for each row of the mask."""
    return others.gather((mask.cum_sum().cast(pl.Int64) - 1).clip(0)).zip_with(mask, texts)
