"""Fields, tables and rules in a row, each of which may read what those before it gave."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from functools import cached_property
from typing import Any, NamedTuple, Self

from exprlang._api.environment import Environment, reading_in
from exprlang._core.errors import FormulaError, detaching
from exprlang._core.rows import NO_FIELDS, Failed, Row
from exprlang._sets.fields import FieldSet
from exprlang._sets.flows.decision import Decision, snapshot
from exprlang._sets.flows.steps import Step, inputs_of, mistakes_of_order, outputs_of
from exprlang._sets.flows.version import version_of
from exprlang._sets.matches import Match
from exprlang._sets.members import Scope, batches, scope_of
from exprlang._sets.paths import Path, outermost


class Outcome(NamedTuple):
    """What the steps made of one row. If one failed, the rest are those of the steps before it."""

    outputs: dict[str, Any]
    matches: list[list[Match]]
    """For each step, and so none for one of fields."""
    error: FormulaError | None = None


class Flow:
    """`steps` are field sets, decision tables and rule sets. The outputs of each are fields for the steps after it.

    Immutable, and safe to share between threads.
    """

    def __init__(self, steps: Iterable[Step]) -> None:
        if isinstance(steps, Step | str) or not isinstance(steps, Iterable):
            raise TypeError("steps must be a list, as in Flow([fields, table, rules])")
        self._arrange(tuple(steps), (), ())

    @classmethod
    def _of(cls, steps: Sequence[Step], names: Sequence[str | None], inputs: Collection[str] = ()) -> Self:
        """With a name for each step. `inputs` may be read though a later step gives them."""
        flow = cls.__new__(cls)
        flow._arrange(tuple(steps), names, inputs)
        return flow

    def _arrange(self, steps: tuple[Step, ...], names: Sequence[str | None], inputs: Collection[str]) -> None:
        for step in steps:
            if not isinstance(step, Step):
                raise TypeError(f"a step must be a FieldSet, a DecisionTable or a RuleSet, not {type(step).__name__}")
        for _, error in mistakes_of_order(steps, inputs):
            raise error
        self._steps, self._names, self._inputs = steps, tuple(names) or (None,) * len(steps), sorted(inputs)
        self._fields = frozenset[str]().union(*inputs_of(steps))
        self._outputs: dict[str, None] = {}
        reads = set[str]()
        for step in steps:
            reads.update(step._reads.difference(self._outputs))
            self._outputs |= dict.fromkeys(outputs_of(step))
        self._reads = frozenset(reads)
        self._clocked = [step for step in steps if step._clocked]
        self._escalates = any(step._escalates for step in steps)

    def __getstate__(self) -> dict[str, Any]:
        return {"steps": self._steps, "names": self._names, "inputs": self._inputs}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._arrange(state["steps"], state["names"], state["inputs"])

    def __repr__(self) -> str:
        return f"Flow({list(self._steps)!r})"

    @property
    def steps(self) -> tuple[Step, ...]:
        return self._steps

    @property
    def fields(self) -> frozenset[str]:
        """The inputs: the names that it reads from a row."""
        return self._fields

    @property
    def paths(self) -> frozenset[Path]:
        """The parts of the inputs that it reads, as a formula's `paths`."""
        return self._paths

    @cached_property
    def _paths(self) -> frozenset[Path]:
        found: list[Path] = []
        given = set[str]()
        for step in self._steps:
            # `{a.b}` is no path where a step has given that very name.
            found += (path for path in step.paths if given.isdisjoint((path[0], ".".join(path))))
            given.update(outputs_of(step))
        return outermost(found)

    @property
    def uses_clock(self) -> bool:
        """Whether any output may change with the time alone."""
        return any(step.uses_clock for step in self._clocked)

    @property
    def version(self) -> str:
        """A hash of the policy: every formula, cell, name, constant and option that a decision depends on."""
        return self._version

    @cached_property
    def _version(self) -> str:
        return version_of(self._steps, self._names)

    @detaching
    def evaluate(self, row: Row = NO_FIELDS) -> dict[str, Any]:
        """The outputs of all steps. Where two give one name, the later counts. A step that fails raises."""
        return self._evaluate(scope_of(row, self._reads), self._now() if self._clocked else None)

    def evaluate_many(self, rows: Iterable[Row], *, return_errors: bool = False) -> Iterator[Any]:
        """Each row's outputs, lazily and in order. A failed row raises, or with `return_errors` gives its error."""
        for outputs, _, error in self._outcomes(rows):
            if error and not return_errors:
                raise error
            yield error or outputs

    @detaching
    def evaluate_frame(self, frame: Any, *, return_errors: bool = False) -> Any:
        """The frame with the outputs added, as for a field set. A row that fails has none."""
        from exprlang._sets.frames.steps import evaluate_steps

        now = self._now() if self._clocked else None
        steps = [(step._steps if isinstance(step, FieldSet) else step, _in_zone_of(step, now)) for step in self._steps]
        return evaluate_steps(steps, self._reads, self._outputs, frame, return_errors=return_errors)

    @detaching
    def decide(self, row: Row = NO_FIELDS, *, now: datetime | None = None) -> Decision:
        """As `evaluate`, with a record of how. `now` stands in for the clock, as to repeat an earlier decision."""
        return self._decide(row, now)[0]

    def _decide(self, row: Row, now: datetime | None) -> tuple[Decision, list[list[Any]]]:
        """Also gives the matches of each step."""
        if now is not None and (not isinstance(now, datetime) or now.utcoffset() is None):
            raise TypeError(f"now must be a datetime with a time zone, such as datetime.now(UTC), not {now!r}")
        moment = self._now() if now is None else reading_in(now, self._env._zone)
        scope = scope_of(row, self._reads)
        inputs = snapshot({name: scope[name] for name in sorted(self._reads) if name in scope}, self._paths)
        scope |= inputs  # So that a reason shows no more of the row than the record does.
        found: list[list[Any]] = []
        outputs = self._evaluate(scope, moment, False, found, with_reasons=True)
        matches = [
            replace(each, step=each.step or name) for name, own in zip(self._names, found, strict=True) for each in own
        ]
        return Decision(self._version, moment, inputs, matches, outputs), found

    @property
    def _env(self) -> Environment:
        """That whose clock all steps share."""
        return next((step._evaluator._env for step in self._clocked or self._steps), None) or Environment()

    def _now(self) -> datetime:
        return self._env._now()

    def _evaluate(
        self,
        scope: Scope,
        now: datetime | None,
        first: bool = False,
        found: list[list[Any]] | None = None,
        *,
        with_reasons: bool = False,
    ) -> dict[str, Any]:
        outputs: dict[str, Any] = {}
        for step in self._steps:
            local = _in_zone_of(step, now)
            if isinstance(step, FieldSet):
                matches, given = list[Any](), step._evaluate(scope, local, False)
            else:
                matches = step._reasoned(scope, local) if with_reasons else step._evaluate(scope, local, first, False)
                given = step._merged(matches)
            if found is not None:
                found.append(matches)
            scope.update(given)
            outputs.update(given)
        return outputs

    def _outcomes(self, rows: Iterable[Row], *, first: bool = False) -> Iterator[Outcome]:
        """With `first`, each step has one match at most. A sandboxed formula takes one guest for a batch."""
        now = self._now() if self._clocked else None
        if self._escalates:
            for scopes in batches(rows, self._reads):
                yield from self._batch(scopes, now, first)
            return
        for row in rows:
            scope, found = scope_of(row, self._reads), list[list[Any]]()
            try:
                outcome = Outcome(self._evaluate(scope, now, first, found), found)
            except FormulaError as error:
                done = (name for step in self._steps[: len(found)] for name in outputs_of(step))
                outcome = Outcome({name: scope[name] for name in done}, found, error._detached())
            yield outcome

    def _batch(self, scopes: list[Scope], now: datetime | None, first: bool) -> list[Outcome]:
        outcomes = [Outcome({}, []) for _ in scopes]
        for step in self._steps:
            places = [place for place, each in enumerate(outcomes) if each.error is None]
            own, local = [scopes[place] for place in places], _in_zone_of(step, now)
            if isinstance(step, FieldSet):
                step._fill(own, now=local)
                results = [[each[name].error for name in step._steps if type(each[name]) is Failed] for each in own]
            else:
                results = step._evaluate_batch(own, local, first)
            for place, scope, found in zip(places, own, results, strict=True):
                if error := next((each for each in found if isinstance(each, FormulaError)), None):
                    outcomes[place] = outcomes[place]._replace(error=error)
                    continue
                given = (
                    {name: scope[name] for name in step._formulas}
                    if isinstance(step, FieldSet)
                    else step._merged(found)
                )
                scope.update(given)
                outcomes[place].outputs.update(given)
                outcomes[place].matches.append(found)
        return outcomes


Flow.__module__ = "exprlang"


def _in_zone_of(step: Step, now: datetime | None) -> datetime | None:
    return now.astimezone(step._evaluator._env._zone) if now and step._clocked else None
