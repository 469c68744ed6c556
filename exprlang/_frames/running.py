"""Takes a frame through formulas, a slice at a time."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from datetime import datetime
from types import NoneType
from typing import Any, NamedTuple

import polars as pl

from exprlang._backends.columns.conversion import kind_for
from exprlang._core.types import Type, of_kinds
from exprlang._frames.errors import Errors
from exprlang._frames.libraries import Frame, frame_of
from exprlang._frames.scope import Runnable, Scope
from exprlang._frames.sources import Computed, Held, Listed, Source

SLICE_ROWS = 250_000
"""Few enough for intermediate columns to stay small, and whole batches of a sandbox."""

Columns = Mapping[str, pl.Series | list[Any]]


class Slice(NamedTuple):
    results: Mapping[str, Source]
    failures: Sequence[Computed]
    """In the order in which a row meets them."""


def scopes_of(frame: Frame, columns: Columns, *, stops: bool = False) -> Iterator[Scope]:
    """At least one, though it be empty."""
    for start in range(0, frame.rows or 1, SLICE_ROWS):
        yield scope_of(frame, columns, start, min(SLICE_ROWS, frame.rows - start), stops=stops)


def scope_of(frame: Frame, columns: Columns, start: int, rows: int, *, stops: bool = False) -> Scope:
    sources = {
        name: Held(each.slice(start, rows)) if isinstance(each, pl.Series) else Listed(each[start : start + rows])
        for name, each in columns.items()
    }
    return Scope(sources, frame.names, rows, stops=stops)


def run(
    frame: Frame, columns: Columns, compute: Callable[[Scope], Slice], *, return_errors: bool
) -> tuple[dict[str, list[Any]], Errors]:
    """Each result in slices. Without `return_errors`, the first row that fails raises."""
    results: dict[str, list[Any]] = {}
    errors, start = Errors(), 0
    for scope in scopes_of(frame, columns, stops=not return_errors):
        found = compute(scope)
        errors._add(start, found.failures)
        if not return_errors and errors:
            raise errors[next(iter(errors))]
        for name, source in found.results.items():
            results.setdefault(name, []).append((source.parts, scope.rows))
        start += scope.rows
    return results, errors


def types_of(columns: Columns) -> dict[str, Type]:
    kinds = {name: kind_for(each.dtype) for name, each in columns.items() if isinstance(each, pl.Series)}
    return {name: of_kinds(kind, NoneType) for name, kind in kinds.items() if kind not in (None, dict, NoneType)}


def type_of(formula: Runnable, fields: Mapping[str, Type]) -> Type | None:
    """What it gives for columns of these types, if that is known."""
    if (program := formula._program) is None:
        return None
    given = frozenset((name, kind) for name, kind in fields.items() if name in formula._reads)
    last = vars(formula).get("_frame_type")  # A formula mostly meets frames of one kind.
    if last is None or last[0] != given:
        last = vars(formula)["_frame_type"] = given, program.types(dict(given)).get(program.root)
    found: Type | None = last[1]
    return found


def kinds_of(kind: Type | None) -> Collection[type]:
    return kind.kinds if kind else ()


def evaluate_formula(formula: Runnable, given: Any, now: datetime | None, *, return_errors: bool) -> Any:
    def compute(scope: Scope) -> Slice:
        value = scope.compute(formula, now, is_last=True)
        return Slice({"": value}, [value])

    frame = frame_of(given)
    columns = frame.columns(formula._reads)
    results, errors = run(frame, columns, compute, return_errors=return_errors)
    result = frame.single(frame.result(results[""], kinds_of(type_of(formula, types_of(columns))), "the formula"))
    return (result, errors) if return_errors else result
