"""The types of calls and operators in spreadsheet syntax.

These are a best guess, as a spreadsheet converts almost anything: a field of no declared type is taken for one cell.
"""

from collections.abc import Sequence
from datetime import date
from decimal import Decimal
from itertools import islice, product
from types import NoneType
from typing import Any

from exprlang._analysis.context import Context
from exprlang._analysis.findings import Findings
from exprlang._analysis.lints.python import choices_hint
from exprlang._analysis.types.inference import Argument
from exprlang._analysis.types.probing import attempt, samples_of
from exprlang._core.errors import FormulaError
from exprlang._core.errors.faults import VALUE, Fault
from exprlang._core.errors.quoting import shorten
from exprlang._core.function import Function
from exprlang._core.tree import Call, Choice, Constant, Located
from exprlang._core.types import ANY, NEVER, NONE, SEQUENCES, Type, list_of, of_constant, of_kinds, union
from exprlang._core.values import NUMBERS
from exprlang._library.python.results import UnknownKey, member_named
from exprlang._library.sheet.boundary import AsCell, Step, export, finish, follow, make_fault
from exprlang._library.sheet.coercion import NUMERIC
from exprlang._library.sheet.logic import no_case
from exprlang._library.sheet.registry import SheetFunction
from exprlang._schema.annotations import type_of

_MOST_TRIALS = 16
_MOST_TRIALS_IN_ALL = 2000
_WORD = "text"
_CONVERTERS = frozenset({"VALUE", "NUMBERVALUE", "-"})
_CUTTERS = frozenset({"LEFT", "MID", "RIGHT", "SUBSTITUTE", "TEXT", "TEXTAFTER", "TEXTBEFORE"})
_NEUTRAL = {"+": 0, "*": 1}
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


class SheetCalls:
    def __init__(self, context: Context, findings: Findings, *, thorough: bool) -> None:
        """Without `thorough`, only paths are followed."""
        self._context, self._findings = context, findings
        self._trials_left = _MOST_TRIALS_IN_ALL if thorough else 0

    def choose(self, node: Choice, selector: Type, options: Sequence[Type]) -> Type:
        is_list = not selector.is_vague and selector.kinds & SEQUENCES
        catches = node.merge.name in ("IFERROR", "IFNA")
        given = [*options, selector] if catches else options
        return list_of(union(map(_cell, given))) if is_list else union(given)

    def apply(self, function: Function, arguments: Sequence[Argument], keywords: tuple[str, ...], at: Located) -> Type:
        if function in (make_fault, no_case):
            return NEVER
        if function is follow and isinstance(step := arguments[1].place, Constant):
            return self._path(arguments[0].type, step.value, at)
        if function in (finish, export) or isinstance(function, AsCell):
            given = arguments[0].type
            return union([given, of_kinds(int)]) if float in given.kinds else given
        if not isinstance(function, SheetFunction):
            return ANY
        itemwise = [place for place in range(len(arguments)) if function.keeps_shape(place)]
        cells = [
            each._replace(type=_cell(each.type)) if place in itemwise else each for place, each in enumerate(arguments)
        ]
        self._check_cells(function, cells, itemwise, at)
        result = self._result(function, cells)
        is_list = any(cells[place].type != arguments[place].type for place in itemwise)
        return list_of(_cell(result)) if is_list else result

    def _path(self, found: Type, step: Step | None, at: Located) -> Type:
        through_list, may_be_blank = False, False
        while step and not found.is_vague:
            may_be_blank |= NoneType in found.kinds or step.optional
            if found.kinds & SEQUENCES:
                found, is_position = found.iterated, step.key.isdecimal()
                step, through_list = (step.following, through_list) if is_position else (step, True)
                continue
            if found.record and step.following and step.rest in found.record.members:
                found, step = found.record.members[step.rest], None
                continue
            if dict not in found.kinds:
                message = f"{found.without_none().described} has no `{shorten(step.key)}`"
                self._findings.report("error", at, "unknown-key", message, "end the path before it")
                return ANY
            try:
                found, step = member_named(found, step.key), step.following
            except UnknownKey as unknown:
                self._findings.unknown_key("error", at, unknown)
                return ANY
        found = union([found, NONE]) if may_be_blank else found
        return list_of(_cell(found)) if through_list else found

    def _check_cells(
        self, function: SheetFunction, cells: Sequence[Argument], itemwise: list[int], at: Located
    ) -> None:
        if function.name in ("=", "<>") and (reason := _never_equal(*cells)):
            truth = "false" if function.name == "=" else "true"
            self._findings.warn(at, f"always-{truth}", f"this is always {truth}: {reason[0]}", reason[1])
        for place, (given, written) in enumerate(cells):
            if given.kinds - {NoneType} == {dict} and self._refuses(function, cells, place, {}):
                text = self._findings.text(written)
                key = next(iter(given.record.members if given.record else ()), "key")
                hint = "name one of its keys: {" + f"{text.strip('{}')}.{key}" + "}"
                self._findings.mismatch(written, f"`{text}` is a dict, which no cell can hold", hint)
            elif (_cell(given).kinds - {NoneType}) == {str} and self._trials_left > 0:
                self._check_text(function, cells, place, is_range=place not in itemwise, at=at)

    def _attempt(self, function: SheetFunction, cells: Sequence[Argument], place: int, value: Any) -> Any:
        """With this value at one place, and a sample at each of the others."""
        self._trials_left -= 1 + len(cells) // 8
        values = [samples[0] for samples in _samples(cells)]
        values[place] = value
        return attempt(function, values)

    def _refuses(self, function: SheetFunction, cells: Sequence[Argument], place: int, value: Any) -> bool:
        return self._trials_left > 0 and isinstance(self._attempt(function, cells, place, value), Fault | FormulaError)

    def _check_text(
        self, function: SheetFunction, cells: Sequence[Argument], place: int, *, is_range: bool, at: Located
    ) -> None:
        given, written = cells[place]
        text, coercion = self._findings.text(written), function.coercion(place)
        if is_range:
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
            hint = "join text with &" if function.name == "+" else "use a field that holds a number or a date"
            when = "" if given.constant else " unless it reads as a number or a date"
            self._findings.mismatch(at, f"`{text}` is text, so this fails{when}", hint)

    def _result(self, function: SheetFunction, cells: Sequence[Argument]) -> Type:
        declared = ANY if function.returns is None else type_of(function.returns)
        if len(declared.kinds) == 1 or self._trials_left <= 0:
            return declared
        trials = list(islice(product(*_samples(cells)), _MOST_TRIALS))
        self._trials_left -= len(trials) * (1 + len(cells) // 8)
        outcomes = [attempt(function, values) for values in trials]
        results = union(_loosely(each) for each in outcomes if not isinstance(each, Fault | FormulaError))
        if any(each.type.is_vague for each in cells):
            # Of a value that it only passes on, or that may be a date, nothing is known.
            is_computed = results.kinds <= {int, float, Decimal} or len(results.kinds) == 1
            return results if results.kinds and is_computed else declared
        return results if results.kinds else declared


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
    if isinstance(written, Call) and written.function.name in _CUTTERS:
        return True
    if len(cells) == 2 and function.name in _NEUTRAL:
        return cells[1 - place].type.constant == _NEUTRAL[function.name]
    return function.name in _CONVERTERS and len(cells) == 1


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


def _cell(given: Type) -> Type:
    while not given.is_vague and given.kinds & SEQUENCES:
        given = union([given.only(given.kinds - SEQUENCES), given.only(SEQUENCES).iterated])
    return given


def _loosely(value: Any) -> Type:
    if type(value) in SEQUENCES:
        return list_of(union(_loosely(item) for item in value if type(item) is not Fault))
    return of_kinds(*of_constant(value).kinds)
