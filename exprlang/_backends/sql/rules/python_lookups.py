"""Subscripts, and lookups in a constant dict."""

import operator as op
from datetime import date

from exprlang._backends.facts import MOST_EXACT
from exprlang._backends.sql.choices import first_case
from exprlang._backends.sql.expressions import TRUE
from exprlang._backends.sql.numbers import infix
from exprlang._backends.sql.rules import Site, rule
from exprlang._backends.sql.texts import character
from exprlang._backends.sql.values import Unfit, Value, constant, failure, fixed, given, literal, require
from exprlang._core.function import Variant


@rule("python", "subscript get get_method", Variant.USUAL, Variant.RAW, takes_blanks=True)
def _look_up(site: Site, container: Value, key: Value, default: Value | None = None) -> Value:
    if container.kind is str and site.word == "subscript":
        require(abs(at := fixed(key, int)) < MOST_EXACT)
        return character(container, at)
    entries = fixed(container, dict)
    require(key.kind in (str, int, date) and all(type(each) is key.kind for each in entries))
    default = default or constant(None)
    cases = [(infix(op.eq, key.sql, literal(each)), constant(item)) for each, item in entries.items()]
    # To a spreadsheet formula, a missing key is #N/A.
    return given(first_case(cases, failure(TRUE) if site.word == "subscript" else default), key, default)


@rule("python", "make_list make_tuple make_set make_dict", takes_faults=True)
def _display(site: Site, *items: Value) -> Value:
    raise Unfit("in SQL, what stands in these brackets must be constant", "write max(a, b), or `x == a or x == b`")
