"""Formulas in PostgreSQL and DuckDB, against SQL without guards and against loading the rows.

The naive SQL is each formula written by hand. Its `round` is slow on PostgreSQL, and wrong near ties on both.
"""

import heapq
import math
import time
from contextlib import closing
from statistics import geometric_mean

from psycopg.rows import dict_row

import exprlang
from exprlang import sql
from tests.bench.report import Figure, table
from tests.bench.workloads import RECORDS, WrongResult
from tests.sql import postgres
from tests.sql.databases import DuckDB, PostgreSQL

_ROWS, _PAGED_ROWS, _PAGE, _TURNS = 1_000_000, 200_000, 50, 5
# For each column its type, and its value from the row's number `n` and a whole number `r` that looks random.
_COLUMNS = {
    "price": (float, "mod(r, 20000) / 100.0"),
    "qty": (int, "mod(r, 13)"),
    "discount": (float, "mod(r, 7) * 0.05"),
    "shipping": (float, "mod(r, 3) * 4.95"),
    "total": (float, "mod(r, 150001) / 100.0"),
    "Origin": (str, "CASE mod(r, 3) WHEN 0 THEN 'MOW' WHEN 1 THEN 'BER' ELSE 'LHR' END"),
    "Country": (str, "CASE mod(r, 5) WHEN 0 THEN 'RU' WHEN 1 THEN 'DE' ELSE 'GB' END"),
    "Value": (int, "mod(r, 211)"),
    "Adults": (int, "mod(r, 4)"),
    "subtotal": (float, "mod(r, 50021) / 100.0"),
    "tax_rate": (float, "mod(r, 11) * 0.0275"),
    "coupon": (float, "mod(r, 17) * 0.5"),
}
_TYPES = {name: kind | None for name, (kind, _) in _COLUMNS.items()}
_NAIVE = {
    "arithmetic": "price * qty * (1 - discount) + shipping",
    "tiered": "CASE WHEN total >= 1000 THEN total * 0.15 WHEN total >= 500 THEN total * 0.1"
    " WHEN total >= 100 THEN total * 0.05 ELSE 0.0 END",
    "comparison": """("Origin" = 'MOW' OR "Country" = 'RU') AND ("Value" >= 100 OR "Adults" = 1)""",
    "money": "round(CAST(subtotal * (1 + tax_rate) - coupon AS numeric), 2)",
}


def _fill(database, rows):
    """One cell in 20 is blank."""
    names = {int: "bigint", float: "float8", str: "text"}
    cells = [
        f'CAST(CASE WHEN mod(n, 20) <> {place} THEN {value} END AS {names[kind]}) AS "{name}"'
        for place, (name, (kind, value)) in enumerate(_COLUMNS.items())
    ]
    numbers = f"SELECT n, mod(n * 2654435761, 1000003) AS r FROM generate_series(1::bigint, {rows}) AS s(n)"
    database.connection.execute("DROP TABLE IF EXISTS t")
    database.connection.execute(f"CREATE TABLE t AS SELECT n AS id, {', '.join(cells)} FROM ({numbers}) AS s")
    database.connection.execute("VACUUM ANALYZE t")


def _best_ms(*jobs):
    """In turns, so that a change in the machine's speed touches all alike."""
    best = [math.inf] * len(jobs)
    for _ in range(_TURNS):
        for place, job in enumerate(jobs):
            start = time.perf_counter()
            job()
            best[place] = min(best[place], 1000 * (time.perf_counter() - start))
    return best


def _page(connection, expression, parameters):
    statement = f"SELECT id, {expression} AS value FROM t ORDER BY value DESC NULLS LAST, id LIMIT {_PAGE}"
    return lambda: connection.execute(statement, parameters).fetchall()


def _guards(database):
    _fill(database, _ROWS)
    for name, naive in _NAIVE.items():
        for syntax in "python", "sheet":
            query = sql.translate(exprlang.compile(RECORDS[name][syntax]), _TYPES, dialect=database.name)
            pages = _page(database.connection, query.text, query.parameters), _page(database.connection, naive, None)
            yield "=" * (syntax == "sheet") + name, _best_ms(*pages)


def _paging(database):
    _fill(database, _PAGED_ROWS)
    formula = exprlang.compile(RECORDS["arithmetic"]["python"])

    def in_sql():
        query = sql.translate(formula, _TYPES, dialect="postgresql")
        return _page(database.connection, query.text, query.parameters)()

    def loaded():
        cursor = database.connection.cursor(row_factory=dict_row, binary=True)
        rows = cursor.execute(f"SELECT id, {', '.join(formula.fields)} FROM t").fetchall()
        values = zip((row["id"] for row in rows), formula.evaluate_many(rows, return_errors=True), strict=True)
        return heapq.nsmallest(_PAGE, (each for each in values if type(each[1]) is float), lambda e: (-e[1], e[0]))

    if in_sql() != loaded():
        raise WrongResult("the page from SQL differs from the row evaluator's")
    return _best_ms(in_sql, loaded)


def databases():
    if not postgres.programs():
        yield "The section `databases` needs PostgreSQL's server."
        return
    with postgres.server() as folder, closing((server := PostgreSQL(folder)).connection):
        server.connection.execute("SET max_parallel_workers_per_gather = 0")
        times = {"PostgreSQL": dict(_guards(server)), "DuckDB": dict(_guards(DuckDB()))}
        in_sql, loaded = _paging(server)
    for name, own in times.items():
        ratios = [guarded / naive for guarded, naive in own.values()]
        yield Figure(f"Guarded SQL against naive SQL on {name}: the mean", geometric_mean(ratios), "×", at_most=2.5)
        yield Figure("The worst of those formulas", max(ratios), "×", at_most=2.5)
    what = f"A sorted page of {_PAGED_ROWS:,} rows on PostgreSQL, against loading them"
    yield Figure(what, loaded / in_sql, "× faster", at_least=5)
    yield Figure("That takes", in_sql, "ms")
    yield table(
        [f"ms for {_ROWS:,} rows", *(f"{name}, {way}" for name in times for way in ("guarded", "naive"))],
        [(name, *(f"{ms:,.1f}" for own in times.values() for ms in own[name])) for name in times["DuckDB"]],
    )
