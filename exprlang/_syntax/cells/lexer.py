"""An input cell's text to tokens. A formula in it stays one token, whose end is found by its brackets and quotes."""

import re

from exprlang._syntax.cells.literals import LITERAL, QUOTED
from exprlang._syntax.tokens import Token

_COMPARISON = r"[<>=!]=|<>|[<>=≤≥≠]"
_SYNONYMS = {"==": "=", "<>": "!=", "≠": "!=", "≤": "<=", "≥": ">=", ";": ",", "or": ","}
_JOINER = r"(?ai:and|or)\b"
_SPACE = re.compile(r"\s*+")
_OPENING = re.compile(rf"(?P<NOT>(?ai:not)\s*+\()|(?P<comparison>{_COMPARISON})|(?P<interval>[][(])")
_FOLLOWING = re.compile(rf"\s*+(?:([][),;]|\.\.|{_JOINER})|(\S))")
_LONE_LITERAL = re.compile(rf"(?:{LITERAL})(?=\s*+(?:[][),;]|\.\.|\Z)|\s++{_JOINER})", re.DOTALL)
_ENDS = r"(?P<open>[([{])|(?P<close>[])}])|(?P<end>[,;]|\.\.|\Z"
_IN_OPERAND = re.compile(
    rf"(?P<last>\[(?=\s*+(?:[,;)]|\Z)))|{_ENDS}|\b{_JOINER}(?=\s*+(?:{_COMPARISON})))|{QUOTED}|\\.|[“„‘][^“”‘’]*+",
    re.DOTALL,
)
_IN_VALUE = re.compile(rf"{_ENDS})")  # An apostrophe, as in O'Brien, opens nothing.


def tokenize(text: str) -> list[Token]:
    """Never fails: what has no place is a token that the grammar lacks."""
    tokens: list[Token] = []
    at = 0
    while (at := _past_space(text, at)) < len(text):
        if (opening := _OPENING.match(text, at)) is None:
            at = _take(tokens, "VALUE", text, at)
        else:
            symbol = opening[0]
            kind = "NOT" if opening.lastgroup == "NOT" else _SYNONYMS.get(symbol, symbol)
            tokens.append(Token(kind, symbol, at, at := opening.end()))
            if kind == "NOT":
                continue
            at = _take(tokens, "OPERAND", text, at)
        while found := _FOLLOWING.match(text, at):
            if found[2]:
                return [*tokens, Token("stray", text[found.start(2) :], found.start(2), len(text))]
            symbol = found[1].lower()
            tokens.append(Token(kind := _SYNONYMS.get(symbol, symbol), found[1], found.start(1), at := found.end()))
            if kind == "..":
                at = _take(tokens, "OPERAND", text, at)
            elif kind in (",", "and"):
                break
    return tokens


def _past_space(text: str, at: int) -> int:
    return _SPACE.match(text, at).end()  # type: ignore[union-attr]


def _take(tokens: list[Token], kind: str, text: str, at: int) -> int:
    start = _past_space(text, at)
    if found := _LONE_LITERAL.match(text, start):
        value = found[0]
    else:
        value = text[start : _end(_IN_VALUE if kind == "VALUE" else _IN_OPERAND, text, start)].rstrip()
    if value:
        tokens.append(Token(kind, value, start, start + len(value)))
    return start + len(value)


def _end(pieces: re.Pattern[str], text: str, start: int) -> int:
    depth = 0
    for piece in pieces.finditer(text, start):
        if piece.lastgroup == "open":
            depth += 1
        elif piece.lastgroup and not depth:
            return piece.start()
        elif piece.lastgroup == "close":
            depth -= 1
    return len(text)
