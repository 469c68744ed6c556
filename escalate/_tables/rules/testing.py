"""Runs the tests of a file, and finds the rules and the tables' rows that none of them reaches."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from escalate._tables.errors import TableError, quoted
from escalate._tables.rules.likeness import are_alike
from escalate._tables.rules.sources import Case, Rules
from exprlang import DecisionTable, Flow, FormulaError, RuleSet
from exprlang._bridge.quoting import did_you_mean, shorten


@dataclass(frozen=True, slots=True)
class Failure:
    case: Case
    problems: Sequence[str]
    error: FormulaError | None = None


@dataclass(frozen=True, slots=True)
class Results:
    count: int
    failures: list[Failure]
    unreached: list[str]
    rules: int
    """How many rules and rows there are."""


def run_tests(rules: Rules, flow: Flow) -> Results:
    cases, failures = rules.cases(flow._env._decimal), []
    reached: list[set[int]] = [set() for _ in flow.steps]
    for case in cases:
        for name in case.expect.keys() - flow._outputs:
            hint = did_you_mean(name, flow._outputs) or f"the outputs are {shorten(', '.join(flow._outputs))}"
            raise TableError(f"{case.locate()}: the test expects {quoted(name)}, which is no output", hint)
        now = case.now.replace(tzinfo=flow._env._zone) if case.now and not case.now.tzinfo else case.now
        try:
            decision, found = flow._decide(case.row, now)
        except FormulaError as error:
            failures.append(Failure(case, (), error._detached()))
            continue
        for places, matches in zip(reached, found, strict=True):
            places.update(*(match._places for match in matches))
        problems = [
            f"{quoted(name)} should be {_shown(wanted)}, but is {_shown(decision.outputs[name])}"
            for name, wanted in case.expect.items()
            if not _agrees(decision.outputs[name], wanted)
        ]
        if case.matches is not None and (names := [each.name for each in decision.matches]) != case.matches:
            problems.append(f"the matches should be {_shown(case.matches)}, but are {_shown(names)}")
        if problems:
            reasons = [
                f"{': '.join(filter(None, (each.step, each.name)))} matched: {each.reason}" for each in decision.matches
            ]
            failures.append(Failure(case, [*problems, *reasons]))
    labels = [
        (label, place in places)
        for step, places in zip(flow.steps, reached, strict=True)
        for place, label in enumerate(_labels(step))
    ]
    return Results(len(cases), failures, [label for label, is_reached in labels if not is_reached], len(labels))


def _labels(step: object) -> Iterator[str]:
    if isinstance(step, DecisionTable):
        yield from map(step._definition.place, range(len(step._definition.rows)))
    elif isinstance(step, RuleSet):
        yield from (f"rule {quoted(rule.name)}" for rule in step.rules)


def _agrees(got: Any, wanted: Any) -> bool:
    if type(got) is type(wanted) is datetime and not wanted.tzinfo:
        got = got.replace(tzinfo=None)
    return are_alike(got, wanted) or (got == {} and wanted is None)


def _shown(value: Any) -> str:
    return "blank" if value is None else shorten(repr(value) if isinstance(value, str | list | dict) else str(value))
