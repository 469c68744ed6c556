"""Prints docs/functions.md, for `make docs`."""

from collections.abc import Iterator
from itertools import groupby

from exprlang._backends.columns.rules import is_native
from exprlang._backends.sql.rules import has_rule
from exprlang._library.python import FUNCTIONS
from exprlang._library.reference import Entry, catalogue
from exprlang._library.sheet import SHEET_FUNCTIONS

_INTRODUCTION = """\
# Functions

Every function of the [Python syntax](#python-syntax), which has them in the sandbox too, and of the
[spreadsheet syntax](#spreadsheet-syntax). `exprlang functions [NAME]` shows the same. Results are written as Python
values. A native function has a rule for [dataframes](dataframes.md#what-runs-natively). One that is marked SQL
[translates](databases.md#what-translates) for PostgreSQL and DuckDB, for its usual arguments. This page is made from
the registry and those rules by `make docs`, and its examples run as tests.
"""


def page() -> str:
    return "\n".join([_INTRODUCTION, *_lines()])


def _lines() -> Iterator[str]:
    for syntax, of_syntax in groupby(catalogue(), key=lambda each: each.syntax):
        yield f"## {syntax.capitalize()} syntax\n"
        for (family, remark), entries in groupby(of_syntax, key=lambda each: (each.family, each.remark)):
            yield f"### {family}\n" + f"\n{remark}\n" * bool(remark)
            yield "| Function | Result | Example | Native | SQL |\n|---|---|---|---|---|"
            yield from map(_row, entries)
            yield ""


def _row(entry: Entry) -> str:
    examples = "<br>".join(f"`{source}` → `{result}`" for source, result in entry.examples)
    function = (FUNCTIONS if entry.syntax == "Python" else SHEET_FUNCTIONS)[entry.name]
    cells = f"`{entry.usage}`", entry.description, examples, "✓" * is_native(function), "✓" * has_rule(function)
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


if __name__ == "__main__":
    print(page(), end="")
