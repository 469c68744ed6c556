import contextlib
import os
import sys
from pathlib import Path

import pytest

from escalate import Engine
from exprlang import FormulaError

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limits and /proc")

HOSTILE = """
def dive(n): return dive(n + 1)
if act == "spin":
    while True: pass
if act == "power": return 9 ** 9 ** (len(act) + 4)
if act == "gulp": return len("x" * 2**33)
if act == "hog":
    kept = []
    while True: kept.append(bytes(2**20))
if act == "recurse": return dive(0)
if act == "crash":
    nested = ()
    for _ in range(300_000): nested = (nested,)
    return hash(nested)
if act == "print":
    while True: print("x" * 1000)
if act == "flood": return "x" * 2**24
act.upper()
"""
ENDINGS = {
    "spin": {"limit-cpu-seconds"},
    "power": {"limit-cpu-seconds"},
    "gulp": {"limit-memory-bytes"},
    "hog": {"limit-memory-bytes"},
    "recurse": {"limit-depth"},
    "crash": {"crashed", "limit-cpu-seconds"},  # An emulated guest may be too slow to reach the end of the stack.
    "print": {"limit-cpu-seconds"},
    "flood": {"limit-result-bytes"},
}


def holdings():
    """This process's descriptors and children."""
    children = set()
    for status in Path("/proc").glob("[0-9]*/status"):
        with contextlib.suppress(OSError):
            if f"\nPPid:\t{os.getpid()}\n" in status.read_text():
                children.add(status.parent.name)
    return set(os.listdir("/proc/self/fd")), children


def test_each_hostile_row_fails_alone_and_nothing_is_left(sandbox):
    before = holdings()
    rows = [{"act": each} for act in ENDINGS for each in (act, "fine")]
    cpu_seconds = {"firecracker": 4, "gvisor": 2}.get(sandbox, 0.7)
    with Engine(sandbox=sandbox, cpu_seconds=cpu_seconds, memory_bytes=2**26, timeout=180) as engine:
        outcomes = list(engine.compile(HOSTILE).evaluate_many(rows, return_errors=True))
    assert holdings() == before
    assert outcomes[1::2] == ["FINE"] * len(ENDINGS)
    for (act, codes), outcome in zip(ENDINGS.items(), outcomes[::2], strict=True):
        assert outcome.code in codes, act


def test_the_deadline_keeps_finished_rows_and_fails_the_rest(sandbox):
    rows = [{"act": act} for act in ("fine", "spin", "fine")]
    with Engine(sandbox=sandbox, cpu_seconds=60, timeout={"firecracker": 8, "gvisor": 3}.get(sandbox, 1.5)) as engine:
        first, *rest = engine.compile(HOSTILE).evaluate_many(rows, return_errors=True)
    assert (first, [error.code for error in rest]) == ("FINE", ["limit-timeout"] * 2)


def test_a_formula_has_no_way_to_sleep(sandbox):
    with Engine(sandbox=sandbox, cpu_seconds=10) as engine, pytest.raises(FormulaError, match=r"`time\.sleep`"):
        engine.evaluate("import time\ntime.sleep(3600)")
