"""Real Firecracker: each fault gives the right error, leaves nothing, and spares the next job."""

import os
import re
import signal
import subprocess
import sys
import threading
import time
from contextlib import contextmanager

import pytest

from escalate import Engine, SandboxError, SandboxUnavailable
from escalate._sandboxes import exchange
from escalate._sandboxes.kinds.firecracker import boot
from escalate._sandboxes.kinds.firecracker.home import Home
from escalate._sandboxes.kinds.firecracker.launcher import FirecrackerLauncher
from tests.firecracker.guests import MEMORY, ask, copy_of_home, launched, needs_root, wait_until
from tests.firecracker.leftovers import belongings, is_running

pytestmark = [pytest.mark.vm, pytest.mark.usefixtures("nothing_is_left")]
ENDLESS = "while True:\n    pass\n1"
HOST = f"""
import signal
from escalate._sandboxes.kinds.firecracker.launcher import FirecrackerLauncher
guests = [FirecrackerLauncher(memory_bytes={MEMORY}).launch() for _ in range(2)]
print(*(guest.vmm.process.pid for guest in guests), flush=True)
signal.pause()
"""


def works(engine):
    return engine.evaluate("'ada'.title()") == "Ada"


@pytest.fixture
def guests(monkeypatch):
    """Every guest that is launched, in order."""
    seen, launch = [], FirecrackerLauncher.launch

    def recording(launcher):
        seen.append(guest := launch(launcher))
        return guest

    monkeypatch.setattr(FirecrackerLauncher, "launch", recording)
    return seen


@contextmanager
def mid_job(engine, action):
    def act():
        wait_until(lambda: engine._sandbox.counts().busy)
        time.sleep(1)
        action()

    thread = threading.Thread(target=act)
    thread.start()
    try:
        yield
    finally:
        thread.join()


@pytest.mark.parametrize(
    ("fault", "message"),
    [(signal.SIGKILL, "lost during the job"), (signal.SIGSTOP, "did not reply within")],
    ids=["killed", "hung"],
)
def test_a_firecracker_that_is_killed_or_hangs_mid_job(guests, monkeypatch, fault, message):
    monkeypatch.setattr(exchange, "GRACE_SECONDS", 2.0)
    with Engine(cpu_seconds=60, timeout=6, warm=0) as engine:
        signalled = mid_job(engine, lambda: guests[0].vmm.process.send_signal(fault))
        with signalled, pytest.raises(SandboxError, match=message):
            engine.evaluate(ENDLESS)
        assert works(engine)


@pytest.mark.parametrize(
    ("fault", "words"),
    [(signal.SIGKILL, "killed by SIGKILL"), (signal.SIGHUP, r"(?s)status 156\n.*intercepting signal 1")],
    ids=["killed", "logged"],
)
def test_a_lost_guest_has_last_words(fault, words):
    with launched() as guest:
        guest.vmm.process.send_signal(fault)
        guest.vmm.process.wait()
        assert re.search(words, guest.last_words())


def test_ctrl_c_mid_job(guests):
    main = threading.get_ident()
    with Engine(cpu_seconds=600, timeout=600, warm=0) as engine:
        with mid_job(engine, lambda: signal.pthread_kill(main, signal.SIGINT)), pytest.raises(KeyboardInterrupt):
            engine.evaluate(ENDLESS)
        wait_until(lambda: not guests[0].vmm.directory.exists())
        assert works(engine)


def test_ctrl_c_while_a_snapshot_is_taken(monkeypatch):
    def interrupt(vmm, deadline, for_snapshot):
        assert vmm.running
        raise KeyboardInterrupt

    monkeypatch.setattr(boot, "connect_to_agent", interrupt)
    with pytest.raises(KeyboardInterrupt):
        FirecrackerLauncher(memory_bytes=3 << 20).launch()
    assert not (Home.locate().snapshots / "draft").exists()


def test_a_start_that_is_out_of_time_says_so(monkeypatch):
    monkeypatch.setenv("EXPRLANG_BOOT_TIMEOUT", "0.001")
    with pytest.raises(SandboxUnavailable, match=r"EXPRLANG_BOOT_TIMEOUT|timed out"):
        FirecrackerLauncher(memory_bytes=MEMORY).launch()


@needs_root
def test_a_full_disk(tmp_path, monkeypatch):
    def resize(size):
        subprocess.run(["mount", "-o", f"remount,size={size}", tmp_path], check=True)

    def fails(engine):
        with pytest.raises(SandboxUnavailable, match=r"(?s)No space left.*Free some space"):
            works(engine)

    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=200m,mode=755", "small", tmp_path], check=True)
    try:
        home = copy_of_home(tmp_path)
        monkeypatch.setenv("EXPRLANG_HOME", str(tmp_path))
        with Engine(memory_bytes=16 << 20, cpu_seconds=30, warm=0) as engine:
            fails(engine)  # No room for the snapshot.
            assert not list(home.snapshots.iterdir())
            resize("600m")
            assert works(engine)
            (snapshot,) = home.snapshots.iterdir()
            wait_until(lambda: not list(home.guests.glob("*/*")))
            disk = os.statvfs(tmp_path)
            resize((disk.f_blocks - disk.f_bfree + 16) * disk.f_frsize)
            fails(engine)  # No room for a jail, which is not the snapshot's fault.
            resize("600m")
            assert works(engine)
        assert list(home.snapshots.iterdir()) == [snapshot]
        assert not list(home.guests.glob("*/*"))
    finally:
        subprocess.run(["umount", "--lazy", tmp_path], check=True)


@pytest.mark.parametrize("damage", ["truncated", "corrupted"])
def test_a_damaged_snapshot_is_replaced(damage, caplog):
    launcher = FirecrackerLauncher(memory_bytes=MEMORY)
    snapshot = launcher._snapshot(launcher.machine())
    file = snapshot / ("memory" if damage == "truncated" else "state")
    before = file.stat()
    file.chmod(0o644)
    with open(file, "r+b") as content:
        content.seek(before.st_size // 2)
        content.truncate() if damage == "truncated" else content.write(b"rotten")
    file.chmod(0o444)
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))

    with launched(launcher) as guest:
        assert ask(guest) == "OK"
    assert not snapshot.exists()
    assert ("could not be restored" in caplog.text) == (damage == "corrupted")
    assert ("Firecracker exited with status 1" in caplog.text) == (damage == "corrupted")


def test_guests_of_a_killed_host_die_or_are_reaped_and_others_are_left_alone():
    with launched() as bystander:
        with subprocess.Popen([sys.executable, "-c", HOST], stdout=subprocess.PIPE) as host:
            try:
                healthy, hung = map(int, host.stdout.readline().split())
                with launched():
                    assert len(belongings(host.pid)["directories"]) == 2
                assert is_running(healthy)
                os.kill(hung, signal.SIGSTOP)
            finally:
                host.kill()
        wait_until(lambda: not is_running(healthy))
        assert is_running(hung)

        with launched():
            wait_until(lambda: not is_running(hung))
            assert belongings(host.pid) == {"directories": set(), "cgroups": set()}
        assert ask(bystander) == "OK"


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_child_lets_go_of_a_guest_without_harming_it():
    with launched():
        pass
    descriptors = len(os.listdir("/proc/self/fd"))
    with launched() as guest:
        if (child := os.fork()) == 0:
            try:
                guest.disown()
                guest.destroy()
                os._exit(len(os.listdir("/proc/self/fd")) - descriptors)
            finally:
                os._exit(99)
        assert os.waitpid(child, 0)[1] == 0
        assert guest.vmm.directory.exists()
        assert ask(guest) == "OK"


def test_after_50_jobs_no_guest_has_served_twice_and_nothing_has_leaked(guests, monkeypatch):
    served, run_job = [], exchange.run_job

    def recording(channel, *others):
        served.append(channel)
        return run_job(channel, *others)

    monkeypatch.setattr(exchange, "run_job", recording)
    with Engine(cpu_seconds=30) as engine:
        formula = engine.compile("import random\nrandom.getrandbits(62)")
        numbers = {formula.evaluate({}) for _ in range(50)}
    assert len(numbers) == 50
    assert len({guest.vmm.directory for guest in guests if guest.channel in served}) == len(served) == 50
