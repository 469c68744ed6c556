"""Unfinished text as pieces and brackets. The real lexers stop at the first mistake; this takes anything."""

import keyword
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from exprlang._analysis.context import Context
from exprlang._core.limits import Limits
from exprlang._core.syntax import Syntax
from exprlang._syntax.hints.wording import SHEET
from exprlang._syntax.tokens import after_sign

TOP = -1
"""Stands for the bracket around the whole text."""
OPENER_OF = {")": "(", "]": "[", "}": "{"}

_OPENERS = frozenset(OPENER_OF.values())
_UNCLOSED_BRACKETS_FORGIVEN = 4
_DEEPEST_TEMPLATE = 16
_KEYWORDS = frozenset(keyword.kwlist)
_STRING_PREFIXES = frozenset({"r", "u", "b", "f", "br", "rb", "fr", "rf"})
_LETTER = r"(?:\w|[^\x00-\x7f\s\u2000-\u2bff\xa1-\xbf×÷])"
_NUMBER = r"(?P<number>\.?[0-9][\w.]*+)"
_WORD = re.compile(rf"{_LETTER}*+")
_QUOTE = re.compile("'''|\"\"\"|'|\"")
_PYTHON = re.compile(
    rf"""[^\S\n]*+(?:(?P<comment>\#[^\r\n]*+)|{_NUMBER}|(?P<name>{_LETTER}++)|(?P<quote>(?=['"]))
    |(?P<joint>\\\r?\n)|(?P<operator>[-+*/%<>=!:]=|.)|(?P<end>\Z))""",
    re.VERBOSE | re.DOTALL,
)
_SHEET = re.compile(
    rf"""[\s\u200b\ufeff]*+(?:{_NUMBER}|(?P<error>\#[\w/]*+[!?]?)|(?P<name>{_LETTER}(?:{_LETTER}|\.)*+)
    |(?P<string>"(?:[^"]++|"")*+|[“„”][^“”"]*+|'(?:[^']++|'')*+)|(?P<braces>\{{[^{{}}]*+)
    |(?P<column>(?P<at>\[@\[?)(?:[^][']++|'[][\#'@]?)*+)|(?P<operator>[=!]=|<>|<=|>=|.)|(?P<end>\Z))""",
    re.VERBOSE | re.DOTALL,
)
_BODIES = {quote: re.compile(rf"(?:[^\\\n{quote}]++|\\.?)*+", re.DOTALL) for quote in "'\""} | {
    quote * 3: re.compile(rf"(?:[^\\{quote}]++|\\.?|{quote}(?!{quote * 2}))*+", re.DOTALL) for quote in "'\""
}
_TEMPLATE_TEXT = re.compile(r"""(?:[^\\{}'"]++|\\N\{[\w -]*+\}|\\[^{}]?)*+""")
# In `a["| + b["c"]`, the next quote opens another string and does not close the one being typed.
_AFTER_STRING = re.compile(r"\s*+(?:[\])},;:&=<>!+*%.#\[]|(?:and|or|if|else|for|in|not|is)\b|\Z)|[ \t]*+[\r\n]")


class Piece(NamedTuple):
    kind: str
    """The text itself for a keyword or an operator. An f-string counts as a pair of round brackets."""
    text: str
    """For a string or a sheet's braces, what is inside."""
    start: int
    end: int
    opening: str = ""
    """The quote or brace that comes before `text`."""
    inside: int = 0
    """Where `text` starts, if there is an `opening`."""


@dataclass(slots=True)
class _Template:
    quote: str
    brackets: int | None = None
    """How many are open inside a placeholder. None in the text between placeholders."""
    is_spec: bool = False


class Draft:
    """`here` is the place of the piece under the cursor: an empty name between pieces, and None where nothing fits."""

    def __init__(self, source: str, offset: int, syntax: Syntax) -> None:
        self.source, self.offset = source, offset
        self.pieces: list[Piece] = []
        self.here: int | None = None
        self.parents: list[int] = []
        """For each piece, the bracket that it is in. A closing bracket has the one that it closes."""
        self.children: defaultdict[int, list[int]] = defaultdict(list)
        """For each opening bracket, the pieces directly in it."""
        self.ends: dict[int, int] = {}
        """For each opening bracket, the one that closes it."""
        self._take(self._sheet() if syntax is SHEET else self._python())
        self._nest()

    def kind(self, place: int) -> str:
        return self.pieces[place].kind if 0 <= place < len(self.pieces) else ""

    def name(self, place: int) -> str:
        return self.pieces[place].text if self.kind(place) == "name" else ""

    def around(self, place: int) -> list[int]:
        """The brackets around a piece, innermost first, down to `TOP`."""
        found = []
        while place != TOP:
            found.append(place := self.parents[place])
        return found

    def split(self, bracket: int, *separators: str) -> list[list[int]]:
        parts: list[list[int]] = [[]]
        for place in self.children[bracket]:
            if self.pieces[place].kind in separators:
                parts.append([])
            else:
                parts[-1].append(place)
        return parts

    def text(self, places: list[int]) -> str:
        """From the first to the last, with all that a last bracket holds."""
        if not places:
            return ""
        return self.source[self.pieces[places[0]].start : self.pieces[self.ends.get(places[-1], places[-1])].end]

    def _take(self, pieces: Iterator[Piece]) -> None:
        offset, is_placed, depth = self.offset, False, 0
        for piece in pieces:
            if not is_placed and piece.end >= offset:
                is_word = piece.kind == "name" or piece.kind in _KEYWORDS
                is_placed = True
                if is_word and piece.start <= offset:
                    self.here, piece = len(self.pieces), piece._replace(kind="name")
                elif piece.opening and piece.inside <= offset <= piece.inside + len(piece.text):
                    self.here = len(self.pieces)
                elif piece.start >= offset and piece.kind != "text":
                    self._place_between()
                elif piece.end == offset and piece.kind not in ("text", "comment", "number", "error", "string"):
                    is_placed = False
            depth = max(0, depth + (piece.kind in _OPENERS) - (piece.kind in OPENER_OF))
            if piece.kind not in ("comment", "joint") and not (depth and piece.kind == "\n"):
                self.pieces.append(piece)
        if not is_placed:
            self._place_between()

    def _place_between(self) -> None:
        self.here = len(self.pieces)
        self.pieces.append(Piece("name", "", self.offset, self.offset))

    def _nest(self) -> None:
        opened = [TOP]
        for place, piece in enumerate(self.pieces):
            if wanted := OPENER_OF.get(piece.kind):
                nearest = reversed(opened[-_UNCLOSED_BRACKETS_FORGIVEN:])
                if (partner := next((each for each in nearest if self.kind(each) == wanted), None)) is not None:
                    while opened.pop() != partner:
                        pass
                    self.parents.append(partner)
                    self.ends[partner] = place
                    continue
            self.parents.append(opened[-1])
            self.children[opened[-1]].append(place)
            if piece.kind in _OPENERS:
                opened.append(place)

    def _enclosed(self, kind: str, start: int, opening: str, inside: int, stop: int, closing: str) -> Piece:
        """A string or braces that run up to `stop`, where `closing` stands unless it is empty."""
        if inside <= self.offset <= stop:
            is_closed = closing and (kind != "string" or _AFTER_STRING.match(self.source, stop + len(closing)))
            if not is_closed:
                stop, closing = _end(_WORD, self.source, self.offset), ""
        return Piece(kind, self.source[inside:stop], start, stop + len(closing), opening, inside)

    def _sheet(self) -> Iterator[Piece]:
        source = self.source
        position = after_sign(source)
        while (found := _SHEET.match(source, position)) and (kind := found.lastgroup or "end") != "end":
            text, (start, end) = found[kind], found.span(kind)
            if kind in ("string", "braces"):
                closing = source[end : end + 1].replace("{", "")
                piece = self._enclosed(kind, start, text[0], start + 1, end, closing)
            elif kind == "column":
                closing = "]" * found["at"].count("[")
                closing = closing if source.startswith(closing, end) else "]" * source.startswith("]", end)
                piece = self._enclosed(kind, start, found["at"], found.end("at"), end, closing)
            else:
                piece = Piece(text if kind == "operator" else kind, text, start, end)
            yield piece
            position = piece.end

    def _python(self) -> Iterator[Piece]:
        position, templates = 0, list[_Template]()
        while True:
            if templates and templates[-1].brackets is None:
                text, piece = self._template_text(position, templates)
                yield text
            else:
                piece = self._code(position, templates)
            if piece is None:
                return
            yield piece
            position = piece.end

    def _code(self, position: int, templates: list[_Template]) -> Piece | None:
        found = _PYTHON.match(self.source, position)
        if not found or (kind := found.lastgroup or "end") == "end":
            return None
        text, (start, end) = found[kind], found.span(kind)
        is_prefix = text.lower() in _STRING_PREFIXES and not (templates and end == self.offset)
        if (kind == "quote" or is_prefix) and (quote := _QUOTE.match(self.source, end)):
            return self._string(text, start, quote[0], templates)
        if templates and kind == "operator":
            template = templates[-1]
            if not template.brackets and text in (":", ":="):
                template.brackets, template.is_spec = None, True
                return Piece("spec", ":", start, start + 1)
            if not template.brackets and text == "}":
                templates.pop()
            else:
                template.brackets = max(0, (template.brackets or 0) + (text in "([{") - (text in OPENER_OF))
        return Piece(text if kind == "operator" or text in _KEYWORDS else kind, text, start, end)

    def _string(self, prefix: str, start: int, quote: str, templates: list[_Template]) -> Piece:
        source, inside = self.source, start + len(prefix) + len(quote)
        if templates and quote == templates[-1].quote and start >= self.offset:
            return _close(templates, start, inside)  # The placeholder being typed has no `}` yet.
        if "f" in prefix.lower() and len(templates) < _DEEPEST_TEMPLATE:
            templates.append(_Template(quote))
            return Piece("(", quote, start, inside)
        stop = _end(_BODIES[quote], source, inside)
        return self._enclosed("string", start, quote, inside, stop, quote * source.startswith(quote, stop))

    def _template_text(self, start: int, templates: list[_Template]) -> tuple[Piece, Piece | None]:
        """The plain text of an f-string or a format spec, and the brace or quote that ends it."""
        source, template, at = self.source, templates[-1], start
        while (at := _end(_TEMPLATE_TEXT, source, at)) < len(source):
            text, char = Piece("text", "", start, at), source[at]
            if source.startswith(template.quote, at):
                return text, _close(templates, at, at + len(template.quote))
            if char == "}" and template.is_spec:
                templates.pop()
                return text, Piece("}", "}", at, at + 1)
            if char == "{" and (template.is_spec or not source.startswith("{{", at)):
                templates.append(_Template(template.quote, brackets=0))
                return text, Piece("{", "{", at, at + 1)
            at += 1 + (char == "{")
        return Piece("text", "", start, at), None


def draft_at(context: Context, limits: Limits, offset: int) -> Draft | None:
    """None where there is no formula to help with."""
    source = context.source
    if not isinstance(offset, int) or isinstance(offset, bool):
        raise TypeError(f"offset must be an int, not {type(offset).__name__}")
    if not 0 <= offset <= len(source):
        raise ValueError(f"offset must be from 0 to {len(source):,}, the length of the text, not {offset:,}")
    if offset < after_sign(source) or len(source) > limits.source_bytes:
        return None
    return Draft(source, offset, context.syntax)


def _close(templates: list[_Template], start: int, end: int) -> Piece:
    """Ends the innermost f-string, with any placeholders that are still open in it."""
    while (template := templates.pop()).is_spec or template.brackets is not None:
        pass
    return Piece(")", template.quote, start, end)


def _end(pattern: re.Pattern[str], source: str, start: int) -> int:
    found = pattern.match(source, start)
    return found.end() if found else start
