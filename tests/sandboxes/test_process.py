import os
import socket
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from escalate import Engine, SandboxError, SandboxUnavailable, _python
from escalate._sandboxes.kinds.process import launcher as process
from restricted import agent
from restricted.confinement import Confinement
from tests.sandboxes import probing_agent


@pytest.fixture
def probe(monkeypatch):
    """Runs (probe, argument) pairs as one batch, in the real sandbox with no guardrail."""
    with Confinement(in_microvm=False) as confinement:
        if confinement.missing:
            pytest.skip(f"this kernel lacks {confinement.missing}")
    roots = _python.import_roots
    monkeypatch.setattr(_python, "import_roots", lambda packages: [*roots(packages), str(Path(__file__).parent)])
    monkeypatch.setattr(process.ProcessLauncher, "agent", "probing_agent")

    def run(*pairs):
        rows = [{"probe": name, "argument": argument} for name, argument in pairs]
        with Engine(sandbox="process", cpu_seconds=0.2) as engine:
            outcomes = engine.compile("probe.count(argument)").evaluate_many(rows, return_errors=True)
            return [getattr(each, "code", each) for each in outcomes]

    return run


def test_without_the_guardrail_files_sockets_and_programs_are_denied(probe, tmp_path):
    planted = tmp_path / "planted"
    planted.write_text("secret")
    probes = [("read", str(planted)), ("socket", None), ("program", None), ("fork", None), ("share", None)]
    assert [probing_agent.PROBES[name](argument) for name, argument in probes] == ["secret", None, 0, None, None]
    assert probe(*probes) == ["denied"] * 5


def test_a_worker_has_neither_the_channel_nor_the_hosts_environment(probe, monkeypatch):
    monkeypatch.setenv("PLANTED", "secret")
    with socket.socket(socket.AF_UNIX):
        assert probing_agent.count_sockets(None) > 0
        assert probe(("sockets", None), ("variable", "PLANTED")) == [0, None]


def test_a_row_that_sleeps_or_dies_fails_alone(probe):
    outcomes = probe(("echo", 1), ("sleep", 3600), ("echo", 2), ("exit", 0), ("echo", 3), ("exit", 1))
    assert outcomes == [1, "limit-timeout", 2, "crashed", 3, "crashed"]


def test_closing_the_engine_ends_another_threads_job(monkeypatch):
    started, run_job = threading.Event(), process.exchange.run_job
    monkeypatch.setattr(process.exchange, "run_job", lambda *arguments: started.set() or run_job(*arguments))
    with ThreadPoolExecutor() as pool, Engine(sandbox="process", cpu_seconds=60) as engine:
        job = pool.submit(engine.evaluate, "while True: pass\n1")
        assert started.wait(60)
        time.sleep(0.2)
        engine.close()
        with pytest.raises(SandboxError, match="closed"):
            job.result(10)


def test_an_agent_that_cannot_start_says_why(engine, monkeypatch):
    monkeypatch.setattr(process.ProcessLauncher, "agent", "restricted.absent")
    with pytest.raises(SandboxUnavailable, match=r"No module named 'restricted\.absent'"):
        engine.evaluate("'a'.upper()")


def test_diagnosis_ends_with_a_real_answer():
    last = process.ProcessLauncher(memory_bytes=2**26).diagnose()[-1]
    assert (last.subject, last.status) == ("process guest", "ok")


@pytest.mark.skipif(sys.platform != "linux", reason="counts descriptors in /proc")
def test_a_connection_that_ends_before_the_job_can_be_retried():
    host, guest = socket.socketpair()
    with host, guest:
        host.sendall(b"J\0")
        host.shutdown(socket.SHUT_WR)
        before = os.listdir("/proc/self/fd")
        with pytest.raises(ConnectionError):
            agent.serve(guest, in_microvm=True)
        assert os.listdir("/proc/self/fd") == before
