"""A sheet of an xlsx workbook. Parsing is slow, so it is done once, into a temporary file."""

import pickle
import re
import tempfile
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, closing
from datetime import datetime, time
from itertools import islice, repeat
from typing import IO, Any

from escalate._tables.errors import TableError, quoted, require_xlsx_extra
from escalate._tables.options import Format, ReadOptions
from escalate._tables.reading.converting import RECALCULATE
from escalate._tables.reading.forms import Uncomputed
from escalate._tables.reading.grid import CHUNK_BYTES, CHUNK_ROWS, Grid
from escalate._tables.reading.margins import extent, filled
from escalate._tables.reading.source import CELL_CHARACTERS, Chunk, Sheet, gathered
from escalate._tables.reading.workbook_extras import extra_in, view_of
from escalate._tables.reading.workbook_parts import FORMULA, load_values, search, transitional

_MIB = 1024 * 1024
_UNPACKED_BYTES = 1024 * _MIB
_PART_BYTES = 128 * _MIB  # For the parts that are held in memory, which is all but the sheets.
_PACKING = 100  # Real sheets unpack to 5 to 30 times their size.
_ROWS = 1_048_576
_MERGED = re.compile(rb'<(?:\w+:)?mergeCell ref="([A-Z]{1,3})(\d{1,7}):([A-Z]{1,3})(\d{1,7})')
_ESCAPE = re.compile("_x([0-9A-Fa-f]{4})_")  # A UTF-16 unit that XML cannot hold, such as a carriage return.
_SAVE_AGAIN = "save it again as xlsx or CSV"


class Workbook(Grid):
    format = Format.XLSX

    def __init__(self, name: str, file: IO[bytes], stack: ExitStack, options: ReadOptions) -> None:
        super().__init__(name, options)
        self._spool = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        self.unresolved: dict[tuple[int, int], str] = {}
        """By row, and column from 0: the formulas with names that the spreadsheet did not know."""
        require_xlsx_extra(f"reading {name}")
        from openpyxl import load_workbook

        try:
            with warnings.catch_warnings(action="ignore"):
                with zipfile.ZipFile(file) as archive:
                    self._check_size(archive)
                    self._file = transitional(archive, stack) or file
                self._archive = stack.enter_context(zipfile.ZipFile(self._file))
                with closing(load_values(self._file)) as book:  # It holds every shared string, so it is not kept.
                    self.titles = [each.title for each in book.worksheets if each.sheet_state == "visible"]
                    sheet = self._choose(book.worksheets, options.sheet)
                    self.title, self._path, self._properties = sheet.title, sheet._worksheet_path, book.properties
                    formulas = None
                    if any(search(self._archive, self._path, FORMULA)):
                        formulas = load_workbook(self._file, read_only=True, keep_links=False)[sheet.title]
                    rows = self._rows(sheet, formulas, self._archive.getinfo(self._path).file_size)
                    for chunk in gathered(islice(rows, options.most_rows), CHUNK_ROWS, CHUNK_BYTES):
                        pickle.dump(chunk, self._spool)
        except TableError:
            raise
        except Exception as error:  # openpyxl fails on a damaged file with errors of every kind.
            raise TableError(f"{name} is not a readable xlsx workbook: {quoted(str(error))}", _SAVE_AGAIN) from None
        self._end = self._spool.tell()
        self.read_header()

    def chunks(self) -> Iterator[Chunk]:
        at = 0
        while at < self._end:
            self._spool.seek(at)
            chunk = pickle.load(self._spool)
            at = self._spool.tell()
            yield chunk

    def merged(self, first_row: int, last_row: int) -> list[tuple[int, int, int]]:
        return [
            (rows[0], columns[0], columns[-1]) for rows, columns in self.merges() if first_row <= rows[0] <= last_row
        ]

    def merges(self) -> Iterator[tuple[range, range]]:
        """Each merged cell's rows, and its columns from 0."""
        from openpyxl.utils import column_index_from_string as column

        for each in search(self._archive, self._path, _MERGED):
            rows, columns = (
                range(int(each[2]), int(each[4]) + 1),
                range(column(each[1].decode()) - 1, column(each[3].decode())),
            )
            if rows and columns:
                yield rows, columns

    def as_sheet(self) -> Sheet:
        widths, pane = view_of(self._archive, self._path, self._margin + len(self.header))
        in_table = {at - self._margin: width for at, width in widths.items() if at >= self._margin}
        return Sheet(self.title, self._properties, in_table, pane)

    def extra(self) -> str | None:
        with warnings.catch_warnings(action="ignore"), closing(load_values(self._file)) as book:
            sheet = book[self.title]
            sheet.reset_dimensions()
            return extra_in(self._archive, book, sheet, self.header_row) or super().extra()

    def _check_size(self, archive: zipfile.ZipFile) -> None:
        parts = [part for part in archive.infolist() if "/media/" not in part.filename]
        unpacked = sum(part.file_size for part in archive.infolist())
        packed = sum(part.compress_size for part in archive.infolist())
        if (
            unpacked > min(_UNPACKED_BYTES, 8 * _MIB + _PACKING * packed)
            or any(part.file_size > 8 * _MIB + _PACKING * part.compress_size for part in parts)
            or any(part.file_size > _PART_BYTES and "/worksheets/" not in part.filename for part in parts)
        ):
            raise TableError(f"{self.name} unpacks to {unpacked:,} bytes, which is too much", "save the sheet as CSV")

    def _choose(self, sheets: list[Any], asked: str | None) -> Any:
        if not sheets:
            raise TableError(f"{self.name} has no sheet of cells", _SAVE_AGAIN)
        for sheet in sheets:
            sheet.reset_dimensions()  # Many programs save a wrong size, which would cut the table short.
        titles = [sheet.title for sheet in sheets]
        listed = ", ".join(map(quoted, titles[:20]))
        if asked is None:
            shown = [sheet for sheet in sheets if sheet.sheet_state == "visible"] or sheets
            used = [sheet for sheet in shown if any(any(row) for row in islice(sheet.values, 1000))] or shown
            chosen = next((sheet for sheet in used if _has_table(sheet)), used[0]) if len(used) > 1 else used[0]
            if len(used) > 1:
                self.notes["sheet"] = f"sheet {quoted(chosen.title)} is read; --sheet chooses among {listed}"
            return chosen
        numbers = [str(number) for number in range(1, len(sheets) + 1)]
        for names, name in (titles, asked), ([t.strip().lower() for t in titles], asked.lower()), (numbers, asked):
            if name in names:
                return sheets[names.index(name)]
        raise TableError(f"{self.name} has no sheet {quoted(asked)}", f"give --sheet one of {listed}")

    def _rows(self, sheet: Any, formulas: Any, size: int) -> Iterator[tuple[int, list[Any], int]]:
        if formulas is not None:
            formulas.reset_dimensions()
        room = 2_000_000 + size  # One cell far to the right stands for thousands of blanks.
        computed = zeros = characters = 0
        sources = repeat(()) if formulas is None else formulas.rows
        for number, (cells, written) in enumerate(zip(sheet.rows, sources, strict=False), 1):
            room -= len(cells)
            if number > _ROWS or room < 0:
                raise self.error(number, "the sheet has cells far outside its table", "delete them, or save it as CSV")
            row = [None if cell.value is None else _value(cell) for cell in cells]
            for at, source in enumerate(written):
                if source.data_type != "f":
                    continue
                computed, zeros = computed + 1, zeros + (row[at] == 0)
                if row[at] == "#NAME?":
                    self.unresolved[number, at] = getattr(source.value, "text", source.value)
                if row[at] is None and cells[at].data_type != "str":  # That type marks a saved empty text.
                    row[at] = Uncomputed(getattr(source.value, "text", source.value))
                    note = f"the formula in cell {source.coordinate} has no saved value: {RECALCULATE}"
                    self.notes.setdefault("uncomputed", note)
            lengths = [len(cell) if isinstance(cell, str) else 8 for cell in row]
            if max(lengths, default=0) > CELL_CHARACTERS:
                raise self.error(number, f"a cell is longer than {CELL_CHARACTERS:,} characters", "shorten it")
            if (characters := characters + sum(lengths)) > 2 * _UNPACKED_BYTES:  # One long text can fill every cell.
                raise self.error(number, f"the cells hold over {2 * _UNPACKED_BYTES:,} characters", "split the sheet")
            if width := extent(row):
                yield number, row[:width], sum(lengths)
        if computed and computed == zeros:
            self.notes["zeros"] = f"every formula's saved value is 0; if none was computed, {RECALCULATE}"


def _value(cell: Any) -> object:
    value = cell.value
    if type(value) is str and "_x" in value:
        units = _ESCAPE.sub(lambda found: chr(int(found[1], 16)), value)
        return units.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    if type(value) is datetime and value.time() == time():
        return value.date()  # A column with times of day widens it again.
    if type(value) is int and value >= 0 and re.fullmatch("00+", cell.number_format):
        shown = str(value).zfill(len(cell.number_format))
        return shown if shown.startswith("0") else value  # A code, whose zeros are only in its format.
    return value


def _has_table(sheet: Any) -> bool:
    """A cover or a sheet of remarks has one column."""
    return sum(len(filled(row)) > 1 for row in islice(sheet.values, 100)) > 1
