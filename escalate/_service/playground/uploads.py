"""The table that a request brings. It is a temporary file while the request lasts, and nothing is kept."""

import base64
import io
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path, PurePath
from typing import Annotated, Any

from pydantic import Field

from escalate._service.bodies import Body, invalid
from escalate._service.errors import RequestError
from escalate._service.settings import Settings
from escalate._tables.errors import TableError
from escalate._tables.options import format_of, read_options
from escalate._tables.reading import Table, open_table
from escalate._tables.reading.opening import COMPRESSED

MOST_COLUMNS = 200
SMALLER = "try the formulas on a part of the table, then give the whole to `exprlang run`"

_MIB = 1024 * 1024
_FILE_BYTES = 2 * _MIB
_UNPACKED_BYTES = 16 * _MIB


class Upload(Body):
    name: Annotated[str, Field(min_length=1, max_length=255)]
    """For messages, and for the format that its suffix names. It is never opened."""
    content: str
    """Base64."""
    options: dict[str, Any] = Field(default_factory=dict)
    """Those of `exprlang run` for reading a table, as a formulas file spells them for a lookup."""

    @contextmanager
    def opened(self, settings: Settings, *, decimal: bool = False) -> Iterator[Table]:
        """A `TableError` within the block refuses the request."""
        format = format_of(PurePath(self.name))
        try:
            options = replace(read_options(self.options, flag), decimal=decimal)
            with tempfile.TemporaryDirectory() as folder:
                path = Path(folder, f"table.{format or 'txt'}")
                path.write_bytes(self._bytes(most_file_bytes(settings)))
                with open_table(path, options, name=self.name) as table:
                    if len(table.columns) > MOST_COLUMNS:
                        raise TableError(f"{self.name} has more than {MOST_COLUMNS} columns", SMALLER)
                    yield table
        except TableError as error:
            raise RequestError(422, "bad-table", str(error), error.hint) from None

    def require_few(self, rows: int, settings: Settings) -> None:
        if rows > settings.max_rows:
            raise too_large(f"{self.name} has more than {settings.max_rows:,} rows")

    def _bytes(self, most: int) -> bytes:
        try:
            content = base64.b64decode(self.content, validate=True)
        except ValueError:
            raise invalid("content: should be base64") from None
        if len(content) > most:
            raise too_large(f"{self.name} is larger than {most:,} bytes")
        if content.startswith(COMPRESSED):  # The limit on its size would bound nothing.
            raise TableError(f"{self.name} is gzip or Parquet", "save it as CSV, JSON or xlsx")
        # The reader words what is wrong with a damaged archive.
        damaged = zipfile.BadZipFile, ValueError, NotImplementedError
        with suppress(*damaged), zipfile.ZipFile(io.BytesIO(content)) as archive:
            if sum(part.file_size for part in archive.infolist()) > _UNPACKED_BYTES:
                raise too_large(f"{self.name} unpacks to more than {_UNPACKED_BYTES:,} bytes")
        return content


def most_file_bytes(settings: Settings) -> int:
    return min(_FILE_BYTES, settings.max_body_bytes * 2 // 3)  # Base64 adds a third.


def flag(key: str) -> str:
    return f"--{key.replace('_', '-')}"


def too_large(message: str) -> RequestError:
    return RequestError(413, "too-large", message, SMALLER)
