"""Formula fields: named formulas over one row, which may use each other."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from functools import cached_property, partial
from types import MappingProxyType
from typing import Any

from exprlang._analysis.diagnostics import Analysis
from exprlang._api.environment import Evaluator
from exprlang._api.formula import Formula
from exprlang._core.errors import FormulaError, detaching
from exprlang._core.errors.quoting import shorten
from exprlang._core.rows import NO_FIELDS, Failed, Row, require_row
from exprlang._sets.checking import analyse_fields, evaluators_for, mistakes_between
from exprlang._sets.dependencies import Dependencies, reads_of
from exprlang._sets.members import (
    Scope,
    batches,
    clock_reading,
    compile_member,
    evaluator_or_default,
    failures_among,
    field_label,
    named_sources,
    outcome,
    result_types,
    scope_of,
)
from exprlang._sets.paths import Path, input_paths, readers_of


class FieldSet:
    """Computed fields, which may use each other in any order. A field's own name in its formula means the input.

    `returns` gives the types that some of them must have. Immutable, and safe to share between threads.
    """

    def __init__(
        self,
        sources: Mapping[str, str],
        *,
        evaluator: Evaluator | None = None,
        returns: Mapping[str, Any] | None = None,
    ) -> None:
        self._evaluator = evaluator_or_default(evaluator)
        sources = named_sources(sources, "sources")
        self._returns = result_types(returns, sources)
        self._formulas = {
            name: compile_member(own, sources[name], field_label(name), self._returns.get(name))
            for name, own in evaluators_for(sources, self._evaluator).items()
        }
        self._dependencies = Dependencies(
            {name: reads_of(each, sources, name) for name, each in self._formulas.items()}
        )
        for name, needed, error in mistakes_between(self._dependencies, self._evaluator):
            raise error._at(sources[name], *self._formulas[name]._place_of(needed))._within(field_label(name))
        if (schema := self._evaluator._env._schema) and schema.is_typed:
            _require_fitting_types(sources, self._evaluator, self._returns)
        self._steps = {name: self._formulas[name] for name in self._dependencies.order}
        self._reads = self._dependencies.possible_inputs
        self._clocked = [formula for formula in self._formulas.values() if formula._is_clocked]
        self._escalates = any(formula.tier != "fast" for formula in self._formulas.values())

    @staticmethod
    def check(
        sources: Mapping[str, str], *, evaluator: Evaluator | None = None, returns: Mapping[str, Any] | None = None
    ) -> dict[str, Analysis]:
        """An analysis for each name, made with the types of the fields that it uses. No text makes it raise."""
        sources = dict(sources)
        return analyse_fields(sources, evaluator_or_default(evaluator), result_types(returns, sources))

    def __reduce__(self) -> tuple[Any, ...]:
        sources = {name: formula.source for name, formula in self._formulas.items()}
        returns = {"returns": self._returns} if self._returns else {}
        return partial(FieldSet, evaluator=self._evaluator, **returns), (sources,)

    def __repr__(self) -> str:
        returns = f", returns={self._returns!r}" if self._returns else ""
        return f"FieldSet({ {name: formula.source for name, formula in self._formulas.items()}!r}{returns})"

    @property
    def fields(self) -> frozenset[str]:
        """The inputs: the names that it reads from a row."""
        return self._dependencies.inputs

    @property
    def paths(self) -> frozenset[Path]:
        """The parts of the inputs that it reads, as a formula's `paths`."""
        return self._paths

    @cached_property
    def _paths(self) -> frozenset[Path]:
        return input_paths(self._formulas)

    @property
    def uses_clock(self) -> bool:
        """Whether any field may change with the time alone."""
        return any(formula.uses_clock for formula in self._clocked)

    @property
    def formulas(self) -> Mapping[str, Formula]:
        return MappingProxyType(self._formulas)

    @detaching
    def evaluate(self, row: Row = NO_FIELDS, *, return_errors: bool = False) -> dict[str, Any]:
        """The computed fields. One that fails raises; with `return_errors` it holds its error, as do its users."""
        return self._evaluate(row, self._now(), return_errors)

    def evaluate_many(self, rows: Iterable[Row], *, return_errors: bool = False) -> Iterator[dict[str, Any]]:
        """The computed fields of each row, lazily and in order. A sandboxed field takes one guest for a batch."""
        now = self._now()
        if not self._escalates:
            yield from (self._evaluate(row, now, return_errors) for row in rows)
            return
        for scopes in batches(rows, self._reads):
            self._fill(scopes, now=now)
            for scope in scopes:
                if not return_errors and (failed := [scope[n] for n in self._steps if type(scope[n]) is Failed]):
                    raise failed[0].error
                yield results(scope, self._formulas)

    @detaching
    def evaluate_frame(self, frame: Any, *, return_errors: bool = False) -> Any:
        """The frame with the fields added, as for a formula. A row's error is that of the first field to fail in it."""
        from exprlang._sets.frames.fields import evaluate_fields

        return evaluate_fields(self._steps, self._formulas, frame, self._now(), return_errors=return_errors)

    def affected_by(self, names: Iterable[str | Sequence[str | int]]) -> frozenset[str]:
        """The computed fields that may change when these do. Each is a name, or a path such as `("Lines", "Net")`."""
        if isinstance(names, str):
            raise TypeError(f"names must be a list of names, such as [{names!r}]")
        readers = (each for changed in names for each in readers_of(changed, self._formulas, self._dependencies))
        return frozenset(self._dependencies.following(readers))

    @detaching
    def update(self, row: Row, changes: Row, *, return_errors: bool = False) -> dict[str, Any]:
        """The new values of the fields that `changes` affects, and of no others.

        `row` holds the inputs as they were. Where it holds earlier results too, those that still apply are used.
        """
        require_row(row)
        require_row(changes)
        for name in changes:
            if name in self._formulas and name not in self._reads:
                raise ValueError(f"`{shorten(name)}` is computed, so it cannot be changed; change its inputs")
        affected = self._dependencies.affected_by(changes)
        known = {name for name in self._formulas if name in row and name not in affected and name not in self._reads}
        due = self._dependencies.needed_for(affected, known=known)
        steps = {name: formula for name, formula in self._steps.items() if name in due}

        scope = scope_of(row, {each for formula in steps.values() for each in formula._reads}.difference(changes))
        scope |= {name: Failed(scope[name]) for name in known if isinstance(scope.get(name), FormulaError)}
        scope.update(changes)
        self._compute(scope, steps, clock_reading(self._evaluator, steps.values()), return_errors=True)
        updated = results(scope, (name for name in self._formulas if name in affected))
        for name in () if return_errors else steps:
            if isinstance(updated.get(name), FormulaError):
                raise updated[name]
        return updated

    def _now(self) -> datetime | None:
        return clock_reading(self._evaluator, self._clocked) if self._clocked else None

    def _needs(self, names: Iterable[str]) -> frozenset[str]:
        """The computed fields among `names`, and those that they need."""
        return frozenset(self._dependencies.needed_for(name for name in names if name in self._formulas))

    def _evaluate(self, row: Row, now: datetime | None, return_errors: bool) -> dict[str, Any]:
        scope = scope_of(row, self._reads)
        self._compute(scope, self._steps, now, return_errors=return_errors)
        return results(scope, self._formulas) if return_errors else {name: scope[name] for name in self._formulas}

    @staticmethod
    def _compute(scope: Scope, steps: Mapping[str, Formula], now: datetime | None, *, return_errors: bool) -> None:
        for name, formula in steps.items():
            value = outcome(formula, scope, now)
            if isinstance(value, FormulaError):
                value = Failed(value._within(field_label(name)))
                if not return_errors:
                    raise value.error
            scope[name] = value

    def _fill(
        self, scopes: Sequence[Scope], names: Collection[str] | None = None, now: datetime | None = None
    ) -> list[int]:
        """Add the fields, or only the named ones, to each scope. Gives the places of the scopes in which any failed."""
        now = now or self._now()
        failed: set[int] = set()
        for name, formula in self._steps.items():
            if names is None or name in names:
                failed.update(fill(scopes, name, formula, now))
        return sorted(failed)


def fill(scopes: Sequence[Scope], name: str, formula: Formula, now: datetime | None) -> list[int]:
    """Add one field to each scope, as `Failed` where it fails. Gives the places of those."""
    values = list(formula._outcomes(scopes, now))
    failed = failures_among(values)
    for place in failed:
        values[place] = Failed(values[place]._within(field_label(name)))
    for scope, value in zip(scopes, values, strict=True):
        scope[name] = value
    return failed


def results(scope: Scope, names: Iterable[str]) -> dict[str, Any]:
    return {name: value.error if type(value := scope[name]) is Failed else value for name in names}


def _require_fitting_types(sources: Mapping[str, str], evaluator: Evaluator, returns: Mapping[str, Any]) -> None:
    for name, analysis in analyse_fields(sources, evaluator, returns).items():
        for diagnostic in analysis.diagnostics:
            if diagnostic.severity == "error":
                raise diagnostic._as_error()._within(field_label(name))
