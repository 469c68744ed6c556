"""The function reference, from the registries."""

import inspect
import re
from typing import NamedTuple

from exprlang._library import sheet
from exprlang._library.python import FAMILIES, FUNCTIONS

KEYWORDS = re.compile(r"^\s*Keywords: (.*)", re.MULTILINE)
"""A docstring's line of other words that people search for the function by."""


class Entry(NamedTuple):
    name: str
    syntax: str
    family: str
    remark: str
    """What holds for the whole family."""
    usage: str
    description: str
    examples: list[tuple[str, str]]
    keywords: tuple[str, ...]


def keywords_in(docstring: object) -> tuple[str, ...]:
    lines = KEYWORDS.findall(docstring) if isinstance(docstring, str) else ()
    return tuple(filter(None, (word.strip().lower() for line in lines for word in line.split(","))))


def catalogue() -> list[Entry]:
    entries = []
    for syntax, families, table in (
        ("Python", FAMILIES, FUNCTIONS),
        ("spreadsheet", sheet.families(), sheet.SHEET_FUNCTIONS),
    ):
        for module in families:
            family, _, remark = " ".join((inspect.getdoc(module) or "").split()).partition(".")
            entries += [
                Entry(
                    each.name,
                    syntax,
                    family,
                    remark.strip(),
                    each.usage,
                    each.description,
                    each.examples,
                    keywords_in(each.body.__doc__),
                )
                for each in table.values()
                if each.body.__module__ == module.__name__
            ]
    return entries
