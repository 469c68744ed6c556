"""All but the sandboxes of Linux works where there is no POSIX."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.cli.command import ROOT, in_process
from tests.packaging.weather import LABEL, SPREAD, assert_computed, write_table
from tests.service.servers import serving

COMMAND = "from escalate._cli import main; main()"
LIBRARY = """
import asyncio, sys, escalate, exprlang

env = exprlang.Environment(timezone="Europe/Warsaw")
with escalate.Engine(env, sandbox=sys.argv[1]) as engine:
    print(list(engine.compile("x * 2").evaluate_many({"x": x} for x in range(1000)))[-1])
    print(engine.evaluate('=IF({a b}>2, "dear", "cheap")', {"a b": 3}), engine.evaluate("now()").tzinfo)
    print(engine.evaluate("s.title()", {"s": "ada"}), asyncio.run(engine.aevaluate("s.upper()", {"s": "ada"})))
print(escalate.Engine().evaluate("1 + 1"))
"""


@pytest.fixture(scope="module")
def worker():
    with serving() as server:
        yield server.url


def without_posix(code, *arguments, status=0):
    command = [sys.executable, Path(__file__).with_name("without_posix.py"), code, *arguments]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=120)
    assert done.returncode == status, done.stderr
    return done


def test_posix_is_really_missing():
    assert "ModuleNotFoundError" in without_posix("import fcntl", status=1).stderr
    assert "AttributeError" in without_posix("import os; os.fork", status=1).stderr


def test_the_library_evaluates_here_and_on_a_worker(worker):
    assert without_posix(LIBRARY, worker).stdout == "1998\ndear Europe/Warsaw\nAda ADA\n2\n"


def test_the_main_job_runs_on_a_worker(worker, tmp_path):
    table, workbook = write_table(tmp_path), tmp_path / "spread.xlsx"
    without_posix(COMMAND, "run", table, *SPREAD, "-o", workbook)
    without_posix(COMMAND, "run", workbook, *LABEL, "--sandbox", worker, "-o", tmp_path / "out.csv")
    rows = (tmp_path / "out.csv").read_text()
    assert_computed(table, rows)


@pytest.mark.parametrize(
    "arguments",
    [
        ["rules", ROOT / "docs/examples/approvals.toml", ROOT / "docs/examples/approvals.csv"],
        ["report", ROOT / "docs/examples/approvals.csv", "--by", "category", "--field", "total", "sum(amount)"],
        ["check", "name.title()"],
        ["explain", "1 + 2"],
    ],
    ids=lambda arguments: arguments[0],
)
def test_a_command_gives_what_it_gives_elsewhere(arguments):
    assert without_posix(COMMAND, *arguments).stdout == in_process(*arguments).stdout.replace("\r\n", "\n")


def test_help_lists_even_the_commands_that_need_posix():
    assert "doctor" in without_posix(COMMAND, "--help").stdout
