"""Tells whether a file is the one that a table is read from, by whatever name."""

import hashlib
import os
import stat
from contextlib import suppress
from pathlib import Path
from typing import IO, Any


class Origin:
    def __init__(self, file: IO[bytes], *, is_stdin: bool) -> None:
        self._status, self.is_stdin = status_of(file), is_stdin
        self.copy: Any = None
        """What came through a pipe."""

    def is_file(self, status: os.stat_result | None) -> bool:
        """A terminal is both input and output, and no file."""
        return bool(status and self._status and stat.S_ISREG(status.st_mode) and os.path.samestat(status, self._status))

    def is_at(self, path: Path) -> bool:
        """A pipe, as in `cat t.csv |`, has no name. It is taken for a file that holds the same bytes."""
        with suppress(OSError):
            if self.is_file(status := path.stat()):
                return True
            if self.copy and stat.S_ISREG(status.st_mode) and status.st_size == self.copy.seek(0, os.SEEK_END):
                self.copy.seek(0)
                with path.open("rb") as file:
                    return (
                        hashlib.file_digest(file, "sha256").digest()
                        == hashlib.file_digest(self.copy, "sha256").digest()
                    )
        return False


def status_of(stream: IO[Any]) -> os.stat_result | None:
    try:
        return os.fstat(stream.fileno())
    except OSError:  # It is in memory.
        return None
