"""The rows to which new rules give another outcome than old ones."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from escalate._tables.computing.blocks import RowErrors
from escalate._tables.computing.matching import FAILED_RULE, Line, Matching, free_name
from escalate._tables.reading import Block
from escalate._tables.rules.likeness import are_alike

_MOST_COUNTS = 50
_NO_RULE = "(no rule)"


class Comparing:
    """An outcome is the outputs. A rule's name counts only where it has none, as a new row renumbers those below it."""

    def __init__(self, new: Matching, old: Matching, old_blocks: Iterable[Block], taken: Iterable[str]) -> None:
        self._new, self._outputs = new, list(dict.fromkeys([*new.outputs, *old.outputs]))
        self._old = (each for block in old_blocks for each in zip(block.numbers, old.lines(block.values), strict=True))
        self._next: tuple[int, list[Line]] = 0, []
        used, wishes = set(taken), [f"{age} {name}" for name in ("rule", *self._outputs) for age in ("old", "new")]
        self.names = [free_name(wish, used, ()) for wish in wishes]
        self._rows, self._changes = 0, Counter[tuple[str, str]]()

    def changed(self, block: Block, errors: RowErrors) -> Block:
        numbers, cells, values = [], [], []
        for number, row_cells, scope, new in zip(*block, self._new.lines(block.values), strict=True):
            errors[number].update({each.error._origin or "a rule": each.error for each in new if each.error})
            if not errors[number]:
                del errors[number]
            old = self._old_lines(number)
            self._rows += 1
            if not are_alike(_outcome(old), _outcome(new)):
                rules = [", ".join(filter(None, (line.rule for line in each))) or None for each in (old, new)]
                self._changes[rules[0] or _NO_RULE, rules[1] or _NO_RULE] += 1
                shown = [each for pair in zip(self._shown(old), self._shown(new), strict=True) for each in pair]
                numbers.append(number)
                cells.append(row_cells)
                values.append(scope | dict(zip(self.names, [*rules, *shown], strict=True)))
        return Block(numbers, cells, values)

    def counts(self) -> Iterator[str]:
        total = self._changes.total()
        yield f"{total:,} of {self._rows:,} row{'s' * (self._rows != 1)} change{'s' * (total == 1)}"
        for (old, new), count in self._changes.most_common(_MOST_COUNTS):
            total -= count
            yield f"  {count:,}: {old if old == new else f'{old} → {new}'}"
        if total:
            yield f"  {total:,}: by other rules"

    def _old_lines(self, number: int) -> list[Line]:
        while self._next[0] < number and (found := next(self._old, None)):
            self._next = found
        return self._next[1] if self._next[0] == number else []

    def _shown(self, lines: Sequence[Line]) -> list[Any]:
        """Each output's value, or a list if several matches give it."""
        given = ([value for line in lines if (value := line.outputs.get(name)) is not None] for name in self._outputs)
        return [each[0] if len(each) == 1 else each or None for each in given]


def _outcome(lines: Sequence[Line]) -> list[Any]:
    """The outputs of each match, in which a blank is as good as none; and the names that count."""
    outputs = ({name: value for name, value in line.outputs.items() if value is not None} for line in lines)
    return [*filter(None, outputs), *(name for line in lines for name in ((FAILED_RULE,) if line.error else line.bare))]
