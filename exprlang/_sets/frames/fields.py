"""Formula fields over columns."""

from collections.abc import Collection, Iterator, Mapping
from datetime import datetime
from typing import Any

from exprlang._api.formula import Formula
from exprlang._backends.columns.masks import Mask
from exprlang._core.types import Type
from exprlang._frames.libraries import Frame, frame_of
from exprlang._frames.running import Slice, kinds_of, run, type_of, types_of
from exprlang._frames.scope import Scope
from exprlang._frames.sources import Computed
from exprlang._sets.members import field_label


def add_fields(
    scope: Scope, steps: Mapping[str, Formula], now: datetime | None, where: Mask, last: Collection[str] = ()
) -> Iterator[Computed]:
    """`last` are those that go straight into a frame."""
    for name, formula in steps.items():
        scope.sources[name] = column = scope.compute(formula, now, where, label=field_label(name), is_last=name in last)
        yield column


def add_types(types: dict[str, Type], steps: Mapping[str, Formula]) -> None:
    for name, formula in steps.items():
        if found := type_of(formula, types):
            types[name] = found
        else:
            types.pop(name, None)


def with_results(frame: Frame, results: Mapping[str, Any], types: Mapping[str, Type]) -> Any:
    frame.require_single(results)
    return frame.adding(
        {name: frame.result(each, kinds_of(types.get(name)), field_label(name)) for name, each in results.items()}
    )


def evaluate_fields(
    steps: Mapping[str, Formula], names: Collection[str], given: Any, now: datetime | None, *, return_errors: bool
) -> Any:
    """`steps` are in an order that works, and `names` in that of the result."""
    reads = frozenset[str]().union(*(formula._reads for formula in steps.values()))

    def compute(scope: Scope) -> Slice:
        failures = list(add_fields(scope, steps, now, None, steps.keys() - reads))
        return Slice({name: scope.sources[name] for name in names}, failures)

    frame = frame_of(given)
    # A field's own name in its formula means the input.
    columns = frame.columns({name for name in reads if name not in steps or name in steps[name]._reads})
    results, errors = run(frame, columns, compute, return_errors=return_errors)
    add_types(types := types_of(columns), steps)
    result = with_results(frame, results, types)
    return (result, errors) if return_errors else result
