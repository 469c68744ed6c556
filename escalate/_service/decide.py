"""POST /v1/decide/NAME: the decision of the server's own rules on one row."""

from datetime import datetime
from functools import partial
from typing import Any

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field

from escalate._service.bodies import Body, invalid, parse
from escalate._service.declared import TAGS, untagged_row
from escalate._service.desk import Desk
from escalate._service.errors import Failure, RequestError
from escalate._service.service import TheService
from exprlang._bridge.quoting import did_you_mean, shorten

STALE_HEADER = "Exprlang-Stale"
_EXAMPLE_TIME = "2026-01-05T09:30:00Z"

router = APIRouter()


class DecideRequest(Body):
    row: dict[str, Any] = Field(description=f"The fields. {TAGS}", examples=[{"amount": 120, "category": "hotel"}])
    now: str | None = Field(
        None,
        description="In place of the clock, as to repeat a decision.",
        examples=[_EXAMPLE_TIME],
        json_schema_extra={"format": "date-time"},
    )

    @classmethod
    def unknown_key(cls, key: str) -> RequestError:
        return invalid(f"the key {shorten(key)!r} is unknown", 'put the fields under "row": {"row": {"amount": 120}}')

    def moment(self) -> datetime | None:
        try:
            moment = None if self.now is None else datetime.fromisoformat(self.now)
        except ValueError:
            moment = datetime.min
        if moment and (moment.tzinfo is None or not 1 < moment.year < 9999):
            raise invalid("now: should be a date and time with its offset", f'send it as in "{_EXAMPLE_TIME}"')
        return moment


class DecisionMatch(BaseModel):
    step: str | None
    name: str
    reason: str
    outputs: dict[str, Any]


class Decision(BaseModel):
    version: str = Field(description="A hash of the rules.")
    now: str
    inputs: dict[str, Any] = Field(description="The parts of the row that the rules read.")
    matches: list[DecisionMatch]
    outputs: dict[str, Any] = Field(description=TAGS)


@router.post(
    "/v1/decide/{name}",
    openapi_extra=DecideRequest.documented(),
    responses={
        200: {
            "model": Decision,
            "description": "The record of the decision.",
            "headers": {
                STALE_HEADER: {
                    "description": "Set while a change to the files is refused.",
                    "schema": {"type": "boolean"},
                }
            },
        },
        404: {"model": Failure, "description": "The server has no rules of that name."},
    },
)
async def decide(name: str, request: Request, service: TheService) -> Response:
    """Decide by the rules that `exprlang serve --rules NAME=FILE` gave the server."""
    if (file := service.rules.get(name)) is None:
        hint = did_you_mean(name, service.rules) or "start the server with --rules NAME=FILE"
        raise RequestError(404, "unknown-rules", f"there are no rules named {shorten(name)!r}", hint)
    await service.refresh(file)
    headers = {STALE_HEADER: "true"} if file.is_stale else None
    record = await service.work(request, partial(_record, name))
    return Response(record, headers=headers, media_type="application/json")


def _record(name: str, desk: Desk, body: bytes) -> str:
    asked = DecideRequest.of(parse(body))
    row = untagged_row(asked.row, "row", desk.ceilings.limits)
    return desk.rules[name].decide(row, now=asked.moment()).to_json()
