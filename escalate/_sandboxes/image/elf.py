"""What the image needs to know about 64-bit little-endian ELF files."""

import os
import re
import struct
import subprocess
from collections.abc import Iterator
from pathlib import Path

_MAGIC = b"\x7fELF\x02\x01"
_PT_INTERP = 3
_RESOLVED = re.compile(r"^\s*(?:(?P<name>\S+) => )?(?P<path>/.*) \(0x[0-9a-f]+\)$", re.MULTILINE)


def is_elf(content: bytes) -> bool:
    return content.startswith(_MAGIC)


def is_loadable(content: bytes) -> bool:
    """An object file is not."""
    return is_elf(content) and any(_segments(content))


def stripped(content: bytes) -> bytes:
    """Only what a loader reads. Debug sections are most of a locally built Python, and every guest would hold them."""
    kept = bytearray(content[: max(offset + size for _, offset, size in _segments(content))])
    kept[0x28:0x30] = bytes(8)  # e_shoff
    kept[0x3C:0x40] = bytes(4)  # e_shnum and e_shstrndx
    return bytes(kept)


def loader_of(content: bytes) -> str | None:
    """The path of the dynamic loader that a program names, if it is not static."""
    for kind, offset, size in _segments(content):
        if kind == _PT_INTERP:
            return os.fsdecode(content[offset : offset + size].partition(b"\0")[0])
    return None


def libraries_of(path: Path) -> dict[str, Path]:
    """Every shared object that loading `path` pulls in, by the name that it is asked for."""
    environment = {name: value for name, value in os.environ.items() if name != "LD_PRELOAD"}
    listing = subprocess.run(["ldd", path], capture_output=True, text=True, env=environment, check=False).stdout
    return {Path(found["name"] or found["path"]).name: Path(found["path"]) for found in _RESOLVED.finditer(listing)}


def _segments(content: bytes) -> Iterator[tuple[int, int, int]]:
    """The kind, file offset and file size of each program header."""
    (table,) = struct.unpack_from("<Q", content, 0x20)
    entry_size, count = struct.unpack_from("<HH", content, 0x36)
    for index in range(count):
        yield struct.unpack_from("<I4xQ16xQ", content, table + index * entry_size)
