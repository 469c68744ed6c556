"""Workflow rules: named conditions over one row, each with the outputs that it gives when it holds."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import partial
from typing import TYPE_CHECKING, Any

from exprlang._analysis.diagnostics import Analysis
from exprlang._api.environment import Evaluator
from exprlang._api.formula import Formula
from exprlang._core.errors import EvaluationError, FormulaError, InvalidFormula, detaching
from exprlang._core.errors.quoting import shorten
from exprlang._core.rows import NO_FIELDS, Row, require_row
from exprlang._core.values import describe
from exprlang._sets.matcher import Matcher
from exprlang._sets.matches import Match, Reasoned
from exprlang._sets.members import compile_member, evaluator_or_default, named_sources, outcome
from exprlang._sets.rule_checking import analyse_rule, with_error
from exprlang._sets.sieve import Sieve
from exprlang._sets.verdicts import Verdict, decide

if TYPE_CHECKING:
    from exprlang._backends.columns.masks import Mask
    from exprlang._backends.columns.parts import Column
    from exprlang._frames.scope import Scope


@dataclass(frozen=True, slots=True)
class Rule:
    """`when` must give True or False. `then` maps the name of each output to its formula."""

    name: str
    when: str
    then: Mapping[str, str] = field(default_factory=dict, hash=False)

    def __post_init__(self) -> None:
        named_sources({self.name: self.when}, "a rule")
        object.__setattr__(self, "then", named_sources({} if self.then is None else self.then, "`then`"))


class _Compiled:
    def __init__(self, rule: Rule, evaluator: Evaluator) -> None:
        self.name = rule.name
        self.label = f"rule `{shorten(rule.name)}`"
        self.when = compile_member(evaluator, rule.when, self.label)
        self.then = {name: compile_member(evaluator, source, self._of(name)) for name, source in rule.then.items()}

    def _of(self, output: str) -> str:
        return f"{self.label}, output `{shorten(output)}`"

    def failure(self, value: Any) -> FormulaError:
        """The error for a condition that gave anything but True or False."""
        if not isinstance(value, FormulaError):
            source = self.when.source
            hint = "say what a blank means here" if value is None else "compare it with something, as in `total > 0`"
            message = f"the condition must give true or false, but gave {describe(value)}"
            value = EvaluationError(message, code="type-mismatch", hint=hint)._at(source, 0, len(source))
        return value._within(self.label, again=True)  # type: ignore[no-any-return]

    def match(self, values: Iterable[Any]) -> Match | FormulaError:
        outputs = {}
        for name, value in zip(self.then, values, strict=True):
            if isinstance(value, FormulaError):
                return value._within(self._of(name), again=True)
            outputs[name] = value
        return Match(self.name, outputs)

    def result(self, holds: Any, row: Row, now: datetime | None) -> Match | FormulaError:
        """For a condition that did not give False."""
        if holds is not True:
            return self.failure(holds)
        outputs = {}
        for name, formula in self.then.items():
            value = outputs[name] = outcome(formula, row, now)
            if isinstance(value, FormulaError):
                return value._within(self._of(name), again=True)
        return Match(self.name, outputs)

    def verdict(self, row: Row, now: datetime | None) -> Verdict:
        value, condition, values = decide(self.when, row, now)
        error = None if type(value) is bool else self.failure(value)
        return Verdict(self.name, None if error else value, condition, values, error)


class RuleSet(Matcher):
    """Rules, tried in order. They read the row, not each other's outputs. Immutable, and safe between threads."""

    def __init__(self, rules: Iterable[Rule], *, evaluator: Evaluator | None = None) -> None:
        evaluator = evaluator_or_default(evaluator)
        self._rules = _distinct(rules)
        self._compiled = [_Compiled(rule, evaluator) for rule in self._rules]
        self._hold([each for rule in self._compiled for each in (rule.when, *rule.then.values())], evaluator)
        self._outputs = tuple(dict.fromkeys(name for rule in self._rules for name in rule.then))
        self._sieve = Sieve([rule.when for rule in self._compiled])

    @staticmethod
    def check(rules: Iterable[Rule], *, evaluator: Evaluator | None = None) -> dict[str, Analysis]:
        """An analysis for each rule's name, with the diagnostics of all its formulas. No text makes it raise."""
        evaluator, found = evaluator_or_default(evaluator), dict[str, Analysis]()
        for rule in map(_checked, rules):
            analysis = analyse_rule(rule.when, rule.then, evaluator)
            if earlier := found.get(rule.name):
                error = InvalidFormula(_named_twice(rule), code="duplicate-name", hint="give each its own name")
                analysis = replace(earlier, diagnostics=earlier.diagnostics + analysis.diagnostics)
                analysis = with_error(analysis, error, rule.when)
            found[rule.name] = analysis
        return found

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(RuleSet, evaluator=self._evaluator), (self._rules,)

    def __repr__(self) -> str:
        return f"RuleSet({list(self._rules)!r})"

    @property
    def rules(self) -> tuple[Rule, ...]:
        return self._rules

    @detaching
    def evaluate(self, row: Row = NO_FIELDS, *, first: bool = False, return_errors: bool = False) -> list[Any]:
        """A `Match` for each rule that holds, or with `first` for at most one.

        A rule that fails raises. With `return_errors`, its error stands in the list where its match would.
        """
        return self._evaluate(row, self._now(), first, return_errors)

    def evaluate_many(
        self, rows: Iterable[Row], *, first: bool = False, return_errors: bool = False
    ) -> Iterator[list[Any]]:
        """The matches of each row, lazily and in order. A sandboxed formula takes one guest for a batch."""
        return self._evaluate_many(rows, first, return_errors)

    def explain(self, row: Row = NO_FIELDS, *, first: bool = False) -> list[Verdict]:
        """For each rule, whether it holds and which part of its condition decided that. Outputs are not computed.

        With `first`, the list ends at the first rule that holds or fails.
        """
        now, verdicts = self._now(), []
        for rule in self._compiled:
            verdicts.append(rule.verdict(row, now))
            if first and verdicts[-1].matched is not False:
                break
        return verdicts

    def _to_try(self, row: Row) -> Iterable[int]:
        require_row(row)
        return self._sieve.remaining(row) if self._sieve.is_useful else range(len(self._compiled))

    def _evaluate(self, row: Row, now: datetime | None, first: bool, return_errors: bool) -> list[Any]:
        found, rules = [], self._compiled
        for place in self._to_try(row):
            if (holds := outcome(rules[place].when, row, now)) is False:
                continue
            result = rules[place].result(holds, row, now)
            if not return_errors and isinstance(result, FormulaError):
                raise result
            found.append(result)
            if first:
                break
        return found

    def _reasoned(self, row: Row, now: datetime | None) -> list[Reasoned]:
        found = []
        for place in self._to_try(row):
            rule = self._compiled[place]
            if (verdict := rule.verdict(row, now)).matched is False:
                continue
            if isinstance(result := verdict.error or rule.result(True, row, now), FormulaError):
                raise result
            found.append(Reasoned(result.name, result.outputs, verdict._reason, None, (place,)))
        return found

    def _columns_for(self, scope: "Scope", now: datetime | None, where: "Mask") -> "Sequence[Column]":
        from exprlang._sets.frames.rules import outputs_of_rules

        return outputs_of_rules(scope, [(rule.when, rule.then) for rule in self._compiled], self._outputs, now, where)

    def _sources_of_outputs(self) -> Mapping[str, Collection[Formula | type]]:
        return {name: [rule.then[name] for rule in self._compiled if name in rule.then] for name in self._outputs}

    def _evaluate_batch(self, rows: Sequence[Row], now: datetime | None, first: bool) -> list[list[Any]]:
        found: list[list[Any]] = [[] for _ in rows]
        due: list[list[int]] = [[] for _ in self._compiled]
        for place, row in enumerate(rows) if self._sieve.is_useful else ():
            for each in self._to_try(row):
                due[each].append(place)
        for rule, asked in zip(self._compiled, due, strict=True):
            tried = asked if self._sieve.is_useful else range(len(rows))
            if not (places := [place for place in tried if not (first and found[place])]):
                continue
            matched = []
            for place, holds in zip(places, rule.when._outcomes([rows[at] for at in places], now), strict=True):
                if holds is True:
                    matched.append(place)
                elif holds is not False:
                    found[place].append(rule.failure(holds))
            columns = [list(each._outcomes([rows[at] for at in matched], now)) for each in rule.then.values()]
            for place, *values in zip(matched, *columns, strict=True):
                found[place].append(rule.match(values))
        return found


def _distinct(rules: Iterable[Rule]) -> tuple[Rule, ...]:
    by_name: dict[str, Rule] = {}
    for rule in map(_checked, rules):
        if rule.name in by_name:
            raise ValueError(f"{_named_twice(rule)}; give each its own name")
        by_name[rule.name] = rule
    return tuple(by_name.values())


def _checked(rule: Rule) -> Rule:
    if not isinstance(rule, Rule):
        raise TypeError(f'rules must be a list such as [exprlang.Rule("vip", when="total > 1000")], not of {rule!r}')
    return rule


def _named_twice(rule: Rule) -> str:
    return f"two rules are named `{shorten(rule.name)}`"
