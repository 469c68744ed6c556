"""The examples in docs/examples, as scripts and as the commands that their TOML files start with."""

import csv
import inspect
import io
import runpy
import shlex
import subprocess
import sys
from contextlib import closing
from decimal import Decimal
from types import SimpleNamespace

import pytest

from exprlang import InvalidFormula
from tests.cli.command import ROOT, in_process

EXAMPLES = ROOT / "docs/examples"


def script_prints(name, capsys):
    runpy.run_path(str(EXAMPLES / f"{name}.py"), run_name="__main__")
    return [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]


def command_gives(name, *columns):
    _, program, *arguments = shlex.split((EXAMPLES / f"{name}.toml").read_text("utf-8").splitlines()[0])
    done = in_process(*(ROOT / each if each.startswith("docs/") else each for each in arguments))
    assert (program, done.returncode, done.stderr) == ("exprlang", 0, "")
    return [tuple(row[column] for column in columns) for row in csv.DictReader(io.StringIO(done.stdout))]


def test_the_invoice_script(capsys):
    assert script_prints("invoice", capsys) == [
        "desk lamp 103.50 + 19.67 VAT = 123.17, due 2026-02-28",
        "handbook 89.96 + 6.30 VAT = 96.26, due 2026-02-28",
        "office chair 849.97 + 161.49 VAT = 1011.46, due 2026-03-31",
        "cable ties 1.50 + 0.29 VAT = 1.79, due 2026-03-31",
        "A new quantity changes: net, total, vat",
    ]


def test_the_invoice_command():
    assert command_gives("invoice", "unit price", "net", "vat", "total", "due") == [
        ("34.50", "103.50", "19.67", "123.17", "2026-02-28"),
        ("19.99", "89.96", "6.30", "96.26", "2026-02-28"),
        ("249.99", "849.97", "161.49", "1011.46", "2026-03-31"),
        ("0.10", "1.50", "0.29", "1.79", "2026-03-31"),
    ]


def test_the_approvals_script(capsys):
    assert script_prints("approvals", capsys) == [
        "C-101 routine pay",
        "C-102 dear hotel ask manager: 260.00 a night",
        "C-103 large claim ask finance: 2,400.00 for equipment",
        "C-104 no receipt return: attach a receipt",
        "C-105 routine pay",
    ]


def test_the_approvals_command():
    assert command_gives("approvals", "claim", "rule", "action", "note") == [
        ("C-101", "routine", "pay", ""),
        ("C-102", "dear hotel", "ask manager", "260.00 a night"),
        ("C-103", "large claim", "ask finance", "2,400.00 for equipment"),
        ("C-104", "no receipt", "return", "attach a receipt"),
        ("C-105", "routine", "pay", ""),
    ]


def test_the_sales_script(capsys):
    assert script_prints("sales", capsys) == [
        "2026-01 3 orders 500.00 20%, of which Europe 242.00",
        "2026-02 3 orders 1000.00 40%, of which Europe 150.00",
        "2026-03 3 orders 1000.00 40%, of which Europe 540.00",
    ]


def test_the_sales_command():
    rows = command_gives("sales", "month", "orders", "revenue", "europe", "share")
    assert [(*row[:-1], Decimal(row[-1])) for row in rows] == [
        ("2026-01", "3", "500.00", "242.00", Decimal("0.2")),
        ("2026-02", "3", "1000.00", "150.00", Decimal("0.4")),
        ("2026-03", "3", "1000.00", "540.00", Decimal("0.4")),
    ]


def test_the_linked_script(capsys):
    assert script_prints("linked", capsys) == [
        "Stored as: id INTEGER customer_id INTEGER Total REAL Items INTEGER Label TEXT",
        "Revenue: Ada 252.00 Grace 300.00",
        "A new price writes: lines 1 Price, lines 1 Net, orders 1 Total, customers 1 Revenue",
        "Revenue: Ada 261.00 Grace 300.00",
        "By the price of an item, page 1: Ada #2 180, Grace #3 75",
        "By the price of an item, page 2: Ada #1 8.1",
        "After the renaming: =ROUND(SUM({Lines.Amount}) * (1 - {Customer.Discount}), 2)",
    ]


def test_the_django_script():
    printed = subprocess.check_output([sys.executable, EXAMPLES / "django_orders.py"], text=True)
    assert printed == "[(4, 214.2, 214.2), (2, 190.4, 190.4)]\n"


@pytest.fixture
def app():
    app = SimpleNamespace(**runpy.run_path(str(EXAMPLES / "linked.py")))
    with closing(app.create()) as app.db:
        yield app


def revenues(db):
    return [row["Revenue"] for row in db.execute("SELECT * FROM customers")]


def test_linked_tables_follow_each_kind_of_edit(app):
    assert app.update(app.db, "lines", 1, {"Item": "torch"}) == ["lines 1 Item"]
    assert app.update(app.db, "customers", 2, {"Name": "G"}) == ["customers 2 Name", "orders 3 Label"]
    app.update(app.db, "lines", 3, {"order_id": 3})
    assert revenues(app.db) == [72, 500]
    app.rename_column(app.db, "customers", "Discount", "Rebate")
    app.update(app.db, "customers", 2, {"Rebate": 0.5})
    assert revenues(app.db) == [72, 250]
    app.update(app.db, "orders", 3, {"customer_id": 1})
    assert revenues(app.db) == [522, 0]


def test_linked_tables_refuse_a_mistake_and_a_doubtful_renaming(app):
    with pytest.raises(ValueError, match="Nett"):
        app.add_column(app.db, "orders", "Wrong", "=SUM({Lines.Nett})")
    app.add_column(app.db, "orders", "Dump", "str(Lines)")
    app.db.commit()
    with pytest.raises(InvalidFormula, match="used whole"):
        app.rename_column(app.db, "lines", "Net", "Amount")
    assert "Lines.Net" in app.select(app.db, "formulas", "name", "Total")[0]["source"]


def test_the_glue_of_the_linked_tables_is_short(app):
    glue = app.select, app.columns, app.add_column, app.update, app.rename_column
    assert sum(len(inspect.getsourcelines(each)[0]) for each in glue) < 50
