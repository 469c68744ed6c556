"""The record of one decision."""

import json
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, Self

from exprlang._analysis.holdings import Path, is_position
from exprlang._core.budget import UNLIMITED, Budget
from exprlang._core.errors import FormulaError, LimitExceeded
from exprlang._core.errors.exceptions import HostFailure, UnsupportedValue
from exprlang._core.limits import Limits
from exprlang._core.rows import blame
from exprlang._core.values import admit, plain
from exprlang._library import codec
from exprlang._library.copying import detach
from exprlang._sets.matches import Reasoned

_COPYING = replace(UNLIMITED, depth=Limits().depth)
_WRITING = Limits(int_bits=2**20)


@dataclass(frozen=True, slots=True)
class Decision:
    """What a flow decided, and all that it takes to decide the same again: `flow.decide(inputs, now=now)`."""

    version: str
    """The flow's."""
    now: datetime
    inputs: dict[str, Any]
    """A copy of the parts of the row that the flow reads."""
    matches: list[Reasoned]
    """Each is a `Match` that also has a `reason`, and the name of its `step` if that has one."""
    outputs: dict[str, Any]

    def to_json(self) -> str:
        """One line, in which what JSON lacks is tagged, as in {"$date": "2026-01-05"}."""
        matches = ",".join(
            _object(
                step=json.dumps(each.step),
                name=json.dumps(each.name),
                reason=json.dumps(each.reason),
                outputs=_written(each.outputs),
            )
            for each in self.matches
        )
        return _object(
            version=json.dumps(self.version),
            now=json.dumps(self.now.isoformat()),
            inputs=_written(self.inputs),
            matches=f"[{matches}]",
            outputs=_written(self.outputs),
        )

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        """Raises `ValueError` for anything that `to_json` did not write."""
        try:
            tree = json.loads(text)
            matches = [
                Reasoned(each["name"], _read(each["outputs"]), each["reason"], each["step"]) for each in tree["matches"]
            ]
            now = datetime.fromisoformat(tree["now"])
            return cls(tree["version"], now, _read(tree["inputs"]), matches, _read(tree["outputs"]))
        except (KeyError, TypeError, RecursionError, codec.Malformed, FormulaError) as error:
            raise ValueError(f"this is not the JSON of a decision: {error!r}") from None


Decision.__module__ = "exprlang"


def _object(**members: str) -> str:
    return "{" + ",".join(f'"{key}":{value}' for key, value in members.items()) + "}"


def _written(fields: dict[str, Any]) -> str:
    try:
        return codec.dumps(plain(fields, Budget(_COPYING), depth=-1), _WRITING).decode()
    except UnsupportedValue as problem:
        raise blame(problem, fields) from None
    except codec.TooLarge:
        message = f"the record's inputs or outputs are too large for JSON ({codec.VALUE_BYTES:,} bytes)"
        raise LimitExceeded(message, code="limit-result-bytes", hint="read and give less") from None


def _read(tree: object) -> dict[str, Any]:
    if not isinstance(fields := codec.untag(tree, _WRITING, is_row=True), dict):
        raise TypeError("an object of fields is wanted")
    return fields


def snapshot(fields: Mapping[str, Any], paths: Collection[Path]) -> dict[str, Any]:
    """Copies of the fields, without the keys that no path leads through."""
    budget = Budget(_COPYING)
    return {name: _part(value, _after(name, paths) or [()], budget, 0) for name, value in fields.items()}


def _after(key: str, paths: Iterable[Path]) -> list[Path]:
    """What is left of each path that this key starts. `{a.b}` reads a key "a.b" as it does the path."""
    found = [path[1:] for path in paths if path[0] == key]
    if "." in key:
        found += [() for path in paths if f"{'.'.join(path)}.".startswith(f"{key}.") or key.startswith(f"{path[0]}.")]
    return found


def _part(value: Any, paths: Collection[Path], budget: Budget, depth: int) -> Any:
    try:
        value = admit(value, budget)
        if () in paths or depth >= _COPYING.depth or type(value) not in (dict, list, tuple):
            return detach.body(budget, plain(value, budget))
    except (UnsupportedValue, HostFailure, FormulaError):
        return value  # No formula got to it, or the decision fails anyway.
    if type(value) is not dict:
        return type(value)(_part(each, paths, budget, depth + 1) for each in value)
    kept = {}
    for key, each in value.items():
        # Paths leave out positions, and a number that is a key looks like one.
        if rest := _after(key, paths) if type(key) is str and not is_position(key) else [()]:
            kept[key] = _part(each, rest, budget, depth + 1)
    return kept
