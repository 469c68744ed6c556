"""Opens a file or standard input, and finds its format."""

import gzip
import re
import shutil
import sys
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import IO

from escalate._tables.errors import TableError, quoted, require_frames_extra
from escalate._tables.options import Format, ReadOptions, format_of
from escalate._tables.reading.decoding import Text
from escalate._tables.reading.delimited import Delimited
from escalate._tables.reading.numbers import MARKS
from escalate._tables.reading.origin import Origin
from escalate._tables.reading.records import Records
from escalate._tables.reading.source import RowSource
from escalate._tables.reading.table import Table
from escalate._tables.reading.workbook import Workbook

_UNREADABLE = {
    b"\x1f\x8b": "compressed twice",
    b"\xd0\xcf\x11\xe0": "an xls workbook, or one with a password",
    b"%PDF-": "a PDF",
    b"\x89PNG": "an image",
    b"\xff\xd8\xff": "an image",
    b"SQLite format 3\0": "a database",
}
_JSON_START = re.compile(r'\s*(?:\{\s*["}]|\[\s*(?:[{\[]|\]\s*$))')
_MARKUP_START = re.compile(r"\s*<(?:\?xml|!doctype|html|table)", re.IGNORECASE)
_DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "pipe": "|", "space": " "}
_OF_DELIMITED_TEXT = ("delimiter", "quotes", "skip_comments")
_OF_TEXT = ("encoding", "header_row", "skip_footer")
_GZIP, _PARQUET = b"\x1f\x8b", (b"PAR1\x15", b"PAR1\x19")
COMPRESSED = (_GZIP, *_PARQUET)
"""How the formats start that may hold far more than their size."""
_SAVE_AS = "save it as CSV, JSON, xlsx or Parquet"


@contextmanager
def open_table(path: Path, options: ReadOptions | None = None, *, name: str | None = None) -> Iterator[Table]:
    """`-` is standard input. Messages call it `name`, if that is given."""
    options = _checked(options or ReadOptions())
    with open_source(path, options, name) as (source, origin):
        yield Table(source, options, origin)


@contextmanager
def open_source(path: Path, options: ReadOptions, name: str | None = None) -> Iterator[tuple[RowSource, Origin]]:
    name = name or ("standard input" if str(path) == "-" else str(path))
    with ExitStack() as stack:
        try:
            file: IO[bytes] = sys.stdin.buffer if str(path) == "-" else stack.enter_context(path.open("rb"))
            origin = Origin(file, is_stdin=str(path) == "-")
            if not file.seekable() or file.tell():  # A pipe can be read only once.
                pipe, file = file, stack.enter_context(tempfile.TemporaryFile())
                shutil.copyfileobj(pipe, file)
                file.seek(0)
                origin.copy = file
            source = _source(name, _unpacked(name, file, stack), _checked(options), format_of(path), stack)
        except OSError as error:
            raise TableError(f"cannot read {name}: {error.strerror}") from None
        yield source, origin


def _unpacked(name: str, file: IO[bytes], stack: ExitStack) -> IO[bytes]:
    is_packed = file.read(len(_GZIP)) == _GZIP
    file.seek(0)
    if not is_packed:
        return file
    copy = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    try:
        shutil.copyfileobj(gzip.GzipFile(fileobj=file, mode="rb"), copy)
    except (EOFError, gzip.BadGzipFile, zlib.error):
        raise TableError(f"{name} is a gzip file that is damaged or cut short", "copy or compress it again") from None
    copy.seek(0)
    return copy


def _source(name: str, file: IO[bytes], options: ReadOptions, by_suffix: Format | None, stack: ExitStack) -> RowSource:
    start = file.read(16)
    for signature, what in _UNREADABLE.items():
        if start.startswith(signature):
            raise TableError(f"{name} is {what}, which cannot be read", _SAVE_AS)
    if options.format is Format.XLSX or (options.format is None and start.startswith(b"PK\x03\x04")):
        _refuse(f"{name} is a workbook", options, "encoding", *_OF_DELIMITED_TEXT)
        return Workbook(name, file, stack, options)

    _refuse(f"{name} is not a workbook", options, "sheet")
    if options.format is Format.PARQUET or (options.format is None and start.startswith(_PARQUET)):
        if not start.startswith(_PARQUET):
            raise TableError(f"{name} is not a Parquet file", "leave out --format")
        _refuse(f"{name} is a Parquet file", options, *_OF_DELIMITED_TEXT, *_OF_TEXT)
        require_frames_extra("reading Parquet")
        from escalate._tables.reading.parquet import Parquet

        return Parquet(name, file)
    text, format = Text(name, file, options.encoding), options.format or by_suffix
    with text.opened() as lines:
        opening = lines.read(4096)
    if options.format is None and _MARKUP_START.match(opening):
        raise TableError(f"{name} is HTML or XML, which cannot be read", _SAVE_AS)
    source: RowSource
    if format in (Format.JSON, Format.JSONL) or (options.format is None and _JSON_START.match(opening)):
        _refuse(f"{name} is JSON", options, "header_row", *_OF_DELIMITED_TEXT)
        source = Records(name, text, options, format)
    else:
        source = Delimited(name, text, options, format)
    source.encoding = text.encoding
    if text.note:
        source.notes["encoding"] = text.note
    return source


def _refuse(reason: str, options: ReadOptions, *names: str) -> None:
    for option in names:
        if getattr(options, option) not in (None, False):
            raise TableError(f"{reason}, so --{option.replace('_', '-')} does not apply", "leave the option out")


def _checked(options: ReadOptions) -> ReadOptions:
    delimiter = options.delimiter and _DELIMITER_NAMES.get(options.delimiter.lower(), options.delimiter)
    if delimiter is not None and (len(delimiter) != 1 or delimiter in '"\r\n'):
        raise TableError(f"--delimiter cannot be {quoted(delimiter)}", "give one character such as ';', or `tab`")
    if options.decimal_mark not in (None, *MARKS):
        raise TableError(f"--decimal-mark cannot be {quoted(str(options.decimal_mark))}", "give . or ,")
    if options.header_row is not None and options.header_row < 1:
        raise TableError("--header-row counts from 1", "a table needs a row that names its columns")
    if options.skip_footer is not None and not 0 <= options.skip_footer <= sys.maxsize:
        raise TableError("--skip-footer needs a count of rows", "give 0 to keep every row")
    if options.encoding is not None:
        try:
            "a".encode(options.encoding)
        except (LookupError, ValueError):
            hint = "give a name such as utf-8, utf-16, cp1252 or shift_jis"
            raise TableError(f"{quoted(options.encoding)} is not an encoding", hint) from None
    return replace(options, delimiter=delimiter)
