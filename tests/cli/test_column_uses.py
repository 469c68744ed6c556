"""Columns that would give a wrong value in silence, for their type or their name."""

import json

import pytest

from escalate._tables.definitions import Source
from exprlang import Environment
from exprlang._analysis import purposes
from exprlang._bridge.analysis import find_uses
from exprlang._library.python import FUNCTIONS
from exprlang._library.sheet import SHEET_FUNCTIONS
from tests.cli.command import in_process

SPENT = "task,spent\nsand,01:30:00\npaint,26:15:00\ndry,00:45:00\n"
SHIFTS = "start,end\n9:00,17:30\n10:00,1:15 PM\n"
MONEY = "day,amount,paid,qty\n2026-01-02,7.00 DR,Yes,1\n2026-01-03,900.00 CR,No,2\n"


def values(command, path, formula, *more):
    done = in_process(command, path, "--field", "x", formula, "--to", "jsonl", *more)
    assert done.returncode == 0, done.stderr
    return [json.loads(line)["x"] for line in done.stdout.splitlines()]


@pytest.mark.parametrize(
    ("content", "command", "formula", "expected"),
    [
        (SPENT, "report", "=SUM(spent)*24", [28.5]),
        (SPENT, "report", "=AVERAGE(spent)*24", [9.5]),
        (SPENT, "report", "=COUNT(spent)", [3]),
        (SPENT, "report", '=COUNTIF(spent,">1:00")', [2]),
        (SPENT, "report", '=SUMIF(task,"sand",spent)*24', [1.5]),
        (SPENT, "report", "sum(spent, timedelta(0)) / timedelta(hours=1)", [28.5]),
        (SPENT, "run", "spent > timedelta(hours=1)", [True, True, False]),
        (SPENT + "wait,-0:30\n,NA\n", "report", "=ROUND(SUM(spent)*24,6)", [28]),
        ('spent\n"1 day, 2:15:00"\nP0DT1H45M0S\n', "report", "=ROUND(SUM(spent)*24,6)", [28]),
        ('[{"spent": "1:30:00"}, {"spent": null}]', "report", "=SUM(spent)*24", [1.5]),
        (SHIFTS, "run", "=ROUND((end-start)*24,6)", [8.5, 3.25]),
        (SHIFTS, "run", "(end - start) / timedelta(hours=1)", [8.5, 3.25]),
        (SHIFTS, "run", "=start>TIME(9,30,0)", [False, True]),
        (SHIFTS, "run", "start < end", [True, True]),
        (SHIFTS, "run", "hour(end)", [17, 13]),
        (SHIFTS, "report", "max(start)", ["10:00:00"]),
    ],
)
def test_times_and_durations_are_values_to_formulas_that_calculate(table, content, command, formula, expected):
    assert values(command, table(content), formula) == expected


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("start", "9:00"),
        ('start == "9:00"', True),
        ('=start="9:00"', True),
        ('=start&"h"', "9:00h"),
        ("=LEFT(start,1)", "9"),
        ('=IF(start="","",start)', "9:00"),
        ("=TIMEVALUE(start)*24", 9),
        ("start[:1]", "9"),
        ("len(start)", 4),
        ('f"{start}"', "9:00"),
        ('start + "-" + end', "9:00-17:30"),
        ('split(start, ":")', ["9", "00"]),
    ],
)
def test_they_stay_text_to_other_formulas(table, formula, expected):
    assert values("run", table(SHIFTS), formula)[0] == expected


def test_times_sort_as_times_and_a_stray_fails_its_row(table):
    assert in_process("run", table(SHIFTS), "--sort", "start").stdout == SHIFTS
    assert '"start":"9:00"' in in_process("run", table(SHIFTS), "--sort", "start", "--json").stdout
    done = in_process("report", table(SPENT + "wait,soon\n"), "--field", "h", "=SUM(spent)*24")
    assert (done.returncode, done.stdout) == (1, "h\n28.5\n")
    assert "`soon` in column `spent` is not a duration" in done.stderr


def test_sandboxed_python_gets_a_duration_if_it_asks_for_one(table):
    assert values("run", table(SPENT), "spent.total_seconds()", "--sandbox", "process") == [5400, 94500, 2700]


@pytest.mark.parametrize(
    ("formula", "more", "cell"),
    [
        *[(f"={name}(amount)", (), "7.00 DR") for name in ("SUM", "AVERAGE", "MAX", "MEDIAN", "SUMPRODUCT")],
        ('=SUMIF(amount,">0")', (), "7.00 DR"),
        ('=SUMIF(qty,">0",amount)', (), "7.00 DR"),
        ('=MAXIFS(amount,qty,">0")', (), "7.00 DR"),
        ("=SUM(IF(qty>1,amount,0))", (), "7.00 DR"),
        ("=SUM(amount)", ("--by", "day"), "7.00 DR"),
        ("=SUM(a)", ("--derive", "a", "=LEFT(amount,4)"), "7.00"),
        ("t", ("--total", "t", "=SUM(amount)"), "7.00 DR"),
        ("=SUM(qty)", ("--text", "qty"), "1"),
        ("=SUM(paid)", (), "True"),
    ],
)
def test_a_numeric_aggregate_of_no_numbers_fails_and_shows_a_cell(table, formula, more, cell):
    done = in_process("report", table(MONEY), "--field", "n", formula, *more)
    assert (done.returncode, done.stdout) == (1, "")
    assert f"such as `{cell}` in row 2" in done.stderr.partition("error")[2]


@pytest.mark.parametrize(
    ("formula", "expected"),
    [("=COUNT(amount)", 0), ('=SUMIF(amount,"*DR",qty)', 1), ("=SUM(LEN(amount))", 16), ("=SUM(paid*1)", 1)],
)
def test_other_aggregates_take_text(table, formula, expected):
    assert values("report", table(MONEY), formula) == [expected]


def test_a_rows_sum_notes_the_text_that_it_passes_over(table):
    done = in_process("run", table("a,b\n1,open\n"), "--field", "c", "=SUM(a,b)")
    assert (done.returncode, done.stdout) == (0, "a,b,c\n1,open,1\n")
    assert "`open` in row 2, which SUM and its like pass over" in done.stderr


@pytest.mark.parametrize(
    ("cells", "formula", "expected"),
    [
        ("41E3 52E1 9A44", "qty", "41E3"),
        ("41E3 52E1 9A44", "part", "41E3"),
        ("41E3 52E1 100", "qty", "41E3"),
        ("41E3 52E1", "lower(part)", "41E3"),
        ("41E3 52E1", 'part == "41E3"', "41E3"),
        ("1e3 2e3", "part * 2", 1000),
        ("1e3 2.5e3", "qty", 1000),
        ("1E+3 2E-3", "qty", 1000),
    ],
)
def test_a_code_with_an_e_is_no_number(table, cells, formula, expected):
    path = table("part,qty\n" + "".join(f"{cell},1\n" for cell in cells.split()))
    assert json.loads(in_process("run", path, "--field", "x", formula, "--json").stdout)[0]["part"] == expected


@pytest.mark.parametrize(
    "cell", ["1-1-21", "3-Mar-21", "(5)", "5-", "+49", "555 123 456", "no", "03.04.2026", '"1,234"']
)
def test_an_unread_column_is_retyped_on_a_guess_only_with_a_note(table, cell):
    path = table(f"c,n\n{cell},1.5\n")
    done = in_process("run", path, "--json")
    assert f"`{cell.strip(chr(34))}` in column `c`" in done.stderr
    assert json.loads(in_process("run", path, "--json", "--text", "c").stdout)[0]["c"] == cell.strip('"')
    assert not in_process("run", path).stderr


@pytest.mark.parametrize("cell", ["5", "1.234", "2026-01-05", "31/01/2026", "true", "$5", '"1,234.5"', "text"])
def test_what_is_no_guess_gets_no_note(table, cell):
    assert not in_process("run", table(f"c,n\n{cell},1\n"), "--json").stderr


@pytest.mark.parametrize(
    ("arguments", "is_noted"),
    [
        *[(("--field", "x", formula), True) for formula in ("=m/1000", "=1+m", "=m<5", "=ROUND(m,0)", "=-m")],
        (("--derive", "d", "m", "--where", "=d<5"), True),
        (("--field", "x", "=m*2", "--field", "y", "=ISBLANK(m)"), True),
        (("--field", "x", '=IF(ISNUMBER(m),m/1000,"")', "--decimal"), False),
        (("--field", "x", '=IF(ISNA(m),"",m/1000)'), True),
        (("--field", "x", '=IF(ISBLANK(m),"",m/1000)'), False),
        (("--field", "x", '=IF(m="NA","",m/1000)'), False),
        (("--field", "x", "=m/1000", "--where", "m is not None"), False),
        (("--field", "x", "=m=3"), False),
        (("--field", "x", "coalesce(m, 0) * 2"), False),
        (("--total", "x", "=AVERAGE(m)"), False),
    ],
)
def test_a_note_counts_the_missing_cells_that_pass_for_zero(table, arguments, is_noted):
    done = in_process("run", table("m,n\n3,1\nNA,1\n,1\nNA,1\n4,1\n"), *arguments)
    assert done.returncode == 0
    assert ("2 cells of column `m`, the first `NA` in row 3" in done.stderr) is is_noted


@pytest.mark.parametrize(
    ("arguments", "output"),
    [
        (("run", "--field", "t", "price * qty + PRICE"), "PRICE,Qty,t\n2,3,8\n"),
        (("run", "--field", "price", "=price+1", "--sort", "qty"), "PRICE,Qty\n3,3\n"),
        (("run", "--where", "price > 1", "--text", "qty", "--to", "jsonl"), '{"PRICE":2,"Qty":"3"}\n'),
        (("report", "--by", "qty", "--field", "price", "sum(price)"), "qty,price\n3,2\n"),
        (("run", "--field", "t", "price.bit_length()", "--sandbox", "process"), "PRICE,Qty,t\n2,3,2\n"),
    ],
)
def test_a_name_means_the_one_column_that_differs_only_in_case(table, arguments, output):
    done = in_process(arguments[0], table("PRICE,Qty\n2,3\n"), *arguments[1:])
    assert (done.returncode, done.stdout) == (0, output)
    assert "`price` is taken for the column `PRICE`" in done.stderr


def test_rules_and_check_take_it_too(table, toml):
    path, rules = table("PRICE\n2\n"), toml("[[rules]]\nname = 'dear'\nwhen = 'price > 1'")
    assert in_process("rules", rules, path).stdout == "PRICE,rule\n2,dear\n"
    done = in_process("check", rules, "price * 2", "--table", path)
    assert done.returncode == 0
    assert "is taken for the column" in done.stderr


def test_a_name_is_not_taken_for_one_of_two_columns_nor_from_a_field(table):
    assert "no field `price`" in in_process("run", table("PRICE,Price\n2,3\n"), "--field", "t", "price").stderr
    done = in_process("run", table("PRICE\n2\n"), "--field", "price", "PRICE + 1", "--field", "t", "price")
    assert (done.stdout, done.stderr) == ("PRICE,price,t\n2,3,3\n", "")


PLANS = "k,planned,actual,end\nA,09:30,09:30,09:30\nB,13:00,13:05,open\nC,14:00,14:00,open\n"


@pytest.mark.parametrize(
    ("formula", "more", "expected"),
    [
        ("=planned=actual", ("--derive", "y", "=LEFT(actual,2)"), [True, False, True]),
        ("planned == actual", ("--where", 'planned >= "09:00"'), [True, False, True]),
        ("=actual>planned", ("--text", "planned"), [False, True, False]),
        ("=planned<>end", (), [False, True, True]),
        ("=planned=d", ("--derive", "d", '="09:"&30'), [True, False, False]),
        ("k + planned", (), ["A09:30", "B13:00", "C14:00"]),
        ("len(planned)", ("--derive", "y", "=HOUR(planned)", "--where", "planned <= actual"), [5, 5, 5]),
        ('=IF(HOUR(planned)<12,planned,"late")', ("--sort", "end"), ["09:30", "late", "late"]),
        ("planned.zfill(6)", ("--sort", "planned", "--sandbox", "process"), ["009:30", "013:00", "014:00"]),
    ],
)
def test_a_time_is_never_set_against_text(table, formula, more, expected):
    assert values("run", table(PLANS), formula, *more) == expected


def test_a_note_says_why_times_stay_text(table):
    done = in_process("report", table(SPENT), "--field", "h", "=SUM(spent)", "--derive", "d", "=LEFT(spent,1)")
    assert done.returncode == 1
    assert "stay text, as field `d` takes them for text" in done.stderr


@pytest.mark.parametrize("cells", ["1e5 2e6 TBD 500", "10e4 2e6 TBD 500"])
def test_numbers_with_an_e_stay_numbers_to_arithmetic(table, cells):
    path = table("v\n" + cells.replace(" ", "\n"))
    done = in_process("run", path, "--field", "x", "v * 2", "--derive", "y", 'f"{v:.1f}"', "--to", "jsonl")
    assert [json.loads(line)["x"] for line in done.stdout.splitlines()] == [2e5, 4e6, None, 1000]


@pytest.mark.parametrize("decimal", [False, True])
def test_every_function_may_be_given_columns(decimal):
    env, tried = Environment(decimal=decimal), 0
    for name in [*FUNCTIONS, *(f"={name}" for name in SHEET_FUNCTIONS)]:
        for text in (f"{name}({','.join('abc'[:count])})" for count in (1, 2, 3)):
            if env.check(text).ok:
                assert find_uses([("x", Source(text, "x"), env.compile(text))]).keys() <= set("abc")
                tried += 1
    assert tried > 400


def test_each_operand_of_a_long_sum_is_looked_at_once(monkeypatch):
    looked_at, text = [], "+".join("a" * 500)
    monkeypatch.setattr(purposes, "gives_text", looked_at.append)
    find_uses([("x", Source(text, "x"), Environment().compile(text))])
    assert len(looked_at) == 500


@pytest.mark.parametrize(
    "formula",
    [
        '=LEFT(paid,3)="Yes"',
        '=RIGHT(paid,3)="Yes"',
        '=RIGHT(paid,2)="es"',
        '=MID(paid,1,3)="Yes"',
        '=TEXTBEFORE(paid&"-","-")="Yes"',
        '=XLOOKUP(qty,qty,paid)="Yes"',
        '=REGEXTEST(paid,"Yes")',
        'f"{paid}" == "Yes"',
        'paid[:1] == "Y"',
        'casefold(paid) == "yes"',
    ],
)
def test_any_text_made_of_a_column_shows_that_it_holds_words(table, formula):
    assert values("run", table(MONEY), formula) == [True, False]


@pytest.mark.parametrize(
    "formula",
    [
        '"Yes" == paid',
        '"Yes" == paid and str(qty).title() != ""',
        '(paid) != "No" and str(qty).title() != ""',
        'answer = paid\nanswer == "Yes"',
        'wanted = {"Yes", "Ja"}\npaid in wanted',
        'any(each == "Yes" for each in {field("paid")})',
        'paid.swapcase().startswith("y")',
        'str(qty).title() != "" and paid.strip(" ") == """Yes"""',
        'if paid:\n    return True\nreturn False  # paid == "Yes"',
    ],
)
def test_a_column_is_read_alike_in_both_tiers(table, formula):
    assert values("run", table(MONEY), formula, "--sandbox", "process") == [True, False]


def test_variables_of_one_name_do_not_mix_up_their_columns(table):
    formula = 'a = [x + 1 for x in {qty, 0}]\nany(x == "7.00 DR" for x in [amount])'
    assert values("run", table(MONEY), formula, "--sandbox", "process", "--text", "amount") == [True, False]


MIXED = "id,paid,start,end,note\n1,Yes,9:30,17:00,yes sir\n2,No,10:15,18:30,n\n"


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ('f"{paid}" == "True"', [True, False]),
        ('str(paid).lower() == "true"', [True, False]),
        ('=paid&""="TRUE"', [True, False]),
        ('=MID(paid,1,1)="T"', [True, False]),
        ('f"{note} {paid}".replace("n", "m")', ["yes sir True", "m False"]),
        ('=IF(paid,LEFT(note&paid,1)="y",FALSE)', [True, False]),
        ('x = paid in ("Yes", True)\nx', [True, False]),
        ('x = id in (1, "1")\nx', [True, False]),
        ('x = (paid, note)\nx == (False, "n")', [False, True]),
        ('[paid, note][0] and [paid, note][1] == "no"', [False, False]),
        ('=XLOOKUP(2,id,id,"0")="0"', [True, False]),
        ('sep = "-"\nstart + sep + end', ["9:30-17:00", "10:15-18:30"]),
        ('layout = "at %s"\nlayout % start', ["at 9:30", "at 10:15"]),
        ("[start] + [end]", [["9:30", "17:00"], ["10:15", "18:30"]]),
        ("(end - start).seconds // 900", [30, 33]),
    ],
)
def test_what_is_meant_for_another_part_does_not_change_a_column(table, formula, expected):
    assert values("run", table(MIXED), formula, "--sandbox", "process") == expected


@pytest.mark.parametrize(
    ("formula", "is_lone"),
    [
        ('=MATCH("y*",note,0)', False),
        ("=CONCAT(id)", False),
        ("len(str(id))", False),
        ("=AND(paid)", False),
        ("=SUMSQ(id)", True),
        ("=COUNTIF(id,1)", True),
    ],
)
def test_only_an_aggregate_over_one_cell_is_warned_of(table, formula, is_lone):
    assert ("sees only one row" in in_process("run", table(MIXED), "--field", "x", formula).stderr) is is_lone


@pytest.mark.parametrize("formula", ['lower(paid) == "true"', 'f"{paid}" == "True"', '=UPPER(paid)="TRUE"'])
@pytest.mark.parametrize("cells", [["true", "false"], ["FALSE", "FALSE"]])
def test_true_and_false_as_text(table, formula, cells):
    path = table("id,paid\n" + "".join(f"1,{cell}\n" for cell in cells))
    assert values("run", path, formula) == [cell == "true" for cell in cells]
