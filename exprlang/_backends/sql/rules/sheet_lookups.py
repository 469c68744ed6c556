"""Lookups in constants. The function itself gives the result for each key, and for what lies between the keys."""

import math
import operator as op
from collections.abc import Callable, Sequence
from typing import Any

from exprlang._backends.sql.choices import first_case
from exprlang._backends.sql.comparisons import compared
from exprlang._backends.sql.expressions import Expr, sql, within
from exprlang._backends.sql.numbers import finite, infix
from exprlang._backends.sql.rounding import ALL_DIGITS
from exprlang._backends.sql.rules import Site, rule
from exprlang._backends.sql.texts import folded_for
from exprlang._backends.sql.values import Value, constant, given, literal, require
from exprlang._library.sheet.grids import ARRAYS

_Cases = list[tuple[Expr, Value]]
_Outcome = Callable[[Any], Value]

_MOST_KEYS = 1_000
_NO_TEXT, _FALLBACK = "\0", "\0\0"  # No key or result that translates is like these.
_MODES = {"XLOOKUP": 4, "XMATCH": 2, "VLOOKUP": 3, "HLOOKUP": 3, "MATCH": 2}
"""The place of the argument that is 0 for an exact match."""


@rule("sheet", "XLOOKUP XMATCH VLOOKUP HLOOKUP MATCH", takes_faults=True)
def _look_up(site: Site, sought: Value, *others: Value) -> Value:
    fallback = others[2] if site.word == "XLOOKUP" and others[2:] and not others[2].is_constant else None
    constants = [_FALLBACK if place == 2 and fallback else each.constant for place, each in enumerate(others)]
    require(all(each.is_constant or each is fallback for each in others), "SQL looks values up only in constants")
    require(type(table := constants[0]) in ARRAYS and sought.kind in (str, int, float))
    rows = [row if type(row) in ARRAYS else [row] for row in table]
    is_wide = site.word == "VLOOKUP" and type(table[0]) in ARRAYS if table else False
    keys = [cell for row in rows for cell in (row[:1] if is_wide else row)]
    require(len(keys) <= _MOST_KEYS, f"SQL looks a value up among at most {_MOST_KEYS:,} keys", "join a table")
    require({*map(type, keys)} <= {str, int, float, bool, type(None)})

    def outcome(value: Any) -> Value:
        found = site.fold(value, *constants)
        return fallback if fallback and found.constant is _FALLBACK else found

    if sought.kind is str:
        sought = _exactly(site, sought, constants)
        cases, otherwise = _by_text(sought, keys, outcome)
    else:
        sought = finite(sought)
        cases, otherwise = _by_number(sought, keys, outcome)
    return given(first_case([(sought.blank, outcome(None)), *cases], otherwise), sought)


def _exactly(site: Site, sought: Value, constants: Sequence[Any]) -> Value:
    is_modern, options = site.word.startswith("X"), constants[_MODES[site.word] - 1 :]
    is_exact = (is_modern or options) and all(each == 0 for each in options[:1]) and options[1:] in ([], [1], [-1])
    require(is_exact, "the databases put text in another order than a spreadsheet", "ask for an exact match")
    if is_modern:
        return sought
    has_no_wildcard = sql("(translate({0}, '*?~', '') = {0})", sought.sql)
    return sought.changed(within(has_no_wildcard, "{0}", sought.sql))


def _by_text(sought: Value, keys: Sequence[Any], outcome: _Outcome) -> tuple[_Cases, Value]:
    texts = dict.fromkeys(each.casefold() for each in keys if type(each) is str)
    folded = folded_for(sought, texts)
    return [(infix(op.eq, folded, literal(each)), outcome(each)) for each in texts], outcome(_NO_TEXT)


def _by_number(sought: Value, keys: Sequence[Any], outcome: _Outcome) -> tuple[_Cases, Value]:
    numbers = sorted({0, *(each for each in keys if type(each) in (int, float))})
    require(all(abs(each) <= ALL_DIGITS for each in numbers))
    cases: _Cases = []
    for key in numbers:
        for operation, sample in (op.lt, math.nextafter(key, -math.inf)), (op.le, key):
            result = outcome(sample)
            if cases and _is_same(cases[-1][1], result):
                cases.pop()
            cases.append((compared(operation, sought, constant(key)), result))
    return cases, outcome(numbers[-1] + 1)


def _is_same(left: Value, right: Value) -> bool:
    return left is right or (left.is_constant and left.kind is right.kind and left.constant == right.constant)
