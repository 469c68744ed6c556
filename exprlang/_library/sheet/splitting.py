"""Splitting text."""

import math
from collections.abc import Iterator, Sequence
from typing import Annotated, Any

from exprlang._core.budget import ITEM_BYTES, OBJECT_BYTES, Budget
from exprlang._core.errors.faults import CALC, NA, VALUE, Fault
from exprlang._core.function import Shape
from exprlang._library.sheet import results
from exprlang._library.sheet.coercion import to_number
from exprlang._library.sheet.delimiters import Span, delimiter_spans, find_delimiter
from exprlang._library.sheet.grids import Leaning, grid_of
from exprlang._library.sheet.parameters import NOT_GIVEN, Cell, Coercion, Flag, Logical, Range, Text, one, texts_of
from exprlang._library.sheet.registry import sheet_function


def _delimiters(value: Any, budget: Budget) -> list[str]:
    delimiters = [] if value is None else texts_of(grid_of(value, budget).cells, budget)
    if not all(delimiters):
        raise Fault(VALUE, "a delimiter cannot be empty")
    return delimiters


Delimiters = Annotated[Sequence[str], Coercion(_delimiters)]
Instance = Annotated[int | None, one(lambda cell: math.floor(to_number(cell)))]


def _lowered(text: str) -> str:
    """In lower case, letter for letter, so that every position stays."""
    return text.replace("İ", "i").lower().replace("ς", "σ")


def _delimiter_span(
    budget: Budget, text: str, cells: Sequence[Any], instance: int | None, ignore_case: bool, match_end: bool
) -> Span | None:
    delimiters = texts_of(cells, budget)
    if instance == 0:
        raise Fault(VALUE, "the instance cannot be 0", "count from 1, or from -1 at the end")
    # Excel checks the lengths only when it is given an instance.
    if instance and len(text) < max(abs(instance), min(map(len, delimiters), default=0)):
        raise Fault(VALUE, "the text is too short to hold that instance of the delimiter")
    budget.allocate_text(len(text))
    if ignore_case:
        text, *delimiters = map(_lowered, (text, *delimiters))
    return find_delimiter(budget, text, delimiters, instance or 1, match_end=match_end)


def _instead(if_not_found: Any) -> Any:
    if if_not_found is NOT_GIVEN:
        raise Fault(NA, "the delimiter is not in the text", "give a sixth argument for this case")
    return "" if if_not_found is None else if_not_found


@sheet_function(steps=16, omitted_is_default=True, shape=Shape.SCALAR, gives=results.text_or_fallback)
def textbefore(
    budget: Budget,
    text: Text,
    delimiter: Range,
    instance: Instance = None,
    match_mode: Flag = False,
    match_end: Flag = False,
    if_not_found: Cell = NOT_GIVEN,
) -> Any:
    """The text before a delimiter, or before any of a list of them. A negative `instance` counts from the end.

    A `match_mode` of 1 ignores case, and a `match_end` of 1 counts the end of the text as a delimiter. With no such
    delimiter the result is `if_not_found`, or #N/A.

    > =TEXTBEFORE("a.b.c", ".", -1)
    "a.b"

    Keywords: first name, first word, prefix, extract
    """
    span = _delimiter_span(budget, text, delimiter.cells, instance, match_mode, match_end)
    return text[: span[0]] if span else _instead(if_not_found)


@sheet_function(steps=16, omitted_is_default=True, shape=Shape.SCALAR, gives=results.text_or_fallback)
def textafter(
    budget: Budget,
    text: Text,
    delimiter: Range,
    instance: Instance = None,
    match_mode: Flag = False,
    match_end: Flag = False,
    if_not_found: Cell = NOT_GIVEN,
) -> Any:
    """The text after a delimiter. The arguments are those of TEXTBEFORE.

    > =TEXTAFTER("a.b.c", ".", -1)
    "c"

    Keywords: last name, domain, suffix, extract
    """
    span = _delimiter_span(budget, text, delimiter.cells, instance, match_mode, match_end)
    return text[span[1] :] if span else _instead(if_not_found)


def pieces_between(budget: Budget, text: str, delimiters: Sequence[str], ignores_case: bool) -> Iterator[str]:
    searched, *marks = map(_lowered, (text, *delimiters)) if ignores_case else (text, *delimiters)
    start = 0
    for end, following in delimiter_spans(budget, searched, marks, match_end=True):
        budget.allocate_text(end - start)
        yield text[start:end]
        start = following


@sheet_function(steps=8, omitted_is_default=True, shape=Shape.LIST, gives=results.pieces, direction="leaning")
def textsplit(
    budget: Budget,
    text: Text,
    column_delimiter: Delimiters,
    row_delimiter: Delimiters = (),
    ignore_empty: Logical = False,
    match_mode: Flag = False,
    pad_with: Cell = NOT_GIVEN,
) -> Any:
    """The pieces of the text: a list, or a table if it has both rows and columns. A delimiter may be a list of them.
    Match mode 1 ignores case. Short rows are filled with `pad_with`, or else with #N/A.

    > =TEXTSPLIT("a, b;c", {", ",";"})
    ["a", "b", "c"]
    > =TEXTSPLIT("a=1;b", "=", ";", , , "")
    [["a", "1"], ["b", ""]]

    Keywords: separate, words, explode, tokenize, text to columns
    """
    if not column_delimiter and not row_delimiter:
        raise Fault(VALUE, "TEXTSPLIT needs a delimiter")
    if not text:
        raise Fault(VALUE, "there is no text to split")

    def split(whole: str, delimiters: Sequence[str]) -> list[str]:
        return [piece for piece in pieces_between(budget, whole, delimiters, match_mode) if piece or not ignore_empty]

    if not (rows := [row for line in split(text, row_delimiter) if (row := split(line, column_delimiter))]):
        raise Fault(CALC, "no item is left")
    width = max(map(len, rows))
    budget.spend(len(rows) * width >> 2)
    budget.allocate(len(rows) * (OBJECT_BYTES + ITEM_BYTES * width))
    if not column_delimiter:
        return [piece for row in rows for piece in row]
    if len(rows) == 1:
        return Leaning(rows[0])
    if pad_with is NOT_GIVEN:
        pad_with = Fault(NA, "the rows are not of the same length", "give TEXTSPLIT a sixth argument to fill them with")
    return [row + [pad_with] * (width - len(row)) for row in rows]
