"""Formulas that see each column as a list, in some order and a partition at a time, and give a value for each row."""

import copy
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from typing import Any

from escalate._tables.computing.blocks import is_stray
from escalate._tables.computing.lists import evaluate_on_lists
from escalate._tables.computing.sorting import identities, sort_keys
from escalate._tables.definitions import BadFormula, Formulas, Source, ordering_of, unlabelled
from escalate._tables.errors import TableError, quoted
from escalate._tables.formulas.names import require_known
from exprlang import EvaluationError, FormulaError, Summary
from exprlang._bridge.quoting import shorten
from exprlang._bridge.values import Failed

Columns = dict[str, list[Any]]
_Summarise = Callable[[Mapping[str, Source]], Summary]

_FOR_THE_SANDBOX = "split the rows with --partition, or keep to the language, as with cumsum, shift and ranks"
_HINTS = {"limit-row-bytes": _FOR_THE_SANDBOX, "limit-result-bytes": _FOR_THE_SANDBOX}
_BY_ITEM = "Python's operators do not work item by item: start the formula with `=`, or calculate in a --field"
_FAILED = "\uffff"  # Unicode keeps it out of all text.


class Arrangement:
    """The `order` and the `partition` that all the windows of a command share."""

    def __init__(self, formulas: Formulas, known: Collection[str]) -> None:
        order = [ordering_of(each, known) for each in formulas.order] if formulas.windows else []
        self._order = [(name.text, is_descending) for name, is_descending in order]
        self._partition = [name.text for name in formulas.partition] if formulas.windows else []
        self._keys = [*(name for name, _ in order), *formulas.partition] if formulas.windows else []
        require_known(self._keys, known)
        self.names = frozenset(name.text for name in self._keys)

    def require_apart_from(self, windowed: Collection[str]) -> None:
        for key in self._keys:
            if key.text in windowed:
                problem = f"{quoted(key.text)} needs a window's result, so it cannot arrange the windows' rows"
                raise TableError(f"{key.place}: {problem}", "name a column, or pipe the result into a second command")

    def of(self, columns: Columns, count: int) -> tuple[list[list[int]], dict[int, Failed]]:
        """The places of each partition's rows in order, and those of the rows that a failed key keeps out."""
        lost = {place: each for name in sorted(self.names) for place, each in _failures(columns[name]).items()}
        places = [place for place in range(count) if place not in lost] if lost else list(range(count))
        for name, is_descending in reversed(self._order):
            places.sort(key=sort_keys(columns[name], is_descending).__getitem__, reverse=is_descending)
        if not self._partition:
            return [places], lost
        parts = [identities(columns[name]) for name in self._partition]
        keys = parts[0] if len(parts) == 1 else list(zip(*parts, strict=True))
        partitions: dict[object, list[int]] = {}
        for place in places:
            partitions.setdefault(keys[place], []).append(place)
        return list(partitions.values()), lost


class Windows:
    """Some rows, or groups, as columns. `describe` names the one at a place, as in "row 3"."""

    def __init__(self, columns: Columns, count: int, arrangement: Arrangement, describe: Callable[[int], str]) -> None:
        self._columns, self._count, self._describe = columns, count, describe
        self._partitions, self._lost = arrangement.of(columns, count)

    def add(self, name: str, source: Source, summarise: _Summarise) -> list[Any]:
        """A value or a `Failed` for each row, in the rows' own order. Later windows can read it."""
        columns = {each: self._columns[each] for each in sorted(summarise({name: source})._reads)}
        failures = {each: found for each, column in columns.items() if (found := _failures(column))}
        lost = {at: each for found in failures.values() for at, each in found.items() if is_stray(each.error)}
        partitions = [[at for at in each if at not in lost] for each in self._partitions] if lost else self._partitions

        values: list[Any] = [None] * self._count
        for place, failed in (lost | self._lost).items():
            values[place] = failed
        sound = []
        for places in filter(None, partitions):
            if failures and (error := self._first_failure(places, failures)):
                _fail(values, places, error, source)
            else:
                sound.append(places)
        scopes = [{each: [column[at] for at in places] for each, column in columns.items()} for places in sound]
        for places, outcome in zip(
            sound, _outcomes(name, source, summarise, scopes, list(map(len, sound))), strict=True
        ):
            if _fits(outcome, len(places)):
                for place, value in zip(places, outcome, strict=True):
                    values[place] = value
            else:
                _fail(values, places, _error_of(outcome, len(places), source), source)
        self._columns[name] = values
        return values

    def _first_failure(
        self, places: Sequence[int], failures: Mapping[str, Mapping[int, Failed]]
    ) -> FormulaError | None:
        """A value that has failed must not pass for a blank, nor its row for one that is not there."""
        for name, found in failures.items():
            if (place := next((at for at in places if at in found), None)) is not None:
                cause = unlabelled(found[place].error)
                message = f"it reads {quoted(name)}, which failed in {self._describe(place)}: {cause.message}"
                hint = f"give {quoted(name)} a value there, as with IFERROR"
                return EvaluationError(message, code=cause.code, hint=hint)
        return None


def _outcomes(name: str, source: Source, summarise: _Summarise, scopes: list[Columns], sizes: list[int]) -> list[Any]:
    """As in a spreadsheet, `=x/SHIFT(x)` fails only where it has no divisor. IFERROR shows which items those are."""
    summary = summarise({name: source})
    outcomes = evaluate_on_lists(summary, name, scopes, sizes)
    failed = [at for at, each in enumerate(outcomes) if isinstance(each, EvaluationError)]
    if failed and summary._evaluator._env._is_sheet(source.text):
        marking = Source(f'=IFERROR({source.text.lstrip().removeprefix("=")}\n,"{_FAILED}")', source.label)
        with suppress(BadFormula):  # It may be too long or too deep now.
            again = [scopes[at] for at in failed], [sizes[at] for at in failed]
            for at, marked in zip(failed, evaluate_on_lists(summarise({name: marking}), name, *again), strict=True):
                if _fits(marked, sizes[at]):
                    failure = Failed(outcomes[at]._within(source.label))
                    outcomes[at] = [failure if each == _FAILED else each for each in marked]
    return outcomes


def _fits(outcome: object, rows: int) -> bool:
    return isinstance(outcome, list | tuple) and len(outcome) == rows


def _failures(column: Sequence[Any]) -> dict[int, Failed]:
    if Failed not in map(type, column):
        return {}
    return {place: each for place, each in enumerate(column) if type(each) is Failed}


def _fail(values: list[Any], places: Sequence[int], error: FormulaError, source: Source) -> None:
    failed = Failed(error._within(source.label))
    for place in places:
        values[place] = failed


def _error_of(outcome: object, rows: int, source: Source) -> FormulaError:
    if isinstance(outcome, FormulaError):
        error = copy.copy(outcome)
        error.hint = _HINTS.get(error.code) or error.hint or (_BY_ITEM if "on a list" in error.message else None)
        return error
    wanted = "a window must give a list with one value for each row"
    if isinstance(outcome, list | tuple):
        problem = f"{wanted}, but this gave {len(outcome):,} for {rows:,}"
        hint = _BY_ITEM if len(outcome) > rows and len(outcome) % rows == 0 else "give None for a row that has no value"
        error = EvaluationError(problem, code="bad-value", hint=hint)
    else:
        hint = "for one value over the table, use --total; to repeat one in a partition, write [sum(x)] * len(x)"
        error = EvaluationError(f"{wanted}, not {shorten(repr(outcome))}", code="type-mismatch", hint=hint)
    return error._at(source.text, 0, len(source.text))
