"""Reading fields from the host's rows."""

from collections.abc import Mapping
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any

from exprlang._core.errors import EvaluationError, FormulaError
from exprlang._core.errors.exceptions import HostFailure, UnsupportedValue
from exprlang._core.errors.quoting import quoted, reference, shorten
from exprlang._core.values import ABSENT, loaded

Row = Mapping[str, Any]

NO_FIELDS: Row = MappingProxyType({})

_MOST_PARTS_SEARCHED = 100_000


@dataclass(frozen=True, slots=True)
class Failed:
    """Stands in a row for a field that has no value. Only a formula that reads it fails, and IFERROR can catch that."""

    error: FormulaError

    @property
    def is_catchable(self) -> bool:
        return isinstance(self.error, EvaluationError) and self.error.code not in ("missing-field", "unsupported-value")


def require_row(row: object) -> None:
    if type(row) is not dict and not isinstance(row, Mapping):
        hint = "use evaluate_frame" if hasattr(type(row), "columns") else "for an object, use exprlang.as_row"
        hint = "pass its `.to_dict()`" if isinstance(row, loaded("pandas", "Series")) else hint
        raise TypeError(f"a row must be a mapping, not {type(row).__name__}; {hint}")


def read(row: Row, name: str) -> Any:
    """The field, not yet admitted, or `ABSENT`."""
    if type(row) is dict:
        return row.get(name, ABSENT)
    try:
        # Asking first keeps a defaultdict from growing.
        return row[name] if name in row else ABSENT  # noqa: SIM401
    except Exception as error:
        raise HostFailure(error) from None


def blame(problem: UnsupportedValue, fields: Mapping[str, Any]) -> EvaluationError:
    """The error for unsupported data, naming the field among those read that holds it."""
    pending = [(reference(name), value) for name, value in fields.items()]
    message, met = problem.message, set()
    for path, value in pending:
        if value is problem.value:
            message = f"`{shorten(path)}` holds a value of type `{type(value).__name__}`, which formulas cannot use"
            break
        if id(value) not in met and isinstance(value, Mapping | list | tuple):
            met.add(id(value))
            room = range(_MOST_PARTS_SEARCHED - len(pending))
            entries = value.items() if isinstance(value, Mapping) else enumerate(value)
            for (key, item), _ in zip(entries, room, strict=False):
                step = quoted(shorten(key)) if type(key) is str else key if type(key) is int and key < 2**64 else "…"
                pending += [(f"{shorten(path)}[{step}]", item), (path, key)]
    return EvaluationError(message, code="unsupported-value", hint=problem.hint)
