"""A formula's value as the two expressions that a query uses."""

from datetime import timedelta
from types import NoneType
from typing import NamedTuple

from exprlang._backends.sql.choices import VALUELESS
from exprlang._backends.sql.dates import DAYS, dated
from exprlang._backends.sql.expressions import Expr, Form, sql
from exprlang._backends.sql.values import CASTS, Value, require

_AS_INTERVAL = Form("make_interval(0, 0, 0, CAST({0} AS int))", "to_days(CAST({0} AS int))")
# ORDER BY refuses a bare TRUE or NULL. This NULL has no type, so it can be compared with any column or stored in it.
_NO_VALUE = Form('(NULL COLLATE "C")', "COALESCE(NULL, NULL)")
_FORMS: dict[type, Form | str] = {timedelta: _AS_INTERVAL, bool: CASTS[bool], NoneType: _NO_VALUE}


class Result(NamedTuple):
    kind: type
    value: Expr
    failed: Expr


def result_of(value: Value) -> Result:
    require(value.kind is not object, f"SQL cannot give {value.described}")
    if value.kind in DAYS:
        value = dated(value)
    kind = NoneType if value.kind in VALUELESS else value.kind
    return Result(kind, sql(_FORMS.get(kind, "({0})"), value.sql), sql(CASTS[bool], value.failed))
