"""What the page shows of a table whatever the formulas: its columns and its first rows."""

from collections.abc import Iterator
from itertools import islice

from starlette.responses import Response

from escalate._service.assistance import answer
from escalate._service.bodies import parse
from escalate._service.desk import Desk
from escalate._service.playground.schemas import schema_of
from escalate._service.playground.showing import rows_on_show, shown_cells
from escalate._service.playground.uploads import Upload
from escalate._tables.errors import TableError
from escalate._tables.reading import Survey, Table


def describe(desk: Desk, body: bytes) -> Response:
    upload = Upload.of(parse(body))
    with upload.opened(desk.settings) as table:
        bare = table.survey(needed=())
        upload.require_few(bare.rows, desk.settings)
        rows = list(islice(_rows(table, _likely_types(table)), rows_on_show(table)))
    columns = [{"name": name, "schema": schema_of([values.get(name) for *_, values in rows])} for name in table.columns]
    shown = [{"number": number, "cells": shown_cells(cells)} for number, cells, _ in rows]
    return answer({"columns": columns, "rows": shown, "count": bare.rows, "notes": bare.cautions}, desk.settings)


def _likely_types(table: Table) -> Survey:
    """For headings and suggestions only. The formulas that read a column settle its type."""
    columns = list(filter(None, table.columns))
    try:
        return table.survey(needed=table.judge(columns), wanted=columns)
    except TableError:  # A column is ambiguous only beside the others.
        return table.survey(needed=(), wanted=columns)


def _rows(table: Table, survey: Survey) -> Iterator[tuple[int, list[object], dict[str, object]]]:
    for block in table.blocks(survey):
        yield from zip(block.numbers, block.cells, block.values, strict=True)
