"""What a user can settle about how a table is read. None leaves a matter to the file's own evidence."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from enum import StrEnum
from pathlib import PurePath
from typing import Any

from escalate._tables.errors import TableError, quoted
from exprlang._bridge.quoting import did_you_mean


class Format(StrEnum):
    CSV = "csv"
    TSV = "tsv"
    JSON = "json"
    JSONL = "jsonl"
    XLSX = "xlsx"
    PARQUET = "parquet"


SUFFIXES = {f".{format}": format for format in Format} | {".ndjson": Format.JSONL, ".tab": Format.TSV}


def format_of(path: PurePath) -> Format | None:
    """By its name, which may end in `.gz`."""
    return SUFFIXES.get((PurePath(path.stem) if path.suffix.lower() == ".gz" else path).suffix.lower())


class DateOrder(StrEnum):
    DMY = "dmy"
    MDY = "mdy"
    YMD = "ymd"


class Quotes(StrEnum):
    """How delimited text writes a quote within a cell."""

    DOUBLE = "double"
    BACKSLASH = "backslash"
    NONE = "none"


@dataclass(frozen=True, slots=True, kw_only=True)
class ReadOptions:
    format: Format | None = None
    sheet: str | None = None
    encoding: str | None = None
    delimiter: str | None = None
    quotes: Quotes | None = None
    skip_comments: bool = False
    decimal_mark: str | None = None
    dates: DateOrder | None = None
    header_row: int | None = None
    last_header_row: int | None = None
    """For a header of several rows, of which `header_row` is the first."""
    skip_footer: int | None = None
    text: list[str] | None = None
    decimal: bool = False
    most_rows: int | None = None
    """A workbook is parsed when it is opened, and then only so far."""


_CHOICES: dict[str, type[StrEnum]] = {"format": Format, "quotes": Quotes, "dates": DateOrder}
_GIVEN = [each.name for each in fields(ReadOptions) if each.name not in ("last_header_row", "decimal", "most_rows")]


def header_rows(text: str) -> dict[str, Any]:
    found = re.fullmatch(r"\s*([-+]?\d{1,18})(?:\s*-\s*(\d{1,18}))?\s*", text)
    if not found or int(found[2] or found[1]) < int(found[1]):
        raise TableError(f"--header-row cannot be {quoted(text)}", "give a row such as 3, or rows: 1-2")
    return {"header_row": int(found[1]), "last_header_row": int(found[2] or found[1])}


def read_options(given: Mapping[str, object], spelt: Callable[[str], str]) -> ReadOptions:
    """A lookup's own, which no option parser has checked. `spelt` gives a key as its author writes it."""
    options: dict[str, Any] = {}
    for key, value in given.items():
        if key not in _GIVEN:
            known = list(map(spelt, _GIVEN))
            hint = did_you_mean(spelt(key), known) or f"choose from {', '.join(known)}"
            raise TableError(f"{quoted(spelt(key))} is not an option for reading a table", hint)
        checked = _checked(key, value, quoted(spelt(key)))
        options |= header_rows(checked) if key == "header_row" else {key: checked}
    return ReadOptions(**options)


def _checked(key: str, value: object, name: str) -> Any:
    if key == "skip_comments":
        if type(value) is not bool:
            raise TableError(f"{name} must be true or false")
        return value
    if key == "text":
        columns = value if isinstance(value, list) else [value]
        if not all(isinstance(each, str) for each in columns):
            raise TableError(f"{name} needs the names of columns")
        return columns
    if type(value) not in (str, int):
        raise TableError(f"{name} needs a value, as text or a whole number")
    text = str(value)
    if key == "skip_footer":
        if not re.fullmatch(r"\d{1,18}", text):
            raise TableError(f"{name} needs a count of rows")
        return int(text)
    if key in _CHOICES and text not in list(_CHOICES[key]):
        raise TableError(f"{name} cannot be {quoted(text)}", f"choose from {', '.join(_CHOICES[key])}")
    return _CHOICES[key](text) if key in _CHOICES else text
