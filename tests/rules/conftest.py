from tests.sets.conftest import engine, jobs  # noqa: F401
