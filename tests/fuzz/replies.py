"""The promise that any bytes from a guest give plain values or a clean refusal, as a target for fuzzers."""

from datetime import UTC, datetime

from escalate import SandboxError
from escalate._sandboxes.replies import Reply, parse_greeting
from exprlang import EvaluationError, FormulaError, Limits
from exprlang._bridge.json import codec
from exprlang._core.values import plain
from restricted import wire
from tests.wire.samples import AWKWARD

_LIMITS = Limits()
_DONE = b'{"ending":"done","detail":""}'
_TAGS = "int float text decimal date datetime time timedelta tuple dict".split()

WORDS = [
    *(f'{{"${tag}":' for tag in _TAGS),
    *(f'"{word}"' for word in "kind code message hint span ending detail done full timeout refused broken".split()),
    *r"""null true false [ ] { } , : " ! \u0000 \ud800 1e999 -0 NaN "nan" "UTC" "Europe/Warsaw" sNaN""".split(),
    *("\n", "9" * 20, "E+999999", "T24:00", "+23:59", "0001-01-01", "9999-12-31"),
]


def seeds():
    lines = [codec.dumps(value, _LIMITS) for value in AWKWARD]
    lines.append(wire.failure_line(EvaluationError("no", hint="yes")._at("x.y()", 0, 1)))
    framed = [wire.greeting(["seccomp"]) + wire.reply(lines[-1] + b"\n", end) for end in ("done", "refused", "timeout")]
    return lines + framed


def check(data):
    """Reads the bytes both as all that a guest says and, as few get that far, as the results of a sound reply."""
    _check_stream(data)
    _check_reply(data + b"\n", _DONE, rows=data.count(b"\n") + 1)


def _check_stream(data):
    reader = wire.Reader(wire.Kind.GREETING, wire.Kind.RESULTS, wire.Kind.END)
    try:
        reader.feed(data[: len(data) // 2])
        reader.feed(data[len(data) // 2 :])
        if reader.wanted:
            return
        parse_greeting(reader.payloads[0])
    except (wire.ProtocolError, SandboxError) as error:
        _check_refusal(error)
    else:
        _check_reply(*reader.payloads[1:], rows=1)


def _check_reply(results, end, rows):
    job = wire.Job(
        source="x.y()",
        now=datetime(2026, 1, 1, tzinfo=UTC),
        missing_is_none=False,
        limits=_LIMITS,
        cpu_seconds=1.0,
        memory_bytes=2**20,
        timeout=1.0,
        rows=[b"{}"] * rows,
    )
    try:
        outcomes = list(Reply(job, results, end))
    except SandboxError as error:
        _check_refusal(error)
        return
    assert len(outcomes) == rows
    for outcome in outcomes:
        if isinstance(outcome, FormulaError):
            assert str(outcome).replace("\n", "").isprintable()
        else:
            _check_value(outcome)


def _check_refusal(error):
    assert str(error).isprintable()


def _check_value(value):
    """It is plain, and can cross again unchanged."""
    assert plain(value, codec.roomy_budget(_LIMITS)) is value
    assert repr(codec.loads(codec.dumps(value, _LIMITS), _LIMITS)) == repr(value)
