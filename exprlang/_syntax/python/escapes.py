"""Backslash escapes in Python text. The `unicode_escape` codec would garble whatever is not Latin-1."""

import re
import unicodedata

from exprlang._core.errors import InvalidFormula
from exprlang._core.errors.quoting import shorten

_LINE_END = re.compile(r"\r\n?")
_ESCAPE = re.compile(r"\\(x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|N\{[^}]*\}|[0-7]{1,3}|.)", re.DOTALL)
_SINGLE = dict(zip("abfnrtv\\'\"", "\a\b\f\n\r\t\v\\'\"", strict=True)) | {"\n": ""}


def unescape(text: str, *, raw: bool) -> str:
    """The value of the text between a literal's quotes."""
    text = _LINE_END.sub("\n", text)
    return text if raw else _ESCAPE.sub(_character, text)


def _character(escape: re.Match[str]) -> str:
    kind, rest = escape[1][0], escape[1][1:]
    try:
        if kind in "xuU":
            return chr(int(rest, 16))
        if kind == "N":
            return chr(ord(unicodedata.lookup(rest[1:-1])))  # `ord` refuses a named sequence, as Python does.
    except (KeyError, TypeError, ValueError, OverflowError):
        hint = 'for a plain backslash, double it or put r before the quote: r"C:\\Users"'
        raise InvalidFormula(f"`{shorten(escape[0])}` is not a valid escape", hint=hint) from None
    return chr(int(escape[1], 8)) if kind in "01234567" else _SINGLE.get(kind, escape[0])
