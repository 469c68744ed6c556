"""A table's input columns as positions, with the index over them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from exprlang._core.errors import FormulaError
from exprlang._sets.decisions.axes import FOREIGN, Axis, Edges
from exprlang._sets.decisions.cells import Cells
from exprlang._sets.decisions.index import Index
from exprlang._syntax.cells.reading import Condition


class Columns:
    def __init__(self, cells: Cells) -> None:
        headings = [each.strip() for each in cells.definition.inputs]
        distinct = defaultdict[str, dict[int, Condition]](dict)
        for heading, conditions in zip(headings, cells.conditions, strict=True):
            distinct[heading].update(zip(map(id, conditions), conditions, strict=True))
        axes = {heading: Axis(conditions.values(), cells.scale) for heading, conditions in distinct.items()}
        self.axes = [axes[heading] for heading in headings]
        """Columns with one heading, as for a lower and an upper bound, share theirs."""
        self.edges: list[list[Edges]] = []
        """For each column and row, where its cell may hold."""
        self.doubtful: set[int] = set()
        """The rows with a formula in an input cell. The index cannot rule such a cell out."""
        for axis, conditions in zip(self.axes, cells.conditions, strict=True):
            own = dict(zip(map(id, conditions), conditions, strict=True))
            known, whole = {key: axis.edges(each) for key, each in own.items()}, (0, axis.size)
            found = [known[id(each)] for each in conditions]
            self.doubtful.update([row for row, edges in enumerate(found) if edges is None])
            self.edges.append([whole if edges is None else edges for edges in found])
        self.index = Index(self.edges, len(cells.definition.rows))

    def candidates(self, values: Sequence[Any]) -> Iterable[tuple[int, bool]]:
        """The rows that may match, in order, each with whether it is sure to. A value may be an error."""
        positions = list(map(position_on, self.axes, values))
        is_sure = None not in positions
        return ((row, is_sure and row not in self.doubtful) for row in self.index.holding(positions))


def position_on(axis: Axis, value: Any) -> int | None:
    """None where a cell may fail, which no index can say."""
    if isinstance(value, FormulaError) or ((position := axis.position(value)) == FOREIGN and axis.ordered):
        return None
    return position
