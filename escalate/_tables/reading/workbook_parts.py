"""The parts of an xlsx archive, where openpyxl misreads them or gives no access."""

import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from typing import IO, Any
from zipfile import ZipFile

FORMULA = re.compile(rb"<(?:\w+:)?f[ >/]")

_PIECE = 1024 * 1024
# The built-in number formats for dates and times in Chinese, Japanese, Korean and Thai. No file spells them out.
_ASIAN_DATES = frozenset({*range(27, 37), *range(50, 59), *range(71, 82)})
_STRICT = re.compile(rb"""((?:xmlns(?::\w+)?|Type)=["'])http://purl\.oclc\.org/ooxml/(\w+)/""")


def transitional(archive: ZipFile, stack: ExitStack) -> IO[bytes] | None:
    """For Strict Open XML, a copy under the usual namespaces, which is all that its cells need."""
    if "_rels/.rels" not in archive.namelist() or not any(search(archive, "_rels/.rels", _STRICT)):
        return None
    copy = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    with ZipFile(copy, "w") as renamed:
        for name in dict.fromkeys(archive.namelist()):
            with archive.open(name) as old, renamed.open(name, "w") as new:
                new.write(_STRICT.sub(rb"\1http://schemas.openxmlformats.org/\2/2006/", old.read(_PIECE)))
                shutil.copyfileobj(old, new)
    return copy


def load_values(file: IO[bytes]) -> Any:
    from openpyxl.cell.text import Text
    from openpyxl.reader.excel import ExcelReader
    from openpyxl.xml.constants import SHARED_STRINGS, SHEET_MAIN_NS
    from openpyxl.xml.functions import iterparse

    reader: Any = ExcelReader(file, read_only=True, data_only=True, keep_links=False)

    def read_strings() -> None:
        """openpyxl's own drops every `x005F_`, after which an escape cannot be told from text that looks like one."""
        if (part := reader.package.find(SHARED_STRINGS)) is not None:
            with reader.archive.open(part.PartName[1:]) as strings:
                for _, node in iterparse(strings):
                    if node.tag == f"{{{SHEET_MAIN_NS}}}si":
                        reader.shared_strings.append(Text.from_tree(node).content)
                        node.clear()

    reader.read_strings = read_strings
    reader.read()
    styles = enumerate(reader.wb._cell_styles)
    reader.wb._date_formats = {
        *reader.wb._date_formats,
        *(at for at, style in styles if style.numFmtId in _ASIAN_DATES),
    }
    return reader.wb


def search(archive: ZipFile, name: str, pattern: re.Pattern[bytes]) -> Iterator[re.Match[bytes]]:
    """The matches in a part, of a pattern that lies within one tag."""
    with archive.open(name) as part:
        rest = b""
        while piece := part.read(_PIECE):
            whole, bracket, last = (rest + piece).rpartition(b"<")
            yield from pattern.finditer(whole)
            rest = bracket + last[:_PIECE]
        yield from pattern.finditer(rest)
