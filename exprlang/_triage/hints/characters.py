"""Characters that Python has no use for, and what the author probably meant by them."""

import re
import unicodedata

from exprlang._core.tree import Between
from exprlang._syntax.tokens import Token
from exprlang._triage.text import Text

_NOT_TEXT = re.compile("[\0\ud800-\udfff]")
_LOOK_ALIKES = {"×": "*", "·": "*", "÷": "/", "−": "-", "–": "-", "—": "-", "≤": "<=", "≥": ">=", "≠": "!="}
_POWERS = {"²": "** 2", "³": "** 3"}
_CURLY_QUOTES = "“”„‟‘’‚‛«»´"


def check_encodable(text: Text) -> None:
    """These are refused even inside quotes and comments."""
    if found := _NOT_TEXT.search(text.source):
        code = ord(found[0])
        hint = f"remove it, or write \\u{code:04x} inside quotes"
        raise text.mistake(Between(*found.span()), f"a formula cannot hold the character U+{code:04X}", hint)


def check_strays(text: Text, tokens: list[Token]) -> None:
    if stray := next((token for token in tokens if token.kind == "STRAY"), None):
        char = stray.value
        shown = (
            f"`{char}`" if char.isprintable() else f"{unicodedata.name(char, 'character').lower()} (U+{ord(char):04X})"
        )
        shown = "a backtick" if char == "`" else shown
        what = shown if char.isprintable() else f"this invisible {shown}"
        raise text.mistake(stray, f"{what} has no meaning here", _hint(char, text.source[stray.end :]))


def _hint(char: str, rest: str) -> str | None:
    if char in _CURLY_QUOTES:
        return "use straight quotes: \" or '"
    if char.isspace():
        return "replace it with an ordinary space"
    if not char.isprintable():
        return "delete it"
    plain = _LOOK_ALIKES.get(char) or _POWERS.get(char) or unicodedata.normalize("NFKC", char)
    if plain != char and plain.isascii():
        return f"write `{plain}`"
    if unicodedata.category(char) == "Sc":
        return "write a field's name without it" if rest[:1].isalpha() else "write amounts without a currency sign"
    if char == "?" and rest.startswith("?"):
        return "for the first value that is not None, write coalesce(a, b)"
    if char == "?" and rest.startswith("."):
        return 'for a key that may be missing, write get(value, "key")'
    if char == "`" and "${" in rest:
        return 'to put values into text, write f"Dear {name}"'
    return {
        "?": "write `a if condition else b`",
        "!": "write `not`",
        "`": 'put text in quotes, "like this", and read a field with field("its name")',
        "\\": "to divide, write `/`; to continue a line, make `\\` its very last character",
    }.get(char)
