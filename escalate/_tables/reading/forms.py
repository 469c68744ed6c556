"""What a cell could be, judged by its shape: its text with the digits made alike.

A million amounts have a few dozen shapes, so a column is judged by counting shapes, which runs at C speed.
"""

import re
from collections.abc import Sequence
from datetime import date, datetime
from decimal import Decimal
from enum import Enum
from functools import lru_cache
from typing import NamedTuple

from escalate._tables.options import DateOrder
from escalate._tables.reading.dates import UNORDERED, read_date
from escalate._tables.reading.numbers import MARKS, UNDRESS, read_number
from escalate._tables.reading.times import read_duration

MISSING_IN_TEXT = frozenset({"NA", "N/A", "n/a", "#N/A", "#NV", "NaN", "nan", "NULL", "null", "<NA>", "\\N"})
MISSING = MISSING_IN_TEXT | {"", "na", "n.a.", "N.A.", "NAN", "NaT", "None", "none", "Null", "-", "--", "–", "—", "."}
SHEET_ERRORS = frozenset({"#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!"})
TRUTHS = {
    **dict.fromkeys("true wahr vrai verdadero yes y t ja oui sí".split(), True),
    **dict.fromkeys("false falsch faux falso no n f nein non".split(), False),
}
LONGEST_VALUE = 100

_CODE = re.compile(r"'?(?:0[0-9]+|\+[0-9]{8,}|[0-9]{16,})")  # A float, as in a spreadsheet, keeps 15 digits.
_PADDED = re.compile(r"'?0[0-9]")
_PART = re.compile(r"([0-9]+)[eE][0-9]+")
_DOUBTFUL_NUMBER = re.compile(r"^[+(']|-$|[0-9] [0-9]+$|^[0-9]+[eE][0-9]+$")
_GUARDED_CODE = re.compile(r'="([0-9]+)"')  # How exports keep a spreadsheet from dropping zeros.
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[-+]\d\d:\d\d)?)?", re.ASCII)
_MEASURE = re.compile(r"-?[0-9][0-9.,]*(?: ?[a-zµ°][\w/²³]{0,5}| [A-Z]\w{0,2})")
_HAS_DIGIT = re.compile(r"\d").search
_ALIKE = str.maketrans("0123456789\1", "11111111110")
# As in €0,125: it shows that no thousands follow. The pattern starts with the zero, which is quick to search for.
_FIRST_ZERO = re.compile(r"0(?=\d{0,2}[.,]\d{3})(?<![\d\x01]0)(?<![\d\x01][.,'’]0)")
_POINT_CURRENCIES = ("$", "US$", "USD", "£", "GBP", "¥", "₹")


class Kind(Enum):
    """The value is how a message names the kind."""

    BLANK = "a blank"
    MISSING = "a mark for a missing value"
    INTEGER = "a whole number"
    FLOAT = "a number"
    BOOLEAN = "true or false"
    DATE = "a date"
    DATETIME = "a date and time"
    ZONED_DATETIME = "a date and time with an offset"
    TIME = "a time"
    DURATION = "a duration"
    CODE = "a code"
    TEXT = "text"
    OTHER = "a value of the file's own type"


class Uncomputed(str):
    """A workbook's formula that has no saved value."""


class Form(NamedTuple):
    kind: Kind
    is_plain: bool = False  # Python's own parser for the kind reads it.
    marks: str = ""  # The decimal marks with which it is a number.
    whole: str = ""  # Those with which it is a whole number.
    undressable: str = ""  # Those with which `UNDRESS` makes it plain.
    shows: str = ""  # The decimal mark that it is evidence for.
    is_ambiguous: bool = False  # Its value depends on the decimal mark, or on the order of a date's parts.
    is_like_code: bool = False  # As a number it would lose a leading zero or digits, as 01.10 does.
    digits_before_e: int = 0  # As in 41E3, which is a part's number more often than 41,000.
    is_guess: bool = False  # Text of other meanings looks the same, as with 1-1-21, (5) and 555 123 456.
    unit: str = ""


TEXT = Form(Kind.TEXT)
MEASURE = Form(Kind.TEXT, unit="any")  # Such as 5 kg.
CLOCK = Form(Kind.TEXT, unit="time")  # Such as 1:30:00. It is text until a formula calculates with it.
_NATIVE = {
    type(None): Form(Kind.BLANK),
    Uncomputed: Form(Kind.BLANK),
    bool: Form(Kind.BOOLEAN),
    int: Form(Kind.FLOAT, marks=".,", whole=".,"),
    float: Form(Kind.FLOAT, marks=".,"),
    Decimal: Form(Kind.FLOAT, marks=".,"),
}


def shapes_of(cells: Sequence[str]) -> list[str]:
    """A first zero is kept, for it tells a code from a number and 0,125 from 1,125."""
    joined = "\0" + "\0".join(cells)
    if "\1" not in joined:
        for before in "\0 \t\u00a0'":
            if before in joined:
                joined = joined.replace(f"{before}0", f"{before}\1")
        if "," in joined or "." in joined:
            joined = _FIRST_ZERO.sub("\1", joined)
        if len(shapes := joined[1:].translate(_ALIKE).split("\0")) == len(cells):
            return shapes
    return list(cells)


def form_of(cell: object) -> Form:
    if type(cell) is str:
        return form_of_text(cell)
    if isinstance(cell, date):
        return Form(kind_of_date(cell))
    return _NATIVE.get(type(cell)) or Form(Kind.OTHER)


def form_of_text(cell: str) -> Form:
    text = cell.strip()
    if text in MISSING:
        return Form(Kind.MISSING if text else Kind.BLANK, is_plain=text == cell)
    if len(text) > LONGEST_VALUE:
        return TEXT
    if not _HAS_DIGIT(text):
        return Form(Kind.BOOLEAN) if text.lower() in TRUTHS else TEXT
    return _form_with_digits(text, text == cell)


def kind_of_date(value: date) -> Kind:
    if isinstance(value, datetime):
        return Kind.DATETIME if value.tzinfo is None else Kind.ZONED_DATETIME
    return Kind.DATE


def unguarded(text: str) -> str:
    return match[1] if (match := _GUARDED_CODE.fullmatch(text)) else text


@lru_cache(maxsize=8192)
def _form_with_digits(text: str, is_bare: bool) -> Form:
    if _GUARDED_CODE.fullmatch(text):
        return Form(Kind.CODE)
    if numbers := {mark: number for mark in MARKS if (number := read_number(text, mark))}:
        marks, unit = "".join(numbers), next(iter(numbers.values())).unit
        differ = len({number.plain for number in numbers.values()}) > 1
        shows = marks if len(marks) == 1 else "." if differ and "," in text and unit in _POINT_CURRENCIES else ""
        # A long exponent may overflow, which the shape cannot tell.
        quick = [] if re.search(r"[eE][-+]?\d{3}", text) else list(numbers)
        is_code = bool(_CODE.fullmatch(text))
        return Form(
            Kind.CODE if is_code else Kind.FLOAT,
            is_plain="." in quick and numbers["."].plain == text,
            marks=marks,
            whole="".join(mark for mark, number in numbers.items() if number.is_whole),
            undressable="".join(m for m in quick if is_bare and text.translate(UNDRESS[m]) == numbers[m].plain),
            shows=shows,
            is_ambiguous=differ,
            is_like_code=is_code or bool(_PADDED.match(text)),
            digits_before_e=len(part[1]) if (part := _PART.fullmatch(text)) else 0,
            is_guess=not unit and bool(_DOUBTFUL_NUMBER.search(text)),
            unit=unit,
        )
    for order in DateOrder:
        if day := read_date(text, order):
            is_iso = is_bare and bool(_ISO.fullmatch(text))
            is_ambiguous, has_short_year = bool(UNORDERED.search(text)), not re.search(r"\d{4}", text)
            return Form(kind_of_date(day), is_plain=is_iso, is_ambiguous=is_ambiguous, is_guess=has_short_year)
    if read_duration(text) is not None:
        return CLOCK
    return MEASURE if _MEASURE.fullmatch(text) else TEXT
