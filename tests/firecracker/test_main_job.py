"""The main job, through the command that a wheel installs outside the checkout."""

import ast
import subprocess

import pytest

from escalate._sandboxes.kinds.firecracker.home import Home
from escalate._sandboxes.kinds.firecracker.host import check_kvm
from tests.packaging.weather import LABEL, ROWS, SPREAD, assert_computed, rows_of, write_table

KEEP_AUDIT = """
import logging
logging.getLogger("escalate.audit").setLevel("INFO")
logging.getLogger("escalate.audit").addHandler(handler := logging.FileHandler("audit.log", delay=True))
handler.setFormatter(logging.Formatter("%(audit)s"))
"""


@pytest.fixture
def table(tmp_path):
    return write_table(tmp_path)


@pytest.fixture
def start(wheel_venv, table, tmp_path, monkeypatch):
    monkeypatch.delenv("EXPRLANG_SANDBOX", raising=False)

    def start(*arguments):
        with open(tmp_path / "out.csv", "w") as output:
            command = [wheel_venv / "bin/exprlang", "run", table, *arguments]
            return subprocess.Popen(command, cwd=tmp_path, stdout=output, stderr=subprocess.PIPE, text=True)

    return start


def finish(process):
    """The command's messages, and the name of every guest seen while it ran."""
    guests = set()
    while True:
        try:
            return process.communicate(timeout=0.05)[1], guests
        except subprocess.TimeoutExpired:
            guests |= guests_of(process)


def guests_of(process):
    return set(Home.locate().guests.glob(f"*/{process.pid}-*"))


@pytest.mark.parametrize(
    ("options", "guest_counts"),
    [
        # The second guest is the one that a snapshot is taken of, if there is none yet.
        pytest.param([], {1, 2}, marks=pytest.mark.vm, id="firecracker"),
        pytest.param(["--sandbox", "process"], {0}, id="process"),
    ],
)
def test_every_row_is_computed(start, table, tmp_path, monkeypatch, options, guest_counts):
    (tmp_path / "sitecustomize.py").write_text(KEEP_AUDIT)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    process = start(*SPREAD, *LABEL, *options)
    messages, guests = finish(process)

    assert process.returncode == 0, messages
    (job,) = map(ast.literal_eval, (tmp_path / "audit.log").read_text().splitlines())
    assert (job["rows"], job["sandbox"]) == (ROWS, options[-1] if options else "firecracker")
    assert len(guests) in guest_counts
    assert not guests_of(process)
    assert_computed(table, (tmp_path / "out.csv").read_text())


def test_without_firecracker_the_command_gives_the_cause_and_the_choices(start, tmp_path, monkeypatch):
    monkeypatch.setenv("EXPRLANG_HOME", str(tmp_path / "empty"))
    process = start(*SPREAD, *LABEL)
    messages, _ = finish(process)

    assert process.returncode == 3
    assert (kvm.detail if (kvm := check_kvm()).status == "failed" else "has no firecracker") in messages
    assert messages.index("--sandbox wasm") < messages.index("wasmtime") < messages.index("--sandbox process")

    process = start(*SPREAD)
    messages, _ = finish(process)
    assert process.returncode == 0, messages
    assert len(rows_of((tmp_path / "out.csv").read_text())) == ROWS
