import datetime as dt
import enum
import pickle
import random
import uuid
from decimal import Decimal
from typing import Any, Literal

import pytest
from pydantic import BaseModel, Field

from escalate._json.schema import InvalidSchema, JsonSchema, declaration_of
from escalate._service.declared import DeclaringEnvironment
from exprlang import Environment, EvaluationError, Limits
from exprlang._api import cache as cache

NUMBER, TEXT = {"type": "number"}, {"type": "string"}


def annotation_of(schema):
    return JsonSchema(schema, "returns", is_result=True).annotation()


class Size(enum.Enum):
    SMALL, LARGE = "small", "large"


class Cat(BaseModel):
    kind: Literal["cat"]
    lives: int


class Dog(BaseModel):
    kind: Literal["dog"]
    born: dt.date


class Order(BaseModel):
    id: uuid.UUID
    total: Decimal = Field(ge=0)
    tip: Decimal | None
    at: dt.datetime
    opens: dt.time
    wait: dt.timedelta
    size: Size
    point: tuple[int, str]
    rates: dict[str, float]
    tags: set[str]
    pet: Cat | Dog = Field(discriminator="kind")
    parts: list["Order"]
    anything: Any
    note: str = ""


@pytest.mark.parametrize(
    ("formula", "expected"),
    {
        "id": "str",
        "total": "Decimal",
        "tip": "Decimal | None",
        "at": "datetime",
        "opens": "time",
        "wait": "timedelta",
        "size": "str",
        "point": "tuple[int, str]",
        "rates": "dict[str, float]",
        "tags": "list[str]",
        "pet": "Cat | Dog",
        "pet['kind']": "str",
        "get(pet, 'born')": "date | None",
        "parts": "list[Order]",
        "parts[0]['parts'][0]['total']": "Decimal",
        "anything": "Any",
        "note": "str | None",
    }.items(),
)
def test_a_pydantic_model_comes_through(formula, expected):
    analysis = Environment(fields=declaration_of(Order.model_json_schema())).check(formula)
    assert (analysis.ok, str(analysis.type)) == (True, expected)


@pytest.mark.parametrize(
    ("schema", "expected"),
    [
        ({"type": ["integer", "null"]}, "int | None"),
        ({"type": ["number", "string"]}, "float | str"),
        ({"type": "string", "nullable": True}, "str | None"),
        ({"$ref": "#/$defs/a~1b%20c", "nullable": True, "$defs": {"a/b c": NUMBER}}, "float | None"),
        ({"oneOf": [TEXT, {"type": "boolean"}]}, "bool | str"),
        ({"allOf": [NUMBER, {"type": "integer"}, {"minimum": 0}]}, "int"),
        ({"type": "string", "anyOf": [{"format": "date"}, {"format": "time"}]}, "date | time"),
        ({"type": "number", "format": "decimal"}, "Decimal"),
        ({"type": "string", "pattern": r"^(?!^[-+.]*$)[+-]?0*\d*\.?\d*$"}, "Decimal"),
        ({"type": "string", "format": "email"}, "str"),
        ({"enum": [1, "a", None]}, "int | str | None"),
        ({"const": True}, "bool"),
        ({"items": TEXT}, "list[str]"),
        ({"items": [TEXT, NUMBER]}, "list[float | str] | tuple[str, float]"),
        ({"prefixItems": [TEXT], "items": False}, "list[str] | tuple[str]"),
        ({"prefixItems": [TEXT], "items": NUMBER}, "list[float | str]"),
        ({"anyOf": [TEXT, {"type": "array", "items": {"$ref": "#"}}]}, "str | list"),
        ({"type": "object"}, "dict"),
        ({"description": "anything"}, "None"),
    ],
)
def test_hand_written_schemas(schema, expected):
    assert str(annotation_of(schema)) == expected


def optional(schema):
    return Environment(fields=declaration_of(schema))._schema.optional


def test_which_fields_are_optional():
    properties = {"a": NUMBER, "b": NUMBER | {"default": 1}, "c": {"type": ["number", "null"]}, "d": {}}
    assert optional({"properties": properties}) == {"b", "c"}
    assert optional({"properties": properties, "required": ["b", "c", "d"]}) == {"a", "c"}
    assert optional({"properties": properties, "required": []}) == set("abcd")
    assert optional({"allOf": [{"properties": {"a": NUMBER, "b": TEXT}}, {"required": ["a"]}]}) == {"b"}


def test_a_path_passes_an_optional_key():
    order = {"properties": {"a": NUMBER, "b": NUMBER}, "required": ["a"]}
    env = Environment(fields=declaration_of({"properties": {"order": order}}))
    assert env.evaluate("={order.b}", {"order": {}}) is None
    with pytest.raises(EvaluationError):
        env.evaluate("={order.a}", {"order": {}})


@pytest.mark.parametrize(
    ("more", "ok"), [({}, False), ({"additionalProperties": False}, False), ({"additionalProperties": True}, True)]
)
def test_an_object_has_other_keys_only_if_it_says_so(more, ok):
    fields = declaration_of({"properties": {"order": {"properties": {"a": NUMBER}, **more}}})
    assert Environment(fields=fields).check("order['b']").ok is ok


def test_a_schema_without_properties_declares_nothing():
    assert [declaration_of(each) for each in ({}, True, {"type": "object"})] == [None] * 3


def test_a_recursive_declaration_pickles():
    env = pickle.loads(pickle.dumps(Environment(fields=declaration_of(Order.model_json_schema()))))
    assert str(env.check("parts[0]['at']").type) == "datetime"


@pytest.mark.parametrize(
    ("schema", "path", "words"),
    [
        ([], "fields", "object"),
        (TEXT, "fields", "properties"),
        ({"price": NUMBER}, "fields", "properties"),
        ({"properties": {"a": "float"}}, "fields.properties.a", '{"type": "number"}'),
        ({"properties": {"a": {"type": "date"}}}, "fields.properties.a.type", '"format": "date"'),
        ({"properties": {"a": {"type": ["strng"]}}}, "fields.properties.a.type", "string"),
        ({"properties": {"a": {"type": ["string", None]}}}, "fields.properties.a.type", "null"),
        ({"properties": {"a": {"required": True}}}, "fields.properties.a.required", "list of names"),
        ({"properties": {"a": {"anyOf": [TEXT, 1]}}}, "fields.properties.a.anyOf.1", "object"),
        ({"$ref": "other.json#/a"}, "fields.$ref", "nothing is fetched"),
        ({"$ref": "#/$defs/Ordr", "$defs": {"Order": {}}}, "fields.$ref", "`Order`"),
        ({"$ref": "#/$defs/a", "$defs": {"a": {"allOf": [{"$ref": "#/$defs/a"}]}}}, "fields.$defs.a", "itself"),
    ],
)
def test_a_bad_schema_is_refused_with_its_path(schema, path, words):
    with pytest.raises(InvalidSchema) as caught:
        declaration_of(schema)
    assert (caught.value.path, caught.value.is_too_large) == (path, False)
    assert words in f"{caught.value} {caught.value.hint}"


def chained(count, link):
    links = {f"d{at}": link({"$ref": f"#/$defs/d{at + 1}"}) for at in range(count)}
    return {"$ref": "#/$defs/d0", "$defs": links | {f"d{count}": NUMBER}}


@pytest.mark.parametrize(
    "link",
    [
        lambda ref: {"properties": dict.fromkeys("abcd", ref)},
        lambda ref: {"prefixItems": [ref] * 4},
        lambda ref: {"allOf": [ref] * 4},
        lambda ref: {"anyOf": [{"items": ref}] * 4},
    ],
)
def test_shared_references_are_read_once_and_depth_is_bounded(link):
    assert annotation_of(chained(25, link)).kinds
    with pytest.raises(InvalidSchema, match="levels"):
        annotation_of(chained(500, link))


@pytest.mark.parametrize(
    "schema", [{"allOf": [{"anyOf": [TEXT, NUMBER]}] * 40}, {"description": "x" * 600_000}], ids=["product", "long"]
)
def test_too_much_is_refused(schema):
    with pytest.raises(InvalidSchema) as caught:
        annotation_of(schema)
    assert caught.value.is_too_large


def test_random_schemas_are_read_or_refused():
    chance = random.Random(7)
    leaves = [None, True, False, 1, 1.5, "object", "array", "string", "date", "#", "#/items", "#/anyOf/0", [], {}]
    keys = "type properties required items prefixItems anyOf allOf $ref enum const format additionalProperties"
    keys = [*keys.split(), "nullable", "title", "maxItems", "patternProperties"]

    def tree(depth):
        if depth == 0 or chance.random() < 0.3:
            return chance.choice(leaves)
        if chance.random() < 0.3:
            return [tree(depth - 1) for _ in range(2)]
        return {key: tree(depth - 1) for key in chance.sample(keys, chance.randint(1, 2))}

    outcomes = set()
    for _ in range(5000):
        try:
            env = Environment(fields=declaration_of({"properties": {"x": tree(4)}}))
        except InvalidSchema:
            outcomes.add("refused")
        else:
            outcomes.add(str(env.check("x").type))
    assert {"refused", "Any", "list", "dict"} <= outcomes


def test_the_cache_is_charged_for_each_schema_and_tells_them_apart():
    def compiled(number):
        properties = {f"f{at}": NUMBER for at in range(1000)} | {"x": {"const": number}}
        return DeclaringEnvironment({"properties": properties}, None, limits=Limits(), decimal=False).compile("x")

    first = compiled(0)
    assert compiled(0) is first
    assert compiled(1) is not first
    for number in range(2, cache.KEPT_WEIGHT // 5000):
        compiled(number)
    assert compiled(0) is not first


def test_listed_values_are_kept_unless_their_hashes_could_collide():
    assert annotation_of({"enum": [1, "a"]}).choices == {1, "a"}
    assert annotation_of({"enum": [1, 2**61]}).choices is None
