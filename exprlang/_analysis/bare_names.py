"""A field such as `Body Mass (g)` that is written as it is reads as other mistakes. Only the declared names tell."""

import re
from itertools import islice
from typing import NamedTuple

from exprlang._analysis.context import Context
from exprlang._core.errors import Span
from exprlang._core.errors.quoting import closest, shorten, shortlist

_CODES = frozenset({"syntax", "unknown-field", "unknown-function", "wrong-arguments"})
_MOST_NAMES = 2000
_LONGEST_NAME = 200
_QUOTES = tuple("\"'{[@")
_WORD_BEFORE = re.compile(r"\w++ ++\Z")
_WORDS = re.compile(r"\w++(?: ++\w++)*+")
_AFTER_A_SIGN = re.compile(r"\s*+\S?")


class Rewording(NamedTuple):
    message: str
    hint: str
    span: Span


def reworded(code: str, message: str, span: Span, source: str, context: Context) -> Rewording | None:
    """For a mistake that comes of such a name, or of words that are nearly one."""
    if code not in _CODES:
        return None
    declared = (*islice(context.schema.types if context.schema else (), _MOST_NAMES), *context.constants)
    names = [each for each in declared if 1 < len(each) <= _LONGEST_NAME and not each.replace(".", "_").isidentifier()]
    for name in sorted(names, key=len, reverse=True):
        if not name.isdecimal() and (start := _start_of(name, source, span.start)) is not None:
            message = f"`{shorten(name)}` is a field, but its name is not one plain word"
            hint = f"write `{context.syntax.reference(name)}`"
            return Rewording(message, hint, Span._of(source, start, start + len(name)))
    if code == "syntax" and " " in (words := _words_at(source, span)):
        spaced = shortlist(words, (each for each in names if " " in each))
        if meant := closest(words, spaced):
            return Rewording(message, f"did you mean `{context.syntax.reference(meant)}`?", span)
    return None


def _start_of(name: str, source: str, place: int) -> int | None:
    """Where the name stands bare around this place, in any case."""
    first = max(0, place - len(name) - 2)
    near, sought = source[first : place + len(name)].lower(), name.lower()
    at = -1
    while (at := near.find(sought, at + 1)) >= 0:
        start, end = first + at, first + at + len(name)
        if source[start:end].lower() != sought or source.endswith(_QUOTES, 0, start):
            continue
        if _joins(source[start - 1 : start] + name[0]) or _joins(name[-1] + source[end : end + 1]):
            continue
        # In `Share % * 2` the mistake shows only after the name.
        following = None if name[-1].isalnum() or name[-1] in ")]" else _AFTER_A_SIGN.match(source, end)
        if start <= place < (following.end() if following else end):
            return start
    return None


def _joins(pair: str) -> bool:
    return len(pair) == 2 and pair.replace("_", "a").isalnum()


def _words_at(source: str, span: Span) -> str:
    """The words from the mistake on. A spreadsheet's is at the second of them."""
    start = span.start
    if " " not in source[start : span.end] and (
        before := _WORD_BEFORE.search(source, max(0, start - _LONGEST_NAME), start)
    ):
        start = before.start()
    found = _WORDS.match(source, start, start + _LONGEST_NAME)
    return found[0] if found and found.end() > span.start else ""
