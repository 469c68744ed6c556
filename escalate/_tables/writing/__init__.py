"""Writes blocks of rows as CSV, TSV, JSON, JSON Lines, xlsx or Parquet."""

import codecs
import io
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import IO, TYPE_CHECKING

from escalate._tables.errors import TableError, quoted, require_frames_extra, require_xlsx_extra
from escalate._tables.options import SUFFIXES, Format
from escalate._tables.reading import Block, Table, rows_only
from escalate._tables.writing.delimited import write_delimited
from escalate._tables.writing.files import writing_to
from escalate._tables.writing.layout import Layout
from escalate._tables.writing.records import write_json, write_json_lines
from escalate._tables.writing.text import cell_text
from escalate._tables.writing.workbook import write_workbook

if TYPE_CHECKING:
    from escalate._tables.columnar.computing import Columns

__all__ = ["Layout", "cell_text", "needs_values", "output_format", "takes_columns", "write_table"]

_UNWRITABLE = frozenset(
    """.xls .xlsb .xlsm .ods .numbers .feather .arrow .orc .avro .db .sqlite .pkl .xml .html .pdf .docx
    .yaml .yml .toml .gz .bz2 .xz .zst .zip""".split()
)
_BINARY = frozenset({Format.XLSX, Format.PARQUET})


def output_format(path: Path | None, asked: Format | None) -> Format:
    """The format asked for, or else the one that the name implies, or else CSV."""
    suffix = path.suffix.lower() if path else ""
    if suffix in _UNWRITABLE:
        raise TableError(
            f"cannot write {suffix} files", "end the output's name with .csv, .tsv, .json, .jsonl, .xlsx or .parquet"
        )
    implied = SUFFIXES.get(suffix)
    if asked and implied and asked is not implied and {asked, implied} & _BINARY:
        raise TableError(f"cannot write {asked} to a {suffix} file", f"end the output's name with .{asked}")
    format = asked or implied or Format.CSV
    if format is Format.XLSX:
        require_xlsx_extra("writing a workbook")
    if format is Format.PARQUET:
        require_frames_extra("writing Parquet")
    return format


def needs_values(format: Format) -> bool:
    """Whether the format has types, so that every column must be read into values."""
    return format not in (Format.CSV, Format.TSV)


def takes_columns(format: Format) -> bool:
    return format in (Format.CSV, Format.TSV, Format.PARQUET)


def write_table(
    target: Path | None,
    format: Format,
    layout: Layout,
    blocks: "Iterable[Block | Columns]",
    *,
    raw: bool,
    table: Table | None,
) -> list[str]:
    """Write to standard output, or replace `target` once all is written. `table` is the input, if there is one.

    Gives notes for the user.
    """
    if target is None and format in _BINARY and sys.stdout.isatty():
        what = "a workbook" if format is Format.XLSX else "Parquet"
        raise TableError(f"{what} cannot be shown on a terminal", f"name a file with -o OUT.{format}")
    replaced = table if layout.in_place else None
    format = replaced.format if replaced else format
    if format in _BINARY:
        with _standard_output() if target is None else writing_to(target) as file:
            if format is Format.PARQUET:
                from escalate._tables.columnar.parquet import write_parquet

                return write_parquet(file, layout, _started(blocks), table)
            write_workbook(file, layout, rows_only(_started(blocks)), replaced.as_sheet() if replaced else None)
        return []
    with _text_output(target, replaced.encoding if replaced else "utf-8") as stream:
        blocks = _started(blocks)
        if format is Format.JSON:
            write_json(stream, layout, rows_only(blocks))
        elif format is Format.JSONL:
            write_json_lines(stream, layout, rows_only(blocks))
        else:
            delimiter, decimal_mark = _dialect(format, table)
            delimiter = (replaced and replaced.delimiter) or delimiter
            write_delimited(stream, layout, blocks, delimiter=delimiter, decimal_mark=decimal_mark, raw=raw)
    return []


def _started(blocks: "Iterable[Block | Columns]") -> "Iterator[Block | Columns]":
    """The blocks that hold rows. The first is computed now, so that a failure to start comes before any output."""
    filled = (block for block in blocks if (block.values if isinstance(block, Block) else len(block)))
    return chain(iter(list(islice(filled, 1))), filled)


def _dialect(format: Format, table: Table | None) -> tuple[str, str]:
    """Input cells are written as they came, so computed ones must follow the input's conventions."""
    delimiter, decimal_mark = (table.delimiter, table.decimal_mark or ".") if table else (None, ".")
    if format is Format.TSV:
        return "\t", decimal_mark
    if delimiter in (None, "\t"):
        return ";" if decimal_mark == "," else ",", decimal_mark
    return str(delimiter), decimal_mark


@contextmanager
def _standard_output() -> Iterator[IO[bytes]]:
    sys.stdout.flush()
    yield sys.stdout.buffer
    sys.stdout.buffer.flush()


@contextmanager
def _text_output(target: Path | None, encoding: str) -> Iterator[IO[str]]:
    if target is None:
        yield sys.stdout
        return
    with writing_to(target) as file:
        is_unicode = codecs.lookup(encoding).name.startswith("utf")
        stream = io.TextIOWrapper(file, encoding, errors="backslashreplace" if is_unicode else "strict", newline="")
        try:
            yield stream
        except UnicodeEncodeError as error:
            letter = quoted(error.object[error.start])
            raise TableError(f"{target} is {encoding} text, which has no {letter}", "give -o another name") from None
        stream.detach()  # Flushes, and leaves the closing to `writing_to`.
