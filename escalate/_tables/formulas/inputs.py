"""The names that a command's formulas expect a table to give."""

from collections.abc import Iterable, Iterator

from escalate._tables.definitions import BadFormula, Source
from escalate._tables.reading import Table
from exprlang._bridge.formulas import Evaluator


def match_names(
    table: Table,
    named: Iterable[tuple[str, Source]],
    names: Iterable[str],
    evaluator: Evaluator,
    given: Iterable[str] = (),
) -> None:
    """Have `price` mean the column `PRICE`, and under `missing="none"` any other name a blank.

    `named` has every formula, `names` are given in options, and `given` by the steps of rules.
    """
    named, takes_any = list(named), evaluator._env._missing == "none"
    defined = {name for name, _ in named}.union(given)
    text = "\n".join(source.text for _, source in named)
    folded = text.casefold()
    # Parsing takes long, and most commands spell every column as the table does.
    is_plain = all(folded.count(column.casefold()) == text.count(column) for column in table.columns)
    inputs = [] if is_plain and not takes_any else list(_inputs(named, defined, evaluator))
    # `{a.b}` reads `a` only where no column has the whole name.
    stems = {name.partition(".")[0] for name in (*table.columns, *defined) if "." in name}
    optional = [name for name in inputs if takes_any and name not in stems]
    table.know_as([*inputs, *(name for name in names if name not in defined)], or_blank=optional)


def _inputs(named: list[tuple[str, Source]], defined: set[str], evaluator: Evaluator) -> Iterator[str]:
    for name, source in named:
        yield from sorted(each for each in fields_read(source, evaluator) if each == name or each not in defined)


def fields_read(source: Source, evaluator: Evaluator) -> frozenset[str]:
    try:
        return source.compile(evaluator).fields
    except BadFormula:  # Compiling it for the table reports it.
        return frozenset()
