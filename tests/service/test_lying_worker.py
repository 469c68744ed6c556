"""An engine against a scripted worker, for the faults that a real one cannot be made to show."""

import contextlib
import gzip
import itertools
import logging
import threading
import time
import traceback
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from escalate import Engine, SandboxBusy, SandboxError, SandboxUnavailable
from escalate._sandboxes import protocol, remote
from restricted import wire
from tests.service.servers import TOKEN

GOOD = wire.reply(b'"A"\n', "done")
HEADERS = {"Content-Type": protocol.REPLY_TYPE, "Exprlang-Version": 1, "Exprlang-Isolation": "microvm"}


def answer(status=200, body=GOOD, headers=HEADERS):
    lines = [f"HTTP/1.0 {status} X", *(f"{name}: {value}" for name, value in headers.items()), "", ""]
    return ["\r\n".join(lines).encode(), body]


def trickle():
    while True:
        time.sleep(0.02)
        yield b"a"


@pytest.fixture
def ask(monkeypatch):
    """Evaluates against these answers, the last of which repeats. `ask.times` has each request's arrival."""
    monkeypatch.setattr(remote, "FIRST_PAUSE_SECONDS", 0.001)
    script = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            ask.times.append(time.monotonic())
            with contextlib.suppress(OSError):
                for chunk in script.pop(0) if len(script) > 1 else script[0]:
                    self.wfile.write(chunk)

    def ask(*answers, timeout=30):
        script.extend(answers)
        with Engine(sandbox=f"http://127.0.0.1:{worker.server_port}", token=TOKEN, timeout=timeout) as engine:
            return engine.evaluate("'a'.title()")

    ask.times = []
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as worker:
        threading.Thread(target=worker.serve_forever, args=[0.01]).start()
        yield ask
        worker.shutdown()


LIES = {
    "oversized": answer(body=b"V\xff\xff\xff\xff"),
    "endless": itertools.chain(answer(), itertools.repeat(b"x" * 65536)),
    "endless error": itertools.chain(answer(500), itertools.repeat(b"x" * 65536)),
    "compressed": answer(body=gzip.compress(GOOD), headers=HEADERS | {"Content-Encoding": "gzip"}),
    "no isolation": answer(headers=HEADERS | {"Exprlang-Isolation": ""}),
    "no version": answer(headers=HEADERS | {"Exprlang-Version": ""}),
    "a web page": answer(body=b"<html>", headers={"Content-Type": "text/html"}),
    "row count": answer(body=wire.reply(b"1\n2\n", "done")),
    "deep": answer(body=wire.reply(b"[" * 5000 + b"]" * 5000 + b"\n", "done")),
    "huge number": answer(body=wire.reply(b"9" * 100_000 + b"\n", "done")),
    "bad UTF-8": answer(body=wire.reply(b'"\xff"\n', "done")),
    "escapes": answer(500, b'{"error": {"message": "\\u001b[2J"}}'),
    "redirect": answer(307, b"", {"Location": "/elsewhere"}),
}


@pytest.mark.parametrize("lie", LIES)
def test_a_lie_is_refused_and_not_retried(ask, lie):
    with pytest.raises(SandboxError) as caught:
        ask(LIES[lie])
    assert str(caught.value).isprintable()
    assert len(ask.times) == 1


def test_a_reply_of_a_later_version_is_refused(ask):
    with pytest.raises(SandboxUnavailable, match=r"version 2 .* upgrade exprlang here"):
        ask(answer(headers=HEADERS | {"Exprlang-Version": 2}))
    assert len(ask.times) == 1


@pytest.mark.parametrize(
    ("isolation", "warns"), [("enclave", True), ("process", True), ("wasm", False), ("gvisor", False)]
)
def test_a_later_kind_of_isolation_counts_as_the_weakest(ask, caplog, isolation, warns):
    assert ask(answer(headers=HEADERS | {"Exprlang-Isolation": isolation})) == "A"
    assert ("shares its kernel" in caplog.text) == warns


@pytest.mark.parametrize("start", [[b"HTTP/1.0 200 OK\r\nX: "], answer(body=b"V\0\1\0\0")], ids=["headers", "body"])
def test_a_trickle_meets_the_deadline(ask, monkeypatch, start):
    monkeypatch.setattr(remote, "GRACE_SECONDS", 0.2)
    with pytest.raises(SandboxUnavailable, match="did not finish"):
        ask(itertools.chain(start, trickle()), timeout=0.1)


def test_passing_faults_are_retried_without_a_warning(ask, caplog):
    assert ask([], answer(502), answer(503), answer(504), answer(body=GOOD[:-3]), answer()) == "A"
    assert not [record for record in caplog.records if record.levelno >= logging.WARNING]


@pytest.mark.parametrize(
    ("fault", "error"),
    [
        ([], SandboxUnavailable),
        (answer(502), SandboxUnavailable),
        (answer(503, b"", {"Retry-After": "soon"}), SandboxUnavailable),
        (answer(503, b"", {"Retry-After": 0}), SandboxBusy),
    ],
)
def test_retries_are_bounded(ask, fault, error):
    with pytest.raises(error):
        ask(fault)
    assert len(ask.times) == remote.ATTEMPTS


def test_retry_after_is_honoured(ask):
    assert ask(answer(503, b"", {"Retry-After": 1}), answer()) == "A"
    assert ask.times[1] - ask.times[0] >= 1


@pytest.mark.parametrize("as_date", [False, True])
def test_a_long_retry_after_is_left_to_the_caller(ask, as_date):
    with pytest.raises(SandboxBusy) as caught:
        ask(answer(503, b"", {"Retry-After": formatdate(time.time() + 3600, usegmt=True) if as_date else 3600}))
    assert (len(ask.times), caught.value.retry_after) == (1, pytest.approx(3600, abs=60))


@pytest.mark.parametrize("zone", ["WEST8", "EAST-9"])
def test_a_retry_after_date_without_a_zone_is_utc(ask, zone):
    try:
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("TZ", zone)
            time.tzset()
            with pytest.raises(SandboxBusy) as caught:
                ask(answer(503, b"", {"Retry-After": time.asctime(time.gmtime(time.time() + 3600))}))
    finally:
        time.tzset()
    assert caught.value.retry_after == pytest.approx(3600, abs=60)


@pytest.mark.parametrize(
    "echo",
    [
        answer(500, b'{"error": {"message": "%b"}}' % TOKEN.encode()),
        answer(body=wire.reply(b"", "broken", TOKEN)),
        [TOKEN.encode() + b"\r\n\r\n"],
    ],
)
def test_an_echoed_token_is_not_passed_on(ask, caplog, echo):
    with caplog.at_level(logging.INFO), pytest.raises(SandboxError) as caught:
        ask(echo)
    assert "[token]" in str(caught.value)
    assert TOKEN not in "".join(traceback.format_exception(caught.value)) + caplog.text
