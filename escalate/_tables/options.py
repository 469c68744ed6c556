"""What a user can settle about how a table is read. None leaves a matter to the file's own evidence."""

from dataclasses import dataclass
from enum import StrEnum


class Format(StrEnum):
    CSV = "csv"
    TSV = "tsv"
    JSON = "json"
    JSONL = "jsonl"
    XLSX = "xlsx"


SUFFIXES = {f".{format}": format for format in Format} | {".ndjson": Format.JSONL, ".tab": Format.TSV}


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
