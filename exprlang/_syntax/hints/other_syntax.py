"""A formula that is written in one syntax and marked as the other. It is never run as a guess; its error says so."""

import re
from collections.abc import Callable, Collection

from exprlang._core.errors import FormulaError, InvalidFormula
from exprlang._core.limits import Limits
from exprlang._core.syntax import Syntax
from exprlang._syntax.hints import other_tools
from exprlang._syntax.hints.wording import SHEET
from exprlang._syntax.python import lowering as python
from exprlang._syntax.tokens import LONGEST_REREAD

SHEET_HINT = "for spreadsheet syntax, start the formula with `=`"
_PYTHON_HINT = "or keep it as it is in Python syntax, which has no `=` in front"
_CAPITAL_CALL = re.compile(r"\b([A-Z][A-Z.0-9]{1,15})\(")
_BRACED_NAME = re.compile(r"\{[^\W\d][\w .]{0,100}\}")
_RANGE = re.compile(r"\b[A-Z]{1,3}[0-9]{0,7}:[A-Z]{1,3}[0-9]{0,7}\b")


def add_hint(error: InvalidFormula, source: str, limits: Limits, hosted: Collection[str], syntax: Syntax) -> None:
    if len(source) > LONGEST_REREAD or error.code not in ("syntax", "no-result") or SHEET_HINT in (error.hint or ""):
        return
    if source.lstrip().startswith("=") != (syntax is SHEET):
        return  # The environment has chosen the syntax.
    if syntax is SHEET:
        rest = source.lstrip()
        is_about_a_comma = error.span is not None and source[error.span.start : error.span.end] in ",;"
        if not is_about_a_comma and _succeeds(lambda: python.parse(rest[1:].lstrip(), limits, hosted)):
            error.hint = f"{error.hint}; {_PYTHON_HINT}" if error.hint else _PYTHON_HINT.removeprefix("or ")
        return
    calls = any(name not in hosted and other_tools.is_sheet_function(name) for name in _CAPITAL_CALL.findall(source))
    if calls or _BRACED_NAME.search(source):
        from exprlang._syntax.sheet.lowering import Options, parse  # Loaded only by those who use it, or who err.

        if (calls and _RANGE.search(source)) or _succeeds(lambda: parse(source, limits, hosted, Options())):
            error.hint = SHEET_HINT


def _succeeds(parse: Callable[[], object]) -> bool:
    try:
        parse()
    except (FormulaError, python.NotInLanguage, RecursionError):
        return False
    return True
