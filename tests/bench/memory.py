"""The peak memory of jobs that could pile it up, each in a process of its own, and the cache under many tenants."""

import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Literal

from exprlang import Environment
from tests.bench.report import Figure
from tests.bench.tables import PROGRAM, cost_of
from tests.bench.timing import calls, race
from tests.bench.workloads import CORE, WrongResult

_ROWS = 3000
_TENANTS = 5000
_FAILING = "[1 / z for t in ['x' * 10**6]]"
_NOISE = 1.1

_KEPT_ERRORS = f"""
import exprlang
errors = list(exprlang.compile({_FAILING!r}).evaluate_many([{{"z": 0}}] * {_ROWS}, return_errors=True))
assert [error.code for error in errors] == ["division-by-zero"] * {_ROWS}
"""
_DROPPED_TENANTS = f"""
import exprlang
for tenant in range({_TENANTS}):
    fields, rates = {{f"t{{tenant}}_{{n}}": int for n in range(1000)}}, [tenant] * 100_000
    env = exprlang.Environment(fields=fields, functions={{"rate": lambda n, rates=rates: rates[n]}})
    assert env.evaluate(f"rate(t{{tenant}}_0)", {{f"t{{tenant}}_0": 1}}) == tenant
"""
_DECLARED_FIELDS = """
import exprlang
sources = {f"f{n}": f"f{n - 1} + 1" for n in range(1, 10_001)}
env = exprlang.Environment(fields=dict.fromkeys(["f0", *sources], int))
assert exprlang.FieldSet(sources, evaluator=env).evaluate({"f0": 0})["f10000"] == 10_000
"""


def memory():
    failing = f"{_ROWS:,} failing rows that each allocate 1 MB"
    yield Figure(f"{failing}, with the errors kept", _of_program(_KEPT_ERRORS), "MB", at_most=150)
    yield Figure("The same through `run`", _of_run("z\n" + "0\n" * _ROWS, _FAILING, exit_code=1), "MB", at_most=150)
    yield Figure("The same through `serve`", _of_service(), "MB", at_most=150)
    long_cells = "z,text\n" + f"1,{'x' * 100_000}\n" * 1000
    yield Figure("`run` on 1,000 cells of 100 KB", _of_run(long_cells, "len(text)"), "MB", at_most=150)
    long_values = _of_run("z\n" + "1\n" * 500, "'x' * 10**6")
    yield Figure("`run` computing 500 cells of 1 MB", long_values, "MB", at_most=150)
    dropped = f"{_TENANTS:,} dropped environments, each of 1,000 fields and a closure of 800 KB"
    yield Figure(dropped, _of_program(_DROPPED_TENANTS), "MB", at_most=150)
    yield Figure("A field set of 10,000 declared fields", _of_program(_DECLARED_FIELDS), "MB", at_most=300)


def tenants():
    """Each time is taken against that of the compiled formula, since the two cannot be raced against each other."""
    workload = CORE["arithmetic"]

    def tenant(number):
        env = Environment(fields={**dict.fromkeys(workload.rows[0], float), "kind": Literal[f"kind {number}"]})
        env.compile(workload.source)
        return env

    def cached_call(env):
        entrants = {"source": calls(workload, env.evaluate, source=workload.source)}
        ns = race(entrants | {"formula": calls(workload, env.compile(workload.source).evaluate)}, seconds=2)
        return ns["source"] / ns["formula"]

    alone = cached_call(first := tenant(0))
    others = [tenant(number) for number in range(1, _TENANTS)]
    ratio = max(cached_call(first), cached_call(others[-1])) / alone
    yield Figure(f"A cached call among {_TENANTS:,} tenants, against one alone", ratio, "×", at_most=_NOISE)


def _of_program(text):
    return cost_of([sys.executable, "-c", text]).megabytes


def _of_run(table, formula, exit_code=0):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "in.csv").write_text(table)
        command = [PROGRAM, "run", Path(folder, "in.csv"), "--field", "y", formula, "-o", Path(folder, "out.csv")]
        return cost_of(command, exit_code, stderr=subprocess.DEVNULL).megabytes


def _of_service():
    from tests.service.servers import children_of, serving

    with serving() as server:
        results = server.evaluate(_FAILING, rows=[{"z": 0}] * _ROWS).json()["results"]
        if [each["error"]["code"] for each in results] != ["division-by-zero"] * _ROWS:
            raise WrongResult("the service gave other errors than division-by-zero")
        # That of the largest process, be it the server or one that computes.
        statuses = [Path(f"/proc/{pid}/status") for pid in (server.process.pid, *children_of(server.process.pid))]
        peaks = [int(peak) for each in statuses for peak in re.findall(r"VmHWM:\s*(\d+)", each.read_text())]
    return max(peaks) * 1024 / 1e6
