"""CSV files as people save them."""

import re

import pytest

from escalate._tables.errors import TableError
from escalate._tables.options import Format
from escalate._tables.reading import BATCH_ROWS, open_table
from tests.tables.reader import read, saved

CLEAN = "name,qty,price\nZoë,2,1.5\nBob,3,20.25\n"
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
ROWS = [{"name": "Zoë", "qty": 2, "price": 1.5}, {"name": "Bob", "qty": 3, "price": 20.25}]


@pytest.mark.parametrize(
    ("content", "note"),
    [
        (CLEAN.encode("utf-8-sig"), ""),
        *[
            (CLEAN.encode(name), f"read as {name}; if letters look wrong, give --encoding")
            for name in ("utf-16", "utf-32")
        ],
        *[(CLEAN.encode(encoding), "--encoding") for encoding in ("cp1252", "utf-16-le", "utf-16-be")],
        *[(CLEAN.replace("\n", end), "") for end in ("\r\n", "\r", "\n\n", ",\n", "\n,,\n", "\n  \n", "\r\r\n")],
        *[(CLEAN.replace(",", delimiter), "") for delimiter in (";", "\t", "|", ", ", " , ")],
        (CLEAN.rstrip(), ""),
        (GERMAN, ""),
        ("sep=;\r\n" + GERMAN, ""),
        ('name, qty, price\n"Zoë", "2", 1.5\nBob, 3, 20.25', ""),
        ("\n name ,qty\u00a0,price\nZoë,2,1.5,\nBob,3,20.25,,\n", ""),
        ("Sales\n" + CLEAN, "row 2 is read as the header"),
        ("Sales,,\n,,\n" + CLEAN, "row 3 is read as the header"),
        ("Sales, first quarter\nBy Ada, for Bob\n\n" + GERMAN, "row 4 is read as the header"),
        ("Exported:,2026-01-05\nBy:,Ada\n" + CLEAN, "row 3 is read as the header"),
        ("Who,Order,\n" + CLEAN, "row 2 is read as the header"),
        ("```csv\n" + CLEAN + "```\n", "footer"),
        (CLEAN.replace("price\n", "price\n,pcs,EUR\n"), "units"),
        (CLEAN.replace("Bob", "name,qty,price\nBob"), "row 3 repeats the header"),
        (CLEAN.replace("Bob", "\ufeffname,qty,price\nBob"), "row 3 repeats the header"),
        (CLEAN + "Total,5,21.75\n", "before row 4"),
        (CLEAN + "\nGrand total:,,21.75\nPrinted by Ada\n", "--skip-footer 0"),
        (GERMAN + "Summe;5;21,75\n", "before row 4"),
        (CLEAN + "Total,5,21.75\nAverage,2.5,10.875\n", "before row 4"),
        (CLEAN + "(2 rows)\n", "footer"),
    ],
)
def test_ways_of_saving_that_change_nothing(tmp_path, content, note):
    rows, notes = read(saved(tmp_path, content))
    assert repr(rows) == repr(ROWS)
    assert note in notes if note else not notes


@pytest.mark.parametrize(
    ("content", "rows"),
    [
        ("a,b\n", []),
        ("a\n1,5\n2,25\n", [{"a": 1.5}, {"a": 2.25}]),
        ('a\n1\n""\n', [{"a": 1}, {"a": None}]),
        ("a\nx\ny\n", [{"a": "x"}, {"a": "y"}]),
        ("a,b\nx,y;z\n", [{"a": "x", "b": "y;z"}]),
        (",a\n0,x\n", [{"a": "x"}]),
        (",a,b\nx,y,z\nu,v,w\n", [{"a": "y", "b": "z"}, {"a": "v", "b": "w"}]),
        ("a,b,c\nx,,\ny,,\n", [{"a": "x", "b": None, "c": None}, {"a": "y", "b": None, "c": None}]),
        ("a,b\nx,\ny,z\n", [{"a": "x", "b": None}, {"a": "y", "b": "z"}]),
        ("a,b\n1\n2,3\n", [{"a": 1, "b": None}, {"a": 2, "b": 3}]),
        ("Title\nland,2025,2026\nDE,1,2\n", [{"land": "DE", "2025": 1, "2026": 2}]),
        ('"unit\nprice",b\n1,"x\ny"\n', [{"unit price": 1, "b": "x\ny"}]),
    ],
)
def test_unusual_shapes(tmp_path, content, rows):
    assert read(saved(tmp_path, content))[0] == rows


@pytest.mark.parametrize(
    ("text", "encoding"),
    [("Съешь же ещё этих мягких французских булок", "cp1251"), ("東京都の天気は晴れです。ありがとう", "shift_jis")],
)
def test_other_scripts(tmp_path, text, encoding):
    assert read(saved(tmp_path, f"a,b\n1,{text}\n".encode(encoding)))[0] == [{"a": 1, "b": text}]


@pytest.mark.parametrize(
    ("content", "options", "rows"),
    [
        ("a,b\n1,Łódź\n".encode("cp1250"), {"encoding": "cp1250"}, [{"a": 1, "b": "Łódź"}]),
        ("\ufeffa,b\n1,2\n", {"encoding": "utf-8"}, [{"a": 1, "b": 2}]),
        ("a:b\n1:2\n", {"delimiter": ":"}, [{"a": 1, "b": 2}]),
        ("a,b\n1,x\n", {"delimiter": "tab"}, [{"a,b": "1,x"}]),
        ("a,b\n1,x\n", {"format": Format.TSV}, [{"a,b": "1,x"}]),
        ("x,y\n\na,b\n1,2\n", {"header_row": 3}, [{"a": 1, "b": 2}]),
        ("a,b\n1,2\n3,4\nx,y,z\n\n", {"skip_footer": 2}, [{"a": 1, "b": 2}]),
        ("a,b\n1,2\n", {"skip_footer": 5}, []),
        ("a,b\nx,2\nTotal,2\n", {"skip_footer": 0}, [{"a": "x", "b": 2}, {"a": "Total", "b": 2}]),
        ("a,b\n 1 ,NA\n", {"text": ["a", "b"]}, [{"a": " 1 ", "b": "NA"}]),
    ],
)
def test_options(tmp_path, content, options, rows):
    assert read(saved(tmp_path, content), **options)[0] == rows


@pytest.mark.parametrize(
    ("content", "options", "said"),
    [
        ("", {}, "is empty"),
        ("a,a \n1,2\n", {}, "row 1: 2 columns are named `a`.*--header-row"),
        ('a,b\n1,"2\n3,4\n', {}, "row 2: a quoted cell is never closed"),
        ('a,b\n1,"2\n3,"4"\n', {}, "row 2: a quoted cell does not end"),
        ("a,b\n1,2\n3,4,5\n6,7\n", {}, "row 3: the header has 2 cells, but this row has 3"),
        ("a,b\n3,4,5\n", {}, "row 2: the header has 2 cells"),
        pytest.param("a,b\n1," + "x" * 2_000_000, {}, "row 2: a cell is longer", id="huge"),
        ("a,b\nShell,5\nTotal,7\n", {}, "row 3: .* not the sum.*--skip-footer 1"),
        ("a,b\nx,5\ny,7\n,12\n", {}, "row 4: .* the sum.*--skip-footer 1"),
        ("a,b\nx,5\ny,7\n,12\nSource: till\n", {}, "row 4: .* the sum.*--skip-footer 2"),
        ("a,b\nx,5\ny,7\nTotal 2026,12\n", {}, "row 4: .* the sum"),
        ("a,b\n1,é\n".encode() + b"2,\xe9\n", {}, "line 3: this is not utf-8.*--encoding"),
        (b"\xd0\xcf\x11\xe0", {}, "xls workbook"),
        (b"PK\x03\x04", {}, "not a readable xlsx"),
        ("<html><table>", {}, "HTML"),
        (CLEAN, {"encoding": "hex"}, "not an encoding"),
        (CLEAN, {"delimiter": ";;"}, "--delimiter cannot"),
        (CLEAN, {"decimal_mark": ";"}, "--decimal-mark cannot"),
        (CLEAN, {"header_row": 9}, "row 9: --header-row"),
        (CLEAN, {"header_row": 0}, "counts from 1"),
        (CLEAN, {"skip_footer": -1}, "--skip-footer needs"),
        (CLEAN, {"sheet": "1"}, "--sheet does not apply"),
        (CLEAN, {"text": ["prise"]}, "did you mean `price`"),
    ],
)
def test_what_is_broken_is_refused(tmp_path, content, options, said):
    with pytest.raises(TableError) as refusal:
        read(saved(tmp_path, content), **options)
    assert re.search(said, f"{refusal.value} {refusal.value.hint}")


def test_a_subtotal_is_noted(tmp_path):
    assert "row 3, `Subtotal`" in read(saved(tmp_path, "a,b\nx,1\nSubtotal,1\ny,2\n"))[1]


def test_passes_agree_across_batches(tmp_path):
    count = BATCH_ROWS + 1
    with open_table(saved(tmp_path, "a;b\n\n" + "x;0,5\n" * count + f"Total;{count // 2},5\n")) as table:
        survey = table.survey(needed=["b"])
        first, second = list(table.blocks(survey)), list(table.blocks(survey))
        assert (table.delimiter, table.decimal_mark, survey.rows) == (";", ",", count)
    assert first == second
    assert first[-1] == ([count + 2], [["x", "0,5"]], [{"b": 0.5}])


def test_a_file_that_changes_between_passes_is_refused(tmp_path):
    with open_table(saved(tmp_path, CLEAN)) as table:
        survey = table.survey(needed=["qty"])
        saved(tmp_path, CLEAN + "Cy,1,1\n")
        with pytest.raises(TableError, match="changed"):
            list(table.blocks(survey))


@pytest.mark.parametrize(("last", "header"), [(",,y,6", ["a", "b"]), (",late,y,6", ["", "a", "b"])])
def test_only_columns_that_are_empty_to_the_end_are_a_margin(tmp_path, last, header):
    with open_table(saved(tmp_path, ",,a,b\n" + ",,x,5\n" * 600 + last)) as table:
        (block,) = table.blocks(table.survey(needed=["b"]))
        assert table.header == header
    assert block.cells[-1] == last.lstrip(",").split(",")
    assert (len(block.values), block.values[-1]) == (601, {"b": 6})
