"""A row as a guest gets it."""

import copy
from collections.abc import Iterable
from typing import Any

from exprlang._core.budget import Budget
from exprlang._core.errors.exceptions import HostFailure, UnsupportedValue, from_exception
from exprlang._core.limits import Limits
from exprlang._core.rows import Failed, Row, blame, read, require_row
from exprlang._core.values import ABSENT, plain
from exprlang._schema.fields import Schema


def pick(row: Row, names: Iterable[str], schema: Schema | None, limits: Limits) -> dict[str, Any]:
    """Those of the fields that the row has, as plain values that can cross to a guest."""
    require_row(row)
    budget, found = Budget(limits), {}
    try:
        for name in names:
            if schema is None or name in schema.names:
                if (value := read(row, name)) is not ABSENT:
                    if type(value) is Failed:
                        raise copy.copy(value.error)
                    found[name] = value
                elif schema and name in schema.optional:
                    found[name] = None
        return {name: plain(value, budget) for name, value in found.items()}
    except HostFailure as failure:
        error = failure.error
    except UnsupportedValue as problem:
        error = blame(problem, found)
    except (RecursionError, TypeError) as problem:
        error = from_exception(problem)
    try:
        raise error
    finally:
        del error  # Its traceback holds this frame, which would make a cycle.
