"""A formula's text, with all that its environment says about it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import TYPE_CHECKING, Any

from exprlang._core.program import Places
from exprlang._core.syntax import Syntax
from exprlang._core.types import Type
from exprlang._schema.annotations import field_type
from exprlang._schema.fields import Schema

if TYPE_CHECKING:
    from exprlang._analysis.constants import Held
    from exprlang._analysis.inlining import Definition


@dataclass(frozen=True, slots=True, kw_only=True)
class Context:
    source: str
    schema: Schema | None
    functions: Mapping[str, Callable[..., Any]]
    syntax: Syntax
    decimal: bool
    dots: bool
    missing_is_none: bool
    strict: bool
    """Whether a type error is an error, and not just a warning."""
    clock: Callable[[], datetime]
    constants: "Mapping[str, Held]" = field(default_factory=dict)
    formulas: "Mapping[str, Definition]" = field(default_factory=dict)
    """They are among the `functions` too."""
    places: Places | None = None
    """Once calls of those are written out. `source` is then its whole text."""
    packages: tuple[str, ...] = ()
    """The installed packages that a submission may import."""
    is_final: bool = False
    """Whether types are wanted for a back end: of the tree after every pass, and taking nothing for granted."""
    known: Mapping[str, Type] = field(default_factory=dict)
    """Types that come before the declared ones: those of a set's other fields."""

    def declared(self, name: str) -> Type | None:
        """None for a name that is neither a declared field nor a constant."""
        if name in self.constants:
            return self.constants[name].type
        return field_type(self.schema, name) if self.schema and name in self.schema.names else None
