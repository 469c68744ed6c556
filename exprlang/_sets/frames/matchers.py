"""What a decision table or a rule set adds to a scope."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from functools import partial
from typing import Any

from exprlang._api.formula import Formula
from exprlang._backends.columns.masks import Mask
from exprlang._backends.columns.parts import Column
from exprlang._core.errors import FormulaError
from exprlang._core.rows import Row
from exprlang._core.types import NONE, Type, of_kinds, union
from exprlang._frames import scope as scopes
from exprlang._frames.running import type_of
from exprlang._frames.scope import Scope
from exprlang._frames.sources import Computed
from exprlang._sets.matcher import Matcher
from exprlang._sets.members import batches


def add_outputs(scope: Scope, step: Matcher, now: datetime | None, where: Mask) -> Computed:
    """Gives a column with the step's failures."""
    columns: Sequence[Column] = [[] for _ in step._outputs or [""]]
    if step._outputs and scope.rows >= scopes.FEW_ROWS and all(each._can_be_repeated for each in step._formulas):
        columns = step._columns_for(scope, now, scope.wanted(where))
    done = scope.completed(columns, where, scope.view(step._reads, step.fields), partial(_by_rows, step, now))
    scope.sources.update(zip(step._outputs, done, strict=False))
    return done[0]


def add_output_types(types: dict[str, Type], step: Matcher) -> None:
    found = {}
    for name, sources in () if step._gives_lists else step._sources_of_outputs().items():
        kinds = [type_of(each, types) if isinstance(each, Formula) else of_kinds(each) for each in sources]
        if all(kinds):
            found[name] = union([*filter(None, kinds), NONE])
    for name in step._outputs:
        types.pop(name, None)
    types |= found


def _by_rows(step: Matcher, now: datetime | None, rows: Iterable[Row]) -> Iterator[Any]:
    if step._escalates:
        found = (each for batch in batches(rows, step._reads) for each in step._evaluate_batch(batch, now, False))
    else:
        found = (_matches(step, row, now) for row in rows)
    for matches in found:
        error = next((each for each in matches if isinstance(each, FormulaError)), None)
        yield error or list(step._merged(matches).values()) or [None]


def _matches(step: Matcher, row: Row, now: datetime | None) -> list[Any]:
    try:
        return step._evaluate(row, now, False, False)
    except FormulaError as error:
        return [error._detached()]
