"""What the wheel and the sdist hold."""

import os
import re
import subprocess
import sys
import tarfile
import zipfile
from fnmatch import fnmatch

import pytest

from tests.rig.parts import CHECKOUT

PACKAGES = ("exprlang", "restricted", "escalate")
SHIPPED = ("*.py", "*/py.typed", "exprlang/*.lark", "exprlang/*/tables.json", "escalate/_service/*/static/*", "*.wit")
TYPES = {
    "exprlang.compile('1').fields": "frozenset[str]",
    "exprlang.Environment().check('1').ok": "bool",
    "exprlang.Limits().steps": "int",
    "engine.compile('1').source": "str",
    "engine.using(exprlang.Environment())": "escalate._engine.Engine",
}


def contents(wheel):
    with zipfile.ZipFile(wheel) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def build(kind, source, folder):
    command = [sys.executable, "-m", "hatchling", "build", "--target", kind, "--directory", folder]
    subprocess.run(command, cwd=source, check=True)
    (built,) = folder.iterdir()
    return built


@pytest.fixture
def wheel(wheel_venv):
    return contents(next(wheel_venv.glob("dist/*.whl")))


def test_the_wheel_holds_the_code_and_its_data_and_nothing_else(wheel):
    files = (path for package in PACKAGES for path in (CHECKOUT / package).rglob("*") if path.is_file())
    names = (path.relative_to(CHECKOUT).as_posix() for path in files if "node_modules" not in path.parts)
    expected = {name for name in names if any(fnmatch(name, pattern) for pattern in SHIPPED)}

    assert {name for name in wheel if ".dist-info/" not in name} == expected
    assert {f"{package}/py.typed" for package in PACKAGES} <= expected
    assert all(any(fnmatch(name, pattern) for name in wheel) for pattern in SHIPPED)


def test_the_sdist_builds_the_same_wheel(tmp_path):
    with tarfile.open(build("sdist", CHECKOUT, tmp_path / "sdist")) as archive:
        archive.extractall(tmp_path / "source", filter="data")
    (source,) = (tmp_path / "source").iterdir()

    rebuilt, direct = build("wheel", source, tmp_path / "rebuilt"), build("wheel", CHECKOUT, tmp_path / "direct")
    assert contents(rebuilt) == contents(direct)


def test_a_users_strict_mypy_sees_the_types(wheel_venv, tmp_path):
    example = re.search(r"```python\n(.*?)```", (CHECKOUT / "README.md").read_text(), re.DOTALL)[1]
    questions = "".join(f"reveal_type({expression})\n" for expression in TYPES)
    (tmp_path / "use.py").write_text(f"{example}\nimport escalate, exprlang\nengine = escalate.Engine()\n{questions}")
    options = ["--strict", "--cache-dir", os.devnull, "--python-executable", wheel_venv / "bin/python"]
    done = subprocess.run(
        [sys.executable, "-m", "mypy", *options, "use.py"], cwd=tmp_path, capture_output=True, text=True
    )

    assert done.returncode == 0, done.stdout + done.stderr
    assert re.findall(r'Revealed type is "(.*)"', done.stdout.replace("builtins.", "")) == list(TYPES.values())
