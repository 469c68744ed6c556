"""Looking a value up in a constant dict."""

import operator as op
from datetime import date

from exprlang._backends.sql.choices import first_case
from exprlang._backends.sql.expressions import TRUE
from exprlang._backends.sql.numbers import infix
from exprlang._backends.sql.rules import Site, rule
from exprlang._backends.sql.values import Value, constant, failure, fixed, given, literal, require
from exprlang._core.function import Variant


@rule("python", "subscript get get_method", Variant.USUAL, Variant.RAW, takes_blanks=True)
def _look_up(site: Site, container: Value, key: Value, default: Value | None = None) -> Value:
    entries = fixed(container, dict)
    require(key.kind in (str, int, date) and all(type(each) is key.kind for each in entries))
    default = default or constant(None)
    cases = [(infix(op.eq, key.sql, literal(each)), constant(item)) for each, item in entries.items()]
    # To a spreadsheet formula, a missing key is #N/A.
    return given(first_case(cases, failure(TRUE) if site.word == "subscript" else default), key, default)
