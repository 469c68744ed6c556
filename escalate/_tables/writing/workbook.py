"""Writes an xlsx workbook. A value that Excel cannot hold is written as text, or refused; it is never cut."""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from itertools import chain, islice
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZipFile

from escalate._tables.errors import TableError, quoted
from escalate._tables.reading import Block
from escalate._tables.reading.source import Sheet
from escalate._tables.reading.workbook_extras import EXACT_BELOW, FIRST_DAY
from escalate._tables.writing.layout import Layout
from escalate._tables.writing.text import cell_text

SHEET_ROWS = 1_048_576
_SHEET_COLUMNS = 16_384
_CELL_CHARACTERS = 32_767
_MOST_PLACES_SHOWN = 6
_ROWS_MEASURED = 200
_NARROWEST, _WIDEST = 10, 50
# What XML cannot hold is spelt _x0001_, so text that already looks like that is escaped too.
_UNSPELLABLE = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}[_\x00-\x1f])")
_USE_CSV = "write a .csv or .jsonl file instead"


def write_workbook(file: IO[bytes], layout: Layout, blocks: Iterator[Block], replaced: Sheet | None) -> None:
    from openpyxl import Workbook
    from openpyxl.writer.excel import ExcelWriter

    if len(layout.names) > _SHEET_COLUMNS:
        raise TableError(f"a sheet holds {_SHEET_COLUMNS:,} columns, but there are {len(layout.names):,}", _USE_CSV)
    rows = _rows(layout, blocks)
    first_rows = list(islice(rows, _ROWS_MEASURED))
    book = Workbook(write_only=True)
    if replaced:
        book.properties = replaced.properties
    sheet = _Sheet(book.create_sheet(replaced.title if replaced else "Sheet1"), layout.names)
    try:
        sheet.start(first_rows, replaced)
        for row in chain(first_rows, rows):
            sheet.append(row)
        # `book.save` would leave its archive open on a full disk, to print a traceback when it is collected.
        with ZipFile(file, "w", ZIP_DEFLATED) as archive:
            ExcelWriter(book, archive).write_data()
    except BaseException:
        sheet.discard()
        raise


def _rows(layout: Layout, blocks: Iterator[Block]) -> Iterator[Sequence[object]]:
    count = 1
    for block in blocks:
        count += len(block.values)
        if count > SHEET_ROWS:
            raise TableError(f"a sheet holds {SHEET_ROWS:,} rows with its header, and there are more", _USE_CSV)
        yield from zip(*(layout.typed(block, at) for at in range(len(layout.names))), strict=True)


class _TooLong(Exception):
    pass


class _Sheet:
    def __init__(self, sheet: Any, names: list[str]) -> None:
        from openpyxl.cell import WriteOnlyCell

        self._sheet, self._names, self._new_cell = sheet, names, WriteOnlyCell
        self._rows = 0

    def start(self, sample: list[Sequence[object]], replaced: Sheet | None) -> None:
        """Write the header. Columns are sized now, since a date in a narrow one shows as ####."""
        from openpyxl.styles import Font
        from openpyxl.utils import get_column_letter

        for at, column in enumerate(zip(self._names, *sample, strict=True), 1):
            width = min(max(max(len(cell_text(value)) for value in column) + 2, _NARROWEST), _WIDEST)
            kept = replaced and replaced.widths.get(at - 1)
            self._sheet.column_dimensions[get_column_letter(at)].width = kept or width
        self._sheet.freeze_panes = (replaced and replaced.pane) or "A2"
        cells = [
            self._new_cell(self._sheet, cell) if isinstance(cell, str) else cell for cell in self._cells(self._names)
        ]
        for cell in cells:
            cell.font = Font(name="Calibri", size=11, bold=True)
        self._sheet.append(cells)

    def append(self, values: Sequence[object]) -> None:
        self._sheet.append(self._cells(values))

    def discard(self) -> None:
        """End the half-written sheet, which would otherwise complain when it is collected."""
        with suppress(Exception):
            self._sheet.close()

    def _cells(self, values: Sequence[object]) -> list[Any]:
        self._rows += 1
        cells: list[Any] = []
        try:
            for value in values:
                cells.append(self._cell(value))
        except _TooLong:
            place = f"row {self._rows:,} of the output, column {quoted(self._names[len(cells)])}"
            raise TableError(f"{place}: a workbook's cell holds {_CELL_CHARACTERS:,} characters", _USE_CSV) from None
        return cells

    def _cell(self, value: object) -> object:
        match value:
            case str():
                return self._text(value)
            case None | bool():
                return value
            case int() if abs(value) < EXACT_BELOW:
                return value
            case float() if math.isfinite(value):
                return value if float(f"{value:.16g}") == value else self._number(value)
            case Decimal() if _fits_a_float(value):
                cell, places = self._number(float(value)), -int(value.as_tuple().exponent)
                if 0 < places <= _MOST_PLACES_SHOWN:
                    cell.number_format = "0." + "0" * places
                return cell
            case datetime() | time() if value.tzinfo is not None:
                pass
            case date() if value.toordinal() >= FIRST_DAY:
                return value
            case time():
                return value
            case timedelta() if value >= timedelta(0):
                return value
        return self._text(cell_text(value))

    def _number(self, value: float) -> Any:
        cell = self._new_cell(self._sheet, repr(value))  # openpyxl would drop the 17th digit.
        cell.data_type = "n"
        return cell

    def _text(self, text: str) -> object:
        text = _UNSPELLABLE.sub(lambda found: f"_x{ord(found[0]):04X}_", text)
        if len(text) * 2 > _CELL_CHARACTERS and len(text.encode("utf-16-le")) // 2 > _CELL_CHARACTERS:
            raise _TooLong
        if not text.startswith(("=", "+", "-", "@", "#")):
            return text
        cell = self._new_cell(self._sheet, text)
        cell.data_type = "s"  # openpyxl takes `=A1` for a formula and `#N/A` for an error.
        cell.quotePrefix = True  # It stays text when someone edits the cell.
        return cell


def _fits_a_float(value: Decimal) -> bool:
    """Whether a float keeps it to well under a cent. The last of a quotient's 28 digits are no loss to anyone."""
    if not value.is_finite() or not -300 < value.adjusted() < 15:
        return False
    return abs(Decimal(repr(float(value))) - value) < Decimal("0.00005")
