"""Finds the rows that hold a position in every column, as the `&` of one bit mask for each column.

A mask over all rows would take memory in their square. So each block of rows has masks of its own, and the same
structure over the blocks says which to look into.
"""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import accumulate, pairwise
from operator import or_, xor

from exprlang._sets.bits import BLOCK, members
from exprlang._sets.decisions.axes import Edges, ranges


class Masks:
    """One column of one block. The first of its sets has the highest bit."""

    def __init__(self, sets: Sequence[Edges]) -> None:
        holders = defaultdict[int, int](int)
        distinct = {id(edges): edges for edges in sets}  # Equal cells share theirs.
        for place, edges in enumerate(reversed(sets)):
            holders[id(edges)] |= 1 << place
        changes = defaultdict[int, int](int)
        for key, bits in holders.items():
            for edge in distinct[key]:
                changes[edge] ^= bits
        self.edges = sorted(changes)
        self.masks = list(accumulate(map(changes.__getitem__, self.edges), xor, initial=0))

    def at(self, position: int) -> int:
        return self.masks[bisect_right(self.edges, position)]

    def within(self, edges: Edges) -> tuple[int, int]:
        """The sets that have any of these positions, and how many masks that took."""
        found = work = 0
        for start, stop in ranges(edges):
            masks = self.masks[bisect_right(self.edges, start) : bisect_left(self.edges, stop) + 1]
            found, work = reduce(or_, masks, found), work + len(masks)
        return found, work

    def covered(self) -> Edges:
        changes = zip(self.edges, pairwise(self.masks), strict=True)
        return [edge for edge, (before, after) in changes if bool(before) is not bool(after)]


class Index:
    def __init__(self, columns: Sequence[Sequence[Edges]], count: int) -> None:
        """Each column has the positions of `count` rows."""
        self._count = count
        self.blocks = [[Masks(each[at : at + BLOCK]) for each in columns] for at in range(0, count, BLOCK)]
        has_many = len(self.blocks) > 1
        self._top = [
            Masks([each.covered() for each in column]) for column in zip(*self.blocks, strict=True) if has_many
        ]
        self.work = 0
        """What `meeting` has cost, in about tenths of a microsecond."""

    def holding(self, positions: Sequence[int | None]) -> Iterator[int]:
        """The rows, in order. None stands for a column that is to rule out nothing."""
        for block in members(_common(self._top, positions, len(self.blocks)), len(self.blocks)):
            size = min(BLOCK, self._count - block * BLOCK)
            for place in members(_common(self.blocks[block], positions, size), size):
                yield block * BLOCK + place

    def meeting(self, box: Sequence[Edges | None]) -> Iterator[int]:
        """The rows that share a position with `box` in every column, in order."""
        for block in members(self._met(self._top, box, len(self.blocks)), len(self.blocks)):
            size = min(BLOCK, self._count - block * BLOCK)
            for place in members(self._met(self.blocks[block], box, size), size):
                yield block * BLOCK + place

    def _met(self, columns: Sequence[Masks], box: Sequence[Edges | None], size: int) -> int:
        mask = (1 << size) - 1
        for masks, edges in zip(columns, box, strict=False):
            if edges is not None and mask:
                found, work = masks.within(edges)
                mask &= found
                self.work += work + 8 * len(edges)
        return mask


def _common(columns: Sequence[Masks], positions: Sequence[int | None], size: int) -> int:
    mask = (1 << size) - 1
    for masks, position in zip(columns, positions, strict=False):
        if position is not None and not (mask := mask & masks.at(position)):
            break
    return mask
