"""CSV, TSV and their like."""

import csv
import io
import re
import string
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property, partial
from itertools import chain, islice
from operator import itemgetter

from escalate._tables.errors import TableError, has_frames_extra, quoted
from escalate._tables.options import Format, Quotes, ReadOptions
from escalate._tables.reading.decoding import Text
from escalate._tables.reading.feeding import Cut, Feed, has_short_lines
from escalate._tables.reading.forms import form_of
from escalate._tables.reading.grid import CHUNK_BYTES, CHUNK_ROWS, Grid
from escalate._tables.reading.margins import Numbered, filled, find_header, names_columns
from escalate._tables.reading.source import CELL_CHARACTERS, Batch, Chunk, Slab
from escalate._tables.reading.splitting import Rows

_DELIMITERS = "\t;,|"  # In a tie the first wins: commas are common within cells.
_SAMPLE_CHARACTERS = 256 * 1024
_SAMPLE_ROWS = 100
_SEP_LINE = re.compile(r'"?sep=(.)"?[,;\t]*(?:\r\n?|\n)', re.IGNORECASE)
_ROWS_AT_ONCE = 20  # Asking for the file's position after each would slow the common case of short rows.
_HASHED_VALUE = re.compile(r"#(?:\d\S*|[A-Z/0]+[!?]?)")  # Such as #1001 and #N/A.
_ESCAPED_QUOTE = '\\"'
LEAST_BYTES = 3 * 1024 * 1024
"""A smaller file is done by rows before Polars would have loaded."""
_LONGEST_MEAN_ROW, _MOST_COLUMNS = 2000, 500
_COMMENT_HINT = "to leave out the lines that start with #, give --skip-comments"
_BACKSLASH_HINT = 'if a quote inside a cell is written \\", give --quotes backslash'
_NO_QUOTES_HINT = "if quotes in this file are ordinary characters, give --quotes none"


class Delimited(Grid):
    all_text = True
    format = Format.CSV

    def __init__(self, name: str, text: Text, options: ReadOptions, format: Format | None) -> None:
        super().__init__(name, options)
        self._text = text
        csv.field_size_limit(CELL_CHARACTERS)
        with text.opened() as lines:
            start = lines.read(_SAMPLE_CHARACTERS)
        if "\0\0" in start[:1024] and "\0" in start.partition("\n")[0]:
            raise TableError(f"{name} is not a table", "save it as CSV, JSON or xlsx, or give its --encoding")
        declared = _SEP_LINE.match(start)
        self._has_sep_line = declared is not None
        if declared:
            start = "\n" + start[declared.end() :]
            self._extra = "the `sep=` line"
        self._delimiter = options.delimiter or (declared[1] if declared else _sniff(start, options, format))
        self.delimiter = self._delimiter
        self._is_spaced = False
        if rows := _sample(start, self._delimiter, options):
            header = rows[0 if options.header_row else find_header(rows)][1]
            self._is_spaced = len(header) > 1 and all(cell.startswith(" ") for cell in header[1:] if cell)
        self.read_header()

    def chunks(self) -> Iterator[Chunk]:
        with self._text.opened() as lines:
            number = 1
            if self._has_sep_line:
                number += bool(lines.readline())
            reader = Rows(lines, self._delimiter, self._options, strict=True, is_spaced=self._is_spaced)
            while True:
                rows: list[list[str]] = []
                start, first_line = self._text.position(), reader.line
                try:
                    for wanted in range(_ROWS_AT_ONCE, CHUNK_ROWS + 1, _ROWS_AT_ONCE):
                        rows.extend(islice(reader.rows, _ROWS_AT_ONCE))  # On an error, the rows before it are kept.
                        if len(rows) < wanted or self._text.position() - start >= CHUNK_BYTES:
                            break
                except csv.Error as error:
                    raise self._broken(number + len(rows), error) from None
                if not rows:
                    break
                if reader.line - first_line > len(rows) and "swallowed" not in self.notes:
                    self._note_swallowed_rows(number, rows)
                yield Chunk(list(range(number, number + len(rows))), rows, self._text.position() - start)
                number += len(rows)
        if count := reader.comments:
            self._extra = "the lines that start with #"
            self.notes["comments"] = f"--skip-comments leaves out {count:,} line{'s' * (count > 1)}"

    @property
    def has_slabs(self) -> bool:
        return self._cut is not None

    def parts(self, size: int, *, is_aligned: bool = False) -> Iterator[Batch | Slab]:
        return self._gathered(self._pieces(self._cut), size, is_aligned) if self._cut else self.batches(size)

    @cached_property
    def _cut(self) -> Cut | None:
        """None unless the file is large, its rows are short and it is written in the usual way."""
        options, rows = self._options, [row for _, row in self._head]
        is_usual = options.quotes in (None, Quotes.DOUBLE) and not (options.skip_comments or self._is_spaced)
        is_usual &= self._delimiter in string.punctuation + "\t " and not self._margin
        is_short = sum(len(cell) + 1 for row in rows for cell in row) <= _LONGEST_MEAN_ROW * len(rows)
        is_large = self._text.size() >= LEAST_BYTES and 1 < len(self.header) <= _MOST_COLUMNS
        if not (is_usual and is_short and is_large and has_frames_extra()):
            return None
        from escalate._tables.columnar.text import Cutter

        return Cutter(self.name, self._delimiter, self.header, self.is_data)

    def _pieces(self, cut: Cut) -> Iterator[Chunk | Slab]:
        with self._text.opened() as stream:
            number = 1 + (self._has_sep_line and bool(stream.readline()))
            feed = Feed(stream)
            while text := feed.take():
                if number > self._last_header_row and has_short_lines(text) and (slab := cut(text, number)):
                    feed.widen()
                    number += len(slab.numbers)
                    yield slab
                elif not feed.narrow(text):
                    yield (chunk := self._chunk_of(text, feed, number))
                    number += len(chunk.rows)

    def _chunk_of(self, text: str, feed: Feed, number: int) -> Chunk:
        """A quoted cell may go on past the text."""
        lines, rows = list(io.StringIO(text, newline="")), list[list[str]]()
        reader = Rows(chain(lines, feed.lines()), self._delimiter, self._options, strict=True)
        try:
            while reader.line < len(lines):
                rows.append(next(reader.rows))
        except csv.Error as error:
            raise self._broken(number + len(rows), error) from None
        if reader.line > len(rows) and "swallowed" not in self.notes:
            self._note_swallowed_rows(number, rows)
        return Chunk(list(range(number, number + len(rows))), rows, len(text))

    def is_data(self, row: list[str]) -> bool:
        is_comment = row[0].startswith("#") and "comment" not in self.notes and not _HASHED_VALUE.fullmatch(row[0])
        return not is_comment and super().is_data(row)

    def long_row_hint(self, row: list[str]) -> str:
        if row[0].startswith("#") and not self._options.skip_comments:
            return _COMMENT_HINT
        if self._options.quotes is None and any(cell.endswith("\\") for cell in row) and self._has(_ESCAPED_QUOTE):
            return _BACKSLASH_HINT
        return (
            "put quotes around a cell that holds the delimiter; or settle the layout with --delimiter, --header-row "
            "or --skip-footer"
        )

    def check_rows(self, numbers: list[int], rows: list[list[str]]) -> None:
        count = ("\0" + "\0".join(map(itemgetter(0), rows))).count("\0#")
        if not count or "comment" in self.notes or self._options.skip_comments:
            return
        are_rare = 2 * count <= len(rows)  # Otherwise they are tags or colours.
        for number, row in zip(numbers, rows, strict=True):
            is_odd = are_rare or len(row) < len(self.header) or row[0].startswith("# ")
            if is_odd and row[0].startswith("#") and not _HASHED_VALUE.fullmatch(row[0]):
                self.notes["comment"] = f"row {number}, {quoted(row[0])}, is read as data; {_COMMENT_HINT}"
                return

    def _note_swallowed_rows(self, first: int, rows: list[list[str]]) -> None:
        """A quote that opens nothing, and the next that happens to end a cell, would make one cell of many rows."""
        for number, row in enumerate(rows, first):
            for cell in row if len(row) > 1 and self._options.quotes is None else ():
                ends = cell.count("\n")
                marks = cell.count(self._delimiter) - cell.count(f"{self._delimiter} ")  # Prose has a space there.
                if ends and marks == ends * (len(row) - 1):
                    problem = f"in row {number}, quotes make one cell of what looks like {ends + 1} rows"
                    self.notes["swallowed"] = f"{problem}; {_NO_QUOTES_HINT}"
                    return

    def _broken(self, number: int, error: csv.Error) -> TableError:
        if "field limit" in str(error):
            problem = f"a cell is longer than {CELL_CHARACTERS:,} characters"
            hint = "look for a quote that is never closed"
        else:
            ending = "is never closed" if "end of data" in str(error) else "does not end where it should"
            problem, hint = f"a quoted cell {ending}", 'close the quote, and write a quote inside a cell as ""'
        if self._options.quotes is None:
            hint = f"{_BACKSLASH_HINT if self._has(_ESCAPED_QUOTE) else _NO_QUOTES_HINT}; or {hint}"
        if "expected after" in str(error):
            hint += "; or give the --delimiter"
        return self.error(number, problem, hint)

    def _has(self, text: str) -> bool:
        with self._text.opened() as lines:
            return any(text in piece for piece in iter(partial(lines.read, _SAMPLE_CHARACTERS), ""))


def _sample(start: str, delimiter: str, options: ReadOptions) -> list[Numbered]:
    rows: list[Numbered] = []
    with suppress(csv.Error):  # The real pass reports it.
        numbered = enumerate(Rows(io.StringIO(start, newline=""), delimiter, options).rows, 1)
        wanted = ((number, row) for number, row in numbered if number >= (options.header_row or 1) and filled(row))
        rows.extend(islice(wanted, _SAMPLE_ROWS))
    return rows


def _sniff(start: str, options: ReadOptions, format: Format | None) -> str:
    """The delimiter that gives a header of several names, and the most rows as wide as it."""
    if format is Format.TSV and (options.format or "\t" in start):
        return "\t"
    scores = {}
    for delimiter in _DELIMITERS:
        if delimiter in start and (rows := _sample(start, delimiter, options)):
            at = 0 if options.header_row else find_header(rows)
            header, body = rows[at][1], [row for _, row in rows[at + 1 :]]
            if len(header) > 1:
                fits = sum(2 if len(row) == len(header) else 1 < len(row) < len(header) for row in body)
                unsplit = sum(len(row) == 1 for row in body)
                values = sum(not names_columns(row) for row in body)
                scores[delimiter] = fits - 4 * unsplit - at / 2, values, names_columns(header), len(header)
    if scores:
        return max(scores, key=scores.__getitem__)
    # One column. Its numbers may have commas, which then separate nothing.
    cells = [row[0] for _, row in _sample(start, ";", options)[1:] if "," in row[0]]
    return ";" if cells and '"' not in start and all(form_of(cell).marks for cell in cells) else ","
