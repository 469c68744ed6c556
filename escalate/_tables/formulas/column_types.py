"""The types that a table's columns have for some formulas, as the table commands would read them."""

from collections.abc import Iterable
from contextlib import suppress
from operator import itemgetter
from types import NoneType
from typing import Any

from escalate._tables.definitions import BadFormula, Formulas, Named, Source
from escalate._tables.formulas.inputs import match_names
from escalate._tables.reading import Table
from exprlang._bridge.analysis import find_uses
from exprlang._bridge.formulas import Evaluator
from exprlang._bridge.types import of_kinds
from exprlang._bridge.values import CONTAINERS, Failed


def column_types(
    table: Table,
    formulas: Formulas,
    others: Iterable[Source],
    evaluator: Evaluator,
    given: Iterable[str] = (),
    compared: Iterable[Named] = (),
) -> tuple[dict[str, Any], BadFormula | None]:
    """Also gives the mistake of a formula that compares a column with what it cannot hold.

    The steps of rules add the names that they have `given`, and what their tables' cells have `compared`.
    """
    named = list({**formulas.fields, **formulas.windows, **formulas.totals, **formulas.derive}.items())
    unnamed = [("", each) for each in (*formulas.where, *others)]
    match_names(table, [*named, *unnamed], formulas.names(table.columns), evaluator, given)
    first, later = _compiled(named, evaluator), [*_compiled(unnamed, evaluator), *compared]
    needed = {name for _, _, formula in (*first, *later) for name in formula._reads}.intersection(table.names)
    mistake = None
    try:
        survey = table.survey(needed=needed, uses=find_uses(first, later))
    except BadFormula as bad:
        mistake, survey = bad, table.survey(needed=needed)
    seen: dict[str, set[type]] = {name: set() for name in needed}
    for block in table.blocks(survey) if needed else ():
        for name, kinds in seen.items():
            kinds.update(map(type, map(itemgetter(name), block.values)))
    types: dict[str, Any] = dict.fromkeys(filter(None, table.names), Any)
    for name, kinds in seen.items():
        if kinds - {NoneType, Failed} and kinds.isdisjoint(CONTAINERS):
            types[name] = of_kinds(*kinds - {Failed})
    return types, mistake


def _compiled(sources: Iterable[tuple[str, Source]], evaluator: Evaluator) -> list[Named]:
    compiled = []
    for name, source in sources:
        with suppress(BadFormula):  # Checking reports it.
            compiled.append((name, source, source.compile(evaluator)))
    return compiled
