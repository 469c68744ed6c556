"""How gVisor guests start, with and without root, and what `doctor` says of them."""

import datetime as dt
import json
import logging
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from escalate import Engine, SandboxUnavailable
from escalate._sandboxes.home import home_path, is_root
from escalate._sandboxes.kinds.gvisor.launcher import GvisorLauncher
from escalate._sandboxes.kinds.gvisor.runsc import Runsc
from tests.cli.command import exprlang
from tests.sandboxes.kinds import agent_among, ready
from tests.sandboxes.test_host_program import host
from tests.sandboxes.watching import UPPER, descendants, eventually, running

pytestmark = pytest.mark.usefixtures("started")
needs_root = pytest.mark.skipif(not is_root(), reason="needs root")
DRAW = "import random, uuid\n[random.random(), str(uuid.uuid4())]"


def test_doctor_runs_a_formula():
    ready("gvisor"), ready("wasm")
    report = json.loads(exprlang("doctor", "--sandbox", "gvisor", "--json").stdout)
    first, *_, last = report["sandboxes"]["gvisor"]["findings"]
    assert (report["ok"], first["subject"], last["detail"]) == (True, "version", "ran a formula")
    assert report["sandboxes"]["wasm"]["findings"][-1]["detail"] == "ran a formula"


@pytest.fixture(scope="module")
def own_home():
    ready("gvisor")
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        patch.setenv("EXPRLANG_HOME", folder)
        yield home_path() / "gvisor"


def runsc_of_a_waiting_guest(started):
    """Its command line, and who owns it."""
    with Engine(sandbox="gvisor") as engine:
        engine._sandbox.start()
        eventually(lambda: engine._sandbox.counts().warm, 120)
        process = Path(f"/proc/{started()[0]}")
        words = (process / "cmdline").read_text().split("\0")
        assert engine.evaluate(UPPER) == "A"
    return words


@needs_root
def test_root_restores_each_guest_with_fresh_random_numbers(own_home, started):
    assert "restore" in runsc_of_a_waiting_guest(started)
    with Engine(sandbox="gvisor", warm=0) as engine:
        assert len({each for _ in range(3) for each in engine.evaluate(DRAW)}) == 6
    assert list((own_home / "state").iterdir()) == []


@needs_root
def test_a_damaged_checkpoint_is_replaced(own_home, started):
    runsc_of_a_waiting_guest(started)
    for file in own_home.glob("bundles/*/checkpoint-*/*"):
        os.truncate(file, 100)
    assert "restore" in runsc_of_a_waiting_guest(started)


@needs_root
def test_where_a_checkpoint_fails_guests_start_afresh_and_say_so(own_home, started, tmp_path, monkeypatch, caplog):
    refusing = f'#!/bin/sh\ncase " $* " in *" checkpoint "*) exit 1;; esac\nexec {shutil.which("runsc")} "$@"\n'
    (tmp_path / "runsc").write_text(refusing)
    (tmp_path / "runsc").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    with caplog.at_level(logging.WARNING):
        assert "run" in runsc_of_a_waiting_guest(started)
    assert caplog.text.count("will start slowly") == 1


@needs_root
def test_a_user_needs_no_root():
    ready("gvisor")
    with tempfile.TemporaryDirectory() as folder:
        # The image is built first, since that user may not be able to read this Python.
        code = f"""
import os, escalate
from escalate._sandboxes import exchange
from escalate._sandboxes.kinds.gvisor.launcher import GvisorLauncher, Runsc
launcher = GvisorLauncher(memory_bytes=1 << 26)
launcher.launch().destroy()
exchange.replies._End.model_rebuild()
os.system("chown -R 65534:65534 {folder}")
os.setgroups([]); os.setgid(65534); os.setuid(65534)
as_user = GvisorLauncher(memory_bytes=1 << 26)
as_user._bundle, as_user._state = launcher._bundle, launcher._state
print(as_user._runsc.is_rootless, as_user.diagnose()[-1].detail, os.listdir(launcher._state))
"""
        said = subprocess.check_output(
            [sys.executable, "-c", code], env=os.environ | {"EXPRLANG_HOME": folder}, cwd="/", text=True
        )
    assert said == "True ran a formula []\n"


def test_a_hung_guest_of_a_killed_host_is_reaped_and_a_live_engines_is_not(own_home):
    with Engine(sandbox="gvisor") as ours, host("warm(); print(); input()", "gvisor") as program:
        ours._sandbox.start()
        eventually(lambda: ours._sandbox.counts().warm, 120)
        program.stdout.readline()
        family = descendants(program.pid)
        os.kill(agent_among("gvisor", family), signal.SIGSTOP)
        program.kill()
        program.wait()
        assert running(family)
        GvisorLauncher(memory_bytes=1 << 26).prepare(print)
        eventually(lambda: not running(family))
        assert len(list(own_home.glob("state/*.lease"))) == ours._sandbox.counts().warm == 1


@pytest.mark.parametrize(
    ("banner", "status"),
    [
        ("runsc version 0.0~20221219.0", "warning"),
        ("runsc version release-20251101.0", "warning"),
        ("runsc version release-20260601.0", "ok"),
        ("runsc version VERSION_MISSING", "warning"),
    ],
)
def test_an_old_runsc_gets_a_warning(banner, status):
    assert Runsc(Path("runsc"), banner, False).check_version(dt.date(2026, 12, 1)).status == status


def test_without_runsc_the_error_says_where_to_get_it(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with Engine(sandbox="gvisor") as engine, pytest.raises(SandboxUnavailable, match=r"`runsc`.*gvisor.dev.*wasm"):
        engine.evaluate(UPPER)
