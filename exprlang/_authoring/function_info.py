"""What `functions` and `signature` give."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, slots=True)
class FunctionInfo:
    """A function that an author may call. One that both syntaxes have is listed once for each."""

    __module__ = "exprlang"

    name: str
    syntax: Literal["python", "sheet"]
    family: str
    usage: str
    description: str
    examples: tuple[tuple[str, str], ...] = ()
    """Each is a formula, and its result as Python would write it."""
    keywords: tuple[str, ...] = ()
    """Other words that people search for it by, in small letters."""


@dataclass(frozen=True, slots=True)
class Signature:
    """The call that the cursor is in."""

    __module__ = "exprlang"

    name: str
    usage: str
    parameters: tuple[str, ...]
    """As they stand in `usage`, and in that order."""
    active: int | None
    """The place in `parameters` of the one at the cursor. None if no parameter takes that argument."""
    description: str
