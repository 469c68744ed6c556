"""A formula as SQL text, for a driver."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from hashlib import blake2s
from typing import Any

from exprlang._api.formula import Formula
from exprlang._backends.sql.expressions import Slot
from exprlang._backends.sql.rendering import DIALECTS, Piece
from exprlang._databases.computation import Computation, Source
from exprlang._schema.annotations import field_type
from exprlang._schema.fields import Declaration, fields_of
from exprlang._sets.fields import FieldSet

_PLACEHOLDERS = {"postgresql": "%({})s", "duckdb": "${}"}


@dataclass(frozen=True, slots=True)
class Query:
    text: str
    """An expression that gives the value, or NULL."""
    parameters: dict[str, Any]
    """For `text`, `failed` or both. A name follows from its value, so those of several formulas can be merged."""
    type: type
    """Of the values that are not NULL."""
    failed: str
    """An expression that is true where that NULL is no blank."""


def translate(
    formula: Formula | str,
    columns: Declaration,
    *,
    dialect: str = "postgresql",
    fields: FieldSet | None = None,
    table: str | None = None,
) -> Query:
    """The formula over columns of these types. Raises `Untranslatable` unless SQL gives its value exactly.

    With `fields`, it may use the fields of that set, or be the name of one. `table` goes before each column's name.
    """
    if dialect not in DIALECTS:
        hint = "for SQLite, use sql.register" if str(dialect).lower().startswith("sqlite") else "store the column"
        raise ValueError(f"dialect must be {' or '.join(map(repr, DIALECTS))}, not {dialect!r}; {hint}")
    computation = Computation(formula, fields)
    known = sources_of(columns)
    sources = {name: known[name] for name in computation.inputs(known)}
    result, now = computation.translate(sources, dialect), computation.now()
    parameters: dict[str, Any] = {}

    def fill(slot: Slot) -> str:
        if slot.kind == "column":
            return column_name(slot.key, table, is_formatted=dialect == "postgresql")
        name = "today" if slot.kind == "today" else "p" + blake2s(repr(slot.key).encode(), digest_size=8).hexdigest()
        parameters[name] = now.date() if slot.kind == "today" and now else slot.key
        return _PLACEHOLDERS[dialect].format(name)

    both = [computation.render(result, dialect, known, failed=each) for each in (False, True)]
    slots = dict.fromkeys(
        each for pieces in both for each in pieces if isinstance(each, Slot) and each.kind != "column"
    )
    text, failed = (_joined(_using(slots, pieces) if dialect == "duckdb" else pieces, fill) for pieces in both)
    return Query(text, parameters, result.kind, failed)


def sources_of(columns: Declaration) -> dict[str, Source]:
    schema = fields_of(columns)
    return {name: Source.of(field_type(schema, name)) for name in schema.names}


def _using(slots: Mapping[Slot, None], pieces: list[Piece]) -> list[Piece]:
    """DuckDB refuses a parameter that a statement does not use."""
    used = set(pieces)
    tests = [part for slot in slots if slot not in used for part in (" AND ", slot, " IS NOT NULL")]
    return ["CASE WHEN ", *tests[1:], " THEN ", *pieces, " END"] if tests else pieces


def _joined(pieces: Iterable[Piece], fill: Callable[[Slot], str]) -> str:
    return "".join(each if isinstance(each, str) else fill(each) for each in pieces)


def column_name(name: str, table: str | None, *, is_formatted: bool = False) -> str:
    return ".".join(_quoted(each, is_formatted) for each in (table, name) if each is not None)


def _quoted(name: str, is_formatted: bool) -> str:
    if not isinstance(name, str) or not name or "\0" in name:
        raise ValueError(f"{name!r} cannot be the name of a column or a table")
    name = name.replace('"', '""')
    if is_formatted and "%" in name:  # Drivers differ on when they read `%%` as `%`, so there is none at all.
        return 'U&"' + name.replace("\\", "\\\\").replace("%", "\\0025") + '"'
    return f'"{name}"'
