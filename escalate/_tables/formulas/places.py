"""Where each character of a formula stands in its TOML file. tomllib keeps no positions."""

import os
import re
import tomllib
from pathlib import Path
from typing import Any

from escalate._tables.definitions import Key
from escalate._tables.errors import TableError
from escalate._tables.formulas.toml import look_up, read_text
from exprlang import Span

_STRING = "|".join(
    [r'"""(?:[^"\\]|\\.|"(?!""))*+"{3,5}', r"'''(?:[^']|'(?!''))*+'{3,5}", r'"(?:[^"\\\n]|\\.)*+"', r"'[^'\n]*+'"]
)
_HEADING = rf"(?m:^[ \t]*\[(?:{_STRING}|[^\n#'\",])*+(?=#|$))"
_TOKEN = re.compile(rf"#[^\n]*+|(?P<value>{_STRING})(?![ \t]*[=.])|{_STRING}|{_HEADING}", re.DOTALL)
_LITERAL_CHARACTER = re.compile(r"\r\n|.", re.DOTALL)
_BASIC_CHARACTER = re.compile(r"(?P<nothing>\\[ \t]*\r?\n[ \t\r\n]*)|\\u.{4}|\\U.{8}|\\x..|\\.|\r\n|.", re.DOTALL)
_OPENING = re.compile(r"""(?:\"\"\"|''')(?:\r?\n)?|.""")


class Places:
    """Reads the file again with each text value replaced by its own position, so that tomllib finds the keys."""

    def __init__(self, path: Path) -> None:
        if os.path.exists(path) and not os.path.isfile(path):  # A pipe would be empty the second time, and so pass.
            raise TableError(f"{path} is not a regular file", "name each file of formulas, as in formulas/*.toml")
        self.text = read_text(path)
        try:
            self._marked: Any = tomllib.loads(_TOKEN.sub(_mark, self.text))
        except (ValueError, RecursionError):
            self._marked = {}  # The loader says what is wrong.

    def has_text(self, key: Key) -> bool:
        mark = look_up(self._marked, key)
        return isinstance(mark, str) and bool(re.fullmatch(r"\d+ \d+", mark))

    def span(self, key: Key, start: int, end: int) -> Span:
        """In the file, for a stretch of the text at `key`."""
        mark = look_up(self._marked, key[:-1])
        if not isinstance(mark, str):  # One text may stand for a list of one.
            mark = mark[key[-1]]
        first, last = map(int, mark.split())
        opening = _OPENING.match(self.text, first, last)
        assert opening
        stop = last - min(3, len(opening[0]))
        pattern = _BASIC_CHARACTER if self.text[first] == '"' else _LITERAL_CHARACTER
        offsets = [each.start() for each in pattern.finditer(self.text, opening.end(), stop) if not each.lastgroup]
        offsets.append(stop)
        return Span._of(self.text, offsets[min(start, len(offsets) - 1)], offsets[min(end, len(offsets) - 1)])


def _mark(token: re.Match[str]) -> str:
    return f'"{token.start("value")} {token.end()}"' if token["value"] else token[0]
