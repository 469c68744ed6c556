"""The table from a function's id and variant to its rule over columns."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from exprlang._backends.columns.parts import Column, Part
from exprlang._backends.table import Table
from exprlang._core.function import Function

LONGEST_TEXT = 4096
"""In bytes. With longer text, only the row evaluator can tell whether a limit is passed."""
_ROOM_A_ROW, _LEAST_ROOM = 256, 16 * 1024 * 1024
_MODULES = {
    "core": ("results",),
    "decimal": ("results",),
    "python": ("python_numbers", "python_logic", "python_text", "python_dates", "python_data"),
    "sheet": ("results", "sheet_numbers", "sheet_logic", "sheet_text", "sheet_dates", "sheet_data"),
}


class Unfit(Exception):
    """The rule does not cover these operands."""


class ByValue(Unfit):
    """The function itself is the rule: it is called once for each distinct value, and those are expected to be few."""


@dataclass(frozen=True, slots=True)
class Site:
    function: Function
    rows: int
    keywords: tuple[str, ...] = ()
    is_last: bool = False
    """Whether the result goes straight into a frame, where a whole number may stand as a float."""

    def make_room(self, longest: int) -> None:
        """For text of up to so many bytes in every row."""
        require(longest <= 8 * LONGEST_TEXT and longest * self.rows <= _LEAST_ROOM + _ROOM_A_ROW * self.rows)


Reader = Callable[[Part], Iterable[Part]]
"""Coerces one part of an argument. It raises `Unfit` for one that it cannot."""
Make = Callable[..., Part | Iterable[Part]]
"""Gets a `Site` and one part for each argument. Rows that its result leaves out are unsure."""


class Rule(NamedTuple):
    make: Make
    reads: Sequence[Reader] = ()
    """For the arguments in turn. The last is for all the rest."""
    takes_faults: bool = False
    takes_keywords: bool = False
    is_light: bool = False
    """Whether its cost does not grow with the length of text in a column."""
    simplify: Callable[[Site, Sequence[Column]], Sequence[Column]] | None = None
    """Gives arguments that have the same results, and fewer distinct values."""


_TABLE = Table(Rule, __name__, _MODULES)
rule, rule_for = _TABLE.declare, _TABLE.find


def by_value(site: Site, *parts: Part) -> Part:
    raise ByValue


def is_native(function: Function) -> bool:
    """One without arguments has one value for all rows."""
    return rule_for(function) is not None or not function.signature.parameters


def require(condition: object) -> None:
    if not condition:
        raise Unfit


def fixed(part: Part, *kinds: type) -> Any:
    """The value of an argument that must be the same in every row."""
    require(part.is_constant and part.kind in kinds)
    return part.value
