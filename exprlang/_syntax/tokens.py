"""Tokens, and the bridge that feeds them to a lark LALR parser."""

from collections.abc import Iterable, Iterator
from importlib.resources import files
from typing import Any, NamedTuple

import lark
from lark.common import LexerConf
from lark.lexer import Lexer

Branch = lark.Tree[lark.Token]
Parsed = Branch | lark.Token


class Token(NamedTuple):
    kind: str
    """The text itself for a keyword or an operator; otherwise the name of a declared terminal."""
    value: str
    start: int
    end: int


class Unexpected(Exception):
    """The grammar has no place for `token`, which is None at the end of the text."""

    def __init__(self, token: Token | None) -> None:
        self.token = token


class _Feed(Lexer):
    """Hands lark the tokens of our own lexers, which know word boundaries and can count nesting."""

    def __init__(self, conf: LexerConf) -> None:
        self._terminals = {terminal.pattern.value: terminal.name for terminal in conf.terminals}

    def lex(self, tokens: Iterable[Token]) -> Iterator[lark.Token]:  # type: ignore[override]
        terminals = self._terminals
        for kind, value, start, end in tokens:
            yield lark.Token(terminals.get(kind, kind), value, start, end_pos=end)


class Parser:
    """An LALR parser for one of the grammar files in this package. Trees keep every token."""

    def __init__(self, grammar: str, **options: Any) -> None:
        text = files("exprlang").joinpath(grammar).read_text("utf-8")
        self._lark = lark.Lark(
            text, parser="lalr", lexer=_Feed, keep_all_tokens=True, maybe_placeholders=False, **options
        )
        self._kinds = {terminal.name: terminal.pattern.value for terminal in self._lark.terminals}

    def parse(self, tokens: Iterable[Token]) -> Branch:
        try:
            return self._lark.parse(tokens)
        except lark.UnexpectedToken as error:
            found = error.token
            if found.type == "$END":
                raise Unexpected(None) from None
            raise Unexpected(Token(self._kinds.get(found.type, found.type), found.value, *extent(found))) from None


def after_sign(source: str) -> int:
    """Where a spreadsheet formula starts, past its `=`. 0 if there is none."""
    return source.index("=") + 1 if source.lstrip().startswith("=") else 0


def extent(first: Parsed, last: Parsed | None = None) -> tuple[int, int]:
    """Where `first` starts and `last` ends in the source."""
    last = first if last is None else last
    while isinstance(first, lark.Tree):
        first = first.children[0]
    while isinstance(last, lark.Tree):
        last = last.children[-1]
    return first.start_pos or 0, last.end_pos or 0
