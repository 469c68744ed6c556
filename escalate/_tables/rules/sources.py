"""What a rules file holds, each part with the place where it was written."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

from escalate._tables.definitions import Formulas, Key, Source
from escalate._tables.errors import quoted
from exprlang._bridge.decisions import Definition


@dataclass(frozen=True, slots=True)
class RuleSource:
    name: str
    when: Source
    then: Mapping[str, Source]

    @property
    def sources(self) -> list[Source]:
        return [self.when, *self.then.values()]


@dataclass(frozen=True, slots=True)
class SheetPlaces:
    """Where a table stands in its own file. Rows and columns count from 1."""

    path: Path
    header_row: int
    columns: Sequence[int]
    """Of the inputs, and then the outputs."""


@dataclass(frozen=True, slots=True)
class TableSource:
    definition: Definition
    locate: Callable[[], str]
    """Gives its own file, or its line in the rules file."""
    sheet: SheetPlaces | None = None
    notes: Sequence[str] = ()
    _placed: dict[str, tuple[int | None, int]] = field(default_factory=dict)

    def place(self, row: int | None, column: int) -> str:
        headings = (*self.definition.inputs, *self.definition.outputs)
        rows = [] if row is None else [self.definition.label_of(row)]
        self._placed[place := ", ".join([self.locate(), *rows, f"column {quoted(headings[column])}"])] = row, column
        return place

    def cell_at(self, place: str) -> tuple[int | None, int] | None:
        """The row and the column, if `place` gave this text."""
        return self._placed.get(place)


@dataclass(frozen=True, slots=True, kw_only=True)
class StepSource:
    """It has fields, rules or a table."""

    key: Key
    """Empty for the rules at the top of a file, and for a table that is a file of its own."""
    name: str | None = None
    fields: Mapping[str, Source] = field(default_factory=dict)
    rules: Sequence[RuleSource] = ()
    table: TableSource | None = None

    @property
    def outputs(self) -> list[str]:
        if self.table:
            return list(self.table.definition.outputs)
        return list(self.fields or dict.fromkeys(name for rule in self.rules for name in rule.then))

    @property
    def sources(self) -> list[Source]:
        """But for a table's, which show only once its cells are read."""
        return [*self.fields.values(), *(source for rule in self.rules for source in rule.sources)]


@dataclass(frozen=True, slots=True)
class Case:
    """One of a file's tests."""

    name: str
    locate: Callable[[], str]
    row: dict[str, Any]
    now: datetime | None
    """Without a zone, it is in the file's."""
    expect: dict[str, Any]
    matches: list[str] | None


@dataclass(frozen=True, slots=True)
class Rules:
    formulas: Formulas
    steps: Sequence[StepSource]
    cases: Callable[[bool], list[Case]] = lambda _: []
    """Given whether fractions are to be `Decimal`s."""

    @property
    def notes(self) -> list[str]:
        return [note for step in self.steps if step.table for note in step.table.notes]
