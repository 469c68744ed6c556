"""xlsx workbooks."""

import itertools
import re
import sys
import zipfile
from datetime import date, datetime
from decimal import Decimal

import openpyxl
import pytest
from openpyxl.xml.constants import SHARED_STRINGS, SHEET_MAIN_NS

from escalate._tables.errors import TableError
from escalate._tables.reading import open_table
from tests.tables.reader import read

SHEET = "xl/worksheets/sheet1.xml"


@pytest.fixture
def workbook(tmp_path):
    def write(*sheets, edit=lambda xml: xml, formats=()):
        book = openpyxl.Workbook()
        for number, rows in enumerate(sheets):
            sheet = book.create_sheet(f"Part {number + 1}") if number else book.active
            for row in rows:
                sheet.append(row)
        for cell, format in formats:
            book.active[cell].number_format = format
        book.save(tmp_path / "draft.xlsx")
        path = tmp_path / "book"
        with zipfile.ZipFile(tmp_path / "draft.xlsx") as draft, zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as out:
            for name in draft.namelist():
                out.writestr(name, edit(draft.read(name).decode()) if name == SHEET else draft.read(name))
        return path

    return write


def test_values_between_a_title_and_a_total(workbook):
    path = workbook(
        [
            ["Sales"],
            [],
            ["zip", "day", "at", "net", "paid"],
            [2139, date(2026, 1, 5), datetime(2026, 1, 5), 0.1, True],
            [10115, "6 Jan 2026", datetime(2026, 1, 5, 9), "1,200.50"],
            ["Total", None, None, "=SUM(D4:D5)"],
        ],
        formats=[("A4", "00000")],
        edit=lambda xml: xml.replace('ref="A1:E6"', 'ref="A1:A1"'),
    )
    assert read(path, decimal=True)[0] == [
        {"zip": "02139", "day": date(2026, 1, 5), "at": datetime(2026, 1, 5), "net": Decimal("0.1"), "paid": True},
        {"zip": "10115", "day": date(2026, 1, 6), "at": datetime(2026, 1, 5, 9), "net": 1200.5, "paid": None},
    ]


@pytest.mark.parametrize("title", [[], ["Sales"], [None, None, "Sales"]])
def test_a_table_at_an_offset(workbook, title):
    rows = [["a", "b"], ["x", 5], ["y", 6], [], ["Source: the office"]]
    path = workbook([title, [], *([None, None, *row] for row in rows)])
    with open_table(path) as table:
        assert table.header == ["a", "b"]
    assert read(path)[0] == [{"a": "x", "b": 5}, {"a": "y", "b": 6}]


def test_sheets(workbook):
    path = workbook([["Read me"]], [["a", "b"], [1, 2]], [["a", "b"], [3, 4]])
    rows, notes = read(path)
    assert (rows, "--sheet" in notes) == ([{"a": 1, "b": 2}], True)
    assert read(path, sheet="Part 3") == read(path, sheet="3") == ([{"a": 3, "b": 4}], "")
    with pytest.raises(TableError, match="no sheet `4`"):
        read(path, sheet="4")


def test_a_formula_gives_its_saved_value_or_fails(workbook):
    def save_values(xml):
        xml = xml.replace("<v/>", "<v></v>").replace("<v />", "<v></v>")
        return xml.replace("1+1</f><v>", "1+1</f><v>2").replace('<c r="B3"', '<c r="B3" t="str"')

    rows, notes = read(workbook([["a", "b"], [1, "=1+1"], [2, '=""'], [3, "=A4*2"]], edit=save_values))
    assert [row["b"] for row in rows[:2]] == [2, None]
    assert rows[2]["b"].error.message == "`=A4*2` in column `b` is a formula with no saved value"
    assert "cell B4" in notes


@pytest.mark.parametrize(
    ("old", "new", "times", "said"),
    [
        ("<sheetData>", " ", 20_000_000, "unpacks to"),
        ('<row r="2', "0", 9, "far outside"),
        ("<sheetData>", "<", 1, "not a readable"),
    ],
)
def test_bombs_and_damage_are_refused(workbook, old, new, times, said):
    with pytest.raises(TableError, match=said):
        read(workbook([["a"], [1]], edit=lambda xml: xml.replace(old, old + new * times)))


def test_a_huge_cell_is_refused(workbook):
    cell = f'<c r="A2" t="inlineStr"><is><t>{"x" * 2_000_000}</t></is></c>'
    with pytest.raises(TableError, match="row 2: a cell is longer"):
        read(workbook([["a"]], edit=lambda xml: xml.replace("</row>", f'</row><row r="2">{cell}</row>')))


def test_the_missing_extra_is_named(workbook, monkeypatch):
    path = workbook([["a"], [1]])
    monkeypatch.setitem(sys.modules, "openpyxl", None)
    with pytest.raises(TableError) as refusal:
        read(path)
    assert "pip install" in refusal.value.hint
    assert "openpyxl" in refusal.value.hint


def test_escapes_in_shared_and_inline_text_are_decoded_once(workbook, tmp_path):
    texts = ["a_x000D_b", "_x005F_x000D_", "x005F_y", "_xD83D__xDE00_"]
    inline = workbook([["t"], *([text] for text in texts)])
    shared, places = tmp_path / "shared.xlsx", itertools.count()
    strings = "".join(f"<si><t>{text}</t></si>" for text in ["t", *texts])
    declared = f'<Override PartName="/xl/texts.xml" ContentType="{SHARED_STRINGS}"/></Types>'
    with zipfile.ZipFile(inline) as source, zipfile.ZipFile(shared, "w") as out:
        out.writestr("xl/texts.xml", f'<sst xmlns="{SHEET_MAIN_NS}">{strings}</sst>')
        for name in source.namelist():
            xml = source.read(name).decode().replace("</Types>", declared)
            out.writestr(name, re.sub('t="inlineStr"><is>.*?</is>', lambda _: f't="s"><v>{next(places)}</v>', xml))
    assert next(places) == 5
    for path in inline, shared:
        assert [row["t"] for row in read(path)[0]] == ["a\rb", "_x000D_", "x005F_y", "😀"]


def rewritten(path, change):
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, change(content))
    return path


def one_cell(path, value, number_format="General"):
    book = openpyxl.Workbook()
    book.active.append(["a", "b"])
    book.active.append([value, "x"])
    book.active["A2"].number_format = number_format
    book.save(path)
    return path


@pytest.mark.parametrize("format_id", [*range(27, 37), *range(50, 59), 71, 81])
def test_asian_built_in_formats_are_dates(tmp_path, format_id):
    path = one_cell(tmp_path / "table.xlsx", 43832, "0.00")
    rewritten(path, lambda part: part.replace(b'numFmtId="2"', b'numFmtId="%d"' % format_id))
    assert read(path)[0] == [{"a": date(2020, 1, 2), "b": "x"}]


def test_strict_open_xml(tmp_path):
    def strict(part):
        for name in b"spreadsheetml", b"officeDocument", b"drawingml":
            part = part.replace(b"schemas.openxmlformats.org/%b/2006" % name, b"purl.oclc.org/ooxml/" + name)
        return part.replace(b't="n"><v>43832', b't="d"><v>2020-01-02')

    path = rewritten(one_cell(tmp_path / "table.xlsx", 43832, "yyyy-mm-dd"), strict)
    assert read(path)[0] == [{"a": date(2020, 1, 2), "b": "x"}]
