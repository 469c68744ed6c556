import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from escalate._service.server import listen
from tests.cli.command import exprlang
from tests.service.servers import ENDLESS, children_of, eventually, serving


@pytest.mark.parametrize("host", ["0.0.0.0", "", "::", "0"])
def test_beyond_loopback_needs_a_token(monkeypatch, host):
    monkeypatch.setattr(socket, "create_server", lambda *_, **__: pytest.fail("it was about to listen"))
    with pytest.raises(ValueError, match="EXPRLANG_TOKEN"):
        listen(host, 0, has_token=False)


def test_a_taken_port_is_bad_usage(server):
    done = exprlang("serve", "--port", server.port)
    assert (done.returncode, "--port" in done.stderr) == (2, True)


def test_a_missing_extra_names_its_command():
    program = "import sys; sys.modules['fastapi'] = None; from escalate._cli import main; main()"
    done = subprocess.run([sys.executable, "-c", program, "serve"], capture_output=True, text=True, timeout=60)
    assert done.returncode == 2
    assert "pip install" in done.stderr
    assert "fastapi" in done.stderr.partition("pip install")[2]
    assert "`server` extra" in done.stderr


def test_health_follows_the_sandbox(server, tmp_path):
    assert server.client.get("/healthz").json() == {"status": "ok", "isolation": "process"}
    assert server.metric("sandbox_up") == 1
    with serving(sandbox="firecracker", EXPRLANG_HOME=str(tmp_path)) as broken:
        health = broken.client.get("/healthz")
        assert (health.status_code, health.json()["status"]) == (503, "unavailable")
        assert broken.evaluate("'a'.title()").json()["error"]["kind"] == "SandboxUnavailable"
        assert broken.evaluate("1 + 1").json() == {"value": 2}
        assert "the sandbox does not work" in broken.log.read_text()


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_shutdown_answers_requests_and_leaves_no_guest():
    options = "--cpu-seconds", 60, "--warm", 2
    with serving(*options, settings={"drain_seconds": 0.2}) as server, ThreadPoolExecutor() as threads:
        assert server.client.get("/healthz").is_success
        eventually(lambda: not server.metric("guests", state="busy"))
        pending = threads.submit(server.evaluate, ENDLESS, row={"private": "row data"})
        eventually(lambda: server.metric("guests", state="busy") and server.metric("guests", state="warm"))
        guests = children_of(server.process.pid)
        server.process.terminate()
        assert pending.result().status_code == 503
        assert server.process.wait(30) == 0
        assert len(guests) >= 2
        eventually(lambda: not any(Path("/proc", str(pid)).exists() for pid in guests), 10)
        assert '"outcome": "cancelled"' in server.log.read_text()
        assert "row data" not in server.log.read_text()
