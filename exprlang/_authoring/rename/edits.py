"""Changes to the text of a formula, and the refusal to make them."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from exprlang._authoring.spelling import python_field, python_text
from exprlang._core.errors import InvalidFormula
from exprlang._core.errors.quoting import shorten
from exprlang._core.tree import Stretch
from exprlang._syntax.tokens import Token

BY_HAND = "change this formula by hand"


class Edit(NamedTuple):
    start: int
    end: int
    text: str


class Use(NamedTuple):
    """A place that reads the field."""

    start: int
    end: int
    may_be_bare: bool
    """Whether the new name alone would mean the field there."""


@dataclass(frozen=True, slots=True)
class Renaming:
    source: str
    old: str
    new: str

    def refusal(self, reason: str, hint: str | None, stretch: Stretch) -> InvalidFormula:
        message = f"cannot rename `{shorten(self.old)}` to `{shorten(self.new)}`: {reason}"
        return InvalidFormula(message, code="cannot-rename", hint=hint)._at(self.source, *stretch)

    def taken(self, stretch: Stretch) -> InvalidFormula:
        return self.refusal(f"the formula already reads `{shorten(self.new)}`", "choose another name", stretch)

    def edited(self, edits: Iterable[Edit]) -> str:
        parts, position = list[str](), 0
        for start, end, text in sorted(edits):
            parts += self.source[position:start], text
            position = end
        return "".join([*parts, self.source[position:]])


def tokens_within(tokens: list[Token], use: Use) -> list[Token]:
    first, stop = (bisect_left(tokens, at, key=lambda token: token.start) for at in (use.start, use.end))
    return tokens[first:stop]


def python_edits(renaming: Renaming, tokens: list[Token], uses: list[Use]) -> Iterator[Edit]:
    starts = sorted(use.start for use in uses)
    quotes: tuple[str, ...] = ()
    quotes_at: dict[int, tuple[str, ...]] = {}
    braces: list[Token] = []
    for place, token in enumerate(tokens):
        quotes_at[token.start] = quotes
        if token.kind == "FSTRING_START":
            quotes = (*quotes, token.value.lstrip("fFrR"))
        elif token.kind == "FSTRING_END":
            quotes = quotes[:-1]
        elif token.kind == "{":
            braces.append(token)
        elif token.kind == "}":
            braces.pop()
        elif token.kind == "ECHO" and bisect_left(starts, braces[-1].start) < bisect_left(starts, token.start):
            # `{x=}` shows its own text, which is part of the value and so must stay: `x={y!r}`.
            brace = braces[-1]
            shown = renaming.source[brace.end : token.end].replace("{", "{{").replace("}", "}}")
            yield Edit(brace.start, brace.start, shown)
            yield Edit(tokens[place - 1].end, token.end, "!r" * (tokens[place + 1].kind == "}"))
    for use in uses:
        yield from _python_use(renaming, use, tokens_within(tokens, use), quotes_at[use.start])


def _python_use(renaming: Renaming, use: Use, tokens: list[Token], quotes: tuple[str, ...]) -> Iterator[Edit]:
    first, *others = [token for token in tokens if token.kind == "STRING"] or tokens
    if first.kind == "STRING":
        written = python_text(renaming.new, quotes, renaming.source[first.end - 1])
    else:
        written = python_field(renaming.new, quotes, bare=use.may_be_bare)
    if written is None:
        reason = "before Python 3.12, this f-string has no way to quote the new name"
        raise renaming.refusal(reason, "read the field outside the f-string", (use.start, use.end))
    yield Edit(first.start, first.end, written)
    yield from (Edit(token.start, token.end, "") for token in others)
