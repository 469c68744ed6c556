"""The names that a command's formulas expect a table to give."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from escalate._tables.definitions import BadFormula, Source
from escalate._tables.reading import Table
from exprlang._bridge.formulas import Evaluator


def match_case(table: Table, named: Iterable[tuple[str, Source]], names: Iterable[str], evaluator: Evaluator) -> None:
    """Have `price` mean the column `PRICE`. `named` has every formula, and `names` are given in options."""
    named = list(named)
    defined = {name for name, _ in named}
    table.know_as([*_inputs(table, named, defined, evaluator), *(name for name in names if name not in defined)])


def _inputs(table: Table, named: list[tuple[str, Source]], defined: set[str], evaluator: Evaluator) -> Iterator[str]:
    text = "\n".join(source.text for _, source in named)
    folded = text.casefold()
    # Parsing takes long, and most commands spell every column as the table does.
    if all(folded.count(column.casefold()) == text.count(column) for column in table.columns):
        return
    for name, source in named:
        with suppress(BadFormula):  # Compiling it for the table reports it.
            yield from sorted(each for each in source.compile(evaluator).fields if each == name or each not in defined)
