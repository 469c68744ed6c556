"""The options that settle how a table is read. Messages name them all, so a command that reads one takes them all."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated

import typer

from escalate._tables.options import DateOrder, Format, Quotes, ReadOptions, header_rows

TableArgument = Annotated[
    Path,
    typer.Argument(
        metavar="TABLE", help="A CSV, TSV, JSON, JSON Lines, xlsx, Parquet or .gz file; - is standard input."
    ),
]


def _option(name: str, metavar: str | None, help: str) -> object:
    return typer.Option(name, metavar=metavar, help=help, rich_help_panel="Reading the table", show_default=False)


@dataclass(frozen=True)
class Reading:
    format: Annotated[
        Format | None, _option("--format", "FORMAT", "The input's: csv, tsv, json, jsonl, xlsx or parquet.")
    ] = None
    sheet: Annotated[str | None, _option("--sheet", "NAME", "The workbook's sheet, by name or number.")] = None
    encoding: Annotated[str | None, _option("--encoding", "NAME", "The text encoding, such as cp1252.")] = None
    delimiter: Annotated[str | None, _option("--delimiter", "CHARACTER", "What separates cells, or `tab`.")] = None
    quotes: Annotated[
        Quotes | None, _option("--quotes", "double|backslash|none", "How a quote inside a cell is written.")
    ] = None
    skip_comments: Annotated[bool, _option("--skip-comments", None, "Leave out the lines that start with #.")] = False
    decimal_mark: Annotated[str | None, _option("--decimal-mark", ".|,", "What comes before a number's fraction.")] = (
        None
    )
    dates: Annotated[DateOrder | None, _option("--dates", "dmy|mdy|ymd", "The order in dates such as 03/04/2026.")] = (
        None
    )
    header_row: Annotated[
        str | None, _option("--header-row", "N|N-M", "The row that names the columns, from 1, or the rows.")
    ] = None
    skip_footer: Annotated[int | None, _option("--skip-footer", "N", "Leave out the last N rows, such as totals.")] = (
        None
    )
    text: Annotated[list[str] | None, _option("--text", "COLUMN", "Read this column as text. Repeatable.")] = None

    def options(self, *, decimal: bool) -> ReadOptions:
        rows = {} if self.header_row is None else header_rows(self.header_row)
        return ReadOptions(**asdict(self) | rows, decimal=decimal)
