"""What a back end is given."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Protocol

from exprlang._core.errors import FormulaError
from exprlang._core.limits import Limits
from exprlang._core.syntax import Syntax
from exprlang._core.tree import Node, Stretch
from exprlang._core.types import Type


class Places(Protocol):
    """Where the parts of named formulas that are written out in a tree come from."""

    source: str
    text: str
    """The caller's `source`, and after it a named formula's for each call. Every offset is into this."""

    def outermost(self, start: int, end: int) -> Stretch:
        """The same stretch if it is in `source`, and else that of the call there which leads to it."""

    def locate(self, error: FormulaError, start: int, end: int) -> FormulaError:
        """It points at the outermost stretch, and its message says where inside."""


@dataclass(frozen=True, slots=True)
class Program:
    """The final tree, after every pass, with all that its environment adds to its meaning."""

    source: str
    root: Node
    expression: Node
    """The part of `root` that the author wrote, without the calls that make a result of its value."""
    limits: Limits
    functions: Mapping[str, Callable[..., Any]]
    optional: frozenset[str]
    """The fields that are None where a row lacks them."""
    clock: Callable[[], datetime] | None
    """None if the formula never reads the time."""
    syntax: Syntax
    decimal: bool
    is_typed: bool
    """Whether the host declared the type of any field."""
    types: Callable[..., Mapping[Hashable, Type]]
    """Infers a type for each node and link of `root`, given any `{field: Type}` that come before the declared ones.

    On a row that keeps to those, each value has its node's type, or is a fault. In spreadsheet syntax infinity and NaN
    count as faults. Where no rule is known, the type is `ANY`.
    """
    places: Places | None = None

    def locate(self, error: FormulaError, start: int, end: int) -> FormulaError:
        return self.places.locate(error, start, end) if self.places else error._at(self.source, start, end)
