"""A slab's cells as values. Polars reads only plain numbers; the converter reads each other distinct cell."""

from collections.abc import Callable, Sequence
from decimal import Decimal
from functools import partial
from typing import Any

import polars as pl

from escalate._tables.reading.converting import TIDY_TEXT, Converter
from escalate._tables.reading.forms import MISSING, Kind
from escalate._tables.reading.numbers import UNDRESS
from exprlang import FormulaError
from exprlang._bridge.columns import (
    Computed,
    Held,
    Mask,
    Source,
    constant,
    covered,
    decimals_in,
    distinct,
    from_cells,
    of,
    placed,
)
from exprlang._bridge.values import Failed

_SAMPLE_ROWS = 400


def source_of(converter: Converter, numbers: range, cells: pl.Series) -> Source:
    if converter.is_typed:
        return Held(cells)
    if cells.dtype != pl.String or cells.null_count():
        return _converted(converter, numbers, cells.to_list(), pl.int_range(len(cells), eager=True), None)
    if found := _numbers(converter, numbers, cells):
        return found
    odd = None
    if converter.verdict.kind is Kind.TEXT and (odd := flagged(cells, partial(_untidy, converter))) is None:
        return Held(cells)
    different = distinct([cells if odd is None else cells.filter(odd)])
    assert different
    others = _converted(converter, numbers, different.rows.to_series().to_list(), different.codes, odd)
    return others if odd is None else others.beside(of(str, cells, ~odd))


def flagged(texts: pl.Series, test: Callable[[pl.Series], pl.Series]) -> pl.Series | None:
    """The test's mask, or None if it holds for no text. Where few differ, trying those first is quicker."""
    if texts.head(_SAMPLE_ROWS).n_unique() * 4 < _SAMPLE_ROWS and not test(texts.unique()).any():
        return None
    return mask if (mask := test(texts)).any() else None


def _untidy(converter: Converter, cells: pl.Series) -> pl.Series:
    odd, blanks = ~cells.str.contains(TIDY_TEXT), converter.verdict.blanks
    return odd | cells.is_in(list(blanks)) if blanks else odd


def _converted(converter: Converter, numbers: range, cells: list[Any], codes: pl.Series, where: Mask) -> Computed:
    """`codes` has the place among the cells for each row of `where`."""
    values, rows = without_marks(converter.convert(numbers, cells)), len(numbers)

    def find_error(place: int) -> FormulaError:
        error: FormulaError = values[codes[place if where is None else int(where.head(place).sum())]]
        return error

    return Computed(placed(from_cells(values), codes, where), rows, find_error=find_error)


def without_marks(values: Sequence[Any]) -> Sequence[Any]:
    """With the error itself in place of each `Failed`."""
    return [each.error if type(each) is Failed else each for each in values] if Failed in map(type, values) else values


def _numbers(converter: Converter, numbers: range, cells: pl.Series) -> Source | None:
    if not (shortcut := converter.shortcut(numbers)) or shortcut.parse not in (int, float, Decimal):
        return None
    blanks = cells.is_in(list(MISSING)) if shortcut.has_gaps else None
    plain = cells
    if shortcut.is_dressed:
        changes = {chr(code): new or "" for code, new in UNDRESS[converter.verdict.mark].items()}
        plain = plain.str.replace_many(list(changes), list(map(str, changes.values())))
    if shortcut.parse is Decimal:
        parts = [*decimals_in(plain), *([] if blanks is None else [constant(None, blanks)])]
        return Computed(parts, len(cells)) if covered(parts, len(cells)) is None else None
    series = plain.cast(pl.Int64 if shortcut.parse is int else pl.Float64, strict=False)
    if blanks is not None:
        series = series.zip_with(~blanks, series.clear(1))
    return Held(series) if series.null_count() == (0 if blanks is None else blanks.sum()) else None
