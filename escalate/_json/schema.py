"""JSON Schema as the types that formulas are checked against. The schema may come from anyone.

Only shapes are read. A keyword that narrows a value (`minimum`, `pattern`, `not`) is passed over, as a type may allow
more than can occur. Two rules depart from JSON Schema, so that a short hand-written schema catches typos quietly:
an object with `properties` has no other keys unless it says so, and where there is no `required` at all, each property
is expected unless it has a `default`.
"""

import json
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import cached_property
from itertools import chain
from types import NoneType
from typing import Any

from escalate._json.schema_parts import Choice, Choices, InvalidSchema, Part, Parts
from exprlang._bridge.quoting import shorten
from exprlang._bridge.types import ANY, SEQUENCES, STR, Type, dict_of, list_of, of_constant, of_kinds, tuple_of, union

__all__ = ["InvalidSchema", "JsonSchema", "declaration_of"]

MOST_CHARACTERS = 500_000
_MOST_LISTED_VALUES = 200

_KINDS: dict[str, tuple[type, ...]] = {
    "array": (list,),
    "object": (dict,),
    "null": (NoneType,),
    "boolean": (bool,),
    "integer": (int,),
    "number": (int, float),
    "string": (str,),
}
_FORMATS = {"date": date, "date-time": datetime, "time": time, "duration": timedelta, "decimal": Decimal}
_PYDANTIC_DECIMAL = "^(?!^[-+.]*$)"  # How some releases of pydantic start the pattern of a Decimal.
_IMPLIED_TYPES = {"properties": "object", "additionalProperties": "object", "items": "array", "prefixItems": "array"}


def declaration_of(schema: object) -> Mapping[str, Any] | None:
    """A row's schema, for `Environment(fields=)`. None if it lists no properties. Raises `InvalidSchema`."""
    return JsonSchema(schema, "fields").declaration()


class _Members(dict[str, Any]):
    """Says which keys may be absent in the way that a TypedDict does."""

    __optional_keys__: frozenset[str] = frozenset()


@dataclass(eq=False)
class _Record:
    name: str
    is_open: bool
    members: _Members = field(default_factory=_Members, repr=False)

    @property
    def optional(self) -> frozenset[str]:
        return self.members.__optional_keys__

    @cached_property
    def values(self) -> Type:
        return union(self.members.values())


class JsonSchema:
    """`name` starts the path in each error."""

    def __init__(self, schema: object, name: str, *, is_result: bool = False) -> None:
        try:
            self.text = json.dumps(schema, separators=(",", ":"))
        except RecursionError:
            raise InvalidSchema(name, "the schema nests too deeply", is_too_large=True) from None
        if len(self.text) > MOST_CHARACTERS:
            message = f"the schema is longer than {MOST_CHARACTERS:,} characters"
            raise InvalidSchema(name, message, "leave out descriptions and unused definitions", is_too_large=True)
        self._schema, self._name = schema, name
        reader = _Reader(Parts(schema, name), is_result)
        self.type = reader.read()
        self.steps = reader.parts.steps
        """The work of reading it, to which the memory of `type` is in proportion."""

    def declaration(self) -> Mapping[str, Any] | None:
        example = 'write {"properties": {"price": {"type": "number"}}}'
        if dict not in self.type.kinds:
            raise InvalidSchema(self._name, "should describe an object, as a row is one", example)
        if (record := self.type.record) is None:
            keys = self._schema if isinstance(self._schema, dict) and self.type == ANY else ()
            if stray := next((key for key in keys if key[:1] != "$" and key not in ("title", "description")), None):
                message = f"has the key {shorten(stray)!r} and no `properties`, so it declares no field"
                raise InvalidSchema(self._name, message, example)
            return None
        declared = _Members({name: Any if each == ANY else each for name, each in record.members.items()})
        declared.__optional_keys__ = record.optional
        return declared

    def annotation(self) -> Type | None:
        if not self.type.kinds:
            raise InvalidSchema(self._name, "allows no value at all")
        return None if self.type == ANY else self.type


class _Reader:
    """Reads each distinct schema once. Records are filled in afterwards, so that they can contain themselves."""

    def __init__(self, parts: Parts, is_result: bool) -> None:
        self.parts, self._is_result = parts, is_result
        # A row's number may come as an int. A result's is as under `returns=float`, which converts one.
        self._kinds = _KINDS | {"number": (float,)} if is_result else _KINDS
        self._types: dict[Choices, Type] = {}
        self._unfilled: deque[tuple[_Record, list[Choice], int]] = deque()

    def read(self) -> Type:
        found = self._type(self.parts.choices([self.parts.root]), 0)
        while self._unfilled:
            self._fill(*self._unfilled.popleft())
        return found

    def _type(self, choices: Choices, depth: int) -> Type:
        if choices not in self._types:
            for choice in choices:
                self.parts.spend(1 + len(choice), choice[0] if choice else self.parts.root, depth)
            self._types[choices] = ANY  # For a list that contains itself.
            self._types[choices] = self._union(choices, depth + 1)
        return self._types[choices]

    def _type_of_all(self, parts: Iterable[Part], depth: int) -> Type:
        return self._type(self.parts.choices(parts), depth)

    def _union(self, choices: Choices, depth: int) -> Type:
        if _is_pydantic_decimal(choices):
            return of_kinds(Decimal, *[NoneType] * (len(choices) - 2))
        found, objects = [], []
        for choice in choices:
            names, special = _type_names(choice), _special_kind(choice)
            listed = min((values for part in choice if (values := part.values) is not None), key=len, default=None)
            if listed is not None and special is None:
                self.parts.spend(len(listed), choice[0])
                found.append(_of_values(listed, names))
                continue
            if names is None and special is None:
                return ANY
            for name in ("string",) if names is None else names:
                if name == "object":
                    objects.append(choice)
                elif name == "array":
                    found.append(self._array(choice, depth))
                elif special and (name == "string" or (special is Decimal and name == "number")):
                    found.append(of_kinds(special))
                else:
                    found.append(of_kinds(*self._kinds[name]))
        whole = union([*found, self._object(objects, depth)] if objects else found)
        # "A number, or a decimal as text" is how a Decimal is accepted.
        return whole.only(whole.kinds - {int, float}) if {float, Decimal} <= whole.kinds else whole

    def _array(self, choice: Choice, depth: int) -> Type:
        owner = next((part for part in choice if part.leading), None)
        if owner is None:
            return list_of(self._type_of_all((each for part in choice if (each := part.trailing)), depth))
        leading = [self._type_of_all([each], depth) for each in owner.leading]
        rest = self._type_of_all([owner.trailing], depth) if owner.trailing else None
        count = len(leading)
        has_no_more = owner.get("maxItems") == count or (not rest.kinds if rest else owner.get("maxItems") is None)
        if has_no_more and owner.get("minItems") in (None, count):
            fixed = tuple_of(leading)
            # A row's array is read as a tuple. A result's may be written either way.
            return replace(fixed, kinds=SEQUENCES) if self._is_result else fixed
        return list_of(union(leading if has_no_more else [*leading, rest or ANY]))

    def _object(self, objects: list[Choice], depth: int) -> Type:
        """One record for all of the choices: a key that only some of them have is optional."""
        if all(any(part.get("properties") is not None for part in choice) for choice in objects):
            titles = [next(filter(None, (part.get("title") for part in choice)), "dict") for choice in objects]
            is_open = any(part.allows_other_keys for choice in objects for part in choice)
            record = _Record(shorten(" | ".join(dict.fromkeys(map(shorten, titles)))), is_open)
            self._unfilled.append((record, objects, depth))
            return Type(frozenset({dict}), record=record)
        if any(part.get("properties") or part.get("patternProperties") for choice in objects for part in choice):
            return of_kinds(dict)
        others = ([each for part in choice if (each := part.other_values)] for choice in objects)
        values = union([self._type_of_all(each, depth) for each in others])
        return of_kinds(dict) if values == ANY else dict_of(STR, values)

    def _fill(self, record: _Record, objects: list[Choice], depth: int) -> None:
        choices: dict[str, list[Choices]] = {}
        expected: list[set[str]] = []
        for choice in objects:
            declared: dict[str, list[Part]] = {}
            for part in choice:
                self.parts.spend(len(part.properties) + len(part.get("required") or ()), part)
                for name, member in part.properties.items():
                    declared.setdefault(name, []).append(member)
                for name in part.get("required") or ():
                    declared.setdefault(name, [])
            for name, members in declared.items():
                choices.setdefault(name, []).append(self.parts.choices(members))
            expected.append(set(_expected(choice, declared)))
        always, optional = set.intersection(*expected), set()
        for name, each in choices.items():
            found = self._type(tuple(dict.fromkeys(chain.from_iterable(each))), depth)
            if found.kinds:
                record.members[name] = found
                if name not in always or (NoneType in found.kinds and found != ANY):
                    optional.add(name)
        record.members.__optional_keys__ = frozenset(optional)


def _expected(choice: Choice, declared: Mapping[str, list[Part]]) -> Iterator[str]:
    lists = [names for part in choice if (names := part.get("required")) is not None]
    if lists:
        return chain.from_iterable(lists)
    return (name for name, members in declared.items() if not any(member.has_default for member in members))


def _type_names(choice: Choice) -> list[str] | None:
    """Those that every part allows. None if no part says."""
    stated = [names for part in choice if (names := part.type_names) is not None]
    if not stated:
        implied = {name for key, name in _IMPLIED_TYPES.items() for part in choice if part.get(key) is not None}
        return sorted(implied) or None
    shared = set.intersection(*({*names, "integer"} if "number" in names else set(names) for names in stated))
    return sorted(shared - {"integer"} if "number" in shared else shared)


def _is_pydantic_decimal(choices: Choices) -> bool:
    """Taken for a number or text, "1.50" times 2 would quietly be "1.501.50"."""
    stated = [choice[0].get("type") if len(choice) == 1 else None for choice in choices]
    if stated not in (["number", "string"], ["number", "string", "null"]):
        return False
    return choices[1][0].values is None and not any(map(choices[1][0].get, ("format", "pattern")))


def _special_kind(choice: Choice) -> type | None:
    """What the text stands for. A `uuid`, like any other format, stays text."""
    for part in choice:
        if (part.get("pattern") or "").startswith(_PYDANTIC_DECIMAL):
            return Decimal
        if kind := _FORMATS.get(part.get("format")):
            return kind
    return None


def _of_values(values: list[Any], names: list[str] | None) -> Type:
    # Huge numbers can be chosen so that their hashes collide.
    has_unwieldy = any(isinstance(each, list | dict) or (type(each) is int and abs(each) > 2**53) for each in values)
    if len(values) > _MOST_LISTED_VALUES or has_unwieldy:
        found = of_kinds(*map(type, values))
    else:
        found = union(map(of_constant, values))
    return found if names is None else found.only([NoneType, *(kind for name in names for kind in _KINDS[name])])
