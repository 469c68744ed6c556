"""Which of the row's data a value may be, or hold in its lists."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

Path = tuple[str, ...]


class Place(NamedTuple):
    """The data at a path, or an item of it."""

    path: Path
    depth: int = 0
    """How many lists have been entered since the last key."""
    origin: object = None
    """The spreadsheet function that last passed it on. That may have added lists or opened them, so depths compare
    only within one origin."""

    def item(self) -> "Place":
        return self._replace(depth=self.depth + 1)


@dataclass(frozen=True, slots=True, eq=False)
class Listed:
    """A list or a tuple that the formula made."""

    parts: "tuple[Holding, ...]"
    is_fixed: bool
    """Whether each part is the item at its position. Otherwise any item may be any of them."""
    size: int


Holding = frozenset[Place | Listed | None]
"""All that a value may be. None is any data that is not followed. A number, a text or a blank needs no entry."""

NOTHING: Holding = frozenset()
OTHER: Holding = frozenset({None})


def size_of(holding: Holding) -> int:
    return sum(each.size if isinstance(each, Listed) else 1 for each in holding)


def either(holdings: Iterable[Holding]) -> Holding:
    return NOTHING.union(*holdings)


def list_holding(*parts: Holding, is_fixed: bool = False) -> Holding:
    kept = parts if is_fixed else (either(parts),)
    return frozenset({Listed(kept, is_fixed, 1 + sum(max(1, size_of(each)) for each in kept))})


def places(holding: Holding) -> list[Place]:
    """Those that the value itself may be."""
    return [each for each in holding if isinstance(each, Place)]


def within(holding: Holding) -> Iterator[Place | None]:
    """What it may be or hold, at any depth."""
    pending = list(holding)
    while pending:
        if isinstance(each := pending.pop(), Listed):
            pending += either(each.parts)
        else:
            yield each


def items(holding: Holding, position: int | None = None) -> Holding:
    """Any of its items, or the one at a position."""
    found: list[Holding] = []
    for each in holding:
        if not isinstance(each, Listed):
            found.append(frozenset({each and each.item()}))
        elif each.is_fixed and position is not None and -len(each.parts) <= position < len(each.parts):
            found.append(each.parts[position])
        else:
            found += each.parts
    return either(found)


def rearranged(holding: Holding) -> Holding:
    """The same items at other positions."""
    return either(list_holding(*each.parts) if isinstance(each, Listed) else frozenset({each}) for each in holding)


def cells(holding: Holding, origin: object) -> Holding:
    """As a spreadsheet sees it, for which a value and a list of such values are much the same."""
    return frozenset(each and each._replace(origin=origin) for each in within(holding))


def outermost(paths: Iterable[Path]) -> frozenset[Path]:
    """Without those that lie within another."""
    kept: list[Path] = []
    for path in sorted(paths):
        if not kept or path[: len(kept[-1])] != kept[-1]:
            kept.append(path)
    return frozenset(kept)


def is_position(key: str) -> bool:
    """Whether a step of a dotted path may count into a list."""
    return len(key) < 20 and key.removeprefix("-").isdecimal()
