"""A format code, read into sections of tokens."""

import operator
import re
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from exprlang._core.errors.faults import VALUE, Fault
from exprlang._core.errors.quoting import quoted


class Kind(Enum):
    LITERAL = auto()
    DIGIT = auto()
    POINT = auto()
    COMMA = auto()
    PERCENT = auto()
    EXPONENT = auto()
    SLASH = auto()
    GENERAL = auto()
    TEXT = auto()
    CLOCK = auto()
    """A part of a date or a time of day."""
    ELAPSED = auto()
    MERIDIEM = auto()


class Token(NamedTuple):
    kind: Kind
    text: str


@dataclass(frozen=True, slots=True)
class Condition:
    comparison: str
    bound: float

    def holds(self, number: float) -> bool:
        return _COMPARISONS[self.comparison](number, self.bound)

    @property
    def only_negative(self) -> bool:
        return self.comparison in ("<", "<=", "=") and self.bound <= 0 and not self.holds(0)

    @property
    def every_positive(self) -> bool:
        return self.comparison in (">", ">=") and self.bound <= 0


@dataclass(slots=True)
class Section:
    tokens: list[Token]
    condition: Condition | None = None

    def has(self, *kinds: Kind) -> bool:
        return any(token.kind in kinds for token in self.tokens)


_COMPARISONS: dict[str, Callable[[float, float], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    "=": operator.eq,
    "<>": operator.ne,
    ">=": operator.ge,
    ">": operator.gt,
}
_TOKEN = re.compile(
    r"""(?P<separator>;) | "(?P<quoted>[^"]*)"? | \\(?P<escaped>.) | _(?P<space>.) | \*(?P<fill>.)
    | \[(?P<ELAPSED>h+|m+|s+)\] | \[(?P<bracket>[^\]]*)\]
    | (?P<DIGIT>[0\#?]) | (?P<POINT>\.) | (?P<COMMA>,) | (?P<PERCENT>%) | (?P<SLASH>/) | (?P<TEXT>@)
    | (?P<GENERAL>general) | (?P<EXPONENT>e[-+]) | (?P<MERIDIEM>am/pm|a/p) | (?P<calendar>b[12])
    | (?P<CLOCK>y+|m+|d+|h+|s+|e+|b+|g+|a{3,}) | (?P<stray>[\[\\_*n]) | (?P<LITERAL>.)""",
    re.VERBOSE | re.IGNORECASE | re.DOTALL | re.ASCII,
)
_CONDITION = re.compile(r" *(<>|[<>]=?|=) *([-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?) *", re.IGNORECASE | re.ASCII)
_WITHOUT_EFFECT = re.compile(
    r"black|blue|cyan|green|magenta|red|white|yellow|color *(?:[1-9]|[1-4]\d|5[0-6])|dbnum[1-4]", re.IGNORECASE
)
_LONG_DATE, _LONG_TIME = "dddd, mmmm d, yyyy", "h:mm:ss AM/PM"
_SYSTEM_FORMATS = {"$-f800": _LONG_DATE, "$-x-sysdate": _LONG_DATE, "$-f400": _LONG_TIME, "$-x-systime": _LONG_TIME}


def invalid(problem: str) -> Fault:
    return Fault(VALUE, f"the format {problem}", r'to show a character as it is, put \ before it: "0 \m"')


def read_sections(code: str) -> list[Section]:
    sections = [Section([])]
    replaced = False  # A system format stands for its whole section.
    for found in _TOKEN.finditer(code):
        name = found.lastgroup or ""
        text, section = found[name], sections[-1]
        if name == "separator":
            sections.append(Section([]))
            replaced = False
        elif replaced or name in ("fill", "calendar"):
            continue
        elif name == "stray":
            raise invalid(f"has a stray {quoted(text)} at character {found.start() + 1}")
        elif name == "bracket" and text.lower() in _SYSTEM_FORMATS:
            section.tokens = read_sections(_SYSTEM_FORMATS[text.lower()])[0].tokens
            replaced = True
        elif name == "bracket":
            _read_bracket(text, section)
        else:
            section.tokens.append(Token(Kind.__members__.get(name, Kind.LITERAL), " " if name == "space" else text))
    return sections


def _read_bracket(text: str, section: Section) -> None:
    if text.startswith("$"):
        section.tokens.append(Token(Kind.LITERAL, text[1:].partition("-")[0]))
    elif found := _CONDITION.fullmatch(text):
        if section.condition:
            raise invalid("has two conditions in one section")
        section.condition = Condition(found[1], float(found[2]))
    elif not _WITHOUT_EFFECT.fullmatch(text):
        raise invalid(f"has {quoted(text)} in brackets, which is no colour, condition or currency")
