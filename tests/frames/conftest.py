import pytest

from exprlang._frames import scope


@pytest.fixture
def native(monkeypatch):
    """Even a small frame goes over columns."""
    monkeypatch.setattr(scope, "FEW_ROWS", 0)
