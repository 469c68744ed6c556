import csv
import gc
import io
import json
import random
import sys
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path
from types import SimpleNamespace

import openpyxl
import pytest

from escalate._tables.errors import TableError
from escalate._tables.options import Format
from escalate._tables.reading import Block
from escalate._tables.writing import Layout, needs_values, output_format, workbook, write_table
from exprlang import EvaluationError
from exprlang._core.rows import Failed

FAILED = Failed(EvaluationError("no"))
RUNNING = [
    *("=1+1", "+A1", "-A1", "@SUM(A1)", " =1", "\n=1", "\tx", "\rx", "＝1", "-1+1", "-2+3+cmd|' /C calc'!A0"),
    *("-A$1", "-5\0=1", "+1 555-0100", "--1+1", "=5", "- item"),
]
HARMLESS = [
    *("-5", "+5", " -5 ", "-.5", "-1e-07", "-1,234.50", "-1.234,50 €", "-1 234,50", "-$5.00", "-R$5,00", "-12%"),
    *("-5 EUR", "-CHF 1'200.50", "+4930123456", "-", "a=b", "2026-01-05", "a@example.com", "'=1", ""),
]


@pytest.fixture
def write(tmp_path):
    def write(format, layout, blocks, raw=False, table=None):
        path = tmp_path / f"out.{format}"
        write_table(path, Format(format), layout, blocks, raw=raw, table=table)
        return openpyxl.load_workbook(path).active if format == "xlsx" else path.read_bytes().decode()

    return write


def computed(*values):
    """A table of one field, `x`."""
    return Layout([], [], ["x"]), [Block(range(len(values)), [], [{"x": value} for value in values])]


def given(header, rows, **fields):
    values = [{name: column[at] for name, column in fields.items()} for at in range(len(rows))]
    return Layout(header, [name.strip() for name in header], list(fields)), [Block(range(len(rows)), rows, values)]


def parsed(text, delimiter=","):
    return list(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, strict=True))


@pytest.mark.parametrize(
    ("name", "asked", "expected"),
    [
        *((None, None, "csv"), (None, "json", "json"), ("a.txt", None, "csv"), ("a.TSV", None, "tsv")),
        *(("a.ndjson", None, "jsonl"), ("a.xlsx", None, "xlsx"), ("a.json", "jsonl", "jsonl")),
    ],
)
def test_the_format_follows_the_name(name, asked, expected):
    format = output_format(name and Path(name), asked and Format(asked))
    assert (format, needs_values(format)) == (expected, expected not in ("csv", "tsv"))


@pytest.mark.parametrize(("name", "asked"), [("a.xls", None), ("a.csv.gz", None), ("a.xlsx", Format.JSON)])
def test_a_name_that_would_mislead_is_refused(name, asked):
    with pytest.raises(TableError, match="cannot write"):
        output_format(Path(name), asked)


def test_a_missing_extra_names_its_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "openpyxl", None)
    with pytest.raises(TableError, match="`xlsx` extra") as caught:
        output_format(Path("a.xlsx"), None)
    assert "pip install" in caught.value.hint
    assert "openpyxl" in caught.value.hint


def test_input_cells_stay_and_a_field_takes_its_columns_place(write):
    table = given([" id ", "price"], [["007", "$1.50"], ["008", "NA"]], price=[3.0, FAILED], ok=[True, None])
    assert write("csv", *table) == " id ,price,ok\n007,3.0,True\n008,,\n"


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (Decimal("1.50"), "1.50"),
        (Decimal("1E+3"), "1000"),
        (Decimal("1E+999999"), "1E+999999"),
        (-(10**30), "-1" + "0" * 30),
        (date(2026, 1, 5), "2026-01-05"),
        (datetime(2026, 1, 5, 9, tzinfo=UTC), "2026-01-05T09:00:00+00:00"),
        (timedelta(hours=-1), "'-1:00:00"),
        ([Decimal("1.50"), {date(2026, 1, 5): "é"}], '[1.50, {"2026-01-05": "é"}]'),
        (None, ""),
        (FAILED, ""),
    ],
)
def test_a_value_is_written_alike_whatever_shares_its_column(write, value, text):
    for others in ([], [None], [1], ["a"]):
        assert parsed(write("csv", *computed(value, *others)))[1] == [text]


@pytest.mark.parametrize(
    ("format", "delimiter", "mark", "expected"),
    [
        ("csv", ";", ",", "a;n;m\n1.234,5;2,5;v1.2\n7;0,10;0,5\n"),
        ("tsv", ";", ",", "a\tn\tm\n1.234,5\t2,5\tv1.2\n7\t0,10\t0,5\n"),
        ("csv", "\t", ",", "a;n;m\n1.234,5;2,5;v1.2\n7;0,10;0,5\n"),
        ("csv", ",", ",", 'a,n,m\n"1.234,5","2,5",v1.2\n7,"0,10","0,5"\n'),
        ("csv", None, None, 'a,n,m\n"1.234,5",2.5,v1.2\n7,0.10,0.5\n'),
    ],
)
def test_computed_numbers_follow_the_inputs_conventions(write, format, delimiter, mark, expected):
    table = given(["a"], [["1.234,5"], ["7"]], n=[2.5, Decimal("0.10")], m=["v1.2", 0.5])
    assert write(format, *table, table=SimpleNamespace(delimiter=delimiter, decimal_mark=mark)) == expected


@pytest.mark.parametrize("text", RUNNING + HARMLESS)
def test_text_never_runs_in_a_spreadsheet_unless_raw(write, text):
    table = given([text], [["plain"], [text]], field=[1, text])
    safe = f"'{text}" if text in RUNNING else text
    assert parsed(write("csv", *table)) == [[safe, "field"], ["plain", "1"], [safe, safe]]
    assert parsed(write("csv", *table, raw=True)) == [[text, "field"], ["plain", "1"], [text, text]]


@pytest.mark.parametrize(("format", "delimiter"), [("csv", ","), ("tsv", "\t")])
@pytest.mark.parametrize("width", [1, 3])
def test_any_text_is_read_back_by_the_csv_module(write, format, delimiter, width):
    chance = random.Random(width)
    rows = [
        ["".join(chance.choices('a,;"\r\n\t \0é', k=chance.randrange(4))) for _ in range(width)] for _ in range(900)
    ]
    header = list("abc"[:width])
    blocks = [given(header, rows[at : at + 3])[1][0] for at in range(0, len(rows), 3)]
    assert parsed(write(format, Layout(header, header, []), blocks, raw=True), delimiter) == [header, *rows]


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (Decimal("12345678901234567890.10"), "12345678901234567890.10"),
        (date(2026, 1, 5), '"2026-01-05"'),
        (-timedelta(days=1, seconds=10.5), '"-P1DT0H0M10.5S"'),
        (float("-inf"), '"-Infinity"'),
        (float("nan"), '"NaN"'),
        ({1: (True, None), "$date": 0.1}, '{"1":[true,null],"$date":0.1}'),
        ('="é"\n\ud800', r'"=\"é\"\n\ud800"'),
        (FAILED, "null"),
    ],
)
def test_json_is_plain(write, value, text):
    assert write("jsonl", *computed(value)) == f'{{"x":{text}}}\n'
    assert json.loads(write("json", *computed(value, value))) == [{"x": json.loads(text)}] * 2


def test_typed_formats_keep_stray_cells_and_unnamed_columns(write):
    names = ["100%", "", "column 2"]
    values = [{"100%": 1.5, "column 2": "b"}, {"100%": FAILED, "column 2": None}]
    table = Layout(names, names, []), [Block([2, 3], [["$1.50", "a", "b"], ["soon", "", ""]], values)]
    assert json.loads(write("json", *table)) == [
        {"100%": 1.5, "column 2_": "a", "column 2": "b"},
        {"100%": "soon", "column 2_": None, "column 2": None},
    ]
    assert list(write("xlsx", *table).values)[1:] == [(1.5, "a", "b"), ("soon", None, None)]


def test_no_rows(write):
    assert [write(format, *computed()) for format in ("csv", "json", "jsonl")] == ["x\n", "[\n]\n", ""]
    assert list(write("xlsx", *computed()).values) == [("x",)]


def test_a_workbook_holds_real_values(write):
    values = [1, 0.1 + 0.2, True, datetime(2026, 1, 5, 9, 30), time(9, 30), timedelta(hours=30), "007"]
    sheet = write("xlsx", *computed(*values, date(2026, 1, 5), Decimal("1.50"), Decimal(1) / 3))
    cells = sheet["A"][1:]
    assert [cell.value for cell in cells] == [*values, datetime(2026, 1, 5), 1.5, 1 / 3]
    assert "".join(cell.data_type for cell in cells) == "nnbdddsdnn"
    assert [cell.number_format for cell in cells[-3:]] == ["yyyy-mm-dd", "0.00", "General"]


def test_what_a_workbook_cannot_hold_is_text(write):
    cases = [
        ("=1+1", "=1+1"),
        ("#N/A", "#N/A"),
        ("a\x01b\ud800_x0041_", "a_x0001_b_xD800__x005F_x0041_"),
        ("x" * 32_767, "x" * 32_767),
        (10**15 + 1, "1000000000000001"),
        (Decimal("999999999999999.99"), "999999999999999.99"),
        (float("inf"), "inf"),
        (datetime(2026, 1, 5, tzinfo=UTC), "2026-01-05T00:00:00+00:00"),
        (date(1899, 1, 1), "1899-01-01"),
        (timedelta(hours=-1), "-1:00:00"),
        ([1, 2], "[1, 2]"),
    ]
    cells = write("xlsx", *computed(*(value for value, _ in cases)))["A"][1:]
    assert [(cell.data_type, cell.value) for cell in cells] == [("s", text) for _, text in cases]


def test_a_workbooks_header_is_text(write):
    header = write("xlsx", *given(["=A2", ""], [["1", "2"]]))["A1"]
    assert (header.data_type, header.value) == ("s", "=A2")


@pytest.mark.parametrize("text", ["x" * 32_768, "😀" * 16_384], ids=["letters", "emoji"])
def test_a_cell_too_long_for_a_workbook_is_refused(write, tmp_path, text):
    with pytest.raises(TableError, match="row 3 of the output, column `x`"):
        write("xlsx", *computed("a", text))
    assert not list(tmp_path.iterdir())


def test_too_many_rows_for_a_sheet_are_refused(write):
    rows = workbook.SHEET_ROWS
    with pytest.raises(TableError, match="1,048,576 rows"):
        write("xlsx", Layout([], [], ["x"]), [Block(range(rows), [], [{"x": 1}] * rows)])


@pytest.mark.parametrize("format", Format)
def test_a_failure_leaves_the_old_file(write, tmp_path, format):
    def blocks():
        yield from computed(*range(300))[1]
        raise KeyboardInterrupt

    (tmp_path / f"out.{format}").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        write(format, computed()[0], blocks())
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_workbook_can_be_piped(capsysbinary):
    write_table(None, Format.XLSX, *computed(1), raw=False, table=None)
    assert list(openpyxl.load_workbook(io.BytesIO(capsysbinary.readouterr().out)).active.values) == [("x",), (1,)]


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("format", Format)
def test_a_full_disk_is_one_plain_error(format):
    with pytest.raises(TableError, match="No space left"):
        write_table(Path("/dev/full"), format, *computed(*range(300)), raw=False, table=None)
    gc.collect()  # Whatever was left open would complain now.
