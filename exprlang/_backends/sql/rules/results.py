"""The conversions that passes add: of a result, and of floats under `decimal=True`."""

import operator as op
from dataclasses import replace
from decimal import Decimal
from types import NoneType

from exprlang._backends.facts import MOST_EXACT
from exprlang._backends.sql.choices import VALUELESS, is_among
from exprlang._backends.sql.expressions import FALSE, only
from exprlang._backends.sql.numbers import as_decimal, as_float, as_whole, finite, infix
from exprlang._backends.sql.rules import Site, rule
from exprlang._backends.sql.values import Value, failure, literal, require
from exprlang._core.types import Type


@rule("core", "detach", takes_faults=True)
def _detach(site: Site, value: Value) -> Value:
    return value


@rule("core", "conform", takes_blanks=True)
def _conform(site: Site, value: Value, declared: Value, syntax: Value) -> Value:
    wanted: Type = declared.constant
    if NoneType not in wanted.kinds:
        value = failure() if value.kind in VALUELESS else replace(value, blank=FALSE)
    if value.kind is int and int not in wanted.kinds and wanted.kinds & {float, Decimal}:
        value = as_float(value) if float in wanted.kinds else as_decimal(value)
    problem = f"it may give {value.described}, but must give {wanted.described}"
    require(value.kind in VALUELESS or value.kind in wanted.kinds, problem)
    if value.ints is not None and int not in wanted.kinds:
        require(value.kind is float or float not in wanted.kinds, problem)
        return replace(value, ints=None)
    if wanted.choices is not None and (value.kind is str or value.ints is not None):
        require(value.kind in (str, int), problem)
        choices = sorted(each for each in wanted.choices if type(each) is value.kind)
        return replace(value, sql=only(is_among(value.sql, list(map(literal, choices))), value.sql))
    return value


@rule("sheet", "finish export", takes_faults=True)
def _finish(site: Site, value: Value) -> Value:
    """A whole float becomes an int."""
    if value.kind is not float:
        return value
    if not value.places:
        return as_whole(value)
    value = finite(value)
    return value.changed(infix(op.add, value.sql, literal(0.0)), ints=min(value.high, MOST_EXACT))  # Never -0.0.


@rule("decimal", "data number cells", takes_faults=True)
def _exactly(site: Site, value: Value) -> Value:
    return as_decimal(value) if value.kind is float else value


@rule("decimal", "result real_result", takes_faults=True)
def _exact_result(site: Site, value: Value) -> Value:
    if value.kind is not float:
        return value
    if site.word == "real_result":
        return as_decimal(value)
    return as_decimal(replace(value, ints=value.high)) if value.places else as_whole(value)
