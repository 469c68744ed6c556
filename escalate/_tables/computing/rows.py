"""What all commands do to a table's rows: totals first, then each row's fields and the conditions that filter them."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from itertools import compress
from operator import itemgetter
from typing import Any

from escalate._tables.computing.failures import Failures
from escalate._tables.computing.slicing import sliced
from escalate._tables.computing.summands import require_numbers
from escalate._tables.definitions import BadFormula, Formulas, Source, placed, texts, unlabelled
from escalate._tables.errors import TableError, quoted
from escalate._tables.reading import Block
from exprlang import EvaluationError, FieldSet, Formula, FormulaError, InvalidFormula, Summary
from exprlang._bridge.formulas import Evaluator
from exprlang._bridge.quoting import did_you_mean, shorten
from exprlang._bridge.values import Failed

RowErrors = defaultdict[int, dict[str, FormulaError]]
"""By row number, and then by the label of what failed."""


class Computation:
    """Compiles and checks the formulas, so that a mistake shows before the first row.

    Here `formulas.fields` are computed for each row, just as `formulas.derive` are.
    """

    def __init__(self, evaluator: Evaluator, columns: Iterable[str], formulas: Formulas) -> None:
        self.columns = [name for name in columns if name]
        _require_distinct(self.columns, formulas)
        self._sources = {**formulas.derive, **formulas.fields}
        self._total_sources = formulas.totals
        self.row_names = list(dict.fromkeys([*self.columns, *self._sources, *formulas.totals]))
        self.evaluator = evaluator._replace(fields=self.row_names)
        self.failures = Failures()
        self.totals: dict[str, object] = {}
        self.left_out: RowErrors = defaultdict(dict)
        """The rows that a stray cell kept out of a total, until they are counted."""

        everything = {**self._sources, **formulas.totals}
        compiled = {name: source.compile(self.evaluator) for name, source in everything.items()}
        for name, formula in compiled.items():
            if name not in self.columns:
                require_no_self_reference(name, everything[name], formula, self.columns)
        self._conditions = [(source, source.compile(self.evaluator)) for source in formulas.where]
        self.row_formulas = [*((source, compiled[name]) for name, source in self._sources.items()), *self._conditions]
        """Each formula that sees one row at a time."""
        self.conditions = [("", *each) for each in self._conditions]
        self.named_formulas = [(name, everything[name], formula) for name, formula in compiled.items()]
        self._total_inputs = {name: _replaced_by_way_of(name, compiled, self.columns) for name in formulas.totals}
        outlines = texts(everything)
        for name, inputs in self._total_inputs.items():
            if inputs:
                outlines[name] = f"[{', '.join(f'field({each!r})' for each in sorted(compiled[name].fields - inputs))}]"
        with placed(everything):
            self._fields = FieldSet(texts(self._sources), evaluator=self.evaluator)
            # Never evaluated: it finds a cycle that goes through a total, and tells what each total needs.
            self._graph = FieldSet(outlines, evaluator=self.evaluator) if formulas.totals else self._fields
        self._passes = [(sources, self.summary(sources)) for sources in self._totals_by_pass()]
        self._reads = self._graph._reads.union(*(formula._reads for _, formula in self._conditions))

    def inputs(self, also: Iterable[str] = ()) -> set[str]:
        """The columns that must be read, for the formulas and for whatever uses the names in `also` after them."""
        read_by_fields = self._graph._reads.union(*self._total_inputs.values())
        read_later = self._reads.union(also).difference(self._sources)  # By then a field has replaced its column.
        return set(self.columns) & (read_by_fields | read_later)

    def find_totals(self, read: Callable[[], Iterable[Block]]) -> None:
        for sources, summary in self._passes:
            failures = Failures()
            needed = self._fields._needs(summary._reads.difference(*(self._total_inputs[name] for name in sources)))
            blocks = (self._for_totals(block, needed, summary._reads, failures) for block in self.sliced(read()))
            formulas = [(source, formula) for name, source, formula in self.named_formulas if name in sources]
            rows = (row for block in require_numbers(blocks, formulas) for row in block.values)
            (values,) = summary.evaluate(rows, return_errors=True)
            for name, source in sources.items():
                if isinstance(error := values[name], FormulaError):
                    if cause := failures.heading_of(error):
                        raise BadFormula(f"{source.place}, since {cause}", unlabelled(error))
                    with placed(sources):
                        raise error
                self.totals[name] = values[name]

    def summary(self, sources: Mapping[str, Source], by: Sequence[str] = ()) -> Summary:
        """A summary in which the other totals are single values. It can be evaluated once those are found."""
        evaluator = self.evaluator._replace(fields=[*self.row_names, *sources])
        reads = {name for source in sources.values() for name in source.compile(evaluator)._reads}
        given = [name for name in self._total_sources if name in reads and name not in sources and name not in by]
        # A name that a summary does not compute is a column there, so it computes each total by asking for it.
        asking = {name: f"_total({index})" for index, name in enumerate(given)}
        evaluator = self.evaluator._replace(functions={"_total": lambda index: self.totals[given[index]]})
        with placed(sources):
            return Summary(asking | texts(sources), by=by, evaluator=evaluator if given else self.evaluator)

    def sliced(self, blocks: Iterable[Block], later: Iterable[tuple[Source, Formula]] = ()) -> Iterable[Block]:
        """A guest bounds what it gives back, and costs too much to be started for a few rows."""
        if any(formula.tier != "fast" for _, formula in (*self.row_formulas, *later)):
            return blocks
        return sliced(blocks, self._sources)

    def compute(self, block: Block, errors: RowErrors, required: Mapping[str, str], most: int | None = None) -> Block:
        """The first `most` rows that pass the conditions, with their fields. Failures go into `errors`.

        `required` has the columns in which a stray cell counts as a failure though no formula reads it, with labels.
        """
        self._add_totals(block)
        done: set[str] = set()
        for source, condition in self._conditions:
            # A condition runs as early as it can, so that `b != 0` guards `a / b` and dropped rows cost nothing.
            needed = self._fields._needs(condition._reads) - done
            self._fill(block, needed, errors)
            done |= needed
            block = _filtered(block, source, condition, errors)
        if most is not None and len(block.values) >= most:
            block = Block(block.numbers[:most], block.cells[:most], block.values[:most])
            for number in [number for number in errors if not most or number > block.numbers[-1]]:
                del errors[number]
        self._fill(block, self._sources.keys() - done, errors)
        for name, label in required.items():
            if name not in self._sources:
                for index in failed_indices(block, name):
                    errors[block.numbers[index]][label] = _error_at(block, index, name)
        return block

    def count(self, errors: RowErrors, rows: Iterable[int]) -> None:
        """Count these errors, and those that the totals met in `rows`, each row once."""
        for number in self.left_out.keys() & rows if self.left_out else ():
            errors[number] = self.left_out.pop(number) | errors[number]
        for number in sorted(errors):
            self.failures.add(number, errors[number])

    def _totals_by_pass(self) -> Iterator[dict[str, Source]]:
        """One pass over the table finds them all, unless a total needs a field that needs another total."""
        pending = dict(self._total_sources)
        while pending:
            waiting = {name for name in self._sources if not self._graph._needs([name]).isdisjoint(pending)}
            yield {name: pending.pop(name) for name in list(pending) if not self._graph._needs([name]) & waiting}

    def _add_totals(self, block: Block) -> None:
        for name, total in self.totals.items():
            for scope in block.values:
                scope[name] = total

    def _for_totals(self, block: Block, fields: Collection[str], reads: Collection[str], failures: Failures) -> Block:
        errors: RowErrors = defaultdict(dict)
        self._add_totals(block)
        self._fill(block, fields, errors)
        for number, by_label in errors.items():
            failures.add(number, by_label)
        lost = set()
        for name in sorted(reads):
            for index in stray_indices(block, name):
                label = self._sources[name].label if name in fields else reading_label(name)
                self.left_out[block.numbers[index]][label] = _error_at(block, index, name)
                lost.add(index)
        return without(block, lost)

    def _fill(self, block: Block, names: Collection[str], errors: RowErrors) -> None:
        if names and block.values:
            labels = {name: source.label for name, source in self._sources.items() if name in names}
            for index in self._fields._fill(block.values, names):
                for name, label in labels.items():
                    if type(value := block.values[index][name]) is Failed:
                        errors[block.numbers[index]][label] = value.error


def require_no_self_reference(name: str, source: Source, formula: Formula, inputs: Iterable[str]) -> None:
    """A formula's own name means the input of that name, and the caller has found that there is none."""
    if name in formula.fields:
        message = f"the formula of {quoted(name)} uses {quoted(name)}, but the table has no such column"
        raise BadFormula(source.place, InvalidFormula(message, code="unknown-field", hint=did_you_mean(name, inputs)))


def require_known(names: Iterable[Source], known: Collection[str]) -> None:
    for name in names:
        if name.text not in known:
            hint = did_you_mean(name.text, known) or f"choose from {shorten(', '.join(known))}"
            raise TableError(f"{name.place}: there is no column or field {quoted(name.text)}", hint)


def failed_indices(block: Block, name: str) -> Iterator[int]:
    if Failed in map(type, map(itemgetter(name), block.values)):
        yield from (index for index, scope in enumerate(block.values) if type(scope[name]) is Failed)


def stray_indices(block: Block, name: str) -> Iterator[int]:
    """Where the column has a stray cell, or the field has failed on one. A total's own name is in no row yet."""
    if block.values and name in block.values[0]:
        yield from (at for at in failed_indices(block, name) if _error_at(block, at, name).code == "bad-cell")


def reading_label(column: str) -> str:
    return f"reading column {quoted(column)}"


def without(block: Block, indices: Collection[int]) -> Block:
    return select(block, [index not in indices for index in range(len(block.values))]) if indices else block


def select(block: Block, wanted: Sequence[object]) -> Block:
    numbers, cells, values = block
    return Block(list(compress(numbers, wanted)), list(compress(cells, wanted)), list(compress(values, wanted)))


def _error_at(block: Block, index: int, name: str) -> FormulaError:
    failed = block.values[index][name]
    assert isinstance(failed, Failed)
    return failed.error


def _replaced_by_way_of(total: str, formulas: Mapping[str, Formula], columns: Collection[str]) -> set[str]:
    """The columns that the total reads, and that a field which needs the total replaces. It must mean the input."""
    users, pending = {total}, [total]
    while pending:
        used = pending.pop()
        found = [name for name, formula in formulas.items() if used in formula.fields and name not in users]
        users.update(found)
        pending += found
    return users.intersection(columns, formulas[total]._reads)


def _require_distinct(columns: Sequence[str], formulas: Formulas) -> None:
    for name, source in formulas.totals.items():
        if name in columns or name in formulas.fields or name in formulas.derive:
            kind = "column" if name in columns else "field"
            raise TableError(f"{source.place}: a {kind} is already named {quoted(name)}", "give the total its own name")
    for name, source in formulas.derive.items():
        if name in formulas.fields:
            raise TableError(f"{source.place}: two fields are named {quoted(name)}", "give each its own name")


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
