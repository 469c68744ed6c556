"""The `depth` limit, applied while lowering."""

from collections.abc import Iterator
from contextlib import contextmanager

from exprlang._core.limits import Limits, exceeded


class Nesting:
    """Counts the levels that the author can see, such as brackets, and all the levels that later passes recurse over.

    A bracket may hold several operators of different precedence, so the second count has more room.
    """

    def __init__(self, source: str, limits: Limits) -> None:
        self._source, self._limits = source, limits
        self._visible = self._all = 0

    @contextmanager
    def level(self, stretch: tuple[int, int], *, visible: bool) -> Iterator[None]:
        self._visible += visible
        self._all += 1
        if self._visible > self._limits.depth or self._all > 2 * self._limits.depth + 10:
            raise exceeded(self._limits, "depth")._at(self._source, *stretch)
        yield
        self._visible -= visible
        self._all -= 1
