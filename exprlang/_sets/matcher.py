"""What rule sets and decision tables have in common, which is all that a flow needs of either."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Any

from exprlang._api.environment import Evaluator
from exprlang._api.formula import Formula
from exprlang._core.errors import FormulaError
from exprlang._core.rows import Row
from exprlang._sets.matches import Match, Reasoned
from exprlang._sets.members import batches, clock_reading
from exprlang._sets.paths import Path, outermost

if TYPE_CHECKING:
    from exprlang._backends.columns.masks import Mask
    from exprlang._backends.columns.parts import Column
    from exprlang._frames.scope import Scope


class Matcher(ABC):
    _outputs: tuple[str, ...]
    _gives_lists = False
    """Whether, in a flow, an output has the values of all matches."""

    def _hold(self, formulas: list[Formula], evaluator: Evaluator) -> None:
        self._formulas, self._evaluator = formulas, evaluator
        self._fields = frozenset[str]().union(*(formula.fields for formula in formulas))
        self._reads = frozenset[str]().union(*(formula._reads for formula in formulas))
        self._clocked = [formula for formula in formulas if formula._is_clocked]
        self._escalates = any(formula.tier != "fast" for formula in formulas)

    @property
    def fields(self) -> frozenset[str]:
        """The names that it reads from a row."""
        return self._fields

    @property
    def paths(self) -> frozenset[Path]:
        """The parts of a row that it reads, as a formula's `paths`."""
        return outermost(path for formula in self._formulas for path in formula.paths)

    @property
    def uses_clock(self) -> bool:
        """Whether any of its formulas may change with the time alone."""
        return any(formula.uses_clock for formula in self._clocked)

    def _now(self) -> datetime | None:
        return clock_reading(self._evaluator, self._clocked) if self._clocked else None

    def _merged(self, matches: Sequence[Match]) -> dict[str, Any]:
        """Each output is that of the first match to give it, or None. A table that collects gives a list for each."""
        if self._gives_lists:
            return {name: [match.outputs[name] for match in matches] for name in self._outputs}
        outputs = dict.fromkeys(self._outputs)
        for match in reversed(matches):
            outputs.update(match.outputs)
        return outputs

    def _evaluate_many(self, rows: Iterable[Row], first: bool, return_errors: bool) -> Iterator[list[Any]]:
        now = self._now()
        if not self._escalates:
            yield from (self._evaluate(row, now, first, return_errors) for row in rows)
            return
        for scopes in batches(rows, self._reads):
            for found in self._evaluate_batch(scopes, now, first):
                yield found if return_errors else without_errors(found)

    @abstractmethod
    def _evaluate(self, row: Row, now: datetime | None, first: bool, return_errors: bool) -> list[Any]: ...

    @abstractmethod
    def _evaluate_batch(self, rows: Sequence[Row], now: datetime | None, first: bool) -> list[list[Any]]:
        """With errors in the lists. A sandboxed formula takes one guest."""

    @abstractmethod
    def _columns_for(self, scope: "Scope", now: datetime | None, where: "Mask") -> "Sequence[Column]":
        """Each output, for those of these rows that need not be tried one by one."""

    @abstractmethod
    def _sources_of_outputs(self) -> Mapping[str, Collection[Formula | type]]:
        """For each output, the formulas that may give it and the types of its literals."""

    @abstractmethod
    def _reasoned(self, row: Row, now: datetime | None) -> list[Reasoned]:
        """The matches and their reasons, from one evaluation."""


def without_errors(found: list[Any]) -> list[Any]:
    for each in found:
        if isinstance(each, FormulaError):
            raise each
    return found
