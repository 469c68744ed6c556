"""What becomes of guests when the program that holds them exits, is interrupted, is killed or forks."""

import contextlib
import signal
import subprocess
import sys

import pytest

from escalate import Engine
from tests.sandboxes.watching import SPIN, UPPER, descendants, eventually, running

pytestmark = pytest.mark.usefixtures("started")

PRELUDE = f"""
import atexit, os, signal, sys, threading, time
signal.signal(signal.SIGINT, signal.default_int_handler)
import escalate
SPIN, UPPER = {SPIN!r}, {UPPER!r}
engine = escalate.Engine(sandbox=sys.argv[1], cpu_seconds=60)
def say_when_busy():
    while not engine._sandbox.counts().busy: time.sleep(0.01)
    time.sleep(0.3)
    print()
def warm():
    engine._sandbox.start()
    while not engine._sandbox.counts().warm: time.sleep(0.01)
"""


@contextlib.contextmanager
def host(code, kind):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    command = [sys.executable, "-u", "-W", "ignore::DeprecationWarning", "-c", PRELUDE + code, kind]
    with subprocess.Popen(command, text=True, **pipes) as program:
        try:
            yield program
        finally:
            program.kill()


def test_exit_without_close_leaves_nothing(kind):
    with host("warm(); print(); input()", kind) as program:
        program.stdout.readline()
        family = descendants(program.pid)
        assert family
        assert program.communicate("\n", 30) == ("", "")
        assert not running(family)


def test_a_job_can_run_while_the_program_exits(kind):
    with host("atexit.register(lambda: print(engine.evaluate(UPPER)))", kind) as program:
        assert program.communicate(timeout=60) == ("A\n", "")


def test_ctrl_c_destroys_the_guest_and_the_next_job_succeeds(kind):
    code = """
engine = escalate.Engine(sandbox=sys.argv[1], cpu_seconds=60, warm=0)
threading.Thread(target=say_when_busy).start()
try: engine.evaluate(SPIN)
except KeyboardInterrupt: input(); print(engine.evaluate(UPPER))
"""
    with host(code, kind) as program:
        program.stdout.readline()
        guest = descendants(program.pid)[kind == "process" :]  # The spawner stays.
        assert guest
        program.send_signal(signal.SIGINT)
        eventually(lambda: not running(guest))
        assert program.communicate("\n", 60) == ("A\n", "")


def test_guests_die_with_a_killed_host_and_another_engines_do_not(kind):
    # The forked child outlives the host, and must not keep its guests alive.
    code = """
warm()
if not (child := os.fork()): sys.stdin.read(); os._exit(0)
print(child, end="")
threading.Thread(target=say_when_busy).start()
engine.evaluate(SPIN)
"""
    with Engine(sandbox=kind) as engine:
        engine._sandbox.start()
        eventually(lambda: engine._sandbox.counts().warm)
        ours = descendants()
        with host(code, kind) as program:
            child = int(program.stdout.readline())
            family = set(descendants(program.pid)) - {child}
            assert family
            program.kill()
            eventually(lambda: not running(family))
        assert ours[0] in running(ours)
        assert engine.evaluate(UPPER) == "A"


def test_an_engine_works_on_both_sides_of_a_fork(kind):
    code = """
before = os.listdir("/proc/self/fd")
warm()
if not os.fork():
    print(os.listdir("/proc/self/fd") == before, tuple(engine._sandbox.counts()), engine.evaluate(UPPER))
    sys.exit()
print(os.wait()[1], tuple(engine._sandbox.counts()), engine.evaluate(UPPER))
"""
    with host(code, kind) as program:
        assert program.communicate(timeout=60) == ("True (0, 0, 0) A\n0 (1, 0, 0) A\n", "")
