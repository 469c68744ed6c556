"""The file that a command writes its table to."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from escalate._files import replacing
from escalate._tables.errors import TableError


def require_writable(path: Path) -> None:
    """Renaming a file over another would ask only its folder. Root may write anything, so the mode is asked too."""
    if not path.absolute().parent.is_dir():
        raise TableError(f"cannot write {path}: there is no folder {path.parent}")
    if path.is_file() and not (os.access(path, os.W_OK) and path.stat().st_mode & 0o222):
        raise TableError(f"cannot write {path}: it is read-only", "make it writable, or give -o another name")


@contextmanager
def writing_to(path: Path) -> Iterator[BinaryIO]:
    """A stream whose content becomes `path` if the block ends well. Otherwise `path` stays as it was."""
    try:
        require_writable(path)
        if path.exists() and not path.is_file():  # A device or a pipe must not be replaced.
            with path.open("wb") as stream:
                yield stream
            return
        target = Path(os.path.realpath(path))
        with replacing(target, mode=None) as stream:
            with suppress(FileNotFoundError):
                _copy_ownership(target, Path(stream.name))
            yield stream
    except BrokenPipeError:
        raise
    except OSError as error:
        raise TableError(f"cannot write {path}: {error.strerror}") from None


def _copy_ownership(target: Path, draft: Path) -> None:
    old, new = target.stat(), draft.stat()
    if (old.st_uid, old.st_gid) != (new.st_uid, new.st_gid):
        try:
            os.chown(draft, old.st_uid, old.st_gid)
        except PermissionError:
            problem = f"cannot replace {target} and keep its owner and group"
            raise TableError(problem, "give -o another name, or write to standard output") from None
    shutil.copystat(target, draft)  # With the mode come access lists, and the times.
    os.utime(draft)
