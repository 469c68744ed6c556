import gc

import pytest


@pytest.fixture
def no_collector():
    """Whatever is freed under this was in no cycle."""
    gc.collect()
    gc.disable()
    yield
    gc.enable()
