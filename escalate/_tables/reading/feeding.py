"""Hands out text in whole lines: much at once while it is clean, and little where it is not."""

import io
from collections.abc import Callable, Iterator
from typing import IO

from escalate._tables.reading.source import CELL_CHARACTERS, Slab

Cut = Callable[[str, int], Slab | None]
"""Gets some lines and the number of the first. Gives None unless they are plainly clean."""

LEAST_CHARACTERS = 16 * 1024
MOST_CHARACTERS = 4 * 1024 * 1024
_FACTOR = 16


class Feed:
    def __init__(self, stream: IO[str]) -> None:
        self._stream, self._size = stream, LEAST_CHARACTERS
        self._returned = io.StringIO(newline="")
        # Once glibc has freed so large a block it keeps smaller ones, and each slab need not get its pages anew.
        bytes(6 * MOST_CHARACTERS)

    def take(self) -> str:
        text = self._returned.read(self._size)
        return "".join([text, self._stream.read(self._size - len(text)), next(self.lines(), "")])

    def lines(self) -> Iterator[str]:
        while line := self._returned.readline() or self._stream.readline():
            yield line

    def widen(self) -> None:
        self._size = min(MOST_CHARACTERS, self._size * _FACTOR)

    def narrow(self, text: str) -> bool:
        """Takes the text back, unless less cannot be taken."""
        if self._size <= LEAST_CHARACTERS:
            return False
        self._size = max(LEAST_CHARACTERS, self._size // _FACTOR)
        self._returned = io.StringIO(text + self._returned.read(), newline="")
        return True


def has_short_lines(text: str) -> bool:
    """Whether no cell can be too long."""
    window = CELL_CHARACTERS // 2
    return all(text.find("\n", start, start + window) >= 0 for start in range(0, len(text), window))
