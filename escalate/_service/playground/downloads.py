"""The whole result table, as `exprlang run` writes it."""

import base64
import tempfile
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import Literal

from starlette.responses import Response

from escalate._service.assistance import answer
from escalate._service.bodies import parse
from escalate._service.desk import Desk
from escalate._service.errors import RequestError
from escalate._service.playground.advice import Advice
from escalate._service.playground.recipes import output_name
from escalate._service.playground.uploads import too_large
from escalate._service.playground.work import Work, new_job
from escalate._tables.definitions import BadFormula
from escalate._tables.options import Format
from escalate._tables.reading import Block
from escalate._tables.writing import cell_text, output_format, write_table


class DownloadRequest(Work):
    format: Literal["csv", "xlsx"]


def download(desk: Desk, body: bytes) -> Response:
    asked, advice = DownloadRequest.of(parse(body)), Advice()
    asked.require_names()
    most = desk.settings.max_response_bytes * 2 // 3  # Base64 adds a third.
    with asked.table.opened(desk.settings, decimal=asked.decimal) as table, tempfile.TemporaryDirectory() as folder:
        format, formulas, path = output_format(None, Format(asked.format)), asked.loaded(), Path(folder, "result")
        try:
            job = new_job(desk, table, formulas, advice, format)
            asked.table.require_few(job.prepare((), writes_cells=True), desk.settings)
            blocks = _bounded(job.computed({}), formulas.fields, most)
            advice.note(*write_table(path, format, job.row_layout(), blocks, raw=False, table=table))
        except BadFormula as bad:
            raise RequestError(422, bad.error.code, f"in {bad.place}: {bad.error.message}", bad.error.hint) from None
        job.finish()
        _require_within(path.stat().st_size, most)
        content = base64.b64encode(path.read_bytes()).decode()
    document = {"name": output_name(asked.table, format), "content": content, "notes": advice.notes}
    return answer(document | {"failed": job.rows.failures.count}, desk.settings)


def _bounded(blocks: Iterable[Block], fields: Collection[str], most: int) -> Iterator[Block]:
    """Stops before the disk fills: a short formula can give megabytes for each row."""
    size = 0
    for block in blocks:
        size += sum(len(cell_text(row[name])) for row in block.values for name in fields)
        _require_within(size, most)
        yield block


def _require_within(size: int, most: int) -> None:
    if size > most:
        raise too_large(f"the result is larger than {most:,} bytes")
