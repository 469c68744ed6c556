"""Checks the page's formulas, and computes them over the whole table as `exprlang run` does."""

import time

from starlette.responses import Response

from escalate._errors import SandboxError
from escalate._json.documents import Document, analysis_document
from escalate._service.assistance import answer
from escalate._service.bodies import parse
from escalate._service.desk import Desk
from escalate._service.playground.advice import Advice, warning_document
from escalate._service.playground.checking import check
from escalate._service.playground.results import results_of
from escalate._service.playground.showing import error_document
from escalate._service.playground.work import Work, new_job
from escalate._tables.definitions import BadFormula, Formulas
from escalate._tables.errors import TableError
from escalate._tables.options import Format
from escalate._tables.reading import Table


class RunRequest(Work):
    sandbox: bool = False
    """Whether a guest may be started."""


def run(desk: Desk, body: bytes) -> Response:
    """The answer has `results`; or `waits`, for leave to use the sandbox; or what `stopped` it; or a `misnamed`."""
    asked, advice = RunRequest.of(parse(body)), Advice()
    with asked.table.opened(desk.settings, decimal=asked.decimal) as table:
        formulas, misnamed = asked.loaded(), asked.misnamed()
        outcome = {} if misnamed else _outcome(desk, asked, table, formulas, advice)
        entries = check(table, formulas, asked.engine(desk))
    taken = [*table.names, *(each.name for each in asked.formulas)]
    reports: list[Document] = [
        {"misnamed": error_document(misnamed[at])} if at in misnamed else {} for at in range(len(asked.formulas))
    ]
    for at, each in asked.well_named().items():
        entry = entries[each.key]
        warnings = [warning_document(call, taken) for call in advice.warnings if call.source is entry.source]
        reports[at] = {"label": each.label, "analysis": analysis_document(entry.analysis), "warnings": warnings}
    return answer({"formulas": reports, "notes": advice.notes} | outcome, desk.settings)


def _outcome(desk: Desk, asked: RunRequest, table: Table, formulas: Formulas, advice: Advice) -> Document:
    started = time.perf_counter()
    try:
        job = new_job(desk, table, formulas, advice, Format.CSV)
        if not asked.sandbox and any(formula.tier != "fast" for *_, formula in job.rows.named_formulas):
            return {"waits": True}
        asked.table.require_few(job.prepare((), writes_cells=True), desk.settings)
        results = results_of(job, list(formulas.fields), desk.settings)
    except BadFormula as bad:
        return {"stopped": error_document(bad.error) | {"place": bad.place}}
    except TableError as error:
        return {"stopped": {"message": str(error), "hint": error.hint}}
    except SandboxError as error:
        return {"stopped": {"message": str(error)}, "waits": True}
    return {"results": results, "milliseconds": (time.perf_counter() - started) * 1000}
