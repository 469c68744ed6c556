"""Loads formulas files, and the settings that rules files share with them. A key that means nothing is an error."""

from functools import partial
from pathlib import Path
from typing import Any

from escalate._tables.definitions import Constant, Formulas, Key, Lookup, Missing, Setting, Source
from escalate._tables.errors import TableError, quoted
from escalate._tables.formulas.constants import name_in, require_plain_name
from escalate._tables.formulas.toml import NAME_LISTS, SETTINGS, File
from escalate._tables.formulas.zones import require_zone
from escalate._tables.options import ReadOptions, read_options
from exprlang import Environment

SHARED_TABLES = {"constants": "VAT = 0.19", "lookups": 'Rates = "rates.csv"', "formulas": "\"double(x)\" = 'x * 2'"}
RULES = ("steps", "rules")
"""The keys that make a file a rules file."""
_FORMULAS_KEYS = (*SETTINGS, "where", *NAME_LISTS, "fields", "totals", "derive", "windows", "tests", *SHARED_TABLES)


def load_formulas(path: Path) -> Formulas:
    return formulas_in(File(path))


def formulas_in(file: File) -> Formulas:
    for key in file.content.keys() & RULES:
        raise file.error((key,), "this is a rules file", "run it with `exprlang rules FILE TABLE`")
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
        setting=read_setting(file),
    )


def _is_on(file: File, key: str) -> bool:
    if not isinstance(value := file.content.get(key, False), bool):
        raise file.error((key,), f"`{key}` must be true or false", f"write {key} = true, without quotes")
    return value


def _names(file: File, key: str) -> list[Source]:
    given = file.content.get(key, [])
    names = [given] if isinstance(given, str) else given
    if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
        raise file.error((key,), f"`{key}` must be a list of names", f'write it as {key} = ["region", "month"]')
    return [Source(name, f"`{key}`", lambda: f"{file.place((key,))}, key `{key}`") for name in names]


def read_setting(file: File) -> Setting:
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


def _shared_table(file: File, key: str) -> dict[str, Any]:
    table = file.content.get(key, {})
    if not isinstance(table, dict):
        raise file.error((key,), f"`{key}` must be a table", f"write [{key}], then lines such as {SHARED_TABLES[key]}")
    for name in table:
        if name in (*SETTINGS, "where", *NAME_LISTS):
            problem = f"`{name}` stands under [{key}], where it would be no setting"
            raise file.error((key, name), problem, "move it above every [heading], or choose another name")
    return table


def _constants(file: File) -> dict[str, Constant | Lookup]:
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


def _lookup(file: File, source: Source) -> Lookup:
    path, reading = named_file(file, ("lookups", source.text), source.label)
    example = f'{source.text} = {{ file = "…", dates = "dmy" }}'
    return Lookup(source, path, reading, f"a lookup's options are keys, as in {example}")


def named_file(file: File, key: Key, label: str) -> tuple[Path, ReadOptions]:
    """Another file, given by its name or as a table of `file` and options."""
    options = dict(given) if isinstance(given := file.at(key), dict) else {"file": given}
    name = options.pop("file", None)
    if not isinstance(name, str) or not name.strip() or "\0" in name:
        hint = f'write {key[-1]} = "rates.csv", or {key[-1]} = {{ file = "…", dates = "dmy" }}'
        raise file.error(key, f"{label} needs a file's name", hint)
    try:
        reading = read_options(options, str)
    except TableError as error:
        raise file.error(key, f"{label}: {error}", error.hint) from None
    path = file.path.parent / name
    return path.absolute() if str(path) == "-" else path, reading


def _named(file: File) -> dict[str, Source]:
    found: dict[str, Source] = {}
    names = set()
    for heading in _shared_table(file, "formulas"):
        key, name = ("formulas", heading), name_in(heading)
        try:
            Environment(formulas={heading: "0"})
        except ValueError as error:
            raise file.error(key, str(error), f"write it as {SHARED_TABLES['formulas']}") from None
        if name in names:
            raise file.error(key, f"two formulas are named {quoted(name)}", "give each its own name")
        names.add(name)
        found[heading] = file.formula(key, f"formula {quoted(name)}")
    return found
