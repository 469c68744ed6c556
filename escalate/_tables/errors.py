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


def has_frames_extra() -> bool:
    return importlib.util.find_spec("polars") is not None


def require_frames_extra(task: str) -> None:
    if not has_frames_extra():
        raise TableError(f"{task} needs the `frames` extra", f"run {install_command('frames')}")


def require_xlsx_extra(task: str) -> None:
    if importlib.util.find_spec("openpyxl") is None:
        raise TableError(f"{task} needs the `xlsx` extra", f"run {install_command('xlsx')}")
