"""Turns a file's bytes into text."""

import io
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, filterfalse, islice
from typing import IO

from escalate._tables.errors import TableError

_LONGEST_LINE = 64 << 20


class Text:
    """A file as text. `note` names an encoding that nobody asked for, unless it is UTF-8."""

    def __init__(self, name: str, file: IO[bytes], asked: str | None) -> None:
        self._name, self._file = name, file
        self.encoding = asked or _encoding_of(file)
        note = f"the text is read as {self.encoding}; if letters look wrong, give --encoding"
        self.note = None if asked or self.encoding.startswith("utf-8") else note

    @contextmanager
    def opened(self) -> Iterator[IO[str]]:
        self._file.seek(0)
        text = io.TextIOWrapper(self._file, self.encoding, newline="")
        try:
            if text.read(1) != "\ufeff":
                text.seek(0)
            yield text
        except UnicodeError as error:
            problem = (
                f"{self._name}, line {self._line_of(error)}: this is not {self.encoding.removesuffix('-sig')} text"
            )
            raise TableError(problem, "give the file's encoding with --encoding, or save it as UTF-8") from None
        finally:
            if not self._file.closed:
                text.detach()

    def size(self) -> int:
        position = self._file.tell()
        size = self._file.seek(0, io.SEEK_END)
        self._file.seek(position)
        return size

    def position(self) -> int:
        """Roughly how many bytes have been read."""
        return self._file.tell()

    def _line_of(self, error: UnicodeError) -> int:
        end = self._file.tell() - len(error.object) + error.start if isinstance(error, UnicodeDecodeError) else 0
        self._file.seek(0)
        return 1 + sum(self._file.read(min(1 << 20, end - at)).count(b"\n") for at in range(0, end, 1 << 20))


def _encoding_of(file: IO[bytes]) -> str:
    """No detector alone reads both a few Western accents and the other code pages, so two cases come before it."""
    file.seek(0)
    start = file.read(1 << 20)
    if (marked := json.detect_encoding(start)) in ("utf-8-sig", "utf-16", "utf-32"):
        return marked
    if b"\0" in start[:4]:
        return _detected(start, ["utf_16_le", "utf_16_be"]) or marked
    file.seek(0)
    pieces = filterfalse(bytes.isascii, iter(lambda: file.read(1 << 16) + file.readline(_LONGEST_LINE), b""))
    lines = list(islice(filterfalse(bytes.isascii, chain.from_iterable(map(io.BytesIO, pieces))), 500))
    if not lines or _fits(lines[0], "utf-8") or len(lines[0]) >= _LONGEST_LINE:
        return "utf-8"  # A bad byte further on is then damage.
    sample = b"".join(lines)
    has_few_accents = _fits(sample, "cp1252") and not re.search(rb"[\x80-\xff]{4}", sample)
    return "cp1252" if has_few_accents else _detected(sample) or "cp1252"


def _fits(data: bytes, encoding: str) -> bool:
    return data.decode(encoding, "ignore").encode(encoding) == data


def _detected(data: bytes, among: list[str] | None = None) -> str | None:
    from charset_normalizer import from_bytes  # Slow to import, and seldom needed.

    best = from_bytes(data, cp_isolation=among, threshold=1 if among else 0.2).best()
    return best.encoding if best else None
