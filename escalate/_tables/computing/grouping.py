"""A report: the fields of each group of rows."""

from collections.abc import Iterable, Iterator, Mapping
from unicodedata import normalize

from escalate._tables.computing.failures import Failures
from escalate._tables.computing.rows import (
    Computation,
    failed_indices,
    reading_label,
    require_known,
    require_no_self_reference,
    stray_indices,
    without,
)
from escalate._tables.computing.summands import require_numbers
from escalate._tables.definitions import Formulas, Source
from escalate._tables.errors import TableError, quoted
from escalate._tables.reading import Block
from escalate._tables.writing import cell_text
from exprlang import Formula, FormulaError
from exprlang._bridge.values import Failed


class Grouping:
    """Here `formulas.fields` are computed for each group, from the rows that `computation` gives."""

    def __init__(self, computation: Computation, formulas: Formulas) -> None:
        self._labels = {name: source.label for name, source in formulas.fields.items()}
        for key in formulas.by:
            if key.text in formulas.fields and key.text not in computation.row_names:
                hint = "compute it for each row with --derive, or under [derive], in place of --field"
                raise TableError(f"{key.place}: {quoted(key.text)} exists only once the rows are grouped", hint)
        require_known(formulas.by, computation.row_names)
        self.by = list(dict.fromkeys(name.text for name in formulas.by))
        self.names = [*self.by, *formulas.fields]
        self.failures = Failures("group")
        evaluator = computation.evaluator._replace(fields=[*computation.row_names, *formulas.fields])
        self.formulas: list[tuple[str, Source, Formula]] = []
        for name, source in formulas.fields.items():
            if name in self.by or name in formulas.totals:
                problem = f"{quoted(name)} already names {'the groups' if name in self.by else 'a total'}"
                raise TableError(f"{source.place}: {problem}", "give the field its own name")
            formula = source.compile(evaluator)
            self.formulas.append((name, source, formula))
            if name not in computation.row_names:
                require_no_self_reference(name, source, formula, computation.row_names)
        self._summary = computation.summary(formulas.fields, self.by)
        self.reads = self._summary._reads.union(self.by)
        self.required = {name: reading_label(name) for name in sorted(self.reads) if name in computation.columns}
        """The columns in which a stray cell costs its row, each with a label."""

    def summarise(self, blocks: Iterable[Block], spellings: Mapping[str, Mapping[bool, str]]) -> Block:
        """`spellings` has the words with which columns write true and false."""
        blocks = require_numbers(blocks, [(source, formula) for _, source, formula in self.formulas])
        groups = self._summary.evaluate(self._rows(blocks), return_errors=True)
        for group in groups:
            for name in self.by:
                if type(group[name]) is bool and name in spellings:
                    group[name] = spellings[name].get(group[name], group[name])
            if errors := {name: value for name, value in group.items() if isinstance(value, FormulaError)}:
                parts = ["?" if name in errors else cell_text(group[name]) or "(blank)" for name in self.by]
                key = " / ".join(parts) if parts else "all rows"
                self.failures.add(quoted(key), {self._labels.get(name, "by"): each for name, each in errors.items()})
                group.update({name: Failed(error) for name, error in errors.items()})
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

    def _rows(self, blocks: Iterable[Block]) -> Iterator[dict[str, object]]:
        """A row with a stray cell, or whose group is unknown, belongs to none. It is among the failed rows already."""
        for block in blocks:
            lost = {index for name in self.by for index in failed_indices(block, name)}
            lost.update(index for name in self.reads for index in stray_indices(block, name))
            yield from without(block, lost).values
