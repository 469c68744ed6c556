"""`-o` onto a file that is there, and above all onto the input."""

import json
import os
import subprocess
import sys
from datetime import date, timedelta

import openpyxl
import pytest
from openpyxl.comments import Comment
from openpyxl.styles import Font, PatternFill
from openpyxl.workbook.defined_name import DefinedName

from tests.cli.command import PROGRAM, in_process

PLAIN = "a,b\n1,2\n3,4\n"
TITLED = "Sales\n" + PLAIN
ADD = ("--field", "c", "a * 2")


def assert_refused(path, *arguments, naming):
    before = path.read_bytes()
    done = in_process(*arguments, "-o", path)
    assert (done.returncode, path.read_bytes()) == (2, before), done.stderr
    assert naming in done.stderr
    assert not list(path.parent.glob(".*.part"))


@pytest.mark.parametrize(
    ("content", "arguments", "naming"),
    [
        (TITLED, ADD, "row 1, above the header"),
        (TITLED, ("--header-row", "2"), "row 1, above the header"),
        (PLAIN + "(2 rows)\n", ADD, "the footer in row 4"),
        ("a\n1\n```\n", ADD, "the footer in row 3"),
        (PLAIN, ("--skip-footer", "1"), "--skip-footer"),
        ("a,b\nkg,m\n1,2\n3,4\n5,6\n", ADD, "units"),
        (PLAIN + PLAIN, ADD, "row 4, which repeats"),
        ("sep=,\n" + PLAIN, ADD, "`sep=`"),
        (PLAIN + "# checked\n5,6\n", ("--skip-comments",), "start with #"),
        ("x,\n" + PLAIN, ("--header-row", "1-2"), "rows 1 to 2"),
        (PLAIN, ("--where", "a / 0 > 1"), "row 2, in which --where failed: division by zero"),
        (PLAIN + "5,6\n" * 12_000 + "x,7\n", ("--where", "a > 0"), "row 12004"),
        (PLAIN + "tbd,6\n", ("--field", "a", "a * 2"), "`tbd` in row 4"),
        (PLAIN + "tbd,6\n", ("--field", "A", "A * 2"), "`tbd` in row 4"),
        (PLAIN, ("--derive", "b", "b / (a - 3)", "--sort", "a"), "`4` in row 3"),
        (PLAIN, ("--limit", "1"), "--limit"),
        (PLAIN, ("--to", "json"), "--to csv"),
        ("a,b\n1,Genève\n".encode("cp1252"), ("--field", "c", '"Łódź"'), "which has no `Ł`"),
    ],
    ids=lambda each: str(each)[:30],
)
def test_text_that_would_lose_something_stays_whole(table, content, arguments, naming):
    path = table(content)
    assert_refused(path, "run", path, *arguments, naming=naming)


def test_a_report_and_rules_are_held_to_the_same(table, toml):
    path = table(TITLED)
    assert_refused(path, "rules", toml("[[rules]]\nname = 'x'\nwhen = 'a > 1'"), path, naming="row 1")
    assert_refused(table(PLAIN), "report", path, "--field", "n", "sum(a)", naming="its rows")


@pytest.mark.parametrize(
    ("content", "arguments", "code", "after"),
    [
        (PLAIN, ("--field", "a", "a * 2"), 0, "a,b\n2,2\n6,4\n"),
        (PLAIN, ("--where", "a > 1"), 0, "a,b\n3,4\n"),
        (PLAIN + "tbd,6\n", ADD, 1, "a,b,c\n1,2,2\n3,4,6\ntbd,6,\n"),
        (PLAIN + ",7\n", ("--field", "a", "a * 2"), 1, "a,b\n2,2\n6,4\n,7\n"),
        ("a,b\n1,@ada\n", ("--field", "c", "b"), 0, "a,b,c\n1,@ada,'@ada\n"),
        ("a,b\r\n1,2\r\n", ADD, 0, "a,b,c\n1,2,2\n"),
        ("a\tb\n1\t2\n", ADD, 0, "a\tb\tc\n1\t2\t2\n"),
        *[
            ("a,b\n1,Genève\n".encode(e), ADD, 0, "a,b,c\n1,Genève,2\n".encode(e))
            for e in ("cp1252", "utf-8-sig", "utf-16")
        ],
    ],
)
def test_what_was_asked_for_is_changed_and_nothing_else(table, content, arguments, code, after):
    path = table(content)
    assert in_process("run", path, *arguments, "-o", path).returncode == code
    assert path.read_bytes() == (after if isinstance(after, bytes) else after.encode())


@pytest.mark.parametrize(
    "command",
    [
        "$X run table.csv -o ./sub/../table.csv",
        "ln -s table.csv link.csv; $X run table.csv -o link.csv",
        "ln -s table.csv link.csv; $X run link.csv -o table.csv",
        "ln table.csv link.csv; $X run link.csv -o table.csv",
        "ln -s . here; $X run table.csv -o here/table.csv",
        "$X run - -o table.csv < table.csv",
        "$X run /dev/stdin -o table.csv < table.csv",
        "$X run - -o /dev/stdin < table.csv",
        "cat table.csv | $X run - -o table.csv",
        "$X run table.csv -o /dev/stdout >> table.csv",
        "$X run table.csv >> table.csv",
        "$X run table.csv 1<> table.csv",
    ],
)
def test_the_input_is_known_by_any_name(table, tmp_path, command):
    path = table(TITLED)
    (tmp_path / "sub").mkdir()
    done = subprocess.run(["sh", "-c", command.replace("$X", PROGRAM)], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, path.read_text()) == (2, TITLED)
    assert "the input" in done.stderr


def test_a_file_of_formulas_is_not_replaced(table, tmp_path):
    path = tmp_path / "formulas.txt"
    path.write_text("[fields]\nc = 'a'\n")
    assert_refused(path, "run", table(PLAIN), "--formulas", path, naming="holds the formulas")


@pytest.mark.parametrize(
    ("content", "naming"),
    [
        ('{"page": 1, "rows": [{"a": 1}]}', "around its rows"),
        ('{"rows": [{"a": 1}]}', "around its rows"),
        ('[["a"], [1]]', "around its rows"),
        ('[{"a": 1, "b": 0.12345678901234567890123}]', "digits"),
        ('{"a": 1}\n{"a": 2, "b": [1e999]}', "`1e999`"),
        ('[{"a": 1, "b": 1e99999999999999999999999}]', "digits"),
        ('[{"a": 1, "b": NaN}]', "`NaN`"),
        ('[{"a": 1, "b": {"$date": "2026-01-05"}}]', "`$date`"),
    ],
)
def test_json_that_would_lose_something_stays_whole(tmp_path, content, naming):
    path = tmp_path / "table.json"
    path.write_text(content)
    assert_refused(path, "run", path, *ADD, naming=naming)


def test_json_keeps_its_keys_and_the_text_that_formulas_read_as_values(tmp_path):
    path, rows = (
        tmp_path / "table.json",
        [{" a ": "31/01/2026", "": "", "b": {"x": [1.5]}}, {" a ": "NA", "": 0, "b": None}],
    )
    path.write_text(json.dumps(rows))
    assert in_process("run", path, "--field", "c", "a", "-o", path).returncode == 0
    assert json.loads(path.read_text()) == [rows[0] | {"c": "2026-01-31"}, rows[1] | {"c": None}]


def test_json_lines_stay_lines_under_either_suffix(tmp_path):
    path = tmp_path / "table.json"
    path.write_text('{"a":1}\n{"a":2}\n')
    assert in_process("run", path, *ADD, "-o", path).returncode == 0
    assert path.read_text() == '{"a":1,"c":2}\n{"a":2,"c":4}\n'


def workbook(path, change=lambda sheet: None):
    book = openpyxl.Workbook()
    book.active.title, book.properties.creator = "Orders", "Accounts"
    for row in ["a", "b", "d"], [1, " 007", date(2026, 1, 5)], ["3", "NA", timedelta(hours=30)]:
        book.active.append(row)
    book.active.column_dimensions["B"].width, book.active.freeze_panes = 55, "B2"
    change(book.active)
    book.save(path)
    return path


@pytest.mark.parametrize(
    ("change", "naming"),
    [
        (lambda sheet: sheet.parent.create_sheet("Notes"), "the sheet `Notes`"),
        (lambda sheet: setattr(sheet.parent.create_sheet("Old"), "sheet_state", "veryHidden"), "the sheet `Old`"),
        (lambda sheet: sheet.insert_rows(1) or sheet.cell(1, 1, "Title"), "row 1"),
        (lambda sheet: sheet.cell(1, 2, date(2026, 1, 1)), "the type of cell B1"),
        (lambda sheet: sheet.cell(2, 3, date(1900, 2, 1)), "the date in cell C2"),
        (lambda sheet: setattr(sheet["A1"], "font", Font(color="FF0000")), "formatting of cell A1"),
        (lambda sheet: sheet.cell(2, 2, "=1+1"), "formulas"),
        (lambda sheet: sheet.cell(2, 2, "#REF!"), "the error in cell B2"),
        (lambda sheet: setattr(sheet["A2"], "number_format", "0%"), "formatting of cell A2"),
        (lambda sheet: setattr(sheet["A2"], "font", Font(strike=True)), "formatting of cell A2"),
        (lambda sheet: setattr(sheet["B2"], "fill", PatternFill("solid", "FF0000")), "formatting of cell B2"),
        (lambda sheet: setattr(sheet["A2"], "comment", Comment("check", "Accounts")), "would lose"),
        (lambda sheet: setattr(sheet["B2"], "hyperlink", "https://example.com"), "links"),
        (lambda sheet: setattr(sheet.column_dimensions["B"], "hidden", True), "hidden"),
        (lambda sheet: sheet.merge_cells("B2:B3"), "merged cells"),
        (lambda sheet: sheet.parent.defined_names.add(DefinedName("x", attr_text="Orders!$A$2")), "named ranges"),
    ],
)
def test_a_workbook_that_is_more_than_a_table_stays_whole(tmp_path, change, naming):
    path = workbook(tmp_path / "table.xlsx", change)
    assert_refused(path, "run", path, *ADD, naming=naming)


def test_a_plain_workbook_keeps_its_cells_and_its_name_time_after_time(tmp_path):
    path = workbook(tmp_path / "table.xlsx")
    before = list(openpyxl.load_workbook(path).active.values)
    for _ in range(2):
        assert in_process("run", path, *ADD, "-o", path).returncode == 0
        book = openpyxl.load_workbook(path)
        assert list(book["Orders"].values) == [(*row, added) for row, added in zip(before, ["c", 2, 6], strict=True)]
        assert book.properties.creator == "Accounts"
        assert (book.active.column_dimensions["B"].width, book.active.freeze_panes) == (55, "B2")


def test_a_read_only_file_is_not_replaced(table, tmp_path):
    path = tmp_path / "out.csv"
    path.write_text("old")
    path.chmod(0o444)
    assert_refused(path, "run", table(PLAIN), naming="read-only")


@pytest.mark.skipif(sys.platform != "linux" or os.geteuid() != 0, reason="only root can give a file away")
def test_a_replaced_file_keeps_its_owner(table):
    path = table(PLAIN)
    os.chown(path, 1234, 4321)
    assert in_process("run", path, *ADD, "-o", path).returncode == 0
    assert (path.stat().st_uid, path.stat().st_gid, path.read_text()[:5]) == (1234, 4321, "a,b,c")


def test_a_file_whose_owner_cannot_be_kept_is_not_replaced(table, monkeypatch):
    path = table(PLAIN)
    stat = type(path).stat

    def as_anothers(file, **options):
        found = list(stat(file, **options))
        found[4] += file.name == path.name
        return os.stat_result(found)

    def refuse(*_):
        raise PermissionError

    monkeypatch.setattr(type(path), "stat", as_anothers)
    monkeypatch.setattr(os, "chown", refuse)
    assert_refused(path, "run", path, *ADD, naming="keep its owner")
