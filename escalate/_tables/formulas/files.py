"""Loads formulas files and rules files. Both are TOML, and a key that means nothing is an error."""

import codecs
import re
import tomllib
from bisect import bisect_left
from collections.abc import Sequence
from contextlib import suppress
from decimal import Decimal
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from escalate._tables.definitions import Constant, Formulas, Lookup, Missing, Rules, RuleSource, Setting, Source
from escalate._tables.errors import TableError, quoted
from escalate._tables.formulas.constants import require_plain_name
from escalate._tables.formulas.zones import require_zone
from escalate._tables.options import read_options
from exprlang import Environment
from exprlang._bridge.quoting import did_you_mean, shorten

VERSION = 1
_MOST_BYTES = 4 << 20
NAME_LISTS = ("by", "pivot", "order", "partition")
_SETTINGS = ("version", "decimal", "dots", "missing", "timezone")
_SHARED_TABLES = {"constants": "VAT = 0.19", "lookups": 'Rates = "rates.csv"', "formulas": "\"double(x)\" = 'x * 2'"}
_FORMULAS_KEYS = (*_SETTINGS, "where", *NAME_LISTS, "fields", "totals", "derive", "windows", *_SHARED_TABLES)
_RULES_KEYS = (*_SETTINGS, "fields", "rules", *_SHARED_TABLES)
_RULE_KEYS = ("name", "when", "then")
_QUOTING = """write each formula in single quotes, as in net = 'price * qty', and a name with spaces in double quotes"""
_STRAY_MARKS = {
    "\u00a0\u202f": "that is a no-break space, as pasted text has: type a plain one",
    "\r": "the lines end in CR alone: save the file with LF or CRLF",
    "`": "remove the ``` lines around the text",
    "(": """put a formula's heading in quotes, as in "double(x)" = 'x * 2'""",
}

Key = tuple[str | int, ...]


def load_formulas(path: Path) -> Formulas:
    file = _File(path)
    if "rules" in file.content:
        raise file.error(("rules",), "this is a rules file", "run it with `exprlang rules FILE TABLE`")
    file.require_known((), _FORMULAS_KEYS)
    return Formulas(
        fields=file.formulas(("fields",), "field"),
        totals=file.formulas(("totals",), "total"),
        derive=file.formulas(("derive",), "field"),
        where=[file.formula(("where",), "`where`")] if "where" in file.content else [],
        windows=file.formulas(("windows",), "window"),
        by=_names(file, "by"),
        pivot=_names(file, "pivot"),
        order=_names(file, "order"),
        partition=_names(file, "partition"),
        setting=_setting(file),
    )


def load_rules(path: Path) -> Rules:
    file = _File(path)
    file.require_known((), _RULES_KEYS)
    entries = file.at(("rules",))
    hint = "start each rule with a line [[rules]], followed by its name, when and then"
    if not entries:
        raise TableError(f"{path} has no rules", hint)
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        raise file.error(("rules",), "`rules` must be a list of rules", hint)
    rules: dict[str, RuleSource] = {}
    for index in range(len(entries)):
        rule = _rule(file, ("rules", index))
        if rules.setdefault(rule.name, rule) is not rule:
            problem = f"two rules are named {quoted(rule.name)}"
            raise file.error(("rules", index, "name"), problem, "give each its own name")
    fields = file.formulas(("fields",), "field")
    return Rules(Formulas(fields=fields, setting=_setting(file)), list(rules.values()))


def _rule(file: "_File", key: Key) -> RuleSource:
    file.require_known(key, _RULE_KEYS)
    name = file.at((*key, "name"))
    if not isinstance(name, str) or not name.strip():
        raise file.error(key, "a rule needs a name, as text", 'write it as name = "large order"')
    label = f"rule {quoted(name)}"
    if "when" not in file.at(key):
        raise file.error(key, f"{label} needs a condition", "add when = '…', or when = 'True' to match every row")
    return RuleSource(name, file.formula((*key, "when"), label), file.formulas((*key, "then"), f"{label}, output"))


def _is_on(file: "_File", key: str) -> bool:
    if not isinstance(value := file.content.get(key, False), bool):
        raise file.error((key,), f"`{key}` must be true or false", f"write {key} = true, without quotes")
    return value


def _names(file: "_File", key: str) -> list[Source]:
    given = file.content.get(key, [])
    names = [given] if isinstance(given, str) else given
    if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
        raise file.error((key,), f"`{key}` must be a list of names", f'write it as {key} = ["region", "month"]')
    return [Source(name, f"`{key}`", lambda: f"{file.place((key,))}, key `{key}`") for name in names]


def _setting(file: "_File") -> Setting:
    missing, timezone = file.content.get("missing"), file.content.get("timezone")
    if missing not in (None, *Missing):
        raise file.error(("missing",), '`missing` must be "error" or "none"', 'write missing = "none"')
    if timezone is not None:
        if not isinstance(timezone, str):
            raise file.error(("timezone",), "`timezone` must be a zone's name", 'write timezone = "Europe/Berlin"')
        try:
            require_zone(timezone)
        except TableError as error:
            raise file.error(("timezone",), str(error), error.hint) from None
    return Setting(
        decimal=_is_on(file, "decimal"),
        dots=_is_on(file, "dots"),
        missing=Missing(missing) if missing else None,
        timezone=timezone,
        constants=_constants(file),
        named=_named(file),
    )


def _shared_table(file: "_File", key: str) -> dict[str, Any]:
    table = file.content.get(key, {})
    if not isinstance(table, dict):
        raise file.error((key,), f"`{key}` must be a table", f"write [{key}], then lines such as {_SHARED_TABLES[key]}")
    for name in table:
        if name in (*_SETTINGS, "where", *NAME_LISTS):
            problem = f"`{name}` stands under [{key}], where it would be no setting"
            raise file.error((key, name), problem, "move it above every [heading], or choose another name")
    return table


def _constants(file: "_File") -> dict[str, Constant | Lookup]:
    found: dict[str, Constant | Lookup] = {}
    for table in ("constants", "lookups"):
        for name, value in _shared_table(file, table).items():
            source = Source(name, f"{table[:-1]} {quoted(name)}", partial(file.place, (table, name)))
            require_plain_name(source)
            if name in found:
                raise file.error((table, name), f"a constant is already named {quoted(name)}", "rename one of them")
            is_lookup = table == "lookups"
            found[name] = _lookup(file, source) if is_lookup else Constant(source, value, file.exact[table][name])
    return found


def _lookup(file: "_File", source: Source) -> Lookup:
    key = ("lookups", source.text)
    options = dict(given) if isinstance(given := file.at(key), dict) else {"file": given}
    name = options.pop("file", None)
    example = f'{source.text} = {{ file = "…", dates = "dmy" }}'
    if not isinstance(name, str) or not name.strip() or "\0" in name:
        raise file.error(key, f"{source.label} needs a file's name", f'write {source.text} = "rates.csv", or {example}')
    try:
        reading = read_options(options, str)
    except TableError as error:
        raise file.error(key, f"{source.label}: {error}", error.hint) from None
    path = file.path.parent / name
    advice = f"a lookup's options are keys, as in {example}"
    return Lookup(source, path.absolute() if str(path) == "-" else path, reading, advice)


def _named(file: "_File") -> dict[str, Source]:
    found: dict[str, Source] = {}
    names = set()
    for heading in _shared_table(file, "formulas"):
        key, name = ("formulas", heading), heading.partition("(")[0].strip()
        try:
            Environment(formulas={heading: "0"})
        except ValueError as error:
            raise file.error(key, str(error), f"write it as {_SHARED_TABLES['formulas']}") from None
        if name in names:
            raise file.error(key, f"two formulas are named {quoted(name)}", "give each its own name")
        names.add(name)
        found[heading] = file.formula(key, f"formula {quoted(name)}")
    return found


class _File:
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
            is_setting = name == "where" or (name in (*_SETTINGS, *NAME_LISTS) and not isinstance(value, str))
            if is_setting and len(key) == 1:
                problem = f"`{name}` stands under [{key[0]}], where it would be the name of a formula"
                raise self.error((*key, name), problem, "move it to the top of the file, above every [heading]")
        return {name: self.formula((*key, name), f"{noun} {quoted(name)}") for name in table}

    def formula(self, key: Key, label: str) -> Source:
        value, dotted = self.at(key), ".".join(shorten(part) for part in key if isinstance(part, str))
        if not isinstance(value, str):
            hint = "put double quotes around a name with a dot" if isinstance(value, dict) else "put it in quotes"
            raise self.error(key, f"`{dotted}` must be a formula, written as text", hint)
        owner = f" of rule {quoted(self.at((*key[:2], 'name')))}" if key[0] == "rules" else ""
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
    if path.suffix.lower() in (".csv", ".tsv", ".json", ".jsonl", ".xlsx"):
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
    except LookupError:
        return None
    return content
