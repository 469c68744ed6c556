"""The mistakes in each of the page's formulas, as `exprlang check` finds them for a table."""

from collections.abc import Mapping
from typing import Any

from escalate._engine import Engine
from escalate._tables.definitions import Formulas, Key
from escalate._tables.errors import TableError
from escalate._tables.formulas.checking import Entry, check_fields
from escalate._tables.formulas.column_types import column_types
from escalate._tables.reading import Table


def check(table: Table, formulas: Formulas, engine: Engine) -> Mapping[Key, Entry]:
    try:
        fields, _ = column_types(table, formulas, (), engine)
    except TableError:  # A column is ambiguous, which the run says.
        fields = dict.fromkeys(filter(None, table.names), Any)
    return check_fields(formulas, engine._replace(fields=fields))[0]
