"""Reports: named formulas over groups of rows, in which each column is a list."""

from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial
from typing import Any

from exprlang._api.environment import Evaluator
from exprlang._api.formula import Formula
from exprlang._core.errors import FormulaError, detaching
from exprlang._core.errors.quoting import shorten
from exprlang._core.limits import Limits
from exprlang._core.rows import Failed, Row
from exprlang._core.tree import Generator, walk
from exprlang._sets.fields import FieldSet, fill, results
from exprlang._sets.groups import Group, gather_groups
from exprlang._sets.lints import check_columns, hint_at_blanks
from exprlang._sets.members import evaluator_or_default, named_sources
from exprlang._sets.paths import Path, outermost
from exprlang._syntax.hints.wording import PYTHON

# A group gets the environment's allowance once more for every so many rows.
_ROWS_FOR_STEPS = 8192
_ROWS_FOR_MEMORY = 65536
_SAMPLE_ROWS = 100


class Summary:
    """Figures for each group of rows. Each column is a list there, and each name in `by` is one value.

    The figures may use each other. Immutable, and safe to share between threads.
    """

    def __init__(
        self, sources: Mapping[str, str], *, by: Iterable[str] = (), evaluator: Evaluator | None = None
    ) -> None:
        self._sources = named_sources(sources, "sources")
        self._evaluator = evaluator_or_default(evaluator)
        self._by = _grouping(by, self._sources, self._evaluator)
        written = self._figures_as_written()
        check_columns(written, written.fields.difference(self._by))
        self._figures = self._figures_for(0)
        self._columns = self._figures._reads.difference(self._by)
        self._reads = self._figures._reads.union(self._by)

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(Summary, by=self._by, evaluator=self._evaluator), (self._sources,)

    def __repr__(self) -> str:
        return f"Summary({self._sources!r}, by={list(self._by)!r})"

    @property
    def fields(self) -> frozenset[str]:
        """The names that it reads from each row."""
        return self._figures.fields.union(self._by)

    @property
    def paths(self) -> frozenset[Path]:
        """The parts of each row that it reads, as a formula's `paths`."""
        return outermost([*self._figures.paths, *((name,) for name in self._by)])

    @property
    def uses_clock(self) -> bool:
        """Whether any figure may change with the time alone."""
        return self._figures.uses_clock

    @detaching
    def evaluate(self, rows: Iterable[Row], *, return_errors: bool = False) -> list[dict[str, Any]]:
        """For each group, in the order first seen, its `by` values and its figures. Without `by` there is one group.

        A figure that fails raises; with `return_errors` it holds its error, as do those that need it.
        """
        groups = gather_groups(rows, self._by, self._columns, self._figures.fields, self._evaluator._env)
        by_size: dict[int, list[Group]] = {}
        for group in groups:
            by_size.setdefault(_rounded_up(group.size), []).append(group)
        sized = {size: self._figures_for(size) if size else self._figures for size in by_size}

        now = self._figures._now()
        for name, formula in self._figures._steps.items():
            # All groups share a guest, which time and memory bound.
            runs = by_size if formula.tier == "fast" or not groups else {max(by_size): groups}
            for size, members in runs.items():
                if size:
                    _warm_up(sized[size].formulas[name], members[0], now)
                for place in fill([group.scope for group in members], name, sized[size].formulas[name], now):
                    hint_at_blanks(members[place].scope[name].error, formula, members[place].blank_columns())

        if not return_errors:
            for group in groups:
                for name in (*self._by, *self._figures._steps):
                    if type(failed := group.scope[name]) is Failed:
                        raise self._in_group(failed.error, group)
        return [results(group.scope, (*self._by, *self._sources)) for group in groups]

    @detaching
    def evaluate_frame(self, frame: Any, *, return_errors: bool = False) -> Any:
        """A frame of the same library, with a row for each group. With `return_errors`, as for a field set."""
        from exprlang._sets.frames.groups import Summarised

        summarised = Summarised(frame, self._by, self._reads)
        groups = self.evaluate(summarised.rows(), return_errors=return_errors)
        result, names = summarised.result(groups, self._sources), (*self._by, *self._figures._steps)
        if not return_errors:
            return result
        found = ([group[name] for name in names if isinstance(group[name], FormulaError)] for group in groups)
        return result, {place: errors[0] for place, errors in enumerate(found) if errors}

    def _figures_as_written(self) -> FieldSet:
        """Without types, whose errors say less about columns, and without the conversions that `decimal=True` adds."""
        schema = self._evaluator._env._schema
        untyped = schema and replace(schema.as_columns(single=self._by), is_typed=False)
        return FieldSet(self._sources, evaluator=self._evaluator._replace(fields=untyped, decimal=False))

    def _figures_for(self, rows: int) -> FieldSet:
        """The formulas as they are for a group of up to so many rows."""
        env = self._evaluator._env
        schema = env._schema and env._schema.as_columns(single=self._by)
        evaluator = self._evaluator._replace(fields=schema, limits=_grown(env._limits, rows))
        return FieldSet(self._sources, evaluator=evaluator)

    def _in_group(self, error: FormulaError, group: Group) -> FormulaError:
        key = [group.scope[name] for name in self._by]
        if not key or Failed in map(type, key):
            return error
        return error._within(f"group {shorten(', '.join(f'`{each}`' for each in key))}", again=True)


def _grouping(by: Iterable[str], sources: Mapping[str, str], evaluator: Evaluator) -> Sequence[str]:
    names = (by,) if isinstance(by, str) else tuple(dict.fromkeys(by))
    schema = evaluator._env._schema
    for name in names:
        if not isinstance(name, str):
            raise TypeError(f"by must be a list of field names, not of {name!r}")
        if name in sources:
            raise ValueError(f"`{shorten(name)}` is both a figure and a name in `by`; rename the figure")
        if name in evaluator._env._constants:
            raise ValueError(f"`{shorten(name)}` is a constant, so rows cannot be grouped by it")
        if schema and name not in schema.names:
            raise schema.unknown(name, PYTHON)._within("by")
    return names


def _warm_up(formula: Formula, group: Group, now: datetime | None) -> None:
    """A few short runs get a loop compiled. The interpreter would take ten times as long over a large group."""
    program = formula._program
    if program and formula._can_be_repeated and any(isinstance(each, Generator) for each in walk(program.root)):
        step = group.size // _SAMPLE_ROWS
        sample = {name: each[::step] if type(each) is list else each for name, each in group.scope.items()}
        deque(formula._outcomes([sample] * 3, now), 0)


def _rounded_up(rows: int) -> int:
    """A power of two, so that a formula is compiled for only a few sizes; 0 for a small group."""
    return 0 if rows <= _ROWS_FOR_STEPS // 8 else max(_ROWS_FOR_STEPS, 1 << (rows - 1).bit_length())


def _grown(limits: Limits, rows: int) -> Limits:
    steps = limits.steps + limits.steps * rows // _ROWS_FOR_STEPS
    memory = limits.memory_bytes + limits.memory_bytes * rows // _ROWS_FOR_MEMORY
    return replace(limits, steps=steps, memory_bytes=memory)
