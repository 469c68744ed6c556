"""An environment's constants, and the pass that puts them in a tree. Until then they are read as fields."""

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from exprlang._core.budget import UNLIMITED, Budget
from exprlang._core.errors import LimitExceeded
from exprlang._core.errors.exceptions import HostFailure, UnsupportedValue
from exprlang._core.errors.quoting import shorten
from exprlang._core.limits import Limits, exceeded
from exprlang._core.rows import blame
from exprlang._core.tree import Call, Constant, Field, HostCall, Node, rewrite, walk
from exprlang._core.types import Type
from exprlang._core.values import CONTAINERS, admit
from exprlang._library.copying import detach
from exprlang._library.decimal.numbers import from_float
from exprlang._library.dicts import SMALL_DICT, build_dict
from exprlang._library.shared import Shared
from exprlang._schema.values import type_among

_MOST_COMPARED = 2_000
"""The weight up to which equal constants share compiled formulas. Larger ones are equal only to themselves."""


class Held:
    """A private copy of one constant."""

    def __init__(self, value: Any, limits: Limits, *, exact: bool = False) -> None:
        self._limits, self._exact = limits, exact
        self._budget = Budget(replace(UNLIMITED, int_bits=limits.int_bits))
        self._containers: list[Shared] = []
        self.weight = 1
        """In the unit of the cache."""
        self.value = self._copied(value, 0)
        del self._budget  # It holds the host's own containers.

    @cached_property
    def type(self) -> Type:
        return type_among([self.value])

    @cached_property
    def exact(self) -> "Held":
        """As `decimal=True` has it."""
        return Held(self.value, replace(self._limits, int_bits=UNLIMITED.int_bits), exact=True)

    def _copied(self, value: Any, depth: int) -> Any:
        value = admit(value, self._budget)
        kind = type(value)
        if kind is str:
            self.weight += len(value) >> 6
            return value
        if kind is float:
            return from_float(value) if self._exact else value
        if kind not in CONTAINERS:
            self._budget.weigh_number(value)
            return value
        if depth >= self._limits.depth:
            raise exceeded(self._limits, "depth")
        self.weight += 1 + len(value)
        copy = self._dict(value, depth + 1) if kind is dict else kind([self._copied(each, depth + 1) for each in value])
        if len(copy) > (SMALL_DICT if depth else 0):
            self._containers.append(Shared(copy, is_exact=self._exact))
        return copy

    def _dict(self, entries: dict[Any, Any], depth: int) -> dict[Any, Any]:
        if set(map(type, entries)) == {str}:
            self.weight += sum(map(len, entries)) >> 6
            return {key: self._copied(item, depth) for key, item in entries.items()}
        pairs = ((self._copied(key, depth), self._copied(item, depth)) for key, item in entries.items())
        return build_dict(pairs, self._budget)


class Constants(Mapping[str, Held]):
    def __init__(self, held: Mapping[str, Held]) -> None:
        self._held = held

    @classmethod
    def of(cls, given: object, limits: Limits) -> "Constants":
        """Whatever is held already is not copied again."""
        if isinstance(given, Constants):
            return given
        if not isinstance(given, Mapping):
            raise TypeError(f"constants must be a mapping of names to values, not {type(given).__name__}")
        return cls({_checked_name(name): _held(name, value, limits) for name, value in given.items()})

    def __getitem__(self, name: str) -> Held:
        return self._held[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._held)

    def __len__(self) -> int:
        return len(self._held)

    def as_data(self) -> dict[str, Any]:
        """Not to be changed."""
        return {name: each.value for name, each in self._held.items()}

    @cached_property
    def exact(self) -> "Constants":
        return _Exact(self._held)

    @cached_property
    def weight(self) -> int:
        return sum(each.weight + (len(name) >> 6) for name, each in self._held.items())

    @cached_property
    def key(self) -> Hashable:
        """Tells them from others in the cache. `==` would take 1 for 1.0 and True."""
        is_small = self.weight <= _MOST_COMPARED
        return repr(self.as_data()) if is_small else tuple(self._held.items())


class _Exact(Constants):
    def __getitem__(self, name: str) -> Held:
        return self._held[name].exact


def _checked_name(name: object) -> str:
    if not isinstance(name, str):
        raise TypeError(f"the names of constants must be text, not {name!r}")
    if not name or "." in name:
        raise ValueError(f"a constant cannot be named {shorten(name)!r}: give it a name without a dot")
    return str.__str__(name)


def _held(name: str, value: Any, limits: Limits) -> Held:
    try:
        return value if isinstance(value, Held) else Held(value, limits)
    except HostFailure as failure:
        raise failure.error from None
    except UnsupportedValue as problem:
        error = blame(problem, {name: value})
        raise TypeError(f"the constant {error.message}: {error.hint}") from None
    except LimitExceeded as error:
        raise ValueError(f"the constant `{shorten(name)}` passes a limit: {error.message}") from None
    except RecursionError:
        raise ValueError(f"the constant `{shorten(name)}` nests too deeply") from None


@dataclass(frozen=True, slots=True, eq=False)
class Named(Constant):
    """One of the environment's constants. Holding it keeps its indexes."""

    name: str
    held: Held


def bind(root: Node, constants: Mapping[str, Held]) -> Node:
    def bound(node: Node) -> Node:
        if isinstance(node, Field) and node.name in constants:
            held = constants[node.name]
            return Named(node.start, node.end, held.value, node.name, held)
        return rewrite(node, bound)

    return bound(root)


def detached(root: Node) -> tuple[Node, Node]:
    """The tree with a copy made of whatever goes to the host, and its part that stands for the old root."""
    if not any(isinstance(node, Named) and type(node.value) in CONTAINERS for node in walk(root)):
        return root, root

    def copy(node: Node) -> Call:
        return Call(node.start, node.end, detach, (inside(node),))

    def inside(node: Node) -> Node:
        return rewrite(node, copy if isinstance(node, HostCall) else inside)

    return (whole := copy(root)), whole.arguments[0]
