"""Summaries over columns. Polars only sorts the rows into groups; the row evaluator gets each group's lists."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from types import NoneType
from typing import Any

import polars as pl

from exprlang._backends.columns.conversion import blanked, from_cells
from exprlang._backends.columns.masks import Mask, positions, without
from exprlang._backends.columns.parts import DTYPES, covered, restricted
from exprlang._core.errors import FormulaError
from exprlang._core.rows import Row
from exprlang._frames.libraries import frame_of
from exprlang._frames.running import kinds_of, scopes_of, types_of
from exprlang._frames.scope import Scope
from exprlang._sets.groups import Bundle
from exprlang._sets.members import field_label

_SAMPLE_ROWS, _ROWS_A_GROUP = 10_000, 3


def bundles_of(scope: Scope, by: Sequence[str], reads: Collection[str], where: Mask = None) -> Iterator[Bundle | Row]:
    """What a summary takes in place of these rows. Groups are first seen in the same order, and so are their rows."""
    places, keys = positions(where, scope.rows), [_key(scope, name, where) for name in by]
    if any(key is None for key in keys):
        yield from scope.view({*by, *reads}, by).records(places)
        return
    if not len(places):
        return
    firsts = places.head(1)
    sizes: list[int] | None = [len(places)]
    if keys:
        frame = pl.DataFrame({str(at): key for at, key in enumerate(keys)})
        frame = frame if where is None else frame.filter(where)
        if frame.head(_SAMPLE_ROWS).n_unique() * _ROWS_A_GROUP > _SAMPLE_ROWS:  # Sorting them would save nothing.
            firsts, sizes = places, None
        else:
            members = (
                frame.with_columns(place=places).group_by(frame.columns, maintain_order=True).agg("place")["place"]
            )
            places, firsts, sizes = members.explode(), members.list.first(), members.list.len().to_list()
    lists = {name: scope.sources[name].cells(places) for name in reads if name in scope.sources and name not in by}
    yield Bundle({name: scope.sources[name].cells(firsts) for name in by}, sizes, lists, len(places), scope.names)


def _key(scope: Scope, name: str, where: Mask) -> pl.Series | None:
    """None unless the column has one type, since 1 and 1.0 are one group."""
    if (column := scope.read(name)) is None or without(where, covered(column, scope.rows), scope.rows).any():
        return None
    match [part for part in restricted(column, where) if part.kind is not NoneType]:
        case []:
            return pl.repeat(False, scope.rows, eager=True)
        case [part] if part.kind in DTYPES:
            return blanked(part.series(scope.rows), part.where)
    return None


class Summarised:
    """A frame on its way through a summary."""

    def __init__(self, given: Any, by: Sequence[str], reads: Collection[str]) -> None:
        self._frame, self._by, self._reads = frame_of(given), by, reads
        self._columns = self._frame.columns(reads)

    def rows(self) -> Iterator[Any]:
        for scope in scopes_of(self._frame, self._columns):
            yield from bundles_of(scope, self._by, self._reads)

    def result(self, groups: Sequence[Mapping[str, Any]], figures: Collection[str]) -> Any:
        types, results = types_of({name: each for name, each in self._columns.items() if name in self._by}), {}
        for name in (*self._by, *figures):
            cells = [None if isinstance(cell := group[name], FormulaError) else cell for group in groups]
            slices = [(from_cells(cells), len(cells))]
            results[name] = self._frame.result(slices, kinds_of(types.get(name)), field_label(name))
        return self._frame.of(results)
