"""Every way to declare fields, with annotations that are only text until they are looked up."""

from __future__ import annotations

import pickle
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Generic, Literal, NotRequired, Required, TypeVar

import pydantic
import pytest
from typing_extensions import ReadOnly, TypeAliasType, TypedDict

from escalate._json.schema import JsonSchema, declaration_of
from exprlang import Environment, EvaluationError

if TYPE_CHECKING:
    import numpy as np

T = TypeVar("T")
Maybe = TypeAliasType("Maybe", int | None)


class Line(TypedDict):
    qty: ReadOnly[int]
    note: NotRequired[Annotated[str, lambda: "cannot be pickled"]]


class Loose(TypedDict, total=False):
    qty: Required[int]
    note: str


@dataclass
class Box(Generic[T]):
    held: list[T]
    unknown: np.ndarray


class Scores(pydantic.RootModel[dict[str, int]]):
    pass


class Order(pydantic.BaseModel):
    unit_price: pydantic.PositiveFloat = pydantic.Field(alias="unitPrice")
    at: pydantic.AwareDatetime
    born: pydantic.PastDate
    scores: Scores
    later: Later | None = None

    @pydantic.computed_field
    @property
    def total(self) -> float:
        return self.unit_price


class Later(pydantic.BaseModel):
    model_config = pydantic.ConfigDict(serialize_by_alias=True)
    unit_price: float = pydantic.Field(alias="Unit Price")


@pytest.mark.parametrize(
    ("fields", "source", "written"),
    [
        (Line, "qty", "int"),
        (Line, "note", "str | None"),
        (Loose, "qty", "int"),
        (Loose, "note", "str | None"),
        (Box[str], "held", "list[str]"),
        (Box, "unknown", "Any"),
        ({"box": Box[Line]}, "box['held'][0]['qty']", "int"),
        (Order, "unit_price", "float"),
        (Order, "total", "float"),
        (Order, "(at, born)", "tuple[datetime, date]"),
        (Order, "scores['anything']", "int"),
        (Order, "later", "Later | None"),
        (Later, "={Unit Price}", "float"),
        ({"free": {}}, "free['anything']", "Any"),
        ({"numbered": {1: int}}, "numbered[1]", "Any"),
    ],
)
def test_the_declared_type(fields, source, written):
    analysis = Environment(fields=fields).check(source)
    assert (analysis.diagnostics, str(analysis.type)) == ((), written)


@pytest.mark.parametrize("declared", [Maybe, Literal["a", None], NotRequired[int], Annotated[int | None, 1] | str])
def test_an_optional_field_may_be_absent(declared):
    assert Environment(fields={"x": declared}).evaluate("x", {}) is None


@pytest.mark.parametrize("fields", [Line, Loose])
def test_a_quoted_qualifier_counts(fields):
    env = pickle.loads(pickle.dumps(Environment(fields=fields)))
    assert env.evaluate("note", {"qty": 1}) is None
    assert Environment(fields={"line": fields}).evaluate("={line.note}", {"line": {"qty": 1}}) is None
    with pytest.raises(EvaluationError, match="no field `qty`"):
        env.evaluate("qty", {})


def test_local_classes():
    class Elsewhere:
        pass

    @dataclass
    class Node:
        size: int
        other: Elsewhere
        children: list[Node]

    def largest(nodes: list[Elsewhere]) -> int: ...

    env = Environment(fields=Node, functions={"largest": largest})
    assert str(env.check("(children[0]['size'], other, largest(children))").type) == "tuple[int, Any, int]"
    assert env.check("children[0]['sise']").diagnostics[0].hint == 'did you mean "size"?'


def test_an_instance_is_no_declaration():
    with pytest.raises(TypeError, match="the class Later, not an instance"):
        Environment(fields=Later(**{"Unit Price": 1}))


def test_a_key_that_a_json_schema_does_not_require_is_absent_and_not_none():
    line = {"properties": {"note": {"type": "string"}}, "required": []}
    env = Environment(fields=declaration_of({"properties": {"line": line}}))
    assert env.check("upper(get(line, 'note', ''))").diagnostics == ()
    assert [each.code for each in env.check("line['note']").diagnostics] == ["may-be-none"]


@pytest.mark.parametrize("others", [[], [{"type": "null"}]])
def test_a_json_array_of_fixed_length_may_be_given_as_a_list(others):
    pair = {"prefixItems": [{"type": "number"}, {"type": "string"}], "items": False}
    returns = JsonSchema({"anyOf": [pair, *others]}, "returns", is_result=True).annotation()
    env = Environment(fields={"n": int})
    assert repr(env.compile("[n, 'a']", returns=returns).evaluate({"n": 1})) == "[1.0, 'a']"
    assert repr(env.compile("n, 'a'", returns=returns).evaluate({"n": 1})) == "(1.0, 'a')"
    for source, message in [("[n]", "must have 2 items"), ("['a', n]", r"result\[0\] must be a float")]:
        with pytest.raises(EvaluationError, match=message):
            env.compile(source, returns=returns).evaluate({"n": 1})


@pytest.mark.parametrize(
    "schema",
    [
        {"type": "object", "properties": {"price": {"type": "number"}}},
        {"type": "object", "properties": {}},
        {"properties": {"price": {"type": ["number", "null"]}}},
        {"properties": {"price": {"enum": [1]}}, "required": ["price"]},
        {"$ref": "#/$defs/Order", "$defs": {}},
        {"price": {"type": "number"}, "qty": {"type": "integer"}},
    ],
)
def test_a_json_schema_is_no_declaration(schema):
    with pytest.raises(TypeError, match=r"not a JSON Schema: write"):
        Environment(fields=schema)


def test_fields_may_be_named_as_a_json_schemas_keys():
    env = Environment(fields={"type": str, "properties": {"type": str, "area": float}, "required": bool})
    assert str(env.check("properties['area']").type) == "float"


@pytest.mark.parametrize(
    ("source", "codes"),
    [
        ("=Paid=1", ["always-false"]),
        ("=0<>Paid", ["always-true"]),
        ("=Qty=TRUE", ["always-false"]),
        ("=(Qty>1)=1", ["always-false"]),
        ("=Sent=1", ["always-false"]),
        ("=Sent=0", []),  # A blank equals 0.
        ("=Paid=TRUE", []),
        ("=Paid*1=1", []),
    ],
)
def test_a_logical_never_equals_a_number(source, codes):
    env = Environment(fields={"Paid": bool, "Sent": bool | None, "Qty": int})
    assert [each.code for each in env.check(source).diagnostics] == codes
