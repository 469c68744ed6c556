"""Steps over columns, each on the rows in which none before it failed."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from typing import Any

from exprlang._api.formula import Formula
from exprlang._backends.columns.masks import Mask, either, without
from exprlang._frames.libraries import frame_of
from exprlang._frames.running import Slice, run, types_of
from exprlang._frames.scope import Scope
from exprlang._frames.sources import Computed
from exprlang._sets.frames.fields import add_fields, add_types, with_results
from exprlang._sets.frames.matchers import add_output_types, add_outputs
from exprlang._sets.matcher import Matcher


def evaluate_steps(
    steps: Sequence[tuple[Mapping[str, Formula] | Matcher, datetime | None]],
    reads: Collection[str],
    outputs: Collection[str],
    given: Any,
    *,
    return_errors: bool,
) -> Any:
    """Each step comes with its reading of the clock. One of fields is its formulas, in an order that works."""

    def compute(scope: Scope) -> Slice:
        failures: list[Computed] = []
        alive: Mask = None
        for step, now in steps:
            if isinstance(step, Matcher):
                failures.append(add_outputs(scope, step, now, alive))
            else:
                failures += add_fields(scope, step, now, alive)
            failures = [each for each in failures if each.failed is not None]
            if failures:
                alive = without(None, either((each.failed for each in failures), scope.rows), scope.rows)
        return Slice({name: scope.only(name, alive) for name in outputs}, failures)

    frame = frame_of(given)
    columns = frame.columns(reads)
    results, errors = run(frame, columns, compute, return_errors=return_errors)
    types = types_of(columns)
    for step, _ in steps:
        if isinstance(step, Matcher):
            add_output_types(types, step)
        else:
            add_types(types, step)
    result = with_results(frame, results, types)
    return (result, errors) if return_errors else result
