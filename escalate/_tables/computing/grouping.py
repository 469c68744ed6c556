"""A report: the fields of each group of rows."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any
from unicodedata import normalize

from escalate._tables.computing.blocks import failed_indices, reading_label, stray_indices, without
from escalate._tables.computing.failures import Failures
from escalate._tables.computing.lists import evaluate_on_lists
from escalate._tables.computing.rows import Computation
from escalate._tables.computing.summands import require_numbers
from escalate._tables.computing.windows import Arrangement, Windows
from escalate._tables.definitions import Formulas, Source, in_written_order, placed, texts
from escalate._tables.errors import TableError, quoted
from escalate._tables.formulas.names import require_distinct, require_known, require_no_self_reference, users_of
from escalate._tables.reading import Block
from escalate._tables.writing import cell_text
from exprlang import FieldSet, Formula, FormulaError, Summary
from exprlang._bridge.values import Failed

if TYPE_CHECKING:
    from escalate._tables.columnar.computing import Columns

_Group = dict[str, Any]


class Grouping:
    """Here `formulas.fields` and `formulas.windows` are computed for the groups of the rows of `computation`."""

    def __init__(self, computation: Computation, formulas: Formulas) -> None:
        self._computation, self._fields, self._windows = computation, formulas.fields, formulas.windows
        sources = {**formulas.fields, **formulas.windows}
        self._labels = {name: source.label for name, source in sources.items()}
        for key in formulas.keys:
            if key.text in sources and key.text not in computation.row_names:
                hint = "compute it for each row with --derive, or under [derive], in place of --field"
                raise TableError(f"{key.place}: {quoted(key.text)} exists only once the rows are grouped", hint)
        require_known(formulas.keys, computation.row_names)
        require_distinct((), Formulas(fields=formulas.fields, windows=formulas.windows))
        self.by = list(dict.fromkeys(name.text for name in formulas.keys))
        self.failures = Failures("group")
        evaluator = computation.evaluator._replace(fields=[*computation.row_names, *sources])
        self.formulas: list[tuple[str, Source, Formula]] = []
        for name, source in sources.items():
            if name in self.by or name in formulas.totals:
                problem = f"{quoted(name)} already names {'the groups' if name in self.by else 'a total'}"
                raise TableError(f"{source.place}: {problem}", "give the field its own name")
            formula = source.compile(evaluator)
            self.formulas.append((name, source, formula))
            if name not in computation.row_names:
                require_no_self_reference(name, source, formula, computation.row_names)
            if name in formulas.windows:
                _require_of_groups(source, formula, {*self.by, *formulas.totals, *sources} - {name})
                self._window({name: source})
        self.reads = self._summary()._reads.union(self.by).difference(formulas.windows)
        self.required = {name: reading_label(name) for name in sorted(self.reads) if name in computation.columns}
        """The columns in which a stray cell costs its row, each with a label."""

        with placed(sources):
            graph = FieldSet(texts(sources), evaluator=evaluator)
        windowed = users_of(graph, formulas.windows)
        self._late = [name for name in graph._steps if name in windowed]
        """What must wait until all the groups have their other fields."""
        self.outputs = in_written_order(formulas, windowed)
        self.names = [*self.by, *self.outputs]
        self._arrangement = Arrangement(formulas, self.names)
        self._arrangement.require_apart_from(windowed)

    def summarise(self, blocks: "Iterable[Block | Columns]", spellings: Mapping[str, Mapping[bool, str]]) -> Block:
        """`spellings` has the words with which columns write true and false."""
        of_rows = [(source, formula) for name, source, formula in self.formulas if name in self._fields]
        early = {name: source for name, source in self._fields.items() if name not in self._late}
        read_late = {each for name, _, formula in self.formulas if name in self._late for each in formula._reads}
        lists = sorted(self.reads.intersection(read_late).difference(self.by, early))
        kept = {name: Source(f"field({name!r})", reading_label(name)) for name in lists}
        summary = self._computation.summary(early | kept, self.by)
        groups = summary.evaluate(self._rows(require_numbers(blocks, of_rows)), return_errors=True)
        for group in groups:
            group.update({name: Failed(each) for name, each in group.items() if isinstance(each, FormulaError)})
        if self._late:
            self._add_late(groups, lists)
        for group in groups:
            for name in self.by:
                if type(group[name]) is bool and name in spellings:
                    group[name] = spellings[name].get(group[name], group[name])
            if errors := {name: group[name].error for name in self.names if type(group[name]) is Failed}:
                self.failures.add(self._key(group), {self._labels.get(name, "by"): errors[name] for name in errors})
        return Block(range(1, len(groups) + 1), [[] for _ in groups], groups)

    def near_twins(self, groups: Block) -> Iterator[str]:
        """A note for each `--by` whose groups a spreadsheet's pivot table, or a reader, would take for one."""
        for name in self.by:
            seen: dict[str, str] = {}
            for key in (group[name] for group in groups.values):
                if (
                    type(key) is str
                    and (first := seen.setdefault(normalize("NFKC", key).casefold().strip(), key)) != key
                ):
                    twins = f"{quoted(first)} and {quoted(key)} are separate groups of {quoted(name)}"
                    yield f"{twins}; to join them, group by a --derive with UPPER and TRIM"
                    break

    def _summary(self) -> Summary:
        return self._computation.summary(self._fields, [*self.by, *self._windows], also=self._windows)

    def _window(self, sources: Mapping[str, Source]) -> Summary:
        return self._computation.summary(sources, also=self._labels)

    def _add_late(self, groups: Sequence[_Group], lists: Sequence[str]) -> None:
        """`lists` are the columns that each group has kept."""
        columns = {name: [group[name] for group in groups] for name in self.names if name not in self._late}
        windows = Windows(columns, len(groups), self._arrangement, lambda place: f"group {self._key(groups[place])}")
        sizes = [max((len(each[name]) for name in lists if type(each[name]) is list), default=0) for each in groups]
        summary = self._summary()
        for name in self._late:
            if name in self._windows:
                values = windows.add(name, self._windows[name], self._window)
            else:
                values = columns[name] = [
                    Failed(each._within(self._labels[name])) if isinstance(each, FormulaError) else each
                    for each in evaluate_on_lists(summary, name, groups, sizes)
                ]
            for group, value in zip(groups, values, strict=True):
                group[name] = value

    def _key(self, group: _Group) -> str:
        parts = ["?" if type(group[name]) is Failed else cell_text(group[name]) or "(blank)" for name in self.by]
        return quoted(" / ".join(parts) if parts else "all rows")

    def _rows(self, blocks: "Iterable[Block | Columns]") -> Iterator[dict[str, object]]:
        for block in blocks:
            if isinstance(block, Block):
                yield from without(block, self._lost(block)).values
            else:
                lost = [block.failed.numbers[index] for index in self._lost(block.failed)] if block.failed else []
                yield from block.without(lost).bundles(self.by, self.reads)

    def _lost(self, block: Block) -> set[int]:
        """A row with a stray cell, or whose group is unknown, belongs to none. It is among the failed rows already."""
        lost = {index for name in self.by for index in failed_indices(block, name)}
        return lost.union(index for name in self.reads for index in stray_indices(block, name))


def _require_of_groups(source: Source, formula: Formula, known: Collection[str]) -> None:
    for name in sorted(formula.fields.difference(known)):
        problem = f"it runs over the groups, but {quoted(name)} has a value for each row"
        raise TableError(f"{source.place}: {problem}", f"sum {quoted(name)} up in a --field, and read that")
