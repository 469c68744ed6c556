"""Loads a rules file, or a decision table's own file."""

from collections.abc import Callable
from dataclasses import replace
from datetime import MAXYEAR, MINYEAR, date, datetime, time
from functools import partial
from pathlib import Path
from typing import Any

from escalate._tables.definitions import Formulas, Key
from escalate._tables.errors import TableError, quoted
from escalate._tables.formulas.files import RULES, SHARED_TABLES, formulas_in, named_file, read_setting
from escalate._tables.formulas.toml import SETTINGS, File, look_up
from escalate._tables.options import ReadOptions
from escalate._tables.rules.sheets import is_table, read_table
from escalate._tables.rules.sources import Case, Rules, RuleSource, StepSource, TableSource
from exprlang import LimitExceeded
from exprlang._bridge.decisions import define

_FILE_KEYS = (*SETTINGS, "fields", *RULES, "tests", *SHARED_TABLES)
_RULE_KEYS = ("name", "when", "then")
_OF_ANY_TABLE = ("policy", "priorities", "defaults")
_STEP_KEYS = {
    "table": _OF_ANY_TABLE,
    "rows": ("inputs", "outputs", "names", *_OF_ANY_TABLE),
    "fields": (),
    "rules": (),
}
"""By the key that says what kind of step it is, the others that it may have."""
_CASE_KEYS = ("name", "row", "now", "expect", "matches")


def load_rules(
    path: Path,
    usual: ReadOptions | None = None,
    *,
    or_formulas: bool = False,
    on_table: Callable[[Path], None] = lambda _: None,
) -> Rules:
    """With `or_formulas`, a formulas file is taken too, and has no steps. `on_table` hears of each table's file.

    `usual` has the decimal mark and the order of dates for tables that do not say.
    """
    usual = usual or ReadOptions()
    reading = ReadOptions(decimal_mark=usual.decimal_mark, dates=usual.dates)
    if is_table(path):
        return Rules(Formulas(), [StepSource(key=(), table=read_table(path, reading, {}))])
    file = File(path)
    if or_formulas and file.content.keys().isdisjoint(RULES):
        loaded = Rules(formulas_in(file), [])
    else:
        file.require_known((), _FILE_KEYS)
        steps = [_step(file, key, reading, on_table) for key in _entries(file, ("steps",), "step", "its table")]
        if rules := _rules(file, ("rules",)):
            steps.append(StepSource(key=(), rules=rules))
        if not steps:
            raise TableError(f"{path} has no rules", _start_each("rules", "rule", "its name, when and then"))
        loaded = Rules(Formulas(fields=file.formulas(("fields",), "field"), setting=read_setting(file)), steps)
    _cases(file, False)
    return replace(loaded, cases=partial(_cases, file))


def _start_each(heading: str, noun: str, parts: str) -> str:
    return f"start each {noun} with a line [[{heading}]], followed by {parts}"


def _entries(file: File, key: Key, noun: str, parts: str) -> list[Key]:
    entries = file.at(key) or []
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        heading = ".".join(each for each in key if isinstance(each, str))
        raise file.error(key, f"`{key[-1]}` must be a list of {noun}s", _start_each(heading, noun, parts))
    return [(*key, index) for index in range(len(entries))]


def _rules(file: File, key: Key) -> list[RuleSource]:
    rules: dict[str, RuleSource] = {}
    for each in _entries(file, key, "rule", "its name, when and then"):
        rule = _rule(file, each)
        if rules.setdefault(rule.name, rule) is not rule:
            raise file.error((*each, "name"), f"two rules are named {quoted(rule.name)}", "give each its own name")
    return list(rules.values())


def _rule(file: File, key: Key) -> RuleSource:
    file.require_known(key, _RULE_KEYS)
    name = file.at((*key, "name"))
    if not isinstance(name, str) or not name.strip():
        raise file.error(key, "a rule needs a name, as text", 'write it as name = "large order"')
    label = f"rule {quoted(name)}"
    if "when" not in file.at(key):
        raise file.error(key, f"{label} needs a condition", "add when = '…', or when = 'True' to match every row")
    return RuleSource(name, file.formula((*key, "when"), label), file.formulas((*key, "then"), f"{label}, output"))


def _name(file: File, key: Key) -> str | None:
    name = file.at((*key, "name"))
    if name is not None and (not isinstance(name, str) or not name.strip()):
        raise file.error((*key, "name"), "`name` must be text", 'write it as name = "discounts"')
    return name


def _step(file: File, key: Key, usual: ReadOptions, on_table: Callable[[Path], None]) -> StepSource:
    entry = file.at(key)
    file.require_known(key, ("name", *_STEP_KEYS, *_STEP_KEYS["rows"]))
    if len(kinds := [each for each in _STEP_KEYS if entry.get(each) not in (None, [], {})]) != 1:
        hint = 'give it table = "rates.csv"; or inputs, outputs and rows; or fields; or [[steps.rules]]'
        raise file.error(key, f"a step needs {'only ' * bool(kinds)}one table, set of fields or list of rules", hint)
    (kind,), name = kinds, _name(file, key)
    for stray in entry.keys() - {"name", kind, *_STEP_KEYS[kind]}:
        raise file.error((*key, stray), f"{quoted(stray)} does not apply to a step with `{kind}`", "leave it out")
    if kind == "fields":
        return StepSource(key=key, name=name, fields=file.formulas((*key, "fields"), "field"))
    if kind == "rules":
        return StepSource(key=key, name=name, rules=_rules(file, (*key, "rules")))
    given = {each: _with_blanks(entry[each]) for each in _STEP_KEYS[kind] if entry.get(each, {}) != {}}
    if kind == "table":
        path, own = named_file(file, (*key, "table"), "a step's table")
        on_table(path)
        options = replace(own, decimal_mark=own.decimal_mark or usual.decimal_mark, dates=own.dates or usual.dates)
        try:
            table = read_table(path, options, given | {"name": name or path.stem})
        except TableError as error:
            raise file.error((*key, "table"), str(error), error.hint) from None
    else:
        try:
            unless_given: dict[str, Any] = {"inputs": [], "outputs": [], "name": name or f"step {int(key[-1]) + 1}"}
            definition = define(rows=_with_blanks(entry["rows"]), **unless_given | given)
        except (TypeError, ValueError) as error:
            raise file.error(key, str(error), None) from None
        except LimitExceeded as error:
            raise file.error(key, error.message, error.hint) from None
        table = TableSource(definition, partial(file.place, key))
    return StepSource(key=key, name=table.definition.name, table=table)


def _cases(file: File, decimal: bool) -> list[Case]:
    cases = []
    for number, key in enumerate(_entries(file, ("tests",), "test", "its row and what to expect"), 1):
        file.require_known(key, _CASE_KEYS)
        entry = look_up(file.exact if decimal else file.content, key)
        for each in ("row", "expect"):
            if not isinstance(entry.get(each, {}), dict):
                raise file.error((*key, each), f"`{each}` must be a table", f"write it as {each} = {{ total = 120 }}")
        if "matches" in entry and (
            type(entry["matches"]) is not list or not all(type(e) is str for e in entry["matches"])
        ):
            raise file.error((*key, "matches"), "`matches` must be a list of names", 'write matches = ["large order"]')
        if not entry.get("expect") and "matches" not in entry:
            raise file.error(key, "a test needs something to expect", "add a line such as expect = { discount = 0.1 }")
        if type(now := entry.get("now")) is date:
            now = datetime.combine(now, time())
        if now is not None and not (isinstance(now, datetime) and MINYEAR < now.year < MAXYEAR):
            raise file.error(
                (*key, "now"), "`now` must be a date or a time", "write now = 2026-01-31T09:00:00, without quotes"
            )
        row, expect = (_with_blanks(entry.get(each, {})) or {} for each in ("row", "expect"))
        cases.append(
            Case(_name(file, key) or f"test {number}", partial(file.place, key), row, now, expect, entry.get("matches"))
        )
    return cases


def _with_blanks(value: Any) -> Any:
    """TOML has no null, so `{}` stands for one."""
    if isinstance(value, dict):
        return {key: _with_blanks(each) for key, each in value.items()} or None
    return list(map(_with_blanks, value)) if isinstance(value, list) else value
