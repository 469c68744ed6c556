"""A field in a message: how each syntax writes its name, and what was meant by a name that is no field."""

import keyword
import unicodedata
from collections.abc import Iterable

from exprlang._core.errors import EvaluationError
from exprlang._core.errors.quoting import Hint, closest, quoted, shorten, spelled_out, when_read

OTHER_LANGUAGES = {"true": "True", "false": "False", "null": "None", "none": "None", "nil": "None", "undefined": "None"}
_PYTHON_NAMES = OTHER_LANGUAGES | {"pi": "pi()", "today": "today()", "now": "now()"}
_SHEET_CALLS = {"pi": "PI()", "today": "TODAY()", "now": "NOW()"}
SHEET_BLANK_HINT = 'to test for a blank, write ISBLANK(x); for an empty result, write ""'


def missing_field(name: str, known: Iterable[object], *, sheet: bool = False) -> EvaluationError:
    hint = _hint(name, known, sheet)
    return EvaluationError(f"the row has no field `{shorten(name)}`", code="missing-field", hint=hint)


def field_hint(name: str, known: Iterable[object], *, sheet: bool = False) -> str | None:
    """What the author probably meant by a name that is no field, in Python syntax or in spreadsheet syntax."""
    return spelled_out(_hint(name, known, sheet))


def _hint(name: str, known: Iterable[object], sheet: bool) -> Hint:
    if literal := (_SHEET_CALLS if sheet else _PYTHON_NAMES).get(name.lower()):
        return f"write `{literal}`"
    if sheet and OTHER_LANGUAGES.get(name.lower()) == "None":
        return SHEET_BLANK_HINT
    return when_read(_suggest_in_sheet if sheet else _suggest_in_python, name, known)


def _suggest_in_python(name: str, known: list[str]) -> str | None:
    return None if (match := closest(name, known)) is None else f"did you mean `{reference(shorten(match))}`?"


def _suggest_in_sheet(name: str, known: list[str]) -> str | None:
    return None if (match := closest(name, known)) is None else f"did you mean `{sheet_reference(shorten(match))}`?"


def is_python_name(name: str) -> bool:
    return name.isidentifier() and not keyword.iskeyword(name) and unicodedata.is_normalized("NFKC", name)


def sheet_text(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def reference(name: str) -> str:
    """How Python syntax reads the field of this name."""
    return name if is_python_name(name) else f"field({quoted(name)})"


def sheet_reference(name: str) -> str:
    if name.isidentifier() and name.upper() not in ("TRUE", "FALSE"):
        return name
    # Braces lose outer spaces, and around a constant they make an array.
    if name[:1].isalpha() and name == name.strip() and not name.isidentifier() and set(name).isdisjoint("{}\xa0"):
        return f"{{{name}}}"
    return f"FIELD({sheet_text(name)})"
