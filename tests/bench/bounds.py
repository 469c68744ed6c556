"""How long the slowest refusals take. The tests check only their outcomes."""

import os
import subprocess
import tempfile
import time
from functools import partial

from exprlang import Environment
from tests.bench.report import Figure
from tests.bench.tables import PROGRAM
from tests.bench.workloads import WrongResult
from tests.properties import test_sheet
from tests.triage import oracle, test_bounds


def bounds():
    python = (partial(oracle.outcome, source) for source, _ in test_bounds.LONG.values())
    yield Figure("The slowest of the longest Python texts", max(map(_seconds, python)), "s", at_most=30)
    sheet = (partial(test_sheet.outcome, Environment().evaluate, text, {"a": 1}) for text in test_sheet.LONG.values())
    yield Figure("The slowest of the longest spreadsheet texts", max(map(_seconds, sheet)), "s", at_most=10)
    yield Figure("A command finding that Firecracker is not set up", _seconds(_without_firecracker), "s", at_most=30)


def _seconds(work):
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def _without_firecracker():
    with tempfile.TemporaryDirectory() as home:
        command = [PROGRAM, "eval", "'a'.title()", "--sandbox", "firecracker"]
        if subprocess.run(command, env=os.environ | {"EXPRLANG_HOME": home}, capture_output=True).returncode != 3:
            raise WrongResult("the command did not miss its sandbox")
