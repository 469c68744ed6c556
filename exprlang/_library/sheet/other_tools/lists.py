"""Airtable's and Google Sheets' lists. Lists within a list are flattened."""

from collections.abc import Sequence
from datetime import date
from itertools import groupby
from typing import Annotated, Any

from exprlang._core.budget import ENTRY_BYTES, ITEM_BYTES, OBJECT_BYTES, Budget
from exprlang._core.errors.faults import Fault
from exprlang._core.limits import exceeded
from exprlang._core.parameters import Returned, Role
from exprlang._core.types import Type, list_of, union
from exprlang._core.values import admit
from exprlang._library.sheet import results
from exprlang._library.sheet.coercion import unusable
from exprlang._library.sheet.grids import ARRAYS, weigh
from exprlang._library.sheet.lines import OTHER, Key, key_of
from exprlang._library.sheet.ordering import TEXT
from exprlang._library.sheet.parameters import Coercion, Text, texts_of
from exprlang._library.sheet.registry import sheet_function


def _collect(items: Sequence[Any], cells: list[Any], budget: Budget, depth: int) -> None:
    """Unlike a range, this goes to any depth, and does not fill up short rows."""
    if depth > budget.limits.depth:
        raise exceeded(budget.limits, "depth")
    budget.spend(2 + len(items))
    budget.allocate(OBJECT_BYTES + ITEM_BYTES * len(items))
    for item in items:
        cell: Any = item if type(item) is Fault else admit(item, budget)
        if type(cell) in ARRAYS:
            _collect(cell, cells, budget, depth + 1)
        else:
            weigh(cell, budget)
            cells.append(cell)


def _cells(value: Any, budget: Budget) -> list[Any]:
    cells: list[Any] = []
    _collect([value], cells, budget, depth=0)
    return cells


def _items(value: Any, budget: Budget) -> list[Any]:
    if type(value) is Fault:
        raise value
    return [] if value is None else _cells(value, budget)


Items = Annotated[list[Any], Coercion(_items)]
Cells = Annotated[Any, Coercion(_cells, spreads=True)]
"""For `*name`: the cells of all its arguments, even blanks and faults."""


def _the_items(given: Type) -> Type:
    return list_of(union([results.single(given).without_none(), results.innermost(results.items(given))]))


def _the_filled_items(given: Type) -> Type:
    return list_of(results.innermost(given).without_none())


def _filled(cells: Sequence[Any]) -> list[Any]:
    return [cell for cell in cells if cell is not None and (type(cell) is not str or cell)]


def _exact_key(cell: Any, budget: Budget) -> Key:
    key = (TEXT, cell) if type(cell) is str else key_of(cell, budget)
    if key[0] == OTHER:
        raise unusable(cell, "a value to compare")
    return key


def _distinct(budget: Budget, cells: Sequence[Any]) -> list[Any]:
    weight = len(cells) + (sum(len(cell) for cell in cells if type(cell) is str) >> 7)
    budget.spend(2 * len(cells) + (weight * len(cells).bit_length() >> 2))
    budget.allocate(ENTRY_BYTES * len(cells))
    # Sorted, not hashed: numbers can be chosen so that their hashes collide.
    key = [_exact_key(cell, budget) for cell in cells].__getitem__
    firsts = [next(places) for _, places in groupby(sorted(range(len(cells)), key=key), key)]
    return [cells[place] for place in sorted(firsts)]


def joined(budget: Budget, separator: str, texts: Sequence[str]) -> str:
    length = sum(map(len, texts)) + len(separator) * max(len(texts) - 1, 0)
    budget.spend(length >> 8)
    budget.allocate_text(length)
    return separator.join(texts)


@sheet_function(gives_reference=True)
def blank() -> None:
    """A blank, like an empty field. `x=BLANK()` is also true of empty text, 0 and FALSE; ISBLANK is not.

    > =IF(1>2, "yes", BLANK())
    None

    Keywords: null, nothing, none
    """


@sheet_function(steps=4, omitted_is_default=True)
def arrayjoin(budget: Budget, items: Annotated[Items, Role.TEXT | Role.DATE], separator: Text = ",") -> str:
    """The items as one text, with a comma or the separator between them. Dates are written in ISO form.

    > =ARRAYJOIN({"a","b","c"}, "; ")
    "a; b; c"

    Keywords: concatenate, combine, merge, comma-separated
    """
    budget.spend(3 * sum(isinstance(item, date) for item in items))
    budget.allocate(OBJECT_BYTES * len(items))
    cells = [item.isoformat() if isinstance(item, date) else item for item in items]
    return joined(budget, separator, texts_of(cells, budget))


@sheet_function(steps=6, gives=_the_items)
def arrayunique(budget: Budget, items: Returned[Items]) -> list[Any]:
    """The first of each distinct item. Unlike UNIQUE, it tells capitals from small letters.

    > =ARRAYUNIQUE({"a","b","a","A"})
    ["a", "b", "A"]

    Keywords: distinct, remove duplicates, deduplicate
    """
    return _distinct(budget, items)


@sheet_function(gives=_the_filled_items)
def arraycompact(items: Returned[Items]) -> list[Any]:
    """The items that are neither blank nor empty text.

    > =ARRAYCOMPACT({0,""," ",FALSE})
    [0, " ", False]

    Keywords: remove blanks, drop empty
    """
    return _filled(items)


@sheet_function(gives=_the_items)
def arrayflatten(items: Returned[Items]) -> list[Any]:
    """The items of a list and of all the lists in it, as one list.

    > =ARRAYFLATTEN({1,2;3,4})
    [1, 2, 3, 4]

    Keywords: nested lists, merge lists, unnest
    """
    return items


@sheet_function()
def countall(*values: Cells) -> int:
    """How many values there are, blanks and errors included.

    > =COUNTALL({1,"","a"}, BLANK())
    4

    Keywords: length, size, number of
    """
    return len(values)


@sheet_function(steps=6)
def countunique(budget: Budget, *values: Cells) -> int:
    """How many distinct values there are, other than blanks and empty text. Case matters.

    > =COUNTUNIQUE({1,1,"a","A"}, 2)
    4

    Keywords: count distinct, different values
    """
    return len(_distinct(budget, _filled(values)))
