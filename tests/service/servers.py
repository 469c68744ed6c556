"""Real `exprlang serve` processes on loopback."""

import contextlib
import os
import re
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import httpx
from prometheus_client.parser import text_string_to_metric_families

from tests.cli.command import PROGRAM

TOKEN = "a-token-for-tests"
ENDLESS = "while True:\n    pass\n1"
STARTUP_SECONDS = 180  # In the emulated host, the imports alone can take a minute.


def eventually(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.02)
    return result


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def children_of(pid):
    found = set()
    for path in Path("/proc").glob("[0-9]*/stat"):
        try:
            parent = int(path.read_text().rpartition(")")[2].split()[1])
        except OSError:
            continue
        if parent == pid:
            found |= {int(path.parent.name)} | children_of(int(path.parent.name))
    return found


class Server:
    def __init__(self, process, log, token):
        self.process, self.log = process, log
        found = eventually(
            lambda: re.search(r"listening on (\S+:(\d+))", log.read_text()) or process.poll(), STARTUP_SECONDS
        )
        assert process.returncode is None, log.read_text()
        self.url, self.port = found[1], int(found[2])
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        self.client = httpx.Client(base_url=self.url, headers=headers, timeout=30, trust_env=False)

    def evaluate(self, formula, **rest):
        return self.ask("evaluate", formula, **rest)

    def ask(self, route, formula, **rest):
        return self.client.post(f"/v1/{route}", json={"formula": formula, **rest})

    def metric(self, name, **labels):
        families = text_string_to_metric_families(self.client.get("/metrics").text)
        samples = (sample for family in families for sample in family.samples)
        return sum(each.value for each in samples if each.name == f"exprlang_{name}" and each.labels == labels)

    def start_request(self, *headers, body=b"", path="/v1/evaluate"):
        """A connection that has sent this much of a request."""
        connection = socket.create_connection(("127.0.0.1", self.port), timeout=20)
        lines = [f"POST {path} HTTP/1.1", "Host: localhost", "Content-Type: application/json", *headers, "", ""]
        connection.sendall("\r\n".join(lines).encode() + body)
        return connection


def status_of(connection):
    with connection:
        return int(connection.recv(100).split()[1])


def program_with(settings):
    """The command, with other values for settings that have no option. `limits` has those of `exprlang.Limits`."""
    program = f"""
import functools
from escalate._cli import main
from escalate._cli.commands import serve
settings = {settings!r}
serve.Limits = functools.partial(serve.Limits, **settings.pop("limits", {{}}))
serve.Settings = functools.partial(serve.Settings, **settings)
main()
"""
    return [sys.executable, "-c", program]


@contextlib.contextmanager
def running(command, log, token="", **options):
    """A server's process. `options` are those of `Popen`."""
    with log.open("w") as stream:
        process = subprocess.Popen(command, stderr=stream, **options)
    try:
        server = Server(process, log, token)
        with server.client:
            yield server
    finally:
        process.terminate()
        try:
            process.wait(30)
        finally:
            process.kill()
    assert "Traceback" not in log.read_text(), log.read_text()
    assert TOKEN not in log.read_text()


@contextlib.contextmanager
def serving(*options, token="", sandbox="process", settings=None, **variables):
    program = program_with(settings) if settings else [PROGRAM]
    command = [*program, "serve", "--port", "0", "--sandbox", sandbox, *map(str, options)]
    variables = os.environ | {"EXPRLANG_TOKEN": token} | variables
    with tempfile.TemporaryDirectory() as folder, running(command, Path(folder, "log"), token, env=variables) as server:
        yield server
