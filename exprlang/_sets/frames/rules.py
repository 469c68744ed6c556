"""Rules over columns."""

from collections.abc import Mapping, Sequence
from datetime import datetime

from exprlang._api.formula import Formula
from exprlang._backends.columns.masks import Mask, both, is_empty, without
from exprlang._backends.columns.parts import Column, constant, covered, merged, restricted
from exprlang._frames.scope import Scope

_FEW_RULES, _ROWS_A_RULE = 20, 100  # With more rules, skipping most of them row by row is quicker.


def outputs_of_rules(
    scope: Scope,
    rules: Sequence[tuple[Formula, Mapping[str, Formula]]],
    names: Sequence[str],
    now: datetime | None,
    where: Mask,
) -> list[Column]:
    """Each output is that of the first match to give it. The columns all leave out the same rows."""
    rows = scope.rows
    found: dict[str, Column] = {name: [] for name in names}
    if len(rules) > max(_FEW_RULES, rows // _ROWS_A_RULE):
        return list(found.values())
    for condition, outputs in rules:
        truths = [part for part in scope.native(condition, now, where) if part.kind is bool]
        if not truths or is_empty(where := truths[0].where):
            return [[] for _ in names]
        holds = both(where, truths[0].series(rows))
        for name, formula in () if is_empty(holds) else outputs.items():
            value = scope.trial(formula, now, holds)
            where = without(where, without(holds, covered(value, rows), rows), rows)
            found[name] = merged(
                [*found[name], *restricted(value, without(None, covered(found[name], rows), rows))], rows
            )
    return [
        restricted([*column, constant(None, without(None, covered(column, rows), rows))], where)
        for column in found.values()
    ]
