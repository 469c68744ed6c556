"""The JSON Schema that a table's values fit, from which the page's headings and suggestions take their types."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from types import NoneType
from typing import Any

from exprlang._bridge.values import Failed

_DEEPEST = 6
_MOST_KEYS = 200
_SCALARS: dict[type, dict[str, str]] = {
    bool: {"type": "boolean"},
    int: {"type": "integer"},
    float: {"type": "number"},
    Decimal: {"type": "number", "format": "decimal"},
    str: {"type": "string"},
    date: {"type": "string", "format": "date"},
    datetime: {"type": "string", "format": "date-time"},
    time: {"type": "string", "format": "time"},
    timedelta: {"type": "string", "format": "duration"},
    NoneType: {"type": "null"},
}


def schema_of(values: Sequence[Any], depth: int = 0) -> dict[str, Any]:
    """Where the values show nothing, as in a blank column, anything is allowed."""
    kinds = set(map(type, values)) - {Failed}
    if depth > _DEEPEST or kinds <= {NoneType} or kinds - {list, dict, *_SCALARS}:
        return {}
    choices: list[dict[str, Any]] = [schema for kind, schema in _SCALARS.items() if kind in kinds]
    if list in kinds:
        items = [item for value in values if type(value) is list for item in value]
        choices.append({"type": "array", "items": schema_of(items, depth + 1)})
    if dict in kinds:
        choices.append(_record([value for value in values if type(value) is dict], depth))
    return choices[0] if len(choices) == 1 else {"anyOf": choices}


def _record(records: Sequence[dict[str, Any]], depth: int) -> dict[str, Any]:
    by_key = defaultdict(list)
    for record in records:
        for key, value in record.items():
            by_key[key].append(value)
    if not by_key or len(by_key) > _MOST_KEYS or not all(type(key) is str for key in by_key):
        return {"type": "object"}
    properties = {key: schema_of(values, depth + 1) for key, values in by_key.items()}
    required = [key for key, values in by_key.items() if len(values) == len(records)]
    return {"type": "object", "properties": properties, "required": required, "additionalProperties": False}
