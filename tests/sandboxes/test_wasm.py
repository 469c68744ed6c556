"""The WebAssembly sandbox's child process, its supervision of rows, and its cache."""

import logging
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from escalate import Engine, SandboxError, SandboxUnavailable
from escalate._sandboxes.home import home_path
from escalate._sandboxes.kinds.wasm import launcher, recipe
from restricted.confinement import Confinement
from tests.cli.command import PROGRAM, exprlang
from tests.packaging.test_without_posix import without_posix
from tests.sandboxes.kinds import ready
from tests.sandboxes.watching import SPIN, UPPER, eventually

pytestmark = pytest.mark.usefixtures("wasm", "started")

FAKE_BUILDER = "import shutil; shutil.copy({real!r}, sys.argv[1])"


@pytest.fixture(scope="module")
def wasm():
    ready("wasm")
    return launcher.WasmLauncher(memory_bytes=1 << 26).prepare(print)


@pytest.fixture
def home(wasm, tmp_path, monkeypatch):
    monkeypatch.setenv("EXPRLANG_HOME", str(tmp_path / "home"))
    return home_path()


def outcomes(source, rows, **options):
    with Engine(sandbox="wasm", warm=0, **options) as engine:
        results = engine.compile(source).evaluate_many(rows, return_errors=True)
        return [getattr(each, "code", each) for each in results]


def test_every_thread_of_the_child_is_confined(started):
    with Confinement(in_microvm=False) as layers:
        if layers.missing:
            pytest.skip(f"this kernel lacks {layers.missing}")
    with Engine(sandbox="wasm") as engine:
        engine._sandbox.start()
        eventually(lambda: engine._sandbox.counts().warm)
        (child,) = started()
        threads = [(each / "status").read_text() for each in Path(f"/proc/{child}/task").iterdir()]
    assert len(threads) == 3
    for status in threads:
        assert re.findall(r"(?m)^(?:CapEff|NoNewPrivs|Seccomp):\s*(\w+)", status) == ["0" * 16, "1", "2"]


def test_the_childs_confinement_denies_files_sockets_and_programs(tmp_path):
    code = f"""
import os, socket, tzdata
from restricted.wasm.agent import _confinement
missing, confine = _confinement()
confine()
for attempt in (lambda: open({__file__!r}), lambda: open(tzdata.__file__), socket.socket, os.fork):
    try: attempt()
    except PermissionError: print("denied")
print(missing)
"""
    *denied, missing = subprocess.check_output([sys.executable, "-c", code], text=True).splitlines()
    if missing != "[]":
        pytest.skip(f"this kernel lacks {missing}")
    assert denied == ["denied"] * 4


@pytest.mark.parametrize(("act", "code"), [("spin", "limit-cpu-seconds"), ("crash", "crashed")])
def test_a_row_that_traps_among_many_quick_ones_fails_alone(act, code):
    source = """
while act == "spin": pass
nested = ()
for _ in range(300_000 * (act == "crash")): nested = (nested,)
hash(nested) * 0 + n
"""
    rows = [{"act": act if n in (0, 1500, 1501, 2999) else "", "n": n} for n in range(3000)]
    assert outcomes(source, rows, cpu_seconds=1) == [code if row["act"] else row["n"] for row in rows]


def test_rows_that_together_pass_the_limit_each_get_their_own():
    rows = [{"n": 1}] * 2000 + [{"n": 10**6}] * 40
    assert outcomes("sum(iter(range(n)))", rows, cpu_seconds=0.4) == [sum(range(row["n"])) for row in rows]


def test_the_deadline_keeps_the_quick_rows_that_came_just_before_a_slow_one():
    rows = [{"slow": n == 2000} for n in range(2002)]
    got = outcomes("while slow: pass\n1", rows, cpu_seconds=60, timeout=3)
    assert got == [1] * 2000 + ["limit-timeout"] * 2


def test_large_rows_and_results_fit_beside_the_memory_limit():
    rows = [{"text": str(n) * 2**21} for n in range(9)]
    assert outcomes("text.upper()", rows, memory_bytes=2**24) == [row["text"] for row in rows]


def test_the_memory_limit_is_what_a_submission_may_allocate():
    rows = [{"mib": 24}, {"mib": 40}, {"mib": 24}]
    assert outcomes("len(bytes(mib * 2**20)) // 2**20", rows, memory_bytes=2**25) == [24, "limit-memory-bytes", 24]


def test_deep_recursion_never_harms_a_host_with_small_stacks():
    source = "import json\ndef f(n): return n and list(map(f, [n - 1]))[0] + 1\nf(n) if n else json.loads('[' * 10**6)"
    code = f"""
import threading, escalate
threading.stack_size(1 << 18)
def ask():
    with escalate.Engine(sandbox="wasm", cpu_seconds=60) as engine:
        rows = [dict(n=n) for n in (900, 10**6, 0, 3)]
        for each in engine.compile({source!r}).evaluate_many(rows, return_errors=True):
            print(getattr(each, "code", each))
threading.Thread(target=ask).start()
"""
    said = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert re.fullmatch("900\nlimit-depth\n(limit-depth|crashed)\n3\n", said)


def test_ctrl_c_that_reaches_the_child_is_left_to_the_host(started):
    with ThreadPoolExecutor() as threads, Engine(sandbox="wasm", warm=1, max_guests=1, cpu_seconds=1) as engine:
        engine._sandbox.start()
        eventually(lambda: engine._sandbox.counts().warm)
        job = threads.submit(engine.evaluate, "while True: matches('abc', 'b+')\n1")
        for _ in range(10):
            os.kill(started()[0], signal.SIGINT)
            time.sleep(0.02)
        assert job.exception(60).code == "limit-cpu-seconds"


def test_a_search_that_could_not_be_stopped_in_time_is_refused():
    rows = [{"size": size} for size in (10, 10**7, 10)]
    assert outcomes("matches('ab'.upper() * size, '(A|B)*A(A|B){900}C')", rows) == [False, "limit-cpu-seconds", False]


def test_a_scan_sends_its_text_once():
    source = "len(extract_all(('x' * 2000 + 'é7').upper() * 2000, r'\\d'))"  # Each time, that would be 8 GB.
    assert outcomes(source, [{}], cpu_seconds=5) == [2000]


def test_a_large_row_gives_the_rows_before_it_no_more_memory():
    rows = [{"text": "", "mib": 50}, {"text": "x" * 7 * 2**20, "mib": 1}]
    assert outcomes("len(text.upper()[:0]) + len(bytes(mib * 2**20))", rows, memory_bytes=2**25) == [
        "limit-memory-bytes",
        2**20,
    ]


def test_it_needs_no_posix():
    code = f"import escalate; print(escalate.Engine(sandbox='wasm').evaluate({UPPER!r}))"
    assert without_posix(code).stdout == "A\n"


def test_nor_does_its_child(monkeypatch):
    hiding = Path(__file__).parents[1] / "packaging/without_posix.py"
    code = f"""
sys.argv[1:1] = [{launcher._AGENT!r}]
sys.path.insert(0, "")
exec(open({str(hiding)!r}).read())
"""
    monkeypatch.setattr(launcher, "_AGENT", code)
    guest = launcher.WasmLauncher(memory_bytes=1 << 26).launch()
    guest.destroy()
    assert guest.missing == ["landlock", "seccomp"]
    assert outcomes("while x: pass\n'a'.upper()", [{"x": 1}, {"x": 0}], cpu_seconds=0.2) == ["limit-cpu-seconds", "A"]


def test_a_child_that_floods_is_cut_off(monkeypatch):
    flood = """
from restricted import wire
os.write(1, wire.greeting([])), os.read(0, 1)
while True: os.write(1, b"V" * 2**16)
"""
    monkeypatch.setattr(launcher, "_AGENT", flood)
    with pytest.raises(SandboxError, match="over its cap"):
        outcomes(UPPER, [{}])


def test_processes_that_start_together_build_one_private_guest(home, wasm):
    (home / "wasm/draft").mkdir(0o700, parents=True)
    (home / "wasm").chmod(0o700)
    (home / "wasm/.exprlang-left-by-a-killed-build.part").touch()
    commands = [["setup", "--sandbox", "wasm"], *[["eval", UPPER, "--sandbox", "wasm"]] * 2]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    programs = [subprocess.Popen([PROGRAM, *command], **pipes) for command in commands]
    versions = set()
    while any(program.poll() is None for program in programs):
        versions |= {(path.stat().st_ino, path.stat().st_size) for path in home.glob("wasm/*.cwasm")}
        time.sleep(0.01)
    said = [program.communicate() for program in programs]
    assert [output for output, _ in said] == ["", "A\n", "A\n"]
    assert all(messages.startswith("Building the WebAssembly guest.") for _, messages in said)
    assert len(versions) == 1
    assert {path.name for path in (home / "wasm").iterdir()} - {"lock"} == {wasm.name}
    assert exprlang("eval", UPPER, "--sandbox", "wasm").stderr == ""


def test_a_damaged_guest_is_built_again(home, wasm, monkeypatch, caplog):
    monkeypatch.setattr(launcher, "_BUILDER", FAKE_BUILDER.format(real=str(wasm)))
    assert outcomes(UPPER, [{}]) == ["A"]
    assert (home / "wasm").stat().st_mode & 0o777 == 0o700
    os.truncate(home / "wasm" / wasm.name, 1 << 20)
    caplog.clear()
    with caplog.at_level(logging.WARNING):
        assert outcomes(UPPER, [{}]) == ["A"]
    assert "cannot load the guest" in caplog.text


def test_a_cache_that_others_can_change_is_refused(home, wasm):
    (home / "wasm").mkdir(parents=True)
    shutil.copy(wasm, home / "wasm")
    (home / "wasm").chmod(0o777)
    with pytest.raises(SandboxUnavailable, match=r"other users can change .*EXPRLANG_HOME"):
        outcomes(UPPER, [{}])


def test_a_failed_build_says_why_and_closing_ends_one(home, started, monkeypatch):
    monkeypatch.setattr(launcher, "_BUILDER", "sys.exit('No space left on device')")
    with pytest.raises(SandboxUnavailable, match=r"could not be built \(No space left"):
        outcomes(SPIN, [{}])
    monkeypatch.setattr(launcher, "_BUILDER", "import time; time.sleep(600)")
    with Engine(sandbox="wasm") as engine:
        engine._sandbox.start()
        eventually(started)
    assert not started()


def test_the_name_follows_the_content():
    files = recipe.sources(recipe.ENTRY)
    for path in ("restricted/guardrail/policy.py", "restricted/wasm/runtime.py", "tzdata/zones", "host_python.py"):
        assert recipe.name_of(files | {path: files[path] + b"\n"}) != recipe.name_of(files)
