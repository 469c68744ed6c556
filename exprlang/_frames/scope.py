"""Some rows as columns, to which formulas add theirs."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from functools import partial
from itertools import chain, repeat
from operator import length_hint
from typing import Any, Protocol

import polars as pl

from exprlang._backends.columns.conversion import from_cells
from exprlang._backends.columns.evaluation import Evaluation
from exprlang._backends.columns.masks import Mask, both, count, nowhere, positions, without
from exprlang._backends.columns.parts import Column, Part, covered, merged, placed, restricted
from exprlang._core.errors import FormulaError
from exprlang._core.program import Program
from exprlang._core.rows import Row
from exprlang._frames.sources import Computed, Source

FEW_ROWS = 500
"""For fewer, the row evaluator is quicker."""
_RECORDS_AT_ONCE = 10_000

Redo = Callable[[Iterable[Row]], Iterable[Any]]
"""Gives an outcome for each row, lazily. An error is an outcome too."""


class Runnable(Protocol):
    """A formula."""

    source: str
    fields: frozenset[str]
    _reads: frozenset[str]
    _program: Program | None

    def _outcomes(self, rows: Iterable[Row], now: datetime | None) -> Iterator[Any]: ...


class TooLarge(Exception):
    """What the row evaluator gave has passed the scope's `room`."""


class Scope:
    def __init__(
        self,
        sources: Mapping[str, Source],
        names: Sequence[str],
        rows: int,
        *,
        stops: bool = False,
        room: int | None = None,
    ) -> None:
        """`names` are those of all columns, read or not. With `stops`, no row after a failed one matters."""
        self.sources, self.names, self.rows = dict(sources), names, rows
        self._stops, self._room = stops, room
        self._wanted: Mask = None

    def read(self, name: str) -> Column | None:
        return self.sources[name].parts if name in self.sources else None

    def native(self, formula: Runnable, now: datetime | None, where: Mask, *, is_last: bool = False) -> list[Part]:
        if formula._program is None or self.rows < FEW_ROWS:
            return []
        return Evaluation(formula._program, self.read, self.rows, now, is_last=is_last).run(where)

    def wanted(self, where: Mask) -> Mask:
        return both(where, self._wanted)

    def trial(self, formula: Runnable, now: datetime | None, where: Mask) -> list[Part]:
        """The values of a formula that has no effects. A row in which it fails is left out."""
        parts = Scope(self.sources, self.names, self.rows).compute(formula, now, where).parts
        return [part for part in parts if part.kind is not FormulaError]

    def compute(
        self,
        formula: Runnable,
        now: datetime | None,
        where: Mask = None,
        *,
        label: str | None = None,
        is_last: bool = False,
    ) -> Computed:
        """A value or a failure for each of these rows. `label` names it in errors."""
        where = self.wanted(where)
        parts = self.native(formula, now, where, is_last=is_last)
        rows = self.view(formula._reads, formula.fields)
        return self.completed([parts], where, rows, partial(_labelled, formula, now, label), is_single=True)[0]

    def completed(
        self, columns: Sequence[Column], where: Mask, view: "View", redo: Redo, *, is_single: bool = False
    ) -> list[Computed]:
        """Has `redo` fill in the rows that the columns leave out. Unless `is_single`, it gives a value for each."""
        errors: dict[int, FormulaError] = {}
        unsure = without(self.wanted(where), covered(columns[0], self.rows), self.rows)
        if self._stops:
            self._stop_at([part.where for part in columns[0] if part.kind is FormulaError])
            unsure = unsure if self._wanted is None else unsure & self._wanted
        if unsure.any():
            places = unsure.arg_true()
            outcomes = self._gathered(redo(view.records(places)))
            if len(outcomes) < len(places):
                unsure = nowhere(self.rows).scatter(places := places.head(len(outcomes)), True)
            if any(issubclass(kind, FormulaError) for kind in set(map(type, outcomes))):
                pairs = zip(places.to_list(), outcomes, strict=True)
                errors = {place: each for place, each in pairs if isinstance(each, FormulaError)}
            own = [outcomes] if is_single else _by_column(outcomes, len(columns))
            mask = None if len(places) == self.rows else unsure
            columns = [
                merged([*column, *placed(from_cells(cells), None, mask)], self.rows)
                for column, cells in zip(columns, own, strict=True)
            ]
            if self._stops and errors:
                self._stop_at([part.where for part in columns[0] if part.kind is FormulaError])
        return [Computed(column, self.rows, errors, partial(_error_at, view, redo)) for column in columns]

    def _stop_at(self, failed: Sequence[Mask]) -> None:
        if firsts := [positions(mask, self.rows)[0] for mask in failed if count(mask, self.rows)]:
            self._wanted = both(self._wanted, positions(None, self.rows) < min(firsts))

    def _gathered(self, outcomes: Iterable[Any]) -> list[Any]:
        if not self._stops and self._room is None:
            return list(outcomes)
        gathered, size = [], 0
        for outcome in outcomes:
            gathered.append(outcome)
            if self._stops and isinstance(outcome, FormulaError):
                break
            size += length_hint(outcome)
            if self._room is not None and size > self._room:
                raise TooLarge
        if self._room is not None:
            self._room -= size
        return gathered

    def view(self, reads: Collection[str], required: Collection[str]) -> "View":
        sources = {name: source for name, source in self.sources.items() if name in reads}
        # The error for a missing field looks among the others for a suggestion.
        others = () if all(name in sources for name in required) else (*self.names, *self.sources)
        return View(sources, [name for name in dict.fromkeys(others) if name not in sources])

    def only(self, name: str, where: Mask) -> Source:
        return Computed(restricted(self.sources[name].parts, where), self.rows)


class View:
    """The fields that something reads, as they stand now. A later formula may take the name of one."""

    def __init__(self, sources: Mapping[str, Source], others: Sequence[str]) -> None:
        self._sources, self._others = sources, others

    def records(self, places: pl.Series) -> Iterator[dict[str, Any]]:
        pieces = (places.slice(start, _RECORDS_AT_ONCE) for start in range(0, len(places), _RECORDS_AT_ONCE))
        return chain.from_iterable(map(self._records, pieces))

    def _records(self, places: pl.Series) -> list[dict[str, Any]]:
        records = list(map(dict.copy, repeat(dict.fromkeys(self._others), len(places))))
        for name, source in self._sources.items():
            for record, cell in zip(records, source.cells(places), strict=True):
                record[name] = cell
        return records


def _labelled(formula: Runnable, now: datetime | None, label: str | None, rows: Iterable[Row]) -> Iterable[Any]:
    outcomes = formula._outcomes(rows, now)
    return (each._within(label) if isinstance(each, FormulaError) else each for each in outcomes) if label else outcomes


def _by_column(outcomes: Sequence[Any], width: int) -> list[list[Any]]:
    return [[each if isinstance(each, FormulaError) else each[at] for each in outcomes] for at in range(width)]


def _error_at(view: View, redo: Redo, place: int) -> FormulaError:
    (error,) = redo(view.records(pl.Series([place], dtype=pl.UInt32)))
    assert isinstance(error, FormulaError), "a row that was sure to fail has not"
    return error
