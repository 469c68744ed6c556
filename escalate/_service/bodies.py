"""Turns a request's bytes into a model. FastAPI would do this on the event loop, and without bounds."""

import re
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator
from pydantic_core import from_json

from escalate._service.errors import RequestError
from exprlang._bridge.json import codec
from exprlang._bridge.quoting import did_you_mean, shorten


def whole(value: object) -> object:
    """To JSON Schema, 3.0 is an integer."""
    return int(value) if type(value) is float and value.is_integer() else value


Count = Annotated[int, Field(gt=0), BeforeValidator(whole)]
Seconds = Annotated[float, Field(gt=0, allow_inf_nan=False)]
GuestBytes = Annotated[int, Field(ge=1024 * 1024), BeforeValidator(whole)]

# Anchored, so that the scan stops at the first container too many.
_UP_TO_A_CONTAINER = rb'(?:[^"\[{]++|"(?:[^"\\]++|\\.)*+")*+[\[{]'
_TOO_MANY_CONTAINERS = re.compile(rb"(?:%b){%d}+" % (_UP_TO_A_CONTAINER, codec.VALUE_CONTAINERS + 1), re.DOTALL)


class Body(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid", frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, tree: object) -> object:
        """At the first one: pydantic would describe each of a million."""
        for key in tree if isinstance(tree, dict) else ():
            if key not in cls.model_fields:
                raise cls.unknown_key(key)
        return tree

    @classmethod
    def unknown_key(cls, key: str) -> RequestError:
        hint = did_you_mean(key, cls.model_fields) or f"the keys are {', '.join(cls.model_fields)}"
        return invalid(f"the key {shorten(key)!r} is unknown", hint)

    @classmethod
    def of(cls, tree: object) -> Self:
        try:
            return cls.model_validate(tree)
        except ValidationError as error:
            first = error.errors(include_input=False)[0]
            where = ".".join(shorten(str(step)) for step in first["loc"]) or "the body"
            problem = "should be a JSON object" if first["type"] in ("model_type", "dict_type") else first["msg"]
            raise invalid(f"{where}: {problem}", "/openapi.json describes the request") from None

    @classmethod
    def documented(cls) -> dict[str, Any]:
        """A route's `openapi_extra`. The app moves the schema's `$defs` to the document's components."""
        schema = cls.model_json_schema(ref_template="#/components/schemas/{model}")
        return {"requestBody": {"required": True, "content": {"application/json": {"schema": schema}}}}


def invalid(message: str, hint: str | None = None) -> RequestError:
    return RequestError(422, "invalid-request", message, hint)


def parse(body: bytes) -> Any:
    if body.count(b"[") + body.count(b"{") > codec.VALUE_CONTAINERS and _TOO_MANY_CONTAINERS.match(body):
        message = f"the JSON has more than {codec.VALUE_CONTAINERS:,} lists and objects"
        raise RequestError(413, "too-large", message, "send less in each request")
    try:
        # This parser refuses bad UTF-8, long runs of digits and deep nesting.
        return from_json(body, allow_inf_nan=False, cache_strings="keys")
    except ValueError as error:
        raise RequestError(400, "invalid-json", f"the JSON is not acceptable: {error}") from None
