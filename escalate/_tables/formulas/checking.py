"""Finds every mistake in a file's formulas, where the commands that run one stop at the first."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from escalate._tables.definitions import (
    BadFormula,
    Formulas,
    Key,
    Setting,
    Source,
    ordering_of,
    texts,
    unlabelled,
)
from escalate._tables.errors import quoted
from escalate._tables.formulas.constants import with_constants
from escalate._tables.formulas.inputs import fields_read
from escalate._tables.formulas.levels import split_report
from escalate._tables.formulas.toml import NAME_LISTS
from exprlang import Analysis, Diagnostic, FieldSet, FormulaError, InvalidFormula, Summary
from exprlang._bridge.formulas import Evaluator
from exprlang._bridge.quoting import did_you_mean
from exprlang._bridge.sets import Dependencies, Reads, analyse_condition, cycle_error, field_label
from exprlang._bridge.types import ANY

_MOST_MISTAKES = 100
_UNKNOWN = "=NA()"  # Stands for a formula with a mistake, and has no type that could make another.


@dataclass(slots=True)
class Entry:
    source: Source
    analysis: Analysis

    def add(self, error: FormulaError) -> None:
        found = Diagnostic._of(error, self.source.text)
        if all((each.code, each.span) != (found.code, found.span) for each in self.analysis.diagnostics):
            self.analysis = replace(self.analysis, diagnostics=(*self.analysis.diagnostics, found))

    def drop(self, *codes: str) -> None:
        kept = tuple(each for each in self.analysis.diagnostics if each.code not in codes)
        self.analysis = replace(self.analysis, diagnostics=kept)


def check_formulas(formulas: Formulas, evaluator: Evaluator, *, is_report: bool) -> dict[Key, Entry]:
    """A file without `by` may serve `run` or `report`, so it is taken for the one that it suits better."""
    as_report = is_report or bool(formulas.keys)
    entries, _ = _Checking(formulas, evaluator, as_report).entries()
    if not as_report and evaluator._env._schema and _mistakes(entries):
        return min(entries, _Checking(formulas, evaluator, True).entries()[0], key=_mistakes)
    return entries


def check_fields(formulas: Formulas, evaluator: Evaluator) -> tuple[dict[Key, Entry], Evaluator]:
    """Those of a rules file. Also gives the evaluator for what comes after them."""
    return _Checking(formulas, evaluator, False).entries()


def check_named(setting: Setting, evaluator: Evaluator) -> tuple[dict[Key, Entry], Setting]:
    """An environment stops at the first mistake, so each is taken out to find the next. Also gives what is left."""
    entries = {heading: Entry(source, Analysis("fast", ANY, (), {})) for heading, source in setting.named.items()}
    headings = {source.label: heading for heading, source in setting.named.items()}
    standing = dict(setting.named)
    for _ in range(_MOST_MISTAKES):
        try:
            with_constants(evaluator, replace(setting, named=standing))
            break
        except BadFormula as bad:
            heading = headings[bad.error._origin or ""]
            entries[heading].add(bad.error)
            standing[heading] = replace(standing[heading], text=_UNKNOWN)
    else:
        standing = {heading: replace(source, text=_UNKNOWN) for heading, source in standing.items()}
    return {("formulas", heading): entry for heading, entry in entries.items()}, replace(setting, named=standing)


def _mistakes(entries: Mapping[Key, Entry]) -> int:
    return sum(not entry.analysis.ok for entry in entries.values())


class _Checking:
    def __init__(self, formulas: Formulas, evaluator: Evaluator, is_report: bool) -> None:
        self._formulas, self._evaluator, self._is_report = formulas, evaluator, is_report
        self._columns = evaluator._env._schema
        self._untyped = evaluator._replace(fields=None)
        self._found: dict[Key, Entry] = {}
        self._row_keys: dict[str, Key] = {name: ("derive", name) for name in formulas.derive}
        self._row_sources = dict(formulas.derive)
        if not is_report:
            self._row_keys |= {name: ("fields", name) for name in formulas.fields}
            self._row_sources |= formulas.fields
        reads = partial(fields_read, evaluator=self._untyped)
        of_rows, self._of_groups = split_report(formulas, reads) if is_report else (formulas, Formulas())
        self._row_windows = of_rows.windows

    def entries(self) -> tuple[dict[Key, Entry], Evaluator]:
        formulas = self._formulas
        windows, totals = dict.fromkeys(self._row_windows, Any), dict.fromkeys(formulas.totals, Any)
        rows = FieldSet.check(texts(self._row_sources), evaluator=self._with(windows | totals))
        for name, analysis in rows.items():
            self._found[self._row_keys[name]] = Entry(self._row_sources[name], analysis)
        # A spreadsheet formula's type takes its data to be ordinary, so it must not make an error elsewhere.
        is_sure = not any(self._evaluator._env._is_sheet(each.text) for each in self._row_sources.values())
        types = {name: each._type if each.ok and is_sure else ANY for name, each in rows.items()}
        later = self._with(types | windows | totals)

        for source in formulas.where:
            self._found["where",] = Entry(source, analyse_condition(source.text, later, bool | None))
        self._summary("totals", formulas.totals, self._with(types | windows), ())
        self._summary("windows", self._row_windows, self._with(types | totals), totals)
        self._check_cycles(self._row_keys | _keys("windows", windows) | _keys("totals", totals))
        if self._is_report:
            by, late = _names(formulas.keys), self._of_groups.windows
            of_groups = self._with(types | windows | totals | dict.fromkeys(late, Any))
            self._summary("fields", formulas.fields, of_groups, [*by, *totals, *late])
            names = [*by, *totals, *formulas.fields] if self._columns else None
            self._summary("windows", late, self._evaluator._replace(fields=names), totals)
            self._check_cycles(_keys("fields", formulas.fields) | _keys("windows", late))
        self._check_names(later)
        return self._found, later

    def _with(self, types: Mapping[str, Any]) -> Evaluator:
        return self._evaluator._replace(fields=self._columns.retyped(types)) if self._columns else self._evaluator

    def _summary(self, table: str, sources: Mapping[str, Source], rows: Evaluator, single: Collection[str]) -> None:
        schema = rows._env._schema
        evaluator = rows._replace(fields=schema.as_columns(single)) if schema else rows
        for name, analysis in FieldSet.check(texts(sources), evaluator=evaluator).items():
            self._found[table, name] = Entry(sources[name], analysis)
        # A summary stops at its first mistake, so each is taken out to find the next.
        labels = {field_label(name): name for name in sources}
        standing = {name: each.text if _analysis(each, self._untyped).ok else "0" for name, each in sources.items()}
        for _ in range(_MOST_MISTAKES if sources else 0):
            try:
                Summary(standing, by=[name for name in single if name not in sources], evaluator=self._untyped)
                return
            except FormulaError as error:
                name = labels[error._origin or ""]
                standing[name] = "0"
                if error.code.startswith("column-"):
                    self._found[table, name].drop("type-mismatch")
                    self._found[table, name].add(unlabelled(error))

    def _check_cycles(self, keys: Mapping[str, Key]) -> None:
        """Those through a total or a window, to which a column that a field replaces with its help means the input."""
        reads = {name: self._found[key].analysis.fields for name, key in keys.items()}
        replacing = {name for name in self._row_keys if name in reads.get(name, ())}
        inputs = self._columns.names if self._columns else replacing
        reads |= {name: reads[name] - inputs for name in keys if name in (*self._formulas.totals, *self._row_windows)}
        for path in Dependencies({name: Reads(each, each) for name, each in reads.items()}).cycles:
            for place, name in enumerate(path):
                entry = self._found[keys[name]]
                if all(each.code != "cycle" for each in entry.analysis.diagnostics):
                    stretch = entry.analysis._places[path[(place + 1) % len(path)]]
                    entry.add(cycle_error(path, place)._at(entry.source.text, *stretch))

    def _check_names(self, later: Evaluator) -> None:
        formulas, by = self._formulas, _names(self._formulas.keys)
        computed = {*formulas.derive, *formulas.fields}
        taken = {
            "totals": {*computed, *formulas.windows, *(self._columns.names if self._columns else ())},
            "windows": computed.union(name for name in by if name in self._of_groups.windows),
            "fields": set(by if self._is_report else formulas.derive),
        }
        for (table, *rest), entry in self._found.items():
            if table in taken and (name := str(rest[0])) in taken[str(table)]:
                message = f"the name {quoted(name)} is already taken by a column or a field"
                entry.add(InvalidFormula(message, code="duplicate-name", hint="give this formula its own name"))
        schema = later._env._schema
        known = schema.names.union(formulas.fields) if schema else None
        for key in NAME_LISTS:
            for place, source in enumerate(getattr(formulas, key)):
                name = ordering_of(source, known or ())[0].text if key == "order" else source.text
                if key in ("order", "partition") and not formulas.windows:
                    message, hint = f"`{key}` applies only to windows, and there is none", "add one under [windows]"
                    error = InvalidFormula(message, code="bad-value", hint=hint)
                elif known is not None and name not in known:
                    message = f"there is no column or field {quoted(name)}"
                    error = InvalidFormula(message, code="unknown-field", hint=did_you_mean(name, known))
                else:
                    continue
                self._found[key, place] = entry = Entry(source, Analysis(None, ANY, (), {}))
                entry.add(error)


def _analysis(source: Source, evaluator: Evaluator, returns: Any = None) -> Analysis:
    return evaluator._analyse(source.text, returns, known={}, strict=True)


def _keys(table: str, names: Collection[str]) -> dict[str, Key]:
    return {name: (table, name) for name in names}


def _names(sources: Sequence[Source]) -> list[str]:
    return [source.text for source in sources]
