"""What the host knows about Python that it will not run itself, and the names that a guest offers to it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from exprlang._core.tree import Stretch

ITEMWISE_SYMBOLS = frozenset("+ - * / // % ** == != < <= > >=".split())
"""The operators that a spreadsheet applies to each item of a list, and Python does not."""


class Operand(NamedTuple):
    """A field that stands beside one of `ITEMWISE_SYMBOLS`."""

    name: str
    symbol: str
    stretch: Stretch


@dataclass(frozen=True, slots=True)
class Submission:
    """Valid Python outside the language. Each mapping gives a name's first place in the source."""

    source: str
    construct: str
    """The first thing that needs the sandbox, in the author's words: "the method `.title()`"."""
    stretch: Stretch
    rewrite: str | None
    """The same construct within the language, where there is such a form."""
    fields: Mapping[str, Stretch]
    """Names that can only come from the row, `field("...")` included."""
    mentions: frozenset[str]
    """Names that come from the row if it has them. These cross to the guest; they include `fields`."""
    calls: Mapping[str, Stretch]
    """Names that are called or passed as `key=`, and that the submission never binds."""
    operands: tuple[Operand, ...] = ()
