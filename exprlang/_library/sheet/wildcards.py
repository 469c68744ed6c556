"""Excel's wildcards: `*` is any text, `?` is any one character, and `~` makes the next character plain.

The pieces between the stars each take the earliest place that they fit, so nothing is ever tried twice.
"""

import re
from collections.abc import Iterator

from exprlang._core.budget import ENTRY_BYTES, ITEM_BYTES, Budget

_TOKEN = re.compile(r"~.?|.", re.DOTALL)
_ANY = "A"  # Folded text has no capitals, so this can stand for `?`.
_STRIDE = 64


def _fold(text: str, budget: Budget) -> str:
    """Without case, and with every character still at its index."""
    budget.spend(1 + (len(text) >> (5 if text.isascii() else 3)))
    if len(folded := text.casefold()) == len(text):
        return folded
    budget.spend(len(text) >> 1)
    return text.translate({ord(char): _fold_character(char) for char in set(text)})


def _fold_character(char: str) -> str:
    return folded if len(folded := char.casefold()) == 1 else char.lower()[0]


class _Piece:
    """A stretch of the pattern without a star."""

    def __init__(self, characters: str, budget: Budget) -> None:
        self.characters, self.size = characters, len(characters)
        self._places: dict[str, int] = {}
        """If it has a `?`: for each character, a bit for each place that it has."""
        if _ANY in characters:
            budget.spend(self.size * (self.size >> 12))
            budget.allocate(len(set(characters)) * (ENTRY_BYTES + self.size // 7))
            for place, char in enumerate(characters):
                self._places[char] = self._places.get(char, 0) | 1 << place

    def is_at(self, text: str, start: int, budget: Budget) -> bool:
        if not self._places:
            return text.startswith(self.characters, start)
        return self.find(text, start, start + self.size, budget) == start

    def find(self, text: str, start: int, end: int, budget: Budget) -> int:
        budget.spend(1)
        if not self._places:
            # On a short text, `str.find` may compare the whole piece at every place.
            reach = end - start
            budget.spend(reach * min(self.size, 1024) >> 11)
            return text.find(self.characters, start, end)
        places, anything, whole, state = self._places, self._places[_ANY], 1 << self.size - 1, 0
        # Shift-and: bit n of the state says that the last n + 1 characters fit the start of the piece.
        for offset, char in enumerate(_charged(text, start, end, 1 + (self.size >> 10), budget)):
            state = (state << 1 | 1) & (places.get(char, 0) | anything)
            if state >= whole:
                return start + offset + 1 - self.size
        return -1


def _charged(text: str, start: int, end: int, weight: int, budget: Budget) -> Iterator[str]:
    """The characters, paid for a few at a time, since a search may end early."""
    for at in range(start, end, _STRIDE):
        stretch = text[at : min(at + _STRIDE, end)]
        budget.spend(1 + (len(stretch) * weight >> 1))
        yield from stretch


class Wildcard:
    """A pattern that ignores case. It is read, and paid for, when it is first used."""

    def __init__(self, pattern: str) -> None:
        self.pattern = pattern
        self._pieces: list[_Piece] = []

    def matches(self, text: str, budget: Budget) -> bool:
        """Whether the whole text fits."""
        pieces, text = self._read(budget), _fold(text, budget)
        first, last = pieces[0], pieces[-1]
        if len(pieces) == 1:
            return first.size == len(text) and first.is_at(text, 0, budget)
        end = len(text) - last.size
        return (
            first.size <= end
            and first.is_at(text, 0, budget)
            and last.is_at(text, end, budget)
            and self._follow(text, first.size, end, len(pieces) - 1, budget)
        )

    def find(self, text: str, start: int, budget: Budget) -> int:
        """The first index from `start` on at which some of the text fits, or -1."""
        if start > len(text):
            return -1
        pieces, rest = self._read(budget), _fold(text[start:], budget)
        found = pieces[0].find(rest, 0, len(rest), budget)
        if found < 0 or not self._follow(rest, found + pieces[0].size, len(rest), len(pieces), budget):
            return -1
        return start + found

    def _follow(self, text: str, start: int, end: int, stop: int, budget: Budget) -> bool:
        """Whether the pieces after the first, up to `stop`, come one after the other."""
        for index in range(1, stop):
            piece = self._pieces[index]
            if (start := piece.find(text, start, end, budget)) < 0:
                return False
            start += piece.size
        return True

    def _read(self, budget: Budget) -> list[_Piece]:
        if not self._pieces:
            budget.spend(3 + (len(self.pattern) >> 1) + 2 * self.pattern.count("*"))
            budget.allocate(ITEM_BYTES * len(self.pattern) + 2 * ENTRY_BYTES * self.pattern.count("*"))
            stretches: list[list[str]] = [[]]
            for token in _TOKEN.findall(_fold(self.pattern, budget)):
                if token == "*":
                    stretches.append([])
                else:
                    stretches[-1].append(_ANY if token == "?" else token.removeprefix("~"))
            self._pieces = [_Piece("".join(stretch), budget) for stretch in stretches]
        return self._pieces
