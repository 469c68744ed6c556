"""A worker under the limits that its host happens to have."""

import errno
import os
import subprocess
import sys

import pytest

resource = pytest.importorskip("resource")

from restricted import confinement  # noqa: E402

DEEP = """
import escalate, exprlang
source = "x = []\\nfor _ in range(400_000): x = [x]\\nlen(repr(x))"
with escalate.Engine(sandbox="process", cpu_seconds=30, timeout=60) as engine:
    try:
        engine.evaluate(source)
    except exprlang.FormulaError as error:
        print(error.code)
"""


@pytest.mark.parametrize("size", [2**22, 2**24, resource.RLIM_INFINITY])
def test_deep_nesting_is_a_limit_under_any_stack(size):
    hard = resource.getrlimit(resource.RLIMIT_STACK)[1]
    if hard != resource.RLIM_INFINITY:
        pytest.skip("the stack cannot be made larger")
    done = subprocess.run(
        [sys.executable, "-c", DEEP],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_STACK, (size, hard)),
        capture_output=True,
        text=True,
    )
    assert done.stdout == "limit-depth\n", done.stderr


def _is_open(descriptor):
    try:
        return bool(os.fstat(descriptor))
    except OSError:
        return False


@pytest.mark.parametrize("has_close_range", [True, False])
def test_closing_descriptors_does_not_count_up_to_the_limit(has_close_range):
    def without_the_call(*_):
        raise OSError(errno.ENOSYS, "no such call")

    def one_by_one(start, end, real=os.closerange):
        assert end <= high + 100
        real(start, end)

    if (pid := os.fork()) == 0:
        try:
            hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
            resource.setrlimit(resource.RLIMIT_NOFILE, (4096 if hard < 0 else hard, hard))
            high = os.dup2(os.open(os.devnull, os.O_RDONLY), 500)
            confined = confinement.Confinement(in_microvm=False)
            later, kept = os.pipe()
            os.closerange = one_by_one
            if not has_close_range:
                confinement.kernel.syscall = without_the_call
            confined._close_all_but(kept)
            os._exit([each for each in (0, later, kept, high) if _is_open(each)] != [kept])
        finally:
            os._exit(2)
    assert os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) == 0
