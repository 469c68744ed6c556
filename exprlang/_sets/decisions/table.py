"""A decision table: rules as rows, with a column for each input that they test and each output that they give."""

import copy
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import fields
from datetime import datetime
from functools import partial
from typing import TYPE_CHECKING, Any, Self

from exprlang._api.environment import Evaluator
from exprlang._api.formula import Formula
from exprlang._core.errors import FormulaError, detaching
from exprlang._core.rows import NO_FIELDS, Row, require_row
from exprlang._sets.decisions.cells import Cells, OnMistake
from exprlang._sets.decisions.columns import Columns
from exprlang._sets.decisions.definition import Definition, define
from exprlang._sets.decisions.formulas import Formulas
from exprlang._sets.decisions.policies import Hit, name_of
from exprlang._sets.decisions.shortcut import shortcut_for
from exprlang._sets.decisions.trial import Outcomes, Trial, run_together
from exprlang._sets.matcher import Matcher, without_errors
from exprlang._sets.matches import Match, Reasoned
from exprlang._sets.members import evaluator_or_default, failures_among
from exprlang._sets.verdicts import Verdict
from exprlang._syntax.cells.reading import Computed

if TYPE_CHECKING:
    from exprlang._backends.columns.masks import Mask
    from exprlang._backends.columns.parts import Column
    from exprlang._frames.scope import Scope
    from exprlang._sets.decisions.findings import Finding


class DecisionTable(Matcher):
    """Each row has a cell for each of the `inputs`, which are formulas, and then one for each of the `outputs`.

    - `policy`: which rows count where several match: "first", "unique", "any", "priority", "all", "output order",
      "sum", "min", "max" or "count", as in DMN.
    - `priorities`: for an output, its values from the highest down.
    - `defaults`: the outputs' values where no row matches.
    - `names`, `name`: what matches and messages call the rows, and the table.

    Immutable, and safe to share between threads.
    """

    def __init__(
        self,
        inputs: Iterable[str],
        outputs: Iterable[str],
        rows: Iterable[Iterable[Any]],
        *,
        policy: str = "first",
        priorities: Mapping[str, Iterable[Any]] | None = None,
        defaults: Mapping[str, Any] | None = None,
        names: Iterable[str | None] | None = None,
        name: str | None = None,
        evaluator: Evaluator | None = None,
    ) -> None:
        options: dict[str, Any] = {"priorities": priorities, "defaults": defaults, "names": names, "name": name}
        self._read(define(inputs=inputs, outputs=outputs, rows=rows, policy=policy, **options), evaluator)

    @classmethod
    def _of(cls, definition: Definition, evaluator: Evaluator, on_mistake: OnMistake | None = None) -> Self:
        """One that has had a mistake can only be checked."""
        table = cls.__new__(cls)
        table._read(definition, evaluator, on_mistake)
        return table

    def _read(self, definition: Definition, evaluator: Evaluator | None, on_mistake: OnMistake | None = None) -> None:
        evaluator = evaluator_or_default(evaluator)
        self._cells = Cells(definition, evaluator._env, on_mistake or partial(_raise, definition))
        self._definition, self._columns = self._cells.definition, Columns(self._cells)
        self._outputs, self._gives_lists = definition.outputs, definition.traits.is_listing
        self._compile(evaluator, on_mistake)

    def _compile(self, evaluator: Evaluator, on_mistake: OnMistake | None) -> None:
        self._compiled = Formulas(self._cells, evaluator, on_mistake or partial(_raise, self._definition))
        self._hold(self._compiled.all, evaluator)
        self._shortcut = shortcut_for(self._cells, self._columns, self._compiled.inputs)

    def _using(self, evaluator: Evaluator, on_mistake: OnMistake | None = None) -> Self:
        """The same cells and index, for an evaluator with the same `decimal` and `timezone`."""
        table = type(self).__new__(type(self))
        vars(table).update(vars(self))
        table._compile(evaluator, on_mistake)
        return table

    def __getstate__(self) -> dict[str, Any]:
        state = {each.name: getattr(self._definition, each.name) for each in fields(Definition)}
        return state | {"evaluator": self._evaluator}

    def __setstate__(self, state: dict[str, Any]) -> None:
        options = copy.copy(state)
        evaluator = options.pop("evaluator")
        self._read(define(**options), evaluator)

    def __repr__(self) -> str:
        table = self._definition
        columns = f"inputs={list(table.inputs)!r}, outputs={list(table.outputs)!r}"
        return f"DecisionTable({columns}, rows=<{len(table.rows):,}>, policy={table.policy!r})"

    def evaluate(self, row: Row = NO_FIELDS, *, return_errors: bool = False) -> list[Any]:
        """The matches that the policy gives. A failure raises, or with `return_errors` stands in the list."""
        found = self._shortcut and self._shortcut(row)
        if type(found) is list:
            return found
        try:
            return self._finish(row, self._now(), found, return_errors)
        except FormulaError as error:
            del row
            raise error._detached()  # noqa: B904

    def evaluate_many(self, rows: Iterable[Row], *, return_errors: bool = False) -> Iterator[list[Any]]:
        """The matches of each row, lazily and in order. A sandboxed formula takes one guest for a batch."""
        return self._evaluate_many(rows, False, return_errors)

    @detaching
    def evaluate_frame(self, frame: Any, *, return_errors: bool = False) -> Any:
        """The frame with a column for each output, as a flow of this one step would give."""
        from exprlang._sets.frames.steps import evaluate_steps

        return evaluate_steps([(self, self._now())], self._reads, self._outputs, frame, return_errors=return_errors)

    @detaching
    def explain(self, row: Row = NO_FIELDS, *, first: bool = False) -> list[Verdict]:
        """For each row, whether its cells hold, and if not, which does not. With `first`, up to the first that do."""
        trial, verdicts = self._trial(row, self._now()), []
        for place in range(len(self._definition.rows)):
            verdicts.append(trial.verdict(place))
            if first and verdicts[-1].matched is not False:
                break
        return verdicts

    def check(self) -> "list[Finding]":
        """Diagnostics for overlaps, gaps and rows that can never win. Each has `.rows` and an `.example`."""
        from exprlang._sets.decisions.checking import check_table  # Most programs never need it.

        return check_table(self._cells, self._columns, self._compiled.inputs, self._evaluator)

    def _trial(self, row: Row, now: datetime | None) -> Trial:
        require_row(row)
        return Trial(self._cells, self._columns, self._compiled, row, now)

    def _evaluate(self, row: Row, now: datetime | None, first: bool, return_errors: bool) -> list[Any]:
        found = self._shortcut and self._shortcut(row)
        if type(found) is not list:
            found = self._finish(row, now, found, first or return_errors)
        if first and not return_errors:
            without_errors(found[:1])
        return found[:1] if first else found

    def _evaluate_batch(self, rows: Sequence[Row], now: datetime | None, first: bool) -> list[list[Any]]:
        found = run_together([self._trial(row, now) for row in rows], self._compiled, now)
        return [self._matches(each[:1] if first else each) for each in found]

    def _columns_for(self, scope: "Scope", now: datetime | None, where: "Mask") -> "Sequence[Column]":
        from exprlang._sets.frames.tables import outputs_of_table

        def settle(rows: Sequence[int]) -> list[Any] | None:
            found = self._finish(NO_FIELDS, now, [(row, True) for row in rows], True)
            return None if failures_among(found) else list(self._merged(found).values())

        return outputs_of_table(scope, self._cells, self._columns, self._compiled, settle, now, where)

    def _sources_of_outputs(self) -> Mapping[str, Collection[Formula | type]]:
        if self._definition.policy == "count":
            return dict.fromkeys(self._outputs, (int,))
        formulas, defaults = self._compiled.by_text, self._cells.defaults or {}
        return {
            name: {formulas[each.text] if type(each) is Computed else type(each) for each in (*own, defaults.get(name))}
            for name, own in zip(self._outputs, self._cells.results, strict=True)
        }

    def _reasoned(self, row: Row, now: datetime | None) -> list[Reasoned]:
        trial, matches = self._trial(row, now), []
        for hit in without_errors(trial.run()):
            reason = "; ".join(trial.verdict(each)._reason for each in hit.rows) or "no row matches"
            matches.append(Reasoned(name_of(self._cells, hit), hit.outputs, reason, self._definition.name, hit.rows))
        return matches

    def _finish(
        self, row: Row, now: datetime | None, candidates: Iterable[tuple[int, bool]] | None, return_errors: bool
    ) -> list[Any]:
        found = self._matches(self._trial(row, now).run(candidates))
        return found if return_errors else without_errors(found)

    def _matches(self, found: Outcomes) -> list[Any]:
        return [Match(name_of(self._cells, each), each.outputs) if isinstance(each, Hit) else each for each in found]


DecisionTable.__module__ = "exprlang"


def _raise(definition: Definition, error: FormulaError, row: int | None, column: int) -> None:
    raise error._within(definition.place(row, column), again=True) from None
