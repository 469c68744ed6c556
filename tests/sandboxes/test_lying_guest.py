"""A scripted guest behind a whole engine: what a lie costs the host, and that the pool recovers."""

import contextlib
import itertools
import socket
import threading
import time
import tracemalloc

import pytest

from escalate import Engine, SandboxError
from escalate._sandboxes import exchange
from exprlang import EvaluationError
from restricted import wire
from tests.sandboxes.kinds import launcher_class
from tests.wire.test_replies import LIES, failure, result

CAP = wire.MAX_PAYLOAD[wire.Kind.RESULTS]
FULL_HEADER = b"V" + CAP.to_bytes(4)

pytestmark = pytest.mark.usefixtures("started")


class ScriptedGuest:
    def __init__(self, pieces):
        self.channel, self._end = socket.socketpair()
        self.sent = 0
        self._thread = threading.Thread(target=self._speak, args=(pieces,))
        self._thread.start()

    def _speak(self, pieces):
        with self._end, contextlib.suppress(OSError):
            self._end.recv(1 << 16)
            for piece in pieces:
                self._end.sendall(piece)
                self.sent += len(piece)

    def destroy(self):
        self.channel.close()
        self._thread.join()


def trickle():
    yield FULL_HEADER
    while True:
        time.sleep(0.01)
        yield b"1"


SCRIPTS = {name: lambda lie=lie: [lie] for name, lie in LIES.items()} | {
    "endless": lambda: itertools.chain([FULL_HEADER], itertools.repeat(b"1" * 2**16)),
    "millions of rows": lambda: [wire.reply(b"\n" * CAP, "done")],
    "slow": trickle,
}


@pytest.fixture
def script(kind, monkeypatch):
    """Takes what each guest in turn will say, and gives the guests as they start."""

    def install(*speeches):
        guests, remaining = [], iter(speeches)
        monkeypatch.setattr(
            launcher_class(kind), "launch", lambda _: guests.append(ScriptedGuest(next(remaining))) or guests[-1]
        )
        return guests

    return install


@pytest.mark.parametrize("name", SCRIPTS)
def test_a_lie_costs_no_more_than_the_caps(name, kind, script, monkeypatch):
    if name == "slow":
        monkeypatch.setattr(exchange, "GRACE_SECONDS", 0.3)
    guests = script(SCRIPTS[name](), [result(b"1")])
    with Engine(sandbox=kind, warm=0, timeout=0.2) as engine:
        formula = engine.compile("x.title()")
        tracemalloc.start()
        try:
            with pytest.raises(SandboxError, match="did not reply" if name == "slow" else "rejected") as caught:
                formula.evaluate()
            peak = tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()
        assert formula.evaluate() == 1
    assert str(caught.value).isprintable()
    assert peak < 5 * CAP
    assert guests[0].sent < CAP + 2**20


def test_escapes_in_a_message_never_reach_the_caller(kind, script):
    script([failure(message="\x1b]0;title\x07", hint="\x9b2J")])
    with Engine(sandbox=kind, warm=0) as engine, pytest.raises(EvaluationError) as caught:
        engine.evaluate("x.title()")
    assert not set(str(caught.value) + caught.value.hint) & set("\x1b\x07\x9b")
