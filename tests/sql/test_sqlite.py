"""`register`."""

import sqlite3
from contextlib import closing
from datetime import UTC, date, datetime
from decimal import Decimal

import pytest

import exprlang
from exprlang import Environment, sql


@pytest.fixture
def db():
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute("CREATE TABLE t (qty, price)")
        db.executemany("INSERT INTO t VALUES (?, ?)", [(2, 3.0), (0, 1.0), (None, 1.0), (b"\xff", "x")])
        yield db


def test_the_fields_are_arguments_in_the_order_of_their_names(db):
    query = sql.register(db, "each", exprlang.compile("qty and 1 / (qty - 2) if price < 2 else price / qty"))
    assert (query.text, query.failed) == ('"each"("price", "qty")', '"each_failed"("price", "qty")')
    found = db.execute("SELECT each(price, qty), each_failed(price, qty) FROM t").fetchall()
    assert found == [(1.5, 0), (0, 0), (None, 0), (None, 1)]


def test_only_a_formula_without_the_clock_or_host_functions_can_be_indexed(db):
    query = sql.register(db, "net", exprlang.compile("price * qty"))
    db.execute(f"CREATE INDEX by_net ON t ({query.text})")
    assert "by_net" in str(db.execute(f"EXPLAIN QUERY PLAN SELECT * FROM t ORDER BY {query.text}").fetchall())
    for source in "qty + day(today())", "own(qty)":
        query = sql.register(db, "other", Environment(functions={"own": abs}).compile(source))
        with pytest.raises(sqlite3.OperationalError, match="non-deterministic"):
            db.execute(f"CREATE INDEX by_other ON t ({query.text})")


@pytest.mark.parametrize(
    ("annotation", "cell", "source", "wanted"),
    [
        (date, "2026-01-31", "add_months(x, 1)", "2026-02-28"),
        (date, "someday", "x", None),
        (date, "someday", "1 if True else x", 1),
        (datetime, "2026-01-31 10:30:00", "hour(x)", 10),
        (bool, 1, "str(x)", "True"),
        (Decimal, 0.1, "x * 3", 0.3),
        (float, 2, "str(x)", "2.0"),
        (list[str], '["b", "a"]', "sorted(x)", '["a", "b"]'),
        (Decimal, 10, "x ** 400", None),
        (Decimal, 10, "x ** -400", None),
        (int, 2**62, "x * 2", None),
        (float, 1e308, "x * 10 - x * 10", None),
        (int, 1, "'\\ud800' * x", None),
    ],
)
def test_cells_are_read_as_declared_and_what_sqlite_cannot_hold_fails(db, annotation, cell, source, wanted):
    sql.register(db, "f", Environment(fields={"x": annotation}).compile(source))
    assert db.execute("SELECT f(?), f_failed(?)", [cell, cell]).fetchall() == [(wanted, wanted is None)]


def test_the_clock_is_read_when_the_query_runs(db):
    days = iter(range(1, 9))
    sql.register(db, "f", Environment(clock=lambda: datetime(2026, 1, next(days), tzinfo=UTC)).compile("day(today())"))
    (first,), (second,) = (db.execute("SELECT f()").fetchone() for _ in range(2))
    assert second == first + 1


def test_what_sqlite_cannot_call_is_refused(db, engine):
    with pytest.raises(sql.Untranslatable, match="needs the sandbox"):
        sql.register(db, "f", engine.compile("qty.real"))
    with pytest.raises(sql.Untranslatable, match="at most 125"):
        sql.register(db, "f", exprlang.compile(" + ".join(f"c{n}" for n in range(200))))
