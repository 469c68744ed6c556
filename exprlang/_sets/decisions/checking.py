"""Finds a table's overlaps, gaps and rows that can never win. A row is a box: a set of positions for each input.

Whether boxes cover another is as hard as satisfiability, so each search has an allowance of work. What it reports
is true whether or not it ends: a cell with a formula counts as holding, or as not, whichever claims less.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial, reduce
from itertools import islice, pairwise, takewhile
from operator import gt, lt
from typing import Any

from exprlang._api.environment import Evaluator
from exprlang._api.formula import Formula
from exprlang._sets.decisions import findings
from exprlang._sets.decisions.axes import FOREIGN, Edges, intersection, ranges
from exprlang._sets.decisions.cells import Cells
from exprlang._sets.decisions.columns import Columns
from exprlang._sets.decisions.domains import Domain, keys_read_by
from exprlang._sets.decisions.findings import Example, Finding
from exprlang._sets.decisions.index import Index
from exprlang._sets.decisions.policies import are_same
from exprlang._syntax.cells.reading import Computed

Box = Sequence[Edges]

_WORK, _WORK_PER_ROW = 20_000_000, 400  # In about tenths of a microsecond.
_MOST_FINDINGS = 100
_MOST_GAPS = 20


class _Exhausted(Exception):
    pass


def check_table(cells: Cells, columns: Columns, inputs: Sequence[Formula], evaluator: Evaluator) -> list[Finding]:
    check, policy = _Check(cells, columns, inputs, evaluator), cells.definition.policy
    found = check.gathered(check.unreachable_rows, "rows that can never win", _MOST_FINDINGS)
    if policy in ("unique", "any"):
        found = check.gathered(check.overlaps, "overlaps", _MOST_FINDINGS) + found
    if not cells.definition.traits.expects_a_match:
        return found
    if not cells.defaults:
        found += check.gathered(check.gaps, "gaps", _MOST_GAPS)
    return [*found, findings.with_formulas(cells.definition, sorted(columns.doubtful))] if columns.doubtful else found


def _both(one: list[Edges], other: list[Edges]) -> list[Edges]:
    """Row by row. Rows with equal cells go on sharing one result, which the index relies on."""
    pairs = {(id(a), id(b)): (a, b) for a, b in zip(one, other, strict=True)}
    found = {key: intersection(*pair) for key, pair in pairs.items()}
    return [found[id(a), id(b)] for a, b in zip(one, other, strict=True)]


class _Check:
    def __init__(self, cells: Cells, columns: Columns, inputs: Sequence[Formula], evaluator: Evaluator) -> None:
        self._cells, self._table, self._doubtful = cells, cells.definition, columns.doubtful
        sharing = defaultdict[str, list[int]](list)
        for column, heading in enumerate(self._table.inputs):
            sharing[heading.strip()].append(column)
        self._headings = list(sharing)
        self._keys = [keys_read_by(inputs[column]) or [heading] for heading, (column, *_) in sharing.items()]
        self._domains = [
            Domain(columns.axes[column], evaluator._analyse(inputs[column].source, known={}, strict=True)._type)
            for column, *_ in sharing.values()
        ]
        self._whole = [(0, columns.axes[column].size) for column, *_ in sharing.values()]
        self._sides = [reduce(_both, [columns.edges[each] for each in group]) for group in sharing.values()]
        self._count = len(self._table.rows)
        self._index = Index(self._sides, self._count)

    def gathered(self, search: Callable[[], Iterator[Finding]], what: str, most: int) -> list[Finding]:
        self._index.work, self._allowed = 0, _WORK + _WORK_PER_ROW * self._count
        found: list[Finding] = []
        try:
            found += islice(search(), most + 1)
        except _Exhausted:
            return [*found, findings.incomplete(what)]
        return found if len(found) <= most else [*found[:most], findings.abridged(most, what)]

    def overlaps(self) -> Iterator[Finding]:
        for row in range(self._count):
            if row in self._doubtful:
                continue
            for other in takewhile(partial(gt, row), self._neighbours(row)):
                is_sure = True if self._table.policy == "unique" else self._differ(row, other)
                if is_sure is not None:
                    shared = list(map(intersection, self._box(row), self._box(other)))
                    if (point := self._point_in(shared)) is not None:
                        yield findings.overlap(self._table, (other, row), self._example(point), is_sure=is_sure)

    def gaps(self) -> Iterator[Finding]:
        for point in self._uncovered([each.usual for each in self._domains], range(self._count)):
            rest = [self._value_in(at, each.usual) or 0 for at, each in enumerate(self._domains)][len(point) :]
            values, row = self._example(point + rest)
            yield findings.gap((dict(islice(values.items(), len(point))), row))

    def unreachable_rows(self) -> Iterator[Finding]:
        beats = self._order()
        for row in range(self._count):
            box = self._box(row)
            if (point := self._point_in(box)) is None:
                at = next(at for at, edges in enumerate(box) if self._value_in(at, edges) is None)
                yield findings.impossible(self._table, row, self._headings[at])
            elif beats and (rivals := self._rivals(row, point, beats)):
                self._spend(sum(map(len, box)))
                possible = [intersection(edges, each.possible) for edges, each in zip(box, self._domains, strict=True)]
                if next(self._uncovered(possible, rivals), None) is None:
                    holding = set(self._index.holding(point))
                    winner = reduce(lambda a, b: b if beats(b, a) else a, filter(holding.__contains__, rivals))
                    alone = next(self._uncovered(possible, [winner]), None) is None
                    yield findings.unreachable(
                        self._table, row, [winner] if alone else rivals, winner, self._example(point)
                    )

    def _rivals(self, row: int, point: Sequence[int], beats: Callable[[int, int], bool]) -> list[int]:
        """The rows that could hide it. None are given if it wins at this one point, as most rows do."""
        for other in self._index.holding(point):
            self._spend(5)
            if other not in self._doubtful and beats(other, row):
                return [each for each in self._neighbours(row) if beats(each, row)]
            if other >= row and self._table.policy == "first":
                break
        return []

    def _order(self) -> Callable[[int, int], bool] | None:
        """Whether one row is sure to keep another from the result, where both match."""
        cells, policy = self._cells, self._table.policy
        if policy == "first":
            return lt
        if policy not in ("priority", "min", "max"):
            return None
        outputs = [dict(zip(self._table.outputs, each, strict=True)) for each in zip(*cells.results, strict=True)]
        deciding = list(cells.priorities if policy == "priority" else self._table.outputs)
        known = [all(type(each[name]) is not Computed for name in deciding) for each in outputs]
        if policy == "priority":
            ranks = [(cells.rank(each), row) if known[row] else ([], 0) for row, each in enumerate(outputs)]
            return lambda one, other: known[one] and known[other] and ranks[one] < ranks[other]
        better = lt if policy == "min" else gt

        def is_better(one: int, other: int, name: str) -> bool:
            if outputs[one][name] is None or outputs[other][name] is None:
                return outputs[other][name] is None and (outputs[one][name] is not None or one < other)
            (kind, key), (other_kind, other_key) = (cells.scale.key(outputs[each][name]) for each in (one, other))
            return kind is other_kind and (better(key, other_key) or (key == other_key and one < other))

        return lambda one, other: known[one] and known[other] and all(is_better(one, other, each) for each in deciding)

    def _differ(self, one: int, other: int) -> bool | None:
        """True if their outputs surely do, False if they may, and None if they are the same."""
        verdict = None
        for results in self._cells.results:
            self._spend(10)
            if Computed in (type(results[one]), type(results[other])):
                verdict = verdict if results[one] == results[other] else False
            elif not are_same(self._cells, results[one], results[other]):
                return True
        return verdict

    def _box(self, row: int) -> Box:
        return [side[row] for side in self._sides]

    def _neighbours(self, row: int) -> Iterator[int]:
        """The rows without formulas that share a position with it in every column."""
        box = [None if edges == whole else edges for edges, whole in zip(self._box(row), self._whole, strict=True)]
        for other in self._index.meeting(box):
            self._spend(5)
            if other not in self._doubtful:
                yield other

    def _uncovered(self, box: Box, rows: Sequence[int]) -> Iterator[list[int]]:
        """Points of the box that no row holds, each without the last columns if those make no difference.

        It sweeps one column, and searches the next in each stretch.
        """
        seen: set[tuple[int, frozenset[int]]] = set()
        searches = [iter([(frozenset(rows), list[int]())] * all(box))]
        while searches:
            if (found := next(searches[-1], None)) is None:
                searches.pop()
                continue
            holding, point = found
            depth = len(point)
            if not holding:
                yield point
            elif depth < len(box) and (depth, holding) not in seen:
                seen.add((depth, holding))
                if not any(self._takes_the_rest(row, box, depth) for row in holding):
                    searches.append(self._stretches(box, holding, point))

    def _takes_the_rest(self, row: int, box: Box, depth: int) -> bool:
        for at in range(depth, len(box)):
            self._spend(4)
            edges, wanted = self._sides[at][row], box[at]
            if not edges or edges[-2] > wanted[0] or edges[-1] < wanted[-1]:
                return False
        return True

    def _stretches(
        self, box: Box, rows: frozenset[int], point: list[int]
    ) -> Iterator[tuple[frozenset[int], list[int]]]:
        depth = len(point)
        changes = defaultdict[int, list[int]](list, {edge: [] for edge in self._whole[depth]})
        for row in rows:
            self._spend(3 * len(edges := self._sides[depth][row]))
            for edge in edges:
                changes[edge].append(row)
        holding: set[int] = set()
        for start, stop in pairwise(sorted(changes)):
            holding.symmetric_difference_update(changes[start])
            self._spend(30)
            if inside := intersection((start, stop), box[depth]):
                self._spend(len(holding) + len(inside) + depth)
                yield frozenset(holding), [*point, self._value_in(depth, inside) or 0]

    def _point_in(self, box: Box) -> list[int] | None:
        point = [self._value_in(at, edges) for at, edges in enumerate(box)]
        return None if None in point else point  # type: ignore[return-value]

    def _value_in(self, column: int, edges: Edges) -> int | None:
        """A position that has an example, and if it can be, that of an ordinary value."""
        examples, least = self._domains[column].examples, None
        for start, stop in ranges(edges):
            for position in range(start, stop):
                if position in examples:
                    if position > FOREIGN:
                        return position
                    least = position
            self._spend(stop - start)
        return least

    def _example(self, point: Sequence[int]) -> Example:
        values = [each.examples[position] for each, position in zip(self._domains, point, strict=True)]
        row: dict[str, Any] = {}
        for heading, (*path, last), value in zip(self._headings, self._keys, values, strict=True):
            holder: Any = row
            for key in path:
                holder = holder.setdefault(key, {}) if type(holder) is dict else None
            if type(holder) is dict and last not in holder:
                holder[last] = value if type(value) is not dict else {}
            else:
                row.setdefault(heading, value)
        return dict(zip(self._headings, values, strict=True)), row

    def _spend(self, work: int) -> None:
        self._index.work += work
        if self._index.work > self._allowed:
            raise _Exhausted
