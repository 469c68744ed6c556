"""The formula and the one row that `eval` and `explain` take."""

import re
from contextlib import suppress
from datetime import date, datetime
from decimal import Decimal
from typing import Annotated

import typer

from escalate._cli.output.messages import UsageError
from escalate._json.tagged import from_json
from escalate._tables.errors import quoted
from escalate._tables.reading.dates import UNORDERED
from escalate._tables.reading.forms import Kind, form_of_text
from escalate._tables.reading.numbers import read_number
from escalate._tables.reading.tally import DATES

_ISO = re.compile(r"\d{4}-\d\d-\d\d(?P<time>[T ]\d\d:.*)?")

FormulaArgument = Annotated[str, typer.Argument(metavar="FORMULA", help="The formula, quoted for the shell.")]
SetOption = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="NAME=VALUE", help="A field: a number, date, boolean, text or JSON. Repeatable."),
]
RowOption = Annotated[str | None, typer.Option("--row", metavar="JSON", help="Fields as a JSON object.")]


def read_fields(row: str | None, assignments: list[str] | None, *, decimal: bool) -> dict[str, object]:
    fields = {} if row is None else _read_row(row)
    fields.update(read_assignment(assignment, decimal, "--set") for assignment in assignments or [])
    return fields


def _read_row(text: str) -> dict[str, object]:
    hint = """write it as --row '{"price": 2.5}'"""
    row = _read_json(text, "--row", hint)
    if not isinstance(row, dict) or not all(isinstance(name, str) for name in row):
        raise UsageError("--row must be a JSON object", hint)
    return row


def read_assignment(assignment: str, decimal: bool, option: str) -> tuple[str, object]:
    name, equals, text = assignment.partition("=")
    name = name.strip()
    if not equals or not name:
        raise UsageError(f"{option} needs NAME=VALUE, but got {quoted(assignment)}", f"write it as {option} price=2.5")
    as_text = f"""for text, add double quotes: {option} '{name}="…"'"""
    if text.startswith(("[", "{", '"')) or text == "null":
        return name, _read_json(text, f"the value of {quoted(name)}", as_text)
    try:
        return name, _read_cell(text, decimal)
    except ValueError as error:
        hint = f"write numbers as 1234.5 and dates as 2026-12-31; {as_text}"
        raise UsageError(f"{quoted(text)}, the value of {quoted(name)}, is {error}", hint) from None


def _read_cell(cell: str, decimal: bool) -> object:
    """As a table's cell, but with no column to settle what `1,234` or `03/04/2026` means, only plain forms will do."""
    text = cell.strip()
    form = form_of_text(text)
    if form.kind is Kind.FLOAT or (form.kind is Kind.CODE and text.isdigit() and text[0] != "0"):
        number = read_number(text, ".")
        if number is None or number.plain != text.removeprefix("+"):
            raise ValueError("a formatted number")
        return (int if number.is_whole else Decimal if decimal else float)(number.plain)
    if iso := _ISO.fullmatch(text):
        with suppress(ValueError):
            return (datetime if iso["time"] else date).fromisoformat(text)
    if iso or form.kind in DATES or UNORDERED.fullmatch(text):
        raise ValueError("a date that is not a valid ISO date")
    return {"": None, "true": True, "false": False}.get(text.lower(), cell)


def _read_json(text: str, subject: str, hint: str) -> object:
    try:
        return from_json(text)
    except ValueError as error:
        raise UsageError(f"{subject} is not valid JSON: {error}", hint) from None
