from contextlib import closing

import pytest

from tests.sandboxes.kinds import lacking
from tests.sql import postgres
from tests.sql.databases import DuckDB, PostgreSQL, SQLite


@pytest.fixture(scope="session")
def postgres_folder():
    if not postgres.programs():
        lacking("PostgreSQL's server")
    with postgres.server() as folder:
        yield folder


def _connected(request):
    name = request.param
    made = PostgreSQL(request.getfixturevalue("postgres_folder")) if name == "postgresql" else None
    made = made or (DuckDB() if name == "duckdb" else SQLite())
    with closing(made.connection):
        yield made


@pytest.fixture(params=["postgresql", "duckdb"])
def translating(request):
    """Each database that gets SQL."""
    yield from _connected(request)


@pytest.fixture(params=["postgresql", "duckdb", "sqlite"])
def database(request):
    yield from _connected(request)
