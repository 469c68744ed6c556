import gc
import os
import signal
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from escalate import Engine, SandboxBusy, SandboxError, SandboxUnavailable
from escalate._sandboxes import exchange, pacing, pool
from escalate._sandboxes.kinds.gvisor.runsc import Runsc
from escalate._sandboxes.kinds.process.launcher import ProcessLauncher
from tests.sandboxes.kinds import agent_among, launcher_class
from tests.sandboxes.watching import SPIN, UPPER, eventually, holdings, running

pytestmark = pytest.mark.usefixtures("started")
KINDS = "escalate._sandboxes.kinds"


@pytest.fixture
def launches(kind, monkeypatch):
    """The thread of each attempt to start a guest."""
    threads, launch = [], launcher_class(kind).launch
    monkeypatch.setattr(
        launcher_class(kind), "launch", lambda self: threads.append(threading.current_thread()) or launch(self)
    )
    return threads


def await_counts(engine, warm=0, busy=0, queued=0):
    eventually(lambda: engine._sandbox.counts() == (warm, busy, queued))


def test_guests_wait_once_a_job_has_come_and_start_and_end_off_its_thread(kind, launches, monkeypatch):
    enders, destroy = [], pool.Pool._destroy
    monkeypatch.setattr(pool.Pool, "_destroy", lambda *own: enders.append(threading.current_thread()) or destroy(*own))
    with Engine(sandbox=kind, warm=2) as engine:
        assert (engine.evaluate("1 + 1"), launches) == (2, [])
        assert engine.evaluate(UPPER) == "A"
        await_counts(engine, warm=2)
        assert len(launches) == 3
    assert len(enders) == 3
    assert threading.current_thread() not in launches + enders


@pytest.mark.parametrize(("warm", "linger"), [(0, 0), (1, 60)])
def test_a_single_batch_starts_no_spare(kind, launches, monkeypatch, warm, linger):
    monkeypatch.setattr(pacing, "LINGER_SECONDS", linger)
    with Engine(sandbox=kind, warm=warm) as engine:
        assert list(engine.compile("s.upper()").evaluate_many([{"s": "a"}] * 1461)) == ["A"] * 1461
        time.sleep(0.1)
    assert len(launches) == 1


@pytest.mark.parametrize(
    ("cores", "ages", "allowed"),
    [(1, [], True), (1, [5], False), (2, [0], False), (2, [5], True), (2, [5, 5], False), (8, [0, 0], True)],
)
def test_a_spare_takes_only_an_idle_core(monkeypatch, cores, ages, allowed):
    monkeypatch.setattr(pacing, "_cores", lambda: cores)
    pace = pacing.Pacing()
    pace.begin()
    assert pace.allows_spare([time.monotonic() - age for age in ages], 0) is allowed


@pytest.fixture
def agent_runs(kind, monkeypatch, tmp_path):
    """Makes the kind start other Python in place of its agent, until the patch that it gives is undone."""

    def change(code):
        if kind == "gvisor":
            (tmp_path / "runsc").write_text(f"#!{sys.executable}\nimport sys\nif len(sys.argv) > 2: exec({code!r})")
            (tmp_path / "runsc").chmod(0o755)
            command = Runsc.command
            patch.setattr(Runsc, "command", lambda *own: [tmp_path / "runsc", *command(*own)[1:]])
        else:
            patch.setattr(
                f"{KINDS}.{'wasm.launcher._AGENT' if kind == 'wasm' else 'process.spawning._BOOTSTRAP'}", code
            )
        return patch

    with monkeypatch.context() as patch:
        yield change


def test_closing_does_not_wait_for_a_guest_to_start(kind, started, agent_runs):
    agent_runs("import time; time.sleep(600)")
    with Engine(sandbox=kind) as engine:
        engine._sandbox.start()
        eventually(started)
    assert not started()


def test_a_failed_launch_reaches_its_caller_and_is_not_repeated(kind, launches, agent_runs):
    with Engine(sandbox=kind) as engine:
        broken = agent_runs("import absent")
        with pytest.raises(SandboxUnavailable, match="absent"):
            engine.evaluate(UPPER)
        time.sleep(0.6)
        assert len(launches) == 1
        broken.undo()
        assert engine.evaluate(UPPER) == "A"


def test_spares_that_fail_are_tried_ever_less_often(monkeypatch, caplog):
    attempts = []
    monkeypatch.setattr(pacing, "_FIRST_BACKOFF_SECONDS", 0.05)
    monkeypatch.setattr(ProcessLauncher, "launch", lambda _: attempts.append(time.monotonic()) or 1 / 0)
    with Engine(sandbox="process") as engine:
        engine._sandbox.start()
        eventually(lambda: len(attempts) >= 4)
    assert attempts[3] - attempts[2] >= 0.2
    assert "ZeroDivisionError" in caplog.text


@pytest.mark.parametrize("is_eldest", [True, False], ids=["eldest", "agent"])
def test_a_guest_that_dies_waiting_is_replaced(kind, started, launches, is_eldest):
    with Engine(sandbox=kind) as engine:
        engine._sandbox.start()
        await_counts(engine, warm=1)
        os.kill(started()[0] if is_eldest else agent_among(kind, started()), signal.SIGKILL)
        eventually(lambda: len(launches) == 2)
        await_counts(engine, warm=1)
        assert engine.evaluate(UPPER) == "A"


@pytest.mark.parametrize(("fault", "message"), [(signal.SIGKILL, "lost"), (signal.SIGSTOP, "did not reply")])
def test_a_killed_or_hung_guest_fails_only_its_job(kind, started, monkeypatch, fault, message):
    with Engine(sandbox=kind, warm=0, timeout=2.5, cpu_seconds=30) as engine, ThreadPoolExecutor() as threads:
        monkeypatch.setattr(exchange, "GRACE_SECONDS", 0.5)
        job = threads.submit(engine.evaluate, SPIN)
        await_counts(engine, busy=1)
        time.sleep(0.2)
        guest = started()[kind == "process" :]  # The spawner stays.
        os.kill(agent_among(kind, started()), fault)
        with pytest.raises(SandboxError, match=message) as caught:
            job.result(30)
        assert len(str(caught.value).splitlines()) == 1 + (message == "lost" and kind != "process")  # Its last words.
        eventually(lambda: not running(guest))
        assert engine.evaluate(UPPER) == "A"


@pytest.mark.parametrize("sent", [signal.SIGKILL, signal.SIGTERM])
def test_a_worker_killed_from_outside_is_not_the_authors_fault(started, sent):
    with Engine(sandbox="process", warm=0, cpu_seconds=30) as engine, ThreadPoolExecutor() as threads:
        job = threads.submit(engine.evaluate, SPIN)
        eventually(lambda: len(started()) == 3)
        os.kill(started()[2], sent)
        with pytest.raises(SandboxError, match=f"killed from outside .{sent.name}"):
            job.result(30)
        assert engine.evaluate(UPPER) == "A"


def test_a_full_queue_is_busy(monkeypatch):
    monkeypatch.setattr(pool, "QUEUE_PER_GUEST", 2)
    with ThreadPoolExecutor() as threads, Engine(sandbox="process", max_guests=1, cpu_seconds=60) as engine:
        jobs = [threads.submit(engine.evaluate, SPIN) for _ in range(3)]
        await_counts(engine, busy=1, queued=2)
        with pytest.raises(SandboxBusy, match="queue is full") as caught:
            engine.evaluate(UPPER)
    assert caught.value.retry_after == 1
    assert all("closed" in str(job.exception()) for job in jobs)


def test_a_long_wait_in_the_queue_is_busy():
    with Engine(sandbox="process", max_guests=1) as engine:
        guests, first, second = engine._sandbox.inner._pool, pool.Claim(), pool.Claim()
        guests.acquire(first, pool.Cancellation(), 0)
        with pytest.raises(SandboxBusy, match="none came free"):
            guests.acquire(second, pool.Cancellation(), 0.05)
        guests.release(second)
        guests.release(first)


def test_retry_after_follows_recent_jobs():
    pace = pacing.Pacing()
    pace.note_job(0.5)
    assert [pace.seconds_to_serve(rounds) for rounds in (0, 16, 1000)] == [0.1, 8, 30]


def test_a_collected_engine_leaves_nothing_but_a_formula_keeps_it(kind, started):
    formula = Engine(sandbox=kind).compile(UPPER)
    gc.collect()
    assert formula.evaluate() == "A"
    assert started()
    del formula
    gc.collect()
    eventually(lambda: not started())


def test_many_jobs_share_no_guest_and_leak_nothing(kind, started, monkeypatch, tmp_path):
    jobs = {"process": 1000, "wasm": 60, "gvisor": 24}[kind]
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    channels, alive, run_job = [], [], exchange.run_job
    monkeypatch.setattr(exchange, "run_job", lambda channel, *rest: channels.append(channel) or run_job(channel, *rest))

    def call(n):
        if n % (jobs // 20) == 0:
            alive.append(len(started()))
        return engine.evaluate("import random\n[n, random.getrandbits(64)]", {"n": n})

    before = holdings()
    with Engine(sandbox=kind, warm=2, max_guests=4) as engine, ThreadPoolExecutor(8) as threads:
        numbers, draws = zip(*threads.map(call, range(jobs)), strict=True)
    assert holdings() == before
    assert numbers == tuple(range(jobs))
    assert len(channels) == len(set(channels)) == len(set(draws)) == jobs
    assert not list(tmp_path.iterdir())
    processes = {"process": 2, "wasm": 1, "gvisor": 8}[kind]
    assert sorted(alive)[len(alive) // 2] <= 1 + processes * 4  # The median, since /proc is not read in one instant.
