"""A missing extra names a command that installs it. `make test-installs` runs such commands."""

import re
import shlex
import subprocess
import tomllib
from pathlib import Path

import pytest

from tests.packaging.weather import SPREAD, write_table

EXTRAS = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]["optional-dependencies"]


@pytest.mark.parametrize(
    ("arguments", "extra"),
    [
        (["serve", "--port", "0"], "server"),
        (["run", "weather.csv", *SPREAD, "-o", "out.xlsx"], "xlsx"),
        (["run", "weather.csv", *SPREAD, "-o", "out.parquet"], "frames"),
        (["run", "in.xlsx", *SPREAD], "xlsx"),
        (["eval", "'a'.upper()", "--sandbox", "wasm"], "wasm"),
        (["setup", "--sandbox", "wasm"], "wasm"),
    ],
)
def test_the_wheel_alone_names_the_command(wheel_venv, tmp_path, arguments, extra):
    write_table(tmp_path)
    pytest.importorskip("openpyxl").Workbook().save(tmp_path / "in.xlsx")
    command = [wheel_venv / "bin/exprlang", *arguments]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=60)

    assert done.returncode == (3 if extra == "wasm" else 2), done.stderr
    command = shlex.split(re.search(r"hint: run (.*)", done.stderr)[1])
    assert command[:4] == [str(wheel_venv / "bin/python"), "-m", "pip", "install"]
    assert list(map(_without_floor, command[4:])) == list(map(_without_floor, EXTRAS[extra]))


def _without_floor(requirement):
    return re.sub(r">=[\d.]+$", "", requirement)
