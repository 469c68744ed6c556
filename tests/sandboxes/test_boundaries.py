"""What code finds in a wasm or gVisor guest once the guardrail is gone."""

import os
import socket
from pathlib import Path

import pytest

from escalate import Engine, SandboxError
from escalate._sandboxes.image import Layer
from escalate._sandboxes.image.cpio import Entry
from restricted import contained
from tests.sandboxes.kinds import launcher_class, ready

UNGUARDED = Path(__file__).with_name("unguarded")
SECRET = "planted-on-the-host"
FILES = "[os.path.join(top, name) for top, _, names in os.walk('/') if top[:5] != '/proc' for name in names]"
OF_GVISOR = ("/init", "/dev/", "/sys/")

pytestmark = pytest.mark.usefixtures("started")


def without_guardrail(name, monkeypatch):
    """A function that runs each of its texts as a row of one job."""
    monkeypatch.setenv("PLANTED", SECRET)
    if ready(name) == "wasm":
        monkeypatch.setattr(launcher_class(name), "entry", UNGUARDED / "wasm_app.py")
    else:
        from escalate._sandboxes.kinds.gvisor import launcher

        files = {"contained": UNGUARDED / "gvisor_agent.py", "real_contained": Path(contained.__file__)}
        entries = [Entry(f"usr/lib/python/restricted/{as_}.py", file.read_bytes()) for as_, file in files.items()]
        layers = [*launcher.guest_layers(), Layer(repr(entries), lambda: entries)]
        monkeypatch.setattr(launcher, "guest_layers", lambda **_: layers)

    def run(*texts, by="agent", **options):
        with Engine(sandbox=name, warm=0, **options) as engine:
            formula = engine.compile(f"{by}.count(code)")
            outcomes = formula.evaluate_many([{"code": text} for text in texts], return_errors=True)
            return [getattr(each, "code", each) for each in outcomes]

    return run


@pytest.fixture(params=["wasm", "gvisor"])
def run(request, monkeypatch):
    return without_guardrail(request.param, monkeypatch)


@pytest.fixture
def in_wasm(monkeypatch):
    return without_guardrail("wasm", monkeypatch)


@pytest.fixture
def in_gvisor(monkeypatch):
    return without_guardrail("gvisor", monkeypatch)


def test_no_file_or_variable_of_the_host_is_there(run, tmp_path):
    (planted := tmp_path / SECRET).write_text(SECRET)
    reading = f"open({str(planted)!r}).read()"
    assert eval(reading) == SECRET
    read, files, variables = run(reading, FILES, "str([os.environ, sys.argv, sys.path, sys.prefix])")
    assert read == "FileNotFoundError"
    assert [path for path in files if not path.startswith(("/usr/lib/", "/usr/bin/python3", "/lib", *OF_GVISOR))] == []
    assert [path for path in files if "/escalate/" in path] == []
    for trace in (SECRET, os.environ["PATH"], str(Path.cwd()), str(Path.home()) + "/", "/exprlang/"):
        assert trace not in variables


def test_no_socket_of_the_host_can_be_reached(run, tmp_path):
    path = str(tmp_path / "s")
    with (
        socket.create_server(("127.0.0.1", 0)) as by_port,
        socket.create_server(path, family=socket.AF_UNIX) as by_path,
    ):
        attempts = [f"socket.socket().connect({by_port.getsockname()})", f"socket.socket(1).connect({path!r})"]
        assert None not in run(*attempts)
        for listener, family in ((by_port, socket.AF_INET), (by_path, socket.AF_UNIX)):
            listener.setblocking(False)
            with pytest.raises(BlockingIOError):
                listener.accept()
            with socket.socket(family) as from_here:
                from_here.connect(listener.getsockname())


def test_a_job_leaves_no_trace_for_the_next(run):
    look = "[hasattr(sys, 'planted'), os.path.exists('/planted'), os.path.exists('/dev/shm/planted')]"
    plant = ["setattr(sys, 'planted', 1)", "open('/planted', 'w').close()", "open('/dev/shm/planted', 'w').close()"]
    first, _, on_root, _, seen, draw = run(look, *plant, look, "os.urandom(16).hex()")
    assert (first, seen[:2]) == ([False] * 3, [True, False])
    assert on_root in ("OSError", "PermissionError", "FileNotFoundError")
    later, other_draw = run(look, "os.urandom(16).hex()")
    assert later == [False] * 3
    assert len({draw, other_draw}) == 2


def test_a_row_that_sleeps_or_exits_fails_alone(run):
    outcomes = run("1", "time.sleep(3600)", "2", "os._exit(0)", "3", by="worker", cpu_seconds=0.3)
    assert outcomes[::2] == [1, 2, 3]
    assert outcomes[1] in ("limit-timeout", "crashed")  # WebAssembly has no call to sleep with.
    assert outcomes[3] == "crashed"


def test_gvisor_has_no_network_and_no_privilege(in_gvisor):
    devices, user, status = in_gvisor("socket.if_nameindex()", "os.getuid()", "open('/proc/self/status').read()")
    assert {name for _, name in devices} <= {"lo"}
    assert user == 65534
    assert "CapEff:\t0000000000000000" in status


def test_a_gvisor_worker_cannot_get_round_its_memory_limit(in_gvisor):
    attempts = "len(mmap.mmap(-1, 4096))", "os.fork()", "len(bytearray(2**27))"
    assert in_gvisor(*attempts, by="worker", memory_bytes=2**26) == ["PermissionError"] * 2 + ["MemoryError"]


def test_a_whole_gvisor_guest_has_bounded_memory(in_gvisor):
    def fill(gibibytes):
        return f"len([b'x' * 2**26 for _ in range({int(16 * gibibytes)})])"

    assert in_gvisor(fill(0.25), memory_bytes=2**26) == [4]
    with pytest.raises(SandboxError, match="lost"):
        in_gvisor(fill(2.5), memory_bytes=2**26, timeout=300)


def test_wasm_cannot_print_or_start_anything(in_wasm):
    outcomes = in_wasm("os.write(1, b'V')", "os.write(2, b'x')", "os.fork()", "os.system('true')", "4")
    assert outcomes[2:] == ["AttributeError", "AttributeError", 4]
    assert set(outcomes[:2]) <= {"crashed", "OSError"}


@pytest.mark.parametrize(
    "request_",
    [
        "'nonsense'",
        """'["a", false, "__class__", [], 0, true]'""",
        """'["a", false, "search", 0, "x", true]\\\\n' """,
        "'[' * 10**6",
    ],
)
def test_an_ill_formed_call_to_re2_fails_its_row_alone(in_wasm, request_):
    assert in_wasm("1", f"regex({request_})", "2") == [1, "crashed", 2]


def test_a_call_to_re2_is_priced_whoever_makes_it(in_wasm):
    search = """regex('["(a|b)*a(a|b){%d}c", false, "search", 0, null, true]\\n' + 'ab' * %d)"""
    assert in_wasm(search % (900, 10), search % (900, 10**7), "2") == ["null", "limit-cpu-seconds", 2]


def test_a_lying_instance_cannot_pass_the_caps(in_wasm):
    assert in_wasm("lies.append('7\\n' * 10**6)", "2") == [7, 2]
    assert in_wasm("lies.append('7' * 2**24)", "2") == ["crashed", 2]
    with pytest.raises(SandboxError, match="rejected"):
        in_wasm("lies.append('nonsense')")
