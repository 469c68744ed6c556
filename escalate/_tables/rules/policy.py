"""Makes the steps of a rules file, and says where a mistake in them was written."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from escalate._tables.definitions import BadFormula, Named, Source, placed, texts, unlabelled
from escalate._tables.errors import TableError, quoted
from escalate._tables.rules.sources import Rules, StepSource, TableSource
from exprlang import DecisionTable, FieldSet, Flow, Formula, FormulaError, Rule, RuleSet
from exprlang._bridge.decisions import OnMistake, Step, mistakes_of_order, samples_of
from exprlang._bridge.formulas import Evaluator


class Policy:
    """Each table's cells are read once, though its formulas are compiled for several evaluators."""

    def __init__(self, rules: Rules) -> None:
        self.rules, self.steps = rules, rules.steps
        self._tables: dict[int, DecisionTable] = {}
        self.given = [name for step in self.steps[:-1] for name in step.outputs]
        """The outputs that later steps can read."""

    def sources(self, evaluator: Evaluator, on_mistake: OnMistake | None = None) -> list[Source]:
        """Every formula of the steps. `evaluator` has the constants, and declares no fields."""
        found: list[Source] = []
        for step in self.steps:
            if step.table:
                found += (
                    source for source, _ in cell_formulas(step.table, self.table(step.table, evaluator, on_mistake))
                )
            found += step.sources
        return found

    def table(self, source: TableSource, evaluator: Evaluator, on_mistake: OnMistake | None = None) -> DecisionTable:
        if on_mistake:
            return DecisionTable._of(source.definition, evaluator, on_mistake)
        if id(source) in self._tables:
            return self._tables[id(source)]._using(evaluator, partial(_raise, source))
        table = self._tables[id(source)] = DecisionTable._of(source.definition, evaluator, partial(_raise, source))
        return table

    def evaluator_of(self, step: StepSource, evaluator: Evaluator) -> Evaluator:
        """Later outputs are declared too, so that to read one is a mistake of order, and no unknown field."""
        if (schema := evaluator._env._schema) is None or len(self.steps) == 1:
            return evaluator
        place = next(at for at, each in enumerate(self.steps) if each is step)
        later = {name: Any for each in self.steps[place + 1 :] for name in each.outputs if name not in schema.names}
        earlier = {name: Any for each in self.steps[:place] for name in each.outputs}
        types = {name: kind for name, kind in (later | earlier).items() if name not in evaluator._env._constants}
        return evaluator._replace(fields=schema.retyped(types))

    def require_own_names(self, evaluator: Evaluator) -> None:
        for name in filter(evaluator._env._constants.__contains__, self.given):
            raise TableError(f"{quoted(name)} is both a step's output and a constant", "rename one of them")

    def flow(self, evaluator: Evaluator, fields: Mapping[str, Source] | None = None) -> Flow:
        """With `fields`, those come first."""
        self.require_own_names(evaluator)
        sources, steps, inputs = list(self.steps), list[Step](), set[str]()
        if fields:
            steps.append(first := _fields(fields, evaluator))
            sources.insert(0, StepSource(key=(), fields=fields))
            if schema := evaluator._env._schema:
                evaluator = evaluator._replace(fields=schema.retyped(dict.fromkeys(fields, Any)))
            if self.steps and not self.steps[-1].key:  # The file's own rules may give a name that a column has too.
                inputs = set(first.fields.intersection(self.steps[-1].outputs).difference(self.given))
        steps += (self._step(step, self.evaluator_of(step, evaluator)) for step in self.steps)
        for place, error in mistakes_of_order(steps, inputs):
            by_label = {source.label: source for source, _ in formulas_of(sources[place], steps[place])}
            raise BadFormula(by_label[error._origin or ""].place, unlabelled(error))
        return Flow._of(steps, [step.name for step in sources], inputs)

    def formulas(self, flow: Flow) -> list[tuple[Source, Formula]]:
        """Of a flow without `fields`."""
        return [each for pair in zip(self.steps, flow.steps, strict=True) for each in formulas_of(*pair)]

    def comparisons(self, evaluator: Evaluator, on_mistake: OnMistake | None = None) -> Iterator[Named]:
        """What the tables' cells show of how to read a column."""
        for step in self.steps:
            if step.table:
                for column, sample in samples_of(
                    self.table(step.table, self.evaluator_of(step, evaluator), on_mistake)
                ):
                    if sample._reads.isdisjoint(self.given):
                        yield "", _source(step.table, "", None, column), sample  # type: ignore[misc]

    def _step(self, step: StepSource, evaluator: Evaluator) -> Step:
        if step.table:
            return self.table(step.table, evaluator)
        if step.fields:
            return _fields(step.fields, evaluator)
        try:
            return RuleSet(
                [Rule(each.name, each.when.text, texts(each.then)) for each in step.rules], evaluator=evaluator
            )
        except FormulaError:
            for source in step.sources:
                source.compile(evaluator)
            raise


def formulas_of(step: StepSource, made: Step) -> list[tuple[Source, Formula]]:
    if isinstance(made, DecisionTable):
        return cell_formulas(step.table, made) if step.table else []
    formulas: Sequence[Formula] = list(made.formulas.values()) if isinstance(made, FieldSet) else made._formulas
    return list(zip(step.sources, formulas, strict=True))


def cell_formulas(source: TableSource, table: DecisionTable) -> list[tuple[Source, Formula]]:
    return [(_source(source, formula.source, row, at), formula) for formula, row, at in table._compiled.placed]


def _source(table: TableSource, text: str, row: int | None, column: int) -> Source:
    return Source(text, table.definition.place(row, column), partial(table.place, row, column))


def _fields(sources: Mapping[str, Source], evaluator: Evaluator) -> FieldSet:
    try:
        with placed(sources):
            return FieldSet(texts(sources), evaluator=evaluator)
    except ValueError as error:  # A constant has that name.
        raise TableError(str(error)) from None


def _raise(table: TableSource, error: FormulaError, row: int | None, column: int) -> None:
    raise BadFormula(table.place(row, column), error) from None
