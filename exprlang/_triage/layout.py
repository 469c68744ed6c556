"""Turns the lexer's tokens into those of statements: blocks, soft keywords and a last line break."""

import sys
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from exprlang._core.errors import InvalidFormula
from exprlang._syntax.tokens import Token
from exprlang._triage.text import Text

CLOSER_OF = {"(": ")", "[": "]", "{": "}"}
CLOSERS = frozenset(CLOSER_OF.values())
HEADERS = frozenset("async case class def elif else except finally for if match try while with".split())


class _Width(NamedTuple):
    """Python measures indentation twice, and refuses it where the width of a tab would matter."""

    wide_tabs: int
    narrow_tabs: int

    @classmethod
    def of(cls, indentation: str) -> "_Width":
        indentation = indentation.rpartition("\f")[2]
        return cls(len(indentation.expandtabs(8)), len(indentation))


@dataclass(slots=True)
class _Line:
    width: _Width
    tokens: list[Token]


def check_brackets(text: Text, tokens: list[Token]) -> None:
    opened: list[Token] = []
    for token in tokens:
        if token.kind in CLOSER_OF:
            opened.append(token)
        elif token.kind in CLOSERS:
            if not opened:
                raise text.mistake(
                    token, f"this `{token.kind}` closes nothing", "remove it, or add its opening bracket"
                )
            opener = opened.pop()
            if (closer := CLOSER_OF[opener.kind]) != token.kind:
                message = f"this `{opener.kind}` meets `{token.kind}` before it is closed"
                raise text.mistake(opener, message, f"close it with `{closer}`")
    if opened:
        raise text.mistake(
            opened[-1], f"this `{opened[-1].kind}` is never closed", f"add `{CLOSER_OF[opened[-1].kind]}`"
        )


def lay_out(text: Text, tokens: list[Token]) -> Iterator[Token]:
    """The tokens must not be empty, and their brackets must match."""
    lines = _lines(text, tokens)
    blocks = [(lines[0].width, "")]
    header: list[Token] = []
    for line in lines:
        first = line.tokens[0]
        if header:
            if not all(new > old for new, old in zip(line.width, blocks[-1][0], strict=True)):
                raise text.mistake(first, f"this line must be indented further than the `{header[0].value}` above it")
            blocks.append((line.width, header[0].kind))
            yield Token("_INDENT", "", first.start, first.start)
        elif line.width.wide_tabs > blocks[-1][0].wide_tabs:
            yield Token("_INDENT", "", first.start, first.end)  # No rule takes it; the line before may say why.
            yield from line.tokens
            return
        while len(blocks) > 1 and line.width < blocks[-1][0]:
            blocks.pop()
            yield Token("_DEDENT", "", first.start, first.start)
        if line.width != blocks[-1][0]:
            raise _misaligned(text, line, blocks[-1][0])
        words = _without_with_brackets(line.tokens)
        _mark_soft_keywords(words, in_match=blocks[-1][1] == "match")
        header = words if words[-1].kind == ":" and words[0].kind in HEADERS else []
        yield from words
        yield Token("NEWLINE", "", words[-1].end, words[-1].end)
    if header:
        raise text.mistake(header[-1], "an indented block must follow this `:`")
    yield from [Token("_DEDENT", "", tokens[-1].end, tokens[-1].end)] * (len(blocks) - 1)


def _lines(text: Text, tokens: list[Token]) -> list[_Line]:
    before = text.source[: tokens[0].start].replace("\r", "\n").rpartition("\n")[2]
    lines = [_Line(_Width.of(before), [])]
    for token in tokens:
        if token.kind == "NEWLINE":
            lines.append(_Line(_Width.of(token.value), []))
        else:
            lines[-1].tokens.append(token)
    return lines


def _misaligned(text: Text, line: _Line, expected: _Width) -> InvalidFormula:
    tabs = line.width.wide_tabs != line.width.narrow_tabs or expected.wide_tabs != expected.narrow_tabs
    hint = "indent with spaces only, not tabs" if tabs else None
    return text.mistake(line.tokens[0], "this line's indentation matches no line above it", hint)


def _mark_soft_keywords(words: list[Token], *, in_match: bool) -> None:
    first = words[0]
    opens_match = first.value == "match" and words[-1].kind == ":"
    if first.kind == "NAME" and (opens_match or (first.value == "case" and in_match)):
        words[0] = first._replace(kind=first.value)
    if sys.version_info >= (3, 12):
        for at, word in enumerate(words[:-2]):
            declares = (
                word[:2] == ("NAME", "type") and words[at + 1].kind == "NAME" and words[at + 2].kind in ("=", "[")
            )
            if declares and (at == 0 or words[at - 1].kind in (";", ":")):
                words[at] = word._replace(kind="type")


def _without_with_brackets(words: list[Token]) -> list[Token]:
    """`with (a as b, c):` looks like a tuple for longer than an LALR parser can wait."""
    opener = 2 if words[0].kind == "async" else 1
    if [word.kind for word in words[opener - 1 : opener + 1]] != ["with", "("]:
        return words
    depth, names_a_value = 0, False
    for at, word in enumerate(words[opener:-1], opener):
        depth += (word.kind in CLOSER_OF) - (word.kind in CLOSERS)
        names_a_value |= word.kind == "as"
        if not depth:
            if names_a_value and words[at + 1].kind == ":":
                return words[:opener] + words[opener + 1 : at - (words[at - 1].kind == ",")] + words[at + 1 :]
            break
    return words
