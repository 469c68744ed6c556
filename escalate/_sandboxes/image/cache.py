"""Images on disk, shared between processes.

<digest>.cpio    an image, named by its content
<key>.link       a symbolic link to the image that a set of stamps gave, so that a lookup reads no content
<key>.layer      one layer, so that a change to another does not compile this one again
"""

import hashlib
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from escalate._files import replacing
from escalate._sandboxes.image.contents import Layer
from escalate._sandboxes.image.cpio import archive
from escalate._sandboxes.pruning import mark_used, unused

_KEPT = {".cpio": 4, ".layer": 12, ".part": 0}


def image_of(layers: Sequence[Layer], directory: Path) -> Path:
    """The image made of `layers`, built in `directory` unless it is there already."""
    link = directory / f"{_digest(*(layer.stamp.encode() for layer in layers))}.link"
    if image := _follow(link):
        return image
    directory.mkdir(0o755, parents=True, exist_ok=True)
    with _locked(directory):
        return _follow(link) or _build(layers, link)


def _follow(link: Path) -> Path | None:
    try:
        image = link.with_name(os.readlink(link))
    except FileNotFoundError:
        return None
    mark_used(image)
    return image if image.exists() else None


def _build(layers: Sequence[Layer], link: Path) -> Path:
    archives = [_archive_of(layer, link.parent) for layer in layers]
    image = link.with_name(f"{_digest(*archives)}.cpio")
    with replacing(image) as file:
        file.writelines(archives)
    link.unlink(missing_ok=True)
    link.symlink_to(image.name)
    _prune(link.parent)
    return image


def _archive_of(layer: Layer, directory: Path) -> bytes:
    path = directory / f"{_digest(layer.stamp.encode())}.layer"
    if not path.exists():
        with replacing(path) as file:
            file.write(archive(layer.entries()))
    mark_used(path)
    return path.read_bytes()


def _prune(directory: Path) -> None:
    for suffix, kept in _KEPT.items():
        for path in unused(directory.glob(f"*{suffix}"), kept=kept):
            path.unlink()
    for path in directory.iterdir():
        if path.is_symlink() and not path.exists():
            path.unlink()


def _digest(*parts: bytes) -> str:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(part)
    return digest.hexdigest()[:32]


@contextmanager
def _locked(directory: Path) -> Iterator[None]:
    import fcntl  # Not on Windows, where this module is still imported.

    with open(directory / "lock", "a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        try:
            yield
        finally:
            fcntl.flock(lock, fcntl.LOCK_UN)  # Closing is not enough if another thread has forked meanwhile.
