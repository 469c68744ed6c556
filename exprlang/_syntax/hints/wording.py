"""How each syntax writes things in a message."""

from decimal import Decimal
from types import NoneType

from exprlang._core.errors.quoting import reference
from exprlang._core.syntax import Syntax

OTHER_LANGUAGES = {"true": "True", "false": "False", "null": "None", "none": "None", "nil": "None", "undefined": "None"}
SHEET_BLANK_HINT = 'to test for a blank, write ISBLANK(x); for an empty result, write ""'
_CALLS = ("pi", "today", "now")


def sheet_text(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def sheet_reference(name: str) -> str:
    if name.isidentifier() and name.upper() not in ("TRUE", "FALSE"):
        return name
    # Braces lose outer spaces, and around a constant they make an array.
    if name[:1].isalpha() and name == name.strip() and not name.isidentifier() and set(name).isdisjoint("{}\xa0"):
        return f"{{{name}}}"
    return f"FIELD({sheet_text(name)})"


PYTHON = Syntax(
    name="python",
    has_faults=False,
    sign="",
    language="Python",
    blank="None",
    word=str,
    text=repr,
    reference=reference,
    not_fields={name: f"write `{word}`" for name, word in OTHER_LANGUAGES.items()}
    | {name: f"write `{name}()`" for name in _CALLS},
    remedies={
        NoneType: "give a blank a value: coalesce(x, default)",
        str: "make it text: str(x), or an f-string",
        int: "round it: round(x)",
        float: "convert it: float(x)",
        Decimal: "convert it: decimal(x)",
    },
)
SHEET = Syntax(
    name="sheet",
    has_faults=True,
    sign="=",
    language="a spreadsheet formula",
    blank="blank",
    word=str.upper,
    text=sheet_text,
    reference=sheet_reference,
    not_fields={name: SHEET_BLANK_HINT for name, word in OTHER_LANGUAGES.items() if word == "None"}
    | {name: f"write `{name.upper()}()`" for name in _CALLS},
    remedies={
        NoneType: 'give a blank a value: IF(ISBLANK(x), 0, x), or x&""',
        str: 'make it text: x&"", or TEXT(x, "0.00")',
        int: "round it: ROUND(x, 0)",
    },
)
SYNTAXES = {each.name: each for each in (PYTHON, SHEET)}
