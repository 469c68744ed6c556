"""Which columns an output has, and where each one's content is found in a block."""

from collections.abc import Mapping, Sequence
from datetime import time, timedelta
from operator import itemgetter
from typing import Any

from escalate._tables.reading import Block
from exprlang._bridge.values import Failed


class Layout:
    """The input's columns, then the new fields. A field with a column's name takes its place.

    `header` is as the input wrote it, `names` as formulas know it, and `computed` maps a position to its field.
    `aliases` has the columns' other names. `in_place` is for an output that replaces the input.
    """

    def __init__(
        self,
        header: Sequence[str],
        columns: Sequence[str],
        fields: Sequence[str],
        aliases: Mapping[str, str] | None = None,
        *,
        in_place: bool = False,
    ) -> None:
        places = {name: name for name in fields}
        places |= {name: own for name, own in (aliases or {}).items() if name in places and own not in places}
        known = set(columns)
        added = [name for name in fields if places[name] not in known]
        self.names = [*(header if in_place else columns), *added]
        self.header = [*header, *added]
        self.given = len(columns)
        """How many of the columns the input has."""
        positions = {name: at for at, name in enumerate([*columns, *added])}
        self.computed = {positions[places[name]]: name for name in fields}
        self.in_place = in_place
        self.kept = set(range(len(columns) if in_place else 0)) - self.computed.keys()
        """The positions whose cells are written back as they are."""

    @property
    def keys(self) -> list[str]:
        """The names, for a format in which every column must have its own."""
        taken, keys = set(self.names), []
        for at, name in enumerate(self.names):
            key = name if name or at in self.kept else f"column {at + 1}"
            while key != name and key in taken:
                key += "_"
            keys.append(key)
        return keys

    def as_came(self, block: Block, at: int) -> list[Any]:
        """One column: the input's cells, or a field's values, among which may be a `Failed`."""
        if at in self.computed:
            return list(map(itemgetter(self.computed[at]), block.values))
        return list(map(itemgetter(at), block.cells))

    def typed(self, block: Block, at: int) -> list[Any]:
        """One column as values. A failed field is None, but an input cell that fits no type is kept as it came."""
        if at in self.kept:
            return self.as_came(block, at)
        name = self.computed.get(at, self.names[at])
        if at not in self.computed and not (name and name in block.values[0]):
            return [None if cell == "" else cell for cell in self.as_came(block, at)]
        values = list(map(itemgetter(name), block.values))
        # Times are values only to the formulas that calculate with them.
        as_came = {Failed} if at in self.computed else {Failed, time, timedelta}
        if as_came.isdisjoint(map(type, values)):
            return values
        spares = [None] * len(values) if at in self.computed else self.as_came(block, at)
        return [spare if type(value) in as_came else value for value, spare in zip(values, spares, strict=True)]
