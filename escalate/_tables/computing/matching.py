"""Rules over a table: one line of output for each rule that a row matches."""

from collections.abc import Sequence

from escalate._tables.computing.blocks import RowErrors
from escalate._tables.computing.rows import Computation
from escalate._tables.definitions import RuleSource, texts
from escalate._tables.reading import Block
from exprlang import FormulaError, Rule, RuleSet

FAILED_RULE = "#ERROR"
"""In place of a rule's name. A blank would pass for a row that matches nothing."""


class Matching:
    def __init__(self, computation: Computation, rules: Sequence[RuleSource], *, first: bool, matched: bool) -> None:
        self._first, self._keeps_unmatched = first, not matched
        self.row_formulas = [(each, each.compile(computation.evaluator)) for rule in rules for each in rule.sources]
        self._rules = RuleSet(
            [Rule(rule.name, when=rule.when.text, then=texts(rule.then)) for rule in rules],
            evaluator=computation.evaluator,
        )
        self.reads = self._rules._reads
        outputs = list(dict.fromkeys(name for rule in rules for name in rule.then))
        taken = set(computation.row_names)
        self._output_columns = {name: _free_name(name, taken, outputs) for name in outputs}
        self._rule_column = _free_name("rule", taken, ())
        self.names = [self._rule_column, *self._output_columns.values()]

    def match(self, block: Block, errors: RowErrors) -> Block:
        numbers, cells, values = [], [], []
        blanks = dict.fromkeys(self.names)
        outcomes = self._rules.evaluate_many(block.values, first=self._first, return_errors=True)
        for number, row_cells, scope, matches in zip(*block, outcomes, strict=True):
            for match in matches or ([None] if self._keeps_unmatched else []):
                line = scope | blanks
                if isinstance(match, FormulaError):
                    errors[number][match._origin or "a rule"] = match
                    line[self._rule_column] = FAILED_RULE
                elif match is not None:
                    line[self._rule_column] = match.name
                    for name, value in match.outputs.items():
                        line[self._output_columns[name]] = value
                numbers.append(number)
                cells.append(row_cells)
                values.append(line)
        return Block(numbers, cells, values)


def _free_name(wish: str, taken: set[str], reserved: Sequence[str]) -> str:
    """Takes a name that overwrites no other column."""
    name = wish
    while name in taken or (name != wish and name in reserved):
        name += "_"
    taken.add(name)
    return name
