"""The three databases behind one interface."""

import sqlite3
from datetime import date, datetime
from decimal import Decimal
from types import NoneType
from typing import get_args

import duckdb
import psycopg

from exprlang import sql
from tests.sql.postgres import USER

TYPES = {int: "bigint", float: "float8", str: "text", bool: "boolean", date: "date", datetime: "timestamp"}


def kind_of(annotation):
    return next((each for each in get_args(annotation) if each is not NoneType), annotation)


class Database:
    mark = "?"
    decimal = "decimal(38, 16)"

    def load(self, columns, rows, types=None):
        """Makes the table `t`, with an `id` for each row's place. Gives the rows as the database holds them."""
        self.columns = columns
        types = {name: TYPES.get(kind_of(each), self.decimal) for name, each in columns.items()} | (types or {})
        names = ['"' + name.replace('"', '""') + '"' for name in columns]
        self.connection.execute("DROP TABLE IF EXISTS t")
        self.connection.execute(f"CREATE TABLE t (id int, {', '.join(map('{} {}'.format, names, types.values()))})")
        cells = [[place, *(self.cell(row[name]) for name in columns)] for place, row in enumerate(rows)]
        self.insert(f"INSERT INTO t VALUES ({', '.join([self.mark] * (1 + len(columns)))})", cells)
        return rows

    def insert(self, statement, cells):
        self.connection.cursor().executemany(statement, cells)

    def cell(self, value):
        return value

    def query(self, formula, **options):
        return sql.translate(formula, self.columns, dialect=self.name, **options)

    def outcomes(self, formula, **options):
        """For each row, the value and whether it failed."""
        query = self.query(formula, **options)
        statement = f"SELECT {query.text}, {query.failed} FROM t ORDER BY id"
        return self.connection.execute(statement, query.parameters).fetchall()

    def values(self, formula, **options):
        return [FAILED if failed else value for value, failed in self.outcomes(formula, **options)]


FAILED = "<failed>"


class PostgreSQL(Database):
    name, mark, decimal = "postgresql", "%s", "numeric"

    def __init__(self, folder):
        self.connection = psycopg.connect(host=folder, user=USER, autocommit=True)


class DuckDB(Database):
    name = "duckdb"

    def __init__(self):
        self.connection = duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False})

    def cell(self, value):
        return str(value) if type(value) in (float, Decimal) else value  # Its driver would take NaN for NULL.


class SQLite(Database):
    name, decimal = "sqlite", "text"

    def __init__(self):
        self.connection = sqlite3.connect(":memory:")

    def load(self, columns, rows, types=None):
        super().load(columns, rows, types)
        return [{name: None if value != value else value for name, value in row.items()} for row in rows]

    def cell(self, value):
        return str(value) if type(value) in (Decimal, date, datetime) else value

    def query(self, formula, **options):
        return sql.register(self.connection, "f", formula, self.columns, **options)
