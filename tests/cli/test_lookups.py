"""`--lookup` and `--constant`."""

import csv
import io
import json
import subprocess

import openpyxl
import pytest

from escalate._tables.lookups import loading
from tests.cli.command import PROGRAM, in_process

ORDERS = "cust,amount\n1001,10.10\n1002,20.20\n"
CUSTOMERS = "id,segment,rate\n1001,retail,0.10\n1002,trade,0.20\n"
JOIN = "=XLOOKUP(cust,{C.id},{C.segment})"


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(formula, *options, orders=ORDERS, customers=CUSTOMERS, lookup="C=c.csv"):
        (tmp_path / "o.csv").write_text(orders)
        (tmp_path / "c.csv").write_text(customers)
        return in_process("run", "o.csv", "--lookup", lookup, "--field", "x", formula, *options)

    return run


def values(done, code=0):
    assert done.returncode == code, done.stderr
    return [row["x"] for row in csv.DictReader(io.StringIO(done.stdout))]


@pytest.mark.parametrize(
    "formula",
    [
        JOIN,
        "=INDEX({C.segment},MATCH(cust,{C.id},0))",
        "=XLOOKUP(key,{C.ID},{C.segment})",
        '[c["segment"] for c in C if c["id"] == cust][0]',
        "[c for c in C if c.id == cust][0].segment",
        '{c["id"]: c["segment"] for c in C}[cust]',
        'next(c["segment"].swapcase().lower() for c in C if c["id"] == cust)',
    ],
)
@pytest.mark.parametrize(
    ("keys", "ids"),
    [
        ("1001 1002", "1001 1002"),
        ("1001 1002", "1001 1002 00123"),
        ("1001 1002 00123", "1001 1002"),
        ("00123 1002", "00123 1002 123"),
        ("1001 A17 1002", "1001 A17 1002"),
        ("1001 1002", "1001 1002 A B C"),
        ("Y N", "Y N M"),
    ],
)
def test_keys_match_however_each_table_alone_would_be_typed(run, formula, keys, ids):
    orders = "cust,n\n" + "".join(f"{key},1\n" for key in keys.split())
    customers = "id,segment\n" + "".join(f"{key},s{place}\n" for place, key in enumerate(ids.split()))
    options = ["--derive", "key", "cust", "--limit", "2", "--dots", "--sandbox", "process"]
    assert values(run(formula, *options, orders=orders, customers=customers)) == ["s0", "s1"]


def test_a_note_says_why_a_key_is_text(run):
    done = run(JOIN, customers=CUSTOMERS + "00123,state,0\n")
    assert "note: c.csv: column `id` is text" in done.stderr
    assert "column `cust` is read as text, to match `C.id`, which has `00123`" in done.stderr


def test_a_key_that_is_calculated_with_stays_a_number_with_a_note(run):
    done = run("cust + 1", "--field", "y", f"=IFNA({JOIN[1:]},0)", customers=CUSTOMERS + "00123,state,0\n")
    assert values(done) == ["1002", "1003"]
    assert "never equals the text in `C.id`" in done.stderr


def test_a_key_that_is_cut_out_of_text_and_one_that_an_option_makes_text(run):
    assert values(run("=XLOOKUP(LEFT(cust,4),{C.id},{C.segment})", orders="cust,n\n1002-A,1\n")) == ["trade"]
    assert values(run(JOIN, "--text", "cust")) == ["retail", "trade"]


def test_a_path_may_name_a_row(run):
    assert values(run("={C.1.segment}")) == ["trade", "trade"]


def test_brackets_stay_numbers_beside_a_stray(run):
    done = run("=XLOOKUP(cust,{C.id},{C.segment},,-1)", customers="id,segment\n0,low\n200,high\nabove,none\n")
    assert values(done) == ["high", "high"]


def test_decimals_are_exact_in_lookups_and_constants(run):
    done = run("=amount*XLOOKUP(cust,{C.id},{C.rate})+fee", "--constant", "fee=0.00010", "--decimal")
    assert values(done) == ["1.01010", "4.04010"]


def test_a_stray_cell_fails_only_the_rows_that_calculate_with_it(run):
    done = run("=2*XLOOKUP(cust,{C.id},{C.rate})", customers=CUSTOMERS.replace("0.20", "tbd"))
    assert values(done, 1) == ["0.2", ""]
    assert "note: c.csv, row 3: `tbd` in column `rate`" in done.stderr


def test_a_lookup_is_read_as_formulas_compare_it(run):
    assert values(run('=XLOOKUP(cust,{C.id},{C.vip})="Yes"', customers="id,vip\n1001,Yes\n1002,No\n")) == [
        "True",
        "False",
    ]


def test_an_ambiguous_column_matters_only_if_read_and_an_option_settles_it(run):
    customers, since = "id,segment,since\n1001,a,03/04/2026\n1002,b,05/06/2026\n", "=XLOOKUP(cust,{C.id},{C.since})"
    assert values(run(JOIN, customers=customers)) == ["a", "b"]
    assert values(run('"since".title()', "--sandbox", "process", customers=customers)) == ["Since", "Since"]
    done = run(since, customers=customers)
    assert done.returncode == 2
    assert "lookup `C`: c.csv, row 2" in done.stderr
    assert "--lookup 'C=c.csv --OPTION VALUE'" in done.stderr
    assert values(run(since, "--dates", "dmy", customers=customers))[0] == "2026-04-03"
    assert values(run(since, "--dates", "dmy", customers=customers, lookup="C=c.csv --dates mdy"))[0] == "2026-03-04"


def test_a_workbooks_sheet_and_json_with_quoted_keys(run, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["other"])
    sheet = book.create_sheet("The customers")
    for row in (["id", "segment"], [1001, "a"], [1002, "b"]):
        sheet.append(row)
    book.save(tmp_path / "c.xlsx")
    done = run(JOIN, lookup="C=c.xlsx --sheet 'The customers'", orders=ORDERS + "007,1\n")
    assert values(done, 1) == ["a", "b", ""]
    (tmp_path / "c.json").write_text(json.dumps([{"id": str(1001 + n), "segment": n} for n in range(2)]))
    assert values(run(JOIN, lookup="C=c.json")) == ["0", "1"]


def test_a_lookup_with_no_rows_and_a_column_that_may_be_missing(run):
    assert values(run('=XLOOKUP(cust,{C.id},{C.segment},"none")', customers="id,segment\n")) == ["none", "none"]
    done = run("=ISBLANK(XLOOKUP(cust,{C.id},{C.tier}))", "--missing", "none")
    assert values(done) == ["True", "True"]
    assert "c.csv: there is no column `tier`" in done.stderr


@pytest.mark.parametrize(
    ("formula", "message"),
    [("=XLOOKUP(cust,{C.id},{C.segmnt})", "did you mean"), ("=IFNA(VLOOKUP(cust,C,2,FALSE),0)", "XLOOKUP(")],
)
def test_a_mistake_about_a_lookups_columns_stops_the_command(run, formula, message):
    done = run(formula)
    assert (done.returncode, done.stdout) == (1, "")
    assert message in done.stderr
    checked = in_process("check", formula, "--lookup", "C=c.csv", "--table", "o.csv")
    assert checked.stdout.endswith("1 error\n")
    assert message in checked.stdout


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--lookup", "c.csv"], "--lookup needs NAME=FILE"),
        (["--lookup", "D="], "--lookup needs NAME=FILE"),
        (["--lookup", "a.b=c.csv"], "`a.b` is not a plain name"),
        (["--constant", "true=1"], "a word of the language"),
        (["--constant", "rate"], "--constant needs NAME=VALUE"),
        (["--constant", "rate=1,5"], "is a formatted number"),
        (["--constant", "rate=" + "[" * 200 + "]" * 200], "`rate`"),
        (["--lookup", "C=c.csv"], "two constants or lookups are named `C`"),
        (["--constant", "C=1"], "two constants or lookups are named `C`"),
        (["--lookup", "cust=c.csv"], "lookup `cust`: a column is already named"),
        (["--constant", "x=1"], "constant `x`: a field is already named"),
        (["--constant", "t=1", "--total", "t", "1"], "a total is already named"),
        (["--lookup", "D=absent.csv"], "lookup `D`: cannot read absent.csv"),
        (["--lookup", "D=c.csv --shet 1"], "did you mean `--sheet`?"),
        (["--lookup", "D=c.csv --dates"], "`--dates` needs a value"),
        (["--lookup", "D=c.csv --dates dym"], "choose from dmy"),
        (["--lookup", "D=c.csv --text 'id"], "lookup `D`: No closing quotation"),
        (["-o", "./c.csv"], "which is the lookup `C`"),
    ],
)
def test_bad_usage_is_named_and_loses_nothing(run, tmp_path, options, message):
    done = run(JOIN, *options)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr
    assert (tmp_path / "c.csv").read_text() == CUSTOMERS


def test_a_lookup_past_the_limit_is_refused(run, monkeypatch):
    monkeypatch.setattr(loading, "MOST_CELLS", 4)
    assert values(run(JOIN)) == ["retail", "trade"]
    assert "formulas read 6 cells of c.csv" in run(JOIN + "&{C.rate}").stderr


def test_standard_input_holds_one_table_and_standard_output_no_lookup(run, tmp_path):
    run(JOIN)
    options = ["--lookup", "C=-", "--field", "x", JOIN]
    assert values(in_process("run", "o.csv", *options, stdin=CUSTOMERS)) == ["retail", "trade"]
    for arguments in (["-", *options], ["o.csv", *options, "--lookup", "D=-"]):
        assert "standard input can hold only one table" in in_process("run", *arguments, stdin=CUSTOMERS).stderr
    with (tmp_path / "c.csv").open("a") as output:
        done = subprocess.run([PROGRAM, "run", "o.csv", "--lookup", "C=c.csv"], stdout=output, stderr=subprocess.PIPE)
    assert (done.returncode, (tmp_path / "c.csv").read_text()) == (2, CUSTOMERS)


def test_a_table_that_is_joined_to_itself_may_be_replaced(run, tmp_path):
    run("=XLOOKUP(boss,{C.id},{C.name})", "-o", "o.csv", orders="id,boss,name\n1,2,a\n2,2,b\n", lookup="C=o.csv")
    assert (tmp_path / "o.csv").read_text() == "id,boss,name,x\n1,2,a,b\n2,2,b,b\n"


def test_every_command_takes_them(run, toml):
    run(JOIN)
    shared = ["--lookup", "C=c.csv", "--constant", "least=15"]
    of_groups = ["--field", "x", "=SUM(amount)/all*ROWS(C)+least", "--total", "all", "max(amount)"]
    assert values(in_process("report", "o.csv", *shared, "--derive", "s", JOIN, "--by", "s", *of_groups)) == [
        "16",
        "17",
    ]
    rules = toml(f"[[rules]]\nname = 'r'\nwhen = 'amount > least'\nthen = {{ x = '{JOIN}' }}")
    assert values(in_process("rules", rules, "o.csv", *shared)) == ["", "trade"]
    assert in_process("check", rules, "--table", "o.csv", *shared).returncode == 0
    assert in_process("check", rules, "--table", "o.csv").returncode == 1
    assert in_process("eval", JOIN + "&least", "--set", "cust=1002", *shared).stdout == "trade15\n"
    assert '→ "trade"' in in_process("explain", JOIN, "--set", "cust=1002", *shared).stdout
    assert "a field is already named `least`" in in_process("explain", "least", "--set", "least=1", *shared).stderr
