"""Finds every mistake in the steps of a rules file, and the overlaps, gaps and dead rows of its tables."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from escalate._tables.definitions import BadFormula, Key, texts
from escalate._tables.formulas.checking import Entry
from escalate._tables.rules.policy import Policy
from escalate._tables.rules.sources import StepSource, TableSource
from exprlang import Diagnostic, FieldSet, FormulaError
from exprlang._bridge.formulas import Evaluator
from exprlang._bridge.sets import analyse_condition

_MOST_MISTAKES = 200


@dataclass(frozen=True, slots=True)
class TableFinding:
    """At a cell, a heading, a row or the whole table, by which of `row` and `column` it has. Both count from 0."""

    key: Key
    table: TableSource
    row: int | None
    column: int | None
    diagnostic: Diagnostic


def check_steps(policy: Policy, evaluator: Evaluator) -> tuple[dict[Key, Entry], list[TableFinding]]:
    """`evaluator` declares what a row has before the first step, if that is known."""
    policy.require_own_names(evaluator)
    entries: dict[Key, Entry] = {}
    findings: list[TableFinding] = []
    for step in policy.steps:
        own = policy.evaluator_of(step, evaluator)
        entries.update(_entries(step, own))
        findings += _findings(policy, step, own) if step.table else ()
    return entries, findings


def _entries(step: StepSource, evaluator: Evaluator) -> Iterator[tuple[Key, Entry]]:
    for name, analysis in FieldSet.check(texts(step.fields), evaluator=evaluator).items():
        yield (*step.key, "fields", name), Entry(step.fields[name], analysis)
    for place, rule in enumerate(step.rules):
        yield (*step.key, "rules", place, "when"), Entry(rule.when, analyse_condition(rule.when.text, evaluator))
        for name, source in rule.then.items():
            analysis = evaluator._analyse(source.text, None, known={}, strict=True)
            yield (*step.key, "rules", place, "then", name), Entry(source, analysis)


def _findings(policy: Policy, step: StepSource, evaluator: Evaluator) -> list[TableFinding]:
    source, found = step.table, list[TableFinding]()
    assert source

    def note(error: FormulaError, row: int | None, column: int) -> None:
        if len(found) < _MOST_MISTAKES:
            found.append(TableFinding(step.key, source, row, column, Diagnostic._of(error, error._source)))

    table = policy.table(source, evaluator, note)
    for formula, row, column in table._compiled.placed:
        analysis = evaluator._analyse(formula.source, None, known={}, strict=True)
        found += (TableFinding(step.key, source, row, column, each) for each in analysis.diagnostics)
    if not any(each.diagnostic.severity == "error" for each in found):
        found += (
            TableFinding(step.key, source, each.rows[-1] - 1 if each.rows else None, None, each)
            for each in table.check()
        )
    return found


def mistake_of_order(policy: Policy, evaluator: Evaluator) -> BadFormula | None:
    """For steps that have no other mistake. `evaluator` declares no fields."""
    try:
        if any(step.key for step in policy.steps):
            policy.flow(evaluator, policy.rules.formulas.fields)
    except BadFormula as bad:
        return bad if bad.error.code == "step-order" else None
    return None


def findings_among(mistakes: Sequence[BadFormula], policy: Policy) -> Iterator[TableFinding]:
    """Those mistakes that lie in a table."""
    for step in policy.steps:
        for bad in mistakes:
            if step.table and (cell := step.table.cell_at(bad.place)):
                yield TableFinding(step.key, step.table, *cell, Diagnostic._of(bad.error, bad.error._source))
