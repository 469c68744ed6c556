"""Warnings for cells that a spreadsheet function cannot use, found by trying it on samples of their types."""

from collections.abc import Sequence
from datetime import date
from types import NoneType
from typing import Any

from exprlang._analysis.findings import Findings
from exprlang._analysis.lints.python import choices_hint
from exprlang._analysis.types.inference import Argument
from exprlang._analysis.types.probing import attempt, samples_of
from exprlang._core.errors import FormulaError
from exprlang._core.errors.faults import VALUE, Fault
from exprlang._core.function import Function
from exprlang._core.parameters import Role
from exprlang._core.tree import Call, Constant, Located
from exprlang._core.types import NONE, SEQUENCES, Type, of_kinds
from exprlang._core.values import NUMBERS
from exprlang._library.sheet.coercion import NUMERIC
from exprlang._library.sheet.operators import ADD, BINARY, MULTIPLY
from exprlang._library.sheet.registry import SheetFunction
from exprlang._library.sheet.results import innermost

_MOST_TRIALS = 2000
_WORD = "text"
_NEUTRAL: dict[Function, int] = {ADD: 0, MULTIPLY: 1}
_EQUALITIES: dict[Function, str] = {BINARY["="]: "false", BINARY["<>"]: "true"}
_NEVER_EQUAL = (
    (
        str,
        NUMBERS,
        "text is never equal to a number, nor to TRUE or FALSE",
        "remove the quotes, or read the text with VALUE(x)",
    ),
    (
        bool,
        NUMERIC,
        "TRUE and FALSE are never equal to a number",
        "compare with TRUE or FALSE, or make a number of it with N(x)",
    ),
)


class CellLints:
    def __init__(self, findings: Findings) -> None:
        self._findings, self._trials_left = findings, _MOST_TRIALS

    def check(self, function: SheetFunction, arguments: Sequence[Argument], at: Located) -> None:
        cells = [
            each._replace(type=innermost(each.type)) if function.keeps_shape(place) else each
            for place, each in enumerate(arguments)
        ]
        if (truth := _EQUALITIES.get(function)) and (reason := _never_equal(*cells)):
            self._findings.warn(at, f"always-{truth}", f"this is always {truth}: {reason[0]}", reason[1])
        for place, (given, written) in enumerate(cells):
            if given.kinds - {NoneType} == {dict} and self._refuses(function, cells, place, {}):
                text = self._findings.text(written)
                key = next(iter(given.record.members if given.record else ()), "key")
                hint = "name one of its keys: {" + f"{text.strip('{}')}.{key}" + "}"
                self._findings.mismatch(written, f"`{text}` is a dict, which no cell can hold", hint)
            elif (innermost(given).kinds - {NoneType}) == {str} and self._trials_left > 0:
                self._check_text(function, cells, place, at)

    def _attempt(self, function: SheetFunction, cells: Sequence[Argument], place: int, value: Any) -> Any:
        """With this value at one place, and a sample at each of the others."""
        self._trials_left -= 1 + len(cells) // 8
        values = [samples[0] for samples in _samples(cells)]
        values[place] = value
        return attempt(function, values)

    def _refuses(self, function: SheetFunction, cells: Sequence[Argument], place: int, value: Any) -> bool:
        return self._trials_left > 0 and isinstance(self._attempt(function, cells, place, value), Fault | FormulaError)

    def _check_text(self, function: SheetFunction, cells: Sequence[Argument], place: int, at: Located) -> None:
        given, written = cells[place]
        text, coercion = self._findings.text(written), function.coercion(place)
        if not function.keeps_shape(place):
            if coercion.spreads and coercion.as_typed is not None and not isinstance(written, Constant):
                message = f"`{text}` is text, which {function.name} skips"
                self._findings.mismatch(written, message, "if it holds numbers, read them with VALUE(x)")
            return
        if given.constant is None and _is_read_as_number(function, cells, place):
            return
        word = given.constant if isinstance(given.constant, str) else _WORD
        with_word, with_number = (self._attempt(function, cells, place, each) for each in (word, 1))
        if (
            type(with_word) is Fault
            and with_word.code == VALUE
            and word in with_word.message
            and type(with_number) is not Fault
        ):
            hint = "join text with &" if function.usual is ADD else "use a field that holds a number or a date"
            when = "" if given.constant else " unless it reads as a number or a date"
            self._findings.mismatch(at, f"`{text}` is text, so this fails{when}", hint)


def _never_equal(left: Argument, right: Argument) -> tuple[str, str] | None:
    """Why, and a hint. A blank equals "", 0 and FALSE, and text is compared without regard to case."""
    written = [each.place.value if isinstance(each.place, Constant) else each.type.constant for each in (left, right)]
    blank_may_match = "" in written or (NoneType in left.type.kinds | right.type.kinds and not any(written))
    for text, other in ((left.type, right.type), (right.type, left.type)):
        kinds = other.kinds - {NoneType}
        for one, others, reason, hint in _NEVER_EQUAL:
            if text.kinds - {NoneType} == {one} and kinds and kinds <= others:
                return None if blank_may_match else (reason, hint)
        if isinstance(word := text.constant, str) and word and kinds == {str} and len(other.choices or ()) > 1:
            possible = sorted(map(str, other.choices or ()))
            if word.casefold() not in map(str.casefold, possible):
                return "the two sides have no value in common", choices_hint(word, possible)
    return None


def _is_read_as_number(function: SheetFunction, cells: Sequence[Argument], place: int) -> bool:
    """Whether the author means to convert this text: `VALUE(x)`, `--x`, `x*1`, `x+0`, or digits cut from a code."""
    written = cells[place].place
    if isinstance(written, Call) and len(written.arguments) > 1:
        return True
    if function.usual in _NEUTRAL:
        return cells[1 - place].type.constant == _NEUTRAL[function.usual]
    return Role.PARSED in function.roles(place) and len(cells) == 1


def _samples(cells: Sequence[Argument]) -> list[list[Any]]:
    """For each argument. A list starts with the first argument if that is a literal, so that a lookup finds it."""
    sought = [each.place.value for each in cells[:1] if isinstance(each.place, Constant)]
    return [[each.place.value] if isinstance(each.place, Constant) else _of_type(each.type, sought) for each in cells]


def _of_type(given: Type, sought: list[Any]) -> list[Any]:
    if given.is_vague:
        return samples_of(of_kinds(float, str, date))
    single = samples_of(given.only(given.kinds - SEQUENCES) if given.kinds else NONE)
    items = _of_type(given.iterated, sought) if given.kinds & SEQUENCES else []
    return [[next((x for x in sought if type(x) is type(item)), item), item, item] for item in items] + single
