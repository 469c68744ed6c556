"""Prints docs/functions.md, for `make docs`."""

from collections.abc import Iterator
from itertools import groupby

from exprlang._library.reference import Entry, catalogue

_INTRODUCTION = """\
# Functions

Every function of the [Python syntax](#python-syntax), which has them in the sandbox too, and of the
[spreadsheet syntax](#spreadsheet-syntax). `exprlang functions [NAME]` shows the same. Results are written as Python
values. This page is made from the registry by `make docs`, and its examples run as tests.
"""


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
