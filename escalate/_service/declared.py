"""What a request declares about its formula, and the environment that is made of it."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any, Literal

from pydantic import Field, WithJsonSchema, field_validator

from escalate._json.rows import read_as_declared
from escalate._json.schema import InvalidSchema, JsonSchema
from escalate._service.bodies import Body, Count, GuestBytes, Seconds, invalid
from escalate._service.errors import RequestError
from escalate._service.settings import Ceilings, Settings
from escalate._service.shared_names import TAG_HINT, check_formulas, read_constants
from exprlang import Environment, Formula, Limits
from exprlang._bridge.json import codec
from exprlang._bridge.types import schema_of

TAGS = 'What JSON lacks is tagged, as in {"$date": "2026-01-05"} and {"$decimal": "1.50"}.'

_EXAMPLE = {"properties": {"price": {"type": "number"}, "qty": {"type": "integer"}}}
_TEXTS = {"type": "object", "additionalProperties": {"type": "string"}}
"""Checked by hand, as pydantic would describe each of a million values that are no text."""

Returns = Annotated[
    dict[str, Any] | None, Field(description="The JSON Schema of the result.", examples=[{"type": "number"}])
]
Row = Annotated[dict[str, Any] | None, Field(description=f"The fields. {TAGS}", examples=[{"price": 2.5, "qty": 4}])]


class LowerLimits(Body):
    """A limit above the server's has no effect."""

    source_bytes: Count | None = None
    depth: Count | None = None
    steps: Count | None = None
    memory_bytes: Count | None = None
    int_bits: Count | None = None
    cpu_seconds: Seconds | None = None
    guest_memory_bytes: GuestBytes | None = None
    timeout: Seconds | None = None


class FormulaRequest(Body):
    formula: str = Field(examples=["price * qty"])
    fields: dict[str, Any] | None = Field(None, description="The JSON Schema of a row.", examples=[_EXAMPLE])
    decimal: bool | None = Field(None, description="Whether to compute in decimals. By default, as the server says.")
    dots: bool | None = Field(None, description="Whether `order.total` reads a key. By default, as the server says.")
    syntax: Literal["auto", "sheet"] = Field("auto", description="With `sheet`, a spreadsheet formula needs no `=`.")
    missing: Literal["error", "none"] = Field("error", description="What a field that the row lacks is.")
    timezone: str = Field("UTC", description="That of `today()` and `now()`.", examples=["Europe/Berlin"])
    constants: dict[str, Any] | None = Field(
        None,
        description=f"Values that every row shares, such as a table to look up in. {TAGS}",
        examples=[{"VAT": 0.19}],
    )
    formulas: Annotated[dict[str, Any], WithJsonSchema(_TEXTS)] | None = Field(
        None, description="Formulas to call by name.", examples=[{"gross(net)": "net * (1 + VAT)"}]
    )
    limits: LowerLimits = LowerLimits()

    @field_validator("timezone")
    @classmethod
    def _refuse_unknown_zone(cls, name: str) -> str:
        try:
            Environment(timezone=name)
        except ValueError as error:
            problem, _, hint = str(error).rpartition(": ")
            raise invalid(f"timezone: {problem}", hint) from None
        return name

    def ceilings(self, settings: Settings) -> Ceilings:
        return settings.ceilings.lowered(**self.limits.model_dump())

    def environment(self, settings: Settings, returns: object = None) -> "DeclaringEnvironment":
        decimal = settings.decimal if self.decimal is None else self.decimal
        dots, limits = settings.dots if self.dots is None else self.dots, self.ceilings(settings).limits
        options: dict[str, Any] = {"syntax": self.syntax, "missing": self.missing, "timezone": self.timezone}
        if self.formulas:
            check_formulas(self.formulas, settings.ceilings.limits)
            options["formulas"] = self.formulas
        if self.constants:
            options["constants"] = read_constants(self.constants, limits)
        return DeclaringEnvironment(self.fields, returns, limits=limits, decimal=decimal, dots=dots, **options)


class DeclaringEnvironment(Environment):
    """One request's. Requests that declare the same share formulas, and the cache is charged for their schemas."""

    def __init__(self, fields: object, returns: object, **options: Any) -> None:
        with _schema_errors():
            row = None if fields is None else JsonSchema(fields, "fields")
            result = None if returns is None else JsonSchema(returns, "returns", is_result=True)
            self._declaration = row.declaration() if row else None
            self.returns = result.annotation() if result else None
        schema: Any = None
        if row and self._declaration is not None:
            # The types that are made of a schema are equal only to themselves.
            schema = schema_of(self._declaration).known_as(hashlib.sha256(row.text.encode()).digest(), _weight(row))
        try:
            super().__init__(fields=schema, **options)
        except (TypeError, ValueError) as error:  # The message names the constant or the formula.
            raise invalid(str(error)) from None
        self._result_weight = _weight(result) if result else 0

    def _weight_of(self, returns: Any) -> int:
        return self._result_weight

    def read_row(self, tree: dict[str, Any], where: str, formula: Formula) -> dict[str, Any]:
        """Raises a `FormulaError` where this row alone is at fault."""
        return read_as_declared(
            untagged_row(tree, where, self._limits), self._declaration, formula._reads, self._limits
        )


def result_type(returns: object) -> Any:
    with _schema_errors():
        return None if returns is None else JsonSchema(returns, "returns", is_result=True).annotation()


@contextmanager
def _schema_errors() -> Iterator[None]:
    try:
        yield
    except InvalidSchema as error:
        status, code = (413, "too-large") if error.is_too_large else (422, "invalid-schema")
        raise RequestError(status, code, str(error), error.hint) from None


def untagged_row(tree: dict[str, Any], where: str, limits: Limits) -> dict[str, Any]:
    try:
        row = codec.untag(tree, limits, is_row=True)
    except codec.Malformed as error:
        raise invalid(f"{where}: {error}", TAG_HINT) from None
    if not isinstance(row, dict):
        raise invalid(f"{where}: should be an object of fields, not a tagged value")
    return row


def _weight(schema: JsonSchema) -> int:
    return 2 * schema.steps + len(schema.text) // 20
