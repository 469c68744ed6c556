import gc
import os

import pytest

from tests.sandboxes.kinds import WITHOUT_KVM, ready
from tests.sandboxes.watching import descendants, eventually, holdings


@pytest.fixture(params=WITHOUT_KVM)
def kind(request):
    return ready(request.param)


@pytest.fixture
def started():
    """Lists the processes that the test has started, and checks afterwards that it holds nothing new."""
    if not os.path.isdir("/proc/self/fd"):
        pytest.skip("needs /proc")
    gc.collect()
    before = holdings()
    yield lambda: [pid for pid in descendants() if pid not in before[1]]
    eventually(lambda: all(now <= then for now, then in zip(holdings(), before, strict=True)), 5)
