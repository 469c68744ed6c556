"""The outcome of a job as the page shows it: the totals, the first rows, and the first rows after those that failed."""

from collections import defaultdict
from collections.abc import Sequence

from escalate._json.documents import Document
from escalate._service.playground.schemas import schema_of
from escalate._service.playground.showing import Values, error_document, rows_on_show, shown_cells
from escalate._service.settings import Settings
from escalate._tables.computing.blocks import RowErrors, select
from escalate._tables.job import Job
from escalate._tables.reading import Block

LATER_FAILED_ROWS = 100

_Samples = dict[str, list[object]]


def results_of(job: Job, fields: Sequence[str], settings: Settings) -> Document:
    """Of a job that is prepared. It computes every row."""
    values = Values(settings)
    totals = [
        {"name": name, "schema": schema_of([value]), "value": values.shown(value)}
        for name, value in job.rows.totals.items()
    ]
    rows = _Rows(job, fields, values)
    for _ in job.computed({}, then=rows.take):
        pass
    job.finish()
    failures = job.rows.failures
    return {
        "totals": totals,
        "inputs": [{"name": name, "schema": schema_of(rows.given[name])} for name in rows.inputs],
        "fields": [{"name": name, "schema": schema_of(rows.computed[name])} for name in fields],
        "rows": rows.shown,
        "failed": failures.count,
        "failures": [{"heading": heading, "error": error_document(error)} for heading, error in failures.describe()],
    }


class _Rows:
    def __init__(self, job: Job, fields: Sequence[str], values: Values) -> None:
        self._job, self._fields, self._values = job, fields, values
        self.inputs = sorted(job.rows.inputs())
        self.shown: list[Document] = []
        self._first = self._on_show = rows_on_show(job.table)
        self._later = LATER_FAILED_ROWS
        self.given: _Samples = defaultdict(list)
        self.computed: _Samples = defaultdict(list)

    def take(self, block: Block, errors: RowErrors) -> Block:
        failed = {number for number in block.numbers if number in errors or number in self._job.rows.left_out}
        kept = select(block, [self._has_room(number in failed) for number in block.numbers])
        inputs = self._job.inputs_of(kept) if kept.numbers else []
        for number, cells, scope, given in zip(*kept, inputs, strict=True):
            row: Document = {
                "number": number,
                "failed": number in failed,
                "inputs": [self._values.shown(given[name]) for name in self.inputs],
                "fields": [self._values.shown(scope[name]) for name in self._fields],
            }
            if len(self.shown) >= self._on_show:  # The page has the others' cells.
                row["cells"] = shown_cells(cells)
            self.shown.append(row)
            _sample(self.given, self.inputs, given, row["inputs"])
            _sample(self.computed, self._fields, scope, row["fields"])
        return block

    def _has_room(self, has_failed: bool) -> bool:
        if self._first:
            self._first -= 1
            return True
        self._later -= has_failed
        return has_failed and self._later >= 0


def _sample(samples: _Samples, names: Sequence[str], scope: dict[str, object], shown: Sequence[object]) -> None:
    """Only values that were small enough to be sent are held."""
    for name, each in zip(names, shown, strict=True):
        if isinstance(each, str):
            samples[name].append(scope[name])
