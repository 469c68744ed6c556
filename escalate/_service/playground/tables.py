"""Reads a pasted or dropped table as `exprlang run` would, and hands its first rows back. Nothing is kept."""

import base64
import io
import json
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path, PurePath
from typing import Annotated, Any, Literal

from pydantic import Field

from escalate._service.bodies import Body, invalid, parse
from escalate._service.errors import RequestError
from escalate._service.playground.schemas import object_of, schema_of
from escalate._service.settings import Settings
from escalate._tables.errors import TableError
from escalate._tables.options import SUFFIXES, DateOrder, ReadOptions
from escalate._tables.reading import Survey, Table, open_table
from escalate._tables.reading.opening import COMPRESSED
from escalate._tables.reading.verdicts import text_option
from exprlang import FormulaError, Limits
from exprlang._bridge.json import codec
from exprlang._bridge.values import Failed

MOST_ROWS = 500
MOST_COLUMNS = 200

_MIB = 1024 * 1024
_FILE_BYTES = 2 * _MIB
_UNPACKED_BYTES = 16 * _MIB
_ROWS_BYTES = _MIB  # The page sends the rows again with each edit.
_MOST_CELLS = 20_000  # More would make the page slow to lay out.
_MOST_DOUBTS = 8  # Each costs a pass over the file.
_SMALLER = "try the formula on a part of the table, then give the whole to `exprlang run`"

_Setting = Annotated[str, Field(max_length=200)]


class Options(Body):
    dates: Literal["dmy", "mdy", "ymd"] | None = None
    decimal_mark: _Setting | None = None
    delimiter: _Setting | None = None
    encoding: _Setting | None = None
    sheet: _Setting | None = None
    header_row: Annotated[int, Field(le=_FILE_BYTES)] | None = None
    skip_footer: Annotated[int, Field(le=_FILE_BYTES)] | None = None
    text: Annotated[list[str], Field(max_length=MOST_COLUMNS, fail_fast=True)] | None = None


class TableRequest(Body):
    name: Annotated[str, Field(min_length=1, max_length=255)]
    """For messages, and for the format that its suffix names. It is never opened."""
    content: str
    """Base64."""
    decimal: bool = False
    options: Options = Options()


def most_file_bytes(settings: Settings) -> int:
    return min(_FILE_BYTES, settings.max_body_bytes * 2 // 3)  # Base64 adds a third.


def read(body: bytes, settings: Settings) -> str:
    asked = TableRequest.of(parse(body))
    content = _content(asked, most_file_bytes(settings))
    if content.startswith(COMPRESSED):  # The limit on its size would bound nothing.
        raise RequestError(422, "bad-table", f"{asked.name} is gzip or Parquet", "save it as CSV, JSON or xlsx")
    dates = DateOrder(asked.options.dates) if asked.options.dates else None
    options = ReadOptions(**asked.options.model_dump(exclude={"dates"}), dates=dates, decimal=asked.decimal)
    suffix = PurePath(asked.name).suffix.lower()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table" + (suffix if suffix in SUFFIXES else ""))
        path.write_bytes(content)
        try:
            with open_table(path, options) as table:
                described = _describe(table, settings)
        except TableError as error:
            raise RequestError(422, "bad-table", str(error).replace(str(path), asked.name), error.hint) from None
    described["notes"] = [note.replace(str(path), asked.name) for note in described["notes"]]
    return json.dumps(described)


def _content(asked: TableRequest, most: int) -> bytes:
    try:
        content = base64.b64decode(asked.content, validate=True)
    except ValueError:
        raise invalid("content: should be base64") from None
    if len(content) > most:
        raise RequestError(413, "too-large", f"{asked.name} is larger than {most:,} bytes", _SMALLER)
    unpacked = 0
    # The reader words what is wrong with a damaged archive.
    with suppress(zipfile.BadZipFile, ValueError, NotImplementedError), zipfile.ZipFile(io.BytesIO(content)) as archive:
        unpacked = sum(part.file_size for part in archive.infolist())
    if unpacked > _UNPACKED_BYTES:
        raise RequestError(413, "too-large", f"{asked.name} unpacks to more than {_UNPACKED_BYTES:,} bytes", _SMALLER)
    return content


def _describe(table: Table, settings: Settings) -> dict[str, Any]:
    if len(table.columns) > MOST_COLUMNS:
        raise TableError(f"the table has more than {MOST_COLUMNS} columns", _SMALLER)
    columns = [name for name in table.columns if name]
    survey, notes = _survey(table, columns)
    if len(columns) < len(table.columns):
        notes.append("columns without a name are left out")
    room = min(_ROWS_BYTES, settings.max_body_bytes // 2)
    rows: list[dict[str, Any]] = []
    held: dict[str, list[object]] = {name: [] for name in columns}
    most = min(MOST_ROWS, settings.max_rows, _MOST_CELLS // max(1, len(columns)))
    for number, cells, values in islice(_rows(table, survey), most):
        good = {name: value for name, value in values.items() if not isinstance(value, Failed)}
        line = _encode(good, number, settings.ceilings.limits)
        if (room := room - len(line)) < 0:
            if not rows:
                raise TableError(f"row {number} is too large for the playground", _SMALLER)
            break
        strays = [
            {"column": name, "text": str(cells[table.columns.index(name)]), "message": value.error.message}
            for name, value in values.items()
            if isinstance(value, Failed)
        ]
        # As text, since JavaScript would turn 2.0 into 2 and round a long integer.
        rows.append({"number": number, "json": line.decode(), "strays": strays})
        for name, value in good.items():
            held[name].append(value)
    if len(rows) < survey.rows:
        notes.append(f"only the first {len(rows):,} of {survey.rows:,} rows are used; `exprlang run` takes them all")
    fields = object_of({name: schema_of(values) for name, values in held.items()}, columns)
    return {"columns": columns, "fields": fields, "rows": rows, "notes": notes}


def _survey(table: Table, columns: list[str]) -> tuple[Survey, list[str]]:
    """No formula is known yet, so an ambiguous column is text with a note, where `exprlang run` would stop."""
    doubts: dict[str, str] = {}
    while True:
        needed = [name for name in columns if name not in doubts]
        try:
            survey = table.survey(needed=needed, wanted=columns)
        except TableError as error:
            doubtful = next((name for name in needed if (error.hint or "").endswith(text_option(name))), None)
            if doubtful is None or len(doubts) == _MOST_DOUBTS:
                raise
            doubts[doubtful] = f"{error}. It is text for now; {error.hint}"
        else:
            return survey, [*doubts.values(), *survey.cautions]


def _rows(table: Table, survey: Survey) -> Iterator[tuple[int, list[Any], dict[str, object]]]:
    for block in table.blocks(survey):
        yield from zip(block.numbers, block.cells, block.values, strict=True)


def _encode(row: dict[str, object], number: int, limits: Limits) -> bytes:
    try:
        return codec.dumps(row, limits)
    except FormulaError as error:
        raise TableError(f"row {number}: {error.message}", error.hint) from None
    except codec.TooLarge:
        raise TableError(f"row {number} is too large for the playground", _SMALLER) from None
