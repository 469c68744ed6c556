"""Rules over a table. One table or list of rules gives a line for each match, and several steps a line for each row."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from escalate._tables.computing.blocks import RowErrors
from escalate._tables.computing.rows import Computation
from escalate._tables.reading import Block
from escalate._tables.rules.policy import Policy
from exprlang import FieldSet, FormulaError, Match
from exprlang._bridge.decisions import Outcome

FAILED_RULE = "#ERROR"
"""In place of a rule's name. A blank would pass for a row that matches nothing."""


class Line(NamedTuple):
    rule: str | None
    outputs: dict[str, Any]
    error: FormulaError | None = None
    bare: Sequence[str] = ()
    """The names of its matches that have no outputs."""


class Matching:
    def __init__(self, computation: Computation, policy: Policy, *, first: bool) -> None:
        self._first, self._flow = first, policy.flow(computation.evaluator)
        self.row_formulas = policy.formulas(self._flow)
        self.later = [*(("", *each) for each in self.row_formulas), *policy.comparisons(computation.evaluator)]
        self.reads, self.outputs = self._flow._reads, list(self._flow._outputs)
        taken = set(computation.row_names)
        self._output_columns = {name: free_name(name, taken, self.outputs) for name in self.outputs}
        self._rule_column = free_name("rule", taken, ())
        self.names = [self._rule_column, *self._output_columns.values()]

    def lines(self, rows: Sequence[dict[str, object]]) -> Iterator[list[Line]]:
        """For each row."""
        step, *others = self._flow.steps
        if others or isinstance(step, FieldSet):
            return ([self._line(each)] for each in self._flow._outcomes(rows, first=self._first))
        return (list(map(_line_of, each)) for each in step._evaluate_many(rows, self._first, True))

    def match(self, block: Block, errors: RowErrors, *, keeps_unmatched: bool) -> Block:
        numbers, cells, values = [], [], []
        blanks = dict.fromkeys(self.names)
        for number, row_cells, scope, lines in zip(*block, self.lines(block.values), strict=True):
            for rule, outputs, error, _ in lines or [Line(None, {})]:
                if error:
                    errors[number][error._origin or "a rule"] = error
                if rule is not None or keeps_unmatched:
                    line = scope | blanks
                    line[self._rule_column] = rule
                    for name, value in outputs.items():
                        line[self._output_columns[name]] = value
                    numbers.append(number)
                    cells.append(row_cells)
                    values.append(line)
        return Block(numbers, cells, values)

    def _line(self, outcome: Outcome) -> Line:
        if outcome.error:
            return Line(FAILED_RULE, outcome.outputs, outcome.error)
        parts = [
            f"{name}: " * bool(name) + ", ".join(match.name for match in matches)
            for name, matches in zip(self._flow._names, outcome.matches, strict=True)
            if matches
        ]
        bare = [match.name for matches in outcome.matches for match in matches if not match.outputs]
        return Line("; ".join(parts) or None, outcome.outputs, None, bare)


def _line_of(match: Match | FormulaError) -> Line:
    if isinstance(match, FormulaError):
        return Line(FAILED_RULE, {}, match)
    return Line(match.name, match.outputs, None, () if match.outputs else (match.name,))


def free_name(wish: str, taken: set[str], reserved: Sequence[str]) -> str:
    """Takes a name that overwrites no other column."""
    name = wish
    while name in taken or (name != wish and name in reserved):
        name += "_"
    taken.add(name)
    return name
