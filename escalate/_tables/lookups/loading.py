"""Reads the columns of the lookups that a command's formulas use."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from typing import Any

from escalate._tables.definitions import BadFormula, Formulas, Lookup, Source
from escalate._tables.errors import TableError, quoted
from escalate._tables.formulas.constants import name_in, with_constants
from escalate._tables.lookups.columns import Outline
from escalate._tables.lookups.keys import Column, match_keys
from escalate._tables.options import ReadOptions
from escalate._tables.reading import Table, open_table
from exprlang._bridge.analysis import Use, find_uses
from exprlang._bridge.formulas import Evaluator
from exprlang._bridge.values import Failed

MOST_CELLS = 5_000_000


def _raise(mistake: BadFormula) -> None:
    raise mistake


class Lookups:
    """Keeps the files open until `stack` closes. `main` is the table that they are joined to, read by `options`."""

    def __init__(self, stack: ExitStack, main: Table | None = None, options: ReadOptions | None = None) -> None:
        self._stack, self._main, self._options = stack, main, options or ReadOptions()
        self._opened: dict[str, Table] = {}
        self._reads_stdin = main is not None and main.origin.is_stdin
        self.notes: list[str] = []

    def open(self, formulas: Formulas) -> dict[str, Table]:
        return {name: self._open(name, each, formulas.setting.decimal) for name, each in formulas.lookups.items()}

    def load(
        self,
        evaluator: Evaluator,
        formulas: Formulas,
        others: Iterable[Source],
        on_mistake: Callable[[BadFormula], None] = _raise,
    ) -> Evaluator:
        """Fills in the lookups of an evaluator from `with_constants`. `others` are the formulas outside `formulas`."""
        self.notes = []
        if self._main:
            self._main.as_text = {}
        if not (tables := self.open(formulas)):
            return evaluator
        # Of a derived value and a report's field that share a name, the one that others read must come last.
        sources = [*reversed(formulas.sources), *(("", each) for each in others)]
        outlined = list(_outlined(sources, evaluator, tables))
        outlines = [outline for _, _, outline in outlined]
        is_all_seen = len(outlines) == len(sources)
        named = set(map(name_in, formulas.setting.named))
        calls = [("", replace(source, text=call)) for _, source, each in outlined for call in each.calls(named)]
        outlined += _outlined(calls, evaluator, tables)
        text = "\n".join(each.text for each in (*(source for _, source in sources), *formulas.setting.named.values()))

        columns: dict[str, Column] = {name: (self._main, name) for name in self._main.names} if self._main else {}
        needed, whole = {}, {name for each in outlines for name in each.whole} if is_all_seen else tables.keys()
        for name, table in tables.items():
            needed[name] = _columns_read(name, table, [each for _, _, each in outlined], evaluator)
            if name in whole:
                needed[name] |= {column for column in table.columns if column and _is_key_in(text, column)}
            columns |= {f"{name}.{column}": (table, column) for column in needed[name]}
        known = {name: dict.fromkeys(filter(None, table.names)) for name, table in tables.items()}
        for outline in outlines:
            for mistake in outline.mistakes(known):
                on_mistake(mistake)
                whole = tables.keys()  # So that the checker's own hint knows every column.
        uses = find_uses(outlined)
        self.notes += match_keys(columns, uses, self._main)

        rows = {}
        for name, table in tables.items():
            wanted = list(filter(None, table.columns)) if name in whole else []
            with _placed(formulas.lookups[name]):
                try:
                    rows[name], notes = _read(table, needed[name], wanted, _uses_of(name, uses))
                except BadFormula as mistake:
                    on_mistake(mistake)
                    continue
            for note in notes:
                about = "" if note.startswith(table.name) else f"{table.name}: "
                self.notes.append(about + _advised(note, formulas.lookups[name]))
        return with_constants(evaluator, formulas.setting, rows)

    def _open(self, name: str, lookup: Lookup, decimal: bool) -> Table:
        key = repr((name, lookup.path, lookup.options, decimal))
        if key not in self._opened:
            own, usual = lookup.options, self._options
            dates, mark = own.dates or usual.dates, own.decimal_mark or usual.decimal_mark
            with _placed(lookup):
                if str(lookup.path) == "-":
                    if self._reads_stdin:
                        raise TableError("standard input can hold only one table", "give a file for the other")
                    self._reads_stdin = True
                options = replace(own, dates=dates, decimal_mark=mark, decimal=decimal)
                self._opened[key] = self._stack.enter_context(open_table(lookup.path, options))
        return self._opened[key]


def _outlined(
    sources: Iterable[tuple[str, Source]], evaluator: Evaluator, tables: Mapping[str, Table]
) -> Iterator[tuple[str, Source, Outline]]:
    columns = {name: dict.fromkeys(filter(None, table.columns)) for name, table in tables.items()}
    for name, source in sources:
        formula = None
        with suppress(BadFormula):  # Compiling it for the table reports it.
            formula = source.compile(evaluator)
        if formula:
            yield name, source, Outline(source, formula, columns)


def _columns_read(name: str, table: Table, outlines: Sequence[Outline], evaluator: Evaluator) -> set[str]:
    read = sorted({column for each in outlines for lookup, column in each.columns if lookup == name})
    table.as_text = {}
    table.know_as(read, or_blank=read if evaluator._env._missing == "none" else ())
    return set(read).intersection(table.names)


def _is_key_in(text: str, column: str) -> bool:
    return column in text and bool(re.search(rf"""["'.]{re.escape(column)}(?!\w)""", text))


def _uses_of(lookup: str, uses: Mapping[str, Sequence[Use]]) -> dict[str, list[Use]]:
    """By the lookup's own names for its columns."""

    def own(name: str | None) -> str | None:
        return name.removeprefix(f"{lookup}.") if name and name.startswith(f"{lookup}.") else None

    return {
        column: [use._replace(other=own(use.other)) for use in each]
        for name, each in uses.items()
        if (column := own(name))
    }


def _read(
    table: Table, needed: Collection[str], wanted: Collection[str], uses: Mapping[str, Sequence[Use]]
) -> tuple[list[dict[str, Any]], list[str]]:
    """The rows, and notes. A constant cannot hold a failure, so a stray cell stays the text that it is."""
    survey = table.survey(needed=needed, wanted=wanted, uses=uses)
    if (cells := survey.rows * max(1, len(survey.kinds))) > MOST_CELLS:
        problem = f"formulas read {cells:,} cells of {table.name}, and a lookup holds at most {MOST_CELLS:,}"
        raise TableError(problem, "filter it first with `exprlang run`, or make it the main table")
    rows: list[dict[str, Any]] = []
    strays: dict[str, tuple[int, str]] = {}
    places = {name: table.columns.index(table.aliases.get(name, name)) for name in survey.kinds}
    for block in table.blocks(survey):
        for name, at in places.items():
            for number, given, row in zip(*block, strict=True):
                if type(value := row[name]) is Failed:
                    row[name] = str(given[at]).strip()
                    count, first = strays.get(name) or (0, f"{table.name}, row {number}: {value.error.message}")
                    strays[name] = count + 1, first
        rows += block.values
    kept = [
        f"{first}, so it stays text" + f", as do {count - 1:,} more in {quoted(name)}" * (count > 1)
        for name, (count, first) in strays.items()
        if name not in table.aliases or table.aliases[name] not in strays
    ]
    return rows, [*survey.cautions, *kept]


@contextmanager
def _placed(lookup: Lookup) -> Iterator[None]:
    try:
        yield
    except TableError as error:
        raise TableError(f"{lookup.source.place}: {error}", error.hint and _advised(error.hint, lookup)) from None


def _advised(text: str, lookup: Lookup) -> str:
    """The readers name options as the main table takes them."""
    return f"{text} ({lookup.advice})" if " --" in text.replace("in --where", "") else text
