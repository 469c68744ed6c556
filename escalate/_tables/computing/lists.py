"""Evaluates one formula of a summary on lists that are gathered already."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from exprlang import Summary

_SHORT = 1024  # Up to so many rows, the usual limits will do.


def evaluate_on_lists(summary: Summary, name: str, scopes: Sequence[dict[str, Any]], sizes: Sequence[int]) -> list[Any]:
    """A value or an error for each scope, under limits that grow with its count of rows, as a group's do."""
    places: dict[int, Sequence[int]]
    if summary._figures.formulas[name].tier == "fast":
        by_size: defaultdict[int, list[int]] = defaultdict(list)
        for place, size in enumerate(sizes):
            by_size[_rounded_up(size)].append(place)
        places = dict(by_size)
    else:  # All share a guest.
        places = {_rounded_up(max(sizes, default=0)): range(len(scopes))}
    outcomes: list[Any] = [None] * len(scopes)
    for size, members in places.items():
        figures = summary._figures_for(size).formulas
        formula = figures[name]
        # The scopes lack a total that is a figure of the summary.
        lacking = [each for each in formula._reads if each in figures and scopes and each not in scopes[0]]
        totals = {each: figures[each].evaluate() for each in lacking}
        given = formula.evaluate_many((scopes[at] | totals for at in members), return_errors=True)
        for place, outcome in zip(members, given, strict=True):
            outcomes[place] = outcome
    return outcomes


def _rounded_up(rows: int) -> int:
    """A power of two, so that a formula is compiled for only a few sizes."""
    return 0 if rows <= _SHORT else 1 << (rows - 1).bit_length()
