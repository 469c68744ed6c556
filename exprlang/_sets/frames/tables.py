"""A decision table over columns. Rows whose inputs have the same positions in its index have the same matches."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from datetime import datetime
from itertools import islice
from typing import Any

import polars as pl

from exprlang._backends.columns.conversion import from_cells
from exprlang._backends.columns.distinct import distinct, distinct_values
from exprlang._backends.columns.masks import Mask, both, count
from exprlang._backends.columns.parts import Column, Part, constant, covered, merged, of, placed, restricted
from exprlang._backends.columns.rules.numbers import as_float, below
from exprlang._backends.facts import MOST_EXACT
from exprlang._frames.scope import Scope
from exprlang._sets.decisions.axes import Axis
from exprlang._sets.decisions.cells import Cells
from exprlang._sets.decisions.columns import Columns, position_on
from exprlang._sets.decisions.formulas import Formulas
from exprlang._syntax.cells.reading import Computed

Settle = Callable[[Sequence[int]], Sequence[Any] | None]
"""The outputs if exactly these rows of the table match, which have only literals. None if the policy is broken."""

_ONE_MATCH = ("first", "unique", "any")
_MOST_FORMULAS = 256


def outputs_of_table(
    scope: Scope, cells: Cells, columns: Columns, formulas: Formulas, settle: Settle, now: datetime | None, where: Mask
) -> list[Column]:
    """A column for each output. All leave out the same rows."""
    rows, keys = scope.rows, []
    for formula, axis in zip(formulas.inputs, columns.axes, strict=True):
        value = restricted(scope.trial(formula, now, where), where)
        found = merged((each for part in value for each in _positions(axis, part, rows)), rows)
        if not (found := [part for part in found if part.kind is int]):
            return [[] for _ in cells.results]
        where = both(where, found[0].where)
        keys.append(found[0].series(rows))
    keys = [key if where is None else key.filter(where) for key in keys]
    cases = distinct(keys or [pl.repeat(0, count(where, rows), eager=True)])
    assert cases
    outcomes = [_outputs(cells, columns, settle, case[: len(keys)]) for case in cases.rows.iter_rows()]

    def rows_of(chosen: Sequence[bool]) -> Mask:
        (part,) = placed(from_cells(chosen), cases.codes, where) or [constant(False)]
        return both(part.where, part.series(rows))

    sure, results = rows_of([each is not None for each in outcomes]), []
    for at in range(len(cells.results)):
        own = [each and each[at] for each in outcomes]
        texts = defaultdict[str, set[int]](set)
        for case, cell in enumerate(own):
            if type(cell) is Computed:
                texts[cell.text].add(case)
        literals = placed(from_cells([None if type(cell) is Computed else cell for cell in own]), cases.codes, where)
        parts = restricted(literals, rows_of([type(cell) is not Computed for cell in own])) if texts else literals
        for text, users in islice(texts.items(), _MOST_FORMULAS):
            parts += scope.trial(formulas.by_text[text], now, rows_of([case in users for case in range(len(own))]))
        results.append(merged(parts, rows))
        sure = both(sure, covered(results[-1], rows))
    return [restricted(each, sure) for each in results]


def _outputs(cells: Cells, columns: Columns, settle: Settle, positions: Sequence[int]) -> Sequence[Any] | None:
    """Values and formulas, or None where only a trial of the row can tell."""
    definition = cells.definition
    matching = list(islice(columns.index.holding(positions), 1 if definition.policy == "first" else None))
    if not columns.doubtful.isdisjoint(matching):
        return None
    if not any(type(results[row]) is Computed for results in cells.results for row in matching):
        return settle(matching)
    if len(matching) > 1 or definition.policy not in _ONE_MATCH or any(map(cells.constrains, definition.outputs)):
        return None
    return [results[matching[0]] for results in cells.results]


def _positions(axis: Axis, value: Part, rows: int) -> list[Part]:
    if value.kind in (int, float) and value.vector and axis.scale.fraction is float:
        first, points = axis.points.get(float, (0, []))
        where = both(value.where, below(value, MOST_EXACT))
        if not points:
            return [constant(position_on(axis, 0), where)]
        if all(abs(point) < MOST_EXACT or type(point) is float for point in points):
            ladder, numbers = pl.Series(list(map(float, points))), as_float(value).raw
            found = ladder.search_sorted(numbers, "left") + ladder.search_sorted(numbers, "right")
            return [of(int, found.cast(pl.Int64) + first, where)]
    values = distinct_values([value], value.where, rows)
    assert values
    return placed(from_cells([position_on(axis, each) for (each,) in values[0]]), values[1], value.where)
