"""How the cells of a column become values."""

import random
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal

import pytest

from escalate._tables.errors import TableError
from escalate._tables.options import DateOrder
from escalate._tables.reading import BATCH_ROWS, open_table
from exprlang._core.rows import Failed
from tests.tables.reader import read, saved

JAN_5, JAN_31 = date(2026, 1, 5), date(2026, 1, 31)


def column(*cells):
    return "id,x\n" + "".join('1,"{}"\n'.format(cell.replace('"', '""')) for cell in cells)


@pytest.fixture
def values(tmp_path):
    return lambda *cells, **options: [row["x"] for row in read(saved(tmp_path, column(*cells)), **options)[0]]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1", " -2 ", "", "NA", "-", "+3"], [1, -2, None, None, None, 3]),
        (["1", "2.5", "1e3", ".5", "NaN"], [1.0, 2.5, 1000.0, 0.5, None]),
        (["1.234", "2.500"], [1.234, 2.5]),
        (["1,234", "1,234.5"], [1234.0, 1234.5]),
        (["1,234", "1,234,567"], [1234, 1234567]),
        (["1.234", "2,5", "1.234,56"], [1234.0, 2.5, 1234.56]),
        (["0,125", "1,125"], [0.125, 1.125]),
        (["€0,125", "€1,125"], [0.125, 1.125]),
        (["$0,125"], [0.125]),
        (["(0,125)"], [-0.125]),
        (["+0,125"], [0.125]),
        (["-012,345"], [-12.345]),
        (["EUR0,125"], [0.125]),
        (["kr.0,125"], [0.125]),
        (["12,34,567.5", "1,00,000"], [1234567.5, 100000.0]),
        (["1\u00a0234,5", "1\u202f000", "2 000 000"], [1234.5, 1000.0, 2000000.0]),
        (["1'234.5", "CHF 1’000"], [1234.5, 1000.0]),
        (["$1,234", "-$5", "$-6", "($7)", "$ (8)"], [1234, -5, -6, -7, -8]),
        (["1.234,50 €", "3,00-", "−4 EUR"], [1234.5, -3.0, -4.0]),
        (["7%", "12.5 %", "(1%)"], [0.07, 0.125, -0.01]),
        (["１２", "3"], [12, 3]),
        (["10115", "02139"], ["10115", "02139"]),
        (["10115", " 02139"], ["10115", "02139"]),
        (['="02139"', '="10115"'], ["02139", "10115"]),
        (["1", "12345678901234567890"], ["1", "12345678901234567890"]),
        (["+4915112345678"], ["+4915112345678"]),
        (["12-34-56", "40-47-84", "20-00-00"], ["12-34-56", "40-47-84", "20-00-00"]),
        (["1.2.3", "1.10.0"], ["1.2.3", "1.10.0"]),
        (["1_000", "inf"], ["1_000", "inf"]),
        (["TRUE", "false", "Yes", "n", ""], [True, False, True, False, None]),
        (["yes", "no", "maybe"], ["yes", "no", "maybe"]),
        (["F", "F"], ["F", "F"]),
        (["M", "F", "F"], ["M", "F", "F"]),
        (["MALE", "NA", " FEMALE ", "None"], ["MALE", None, "FEMALE", "None"]),
        (["DE", "NA", "FR", "12", ""], ["DE", "NA", "FR", "12", None]),
        (["Zoe\u0308\u00a0M"], ["Zoë M"]),
        (["2026-01-05", "2026/1/5", "2026年1月5日", "NA"], [JAN_5, JAN_5, JAN_5, None]),
        (["5 Jan 2026", "January 5th, 2026", "05-JAN-26", "Mon, 5 January 2026", "5. Januar 2026"], [JAN_5] * 5),
        (["05/01/2026", "31/01/2026"], [JAN_5, JAN_31]),
        (["1/5/26", "1/31/26", "1/31/99"], [JAN_5, JAN_31, date(1999, 1, 31)]),
        (["05.01.2026"], [JAN_5]),
        (["01/01/2026"], [date(2026, 1, 1)]),
        (["2026-01-05", "2026-01-05 09:30"], [datetime(2026, 1, 5), datetime(2026, 1, 5, 9, 30)]),
        (["1/31/2026 12:05 AM", "1/5/2026 1:05:09 pm"], [datetime(2026, 1, 31, 0, 5), datetime(2026, 1, 5, 13, 5, 9)]),
        (["2026-01-05T09:30:00Z", "2026-01-05 09:30 UTC"], [datetime(2026, 1, 5, 9, 30, tzinfo=UTC)] * 2),
        (["5 Jan 2026 09:30 -0330"], [datetime(2026, 1, 5, 9, 30, tzinfo=timezone(-timedelta(hours=3.5)))]),
    ],
)
def test_a_column_has_one_type(values, cells, expected):
    assert repr(values(*cells)) == repr(expected)


@pytest.mark.parametrize("dress", ["{:.2f}", "${:,.2f}", "{:,.2f} €", "USD {:,.2f}", " {:.2f} ", "{:,.2f}%"])
@pytest.mark.parametrize("marks", [",.", ".,", "'.", "\u00a0,"])
def test_amounts_are_read_exactly(values, dress, marks):
    chance = random.Random(6)
    amounts = [Decimal(chance.randint(-(10**n), 10**n)) / 100 for n in range(1, 12) for _ in range(5)]
    cells = [dress.format(amount).translate(str.maketrans(",.", marks)) for amount in amounts]
    expected = [amount / 100 if "%" in dress else amount for amount in amounts]
    assert values(*cells, decimal=True) == expected
    assert values(*cells) == list(map(float, expected))


@pytest.mark.parametrize(
    ("good", "value", "stray"),
    [
        ("1", 1, "oops"),
        ("1", 1, "1_0"),
        ("1.5", 1.5, "1e999"),
        ("1.5", 1.5, "2,5"),
        ("1.5", 1.5, "inf"),
        ("a", "a", "#REF!"),
        ("true", True, "perhaps"),
        ("2026-01-05", JAN_5, "2026-02-30"),
        ("2026-01-05", JAN_5, "007"),
        ("2026-01-05 00:00", datetime(2026, 1, 5), "2026-01-05T09:30Z"),
    ],
)
def test_a_stray_cell_costs_only_its_row(values, good, value, stray):
    first, failed, last = values(good, stray, good)
    assert (first, last, type(failed), failed.error.code) == (value, value, Failed, "bad-cell")
    assert f"`{stray}` in column `x`" in failed.error.message
    assert "--text x" in failed.error.hint


@pytest.mark.parametrize(
    ("cells", "said", "option", "expected"),
    [
        (["5", "1,234"], "row 3: `1,234` .* 1234 or 1.234", {"decimal_mark": ","}, [5.0, 1.234]),
        (["1,234"], "row 2", {"decimal_mark": "."}, [1234]),
        (["1,234"], "row 2", {"text": ["x"]}, ["1,234"]),
        (["1.5", "2,5"], "decimal point, but `2,5` in row 3", {"text": ["x"]}, ["1.5", "2,5"]),
        (["05/01/2026"], "row 2: .* 2026-01-05 or 2026-05-01", {"dates": DateOrder.DMY}, [JAN_5]),
        (["01/05/26"], "row 2", {"dates": DateOrder.MDY}, [JAN_5]),
        (["06/01/05"], "row 2", {"dates": DateOrder.YMD}, [date(2006, 1, 5)]),
        (["31/01/2026", "01/31/2026"], "day first, but", {"text": ["x"]}, ["31/01/2026", "01/31/2026"]),
    ],
)
def test_an_option_settles_what_is_ambiguous(values, cells, said, option, expected):
    with pytest.raises(TableError, match=said) as refusal:
        values(*cells)
    assert "--" + next(iter(option)).replace("_", "-") in refusal.value.hint
    assert values(*cells, **option) == expected


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ('x,y\n"1,234",2.5\n', 1234),
        ("x;y\n1,234;2,5\n", 1.234),
        ("x;y\n1.234;2,5\n", 1234),
        ("x\ty\n1.234\t2,5\n", 1234),
        ("x;y\n1.234;1\n" + "1;1\n" * 500 + "1;2,5\n", 1234),
        ("x,y\n05/01/2026,31/01/2026\n", JAN_5),
    ],
)
def test_a_column_that_no_formula_reads_is_evidence(tmp_path, content, expected):
    with open_table(saved(tmp_path, content)) as table:
        survey = table.survey(needed=["x"])
        assert (next(table.blocks(survey)).values[0], survey.cautions) == ({"x": expected}, [])


def test_a_point_between_semicolons_needs_evidence(tmp_path):
    with pytest.raises(TableError, match=r"1\.234 or 1234"):
        read(saved(tmp_path, "x;y\n1.234;2\n"))


def test_a_column_that_is_only_passed_on_loses_nothing(tmp_path):
    with open_table(saved(tmp_path, "x,y\n1,03/04/2026\noops,\n2,\n")) as table:
        (block,) = table.blocks(table.survey(needed=(), wanted=["x", "y"]))
    assert block.values == [{"x": 1, "y": "03/04/2026"}, {"x": "oops", "y": None}, {"x": 2, "y": None}]


@pytest.mark.parametrize("cells", [["$5", "€5"], ["01.10", "01.1"], ["1.5", "007"], ["1.5", "12345678901234567891"]])
def test_what_numbers_would_lose_is_passed_on_as_text(tmp_path, cells):
    with open_table(saved(tmp_path, column(*cells))) as table:
        (block,) = table.blocks(table.survey(needed=(), wanted=["x"]))
    assert [row["x"] for row in block.values] == cells


def test_a_guess_about_dates_is_noted_though_no_formula_reads_them(tmp_path):
    with open_table(saved(tmp_path, column("26/01/05", "25/12/13"))) as table:
        (note,) = table.survey(needed=(), wanted=["x"]).cautions
    assert "--dates ymd" in note


@pytest.mark.parametrize(("last", "first", "value"), [("01", "1", "01"), ("$2.50", 1.0, 2.5), ("NaN", 1, None)])
def test_a_later_batch_decides_the_type_of_the_first(values, last, first, value):
    found = values(*["1"] * (BATCH_ROWS + 1500), last)
    assert repr([found[0], found[-1]]) == repr([first, value])


@pytest.mark.parametrize(
    ("cells", "note"),
    [
        (["$1", "€2"], "mixes $ and €"),
        (["10.20", "01.10"], "`01.10` in row 3 may be a code"),
        (["1.5", "007"], "`007` in row 3 may be a code"),
        (["5%", "7"], "has no %"),
        (["5 kg", "7 kg"], "`5 kg`"),
        (["1", "2", "03"], "`03` in row 4 is a code"),
        (["Yes", "No"], "--text x"),
        (["26-01-05", "26-01-20"], "--dates ymd"),
    ],
)
def test_a_reading_that_may_surprise_is_noted(tmp_path, cells, note):
    assert note in read(saved(tmp_path, column(*cells)))[1]


def test_serial_dates_are_noted(tmp_path):
    assert "spreadsheet's date" in read(saved(tmp_path, "id,Due date\n1,46027\n"))[1]
