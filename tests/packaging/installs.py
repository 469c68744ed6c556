"""`make test-installs`: from a wheel and from a git URL, on each Python, in a new venv, and never as root."""

import contextlib
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from tests.packaging.weather import LABEL, SPREAD, assert_computed, assert_values, rows_of, write_table
from tests.rig.parts import CHECKOUT
from tests.rig.wheel import build_wheel
from tests.service.servers import running

PYTHONS = os.environ.get("PYTHONS", sys.executable).split()
NOBODY = 65534

OVER_A_FRAME = f"""
import escalate, exprlang, polars

with escalate.Engine(sandbox="process") as engine:
    fields = exprlang.FieldSet({dict([SPREAD[1:], LABEL[1:]])!r}, evaluator=engine)
    print(fields.evaluate_frame(polars.read_csv("weather.csv", try_parse_dates=True)).write_csv(), end="")
"""

HOST_APP = """
import socket, sys
import escalate, exprlang, fastapi, uvicorn

env = exprlang.Environment(fields={"temp_max": float, "temp_min": float})
app = fastapi.FastAPI()
app.mount("/formulas", escalate.authoring_app(lambda request: env))
listener = socket.create_server(("127.0.0.1", 0))
print(f"listening on http://127.0.0.1:{listener.getsockname()[1]}", file=sys.stderr, flush=True)
uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])
"""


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

    @contextlib.contextmanager
    def serving(self, *command):
        log = self.home / "server.log"
        try:
            with running([*self.prefix, *command], log, cwd=self.home, env=self.variables) as server:
                yield server.client
        finally:
            print(log.read_text())  # For pytest to show, if a request failed.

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
    use_the_service(user, table)
    mount_the_editor(user)

    user.follow_hint("run", table, *SPREAD, "-o", "out.parquet")
    user.exprlang("run", table, *SPREAD, "-o", "out.parquet")
    assert_computed(table, user.exprlang("run", "out.parquet", *LABEL, "--sandbox", "process").stdout)
    assert_computed(table, user.run("venv/bin/python", "-c", OVER_A_FRAME).stdout)

    writing, reading = ("run", table, *SPREAD, "-o", "out.xlsx"), ("run", "out.xlsx", *LABEL, "--sandbox", "process")
    user.follow_hint(*writing)
    user.exprlang(*writing)

    # People delete what they installed from.
    shutil.rmtree(home / ("dist" if origin == "wheel" else "clone"))
    user.run("venv/bin/python", "-m", "pip", "uninstall", "--yes", "openpyxl")
    user.follow_hint(*reading)
    assert_computed(table, user.exprlang(*reading).stdout)


def use_the_service(user, table):
    rows = [
        row | {"date": {"$date": row["date"]}} | {name: float(row[name]) for name in ("temp_max", "temp_min")}
        for row in rows_of(table.read_text())
    ]
    with user.serving("venv/bin/exprlang", "serve", "--port", "0", "--sandbox", "process") as client:

        def values(formula):
            answer = client.post("/v1/evaluate", json={"formula": formula, "rows": rows}).raise_for_status()
            return [each["value"] for each in answer.json()["results"]]

        assert_values(table, values(SPREAD[-1]), values(LABEL[-1]))
        page = client.get("/").raise_for_status()
        files = re.findall(r'<(?:script|link)\b[^>]*\b(?:src|href)="(?!data:)([^"]+)"', page.text)
        assert files
        for name in files:
            client.get(name).raise_for_status()
        assert "exprlang-editor" in client.get("/editor.js").raise_for_status().text


def mount_the_editor(user):
    with user.serving("venv/bin/python", "-c", HOST_APP) as client:

        def codes(formula):
            answer = client.post("/formulas/check", json={"formula": formula}).raise_for_status()
            return [each["code"] for each in answer.json()["diagnostics"]]

        assert "exprlang-editor" in client.get("/formulas/editor.js").raise_for_status().text
        assert (codes(SPREAD[-1]), codes("temp_mx")) == ([], ["unknown-field"])
