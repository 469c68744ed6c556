"""What a cell says: for an input, a condition on its value; for an output, a value or a formula."""

import re
from collections.abc import Iterator, Sequence
from datetime import date, time
from functools import cache, lru_cache
from typing import Any, NamedTuple

from exprlang._core.errors import InvalidFormula
from exprlang._core.errors.faults import CODES
from exprlang._core.errors.quoting import shorten
from exprlang._core.values import ABSENT, describe
from exprlang._syntax.cells.lexer import tokenize
from exprlang._syntax.cells.literals import LITERAL, read_literal
from exprlang._syntax.tokens import Branch, Parser, Token, Unexpected

EMPTY = frozenset({"", "-", "–", "—"})
EQUALITIES = ("=", "!=")

_FORMS = 'write a value, > 5, [1..5), a list such as "a", "b", not(…) or -'
_QUOTES = "\"'“„‘"
_MOST_TOKENS_CACHED = 40
_ENDS = {"[": (">=", "<"), "(": (">", ""), "]": (">", "<="), ")": ("", "<")}
_RANGE = re.compile(r"(-?\d[\d.]*+)\s*+(?:[-–]|to)\s*+(-?\d[\d.]*+)", re.IGNORECASE)
_NO_TEXT = re.compile(r"""[][<>=≤≥≠*"“”{}\n]|\w\(|^['‘!]|['’]$|^[\W\d_]*+$""")
_IN_WORDS = re.compile(r"^(?:not|between)\s|\sor\s|^\S*+(?<=\d)\s+and\s", re.IGNORECASE)
_LIKE_A_DATE = re.compile(r"\d{4}-\d\d?-\d\d?\b|\d\d?([-/.])\d\d?\1\d{2,4}$|\d{4}-\d\d$|\d\d?/\d{4}$")
_TWO_BOUNDS = re.compile(rf"(?:{LITERAL})\s*+&*+\s*+[<>≤≥]")
_GROUPED = re.compile(r",\d")
_WITH_COMMA = re.compile(r"[-+]?[\d.]++(?:,[\d.]++)++ ?%?")


class Computed(NamedTuple):
    """A formula in a cell."""

    text: str


Bound = tuple[str, Any]
"""A comparison's symbol, and a value or a `Computed`."""
_Plan = tuple[tuple[tuple[tuple[str, int], ...], ...], bool]
"""A `Condition` with the places of tokens for its values."""


class Condition(NamedTuple):
    """It holds if all the bounds of some option do, or if `is_negated`, of none."""

    options: tuple[tuple[Bound, ...], ...]
    is_negated: bool = False

    def bounds(self) -> Iterator[Bound]:
        return (bound for option in self.options for bound in option)


ANYTHING = Condition(((),))


def read_condition(text: str, *, decimal: bool) -> Condition:
    """`text` has no space around it, and so in `read_result`."""
    if text in EMPTY:
        return ANYTHING
    if (value := _literal(text, text, 0, decimal)) is not ABSENT:
        return Condition(((("=", value),),))
    tokens = tokenize(text)
    kinds = tuple([token.kind for token in tokens])
    try:
        plan, is_negated = (_cached_plan if len(kinds) <= _MOST_TOKENS_CACHED else _plan)(kinds)
    except Unexpected as unexpected:
        raise _misplaced(text, tokens, unexpected.token and tokens[unexpected.token.start]) from None
    options = []
    for bounds in plan:
        options.append(option := tuple([(symbol, _value(text, tokens[at], decimal)) for symbol, at in bounds]))
        _require_ordered(text, option)
    return Condition(tuple(options), is_negated)


def read_result(text: str, *, decimal: bool) -> Any:
    if text in EMPTY:
        return None
    if text[0] == "=":
        return Computed(text)
    if (value := _literal(text, text, 0, decimal)) is not ABSENT:
        return value
    if text[0] in _QUOTES:
        hint = "put the whole text in quotes, or start a formula with ="
        raise _mistake("this starts with a quote, but is not one text in quotes", hint, text)
    if _WITH_COMMA.fullmatch(text):
        raise _mistake("a number cannot hold a comma here", "write 1000 or 0.5, or put text in quotes", text)
    _refuse_error(text, text, 0)
    return text


@cache
def _parser() -> Parser:
    return Parser("_syntax/cells")


def _plan(kinds: Sequence[str]) -> _Plan:
    """A tree depends only on the kinds of tokens, so a table's many cells need few parses."""
    parts = _parser().parse(Token(kind, kind, at, at) for at, kind in enumerate(kinds)).children
    options = (tuple(_bounds(each)) for each in parts if isinstance(each, Branch))
    return tuple(options), not isinstance(parts[0], Branch)


_cached_plan = lru_cache(maxsize=256)(_plan)


def _bounds(option: Branch) -> Iterator[tuple[str, int]]:
    for part in option.children:
        if not isinstance(part, Branch):
            yield from [("=", part.start)] * (part.type == "VALUE")
        elif part.data == "comparison":
            yield part.children[0].value, part.children[1].start
        else:
            opening, low, _, high, closing = part.children
            yield from ((_ENDS[opening.value][0], low.start), (_ENDS[closing.value][1], high.start))


def _literal(cell: str, text: str, start: int, decimal: bool) -> Any:
    try:
        return read_literal(text, decimal=decimal)
    except ValueError as error:
        problem = f"`{shorten(text)}` is no value: {error}"
        raise _mistake(problem, "correct it, or put text in quotes", cell, start, len(text)) from None


def _value(cell: str, token: Token, decimal: bool) -> Any:
    kind, text, start, end = token
    value = _literal(cell, text, start, decimal)
    is_cut = kind == "OPERAND" and text[-1].isdigit() and _GROUPED.match(cell, end)
    if is_cut or (text[0] == "0" and len(text) > 1 and re.fullmatch(r"\d,0\d\d", cell[max(0, start - 2) : end])):
        hint = "write a number as 1000 or 0.5, and a list with a space after each comma"
        raise _mistake("this comma could be part of a number, or part of a list", hint, cell, start, len(text))
    if value is ABSENT:
        return _bare_text(cell, token) if kind == "VALUE" else _formula(cell, token)
    return value


def _formula(cell: str, token: Token) -> Computed | None:
    if _LIKE_A_DATE.match(token.value):
        hint = "write a date as 2026-01-31, or within a formula as date(2026, 1, 31)"
        raise _mistake("this would be arithmetic, and no date", hint, cell, token.start, len(token.value))
    if token.value[0] in "<>":
        raise _mistake("this is no comparison", "write >= or <=", cell, 0, token.start + 1)
    if _TWO_BOUNDS.match(token.value):
        raise _mistake("two comparisons need `and` between them", "write it as > 5 and < 10", cell)
    return None if token.value == "None" else Computed(token.value)


def _bare_text(cell: str, token: Token) -> str:
    text = token.value
    _refuse_error(cell, text, token.start)
    if _IN_WORDS.search(text):
        hint = "write not(a), a list such as a, b or a range such as [1..5]; or put text in quotes"
    elif found := _RANGE.fullmatch(text):
        hint = f"for a range write [{found[1]}..{found[2]}], or put text in quotes"
    elif not _NO_TEXT.search(text):
        return text
    elif _LIKE_A_DATE.match(text):
        hint = "write a date as 2026-01-31, or put text in quotes"
    elif text[0] in _QUOTES or text[-1] in _QUOTES:
        hint = "put a quote at both ends of each text, and commas between them"
    elif re.search(r"\w\(", text):
        hint = "to compare with a formula, start with = or another comparison; put text in quotes"
    else:
        hint = f"put text in quotes, or {_FORMS}"
    raise _mistake(f"`{shorten(text)}` is neither a test nor plain text", hint, cell, token.start, len(text))


def _refuse_error(cell: str, text: str, start: int) -> None:
    if text[0] == "#" and text in CODES:
        hint = "correct the cell; to keep a formula as text, type an apostrophe before its ="
        raise _mistake(f"{text} is a spreadsheet's error", hint, cell, start, len(text))


def _require_ordered(cell: str, option: Sequence[Bound]) -> None:
    first = None
    for symbol, value in option:
        if symbol in EQUALITIES or type(value) is Computed:
            continue
        if value is None or type(value) is bool:
            raise _mistake(
                f"nothing is above or below {str(value).lower().replace('none', 'null')}", "use != or =", cell
            )
        if first is None:
            first = value
        elif type(value) is not type(first) and _family(value) is not _family(first):
            raise _mistake(f"no value lies between {describe(first)} and {describe(value)}", "give both one type", cell)


def _family(value: object) -> type:
    return next((kind for kind in (str, date, time) if isinstance(value, kind)), float)


def _misplaced(cell: str, tokens: Sequence[Token], token: Token | None) -> InvalidFormula:
    kinds = {each.kind for each in tokens}
    hint = _FORMS
    if (".." in kinds) != (tokens[0].kind in "[(]") or (".." in kinds and token is None):
        hint = "write a range as [1..5), where [ and ] take the end in and ( and ) leave it out; a list has no brackets"
    if token is None:
        return _mistake("the cell ends too soon", hint, cell, len(cell), 0)
    return _mistake(f"`{shorten(token.value)}` has no place here", hint, cell, token.start, len(token.value))


def _mistake(problem: str, hint: str, cell: str, start: int = 0, length: int | None = None) -> InvalidFormula:
    return InvalidFormula(problem, code="bad-cell", hint=hint)._at(
        cell, start, len(cell) if length is None else start + length
    )
