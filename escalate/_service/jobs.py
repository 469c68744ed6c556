"""POST /v1/jobs: a remote engine's job. Its source goes to a guest unparsed; all else is checked here."""

import contextlib
import datetime as dt
from typing import Annotated, Any, get_args

from fastapi import APIRouter, Request, Response
from pydantic import Field

from escalate._sandboxes import Isolation
from escalate._sandboxes.protocol import (
    ISOLATION_HEADER,
    NO_MODULE,
    REPLY_TYPE,
    TIMEOUT_HEADER,
    TOO_NEW,
    VERSION,
    VERSION_HEADER,
)
from escalate._service.bodies import Body, Count, GuestBytes, Seconds, invalid, parse, whole
from escalate._service.desk import Desk
from escalate._service.errors import RequestError
from escalate._service.service import TheService
from exprlang import FormulaError, Limits
from exprlang._bridge.formulas import check_text
from exprlang._bridge.json import codec
from exprlang._bridge.quoting import shorten
from restricted import wire

router = APIRouter()

_MOST_OPTIONAL = wire.BATCH_BYTES // 16  # In characters, which an escape may make 12 bytes.
_MOST_MODULES = 100
_MOST_NAMED = 50_000

_Line = Annotated[str, Field(examples=['{"name":"ada"}'], json_schema_extra={"pattern": r"^\{[^\r\n]*$"})]
_Pair = Annotated[list[str], Field(min_length=2, max_length=2)]


class _JobPart(Body):
    @classmethod
    def unknown_key(cls, key: str) -> RequestError:
        return _too_new(f"this worker does not know the job option {shorten(key)!r}")


class JobLimits(_JobPart):
    source_bytes: Count
    depth: Count
    steps: Count
    memory_bytes: Count
    int_bits: Count


class JobRequest(_JobPart):
    """A limit above the worker's has no effect."""

    version: Count = Field(description=f"Of the protocol. This worker knows up to {VERSION}.", examples=[VERSION])
    source: str
    now: dict[str, Any] = Field(
        description="A tagged `$datetime` with a time zone.",
        examples=[{"$datetime": ["2026-01-05T09:30:00", 0, "UTC"]}],
        json_schema_extra={"required": ["$datetime"]},
    )
    missing_is_none: bool
    decimal: bool = False
    dots: bool = False
    optional: Annotated[list[str], Field(fail_fast=True)] = Field(
        [], description="Under `dots`, the fields (`a`), the paths (`a.b`) and the keys (`.b`) that may be absent."
    )
    joined: bool = Field(False, description="Whether to read the source as if it were in brackets.")
    modules: Annotated[list[str], Field(max_length=_MOST_MODULES, fail_fast=True)] = Field(
        [], description="The installed packages that the source may import. The worker must offer each."
    )
    constants: Annotated[list[_Line], Field(max_length=_MOST_NAMED, fail_fast=True)] = Field(
        [], description="Each is one line of tagged JSON that holds an object: a constant's name and its value."
    )
    formulas: Annotated[list[_Pair], Field(max_length=_MOST_NAMED, fail_fast=True)] = Field(
        [], description="The heading, such as `gross(net)`, and the text of each named formula."
    )
    limits: JobLimits
    cpu_seconds: Seconds
    memory_bytes: GuestBytes
    timeout: Seconds
    rows: Annotated[list[_Line], Field(min_length=1, max_length=wire.BATCH_ROWS, fail_fast=True)] = Field(
        description="Each is one line of tagged JSON that holds an object."
    )


_REPLY = {
    "description": "The guest's RESULTS and END frames: each a byte for its kind, four for its length, and a payload.",
    "content": {REPLY_TYPE: {"schema": {"type": "string", "format": "binary"}}},
    "headers": {
        VERSION_HEADER: {"description": "Of the protocol: the same as the job's.", "schema": {"type": "integer"}},
        ISOLATION_HEADER: {"schema": {"type": "string", "enum": list(get_args(Isolation))}},
        TIMEOUT_HEADER: {"description": "The job's timeout as applied.", "schema": {"type": "number"}},
    },
}


@router.post("/v1/jobs", openapi_extra=JobRequest.documented(), response_class=Response, responses={200: _REPLY})
async def jobs(request: Request, service: TheService) -> Response:
    """Run one job in one guest, for `escalate.Engine(sandbox=URL)`."""
    version, job = await service.work(request, _read_job)
    try:
        check_text(job.source, job.limits)
    except FormulaError as error:
        frames, isolation = wire.reply(wire.failure_line(error) + b"\n", "refused"), service.settings.isolation
    else:
        async with service.attending(request) as cancellation:
            reply = await service.wait_on_guest(service.run_job, job, cancellation)
        frames, isolation = reply.frames(), reply.isolation
    headers = {VERSION_HEADER: str(version), ISOLATION_HEADER: isolation, TIMEOUT_HEADER: str(job.timeout)}
    return Response(frames, headers=headers, media_type=REPLY_TYPE)


def _read_job(desk: Desk, body: bytes) -> tuple[int, wire.Job]:
    tree, settings = parse(body), desk.settings
    # First, since the rest of a later version's job may have any form.
    if isinstance(tree, dict) and isinstance(version := whole(tree.get("version")), int) and version > VERSION:
        raise _too_new(f"the job is of version {shorten(str(version))}, but this worker knows only up to {VERSION}")
    asked = JobRequest.of(tree)
    if lacking := sorted(set(asked.modules) - set(settings.modules)):
        message = f"this worker does not offer the module {shorten(lacking[0])!r}"
        raise RequestError(422, NO_MODULE, message, "install it there, and serve it with --module")
    allowed = settings.ceilings.lowered(
        **asked.limits.model_dump(),
        cpu_seconds=asked.cpu_seconds,
        guest_memory_bytes=asked.memory_bytes,
        timeout=asked.timeout,
    )
    rows = [row.encode() for row in asked.rows]
    if sum(map(len, rows)) + len(rows) - 1 > wire.MAX_PAYLOAD[wire.Kind.ROWS]:
        raise RequestError(413, "too-large", "the rows are too large for one job")
    if sum(len(each) + 1 for each in asked.optional) > _MOST_OPTIONAL:
        raise RequestError(413, "too-large", "the optional keys are too many for one job")
    constants = [line.encode() for line in asked.constants]
    if sum(map(len, constants)) + len(constants) > wire.CONSTANTS_BYTES:
        raise RequestError(413, "too-large", "the constants are too large for one job")
    if sum(len(text) for pair in asked.formulas for text in pair) > wire.FORMULAS_CHARS:
        raise RequestError(413, "too-large", "the named formulas are too long for one job")
    for part, lines in ("rows", rows), ("constants", constants):
        for index, line in enumerate(lines):
            if not _is_row(line, allowed.limits):
                raise invalid(f"{part}.{index}: should be one line of tagged JSON that holds an object")
    options: dict[str, Any] = asked.model_dump(exclude={"version", "rows"}) | {
        "now": _read_moment(asked.now),
        "optional": tuple(asked.optional),
        "modules": tuple(asked.modules),
        "constants": tuple(asked.constants),
        "formulas": tuple(map(tuple, asked.formulas)),
        "limits": allowed.limits,
        "cpu_seconds": allowed.cpu_seconds,
        "memory_bytes": allowed.guest_memory_bytes,
        "timeout": allowed.timeout,
    }
    return asked.version, wire.Job(**options, rows=rows)


def _too_new(message: str) -> RequestError:
    return RequestError(422, TOO_NEW, message, "upgrade exprlang on the worker")


def _is_row(line: bytes, limits: Limits) -> bool:
    if line[:1] != b"{" or b"\n" in line or b"\r" in line:
        return False
    try:
        codec.check_size(line)
        return isinstance(codec.untag(parse(line), limits, is_row=True), dict)
    except FormulaError:
        return True  # It passes a limit, for which the guest fails this row alone.
    except (RequestError, codec.Malformed, codec.TooLarge):
        return False


def _read_moment(tree: object) -> dt.datetime:
    with contextlib.suppress(codec.Malformed, FormulaError):
        moment = codec.untag(tree, Limits())
        if isinstance(moment, dt.datetime) and moment.utcoffset() is not None:
            return moment
    raise invalid("now: should be a tagged `$datetime` with a time zone")
