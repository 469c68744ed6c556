import gc
import os
import signal
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from escalate import Engine, SandboxBusy, SandboxError, SandboxUnavailable
from escalate._sandboxes import exchange, pacing, pool
from escalate._sandboxes.kinds.process.launcher import ProcessLauncher
from escalate._sandboxes.kinds.process.spawning import ProcessGuest
from tests.sandboxes.watching import SPIN, UPPER, eventually, holdings

pytestmark = pytest.mark.usefixtures("started")


@pytest.fixture
def launches(monkeypatch):
    """The thread of each attempt to start a guest."""
    threads, launch = [], ProcessLauncher.launch
    monkeypatch.setattr(
        ProcessLauncher, "launch", lambda self: threads.append(threading.current_thread()) or launch(self)
    )
    return threads


def await_counts(engine, warm=0, busy=0, queued=0):
    eventually(lambda: engine._sandbox.counts() == (warm, busy, queued))


def test_guests_wait_once_a_job_has_come_and_start_and_end_off_its_thread(launches, monkeypatch):
    enders, destroy = [], ProcessGuest.destroy
    monkeypatch.setattr(
        ProcessGuest, "destroy", lambda self: enders.append(threading.current_thread()) or destroy(self)
    )
    with Engine(sandbox="process", warm=2) as engine:
        assert (engine.evaluate("1 + 1"), launches) == (2, [])
        assert engine.evaluate(UPPER) == "A"
        await_counts(engine, warm=2)
        assert len(launches) == 3
    assert len(enders) == 3
    assert threading.current_thread() not in launches + enders


@pytest.mark.parametrize(("warm", "linger"), [(0, 0), (1, 60)])
def test_a_single_batch_starts_no_spare(launches, monkeypatch, warm, linger):
    monkeypatch.setattr(pacing, "LINGER_SECONDS", linger)
    with Engine(sandbox="process", warm=warm) as engine:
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


def test_closing_does_not_wait_for_a_guest_to_start(started, monkeypatch):
    monkeypatch.setattr("escalate._sandboxes.kinds.process.spawning._BOOTSTRAP", "import time; time.sleep(600)")
    with Engine(sandbox="process") as engine:
        engine._sandbox.start()
        eventually(started)
    assert not started()


def test_a_failed_launch_reaches_its_caller_and_is_not_repeated(launches, monkeypatch):
    with Engine(sandbox="process") as engine:
        with monkeypatch.context() as broken:
            broken.setattr(ProcessLauncher, "agent", "restricted.absent")
            with pytest.raises(SandboxUnavailable, match="absent"):
                engine.evaluate(UPPER)
            time.sleep(0.6)
            assert len(launches) == 1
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


@pytest.mark.parametrize("victim", [0, 1], ids=["spawner", "agent"])
def test_a_guest_that_dies_waiting_is_replaced(started, launches, victim):
    with Engine(sandbox="process") as engine:
        engine._sandbox.start()
        await_counts(engine, warm=1)
        os.kill(started()[victim], signal.SIGKILL)
        eventually(lambda: len(launches) == 2)
        await_counts(engine, warm=1)
        assert engine.evaluate(UPPER) == "A"


@pytest.mark.parametrize(("fault", "message"), [(signal.SIGKILL, "lost"), (signal.SIGSTOP, "did not reply")])
def test_a_killed_or_hung_guest_fails_only_its_job(started, monkeypatch, fault, message):
    with Engine(sandbox="process", warm=0, timeout=1.5) as engine, ThreadPoolExecutor() as threads:
        monkeypatch.setattr(exchange, "GRACE_SECONDS", 0.5)
        job = threads.submit(engine.evaluate, SPIN)
        eventually(lambda: len(started()) == 3)
        os.kill(started()[1], fault)
        with pytest.raises(SandboxError, match=message):
            job.result(30)
        eventually(lambda: len(started()) == 1)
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


def test_a_collected_engine_leaves_nothing_but_a_formula_keeps_it(started):
    formula = Engine(sandbox="process").compile(UPPER)
    gc.collect()
    assert formula.evaluate() == "A"
    assert started()
    del formula
    gc.collect()
    eventually(lambda: not started())


def test_a_thousand_jobs_share_no_guest_and_leak_nothing(started, monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    channels, alive, run_job = [], [], exchange.run_job
    monkeypatch.setattr(exchange, "run_job", lambda channel, *rest: channels.append(channel) or run_job(channel, *rest))

    def call(n):
        if n % 25 == 0:
            alive.append(len(started()))
        return engine.evaluate("import random\n[n, random.getrandbits(64)]", {"n": n})

    before = holdings()
    with Engine(sandbox="process", warm=2, max_guests=4) as engine, ThreadPoolExecutor(8) as threads:
        numbers, draws = zip(*threads.map(call, range(1000)), strict=True)
    assert holdings() == before
    assert numbers == tuple(range(1000))
    assert len(channels) == len(set(channels)) == len(set(draws)) == 1000
    assert not list(tmp_path.iterdir())
    assert sorted(alive)[len(alive) // 2] <= 1 + 2 * 4  # The median, since /proc is not read in one instant.
