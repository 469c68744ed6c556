"""Python text to tokens, as the running CPython would split it.

Besides keywords and operators there are NAME, NUMBER, IMAGINARY, STRING (decoded), BYTES, NEWLINE (its value is the
next line's indentation; there is none before the first token or after the last) and STRAY, a character that Python
has no use for. An f-string is

    FSTRING_START (FSTRING_TEXT | field)* FSTRING_END
    field: "{" tokens ECHO? CONVERSION? (SPEC (FSTRING_TEXT | field)*)? "}"
"""

import keyword
import re
import sys
import unicodedata
from collections.abc import Iterator

from exprlang._core.errors import InvalidFormula
from exprlang._core.limits import Limits, exceeded
from exprlang._syntax.hints import other_tools
from exprlang._syntax.hints.wording import PYTHON
from exprlang._syntax.python.escapes import unescape
from exprlang._syntax.tokens import Token

_KEYWORDS = frozenset(keyword.kwlist)
_FSTRINGS_NEST_FREELY = sys.version_info >= (3, 12)
_DEEPEST_SPEC = 2 if _FSTRINGS_NEST_FREELY else 1

_DIGITS = r"[0-9](?:_?[0-9])*+"
_TOKEN = re.compile(
    rf"""(?:[ \t\f]|\\(?:\r\n?|\n)|\#[^\r\n]*+)*+(?:
        (?P<quote>(?i:[fb]r|r[fb]|[rubf])?(?:'''|\"\"\"|'|"))
      | (?P<name>(?:[A-Za-z_]|[^\0-\x7f])(?:[A-Za-z0-9_]++|[^\0-\x7f])*+)
      | (?P<number>0[xX](?:_?[0-9a-fA-F])++|0[oO](?:_?[0-7])++|0[bB](?:_?[01])++
            |(?:{_DIGITS}(?:\.(?:{_DIGITS})?)?|\.{_DIGITS})(?:[eE][-+]?{_DIGITS})?[jJ]?)
      | (?P<operator>\.\.\.|->|(?:\*\*|//|<<|>>|[-+*/%&|^@<>=:])=?|!=|[~.,;()\[\]{{}}])
      | (?P<newline>(?:\r\n?|\n)(?P<indent>[ \t\f]*+))
      | (?P<end>\Z)
      | (?P<stray>.)
    )""",
    re.VERBOSE | re.DOTALL,
)
# CPython lets other keywords touch a number, and takes `0o` for the start of an octal one.
_JOINED_TO_NUMBER = re.compile(r"(?:as|async|from|(?<=\b0)(?<![.]0)(?<![eE][-+]0)or)\b")
_CONVERSION = re.compile(r"!([rsa])\s*(?=[:}])" if _FSTRINGS_NEST_FREELY else r"!([rsa])(?=[:}])")
_SHORT_HEX_ESCAPE = re.compile(r"\\x(?![0-9a-fA-F]{2})")
_ECHO = re.compile(r"=(?:\s|#[^\r\n]*+)*+" if _FSTRINGS_NEST_FREELY else r"=\s*", re.ASCII)
_QUOTED_OR_COMMENT = re.compile(r"""(?P<quoted>"(?:[^"\\]|\\.)*+"?|'(?:[^'\\]|\\.)*+'?)|#[^\r\n]*""", re.DOTALL)
_PIECE = re.compile(r"\\N\{[^{}'\"\r\n]*\}|\\(?:\r\n|[^{}])?|[^\\{}'\"\r\n]+|.", re.DOTALL)


def tokenize(source: str, limits: Limits) -> Iterator[Token]:
    """Lazily, so that the first mistake is the one reported."""
    return _Lexer(source, limits).program()


class _Lexer:
    def __init__(self, source: str, limits: Limits) -> None:
        self._source = source
        self._limits = limits
        self._position = 0
        self._depth = 0
        self._cut_until = 0
        """The end of what looked like one name, but has characters that no name may hold."""

    def program(self) -> Iterator[Token]:
        started, line_break = False, None
        while (found := self._scan()).lastgroup != "end":
            if found.lastgroup != "newline":
                if line_break:
                    yield line_break
                started, line_break = True, None
                yield from self._tokens(found)
            elif started and not self._depth:
                start = line_break.start if line_break else found.start("newline")
                line_break = Token("NEWLINE", found["indent"], start, found.end())

    def _scan(self) -> re.Match[str]:
        end = self._past_next_stray() if self._position < self._cut_until else len(self._source)
        found = _TOKEN.match(self._source, self._position, end)
        assert found, "the pattern's last branches take anything"
        self._position = found.end()
        return found

    def _past_next_stray(self) -> int:
        """Or else each of many such characters would scan all that follow it."""
        source, start = self._source, self._position
        if not source[start].isascii() and not source[start].isidentifier():
            return start + 1
        strays = (at + 1 for at in range(start, self._cut_until) if not f"_{source[at]}".isidentifier())
        return next(strays, len(source))

    def _tokens(self, found: re.Match[str]) -> Iterator[Token]:
        group = found.lastgroup or "stray"
        text, (start, end) = found[group], found.span(group)
        if group == "operator":
            if text in "([{":
                self._descend(start)
            elif text in ")]}":
                self._depth = max(0, self._depth - 1)
            yield Token(text, text, start, end)
        elif group == "name":
            yield self._name(text, start)
        elif group == "number":
            if text[0] == "0" and text.replace("_", "").isdigit() and (digits := text.lstrip("0_")):
                if day := other_tools.date_around(self._source, start, PYTHON):
                    raise self._mistake(day.message, day.start, day.end, day.hint)
                raise self._mistake("a whole number cannot start with 0", start, end, f'write {digits}, or "{text}"')
            if joined := _JOINED_TO_NUMBER.match(self._source, end):
                raise self._mistake(f"a space is missing before `{joined[0]}`", start, joined.end(), None)
            yield Token("IMAGINARY" if text[-1] in "jJ" else "NUMBER", text, start, end)
        elif group == "quote":
            yield from self._string(text, start)
        else:
            yield Token("STRAY", text, start, end)

    def _descend(self, start: int) -> None:
        self._depth += 1
        if self._depth > self._limits.depth:
            raise exceeded(self._limits, "depth")._at(self._source, start, start + 1)

    def _name(self, text: str, start: int) -> Token:
        if not text.isidentifier():
            # Stop at the first character that no name may hold, such as a curly quote.
            valid = text[0].isidentifier() and next(i for i, char in enumerate(text) if not f"_{char}".isidentifier())
            text, self._cut_until = text[: valid or 1], max(self._cut_until, start + len(text))
            self._position = start + len(text)
            if not valid:
                return Token("STRAY", text, start, self._position)
        kind = text if text in _KEYWORDS else "NAME"
        return Token(kind, text if text.isascii() else unicodedata.normalize("NFKC", text), start, self._position)

    def _string(self, opening: str, start: int) -> Iterator[Token]:
        quote = opening.lstrip("rRbBuUfF")
        prefix = opening.removesuffix(quote).lower()
        if "f" in prefix:
            yield Token("FSTRING_START", opening, start, self._position)
            yield from self._template(quote, "r" in prefix, start, specs=0)
            yield Token("FSTRING_END", quote, self._position, self._position + len(quote))
            self._position += len(quote)
            return
        text = self._literal(quote, start, raw="r" in prefix or "b" in prefix, stop_at_braces=False)
        self._position += len(quote)
        if prefix == "b" and _SHORT_HEX_ESCAPE.search(text.replace("\\\\", "  ")):
            raise self._mistake("`\\x` needs two hexadecimal digits", start, self._position, None)
        yield Token("BYTES" if "b" in prefix else "STRING", text, start, self._position)

    def _literal(self, quote: str, opened: int, *, raw: bool, stop_at_braces: bool) -> str:
        """The decoded text up to the closing quote or a brace."""
        source, start = self._source, self._position
        while not source.startswith(quote, self._position):
            piece = _PIECE.match(source, self._position)
            if not piece or (len(quote) == 1 and piece[0] in ("\r", "\n")):
                raise self._mistake("this text is never closed", opened, self._position, f"end it with {quote}")
            if stop_at_braces and piece[0] in ("{", "}"):
                break
            self._position = piece.start() + 2 if raw and piece[0].startswith("\\N") else piece.end()
        try:
            return unescape(source[start : self._position], raw=raw)
        except InvalidFormula as error:
            raise error._at(source, start, self._position) from None

    def _template(self, quote: str, raw: bool, opened: int, *, specs: int) -> Iterator[Token]:
        """The inside of an f-string up to its quote, or of a format spec up to its brace."""
        while True:
            start = self._position
            if text := self._literal(quote, opened, raw=raw, stop_at_braces=True):
                yield Token("FSTRING_TEXT", text, start, self._position)
            at = self._position
            char = self._source[at]
            if char == quote[0] or (specs and char == "}"):
                return
            if not specs and self._source.startswith(char * 2, at):
                self._position += 2
                yield Token("FSTRING_TEXT", char, at, at + 2)
            elif char == "{":
                if specs > _DEEPEST_SPEC:
                    raise self._mistake("this format nests too many `{`", at, at + 1, None)
                yield from self._field(quote, raw, opened, specs)
            else:
                raise self._mistake("this `}` closes nothing", at, at + 1, "write }} for a brace in an f-string")

    def _field(self, quote: str, raw: bool, opened: int, specs: int) -> Iterator[Token]:
        source, brace = self._source, self._position
        self._position += 1
        self._descend(brace)
        yield Token("{", "{", brace, brace + 1)
        yield from self._field_expression(quote, brace)
        if echo := _ECHO.match(source, at := self._position):
            self._position = echo.end()
            shown = _QUOTED_OR_COMMENT.sub(lambda part: part["quoted"] or "", source[brace + 1 : self._position])
            yield Token("ECHO", unescape(shown, raw=True), at, self._position)
        if source.startswith("!", at := self._position):
            if not (conversion := _CONVERSION.match(source, at)):
                raise self._mistake("`!` in an f-string must be `!r`, `!s` or `!a`", at, at + 2, None)
            self._position = conversion.end()
            yield Token("CONVERSION", conversion[1], at, self._position)
        if source.startswith(":", at := self._position):
            self._position += 1
            yield Token("SPEC", ":", at, at + 1)
            yield from self._template(quote, raw, opened, specs=specs + 1)
        if not source.startswith("}", at := self._position):
            raise self._unclosed_field(brace)
        self._position += 1
        self._depth -= 1
        yield Token("}", "}", at, at + 1)

    def _field_expression(self, quote: str, brace: int) -> Iterator[Token]:
        depth = self._depth
        while True:
            found = self._scan()
            group = found.lastgroup or "end"
            if (
                not _FSTRINGS_NEST_FREELY
                and (comment := self._source.find("#", found.start(), found.start(group))) >= 0
            ):
                message = "before Python 3.12, the braces of an f-string cannot hold a comment"
                raise self._mistake(message, comment, comment + 1, None)
            if self._depth == depth and found[group] in ("}", "=", "!", ":", ":="):
                self._position = found.start(group)
                break
            if group == "end" or (self._depth == depth and found[group] in (")", "]")):
                raise self._unclosed_field(brace)
            if group == "quote" and found[group].endswith(quote) and "}" not in self._source[found.end() :]:
                raise self._unclosed_field(brace)
            if group != "newline":
                yield from self._tokens(found)
        text = self._source[brace : self._position]
        banned = (quote, "\\", *("\r\n" if len(quote) == 1 else ""))
        if not _FSTRINGS_NEST_FREELY and any(each in text for each in banned):
            message = "before Python 3.12, the braces of an f-string cannot hold its quote, a backslash or a line break"
            raise self._mistake(message, brace, self._position, """use the other quote inside: f"{order['id']}\"""")

    def _unclosed_field(self, brace: int) -> InvalidFormula:
        return self._mistake("this `{` is never closed", brace, brace + 1, "add }, or write {{ for a plain brace")

    def _mistake(self, message: str, start: int, end: int, hint: str | None) -> InvalidFormula:
        return InvalidFormula(message, hint=hint)._at(self._source, start, end)
