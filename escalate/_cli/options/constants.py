"""Reads `--constant` and `--lookup`."""

import os
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path

from escalate._cli.options.row import read_assignment
from escalate._cli.output.messages import UsageError
from escalate._tables.definitions import Constant, Lookup, Source
from escalate._tables.errors import TableError, quoted
from escalate._tables.formulas.constants import require_plain_name
from escalate._tables.options import ReadOptions, read_options


def read_constants(assignments: Sequence[str], lookups: Sequence[str]) -> dict[str, Constant | Lookup]:
    found: dict[str, Constant | Lookup] = {}
    given: list[Constant | Lookup] = [*map(_constant, assignments), *map(_lookup, lookups)]
    for each in given:
        require_plain_name(each.source)
        if found.setdefault(each.source.text, each) is not each:
            raise UsageError(f"two constants or lookups are named {quoted(each.source.text)}", "give each its own name")
    return found


def _constant(assignment: str) -> Constant:
    (name, value), (_, exact) = (read_assignment(assignment, decimal, "--constant") for decimal in (False, True))
    return Constant(Source(name, f"constant {quoted(name)}"), value, exact)


def _lookup(assignment: str) -> Lookup:
    name, equals, rest = assignment.partition("=")
    name = name.strip()
    if not (name and equals and rest.strip()):
        hint = "write it as --lookup Customers=customers.csv"
        raise UsageError(f"--lookup needs NAME=FILE, but got {quoted(assignment)}", hint)
    source = Source(name, f"lookup {quoted(name)}")
    file, dashes, options = (rest, "", "") if os.path.exists(rest) else rest.partition(" --")
    file = file.strip() if dashes else file
    advice = f"a lookup's options follow its file: --lookup {shlex.quote(f'{name}={file} --OPTION VALUE')}"
    try:
        reading = _options(shlex.split(dashes + options))
    except (ValueError, TableError) as error:
        raise UsageError(f"{source.place}: {error}", getattr(error, "hint", None) or advice) from None
    # A shell leaves the `~` of `--lookup=C=~/c.csv` as it is.
    return Lookup(source, Path(os.path.expanduser(file)), reading, advice)


def _options(words: list[str]) -> ReadOptions:
    given: dict[str, object] = {}
    text = []
    for key, value in _pairs(iter(words)):
        if key == "text":
            text.append(value)
        given[key] = text if key == "text" else value
    return read_options(given, lambda key: f"--{key.replace('_', '-')}")


def _pairs(words: Iterator[str]) -> Iterator[tuple[str, object]]:
    for word in words:
        option, equals, attached = word.partition("=")
        if not option.startswith("--"):
            raise ValueError(f"{quoted(word)} is not an option")
        value = attached if equals else True if option == "--skip-comments" else next(words, None)
        yield option[2:].replace("-", "_"), value
