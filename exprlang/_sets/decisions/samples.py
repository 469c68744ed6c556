"""What a table compares its inputs with, in the form from which `find_uses` learns how to read a column."""

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal

from exprlang._core.syntax import Syntax
from exprlang._core.tree import Comparison, Constant, Link, Node
from exprlang._library.python.comparison import COMPARISONS
from exprlang._sets.decisions.table import DecisionTable
from exprlang._syntax.hints.wording import PYTHON

_MOST_LITERALS = 1_000


@dataclass(slots=True)
class Sample:
    _tree: Node
    _reads: frozenset[str]
    tier: str
    _syntax: Syntax = PYTHON


def samples_of(table: DecisionTable) -> Iterator[tuple[int, Sample]]:
    """By column. Dates are left out, as a table takes them in any form, and so are texts beside true and false."""
    for column, (formula, axis) in enumerate(zip(table._compiled.inputs, table._columns.axes, strict=True)):
        texts = [] if bool in axis.points else sorted(axis.points.get(str, (0, []))[1], key=len)[:_MOST_LITERALS]
        if float in axis.points:  # The column may then be either.
            texts = [each for each in texts if not each.isdigit()]
        numbers = [each for each in axis.literals if type(each) in (int, float, Decimal)][: int(not texts)]
        if literals := (*texts, *numbers):
            link = Link(0, 0, COMPARISONS["in"], Constant(0, 0, literals))
            yield column, Sample(Comparison(0, 0, formula._tree, (link,)), formula._reads, formula.tier)
