"""Cells, values and errors as the page gets them, bounded in size."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict

from escalate._json.documents import Document
from escalate._json.tagged import to_json
from escalate._service.settings import Settings
from escalate._tables.definitions import unlabelled
from escalate._tables.reading import Table
from escalate._tables.writing import cell_text
from exprlang import FormulaError
from exprlang._bridge.values import Failed

MOST_ROWS = 500

_MOST_CELLS = 20_000  # The results for them are sent again with each edit.
_CELL_CHARACTERS = 2000
_START_CHARACTERS = 200
_VALUE_BYTES = 100_000
_ALL_VALUES_BYTES = 4 * 1024 * 1024

Shown = str | Document


def rows_on_show(table: Table) -> int:
    return min(MOST_ROWS, _MOST_CELLS // max(1, len(table.columns)))


def shown_cells(cells: Sequence[object]) -> list[str]:
    return [_start(cell, _CELL_CHARACTERS) for cell in cells]


def error_document(error: FormulaError) -> Document:
    """`origin` names the formula in which it arose, if that is known."""
    span, message = error.span and asdict(error.span), unlabelled(error).message
    return {"code": error.code, "message": message, "hint": error.hint, "span": span, "origin": error._origin}


class Values:
    """Those of one answer, which share its room."""

    def __init__(self, settings: Settings) -> None:
        self._limits = settings.ceilings.limits
        self._room = min(_ALL_VALUES_BYTES, settings.max_response_bytes // 4)

    def shown(self, value: object) -> Shown:
        """Tagged JSON as text, since JavaScript would turn 2.0 into 2; or an `error`; or the `start` of a large one."""
        if isinstance(value, Failed):
            return {"error": error_document(value.error)}
        with suppress(FormulaError):
            text = to_json(value, self._limits)
            if len(text) <= max(_START_CHARACTERS, min(_VALUE_BYTES, self._room)):
                self._room -= len(text)
                return text.decode()
        return {"start": _start(value, _START_CHARACTERS)}


def _start(value: object, most: int) -> str:
    text = cell_text(value)
    return text if len(text) <= most else f"{text[:most]}…"
