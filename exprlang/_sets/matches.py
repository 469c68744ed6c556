"""What rules and tables give."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True, slots=True)
class Match:
    """A rule that held, with the values of its outputs."""

    name: str
    outputs: dict[str, Any]


# A frozen class's own `__init__` would take a third of a table's time.
set_name, set_outputs = (vars(Match)[name].__set__ for name in ("name", "outputs"))


@dataclass(frozen=True, slots=True, eq=False)
class Reasoned(Match):
    """A match in a decision. It equals the plain `Match`."""

    reason: str
    """The condition that held, and the values that it read."""
    step: str | None = None
    _places: Sequence[int] = field(default=(), repr=False)
    """Those of its rules or rows, within its step."""

    def __eq__(self, other: object) -> bool:
        return (self.name, self.outputs) == (other.name, other.outputs) if isinstance(other, Match) else NotImplemented
