"""What host and guest say to each other. No I/O happens here.

    guest → host   GREETING   JSON: the protocol's version, and the layers of confinement that the kernel lacks
    host → guest   JOB        JSON: the source and its limits; then a line of tagged JSON for each constant
                   ROWS       a line of tagged JSON for each row
    guest → host   RESULTS    a line for each finished row: tagged JSON, or `!` and a failure
                   END        JSON: why the job stopped

A frame is one byte for its kind, four for its length (big-endian), and the payload.
"""

import dataclasses
import datetime as dt
import enum
import json
import struct
from typing import Literal, Self

from exprlang import FormulaError, Limits
from exprlang._bridge.json import codec
from exprlang._bridge.quoting import printable

VERSION = 1

BATCH_ROWS = 10_000
BATCH_BYTES = 8 * 1024 * 1024
"""Rows, and results, are added to a job until they reach this size. The last one may pass it."""

CONSTANTS_BYTES = codec.VALUE_BYTES
"""For all of a job's constants together, each with its line break."""

FORMULAS_CHARS = 128 * 1024
"""For its named formulas. An escape may make a character 12 bytes."""

FAILURE_MARK = b"!"
MESSAGE_CHARS = 1_000

Ending = Literal["done", "full", "timeout", "refused", "broken"]
"""Every row ran; the results reached `BATCH_BYTES`; time ran out; the source did not compile; the agent failed."""

_HEADER = struct.Struct(">BI")
FAILURE_BYTES = 32 * MESSAGE_CHARS  # A message and a hint, at up to 12 bytes for an escaped character.


class Kind(enum.IntEnum):
    GREETING = ord("G")
    JOB = ord("J")
    ROWS = ord("R")
    RESULTS = ord("V")
    END = ord("E")


MAX_PAYLOAD = {
    Kind.GREETING: 1024,
    Kind.JOB: BATCH_BYTES + CONSTANTS_BYTES,
    Kind.ROWS: BATCH_BYTES + codec.VALUE_BYTES + 1,
    Kind.RESULTS: BATCH_BYTES + codec.VALUE_BYTES + 1,
    Kind.END: FAILURE_BYTES,
}


class ProtocolError(Exception):
    """The other side broke the protocol."""


def frame(kind: Kind, payload: bytes) -> bytes:
    if len(payload) > MAX_PAYLOAD[kind]:
        raise ValueError(f"{len(payload):,} bytes do not fit in a {kind.name} frame")
    return _HEADER.pack(kind, len(payload)) + payload


class Reader:
    """Takes exactly the frames that it was told to expect, in order. After an error it stays failed."""

    def __init__(self, *expected: Kind) -> None:
        self.payloads: list[bytes] = []
        self._expected = expected
        self._buffer = bytearray()
        self._length: int | None = None
        self._error: ProtocolError | None = None

    @property
    def wanted(self) -> int:
        """How many bytes can be fed without passing the current header or payload; 0 once all have come."""
        if len(self.payloads) == len(self._expected):
            return 0
        return (_HEADER.size if self._length is None else self._length) - len(self._buffer)

    def feed(self, data: bytes) -> None:
        if self._error:
            raise self._error
        try:
            self._consume(memoryview(data))
        except ProtocolError as error:
            self._error = error
            raise

    def _consume(self, data: memoryview) -> None:
        while data:
            wanted = self.wanted
            if not wanted:
                raise ProtocolError("stray bytes follow the last frame")
            self._buffer += data[:wanted]
            data = data[wanted:]
            if self._length is None and not self.wanted:
                self._length = self._announced_length()
                self._buffer.clear()
            if not self.wanted:
                self.payloads.append(bytes(self._buffer))
                self._buffer.clear()
                self._length = None

    def _announced_length(self) -> int:
        expected = self._expected[len(self.payloads)]
        kind, length = _HEADER.unpack(self._buffer)
        if kind != expected:
            raise ProtocolError(f"expected a {expected.name} frame, but got one of kind {kind:#04x}")
        if length > MAX_PAYLOAD[expected]:
            raise ProtocolError(f"a {expected.name} frame of {length:,} bytes is over its cap")
        return int(length)


@dataclasses.dataclass(frozen=True, slots=True, kw_only=True)
class Job:
    """One formula and a batch of encoded rows. `cpu_seconds` is for each row, `timeout` for them all."""

    source: str
    now: dt.datetime
    missing_is_none: bool
    decimal: bool = False
    dots: bool = False
    optional: tuple[str, ...] = ()
    """Under `dots`, those that may find nothing."""
    joined: bool = False
    """Whether the source is one expression over several lines."""
    modules: tuple[str, ...] = ()
    """The installed packages that it may import."""
    constants: tuple[str, ...] = ()
    """For each that it mentions, a line that holds an object of its name and its value."""
    formulas: tuple[tuple[str, str], ...] = ()
    """The heading and the text of each named formula that it may reach."""
    limits: Limits
    cpu_seconds: float
    memory_bytes: int
    timeout: float
    rows: list[bytes]

    def settings(self) -> bytes:
        """The payload of the JOB frame."""
        settings = {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}
        settings["limits"] = dataclasses.asdict(self.limits)
        del settings["rows"], settings["constants"]
        return b"\n".join([codec.dumps(settings, Limits()), *map(str.encode, self.constants)])

    def to_frames(self) -> bytes:
        return frame(Kind.JOB, self.settings()) + frame(Kind.ROWS, b"\n".join(self.rows))

    @classmethod
    def from_payloads(cls, job: bytes, rows: bytes) -> Self:
        first, *constants = job.split(b"\n")
        settings = codec.loads(first, Limits()) | {"constants": tuple(map(bytes.decode, constants))}
        settings["limits"] = Limits(**settings["limits"])
        return cls(**settings, rows=rows.splitlines())


def rehearsal() -> Job:
    """What a waiting guest runs, to map the memory that a real job will use."""
    return Job(
        source="text.title()",
        now=dt.datetime(2000, 1, 1, tzinfo=dt.UTC),
        missing_is_none=False,
        limits=Limits(),
        cpu_seconds=5.0,
        memory_bytes=16 << 20,
        timeout=5.0,
        rows=[b'{"text":"a"}'],
    )


def greeting(missing: list[str]) -> bytes:
    return frame(Kind.GREETING, json.dumps({"version": VERSION, "missing": missing}).encode())


def failure_line(error: FormulaError) -> bytes:
    failure = {
        "kind": type(error).__name__,
        "code": error.code,
        "message": _one_line(error.message),
        "hint": error.hint and _one_line(error.hint),
        "span": error.span and (error.span.start, error.span.end),
    }
    return FAILURE_MARK + json.dumps(failure).encode()


def reply(results: bytes, ending: Ending, detail: str = "") -> bytes:
    """`results` holds whole lines. After "refused", its only line is the failure that every row shares."""
    end = json.dumps({"ending": ending, "detail": _one_line(detail)})
    return frame(Kind.RESULTS, results) + frame(Kind.END, end.encode())


def _one_line(text: str) -> str:
    return printable(text if len(text) <= MESSAGE_CHARS else text[: MESSAGE_CHARS - 1] + "…")
