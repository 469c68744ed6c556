"""A TOML file of formulas or rules: its text, its version, and the line of each key."""

import codecs
import re
import tomllib
from bisect import bisect_left
from collections.abc import Sequence
from contextlib import suppress
from decimal import Decimal
from functools import cached_property
from pathlib import Path
from typing import Any

from escalate._tables.definitions import Key, Source
from escalate._tables.errors import TableError, quoted
from escalate._tables.options import format_of
from exprlang._bridge.quoting import did_you_mean, shorten

VERSION = 1
NAME_LISTS = ("by", "pivot", "order", "partition")
SETTINGS = ("version", "decimal", "dots", "missing", "timezone")
_MOST_BYTES = 4 << 20
_QUOTING = """write each formula in single quotes, as in net = 'price * qty', and a name with spaces in double quotes"""
_STRAY_MARKS = {
    "\u00a0\u202f": "that is a no-break space, as pasted text has: type a plain one",
    "\r": "the lines end in CR alone: save the file with LF or CRLF",
    "`": "remove the ``` lines around the text",
    "(": """put a formula's heading in quotes, as in "double(x)" = 'x * 2'""",
}


class File:
    def __init__(self, path: Path) -> None:
        self.path, self._text = path, read_text(path)
        try:
            self.content = tomllib.loads(self._text)
        except ValueError as error:
            raise TableError(f"{path} is not valid TOML: {error}", _remedy(self._text, str(error))) from None
        except RecursionError:
            raise TableError(f"{path} nests too deeply") from None
        version = self.content.get("version", VERSION)
        if type(version) is not int or version < 1:
            raise self.error(("version",), "`version` must be a whole number from 1", f"write version = {VERSION}")
        if version > VERSION:
            problem = f"the file is of version {version}, but this exprlang reads only version {VERSION}"
            raise self.error(("version",), problem, "upgrade exprlang")

    @cached_property
    def exact(self) -> dict[str, Any]:
        """The content with fractions as they were written."""
        return tomllib.loads(self._text, parse_float=Decimal)

    def at(self, key: Key) -> Any:
        return look_up(self.content, key)

    def require_known(self, key: Key, known: Sequence[str]) -> None:
        for name in self.at(key):
            if name not in known:
                hint = did_you_mean(name, known) or f"the keys here are {', '.join(known)}"
                raise self.error((*key, name), f"unknown key {quoted(name)}", hint)

    def formulas(self, key: Key, noun: str) -> dict[str, Source]:
        if (table := self.at(key)) is None:
            return {}
        if not isinstance(table, dict):
            example = "then = { discount = '0.1' }" if key[-1] == "then" else f"[{key[-1]}], then lines of name = '…'"
            raise self.error(key, f"`{key[-1]}` must be a table of names and formulas", f"write it as {example}")
        for name, value in table.items():
            if not name or name != name.strip():
                raise self.error((*key, name), "a name cannot be empty, or start or end with a space", None)
            # TOML puts every key under the heading above it, so a setting at the foot would become a formula.
            is_setting = name == "where" or (name in (*SETTINGS, *NAME_LISTS) and not isinstance(value, str))
            if is_setting and len(key) == 1:
                problem = f"`{name}` stands under [{key[0]}], where it would be the name of a formula"
                raise self.error((*key, name), problem, "move it to the top of the file, above every [heading]")
        return {name: self.formula((*key, name), f"{noun} {quoted(name)}") for name in table}

    def formula(self, key: Key, label: str) -> Source:
        value, dotted = self.at(key), ".".join(shorten(part) for part in key if isinstance(part, str))
        if not isinstance(value, str):
            hint = "put double quotes around a name with a dot" if isinstance(value, dict) else "put it in quotes"
            raise self.error(key, f"`{dotted}` must be a formula, written as text", hint)
        rule = next((key[: at + 2] for at in (0, 2) if key[at : at + 1] == ("rules",)), None)
        owner = f" of rule {quoted(self.at((*rule, 'name')))}" if rule else ""
        return Source(value, label, lambda: f"{self.place(key)}, key `{dotted}`{owner}")

    def error(self, key: Key, problem: str, hint: str | None) -> TableError:
        return TableError(f"{self.place(key)}: {problem}", hint)

    def place(self, key: Key) -> str:
        """tomllib keeps no positions, so this searches for the shortest start of the file that has the key."""
        lines = [f"{line}\n" for line in self._text.split("\n")]

        def has_key(count: int) -> bool:
            for end in range(count, len(lines)):  # A value may go on for several lines.
                with suppress(tomllib.TOMLDecodeError):
                    return look_up(tomllib.loads("".join(lines[:end])), key) is not None
            return True

        return f"{self.path}, line {bisect_left(range(len(lines)), True, key=has_key)}"


def _remedy(text: str, problem: str) -> str:
    if at := re.search(r"line (\d+), column (\d+)\)$", problem):
        line, column = text.split("\n")[int(at[1]) - 1], int(at[2]) - 1
        for marks, remedy in _STRAY_MARKS.items():
            if any(each in marks for each in line[column : column + 1]):
                return remedy
    return "a name can be given only once" if "Cannot" in problem else _QUOTING


def read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(_MOST_BYTES + 1)
    except OSError as error:
        raise TableError(f"cannot read {path}: {error.strerror}") from None
    if format_of(path):
        raise TableError(f"{path} is not a TOML file", "a file of formulas or rules goes here, and not the table")
    if len(data) > _MOST_BYTES:
        raise TableError(f"{path} is larger than {_MOST_BYTES >> 20} MiB, too large for a file of formulas")
    try:
        return data.decode("utf-16" if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise TableError(f"{path}, line {line}: this is not UTF-8 text", "save the file as UTF-8") from None


def look_up(content: Any, key: Key) -> Any:
    try:
        for part in key:
            content = content[part]
    except (LookupError, TypeError):
        return None
    return content
