"""The fields that a host declares."""

import dataclasses
from collections import ChainMap
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping
from functools import cached_property
from types import GenericAlias, NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

from exprlang._core.errors import InvalidFormula
from exprlang._core.errors.quoting import shorten
from exprlang._core.syntax import Syntax
from exprlang._schema.classes import has_members, members_of
from exprlang._schema.outline import Outline, outline_named, outline_of

Declaration = Iterable[str] | Mapping[str, Any] | type

DEEPEST = 16
"""How far an annotation is followed. An alias may contain itself."""

# By name, as typing_extensions has forms of its own.
_WRAPPERS = frozenset({"Annotated", "Final", "NotRequired", "ReadOnly", "Required"})
_JSON_TYPES = frozenset({"array", "boolean", "integer", "null", "number", "object", "string"})


@dataclasses.dataclass(frozen=True)
class Schema:
    names: frozenset[str]
    optional: frozenset[str]
    """The fields that are None where a row lacks them."""
    types: Mapping[str, Any]
    is_typed: bool
    """Whether the host declared any type, and not just names."""

    @cached_property
    def outline(self) -> Outline:
        label = tuple(self.types), self.optional, self.is_typed
        return outline_of(self.types.values(), label, sum(map(len, self.types)) // 50)

    def known_as(self, key: Hashable, weight: int, own: tuple[object, ...] = ()) -> "Schema":
        """The same, for a caller that has a quicker way to tell it from others."""
        named = dataclasses.replace(self)
        vars(named)["outline"] = outline_named(key, weight, own)
        return named

    def as_data(self) -> dict[str, Any]:
        """What an environment's pickle holds. Stored pickles depend on these keys."""
        return {"types": dict(self.types), "optional": sorted(self.optional), "is_typed": self.is_typed}

    @classmethod
    def from_data(cls, data: Mapping[str, Any]) -> "Schema":
        return cls(frozenset(data["types"]), frozenset(data["optional"]), data["types"], data["is_typed"])

    def retyped(self, types: Mapping[str, Any]) -> "Schema":
        """With these fields added, or given another type."""
        merged = {**self.types, **types}
        return Schema(frozenset(merged), self.optional, merged, self.is_typed)

    def with_type(self, name: str, annotation: Any) -> "Schema":
        """With one of its fields given another type. It shares the rest, as a set makes one for each of its fields."""
        changed = dataclasses.replace(self, types=ChainMap({name: annotation}, self.types))  # type: ignore[arg-type]
        whole, part = self.outline, outline_of([annotation], name)
        own = (whole.own, part.own) if part.own else whole.own
        return changed.known_as((whole, part), whole.weight + part.weight, own)

    def as_columns(self, single: Collection[str]) -> "Schema":
        """For a group of rows, in which every field but the `single` ones is a list."""
        columns = {name: GenericAlias(list, (kind,)) for name, kind in self.types.items() if name not in single}
        return Schema(self.names, self.optional.intersection(single), {**self.types, **columns}, self.is_typed)

    def unknown(self, name: str, syntax: Syntax) -> InvalidFormula:
        hint = syntax.field_hint(name, self.names)
        return InvalidFormula(f"there is no field `{shorten(name)}`", code="unknown-field", hint=hint)


def optional_among(names: frozenset[str], schema: Schema | None, *, missing_is_none: bool) -> frozenset[str]:
    """Those that are None where a row lacks them."""
    return names if missing_is_none else names & (schema.optional if schema else frozenset())


def schema_of(declaration: Declaration | Schema) -> Schema:
    """From names, a mapping of names to types, a pydantic model, a dataclass or a TypedDict."""
    if isinstance(declaration, Schema):
        return declaration
    types = _types(declaration)
    if strays := [name for name in types if not isinstance(name, str)]:
        raise TypeError(f"field names must be text, not {strays[0]!r}")
    omittable = getattr(declaration, "__optional_keys__", ())
    optional = frozenset(name for name in types if _is_optional(types[name], name in omittable))
    bare = {name: unwrapped(each) for name, each in types.items()}
    return Schema(frozenset(bare), optional, bare, any(each is not Any for each in bare.values()))


def fields_of(declaration: Declaration | Schema) -> Schema:
    """For `fields=`, where a JSON Schema would pass for fields named `type` and `properties`."""
    if isinstance(declaration, Mapping) and _is_json_schema(declaration):
        raise TypeError(
            'fields must be {name: type}, not a JSON Schema: write {"price": float} for '
            '{"properties": {"price": {"type": "number"}}}, or pass the pydantic model, dataclass or TypedDict itself'
        )
    return schema_of(declaration)


def _is_json_schema(declaration: Mapping[str, Any]) -> bool:
    """Or the `properties` of one. Either has JSON's names of types where a declaration has Python's types."""
    if isinstance(declaration.get("$schema", declaration.get("$ref")), str):
        return True
    if isinstance(properties := declaration.get("properties"), Mapping):
        is_required = isinstance(declaration.get("required"), list)
        if is_required or _has_json_type(declaration) or any(map(_has_json_type, properties.values())):
            return True
    return bool(declaration) and all(map(_has_json_type, declaration.values()))


def _has_json_type(schema: object) -> bool:
    if not isinstance(schema, Mapping):
        return False
    stated = schema.get("type")
    names = stated if isinstance(stated, list) else [stated]
    return isinstance(schema.get("$ref"), str) or any(isinstance(each, str) and each in _JSON_TYPES for each in names)


def is_declaration(annotation: Any) -> bool:
    """Whether it names the keys of a dict."""
    return isinstance(annotation, Mapping) or has_members(annotation)


def unwrapped(annotation: Any) -> Any:
    """Without the aliases and qualifiers around it."""
    if _is_plain(annotation):
        return annotation
    *_, innermost = _layers(annotation)
    return innermost


def _is_plain(annotation: Any) -> bool:
    """A shortcut for the commonest annotations, which keeps an environment cheap to make."""
    return annotation is Any or type(annotation) is type


def _layers(annotation: Any) -> Iterator[Any]:
    for _ in range(DEEPEST):
        yield annotation
        if _form(annotation) in _WRAPPERS:
            annotation = get_args(annotation)[0]
        elif get_origin(annotation):
            return
        elif getattr(annotation, "__pydantic_root_model__", False):
            annotation = members_of(annotation)["root"]
        elif aliased := getattr(annotation, "__supertype__", getattr(annotation, "__value__", None)):
            annotation = aliased
        else:
            return


def _form(annotation: Any) -> str | None:
    return getattr(get_origin(annotation), "__name__", None)


def _types(declaration: Declaration) -> Mapping[str, Any]:
    if isinstance(declaration, Mapping):
        return declaration
    if has_members(declaration):
        return members_of(declaration)
    if has_members(type(declaration)):
        raise TypeError(f"fields must be the class {type(declaration).__name__}, not an instance of it")
    if isinstance(declaration, Iterable) and not isinstance(declaration, str | type) and not get_origin(declaration):
        return dict.fromkeys(declaration, Any)
    raise TypeError(f"fields must be names, {{name: type}}, a pydantic model, dataclass or TypedDict: {declaration!r}")


def _is_optional(annotation: Any, is_listed: bool) -> bool:
    """A TypedDict lists its optional keys, but cannot see a `Required` or `NotRequired` that is quoted."""
    if _is_plain(annotation):
        return is_listed or annotation is NoneType
    forms = set(map(_form, _layers(annotation)))
    return "NotRequired" in forms or (is_listed and "Required" not in forms) or _allows_none(annotation)


def _allows_none(annotation: Any, depth: int = 0) -> bool:
    annotation = unwrapped(annotation)
    if get_origin(annotation) in (Union, UnionType, Literal) and depth < DEEPEST:
        return any(_allows_none(each, depth + 1) for each in get_args(annotation))
    return annotation is None or annotation is NoneType
