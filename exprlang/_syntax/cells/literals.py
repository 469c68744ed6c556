"""The values that a cell can spell out."""

import math
import re
from datetime import date, datetime, time
from decimal import Decimal
from typing import Any

from exprlang._core.values import ABSENT

QUOTED = r""""(?:[^"\\]++|\\.|"")*+"|'(?:[^'\\]++|\\.|'')*+'|[“„][^“”]*+[“”]|‘[^‘’]*+’"""
_DIGITS = r"[0-9]++(?:_[0-9]++)*+"
_CLOCK = r"[0-9]{1,2}:[0-9]{2}(?::[0-9]{2}(?:\.[0-9]{1,9})?)?"
_DAY = r"[0-9]{4}-[0-9]{2}-[0-9]{2}"
_MOMENT = rf"{_DAY}[T ]{_CLOCK}(?:Z|[-+][0-9]{{2}}(?::?[0-9]{{2}})?)?"
_FORMS = {
    "text": QUOTED,
    "moment": _MOMENT,
    "day": _DAY,
    "clock": _CLOCK,
    "number": rf"[-+−]?(?:{_DIGITS}(?:\.{_DIGITS})?|\.{_DIGITS})(?:[eE][-+]?[0-9]{{1,3}})?(?: ?%)?",
    "word": r"(?ai:true|false|null)",
}
LITERAL = "|".join(_FORMS.values())

_FORM = re.compile("|".join(f"(?P<{name}>{form})" for name, form in _FORMS.items()), re.DOTALL)
_TIMED = re.compile(rf"(?P<moment>{_MOMENT})|(?P<day>{_DAY})|(?P<clock>{_CLOCK})")
_ESCAPES = {quote: re.compile(rf"""\\([\\"'])|{quote}({quote})""") for quote in "\"'"}
_WORDS = {"true": True, "false": False, "null": None}
_LONGEST_NUMBER = 300


def read_literal(text: str, *, decimal: bool) -> Any:
    """`ABSENT` if it is none. Raises `ValueError` for one that is out of range, such as 30 February."""
    if (found := _FORM.fullmatch(text)) is None:
        return ABSENT
    if found.lastgroup == "number":
        return _number(text, decimal)
    if found.lastgroup == "text":
        escapes = _ESCAPES.get(text[0])
        return escapes.sub(lambda each: each[1] or each[2], text[1:-1]) if escapes else text[1:-1]
    return _WORDS[text.lower()] if found.lastgroup == "word" else _timed(found)


def read_timed(text: str) -> date | time | None:
    """The date, datetime or time that ISO text stands for."""
    try:
        return _timed(found) if (found := _TIMED.fullmatch(text)) else None
    except ValueError:
        return None


def _timed(found: re.Match[str]) -> date | time:
    text = re.sub(r"(^|[T ])(?=\d:)", r"\g<1>0", found[0]) if ":" in found[0] else found[0]
    if found.lastgroup == "clock":
        return time.fromisoformat(text)
    return date.fromisoformat(text) if found.lastgroup == "day" else datetime.fromisoformat(text)


def _number(text: str, decimal: bool) -> int | float | Decimal | str:
    if len(text) > _LONGEST_NUMBER:
        raise ValueError("the number has too many digits")
    if text.isdigit():
        return text if text[0] == "0" and len(text) > 1 else int(text)  # 01234 is a code.
    text = text.replace("−", "-").replace("_", "")
    if text[1:].isdigit() and text[0] != ".":
        return int(text)
    if text[-1] == "%":
        digits, _, exponent = text.rstrip("% ").lower().partition("e")
        text = f"{digits}e{int(exponent or 0) - 2}"
    if not math.isfinite(number := float(text)):
        raise ValueError("the number is too large")
    return Decimal(text) if decimal else number
