"""The failure of a table, as opposed to a formula."""

import importlib.util

from escalate._extras import install_command
from exprlang._bridge.quoting import shorten


class TableError(Exception):
    """A table cannot be read or written. The message says where and what; the hint, what next."""

    def __init__(self, message: str, hint: str | None = None) -> None:
        super().__init__(message)
        self.hint = hint


def quoted(text: str) -> str:
    return f"`{shorten(text)}`"


def require_xlsx_extra(task: str) -> None:
    if importlib.util.find_spec("openpyxl") is None:
        raise TableError(f"{task} needs the `xlsx` extra", f"run {install_command('xlsx')}")
