"""All that generated code can name. It has no builtins."""

from collections.abc import Callable, Iterator, Mapping
from datetime import date, time
from typing import Any, NoReturn

from exprlang._core.budget import Budget
from exprlang._core.interpreter import HostOutcome
from exprlang._core.rows import Row, require_row
from exprlang._core.values import admit


class Miss(Exception):
    """This row is for the interpreter."""


def miss() -> NoReturn:
    raise Miss


class View(Mapping[str, Any]):
    """A row that is not a dict. It asks before it reads, as the interpreter does."""

    __slots__ = ("_row",)

    def __init__(self, row: Row) -> None:
        require_row(row)
        self._row = row

    def __getitem__(self, name: str) -> Any:
        if name not in self._row:
            raise KeyError(name)
        return self._row[name]

    def get(self, name: str, default: Any = None) -> Any:
        return self._row[name] if name in self._row else default  # noqa: SIM401

    def __contains__(self, name: object) -> bool:
        return name in self._row

    def __iter__(self) -> Iterator[str]:
        return iter(self._row)

    def __len__(self) -> int:
        return len(self._row)


def call_host(outcomes: list[HostOutcome], function: Callable[..., Any], *arguments: Any) -> Any:
    """Call a host function and note how it went, so that after a miss the interpreter need not call it again."""
    try:
        result = function(*arguments)
    except Exception as error:
        outcomes.append((None, error))
        raise Miss from None
    outcomes.append((result, None))
    return result


def format_moment(moment: date | time, spec: str) -> str:
    # strftime imports `time` through its caller's builtins.
    return format(moment, spec)


def namespace() -> dict[str, Any]:
    handed = (Budget, Exception, View, admit, call_host, dict, len, miss, type)
    return {"__builtins__": {}} | {each.__name__: each for each in handed}
