"""Replaces a file only once all of it is written."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


@contextmanager
def replacing(path: Path, mode: int | None = 0o444) -> Iterator[BinaryIO]:
    """A new file that takes the place of `path` once it is whole, and vanishes if the block fails."""
    draft = path.with_name(f".exprlang-{secrets.token_hex(8)}.part")
    try:
        with draft.open("xb") as file:
            if mode is not None:
                draft.chmod(mode)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
