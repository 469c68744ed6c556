"""A slab's fields and conditions, over columns."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from types import NoneType
from typing import Any

import polars as pl

from escalate._tables.columnar.values import source_of, without_marks
from escalate._tables.reading import Block, Survey, Table
from escalate._tables.reading.source import Slab
from exprlang import FieldSet, Formula, FormulaError
from exprlang._bridge.columns import (
    Bundle,
    Computed,
    Held,
    Mask,
    Scope,
    Source,
    TooLarge,
    add_fields,
    both,
    bundles_of,
    constant,
    count,
    covered,
    either,
    from_cells,
    nowhere,
    positions,
    without,
)

_ROOM = 16 * 1024 * 1024
"""In characters and items, for what the row evaluator gives in one slab."""
_ROWS_A_FAILURE = 4


@dataclass(frozen=True, slots=True)
class Columns:
    """A slab that is computed. Only the rows of `where` have passed the conditions."""

    slab: Slab
    inputs: Mapping[str, Source]
    """The columns as they were read. In the scope, a field may have taken the name of one."""
    scope: Scope
    where: Mask
    troubled: pl.Series
    """The places of the rows in which anything failed. The row path finds their errors."""
    failed: Block | None = None
    """Those of them that have passed, as the row path gave them."""

    def __len__(self) -> int:
        return count(self.where, self.scope.rows)

    def each(self, names: Collection[str]) -> Iterator[tuple[int, dict[str, Any]]]:
        """Rows with their numbers, lazily."""
        places = positions(self.where, self.scope.rows)
        numbers = map(self.slab.numbers.__getitem__, places)
        return zip(numbers, self.scope.view(names, ()).records(places), strict=True)

    def without(self, numbers: Collection[int]) -> "Columns":
        if not numbers:
            return self
        lost = nowhere(self.scope.rows).scatter(sorted(each - self.slab.numbers[0] for each in numbers), True)
        return replace(self, where=both(self.where, ~lost))

    def bundles(self, by: Sequence[str], reads: Collection[str]) -> Iterator[Any]:
        """What a summary takes in place of the rows."""
        return bundles_of(self.scope, by, reads, self.where)

    def keys(self, by: Sequence[str]) -> list[dict[str, Any]]:
        """A row for each group, or for some more."""
        rows: list[dict[str, Any]] = []
        for each in self.bundles(by, ()):
            keys = zip(*each.keys.values(), strict=True) if isinstance(each, Bundle) else [map(each.get, by)]
            rows += (dict(zip(by, key, strict=True)) for key in keys)
        return rows


@dataclass(frozen=True, slots=True)
class Task:
    """`given` has the totals, and `windows` the values of each window by a row's number."""

    fields: FieldSet
    names: Collection[str]
    conditions: Sequence[Formula]
    required: Collection[str]
    given: Mapping[str, object]
    windows: Mapping[str, Sequence[Any]]
    now: datetime


def compute(slab: Slab, table: Table, survey: Survey, task: Task) -> Columns | None:
    """None if the row path is the better one: where many rows fail, or values are large."""
    rows, inputs = len(slab.numbers), _sources(slab, table, survey, task)
    scope = Scope(inputs, [*survey.kinds, *table.absent], rows, room=_ROOM)
    where: Mask = None
    done, troubled, watched = set[str](), list[Mask](), [scope.sources[name] for name in task.windows]
    # A typed column may hold what Python cannot, and then the row path refuses the file.
    for source in inputs.values():
        if isinstance(source, Held) and source.series.dtype.is_temporal() and not source.obstacle:
            troubled.append(without(None, covered(source.parts, rows), rows))
    watched += (scope.sources[name] for name in task.required if name in scope.sources)

    def fill(names: Collection[str]) -> None:
        steps = {name: formula for name, formula in task.fields._steps.items() if name in names and name not in done}
        watched.extend(add_fields(scope, steps, task.now, where))
        done.update(steps)

    try:
        for condition in task.conditions:
            fill(task.fields._needs(condition._reads))
            parts = scope.compute(condition, task.now, where).parts
            troubled += (part.where for part in parts if part.kind not in (bool, NoneType))
            where = either((both(part.where, part.series(rows)) for part in parts if part.kind is bool), rows)
        fill(task.names)
    except TooLarge:
        return None
    troubled += (both(where, mask) for mask in _failures(watched))
    places = positions(either(troubled, rows), rows)
    return Columns(slab, inputs, scope, where, places) if len(places) * _ROWS_A_FAILURE <= rows else None


def _failures(sources: Iterable[Source]) -> Iterator[pl.Series]:
    return (each.failed for each in sources if isinstance(each, Computed) and each.failed is not None)


def _sources(slab: Slab, table: Table, survey: Survey, task: Task) -> dict[str, Source]:
    rows, cells = len(slab.numbers), slab.columns(survey.converters)
    sources = {each.name: source_of(each, slab.numbers, cells[at]) for at, each in survey.converters.items()}
    sources |= {alias: sources[own] for alias, own in table.aliases.items() if alias in survey.kinds}
    for name, value in (dict.fromkeys(table.absent) | dict(task.given)).items():
        sources[name] = Computed([constant(value)], rows)
    for name, values in task.windows.items():
        own = list(without_marks(values[slab.numbers.start : slab.numbers.stop]))
        own += [None] * (rows - len(own))
        errors = {place: each for place, each in enumerate(own) if isinstance(each, FormulaError)}
        sources[name] = Computed(from_cells(own), rows, errors)
    return sources
