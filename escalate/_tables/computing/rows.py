"""What all commands do to a table's rows: totals and windows first, then each row's fields and conditions."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import takewhile
from operator import itemgetter
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from escalate._tables.computing.blocks import (
    RowErrors,
    error_at,
    failed_indices,
    reading_label,
    select,
    stray_indices,
    without,
)
from escalate._tables.computing.failures import Failures
from escalate._tables.computing.slicing import sliced
from escalate._tables.computing.summands import require_numbers
from escalate._tables.computing.windows import Arrangement, Columns, Windows
from escalate._tables.definitions import BadFormula, Formulas, Source, placed, texts, unlabelled
from escalate._tables.formulas.names import require_distinct, require_no_self_reference, users_of
from escalate._tables.reading import Block, rows_only
from exprlang import EvaluationError, FieldSet, Formula, FormulaError, Summary
from exprlang._bridge.formulas import Evaluator
from exprlang._bridge.quoting import shorten
from exprlang._bridge.values import Failed

if TYPE_CHECKING:
    from escalate._tables.columnar.computing import Columns as Computed
    from escalate._tables.columnar.computing import Task

_Rows = TypeVar("_Rows", bound="Block | Computed")
_Condition = tuple[Source, Formula]


class _Read(Protocol):
    def __call__(self, activity: str, task: "Task | None" = None) -> "Iterable[Block | Computed]":
        """Starts a pass over the table. With a task, what is computed already comes as columns, if nothing failed."""


class Computation:
    """Compiles and checks the formulas, so that a mistake shows before the first row.

    Here `formulas.fields` are computed for each row, just as `formulas.derive` are.
    """

    def __init__(self, evaluator: Evaluator, columns: Iterable[str], formulas: Formulas) -> None:
        self.columns = [name for name in columns if name]
        require_distinct(self.columns, formulas)
        self._sources = {**formulas.derive, **formulas.fields}
        self._total_sources, self._window_sources = formulas.totals, formulas.windows
        self._whole = {**formulas.totals, **formulas.windows}
        """The formulas that need a pass over the table."""
        self.row_names = list(dict.fromkeys([*self.columns, *self._sources, *formulas.windows, *formulas.totals]))
        self.evaluator = evaluator._replace(fields=self.row_names)
        self.failures = Failures()
        self.totals: dict[str, object] = {}
        self._windows: Columns = {}
        """Each window's values, by the rows' numbers."""
        self.left_out: RowErrors = defaultdict(dict)
        """The rows that a stray cell kept out of a total, until they are counted."""

        everything = {**self._sources, **self._whole}
        compiled = {name: source.compile(self.evaluator) for name, source in everything.items()}
        for name, formula in compiled.items():
            if name not in self.columns:
                require_no_self_reference(name, everything[name], formula, self.columns)
        self._conditions = [(source, source.compile(self.evaluator)) for source in formulas.where]
        self.row_formulas = [*((source, compiled[name]) for name, source in self._sources.items()), *self._conditions]
        """Each formula that sees one row at a time."""
        self.conditions = [("", *each) for each in self._conditions]
        self.named_formulas = [(name, everything[name], formula) for name, formula in compiled.items()]
        self._own_inputs = {name: _replaced_by_way_of(name, compiled, self.columns) for name in self._whole}
        outlines = texts(everything)
        for name, inputs in self._own_inputs.items():
            if inputs:
                outlines[name] = f"[{', '.join(f'field({each!r})' for each in sorted(compiled[name].fields - inputs))}]"
        with placed(everything):
            self._fields = FieldSet(texts(self._sources), evaluator=self.evaluator)
            # Never evaluated: it finds a cycle that goes through a total or a window, and tells what each needs.
            self._graph = FieldSet(outlines, evaluator=self.evaluator) if self._whole else self._fields
        self.windowed = users_of(self._graph, formulas.windows)
        """The windows, and all that needs one."""
        self._arrangement = Arrangement(formulas, self.row_names)
        self._arrangement.require_apart_from(self.windowed)
        self._before_windows = list(takewhile(lambda each: self.windowed.isdisjoint(each[1]._reads), self._conditions))
        self._passes = list(self._plan())
        self._reads = self._graph._reads.union(*(formula._reads for _, formula in self._conditions))

    def inputs(self, also: Iterable[str] = ()) -> set[str]:
        """The columns that must be read, for the formulas and for whatever uses the names in `also` after them."""
        read_by_fields = self._graph._reads.union(*self._own_inputs.values())
        # By then a field has replaced its column.
        read_later = self._reads.union(also, self._arrangement.names).difference(self._sources, self._window_sources)
        return set(self.columns) & (read_by_fields | read_later)

    def look_ahead(self, read: _Read, *, has_slabs: bool = False) -> None:
        """Find the totals and the windows."""
        self._has_slabs = has_slabs
        for find in self._passes:
            find(read)

    def summary(self, sources: Mapping[str, Source], by: Sequence[str] = (), also: Iterable[str] = ()) -> Summary:
        """A summary in which the other totals are single values. Only one made once those are found can be evaluated.

        `also` has names that a row lacks.
        """
        names = [*self.row_names, *also]
        evaluator = self.evaluator._replace(fields=[*names, *sources])
        reads = {name for source in sources.values() for name in source.compile(evaluator)._reads}
        given = [name for name in self._total_sources if name in reads and name not in sources and name not in by]
        # A constant's name has no dot, so such a total is a figure that reads a constant with another name.
        dotless = {name: name.replace(".", "\uffff") for name in given}
        figures = {name: f"field({other!r})" for name, other in dotless.items() if other != name}
        constants = {**self.evaluator._env._constants, **{dotless[name]: self.totals.get(name) for name in given}}
        fields = [name for name in names if name not in constants]
        with placed(sources):
            evaluator = self.evaluator._replace(fields=fields, constants=constants)
            return Summary(figures | texts(sources), by=by, evaluator=evaluator)

    def sliced(
        self, blocks: Iterable[_Rows], later: Iterable[tuple[Source, Formula]] = ()
    ) -> "Iterable[_Rows | Block]":
        """A guest bounds what it gives back, and costs too much to be started for a few rows."""
        if any(formula.tier != "fast" for _, formula in (*self.row_formulas, *later)):
            return blocks
        return sliced(blocks, self._sources)

    def task(
        self, required: Collection[str], names: Collection[str] | None = None, conditions: Iterable[_Condition] = ()
    ) -> "Task | None":
        """What `compute` does, for columns; or only these fields and conditions. None if there is a sandbox to run."""
        if any(formula.tier != "fast" for _, formula in self.row_formulas):
            return None
        from escalate._tables.columnar.computing import Task

        if names is None:
            names, conditions = self._sources, self._conditions
        tests, columns = [each for _, each in conditions], [name for name in required if name not in names]
        return Task(self._fields, names, tests, columns, self.totals, self._windows, self.evaluator._env._now())

    def compute(self, block: Block, errors: RowErrors, required: Mapping[str, str], most: int | None = None) -> Block:
        """The first `most` rows that pass the conditions, with their fields. Failures go into `errors`.

        `required` has the columns in which a stray cell counts as a failure though no formula reads it, with labels.
        """
        block, done = self._passing(block, self._conditions, errors)
        if most is not None and len(block.values) >= most:
            block = Block(block.numbers[:most], block.cells[:most], block.values[:most])
            for number in [number for number in errors if not most or number > block.numbers[-1]]:
                del errors[number]
        self._fill(block, self._sources.keys() - done, errors)
        labels = {name: label for name, label in required.items() if name not in self._sources}
        for name, label in (labels | {name: each.label for name, each in self._window_sources.items()}).items():
            for index in failed_indices(block, name):
                errors[block.numbers[index]][label] = error_at(block, index, name)
        return block

    def count(self, errors: RowErrors, rows: Iterable[int]) -> None:
        """Count these errors, and those that the totals met in `rows`, each row once."""
        for number in self.left_out.keys() & rows if self.left_out else ():
            errors[number] = self.left_out.pop(number) | errors[number]
        for number in sorted(errors):
            self.failures.add(number, errors[number])

    def _plan(self) -> Iterator[Callable[[_Read], None]]:
        """One pass finds the totals and one the windows, and more are for those that need a field that needs one."""
        pending = dict(self._whole)
        first = self._graph._needs(self._arrangement.names.union(*(each._reads for _, each in self._before_windows)))
        while pending:
            needs = {name: self._graph._needs([name]) for name in (*self._sources, *pending)}
            waiting = {name for name in self._sources if not needs[name].isdisjoint(pending)}
            totals = {name for name in pending if name in self._total_sources}
            windows = pending.keys() - totals
            ready = [name for name in pending if name in totals and needs[name].isdisjoint(waiting | windows)]
            # A total that needs a window has only the window's rows, so it shares no pass with one that has them all.
            if ready := [name for name in ready if name not in self.windowed] or ready:
                sources = {name: pending.pop(name) for name in ready}
                yield partial(self._find_totals, sources, self.summary(sources)._reads)
                continue
            assert first.isdisjoint(totals)  # Those need no window, so they were ready before.
            ready = [
                name for name in self._graph._steps if name in windows and needs[name].isdisjoint(waiting | totals)
            ]
            reads = {name: self.summary({name: pending.pop(name)})._reads for name in ready}
            yield partial(self._find_windows, reads)

    def _find_totals(self, sources: Mapping[str, Source], reads: frozenset[str], read: _Read) -> None:
        failures = Failures()
        needed = self._fields._needs(reads.difference(*(self._own_inputs[name] for name in sources)))
        conditions = () if self.windowed.isdisjoint(sources) else self._before_windows
        given = self.sliced(read("finding totals", self.task(reads, needed, conditions) if self._has_slabs else None))
        blocks = (
            self._for_totals(block, conditions, needed, reads, failures) if isinstance(block, Block) else block
            for block in given
        )
        checked = require_numbers(blocks, self._compiled(sources))
        rows = (
            row for each in checked for row in (each.values if isinstance(each, Block) else each.bundles((), reads))
        )
        (values,) = self.summary(sources).evaluate(rows, return_errors=True)
        for name, source in sources.items():
            if isinstance(error := values[name], FormulaError):
                if cause := failures.heading_of(error):
                    raise BadFormula(f"{source.place}, since {cause}", unlabelled(error))
                with placed(sources):
                    raise error
            self.totals[name] = values[name]

    def _find_windows(self, reads: Mapping[str, frozenset[str]], read: _Read) -> None:
        """`reads` has the windows in an order in which each follows those that it reads."""
        names = self._arrangement.names.union(*reads.values())
        fields = self._arrangement.names.union(*(each - self._own_inputs[name] for name, each in reads.items()))
        needed = self._fields._needs(fields)
        inputs = set().union(*(self._own_inputs[name] for name in reads))
        columns: Columns = {name: [] for name in names if name not in reads or name in inputs}
        numbers: list[int] = []
        for given in require_numbers(self._for_windows(read, needed), self._compiled(reads)):
            numbers += given.numbers
            for name, column in columns.items():
                column += map(itemgetter(name), given.values)
        windows = Windows(columns, len(numbers), self._arrangement, lambda place: f"row {numbers[place]}")
        for name in reads:
            source = self._window_sources[name]
            by_number = self._windows[name] = [None] * (max(numbers, default=0) + 1)
            for number, value in zip(numbers, windows.add(name, source, self.summary), strict=True):
                by_number[number] = value

    def _compiled(self, names: Collection[str]) -> list[tuple[Source, Formula]]:
        return [(source, formula) for name, source, formula in self.named_formulas if name in names]

    def _passing(self, block: Block, conditions: Iterable[_Condition], errors: RowErrors) -> tuple[Block, set[str]]:
        """The rows that pass, with the totals and windows found so far. Also gives the fields that are computed."""
        for name, total in self.totals.items():
            for scope in block.values:
                scope[name] = total
        for name, values in self._windows.items():
            count = len(values)
            for number, scope in zip(block.numbers, block.values, strict=True):
                scope[name] = values[number] if number < count else None
        done: set[str] = set()
        for source, condition in conditions:
            # A condition runs as early as it can, so that `b != 0` guards `a / b` and dropped rows cost nothing.
            needed = self._fields._needs(condition._reads) - done
            self._fill(block, needed, errors)
            done |= needed
            block = _filtered(block, source, condition, errors)
        return block, done

    def _for_windows(self, read: _Read, fields: frozenset[str]) -> Iterator[Block]:
        for given in self.sliced(rows_only(read("finding windows"))):
            errors: RowErrors = defaultdict(dict)  # The last pass meets them again, and counts them.
            block, done = self._passing(given, self._before_windows, errors)
            self._fill(block, fields - done, errors)
            yield block

    def _for_totals(
        self,
        block: Block,
        conditions: Iterable[_Condition],
        fields: frozenset[str],
        reads: Collection[str],
        failures: Failures,
    ) -> Block:
        errors: RowErrors = defaultdict(dict)
        block, done = self._passing(block, conditions, errors)
        self._fill(block, fields - done, errors)
        for number, by_label in errors.items():
            failures.add(number, by_label)
        lost = set()
        for name in sorted(reads):
            for index in stray_indices(block, name):
                label = self._sources[name].label if name in fields else reading_label(name)
                self.left_out[block.numbers[index]][label] = error_at(block, index, name)
                lost.add(index)
        return without(block, lost)

    def _fill(self, block: Block, names: Collection[str], errors: RowErrors) -> None:
        if names and block.values:
            labels = {name: source.label for name, source in self._sources.items() if name in names}
            for index in self._fields._fill(block.values, names):
                for name, label in labels.items():
                    if type(value := block.values[index][name]) is Failed:
                        errors[block.numbers[index]][label] = value.error


def _replaced_by_way_of(whole: str, formulas: Mapping[str, Formula], columns: Collection[str]) -> set[str]:
    """The columns that a total or a window reads, and that something which needs it replaces. It means the input."""
    users, pending = {whole}, [whole]
    while pending:
        used = pending.pop()
        found = [name for name, formula in formulas.items() if used in formula.fields and name not in users]
        users.update(found)
        pending += found
    return users.intersection(columns, formulas[whole]._reads)


def _filtered(block: Block, source: Source, condition: Formula, errors: RowErrors) -> Block:
    outcomes: list[Any] = list(condition.evaluate_many(block.values, return_errors=True)) if block.values else []
    if errors or not {bool, type(None)}.issuperset(map(type, outcomes)):
        for index, (number, outcome) in enumerate(zip(block.numbers, outcomes, strict=True)):
            if outcome is False or outcome is None:
                errors.pop(number, None)  # Nobody asked for this row.
            elif outcome is not True:
                errors[number][source.label] = outcome if isinstance(outcome, FormulaError) else _no_condition(outcome)
                outcomes[index] = False
    return select(block, outcomes)


def _no_condition(value: object) -> FormulaError:
    message = f"a condition must give true or false, not {shorten(repr(value))}"
    return EvaluationError(message, code="type-mismatch", hint="compare the value with something, as in `qty > 0`")
