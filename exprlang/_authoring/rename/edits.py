"""Changes to the text of a formula, and the refusal to make them."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from exprlang._analysis.context import Context
from exprlang._authoring.spelling import python_field, python_text
from exprlang._core.errors import InvalidFormula
from exprlang._core.errors.quoting import shorten
from exprlang._core.limits import Limits
from exprlang._core.tree import Stretch
from exprlang._syntax.hints.wording import PYTHON
from exprlang._syntax.python import lexer as python_lexer
from exprlang._syntax.sheet import lexer as sheet_lexer
from exprlang._syntax.tokens import Token, after_sign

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


_Write = Callable[[Use, tuple[str, ...]], Iterable[Edit]]
"""The edits for one use, which stands in f-strings that have these quotes."""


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

    def is_a_key(self, stretch: Stretch) -> InvalidFormula:
        path = tuple(self.old.split("."))
        hint = f"give the path as a tuple, {shorten(repr(path))}, and only the key's new name"
        return self.refusal(f"this is a key inside the field `{shorten(path[0])}`", hint, stretch)

    def unquotable(self, stretch: Stretch) -> InvalidFormula:
        reason = "before Python 3.12, this f-string has no way to quote the new name"
        return self.refusal(reason, "read the field outside the f-string", stretch)

    def in_braces(self, token: Token, written: str) -> Edit:
        """Puts a spreadsheet's name in a token's place. Spaces inside its braces stay."""
        if token.kind != "FIELD" or not written.startswith("{"):
            return Edit(token.start, token.end, written)
        inside = self.source[token.start + 1 : token.end - 1]
        start = token.end - 1 - len(inside.lstrip())
        return Edit(start, start + len(inside.strip()), written[1:-1])

    def edited(self, edits: Iterable[Edit]) -> str:
        parts, position = list[str](), 0
        for start, end, text in sorted(edits):
            parts += self.source[position:start], text
            position = end
        return "".join([*parts, self.source[position:]])


def require_room(renaming: Renaming, uses: list[Use], limits: Limits) -> None:
    """Before the text is built, as a long name in many places could fill the memory."""
    if len(uses) * len(renaming.new) > limits.source_bytes:
        raise renaming.refusal("the formula would be too long", "choose a shorter name", uses[0][:2])


def tokens_of(context: Context, limits: Limits) -> list[Token]:
    if context.syntax is PYTHON:
        return list(python_lexer.tokenize(context.source, limits))
    return list(sheet_lexer.tokenize(context.source, after_sign(context.source), limits))


def tokens_within(tokens: list[Token], use: Use) -> list[Token]:
    first, stop = (bisect_left(tokens, at, key=lambda token: token.start) for at in (use.start, use.end))
    return tokens[first:stop]


def python_edits(
    renaming: Renaming, tokens: list[Token], uses: list[Use], write: _Write | None = None
) -> Iterator[Edit]:
    """Without `write`, each use is one of a field."""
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
        quotes = quotes_at[use.start]
        yield from write(use, quotes) if write else _python_use(renaming, use, tokens_within(tokens, use), quotes)


def _python_use(renaming: Renaming, use: Use, tokens: list[Token], quotes: tuple[str, ...]) -> Iterator[Edit]:
    first, *others = [token for token in tokens if token.kind == "STRING"] or tokens
    if first.kind == "STRING":
        written = python_text(renaming.new, quotes, renaming.source[first.end - 1])
    else:
        written = python_field(renaming.new, quotes, bare=use.may_be_bare)
    if written is None:
        raise renaming.unquotable((use.start, use.end))
    yield Edit(first.start, first.end, written)
    yield from (Edit(token.start, token.end, "") for token in others)
