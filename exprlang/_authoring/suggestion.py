"""What `complete` gives."""

from dataclasses import dataclass
from typing import Literal

from exprlang._core.errors import Span

Kind = Literal["field", "constant", "key", "function", "variable", "keyword"]


@dataclass(frozen=True, slots=True)
class Suggestion:
    """To accept it, write `source[:span.start] + insert + source[span.end:]`."""

    __module__ = "exprlang"

    label: str
    """The plain name, without braces or quotes."""
    kind: Kind
    """Keyword arguments and a field's declared values count as keywords."""
    insert: str
    span: Span
    detail: str = ""
    """A type or a signature."""
    doc: str = ""
