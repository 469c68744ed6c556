"""A formula's value as the two expressions that a query uses."""

from datetime import timedelta
from types import NoneType
from typing import NamedTuple

from exprlang._backends.sql.choices import VALUELESS
from exprlang._backends.sql.dates import DAYS, dated
from exprlang._backends.sql.expressions import Expr, Form, sql
from exprlang._backends.sql.values import CASTS, Value, require

_AS_INTERVAL = Form("make_interval(0, 0, 0, CAST({0} AS int))", "to_days(CAST({0} AS int))")


class Result(NamedTuple):
    kind: type
    value: Expr
    failed: Expr


def result_of(value: Value) -> Result:
    require(value.kind is not object, f"SQL cannot give {value.described} like this")
    if value.kind in DAYS:
        value = dated(value)
    kind = NoneType if value.kind in VALUELESS else value.kind
    # The cast keeps ORDER BY from taking a constant for a position.
    form = _AS_INTERVAL if kind is timedelta else CASTS.get(str if kind is NoneType else kind, "({0})")
    return Result(kind, sql(form, value.sql), sql(CASTS[bool], value.failed))
