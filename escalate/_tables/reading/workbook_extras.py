"""Finds what a workbook holds besides one plain table. Whatever is not known to be written back counts."""

import re
from contextlib import suppress
from datetime import date
from typing import Any
from zipfile import ZipFile

from escalate._tables.errors import quoted
from escalate._tables.reading.workbook_parts import FORMULA, search

EXACT_BELOW = 10**15  # Excel keeps 15 digits.
FIRST_DAY = date(1900, 3, 1).toordinal()  # Spreadsheets disagree about earlier days, or have none.

_VIEW = re.compile(rb"<(?:\w+:)?(col|pane)\s([^>]*)")
_ATTRIBUTE = re.compile(rb"""(\w+)=["']([\w.]{1,20})["']""")
_PLAIN_PARTS = re.compile(
    r".*/|\[Content_Types\]\.xml|_rels/\.rels|docProps/(?:app|core)\.xml|xl/_rels/workbook\.xml\.rels"
    r"|xl/(?:workbook|styles|sharedStrings|theme/theme\d*)\.xml"
)
_PLAIN_TAGS = b"""c v row t is si sst worksheet sheetPr outlinePr pageSetUpPr dimension sheetViews sheetView pane
    selection sheetFormatPr cols col sheetData pageMargins workbook fileVersion workbookPr bookViews workbookView sheets
    sheet calcPr""".split()
# An empty element, which holds nothing, is how some programs write that there is none.
_OTHER_TAG = re.compile(rb"<(?:\w+:)?+(?!(?:%b)[\s/>])(\w++)(?!\s*/>)" % b"|".join(_PLAIN_TAGS))
_HIDDEN = re.compile(rb"""\s(?:hidden|outlineLevel)=["'](?:[1-9]|true)""")
_TAG_NAMES = {
    b"mergeCells": "merged cells",
    b"definedNames": "named ranges",
    b"dataValidations": "data validation",
    b"conditionalFormatting": "conditional formatting",
    b"autoFilter": "a filter",
    b"hyperlinks": "links",
    b"r": "formatted text",
}
_WRITTEN_FORMATS = frozenset({"yyyy-mm-dd", "yyyy-mm-dd h:mm:ss", "h:mm:ss", "[hh]:mm:ss"})


def extra_in(archive: ZipFile, book: Any, sheet: Any, header_row: int) -> str | None:
    path = sheet._worksheet_path
    if others := [title for title in book.sheetnames if title != sheet.title]:
        return f"the sheet {quoted(others[0])}"
    if any(search(archive, path, FORMULA)):
        return "its formulas"
    if any(search(archive, path, _HIDDEN)):
        return "its hidden or grouped rows or columns"
    names = archive.namelist()
    for name in (each for each in (path, "xl/workbook.xml", "xl/sharedStrings.xml") if each in names):
        for found in search(archive, name, _OTHER_TAG):
            return _TAG_NAMES.get(found[1], f"its settings, such as {quoted(found[1].decode())}")
    for name in names:
        if name != path and not _PLAIN_PARTS.fullmatch(name):
            return f"its part {quoted(name)}"
    return _extra_in_cells(sheet, header_row)


def view_of(archive: ZipFile, path: str, columns: int) -> tuple[dict[int, float], str | None]:
    """The widths of the first columns, counted from 0, and the first cell that is not frozen."""
    from openpyxl.utils import get_column_letter

    widths: dict[int, float] = {}
    pane = None
    for found in search(archive, path, _VIEW):
        given = dict(_ATTRIBUTE.findall(found[2]))
        with suppress(KeyError, ValueError):
            if found[1] == b"col":
                places = range(int(given[b"min"]) - 1, min(int(given[b"max"]), columns))
                widths |= dict.fromkeys(places, float(given[b"width"]))
            elif given[b"state"] == b"frozen":
                pane = f"{get_column_letter(int(given.get(b'xSplit', 0)) + 1)}{int(given.get(b'ySplit', 0)) + 1}"
    return widths, pane


def _extra_in_cells(sheet: Any, header_row: int) -> str | None:
    for number, cells in enumerate(sheet.rows, 1):
        for cell in cells:
            if cell.data_type == "e":
                return f"the error in cell {cell.coordinate}"
            if type(cell.value) in (int, float) and abs(cell.value) >= EXACT_BELOW:
                return f"the number in cell {cell.coordinate}, which would become text"
            if number == header_row and not isinstance(cell.value, str | None):
                return f"the type of cell {cell.coordinate}, as a column's name is text"
            if isinstance(cell.value, date) and cell.value.toordinal() < FIRST_DAY:
                return f"the date in cell {cell.coordinate}, which would become text"
            if style := getattr(cell, "_style_id", 0) and cell.style_array:
                font = cell.font  # The header is written in bold.
                is_marked = font.i or font.u or font.strike or (font.color and font.color.type == "rgb")
                has_font = style.fontId and (number != header_row or is_marked)
                is_dressed = has_font or style.fillId or style.borderId or style.alignmentId or style.protectionId
                if is_dressed or (style.numFmtId and cell.number_format not in _WRITTEN_FORMATS):
                    return f"the formatting of cell {cell.coordinate}"
    return None
