"""How cells compare: numbers to 15 digits, text without regard to case, and any number < any text < FALSE < TRUE."""

import math
import re
import unicodedata
from datetime import date, datetime
from decimal import Decimal
from typing import Any

from exprlang._library.sheet.coercion import NUMERIC, significant, to_amount, to_decimal, unusable

NUMBER, TEXT, LOGICAL = range(3)

_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:[T ].{5,30})?", re.ASCII)
_ASCII_ORDER = ' !"#$%&()*,./:;?@[\\]^_`{|}~+<=>0123456789'
# Punctuation sorts before digits and digits before letters; a hyphen or an apostrophe only breaks ties.
_COLLATION = {ord(char): place + 32 for place, char in enumerate(_ASCII_ORDER)} | {ord("-"): None, ord("'"): None}


def rank(cell: Any) -> int:
    """`NUMBER`, `TEXT` or `LOGICAL`. A blank has none."""
    kind = type(cell)
    if kind is not str and kind is not bool and kind not in NUMERIC:
        raise unusable(cell, "a value to compare")
    return TEXT if kind is str else LOGICAL if kind is bool else NUMBER


def collation_key(text: str) -> tuple[str, int, str]:
    folded = text.casefold()
    bare = (
        folded
        if folded.isascii()
        else folded.translate({ord(c): unicodedata.normalize("NFD", c)[0] for c in set(folded)})
    )
    return bare.translate(_COLLATION), len(folded), folded


def compare(left: Any, right: Any) -> int:
    """Below, at or above zero. A blank counts as the other side's 0, "" or FALSE."""
    left, right = beside(left, right), beside(right, left)
    group = rank(left)
    if group != rank(right):
        return group - rank(right)
    if group == TEXT:
        left, right = collation_key(left), collation_key(right)
    elif group == NUMBER:
        left, right = _numbers(left, right)
    return int(left > right) - int(left < right)


def equal(left: Any, right: Any) -> bool:
    if type(left) is str and type(right) is str:
        return left.casefold() == right.casefold()
    return compare(left, right) == 0


def same_to_15_digits(number: float) -> tuple[float, float]:
    """The least and the greatest float that Excel cannot tell from this one."""

    def edge(direction: float) -> float:
        inside = significant(number)
        while significant(beyond := math.nextafter(inside, direction)) == significant(number):
            inside = beyond
        return inside

    return edge(-math.inf), edge(math.inf)


def beside(cell: Any, other: Any) -> Any:
    """What a cell counts as when it is compared with the other."""
    if cell is None:
        return "" if type(other) is str else False if type(other) is bool else 0
    if type(cell) is str and isinstance(other, date) and _ISO_DATE.fullmatch(cell):
        try:
            return datetime.fromisoformat(cell)
        except ValueError:
            return cell
    return cell


def _numbers(left: Any, right: Any) -> tuple[Any, Any]:
    kinds = {type(left), type(right)}
    if kinds == {int} or (kinds == {datetime} and left.tzinfo and right.tzinfo):
        return left, right
    left, right = (x if isinstance(x, Decimal) else significant(x) for x in map(to_amount, (left, right)))
    return (to_decimal(left), to_decimal(right)) if Decimal in kinds else (left, right)
