"""A table in a grid of cells, as delimited text and workbooks hold it."""

import math
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from operator import itemgetter
from typing import Any

from escalate._tables.errors import TableError, quoted
from escalate._tables.options import ReadOptions
from escalate._tables.reading.forms import form_of
from escalate._tables.reading.margins import (
    Numbered,
    extent,
    filled,
    find_header,
    gives_units,
    indent,
    is_blank,
    is_remark,
    is_total,
    joined_names,
    may_be_footer,
    names_columns,
)
from escalate._tables.reading.numbers import MARKS, read_number
from escalate._tables.reading.source import BATCH_BYTES, SAMPLE_ROWS, Batch, Chunk, RowSource, Slab

CHUNK_ROWS = 500
CHUNK_BYTES = BATCH_BYTES // 4
_FOOTER_ROWS = 10
_ROWS_ABOVE_FOOTER = 3  # They show whether the last row is a total with no label.
_FOOTER_HINT = "leave out the last rows with --skip-footer {}, or keep them with --skip-footer 0"


class Grid(RowSource):
    def __init__(self, name: str, options: ReadOptions) -> None:
        super().__init__(name)
        self._options = options
        self._blank = "" if self.all_text else None
        self._footer_rows = options.skip_footer
        self._is_checked = False
        self._head: list[Numbered] = []
        self._header_cells: list[Any] = []
        self._last_header_row = 0
        self._extra = "the rows that --skip-footer leaves out" if options.skip_footer else None
        self._margin = 0  # The empty columns to the left of the table.

    @abstractmethod
    def chunks(self) -> Iterator[Chunk]:
        """Every row from the top of the file, a few at a time."""

    def merged(self, first_row: int, last_row: int) -> Sequence[tuple[int, int, int]]:
        """The merged cells that start in these rows: each one's row, and its first and last column from 0."""
        return ()

    def check_rows(self, numbers: list[int], rows: list[list[Any]]) -> None:
        """Add notes about data rows, which are not yet as wide as the header."""

    def long_row_hint(self, row: list[Any]) -> str:
        return "name every column in the header, or give the header's row with --header-row"

    def extra(self) -> str | None:
        first, _ = next(self._filled_rows(after=0))
        if first < self.header_row:
            return f"row {first}, above the header"
        return self._extra

    def read_header(self) -> None:
        asked = self._options.header_row
        head = self._first_rows(after=(asked or 1) - 1)
        if asked and (not head or head[0][0] != asked):
            raise self._empty_header(asked)
        if not head:
            raise TableError(f"{self.name} is empty", "the first row must name the columns")
        at = 0 if asked else find_header(_shifted(head, indent(row for _, row in head)))
        if indent(row for _, row in head[at:]):  # Only the whole file shows that no cell would be lost.
            self._margin = indent(row for _, row in self._filled_rows(after=head[at][0] - 1))
        (self.header_row, cells), *self._head = _shifted(head[at:], self._margin)
        self._header_cells, self._last_header_row = cells, self._options.last_header_row or self.header_row
        if self._last_header_row > self.header_row:
            cells = self._header_cells = self._joined_header(cells)
        # An unnamed last column is real only if it holds something.
        width = max([extent(cells), *(extent(row) for _, row in self._head if len(row) <= len(cells))])
        self.header = ["" if cell is None else str(cell) for cell in cells[:width]]
        if not asked and gives_units([row for _, row in self._head]):
            self._last_header_row = self._head.pop(0)[0]
            self._extra = f"row {self._last_header_row}, the columns' units"
            self.notes["units"] = (
                f"row {self._last_header_row} is read as the columns' units and left out; "
                f"to keep it, give --header-row {self.header_row}"
            )
        if at:
            self.notes["header"] = (
                f"row {self.header_row} is read as the header, and what is above it is left out; "
                "if that is wrong, give --header-row"
            )
        elif not asked and cells and all(form_of(cell).marks for cell in filled(cells)) and not names_columns(cells):
            self.notes["header"] = f"row {self.header_row} is read as the header, though it holds only numbers"

    def repeated_name_hint(self) -> str:
        above = [row for number, row in self._first_rows(after=0) if number == self.header_row - 1]
        if above and self._last_header_row == self.header_row:
            rows = f"{self.header_row - 1}-{self.header_row}"
            return f"if the row above names groups of columns, give --header-row {rows}; or give each its own name"
        if self._head and self._last_header_row == self.header_row and names_columns(self._head[0][1]):
            rows = f"{self.header_row}-{self._head[0][0]}"
            return f"if the names go on in the row below, give --header-row {rows}; or give each its own name"
        return super().repeated_name_hint()

    def _empty_header(self, row: int) -> TableError:
        return self.error(row, "--header-row names an empty row", "count rows from 1, the empty ones included")

    def _first_rows(self, after: int) -> list[Numbered]:
        head: list[Numbered] = []
        size = 0
        for chunk in self._filled_chunks(after):
            head += islice(zip(chunk.numbers, chunk.rows, strict=True), SAMPLE_ROWS - len(head))
            size += chunk.size if chunk.rows else 0
            if len(head) == SAMPLE_ROWS or (size >= BATCH_BYTES and len(head) > _FOOTER_ROWS):
                break
        return head

    def _joined_header(self, top: list[Any]) -> list[Any]:
        """Takes the header's other rows out of the head."""
        first, last = self.header_row, self._last_header_row
        rows = [(first, top), *(each for each in self._head if each[0] <= last)]
        if rows[-1][0] != last:
            raise self._empty_header(last)
        del self._head[: len(rows) - 1]
        self._extra = f"the header's rows {first} to {last}, which are read as one"
        merged = [(row, start - self._margin, end - self._margin) for row, start, end in self.merged(first, last)]
        return joined_names(rows, merged)

    def sample(self) -> Batch:
        width = len(self.header)
        return [number for number, _ in self._head], [(row + [self._blank] * width)[:width] for _, row in self._head]

    def batches(self, size: int) -> Iterator[Batch]:
        for batch in self._gathered(self.chunks(), size):
            assert not isinstance(batch, Slab)
            yield batch

    def _gathered(self, pieces: Iterable[Chunk | Slab], size: int, is_aligned: bool = False) -> Iterator[Batch | Slab]:
        size = min(size, self.batch_rows)
        held = self._options.skip_footer or _FOOTER_ROWS + _ROWS_ABOVE_FOOTER
        step = size if is_aligned else 1
        numbers: list[int] = []
        rows: list[list[Any]] = []
        gathered = 0
        for piece in pieces:
            if isinstance(piece, Slab):
                count, start = len(piece.numbers), -len(rows) % step
                if (stop := start + (count - start - held) // step * step) > start:
                    first_numbers, first_rows = piece.part(0, start).batch()
                    yield from self._all_fitted(numbers + first_numbers, rows + first_rows, size)
                    yield piece.part(start, stop)
                    numbers, rows, gathered, piece = [], [], 0, piece.part(stop, count)
                piece = Chunk(*piece.batch(), 0)
            chunk = self._filled(piece, self._last_header_row)
            numbers += chunk.numbers
            rows += chunk.rows
            gathered += chunk.size
            while len(rows) >= size + held or (gathered >= BATCH_BYTES and len(rows) > held):
                count, gathered = min(size, len(rows) - held), 0
                yield from self._fitted(numbers[:count], rows[:count])
                del numbers[:count], rows[:count]
        if self._footer_rows is None:
            self._footer_rows = self._count_footer(numbers, rows)
        end = max(0, len(rows) - self._footer_rows)
        yield from self._all_fitted(numbers[:end], rows[:end], size)
        self._is_checked = True

    def _all_fitted(self, numbers: list[int], rows: list[list[Any]], size: int) -> Iterator[Batch]:
        for start in range(0, len(rows), size):
            yield from self._fitted(numbers[start : start + size], rows[start : start + size])

    def is_data(self, row: list[Any]) -> bool:
        """Whether a row of the right width is neither left out nor a cause for a new note."""
        is_subtotal = "subtotal" not in self.notes and is_total(row)
        return self._has_content(row) and not is_subtotal and _names(row) != _names(self._header_cells[: len(row)])

    def _filled_rows(self, after: int) -> Iterator[Numbered]:
        return chain.from_iterable(zip(numbers, rows, strict=True) for numbers, rows, _ in self._filled_chunks(after))

    def _filled_chunks(self, after: int) -> Iterator[Chunk]:
        return (self._filled(chunk, after) for chunk in self.chunks())

    def _filled(self, chunk: Chunk, after: int) -> Chunk:
        numbers, rows, size = chunk
        if numbers[0] > after and self.all_text and all(rows) and all(map(str.strip, map(itemgetter(0), rows))):
            return chunk
        kept = [at for at, row in enumerate(rows) if numbers[at] > after and self._has_content(row)]
        if self._margin:
            rows = [row[self._margin :] for row in rows]
        return Chunk([numbers[at] for at in kept], [rows[at] for at in kept], size)

    def _has_content(self, row: list[Any]) -> bool:
        if self.all_text:  # `""` is how a table of one column writes a blank.
            return bool("".join(row).strip()) or (row == [""] and len(self._header_cells) == 1)
        return not all(map(is_blank, row))

    def _fitted(self, numbers: list[int], rows: list[list[Any]]) -> Iterator[Batch]:
        width = len(self.header)
        if not self._is_checked:
            self.check_rows(numbers, rows)
        if set(map(len, rows)) != {width}:
            rows = [row if len(row) == width else self._fit(n, row) for n, row in zip(numbers, rows, strict=True)]
        if not self._is_checked or "repeat" in self.notes:
            numbers, rows = self._without_headers(numbers, rows)
        if rows:
            yield numbers, rows

    def _fit(self, number: int, row: list[Any]) -> list[Any]:
        width = len(self.header)
        if len(row) > width and not all(map(is_blank, row[width:])):
            problem = f"the header has {_cells(width)}, but this row has {_cells(extent(row))}"
            raise self.error(number, problem, self.long_row_hint(row))
        if len(row) < width and self.all_text:
            short = f"row {number} has {_cells(len(row))} of {width}; in such rows the last columns are read as blank"
            self.notes.setdefault("short", short)
        return row[:width] + [self._blank] * (width - len(row))

    def _without_headers(self, numbers: list[int], rows: list[list[Any]]) -> Batch:
        """Drop the header where joined files or printed pages repeat it, and note subtotals."""
        firsts = map(itemgetter(0), rows)
        labels = "\0".join(firsts if self.all_text else map(str, firsts)).lower()
        if len(self.header) > 1 and ("total" in labels or "summe" in labels) and "subtotal" not in self.notes:
            for number, row in zip(numbers, rows, strict=True):
                label = str(row[0]).lower()
                if ("total" in label or "summe" in label) and is_total(row):
                    self.notes["subtotal"] = (
                        f"row {number}, {quoted(str(row[0]))}, looks like a total but is read as data, "
                        "so sums count it; leave such rows out with --where"
                    )
                    break
        names = _names(self._header_cells[: len(self.header)])
        if len(names) == 1 or names[0].lower() not in labels:
            return numbers, rows
        first = names[0]
        kept = [at for at, row in enumerate(rows) if first not in str(row[0] or "") or _names(row) != names]
        if len(kept) < len(rows):
            number = next(numbers[at] for at, place in enumerate([*kept, -1]) if at != place)
            self._extra = self._extra or f"row {number}, which repeats the header"
            self.notes.setdefault("repeat", f"row {number} repeats the header; such rows are left out")
        return [numbers[at] for at in kept], [rows[at] for at in kept]

    def _count_footer(self, numbers: list[int], rows: list[list[Any]]) -> int:
        width, end = len(self.header), len(rows)
        start, lowest = end, max(1, end - _FOOTER_ROWS)
        if width == 1:
            if rows and rows[-1] == ["```"]:
                self._extra = self._extra or f"the footer in row {numbers[-1]}"
                return 1
            return 0
        while start > lowest and may_be_footer(rows[start - 1]):
            start -= 1
        for at in range(start, end):
            if is_total(rows[at]):
                # With no gap in it, the row may as well be about a company named Total.
                if len(filled(rows[at])) == width and not self._adds_up(numbers[at], rows[at]):
                    problem = "this row looks like a total, but is not the sum of the rows above"
                    raise self.error(numbers[at], problem, _FOOTER_HINT.format(end - at))
            elif not is_remark(rows[at], is_set_apart=numbers[at] > numbers[at - 1] + 1):
                continue
            self.notes["footer"] = (
                f"the table ends before row {numbers[at]}, {quoted(str(filled(rows[at])[0]))}, which is read as a "
                "footer; to keep it, give --skip-footer 0"
            )
            self._extra = self._extra or f"the footer in row {numbers[at]}"
            end = at
            break
        count = len(rows) - end
        if end > 2 and self._lacks_label(rows[:end]) and self._adds_up(numbers[end - 1], rows[end - 1]):
            problem = "this row holds the sum of the rows above"
            raise self.error(numbers[end - 1], problem, _FOOTER_HINT.format(count + 1))
        return count

    def _lacks_label(self, rows: list[list[Any]]) -> bool:
        """Whether the last row starts unlike those before it: with a blank, or with a label that has `total` in it."""
        *before, last = (str(row[0] or "").strip().lower() for row in rows[-3:])
        return (not last and all(before)) or ("total" in last and not any("total" in label for label in before))

    def _adds_up(self, number: int, total: list[Any]) -> bool:
        """Whether a cell of this row is the sum of its column, with either decimal mark."""
        claims = {
            (at, mark): claim for at, cell in enumerate(total) for mark in MARKS if (claim := _amount(cell, mark))
        }
        sums = dict.fromkeys(claims, 0.0)
        for numbers, rows, _ in self._filled_chunks(after=self._last_header_row) if claims else ():
            above = [row for n, row in zip(numbers, rows, strict=True) if n < number and not is_total(row)]
            for at, mark in claims:
                sums[at, mark] += sum(_amount(row[at], mark) for row in above if at < len(row))
        is_computed = any(str(cell).upper().startswith(("=SUM(", "=SUBTOTAL(")) for cell in total)
        return is_computed or any(math.isclose(sums[key], claims[key], abs_tol=0.0051) for key in claims)


def _shifted(rows: list[Numbered], margin: int) -> list[Numbered]:
    return [(number, row[margin:]) for number, row in rows]


def _amount(cell: object, mark: str) -> float:
    number = read_number(str(cell).strip(), mark if isinstance(cell, str) else ".")
    return float(number.plain) if number else 0.0


def _names(row: list[Any]) -> list[str]:
    return ["" if cell is None else str(cell).strip('\ufeff" ') for cell in row]


def _cells(count: int) -> str:
    return "1 cell" if count == 1 else f"{count} cells"
