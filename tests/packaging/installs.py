"""`make test-installs`: from a wheel and from a git URL, on each Python, in a new venv, and never as root."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from tests.packaging.weather import LABEL, SPREAD, assert_computed, write_table
from tests.rig.parts import CHECKOUT
from tests.rig.wheel import build_wheel

PYTHONS = os.environ.get("PYTHONS", sys.executable).split()
NOBODY = 65534


class User:
    def __init__(self, home):
        self.home, self.prefix = home, []
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(("EXPRLANG_", "XDG_"))}
        self.variables = inherited | {"HOME": str(home)}
        if os.geteuid() == 0:
            subprocess.run(["chown", "-R", f"{NOBODY}:{NOBODY}", home], check=True)
            self.prefix = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]

    def run(self, *command, status=0):
        done = subprocess.run(
            [*self.prefix, *command], cwd=self.home, env=self.variables, capture_output=True, text=True, timeout=600
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done

    def exprlang(self, *arguments, status=0):
        return self.run("venv/bin/exprlang", *arguments, status=status)

    def follow_hint(self, *arguments, status=2):
        refusal = self.exprlang(*arguments, status=status).stderr
        self.run("sh", "-c", re.search(r"hint: run (.*)", refusal)[1])


@pytest.fixture
def home():
    with tempfile.TemporaryDirectory(prefix="exprlang-user-") as folder:
        yield Path(folder)


@pytest.mark.parametrize("origin", ["wheel", "git"])
@pytest.mark.parametrize("python", PYTHONS)
def test_a_new_user_runs_the_main_job_and_adds_each_extra(python, origin, home):
    if origin == "wheel":
        requirement = build_wheel(CHECKOUT, home / "dist")
    else:
        subprocess.run(["git", "clone", "--quiet", "--no-hardlinks", CHECKOUT, home / "clone"], check=True)
        requirement = f"git+{(home / 'clone').as_uri()}"
    table, user = write_table(home), User(home)
    user.run(python, "-m", "venv", "venv")
    user.run("venv/bin/python", "-m", "pip", "install", "--no-compile", requirement)

    assert_computed(table, user.exprlang("run", table, *SPREAD, *LABEL, "--sandbox", "process").stdout)
    assert "--sandbox process" in user.exprlang("run", table, *SPREAD, *LABEL, status=3).stderr

    in_wasm = ("run", table, *SPREAD, *LABEL, "--sandbox", "wasm")
    user.follow_hint(*in_wasm, status=3)
    assert_computed(table, user.exprlang(*in_wasm).stdout)

    user.follow_hint("serve", "--port", "0")
    user.run("venv/bin/python", "-c", "import escalate._service.server")

    writing, reading = ("run", table, *SPREAD, "-o", "out.xlsx"), ("run", "out.xlsx", *LABEL, "--sandbox", "process")
    user.follow_hint(*writing)
    user.exprlang(*writing)

    # People delete what they installed from.
    shutil.rmtree(home / ("dist" if origin == "wheel" else "clone"))
    user.run("venv/bin/python", "-m", "pip", "uninstall", "--yes", "openpyxl")
    user.follow_hint(*reading)
    assert_computed(table, user.exprlang(*reading).stdout)
