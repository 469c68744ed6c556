"""Finds the way through a JSON Schema: checks its keywords, and follows `$ref`, `allOf` and `anyOf` within bounds."""

import re
from collections.abc import Iterable
from functools import cached_property
from typing import Any
from urllib.parse import unquote

from exprlang._bridge.quoting import did_you_mean, shorten

MOST_STEPS = 100_000
MOST_LEVELS = 64

_TYPE_NAMES = ("string", "number", "integer", "boolean", "array", "object", "null")
_PYTHON_NAMES = {"str": "string", "float": "number", "int": "integer", "bool": "boolean", "list": "array"}
_PYTHON_NAMES |= {"dict": "object", "none": "null", "text": "string"}
_FORMAT_NAMES = {name: name for name in ("date", "date-time", "time", "duration", "decimal", "uuid")}
_FORMAT_NAMES |= {"datetime": "date-time", "timedelta": "duration"}
_SHAPES: dict[str, tuple[tuple[type, ...], str]] = {
    **dict.fromkeys(("$ref", "format", "pattern", "title"), ((str,), "text")),
    **dict.fromkeys(("allOf", "anyOf", "oneOf", "prefixItems"), ((list,), "a list of schemas")),
    **dict.fromkeys(("properties", "patternProperties"), ((dict,), "an object of names and schemas")),
    **dict.fromkeys(("minItems", "maxItems"), ((int, float), "a number")),
    "enum": ((list,), "a list of values"),
    "nullable": ((bool,), "true or false"),
    "required": ((list,), "a list of names, beside `properties`"),
    "type": ((str, list), "a type's name, or a list of them"),
}
_INDEX = re.compile(r"[0-9]{1,9}")


class InvalidSchema(ValueError):
    def __init__(self, path: str, problem: str, hint: str | None = None, *, is_too_large: bool = False) -> None:
        super().__init__(f"{path}: {problem}")
        self.path, self.hint, self.is_too_large = path, hint, is_too_large


class Part:
    """One schema within the document, whose own keywords have the right shapes. Equal only to itself."""

    def __init__(self, tree: object, parent: "Part | None", *steps: str | int) -> None:
        self._parent, self._steps = parent, steps
        if not isinstance(tree, dict | bool):
            hint = _type_hint(tree) if isinstance(tree, str) else None
            raise self.invalid("should be a JSON Schema, which is an object", hint or 'such as {"type": "number"}')
        self._tree: dict[str, Any] = tree if isinstance(tree, dict) else {}
        self.allows_nothing = tree is False
        for key, (kinds, wanted) in _SHAPES.items():
            if key in self._tree and type(self._tree[key]) not in kinds:
                raise self.invalid(f"should be {wanted}", None, key)
        if not all(isinstance(name, str) for name in self.get("required") or ()):
            raise self.invalid("should be a list of names", None, "required")
        self.type_names = self._read_type_names()

    def get(self, keyword: str) -> Any:
        return self._tree.get(keyword)

    def invalid(self, problem: str, hint: str | None, *steps: str, is_too_large: bool = False) -> InvalidSchema:
        path: list[str | int] = list(steps)
        part: Part | None = self
        while part:
            path[:0], part = part._steps, part._parent
        return InvalidSchema(".".join(shorten(str(step)) for step in path), problem, hint, is_too_large=is_too_large)

    def listed(self, keyword: str) -> list["Part"]:
        return [Part(each, self, keyword, index) for index, each in enumerate(self.get(keyword) or ())]

    @property
    def has_default(self) -> bool:
        return "default" in self._tree

    @property
    def only_points(self) -> bool:
        """Whether it says nothing of a value but through other schemas."""
        return not any(key in self._tree for key in _OWN_KEYWORDS)

    @property
    def values(self) -> list[Any] | None:
        return [self._tree["const"]] if "const" in self._tree else self._tree.get("enum")

    @cached_property
    def properties(self) -> dict[str, "Part"]:
        return {name: Part(each, self, "properties", name) for name, each in (self.get("properties") or {}).items()}

    @cached_property
    def other_values(self) -> "Part | None":
        return self._inner("additionalProperties")

    @property
    def allows_other_keys(self) -> bool:
        return bool(self.get("patternProperties") or (self.other_values and not self.other_values.allows_nothing))

    @cached_property
    def leading(self) -> list["Part"]:
        """Of an array. Before draft 2020-12, a list under `items` did for `prefixItems`."""
        return self.listed("items" if isinstance(self.get("items"), list) else "prefixItems")

    @cached_property
    def trailing(self) -> "Part | None":
        return self._inner("additionalItems" if isinstance(self.get("items"), list) else "items")

    def _inner(self, keyword: str) -> "Part | None":
        return Part(self._tree[keyword], self, keyword) if keyword in self._tree else None

    def _read_type_names(self) -> frozenset[str] | None:
        if (stated := self.get("type")) is None:
            return None
        names = [stated] if isinstance(stated, str) else stated
        for name in names:
            if name not in _TYPE_NAMES:
                text = name if isinstance(name, str) else "none" if name is None else ""
                hint = _type_hint(text) or f"the types are {', '.join(_TYPE_NAMES)}"
                problem = f"{shorten(name)!r} is no type of JSON Schema" if text == name else "a type's name is text"
                raise self.invalid(problem, hint, "type")
        return frozenset(names)


_OWN_KEYWORDS = (_SHAPES.keys() - {"$ref", "allOf", "anyOf", "oneOf", "title", "nullable"}) | {
    "additionalProperties",
    "const",
    "items",
}

Choice = tuple[Part, ...]
"""A value fits it by fitting every part."""
Choices = tuple[Choice, ...]
"""A value fits them by fitting any one."""


class Parts:
    """A whole document, and the count of the work done on it."""

    def __init__(self, document: object, name: str) -> None:
        self._document = document
        self.root = Part(document, None, name)
        self._null = Part({"type": "null"}, None, name)
        self.steps = 0
        self._targets: dict[tuple[str, ...], Part] = {(): self.root}
        self._choices: dict[Part, Choices | None] = {}

    def spend(self, steps: int, part: Part, depth: int = 0) -> None:
        self.steps += steps
        if self.steps > MOST_STEPS:
            problem = f"with its references and alternatives spelled out, the schema has over {MOST_STEPS:,} parts"
            raise part.invalid(problem, "declare only what formulas may read", is_too_large=True)
        if depth > MOST_LEVELS:
            raise part.invalid(f"the schema nests more than {MOST_LEVELS} levels", None, is_too_large=True)

    def choices(self, parts: Iterable[Part], depth: int = 0) -> Choices:
        """The ways to fit all of the parts."""
        found: Choices = ((),)
        for part in parts:
            found = self._both(found, self._spelled_out(part, depth), part)
        return found

    def _both(self, first: Choices, second: Choices, part: Part) -> Choices:
        size = len(first) * len(second) + len(first) * sum(map(len, second)) + len(second) * sum(map(len, first))
        self.spend(1 + size // 2, part)
        return tuple(dict.fromkeys(tuple(dict.fromkeys(one + other)) for one in first for other in second))

    def _spelled_out(self, part: Part, depth: int) -> Choices:
        if part in self._choices:
            if (known := self._choices[part]) is None:
                raise part.invalid("refers to itself with no object or array in between", None)
            return known
        self.spend(1, part, depth)
        self._choices[part] = None
        found: Choices = () if part.allows_nothing else ((),) if part.only_points else ((part,),)
        needed = [self._target(part)] if part.get("$ref") is not None else []
        if needed := needed + part.listed("allOf"):
            found = self._both(found, self.choices(needed, depth + 1), part)
        for keyword in ("anyOf", "oneOf"):
            if part.get(keyword) is not None:
                either = [choice for each in part.listed(keyword) for choice in self.choices([each], depth + 1)]
                found = self._both(found, tuple(either), part)
        if part.get("nullable"):
            found += ((self._null,),)
        self._choices[part] = found
        return found

    def _target(self, part: Part) -> Part:
        reference = part.get("$ref")
        if reference != "#" and not reference.startswith("#/"):
            advice = 'nothing is fetched: put the schema under `$defs`, and write "#/$defs/Name"'
            raise part.invalid(f"{shorten(reference)!r} is no path within this schema", advice, "$ref")
        steps = tuple(step.replace("~1", "/").replace("~0", "~") for step in unquote(reference).split("/")[1:])
        if steps not in self._targets:
            tree = self._document
            for step in steps:
                if isinstance(tree, dict) and step in tree:
                    tree = tree[step]
                elif isinstance(tree, list) and _INDEX.fullmatch(step) and int(step) < len(tree):
                    tree = tree[int(step)]
                else:
                    hint = did_you_mean(shorten(step), list(tree)[:1000]) if isinstance(tree, dict) else None
                    raise part.invalid(f"there is nothing at {shorten(reference)!r}", hint, "$ref")
            self._targets[steps] = Part(tree, self.root, *steps)
        return self._targets[steps]


def _type_hint(text: str) -> str | None:
    name = shorten(text).lower()
    if name in _FORMAT_NAMES:
        return f'write {{"type": "string", "format": "{_FORMAT_NAMES[name]}"}}'
    name = _PYTHON_NAMES.get(name, name)
    return f'write {{"type": "{name}"}}' if name in _TYPE_NAMES else did_you_mean(name, _TYPE_NAMES)
