"""How a template makes text of its values."""

import html
import json
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, time
from decimal import Decimal
from typing import Any
from urllib.parse import quote

from exprlang._core.budget import OBJECT_BYTES, SLOT_BYTES, Budget
from exprlang._core.function import operator
from exprlang._core.parameters import Value
from exprlang._core.syntax import Syntax
from exprlang._core.types import STR
from exprlang._core.values import CONTAINERS, NUMBERS, plain
from exprlang._library.python.parameters import Printed

_CHUNK = 1024
_JSON = json.JSONEncoder(ensure_ascii=False)


@dataclass(frozen=True, slots=True)
class Escape:
    apply: Callable[[str], str]
    """Character by character, so that it may be given a text in pieces."""
    characters_per_step: int


ESCAPES = {
    "html": Escape(html.escape, 16),
    "url": Escape(lambda text: quote(text, safe=""), 2),
    "json": Escape(lambda text: _JSON.encode(text)[1:-1], 64),
}


class Style:
    def __init__(self, syntax: Syntax, escape: str | None) -> None:
        self.escape = ESCAPES[escape] if escape else None
        self.truths = ("false", "true") if escape == "json" else (syntax.word("False"), syntax.word("True"))
        self.number: Callable[[Any], str] = _python_number
        if syntax.has_faults:
            from exprlang._library.sheet.coercion import to_text  # Its library is loaded only by those who use it.

            self.number = to_text


def _python_number(number: Any) -> str:
    return format(number, "f") if type(number) is Decimal else str(number)


@operator("template", gives=lambda *_: STR)
def show(budget: Budget, value: Printed, style: Value) -> str:
    text = value if type(value) is str else _text(budget, plain(value, budget), style)
    return _escaped(budget, text, style.escape) if style.escape else text


@operator("template", gives=lambda *_: STR)
def join(budget: Budget, *pieces: Printed) -> str:
    return _joined(budget, "", pieces)


def _text(budget: Budget, value: Any, style: Style) -> str:
    kind = type(value)
    if kind is str or value is None:
        return value or ""
    budget.spend(4)
    if kind in CONTAINERS:
        budget.allocate(OBJECT_BYTES + SLOT_BYTES * len(value))
        if kind is not dict:
            return _joined(budget, ", ", [_text(budget, item, style) for item in value])
        pairs = ([_text(budget, each, style) for each in pair] for pair in value.items())
        return _joined(budget, ", ", [_joined(budget, ": ", pair) for pair in pairs])
    if kind is bool:
        return style.truths[value]
    text = (
        style.number(value) if kind in NUMBERS else value.isoformat() if isinstance(value, date | time) else str(value)
    )
    budget.allocate_text(len(text))  # `plain` has bounded it.
    return text


def _joined(budget: Budget, separator: str, texts: Any) -> str:
    length = sum(map(len, texts)) + len(separator) * len(texts)
    budget.spend(1 + (length >> 10))
    budget.allocate_text(length)
    return separator.join(texts)


def _escaped(budget: Budget, text: str, escape: Escape) -> str:
    """In pieces, so that a text is charged for what it grows to, and cannot first grow far past the limit."""
    if len(text) > _CHUNK:
        pieces = [_escaped(budget, text[at : at + _CHUNK], escape) for at in range(0, len(text), _CHUNK)]
        return _joined(budget, "", pieces)
    budget.spend(2 + len(text) // escape.characters_per_step)
    text = escape.apply(text)
    budget.allocate_text(len(text))
    return text
