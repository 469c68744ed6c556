"""Rules files with steps and tests, through `escalate.load` and the commands."""

import json
import pickle
from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path

import pytest

import escalate
import exprlang
from tests.cli.command import ROOT, in_process
from tests.cli.command import exprlang as command

RISK = "rule,in: net,in: country,out: risk\nbig,>= 100,,high\nabroad,,not(DE),high\n,,,low\n"
FLOW = """
[fields]
net = 'price * qty'

[[steps]]
table = "tables/risk.csv"

[[steps]]
name = "fees"
inputs = ["risk"]
outputs = ["fee"]
rows = [
  ["high", "=net*RATE"],
  ["none", 0],
]
defaults = { fee = 1 }

[[steps]]
fields = { due = 'net + fee' }

[[rules]]
name = "review"
when = 'due > 200'
then = { queue = '"sales"' }

[constants]
RATE = 0.1
"""
ORDERS = "price,qty,country\n100,2,DE\n5,2,DE\n5,2,FR\n"


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("tables").mkdir()
    write("tables/risk.csv", RISK)
    write("orders.csv", ORDERS)


def write(name, text):
    Path(name).write_text(text, "utf-8")
    return name


def lines_of(*arguments, status=0, stdin=None):
    done = in_process(*arguments, stdin=stdin)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout.splitlines()


def test_a_file_of_steps_loads_as_a_flow_wherever_the_program_runs(tmp_path, monkeypatch):
    write("flow.toml", FLOW)
    monkeypatch.chdir("tables")
    flow = escalate.load(tmp_path / "flow.toml")
    decision = flow.decide({"price": 100, "qty": 2, "country": "DE"})
    assert decision.outputs == {"net": 200, "risk": "high", "fee": 20, "due": 220, "queue": "sales"}
    assert [(each.step, each.name) for each in decision.matches] == [
        ("risk", "big"),
        ("fees", "row 1"),
        (None, "review"),
    ]
    assert pickle.loads(pickle.dumps(flow)).decide(decision.inputs, now=decision.now) == decision


def test_the_version_follows_the_files_but_not_their_remarks_or_tests():
    def version(flow=FLOW, risk=RISK):
        write("tables/risk.csv", risk)
        return escalate.load(write("flow.toml", flow)).version

    assert version() == version(f"# A remark\n{FLOW}[[tests]]\nmatches = []", RISK.replace("\n", ",why\n"))
    assert len({version(), version(FLOW.replace("0.1", "0.2")), version(risk=RISK.replace("100", "101"))}) == 3


def test_the_file_adds_to_the_evaluator(engine):
    env = exprlang.Environment(
        functions={"half": lambda x: x / 2}, constants={"A": 1, "B": 1}, fields={"x": int, "n": str}
    )
    text = (
        "decimal = true\n[constants]\nB = 0.5\n[lookups]\nRisk = 'tables/risk.csv'\n[fields]\ny = 'half(x) + A + B'\n"
    )
    text += "[[steps]]\nfields = { z = '=y & INDEX({Risk.rule}, 1)', m = 'n.title()' }"
    flow = escalate.load(write("f.toml", text), evaluator=engine.using(env))
    assert flow.evaluate({"x": 3, "n": "a"}) == {"y": Decimal("3.0"), "z": "3big", "m": "A"}
    with pytest.raises(exprlang.InvalidFormula, match=r"f.toml, line 2, key `fields.y`: there is no field `w`"):
        escalate.load(write("f.toml", "[fields]\ny = 'w'"), evaluator=env)


def test_a_formulas_file_loads_unless_it_needs_a_whole_table():
    row = {"unit price": 10, "qty": 3, "discount": None, "category": "books", "issued": date(2026, 1, 5)}
    assert escalate.load(ROOT / "docs/examples/invoice.toml").evaluate(row)["total"] == Decimal("32.10")
    with pytest.raises(exprlang.InvalidFormula, match="`where` needs a whole table"):
        escalate.load(ROOT / "docs/examples/sales.toml")
    with pytest.raises(exprlang.InvalidFormula, match="no fields and no rules"):
        escalate.load(write("empty.toml", ""))
    with pytest.raises(FileNotFoundError):
        escalate.load("nowhere.toml")


def test_a_files_fields_may_read_a_column_that_its_rules_give_too():
    write("f.toml", "[fields]\ntwice = 'qty * 2'\n[[rules]]\nname = 'r'\nwhen = 'twice > 2'\nthen = { qty = '0' }")
    assert escalate.load("f.toml").evaluate({"qty": 2}) == {"twice": 4, "qty": 0}
    assert lines_of("rules", "f.toml", "orders.csv")[:2] == ["price,qty,country,twice,rule,qty_", "100,2,DE,4,r,0"]


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('inputs = ["risk"]', 'inputs = ["due"]', "flow.toml, line 8, column `due`"),
        ("'net + fee'", "'net + len(queue)'", "no earlier step gives `queue`"),
        ('"none"', '"1-2"', "flow.toml, line 8, row 2, column `risk`"),
        ('["none", 0]', '["none"]', "flow.toml, line 8: row 2 has 1 cells"),
        ("tables/risk", "risk", "flow.toml, line 6: cannot read risk.csv"),
        ("defaults", "default", "did you mean `defaults`"),
        ('name = "fees"', 'table = "a.csv"', "only one table"),
        ("fields = { due", "policy = 'all'\nfields = { due", "`policy` does not apply"),
        ("[constants]", "[[tests]]\nmatches = []\nnow = 0001-01-01\n[constants]", "`now` must be a date"),
        ("RATE = 0.1", "RATE = 0.1\nfee = 2", "`fee` is both a step's output and a constant"),
        ("[constants]", "[[tests]]\nrow = {}\n[constants]", "needs something to expect"),
        ("[constants]", "[[tests]]\nmatches = []\nnow = 'noon'\n[constants]", "`now` must be a date"),
    ],
)
def test_a_mistake_is_placed_by_each_way_of_loading(old, new, words):
    write("flow.toml", FLOW.replace(old, new))
    with pytest.raises(exprlang.InvalidFormula) as caught:
        escalate.load("flow.toml")
    assert words in str(caught.value)
    done = in_process("rules", "flow.toml", "orders.csv")
    assert (done.returncode > 0, done.stdout, words in done.stderr) == (True, "", True), done.stderr
    assert in_process("check", "flow.toml").returncode > 0


def test_several_steps_write_each_row_once():
    assert lines_of("rules", write("flow.toml", FLOW), write("orders.csv", ORDERS + "5,,DE\n"), status=1) == [
        "price,qty,country,net,rule,risk,fee,due,queue",
        "100,2,DE,200,risk: big; fees: row 1; review,high,20,220,sales",
        "5,2,DE,10,risk: row 4; fees: default,low,1,11,",
        "5,2,FR,10,risk: abroad; fees: row 1,high,1,11,",
        "5,,DE,,#ERROR,,,,",
    ]


def test_a_tables_own_file_is_taken_directly_and_shows_how_to_read_the_data():
    write("t.csv", 'in: Area,in: member,in: zip,out: y,policy: all\nNA,yes,,1,\n,,"01234, 10115",2,\n')
    write("data.csv", "area,member,zip\nNA,Yes,10115\nEurope,No,01234\nAsia,Yes,20095\n")
    assert lines_of("rules", "t.csv", "data.csv", "--matched")[1:] == [
        "NA,Yes,10115,row 2,1",
        "NA,Yes,10115,row 3,2",
        "Europe,No,01234,row 3,2",
    ]
    assert len(lines_of("rules", "t.csv", "data.csv", "--matched", "--first")) == 3
    assert (
        "holds the formulas" in in_process("rules", write("f.toml", FLOW), "orders.csv", "-o", "tables/risk.csv").stderr
    )


def test_the_check_reports_every_bad_cell_and_then_the_tables_logic():
    write("tables/risk.csv", RISK.replace(">= 100", "=> 100").replace("not(DE)", "not(DE"))
    found = lines_of("check", write("flow.toml", FLOW.replace('"none"', '"high"')), "--table", "orders.csv", status=1)
    assert [line.partition("]")[0] for line in found if not line.startswith(" ")] == [
        "tables/risk.csv:2:2: error[bad-cell",
        "tables/risk.csv:3:3: error[bad-cell",
        "flow.toml:14:5: warning[unreachable-row",
        "flow.toml: 2 errors and 1 warning in 4 formulas and 5 table rows",
    ]


def test_the_check_of_a_tables_file_gives_examples():
    write("t.csv", "in: day,out: y,policy: unique\n<= 2026-01-31,1,\n>= 2026-01-31,2,\n")
    (found,) = json.loads(*lines_of("check", "t.csv", "--json", status=1))["diagnostics"]
    assert (found["code"], found["line"], found["example"]) == ("overlap", 3, {"day": {"$date": "2026-01-31"}})


def test_the_check_places_a_mistake_of_order():
    found = lines_of("check", write("flow.toml", FLOW.replace('inputs = ["risk"]', 'inputs = ["due"]')), status=1)
    assert found[0].startswith("flow.toml:10:12: error[step-order]: table `fees`, column `due`: no earlier step")


TESTS = """
[[tests]]
name = "big order"
row = { price = 100.1, qty = 3, country = "DE" }
expect = { fee = 30.03, queue = "sales" }
matches = ["big", "row 1", "review"]

[[tests]]
row = { price = 1, qty = 1, country = "DE" }
expect = { risk = "low", queue = {} }
"""


@pytest.mark.parametrize("setting", ["", "decimal = true"])
def test_tests_pass_and_the_rows_that_none_reaches_are_named(setting):
    write("flow.toml", setting + FLOW + TESTS)
    assert lines_of("test", "flow.toml") == [
        "no test reaches table `risk`, row 3 (`abroad`)",
        "no test reaches table `fees`, row 2",
        "flow.toml: 2 of 2 tests pass, and reach 4 of 6 rules",
    ]
    lines_of("test", "flow.toml", "--strict", status=1)


def test_a_failing_test_says_what_differs_and_why():
    tests = TESTS.replace("30.03", "30.04").replace(', "review"]', "]").replace("price = 1,", "")
    found = lines_of("test", write("flow.toml", FLOW + tests), status=1)
    assert found[:4] == [
        "flow.toml, line 29: `big order` failed",
        "  `fee` should be 30.04, but is 30.029999999999998",
        "  the matches should be ['big', 'row 1'], but are ['big', 'row 1', 'review']",
        "  risk: big matched: net is >= 100 (net = 300.29999999999995)",
    ]
    assert "flow.toml, line 35: `test 2` failed" in found
    assert "  error[missing-field]: field `net`: " in "\n".join(found)


def test_a_test_may_set_the_time_and_a_formulas_file_may_have_tests():
    text = "timezone = 'Asia/Tokyo'\n[fields]\nd = 'today()'\nt = 'True'\n"
    times = ["2026-01-31", "2026-01-31T23:00:00", "2026-01-30T23:00:00Z"]
    write("f.toml", text + "".join(f"[[tests]]\nnow = {each}\nexpect = {{ d = 2026-01-31 }}\n" for each in times))
    assert lines_of("test", "f.toml") == ["f.toml: 3 of 3 tests pass"]
    assert len(lines_of("run", "orders.csv", "--formulas", "f.toml")) == 4
    assert escalate.load("f.toml").decide(now=datetime(2026, 1, 1, 20, tzinfo=UTC)).outputs["d"] == date(2026, 1, 2)
    lines_of("test", write("f.toml", text + "[[tests]]\nexpect = { t = 1 }"), status=1)
    assert "did you mean `due`" in in_process("test", write("f.toml", FLOW + "[[tests]]\nexpect = { dues = 1 }")).stderr
    assert "has no tests" in in_process("test", write("f.toml", text)).stderr


OLD = "in: price,out: y\n>= 50,1\n,2\n"


def test_compare_writes_the_rows_whose_outputs_change_and_counts_them():
    write("new.csv", "in: price,in: country,out: y,out: z\n,FR,3,x\n>= 50,,1,\n,,2,\n")
    done = in_process(
        "rules",
        "new.csv",
        write("orders.csv", ORDERS + "70,1,FR\n1,1,FR\n"),
        "--compare",
        write("old.csv", OLD),
        "--limit",
        "2",
    )
    assert done.stdout.splitlines() == [
        "price,qty,country,old rule,new rule,old y,new y,old z,new z",
        "5,2,FR,row 3,row 2,2,3,,x",
        "70,1,FR,row 2,row 2,1,3,,x",
    ]
    assert done.stderr.splitlines() == ["3 of 5 rows change", "  2: row 3 → row 2", "  1: row 2"]


def test_compare_sees_two_matches_become_one():
    header = "in: qty,out: a,out: b,policy: all\n"
    old, new = write("old.csv", f"{header},1,,\n,,2,\n"), write("new.csv", f"{header},1,2,\n")
    assert len(lines_of("rules", new, "orders.csv", "--compare", old)) == 4


def test_first_holds_for_a_collecting_table_among_other_steps():
    text = "[[steps]]\nfields = { a = '1' }\n[[steps]]\noutputs = ['y']\nrows = [[1], ['=1/0']]\npolicy = 'all'"
    assert lines_of("rules", write("f.toml", text), "orders.csv", "--first")[1] == "100,2,DE,step 2: row 1,1,[1]"


def test_each_side_of_a_comparison_has_its_own_fields_and_settings(tmp_path):
    rule = "[[rules]]\nname = 'r'\nwhen = 'net > LEAST'\n[constants]\nLEAST = {}\n[fields]\nnet = 'price * qty * 0.5'\n"
    write("old.toml", rule.format(50))
    write("new.toml", "decimal = true\n" + rule.format(1).replace("net", "sum_"))
    done = command(
        "rules",
        tmp_path / "new.toml",
        "-",
        "--compare",
        tmp_path / "old.toml",
        "--where",
        "sum_ > 0",
        stdin=ORDERS.encode(),
    )
    assert done.stdout.splitlines()[1:] == ["5,2,DE,5.0,,r", "5,2,FR,5.0,,r"]
    assert done.stderr.splitlines() == ["2 of 3 rows change", "  2: (no rule) → r"]


def test_compare_keeps_in_step_over_many_batches_and_sees_failures():
    write("orders.csv", "price\n" + "".join(f"{number}\n" for number in range(25_000)))
    write("old.csv", "in: price,out: y\n24000,=1/0\n,=price\n")
    found = lines_of(
        "rules", write("new.csv", "in: price,out: y\n12345,0\n,=price\n"), "orders.csv", "--compare", "old.csv"
    )
    assert found[1:] == ["12345,row 3,row 2,12345,0", "24000,#ERROR,row 3,,24000"]
    assert (
        "names the input"
        in in_process("rules", "new.csv", "orders.csv", "--compare", "old.csv", "-o", "orders.csv").stderr
    )


def test_the_approvals_example_passes_its_tests_and_they_reach_every_row():
    lines_of("test", ROOT / "docs/examples/approvals.toml", "--strict")
