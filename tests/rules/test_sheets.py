"""Decision tables as people save them."""

import csv
import io
import re
import zipfile
from datetime import date, datetime, time
from decimal import Decimal

import openpyxl
import pytest

import escalate
import exprlang
from exprlang._sets.decisions import definition


@pytest.fixture
def load(tmp_path):
    def write_and_load(content, encoding="utf-8", **options):
        (tmp_path / "rules.csv").write_bytes(content.encode(encoding))
        return escalate.load(tmp_path / "rules.csv", evaluator=exprlang.Environment(**options))

    return write_and_load


def saved(rows, delimiter):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(rows)
    return text.getvalue()


def workbook(path, rows, merged=(), cover=None):
    book = openpyxl.Workbook()
    sheet = book.create_sheet("Rules") if cover else book.active
    for row in cover or ():
        book.active.append(row)
    for row in rows:
        sheet.append(row)
    for cells in merged:
        sheet.merge_cells(cells)
    book.save(path)
    return path


def results(flow, name, values):
    return [flow.evaluate({name: value})["y"] for value in values]


@pytest.mark.parametrize(
    ("delimiter", "cell", "taken", "refused"),
    [
        (",", "> 10%", 0.11, 0.1),
        (",", ">= $1,000", 1000, 999),
        (",", "> 1,000", 1001, 0),
        (",", "1,000", 1000, 1),
        (",", "[1,000.50..2,000)", 1000.5, 1000),
        (",", "1,2,3", 2, 4),
        (",", "1, 200", 200, 1200),
        (",", "> 0,5", 0.6, 0),
        (",", "> max(1,5)", 6, 5),
        (",", "'>= 5", 5, 4),
        (",", ">=\u00a05", 5, 4),
        (",", "< 31/01/2026", date(2026, 1, 30), date(2026, 1, 31)),
        (",", "< 01/31/2026", date(2026, 1, 30), date(2026, 1, 31)),
        (",", ">= Mar 3, 2026", date(2026, 3, 3), date(2026, 3, 2)),
        (",", "01234, 10115", "10115", 10115),
        (",", "Yes", True, False),
        (",", "not(yes)", False, True),
        (";", "not(WAHR)", False, True),
        (",", "[01000..19999]", "10115", "20095"),
        (",", "100, A1", "100", "101"),
        (",", "100, A1", 100, 101),
        (",", "> 1.125", 1.2, 1.1),
        (",", "Yes", "Yes", "No"),
        (",", "Mu\u0308nchen", "München", "Munchen"),
        (",", "NA", "NA", None),
        (";", "0,5", 0.5, 5),
        (";", "1,5; 2,5", 2.5, 2),
        (";", "1, 5", 5, 1.5),
        (";", "> 0,5 and < 1,5", 1, 1.5),
        (";", "not(2,5 %)", 2.5, 0.025),
        (";", "[1.000,50 €..2 000 €]", 2000, 1000),
        (";", "> 0.5", 0.6, 0.5),
        (";", "[01.03.2026..31.03.2026]", date(2026, 3, 31), date(2026, 1, 3)),
        (";", "WAHR", True, "WAHR"),
        ("\t", "a, b", "b", "a, b"),
    ],
)
def test_an_input_cell_is_read_as_it_was_meant(load, delimiter, cell, taken, refused):
    assert results(load(saved([["in: x", "out: y"], [cell, 1]], delimiter)), "x", [taken, refused]) == [1, None]


@pytest.mark.parametrize(
    ("delimiter", "cell", "value"),
    [
        (",", "12.5%", Decimal("0.125")),
        (",", "$1,200.00", Decimal("1200.00")),
        (",", "(5.00)", Decimal("-5.00")),
        (",", "'=1+1", 2),
        (",", "=ROUND(1.25,1)", Decimal("1.3")),
        (",", "+49 301 234 567", "+49 301 234 567"),
        (",", "pay 1,5 times, then stop", "pay 1,5 times, then stop"),
        (",", "yes", "yes"),
        (";", "12,5 %", Decimal("0.125")),
        (";", "1.200,00", Decimal("1200.00")),
        (";", "31.01.2026", date(2026, 1, 31)),
        (";", "FALSCH", False),
    ],
)
def test_an_output_cell_is_read_as_it_was_meant(load, delimiter, cell, value):
    assert repr(
        load(saved([["in: x", "out: y"], ["", cell]], delimiter), decimal=True).evaluate({"x": 1})["y"]
    ) == repr(value)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("in: x;out: y\n1;1\n> 1.000;2", "row 3, column `x`: `1.000` could be 1 or 1000"),
        ('in: x,out: y\n"100,200",1', "could be one number, or a list"),
        ("in: x,out: y\n> 01/02/2026,1", "could be 2026-02-01 or 2026-01-02"),
        ("in: x,out: y\na,1\nGold, Silver,2", "row 3: the header has 2 cells, but this row has 3"),
        ("in: x,out: y,why\na,1,\nGold, Silver,2,", "row 3: the header has 3 cells, but this row has 4"),
        ("title\n\nrule,in: x,out: y\n,1,1\nodd,10-20,2", "rules.csv, row 5 (`odd`), column `x`: `10-20`"),
        ("in: x +,out: y\n1,1", "rules.csv, column `x +`"),
        ("inn: x,out: y\n1,1", "`inn: x` is not quite a mark"),
        ("in:,out: y\n1,1", "`in:` is not quite a mark"),
        ("x,y\n1,1", "no column marked `out:`"),
        ("in: x,out: y\n", "no rules under its header"),
        ("in: x,out: y,out: y\n1,1,1", "two outputs are named `y`"),
        ("in: x,out: y,policy: uniqe\n1,1,", "did you mean `unique`"),
        ("in: x,out: y,policy: priority\n1,1,", "name the table in a rules file"),
        ("", "is empty"),
        ("in: x\tout: y\n> 1.000 €\t1", "could be 1 or 1000"),
        ("in: x;out: y\n1;=MAX(x*0,5)", "could be a decimal mark"),
        ("in: x,out: y\n1,a\n\nin: z,out: y\n2,b", "row 4: another table starts here"),
        ("rule,in: x,out: y\n,1,1\npolicy: sum,,", "row 3: the policy stands below"),
    ],
)
def test_what_cannot_be_read_for_sure_is_refused_with_its_place(load, text, words):
    with pytest.raises(exprlang.InvalidFormula) as caught:
        load(text)
    assert words in str(caught.value)


def test_one_cell_settles_how_the_others_are_read(load):
    flow = load("in: x;in: d;out: y\n> 1.000;> 01/02/2026;0,5\n;> 13/02/2026;1")
    assert [flow.evaluate({"x": x, "d": date(2026, 2, day)})["y"] for x, day in [(1001, 2), (1000, 2), (1001, 1)]] == [
        0.5,
        None,
        None,
    ]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_titles_remarks_and_any_order_of_columns(load, encoding):
    text = "Größen 2026;;;\r\nPolicy: All;;;\r\n\r\nwhy;OUT : y;Rule;Input:x\r\n"
    text += "see 3.1;1;small;< 5\r\nonly a remark;;;\r\n"
    text += "why;OUT : y;Rule;Input:x\r\n;2;;-\r\n\r\nSource: the handbook\r\n"
    assert [(each.name, each.outputs["y"]) for each in load(text, encoding).decide({"x": 1}).matches] == [
        ("small", 1),
        ("row 8", 2),
    ]


@pytest.mark.parametrize(
    "title", ["Policy:,sum", "Hit policy,SUM", "policy = sum", "policy sum", "Policy for 2026,\npolicy: sum"]
)
def test_the_policy_may_be_stated_in_several_ways(load, title):
    assert load(f"{title}\nin: x,out: y\n,1\n,2").evaluate({"x": 0}) == {"y": 3}


def test_a_workbooks_codes_bounds_and_thousands(tmp_path):
    path = tmp_path / "rules.xlsx"
    codes = escalate.load(workbook(path, [["in: x", "out: y"], ["01067", 1], [80331, 2], ["!= 10115", 3]]))
    assert results(codes, "x", ["80331", "10115", "20095"]) == [2, None, 3]
    bounds = escalate.load(workbook(path, [["in: x", None, "out: y"], ["> 1", "< 5", 1], ["> 5", "< 9", 2]], ["A1:B1"]))
    assert results(bounds, "x", [2, 7, 9]) == [1, 2, None]
    with pytest.raises(exprlang.InvalidFormula, match="could be 1 or 1000"):
        escalate.load(workbook(path, [["in: x", "out: y"], ["[1.000..5.000)", 1]]))


def test_no_rule_is_taken_for_units_or_a_total(load):
    flow = load("in: x,in: n,out: y\nkg,-,ask\na,1,1\nb,2,2\nTotal,,3")
    assert [flow.evaluate({"x": x, "n": 0})["y"] for x in ("kg", "Total")] == ["ask", 3]


def test_a_guess_is_logged(load, caplog):
    load('in: x,in amount,out: y\n"> 1,500",1,1')
    assert "`1,500` is read as 1500" in caplog.text
    assert "`in amount` is read as remarks" in caplog.text


@pytest.mark.parametrize(
    ("row", "noted"),
    [
        ("over 100,4", "column `x`: `over 100`"),
        (",(EUR)", "column `y`: `(EUR)`"),
        ("'none',=x", None),
        ("not(> x),null", None),
    ],
)
def test_text_among_numbers_is_noted(load, caplog, row, noted):
    load(f"in: x,out: y\n{row}\n< 5,1\n[5..9],2\n")
    assert f"rules.csv, row 2, {noted} is text" in caplog.text if noted else not caplog.text


def test_a_workbooks_own_types_and_merged_cells(tmp_path):
    rows = [
        ["in: region", "in: day", "in: at", "in: member", "out: y"],
        ["Europe, at home"],
        ["EU", datetime(2026, 3, 1), time(9), True, 0.1],
        [None, ">= 2026-04-01", None, None, "=base*2"],
        [None, None, None, False, 3],
        [None, None, None, None, "other"],
    ]
    cover = [["About", "this"], ["Owner", "finance"], ["Valid", 2026]]
    flow = escalate.load(workbook(tmp_path / "rules.xlsx", rows, ["A2:E2", "A3:A5"], cover))
    row = {"region": "EU", "day": date(2026, 3, 1), "at": time(9), "member": True, "base": 4}
    changes = [{}, {"day": date(2026, 5, 1)}, {"member": False}, {"region": "US", "member": False}]
    assert [(each.name, each.outputs["y"]) for change in changes for each in flow.decide(row | change).matches] == [
        ("row 3", 0.1),
        ("row 4", 8),
        ("row 5", 3),
        ("row 6", "other"),
    ]


@pytest.mark.parametrize(
    ("cached", "value"), [('t="e"><f>base*2</f><v>#NAME?</v>', 8), ('t="n"><f>base*2</f><v>7</v>', 7)]
)
def test_a_formula_that_the_spreadsheet_could_not_compute_is_ours(tmp_path, cached, value):
    source = workbook(tmp_path / "source.xlsx", [["in: x", "out: y"], [1, "=base*2"]])
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(tmp_path / "rules.xlsx", "w") as new:
        for name in old.namelist():
            new.writestr(name, re.sub(r'<c r="B2".*?</c>', f'<c r="B2" {cached}</c>', old.read(name).decode()))
    assert escalate.load(tmp_path / "rules.xlsx").evaluate({"x": 1, "base": 4}) == {"y": value}


def test_a_file_past_the_limit_is_refused(load, tmp_path, monkeypatch):
    monkeypatch.setattr(definition, "MOST_ROWS", 3)
    with pytest.raises(exprlang.InvalidFormula, match="too large"):
        load("in: x,out: y\n" + "[,1\n" * 4)
    with pytest.raises(exprlang.InvalidFormula, match="too large"):
        escalate.load(workbook(tmp_path / "rules.xlsx", [["in: x", "out: y"], *[[1, 1]] * 500]))
