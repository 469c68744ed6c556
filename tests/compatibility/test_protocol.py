"""Engines and workers of different releases understand each other. Each exchange was recorded under its release."""

import contextlib
import json
import struct
import threading
from datetime import date, datetime
from decimal import Decimal
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

from escalate import Engine
from exprlang import Environment
from tests.service.servers import serving

ROWS = [{"name": "łucja", "fee": Decimal("1.50"), "n": n, "due": date(2026, 3, 4)} for n in (2, 0)]
NOW = datetime(2026, 1, 2, 9, 30, tzinfo=ZoneInfo("Europe/Warsaw"))
LATER_OPTIONS = {
    "dots": True,
    "fields": {"name": str, "fee": Decimal, "n": int, "due": date, "order": dict | None},
    "constants": {"RATE": Decimal("0.5")},
    "formulas": {"twice(x)": "=x*2"},
}
# For each release: the formula, the environment's options, the rows, and the first row's value.
ASKED = {
    "v1": ("name.title(), fee * 2 / n, due, now()", {}, ROWS, ("Łucja", Decimal("1.50"), date(2026, 3, 4), NOW)),
    "v2": (
        "name.title(), order.note, twice(fee) / n\n  * RATE",
        LATER_OPTIONS,
        [row | {"order": None} for row in ROWS],
        ("Łucja", None, Decimal("0.750")),
    ),
}

each_release = pytest.mark.parametrize("release", ASKED)


def exchange_of(release):
    return json.loads((Path(__file__).with_name(release) / "exchange.json").read_text("utf-8"))


def ask(release, url):
    source, options, rows, _ = ASKED[release]
    env = Environment(clock=lambda: NOW, timezone="Europe/Warsaw", **options)
    with Engine(env, sandbox=url) as engine:
        return list(engine.compile(source).evaluate_many(rows, return_errors=True))


def ask_with_a_package(url):
    with Engine(Environment(clock=lambda: NOW, timezone="Europe/Warsaw"), sandbox=url, modules=["numpy"]) as engine:
        list(engine.compile("import numpy\nnumpy.sqrt(n)").evaluate_many(ROWS, return_errors=True))


def meaning(frames):
    """A reply without the wording of its failure, which may change."""
    (length,) = struct.unpack_from(">I", frames, 1)
    value, failure = frames[5 : 5 + length].splitlines()
    unworded = json.loads(failure[1:]) | {"message": None, "hint": None}
    return frames[:1], json.loads(value), failure[:1], unworded, frames[5 + length :]


@pytest.fixture(scope="module")
def worker():
    with serving() as worker:
        yield worker


@each_release
def test_a_worker_answers_an_earlier_engine(release, worker):
    recorded = exchange_of(release)
    reply = worker.client.post("/v1/jobs", json=recorded["job"])
    assert reply.status_code == 200
    assert {name: reply.headers[name] for name in recorded["headers"]} == recorded["headers"]
    assert meaning(reply.content) == meaning(recorded["reply"].encode("latin-1"))


def test_a_worker_understands_an_earlier_engines_packages(worker):
    """It has none, since only Firecracker and gVisor take them. So it must refuse the package, and not the option."""
    reply = worker.client.post("/v1/jobs", json=exchange_of("v2")["job with packages"])
    assert reply.json()["error"]["code"] == "job-module"


@contextlib.contextmanager
def earlier_worker(recorded):
    """Its address, and the jobs that it is sent. It gives the recorded reply, once."""
    jobs = []

    class EarlierWorker(BaseHTTPRequestHandler):
        def do_POST(self):
            jobs.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response_only(200)
            for header in recorded["headers"].items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(recorded["reply"].encode("latin-1"))

    with HTTPServer(("127.0.0.1", 0), EarlierWorker) as worker:
        threading.Thread(target=worker.handle_request, daemon=True).start()
        yield f"http://127.0.0.1:{worker.server_port}", jobs


@each_release
def test_an_engine_works_with_an_earlier_worker(release):
    recorded = exchange_of(release)
    with earlier_worker(recorded) as (url, jobs):
        value, error = ask(release, url)
    assert jobs == [recorded["job"]]
    assert value == ASKED[release][-1]
    assert (error.code, error.span.line) == ("division-by-zero", 1)


def test_an_engine_names_packages_as_an_earlier_worker_expects():
    recorded = exchange_of("v2")
    with earlier_worker(recorded) as (url, jobs):
        ask_with_a_package(url)
    assert jobs == [recorded["job with packages"]]
