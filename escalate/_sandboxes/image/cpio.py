"""The `newc` cpio format, which the kernel unpacks as its first file system. Archives may be concatenated."""

import stat
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import PurePosixPath

FILE = stat.S_IFREG | 0o444
PROGRAM = stat.S_IFREG | 0o555
DIRECTORY = stat.S_IFDIR | 0o755
SYMLINK = stat.S_IFLNK | 0o777


@dataclass(frozen=True, slots=True)
class Entry:
    """One file. `path` has no leading slash."""

    path: str
    content: bytes = b""
    mode: int = FILE
    device: tuple[int, int] = (0, 0)


def archive(entries: Iterable[Entry]) -> bytes:
    """The entries and their directories, owned by root and undated: equal entries give equal bytes."""
    by_path: dict[str, Entry] = {}
    for entry in entries:
        by_path[entry.path] = entry
        for parent in map(str, PurePosixPath(entry.path).parents[:-1]):
            by_path.setdefault(parent, Entry(parent, mode=DIRECTORY))
    ordered = [*(by_path[path] for path in sorted(by_path)), Entry("TRAILER!!!", mode=0)]
    return b"".join(_record(inode, entry) for inode, entry in enumerate(ordered, start=1))


def _record(inode: int, entry: Entry) -> bytes:
    name = entry.path.encode() + b"\0"
    uid = gid = modified = checksum = 0
    links = 1
    fields = (
        inode,
        entry.mode,
        uid,
        gid,
        links,
        modified,
        len(entry.content),
        0,
        0,
        *entry.device,
        len(name),
        checksum,
    )
    return _padded(b"070701" + b"".join(b"%08X" % field for field in fields) + name) + _padded(entry.content)


def _padded(data: bytes) -> bytes:
    return data + bytes(-len(data) % 4)
