"""Spreadsheet text to tokens.

Besides operators there are NAME, NUMBER, ERROR and ARRAY; and, decoded, STRING, FIELD for `{a.b}`, COLUMN for a table's
`[@a]`, and OPTIONAL for a LAMBDA's `[a]`.
"""

import re
from collections.abc import Iterator

from exprlang._core.errors import InvalidFormula
from exprlang._core.errors.faults import CODES
from exprlang._core.errors.quoting import shorten
from exprlang._core.limits import Limits, exceeded
from exprlang._syntax.tokens import Token

_NUMBER = r"(?:[0-9]++(?:\.[0-9]*+)?|\.[0-9]++)(?:[eE][-+]?[0-9]++)?"
_DOUBLE_QUOTED = r'"(?:[^"]++|"")*+"|[“„”][^“”"]*+[“”"]'
_STRING = rf"{_DOUBLE_QUOTED}|'(?:[^']++|'')*+'|[‘’][^‘’']*+[‘’']"
_HEADING = r"(?:[^][']++|'[][#'@]|')++"
_ERROR = "(?ai:" + "|".join(map(re.escape, CODES)) + ")"
_LITERAL = rf"[-+]?{_NUMBER}|{_STRING}|{_ERROR}|(?ai:TRUE|FALSE)"
_CELL = r"\$?[A-Za-z]{1,3}\$?[0-9]++"
_NAME = r"[^\W\d](?:[\w.]|[^\x00-\x7f\s\u2000-\u2bff\xa1-\xbf×÷])*+"

ARRAY_PART = re.compile(rf"{_LITERAL}|[,;]")
_PLAIN_NAME = re.compile(_NAME)
_ESCAPED = re.compile(r"'([][#'@])")
_ESCAPED_QUOTE = re.compile(r"""\\(["'])(?!\s*+[&,;)=<>])""")
"""Before an operator, it is rather the end of a text such as "C:\\"."""
_SYNONYMS = {";": ",", "==": "=", "!=": "<>"}

_TOKEN = re.compile(
    rf"""[\s\u200b\ufeff]*+(?:
        (?P<range>(?:{_CELL}|\$?[A-Za-z]{{1,3}}|\$?[0-9]++)\ *:\ *\$?\w[\w$]*+
            |(?:'[^'\n]{{1,40}}'|\w{{1,40}})!\$?\w[\w$:]*+|\$[A-Za-z]{{1,3}}\$?[0-9]++|[A-Za-z]{{1,3}}\$[0-9]++)
      | (?P<NUMBER>{_NUMBER})
      | (?P<STRING>{_STRING})
      | (?P<COLUMN>(?:{_NAME})?\[\s*+(?:@|(?i:\[\#This\ Row\])\s*+[,;])\s*+
            (?:\[(?P<enclosed>{_HEADING})\]\s*+|(?P<heading>{_HEADING}))\])
      | (?P<NAME>{_NAME})
      | (?P<ERROR>{_ERROR})
      | (?P<ARRAY>\{{\s*+(?:{_LITERAL})\s*+(?:[,;]\s*+(?:{_LITERAL})\s*+)*+\}})
      | (?P<FIELD>\{{[^{{}}]*+\}})
      | (?P<slip>[=!]==+|&&|\|\||\*\*|//|=>|=<|><|\[[^\[\]]{{1,100}}\])
      | (?P<operator>==|!=|<>|<=|>=|[-+*/^%&=<>(),;])
      | (?P<end>\Z)
      | (?P<stray>.)
    )""",
    re.VERBOSE | re.DOTALL,
)
_INSTEAD = {
    "===": "=",
    "!==": "<>",
    "><": "<>",
    "≠": "<>",
    "=>": ">=",
    "≥": ">=",
    "=<": "<=",
    "≤": "<=",
    "**": "^",
    "×": "*",
    "÷": "/",
    "−": "-",
    "–": "-",
    "&&": "AND(a, b)",
    "||": "OR(a, b), or & to join text",
    "!": "NOT(a)",
    "?": "IF(test, then, otherwise)",
    "`": '"text"',
    "|": "OR(a, b)",
    "//": "QUOTIENT(a, b)",
    "#": "a date as DATE(2026, 1, 31), and a field's name that holds it in braces",
    "@": "a field's name without it",
    ":": "a time as TIME(9, 30, 0), and several values with commas: SUM(a, b)",
    "\\": "/",
}
_STRAY_HINT = "remove it; or put it inside the quotes of a text, or the braces of a field's name"
_UNCLOSED = dict.fromkeys('"“”', ("text", '"')) | dict.fromkeys("'‘’", ("text", "'")) | {"{": ("`{`", "}")}


def tokenize(source: str, start: int, limits: Limits) -> Iterator[Token]:
    """Either `,` or `;` separates arguments, and both have the kind ","."""
    opened: list[tuple[int, str]] = []  # Each with the text before it.
    separator, before = None, ""
    for found in _TOKEN.finditer(source, start):
        kind = found.lastgroup or "stray"
        text, stretch = found[kind], found.span(kind)
        if kind == "end":
            break
        if kind == "slip" and before in "(,;" and opened and is_lambda(opened[-1][1]):
            kind = "OPTIONAL" if text[0] == "[" else kind
        if kind == "stray" and text in "\\\"'" and (escape := _ESCAPED_QUOTE.search(source, start)):
            hint = f"write a quote inside text twice: {escape[1] * 2}"
            raise InvalidFormula("a backslash does not escape a quote here", hint=hint)._at(source, *escape.span())
        if kind in ("range", "slip", "stray"):
            raise mistake(kind, text)._at(source, *stretch)
        if text == "(":
            opened.append((stretch[0], before))
            if len(opened) > limits.depth:
                raise exceeded(limits, "depth")._at(source, *stretch)
        elif text == ")":
            if not opened:
                raise InvalidFormula("this `)` closes nothing", hint="remove it, or add its `(`")._at(source, *stretch)
            opened.pop()
        elif text in (",", ";") and text != (separator := separator or text):
            hint = "use one of them throughout, and a point in numbers: 1.5"
            raise InvalidFormula("both `,` and `;` separate arguments here", hint=hint)._at(source, *stretch)
        yield Token(_SYNONYMS.get(text, text) if kind == "operator" else kind, _value(kind, text, found), *stretch)
        before = text
    if opened:
        raise InvalidFormula("this `(` is never closed", hint="add a `)`")._at(source, opened[-1][0], opened[-1][0] + 1)


def first_stray(source: str, start: int) -> int:
    """Where the tokens stop: at the end, or at a character that starts none, such as a lone `}`."""
    last = next(found for found in _TOKEN.finditer(source, start) if found.lastgroup in ("stray", "end"))
    return last.start(last.lastgroup or 0)


def _value(kind: str, text: str, found: re.Match[str]) -> str:
    if kind == "COLUMN":
        return _ESCAPED.sub(r"\1", found["enclosed"] or found["heading"].rstrip()).replace("\xa0", " ")
    if kind in ("FIELD", "OPTIONAL"):
        return text[1:-1].strip().replace("\xa0", " ")
    return unquote(text) if kind == "STRING" else _SYNONYMS[text] if text in ("==", "!=") else text


def unquote(literal: str) -> str:
    quote = "'" if literal[0] in "'‘’" else '"'
    return literal[1:-1].replace(quote * 2, quote)


def is_plain_name(text: str) -> bool:
    return "." not in text and _PLAIN_NAME.fullmatch(text) is not None


def has_single_quotes(array: str) -> bool:
    return any(part[0] in "'‘’" for part in ARRAY_PART.findall(array))


def is_lambda(written: str) -> bool:
    return function_name(written) == "LAMBDA"


def function_name(written: str) -> str:
    return written.upper().removeprefix("_XLFN.").removeprefix("_XLWS.").removeprefix("_XLETA.")


def mistake(kind: str, text: str) -> InvalidFormula:
    if kind == "range":
        advice = "use fields instead: a field that holds a list acts as a range, as in SUM(Amounts)"
        return InvalidFormula(f"there are no cells here for `{shorten(text)}` to refer to", hint=advice)
    if text in _UNCLOSED:
        what, closer = _UNCLOSED[text]
        return InvalidFormula(f"this {what} is never closed", hint=f"end it with {closer}")
    instead = _INSTEAD.get(text)
    if len(text) > 1 and text[0] == "[":
        inner = shorten(text[1:-1])
        instead = f"{{{inner}}}"
        if inner[0] in "\"'" or inner.isdecimal():
            instead = "a key or a position as a path: {field." + inner.strip("\"'") + "}"
        elif "," in inner:
            instead = f"an array in braces: {{{inner}}}"
    hint = f"write {instead}" if instead else "write amounts without a currency sign" if text in "$€£¥" else _STRAY_HINT
    return InvalidFormula(f"`{shorten(text)}` has no meaning in a spreadsheet formula", hint=hint)
