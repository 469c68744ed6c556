"""The criteria of COUNTIF and its family: a value, or text such as `">=10"`, `"<>done"` or `"a*"`.

A criterion compares only with cells of its own kind. `<>` alone takes in all the others.
"""

import operator as op
import re
from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import Any

from exprlang._core.budget import UNLIMITED, Budget
from exprlang._core.errors.faults import CALC, DIV0, NA, NAME, NULL, NUM, REF, VALUE, Fault
from exprlang._library.shared import Shared
from exprlang._library.sheet.coercion import NUMERIC, parse_logical, parse_number, significant, to_number
from exprlang._library.sheet.grids import weigh
from exprlang._library.sheet.lines import collated
from exprlang._library.sheet.wildcards import Wildcard

Test = Callable[[Any], bool]
Relation = Callable[[Any, Any], bool]

_RELATIONS: dict[str, Relation] = {"<=": op.le, ">=": op.ge, "<>": op.eq, "<": op.lt, ">": op.gt, "=": op.eq, "": op.eq}
_ERROR_ORDER = (NULL, DIV0, VALUE, REF, NAME, NUM, NA, CALC)
_EXACT = frozenset({int, Decimal})
_DIGIT = re.compile("[0-9]")
_PARSING_STEPS = 15


def meeting(criterion: Any, cells: Sequence[Any], budget: Budget) -> list[bool]:
    """For each cell, whether it meets the criterion."""
    budget.spend(8 + len(cells))
    if type(criterion) is not str:
        return list(map(_test(0 if criterion is None else criterion, "", budget), cells))
    symbol = next(filter(criterion.startswith, _RELATIONS))
    test = _test(_typed_in(criterion.removeprefix(symbol), budget), symbol, budget)
    return [not test(cell) for cell in cells] if symbol == "<>" else list(map(test, cells))


def candidates(criterion: Any, cells: Shared, budget: Budget) -> Sequence[int] | None:
    """The places among a constant's cells that may meet a criterion of equality, in order. None for any other."""
    target = 0 if criterion is None else criterion
    if type(criterion) is str:
        if (symbol := next(filter(criterion.startswith, _RELATIONS))) not in ("", "="):
            return None
        target = _typed_in(criterion.removeprefix(symbol), budget)
    budget.spend(4)
    if type(target) is bool:
        return cells.note(_places_by, _logical_label).get(_logical_label(target), ())
    if type(target) is str:
        is_pattern = "*" in target or "?" in target
        return None if is_pattern else cells.note(_places_by, _text_label).get(_text_label(_unescaped(target)), ())
    return None if number_in(target) is None else cells.note(_places_by, _number_label).get(_number_label(target), ())


def _places_by(cells: Shared, label: Callable[[Any], str | None]) -> dict[str | None, list[int]]:
    """Labels are text, whose hash is salted."""
    places: dict[str | None, list[int]] = {}
    for place, cell in enumerate(cells.value):
        if (found := label(cell)) is not None:
            places.setdefault(found, []).append(place)
    return places


def _logical_label(cell: Any) -> str | None:
    return str(cell) if type(cell) is bool else None


def _text_label(cell: Any) -> str | None:
    return cell.casefold() if type(cell) is str else "" if cell is None else None


def _number_label(cell: Any) -> str | None:
    number = _parsed(cell, Budget(UNLIMITED)) if type(cell) is str else number_in(cell)
    return None if number is None else (significant(number) + 0.0).hex()  # Adding 0.0 drops the sign of a zero.


def _unescaped(text: str) -> str:
    return text.replace("~~", "~")


def number_in(cell: Any) -> float | None:
    """The cell's number, unless it has none or one that Excel could not hold."""
    try:
        return to_number(cell) if type(cell) in NUMERIC else None
    except Fault:
        return None


def _parsed(text: str, budget: Budget) -> float | None:
    if not _DIGIT.search(text):
        return None
    budget.spend(_PARSING_STEPS)
    return parse_number(text)


def _typed_in(text: str, budget: Budget) -> Any:
    """The value that a cell would hold with this text typed into it."""
    if (number := _parsed(text, budget)) is not None:
        return number
    if (logical := parse_logical(text)) is not None:
        return logical
    code = text.upper()
    return Fault(code, code) if code in _ERROR_ORDER else text


def _test(target: Any, symbol: str, budget: Budget) -> Test:
    """For `<>` it is the test of equality, which the caller turns round."""
    holds = _RELATIONS[symbol]
    if type(target) is str:
        return _text_test(target, holds, budget) if target else _blank_test(symbol)
    if type(target) is bool:
        return lambda cell: type(cell) is bool and holds(cell, target)
    if type(target) is Fault:
        place = _error_place(target)
        return lambda cell: type(cell) is Fault and holds(_error_place(cell), place)
    return _number_test(target, holds, budget, reads_text=symbol in ("", "="))


def _error_place(fault: Fault) -> tuple[int, str]:
    """A host function may bring codes of its own."""
    return _ERROR_ORDER.index(fault.code) if fault.code in _ERROR_ORDER else len(_ERROR_ORDER), fault.code


def _blank_test(symbol: str) -> Test:
    if not symbol:
        return lambda cell: cell is None or (type(cell) is str and not cell)
    return lambda cell: cell is None and symbol in ("=", "<>")


def _number_test(target: Any, holds: Relation, budget: Budget, *, reads_text: bool) -> Test:
    """Only equality reads text as a number: the text "23" meets both `23` and `"<>23"`."""
    rounded = significant(to_number(target))

    def test(cell: Any) -> bool:
        number = _parsed(cell, budget) if reads_text and type(cell) is str else number_in(cell)
        if number is None:
            return False
        budget.spend(1)
        if type(cell) in _EXACT and type(target) in _EXACT:
            return holds(cell, target)
        return holds(significant(number), rounded)

    return test


def _text_test(target: str, holds: Relation, budget: Budget) -> Test:
    if holds is not op.eq:
        key = _collated(target, budget)
        return lambda cell: type(cell) is str and holds(_collated(cell, budget), key)
    if "*" in target or "?" in target:
        wildcard = Wildcard(target)
        return lambda cell: type(cell) is str and wildcard.matches(cell, budget)
    folded = _unescaped(target).casefold()
    return lambda cell: type(cell) is str and cell.casefold() == folded


def _collated(text: str, budget: Budget) -> tuple[str, int, str]:
    weigh(text, budget)
    return collated(text, budget)
