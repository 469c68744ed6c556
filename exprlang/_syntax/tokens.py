"""Tokens, and the bridge that feeds them to a lark LALR parser."""

import json
import os
import pkgutil
import threading
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple, TypeVar

import cachetools
import lark
from lark.common import LexerConf
from lark.lexer import Lexer

from exprlang._core.limits import Limits

Branch = lark.Tree[lark.Token]
Parsed = Branch | lark.Token
_Tree = TypeVar("_Tree")

LONGEST_REREAD = 4000
"""A longer source is not parsed again just for a hint."""
_LONG_SOURCE = 1000
_LATEST = cachetools.LRUCache[Any, tuple[int, Any]](64 * 1024, getsizeof=lambda entry: entry[0])  # In characters.
_KEEPING = threading.Lock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_KEEPING.acquire, after_in_parent=_KEEPING.release, after_in_child=_KEEPING.release)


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


OPTIONS: dict[str, Any] = {"parser": "lalr", "lexer": _Feed, "keep_all_tokens": True, "maybe_placeholders": False}


class Parser:
    """The LALR parser of the grammar in a folder of this package, from the tables that `make grammars` stores."""

    def __init__(self, folder: str, **options: Any) -> None:
        stored = json.loads(pkgutil.get_data("exprlang", f"{folder}/tables.json") or "")
        front = stored["data"]["parser"]
        # JSON has no classes, and only text for keys.
        stored["data"]["options"], front["lexer_conf"]["lexer_type"] = OPTIONS | options, _Feed
        stored["memo"] = dict(stored["memo"])
        front["parser"]["states"] = {state: dict(actions) for state, actions in front["parser"]["states"]}
        self._lark = lark.Lark.load(stored)
        self._kinds = {terminal.name: terminal.pattern.value for terminal in self._lark.terminals}

    def parse(self, tokens: Iterable[Token]) -> Branch:
        try:
            return self._lark.parse(tokens)
        except lark.UnexpectedToken as error:
            found = error.token
            if found.type == "$END":
                raise Unexpected(None) from None
            raise Unexpected(Token(self._kinds.get(found.type, found.type), found.value, *extent(found))) from None


def once(parse: Callable[[str, Limits], _Tree]) -> Callable[[str, Limits], _Tree]:
    """Keeps the trees of the latest long sources, which a set or a command reads under several environments."""
    kept = cachetools.cached(_LATEST, lambda source, limits: (parse, source, limits.depth), _KEEPING)(
        lambda source, limits: (len(source), parse(source, limits))
    )
    return lambda source, limits: parse(source, limits) if len(source) < _LONG_SOURCE else kept(source, limits)[1]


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
