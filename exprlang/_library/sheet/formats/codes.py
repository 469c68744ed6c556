"""A whole format code: which of its sections shows a value, and what that costs."""

from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple, Protocol

from exprlang._core.budget import ENTRY_BYTES, Budget
from exprlang._core.errors.faults import VALUE, Fault
from exprlang._library.sheet.formats.digits import shown_digits
from exprlang._library.sheet.formats.moments import MomentLayout
from exprlang._library.sheet.formats.numbers import DecimalLayout, FractionLayout, GeneralLayout
from exprlang._library.sheet.formats.tokens import Condition, Kind, Section, Token, invalid, read_sections

_LONGEST_CODE = 255
_MOST_SECTIONS = 4
_GENERAL = Section([Token(Kind.GENERAL, "General")])
_POSITIVE, _NOT_NEGATIVE, _NEGATIVE = Condition(">", 0), Condition(">=", 0), Condition("<", 0)

_READING_STEPS, _SHOWING_STEPS, _STEPS_A_CHARACTER = 40, 15, 8
_MOST_GROWTH = 10  # Of one character of a code, digits apart: `[$-F800]`, or `[s]` for 12 digits.


class _Layout(Protocol):
    def show(self, number: Decimal, sign: str) -> str:
        """`number` is not negative. `sign` is empty or a minus."""


class _Rule(NamedTuple):
    condition: Condition | None
    layout: _Layout
    signed: bool
    """A section that is there for negative numbers writes its own sign."""


class Format:
    def __init__(self, code: str) -> None:
        sections = read_sections(code)
        if len(sections) > _MOST_SECTIONS:
            raise invalid(f"has more than {_MOST_SECTIONS} sections")
        if any(section.has(Kind.TEXT) for section in sections[:-1]):
            raise invalid("has @ before its last section")
        self._length = len(code)
        self._for_text = [Token(Kind.TEXT, "@")]
        if len(sections) == _MOST_SECTIONS or sections[-1].has(Kind.TEXT):
            if sections[-1].has(Kind.DIGIT, Kind.CLOCK, Kind.ELAPSED, Kind.MERIDIEM):
                raise invalid("has digits or a date in its section for text")
            self._for_text = sections[-1].tokens
            sections = sections[:-1] or sections
        self._rules = _rules(sections)

    def show_text(self, text: str, budget: Budget) -> str:
        pieces = [text if kind in (Kind.TEXT, Kind.GENERAL) else literal for kind, literal in self._for_text]
        length = sum(map(len, pieces))
        budget.spend(len(pieces) + (length >> 8))
        budget.allocate_text(length)
        return "".join(pieces)

    def show_number(self, amount: float | Decimal, budget: Budget) -> str:
        number = shown_digits(amount)
        digits = max(0, number.adjusted())
        budget.spend(_SHOWING_STEPS + 2 * self._length + digits)
        budget.allocate_text(_MOST_GROWTH * self._length + 2 * digits)
        compared = float(number)
        for condition, layout, signed in self._rules:
            if condition is None or condition.holds(compared):
                return layout.show(number.copy_abs(), "-" * (signed and number < 0))
        raise Fault(VALUE, "no section of the format applies to the number", "add a last section with no condition")


_cached = lru_cache(maxsize=256)(Format)


def read_format(code: str, budget: Budget) -> Format:
    """An evaluation pays once for each code, whether or not an earlier one has read it."""
    if len(code) > _LONGEST_CODE:
        raise Fault(VALUE, f"the format is longer than {_LONGEST_CODE} characters")
    known: Format | None = budget.memo.get((Format, code))
    if known is None:
        budget.spend(_READING_STEPS + _STEPS_A_CHARACTER * len(code))
        budget.allocate(ENTRY_BYTES * (_READING_STEPS + len(code)))
        known = budget.memo[Format, code] = _cached(code)
    return known


def _rules(sections: list[Section]) -> list[_Rule]:
    first = sections[0].condition
    if len(sections) == 1 and first:
        sections = [*sections, _GENERAL]
    implied = ([None], [_NOT_NEGATIVE, None], [_POSITIVE, _NEGATIVE, None])[len(sections) - 1]
    conditions = [section.condition or default for section, default in zip(sections, implied, strict=True)]
    rules = []
    for section, condition in zip(sections, conditions, strict=True):
        if condition:
            for_negatives = condition.only_negative
        else:
            for_negatives = len(sections) == 2 and section is not _GENERAL and (first or _NOT_NEGATIVE).every_positive
        rules.append(_Rule(condition, _layout(section), signed=not for_negatives))
    return rules


def _layout(section: Section) -> _Layout:
    if section.has(Kind.CLOCK, Kind.ELAPSED, Kind.MERIDIEM):
        return MomentLayout(section.tokens)
    if section.has(Kind.GENERAL) and section.has(Kind.DIGIT):
        raise invalid("mixes General with digit placeholders")
    if section.has(Kind.GENERAL, Kind.TEXT) or not section.has(Kind.DIGIT, Kind.POINT, Kind.EXPONENT):
        return GeneralLayout(section.tokens)
    return FractionLayout(section.tokens) if section.has(Kind.SLASH) else DecimalLayout(section.tokens)
