"""What a back end is given."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from exprlang._core.limits import Limits
from exprlang._core.tree import Node
from exprlang._core.types import Type


@dataclass(frozen=True, slots=True)
class Program:
    """A checked tree, with all that its environment adds to its meaning."""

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
    sheet: bool
    """Whether failures are values, and hints in spreadsheet syntax."""
    decimal: bool
    types: Mapping[Hashable, Type]
    """What the declared types say of its nodes. The compiler expects these where it has seen nothing yet."""
