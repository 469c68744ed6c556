"""The containers of an environment's constants. They never change, so what is worked out from one can be kept.

They are ordinary lists, tuples and dicts, known by their identity. None ever leaves a formula.
"""

import weakref
from collections.abc import Callable, Hashable, Sequence
from typing import Any, TypeVar

_Note = TypeVar("_Note")
_known: dict[int, "weakref.ref[Shared]"] = {}


class Shared:
    """While it lives, `shared` finds it by its value, which is plain and not empty."""

    def __init__(self, value: Any, *, is_exact: bool) -> None:
        self.value = value
        self.is_exact = is_exact
        """Whether it is known to hold no float."""
        self._notes: dict[Hashable, Any] = {}
        key, forget = id(value), _known.pop
        _known[key] = weakref.ref(self, lambda _: forget(key, None))

    def note(self, make: Callable[..., _Note], *details: Hashable) -> _Note:
        """`make(self, *details)`, worked out once and never charged. Authors must have few `details` to choose from."""
        try:
            found: _Note = self._notes[make, details]
        except KeyError:
            found = self._notes.setdefault((make, details), make(self, *details))
        return found

    def derive(self, value: Sequence[Any]) -> "Shared":
        """For a new list of its parts, which a note keeps."""
        return Shared(value, is_exact=self.is_exact)


def shared(value: object) -> Shared | None:
    reference = _known.get(id(value))
    return reference() if reference else None
