"""A missing extra names a command that installs it. `make test-installs` runs such commands."""

import re
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from tests.packaging.weather import SPREAD, write_table

EXTRAS = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]["optional-dependencies"]
WORKBOOK = Path(__file__).parents[1] / "compatibility/v2/carriers.xlsx"

# The wheel's venv has no pandas, so this runs in the tests' own and hides Polars.
WITHOUT_POLARS = """
import sys
sys.modules["polars"] = None
import pandas, pyarrow
from exprlang import DecisionTable, FieldSet, Flow, Summary, compile

for frame in pandas.DataFrame(dict(n=[1])), pyarrow.table(dict(n=[1])):
    try:
        print({call}(frame))
    except ImportError as error:
        print(error)
"""


@pytest.fixture
def folder(tmp_path):
    table = write_table(tmp_path)
    (tmp_path / "in.xlsx").write_bytes(WORKBOOK.read_bytes())
    pytest.importorskip("polars").read_csv(table).write_parquet(tmp_path / "in.parquet")
    return tmp_path


@pytest.mark.parametrize(
    ("arguments", "extra"),
    [
        (["serve", "--port", "0"], "server"),
        (["run", "weather.csv", *SPREAD, "-o", "out.xlsx"], "xlsx"),
        (["run", "in.xlsx", *SPREAD], "xlsx"),
        (["eval", "len(Rates)", "--lookup", "Rates=in.xlsx"], "xlsx"),
        (["rules", "in.xlsx", "weather.csv"], "xlsx"),
        (["check", "in.xlsx"], "xlsx"),
        (["run", "weather.csv", *SPREAD, "-o", "out.parquet"], "frames"),
        (["report", "weather.csv", "--field", "days", "len(date)", "--to", "parquet"], "frames"),
        (["run", "in.parquet", *SPREAD], "frames"),
        (["eval", "len(Days)", "--lookup", "Days=in.parquet"], "frames"),
        (["eval", "'a'.upper()", "--sandbox", "wasm"], "wasm"),
        (["setup", "--sandbox", "wasm"], "wasm"),
    ],
)
def test_the_wheel_alone_names_the_command(wheel_venv, folder, arguments, extra):
    done = _run([wheel_venv / "bin/exprlang", *arguments], folder)

    assert done.returncode == (3 if extra == "wasm" else 2), done.stderr
    _assert_installs(re.search(r"hint: run (.*)", done.stderr)[1], wheel_venv, extra)


@pytest.mark.parametrize(
    ("call", "error", "extra"),
    [
        ("escalate.authoring_app(lambda request: None)", "ImportError", "server"),
        ("escalate.Engine(sandbox='wasm').evaluate('str(1).title()')", "escalate.SandboxUnavailable", "wasm"),
        ("escalate.load('in.xlsx')", "exprlang.FormulaError", "xlsx"),
    ],
)
def test_the_library_names_the_command(wheel_venv, folder, call, error, extra):
    program = f"import escalate, exprlang\ntry: {call}\nexcept {error} as error: print(error)"
    done = _run([wheel_venv / "bin/python", "-c", program], folder)

    assert done.returncode == 0, done.stderr
    _assert_installs(re.search(r"run (.* pip install .*)", done.stdout)[1], wheel_venv, extra)


def test_doctor_names_the_command(wheel_venv, tmp_path):
    done = _run([wheel_venv / "bin/exprlang", "doctor", "--sandbox", "wasm", "--json"], tmp_path)

    assert done.returncode == 3, done.stderr
    assert f"{wheel_venv / 'bin/python'} -m pip install" in done.stdout


@pytest.mark.parametrize(
    "call",
    [
        "compile('n * 2').evaluate_frame",
        "compile('n * 2').plan",
        "FieldSet({'m': 'n * 2'}).evaluate_frame",
        "Summary({'m': 'sum(n)'}).evaluate_frame",
        "DecisionTable(['n'], ['m'], [['-', 1]]).evaluate_frame",
        "Flow([FieldSet({'m': 'n * 2'})]).evaluate_frame",
    ],
)
def test_a_frame_without_polars_names_the_command(call, tmp_path):
    done = _run([sys.executable, "-c", WITHOUT_POLARS.format(call=call)], tmp_path)

    assert done.returncode == 0, done.stderr
    packages = [line.partition("pip install ")[2] for line in done.stdout.splitlines()]
    assert packages == [" ".join(map(_without_floor, EXTRAS["frames"]))] * 2


def _run(command, folder):
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=60)


def _assert_installs(command, venv, extra):
    words = shlex.split(command)
    assert words[:4] == [str(venv / "bin/python"), "-m", "pip", "install"]
    assert list(map(_without_floor, words[4:])) == list(map(_without_floor, EXTRAS[extra]))


def _without_floor(requirement):
    return re.sub(r">=[\d.]+$", "", requirement)
