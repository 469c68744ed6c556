"""The function reference, from the registries. `python -m exprlang._library.reference` prints docs/functions.md."""

import inspect
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from exprlang._library import sheet
from exprlang._library.python import FAMILIES, FUNCTIONS

_INTRODUCTION = """\
# Functions

Every function of the [Python syntax](#python-syntax), which has them in the sandbox too, and of the
[spreadsheet syntax](#spreadsheet-syntax). `exprlang functions [NAME]` shows the same. Results are written as Python
values. This page is made from the registry by `make docs`, and its examples run as tests.
"""


class Entry(NamedTuple):
    name: str
    syntax: str
    family: str
    remark: str
    """What holds for the whole family."""
    usage: str
    description: str
    examples: list[tuple[str, str]]


def catalogue() -> list[Entry]:
    entries = []
    for syntax, families, table in (
        ("Python", FAMILIES, FUNCTIONS),
        ("spreadsheet", sheet.FAMILIES, sheet.SHEET_FUNCTIONS),
    ):
        for module in families:
            family, _, remark = " ".join((inspect.getdoc(module) or "").split()).partition(".")
            entries += [
                Entry(each.name, syntax, family, remark.strip(), each.usage, each.description, each.examples)
                for each in table.values()
                if each.body.__module__ == module.__name__
            ]
    return entries


def page() -> str:
    return "\n".join([_INTRODUCTION, *_lines()])


def _lines() -> Iterator[str]:
    for syntax, of_syntax in groupby(catalogue(), key=lambda each: each.syntax):
        yield f"## {syntax.capitalize()} syntax\n"
        for (family, remark), entries in groupby(of_syntax, key=lambda each: (each.family, each.remark)):
            yield f"### {family}\n" + f"\n{remark}\n" * bool(remark)
            yield "| Function | Result | Example |\n|---|---|---|"
            yield from map(_row, entries)
            yield ""


def _row(entry: Entry) -> str:
    examples = "<br>".join(f"`{source}` → `{result}`" for source, result in entry.examples)
    return (
        "| " + " | ".join(cell.replace("|", "\\|") for cell in (f"`{entry.usage}`", entry.description, examples)) + " |"
    )


if __name__ == "__main__":
    print(page(), end="")
