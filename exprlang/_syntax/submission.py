"""What the host knows about Python that it will not run itself."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from exprlang._core.tree import Node, Stretch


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
    sketch: Callable[[], Node] = field(repr=False, compare=False)
    """Gives as much of it as a core tree can say, for analysis."""
    is_joined: bool = False
    """Whether it is one expression over several lines, which a guest must read as if it were in brackets."""
    optional: tuple[str, ...] = ()
    """Under `dots=True`, the dots and the fields that may find nothing, as `dots_along` takes them."""
    packages: tuple[str, ...] = ()
    """The installed packages that it imports."""
    constants: frozenset[str] = frozenset()
    """The environment's constants that it mentions, once they have been taken out of `fields` and `mentions`."""
    formulas: frozenset[str] = frozenset()
    """The named formulas that it may reach, by then."""
