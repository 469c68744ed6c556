"""Spreads some of a report's keys over columns."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any

from escalate._tables.computing.sorting import identities, sort_keys
from escalate._tables.definitions import Source
from escalate._tables.errors import TableError, quoted
from escalate._tables.reading import Block
from escalate._tables.writing import cell_text
from exprlang._bridge.values import Failed

if TYPE_CHECKING:
    from escalate._tables.columnar.computing import Columns

MOST_COLUMNS = 16_384  # As in a workbook.
_CELLS_AT_ONCE = 100_000


class _Line(dict[str, object]):
    """Holds only the cells that have a group, as most may have none."""

    def __missing__(self, name: str) -> None:
        return None


class Pivot:
    """A row for each group of `by`, and a column for each value of `keys` and each of the `fields`."""

    def __init__(self, by: Sequence[str], keys: Sequence[Source], fields: Sequence[str]) -> None:
        self._keys, self._place = list(dict.fromkeys(key.text for key in keys)), keys[0].place
        self._by, self._fields = [name for name in by if name not in self._keys], fields

    def watch(self, blocks: "Iterable[Block | Columns]") -> "Iterator[Block | Columns]":
        """Passes the rows on, and stops as soon as they would make too many columns."""
        seen: set[tuple[object, ...]] = set()
        for block in blocks:
            rows = block.values if isinstance(block, Block) else block.keys(self._keys)
            seen.update(key for key in _keys_of(rows, self._keys) if Failed not in key)
            if len(self._by) + len(seen) * len(self._fields) > MOST_COLUMNS:
                names = " and ".join(map(quoted, self._keys))
                problem = f"the values of {names} would make more than {MOST_COLUMNS:,} columns"
                raise TableError(f"{self._place}: {problem}", "pivot on a key with fewer values, and give this to --by")
            yield block

    def spread(self, groups: Sequence[dict[str, Any]]) -> tuple[list[str], Iterator[Block]]:
        """The names of the columns, and the rows."""
        keys = _keys_of(groups, self._keys)
        examples = list(dict(zip(keys, groups, strict=True)).items())
        for name in reversed(self._keys):
            ranks = sort_keys([group[name] for _, group in examples], False)
            examples = [examples[at] for at in sorted(range(len(examples)), key=ranks.__getitem__)]
        taken = dict.fromkeys(self._by)
        headings = {key: [self._heading(group, field, taken) for field in self._fields] for key, group in examples}

        lines: dict[object, _Line] = {}
        for line_key, key, group in zip(_keys_of(groups, self._by), keys, groups, strict=True):
            if (line := lines.get(line_key)) is None:
                line = lines[line_key] = _Line({name: group[name] for name in self._by})
            line.update(zip(headings[key], map(group.__getitem__, self._fields), strict=True))
        return list(taken), _blocks(lines.values(), max(1, _CELLS_AT_ONCE // max(1, len(taken))))

    def _heading(self, group: dict[str, Any], field: str, taken: dict[str, None]) -> str:
        parts = ["#ERROR" if type(group[key]) is Failed else cell_text(group[key]) or "(blank)" for key in self._keys]
        heading = "_".join([field] * (len(self._fields) > 1) + parts)
        while heading in taken:
            heading += "_"
        taken[heading] = None
        return heading


def _keys_of(rows: Sequence[dict[str, Any]], names: Sequence[str]) -> list[tuple[object, ...]]:
    columns = [identities([row[name] for row in rows]) for name in names]
    return list(zip(*columns, strict=True)) if names else [()] * len(rows)


def _blocks(lines: Iterable[dict[str, object]], size: int) -> Iterator[Block]:
    remaining, first = iter(lines), 1
    while batch := list(islice(remaining, size)):
        yield Block(range(first, first + len(batch)), [[] for _ in batch], batch)
        first += len(batch)
