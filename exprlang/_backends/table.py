"""A back end's table from a function's id and variant to its rule."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from importlib import import_module
from inspect import signature
from itertools import product
from typing import Any, Generic, TypeVar

from exprlang._core.function import Function, Variant

_Rule = TypeVar("_Rule")
_Make = TypeVar("_Make", bound=Callable[..., Any])


class Table(Generic[_Rule]):
    def __init__(self, kind: Callable[..., _Rule], package: str, modules: Mapping[str, Sequence[str]]) -> None:
        """`modules` has those of the package that declare each library's rules. They load when it is first met."""
        self._kind, self._package, self._modules = kind, package, modules
        self._loaded: set[str] = set()
        self._rules: dict[tuple[str, Variant], _Rule] = {}

    def declare(self, library: str, words: str, *variants: Variant, **traits: Any) -> Callable[[_Make], _Make]:
        def declare(make: _Make) -> _Make:
            for word, variant in product(words.split(), variants or [Variant.USUAL]):
                self._rules[f"{library}.{word}", variant] = self._kind(make, **traits)
            return make

        return declare

    def find(self, function: Function) -> _Rule | None:
        if function.library not in self._loaded:
            for name in self._modules.get(function.library, ()):
                import_module(f"{self._package}.{name}")
            self._loaded.add(function.library)
        return self._rules.get((function.id, function.variant))


@cache
def takes(make: Callable[..., Any], arguments: int) -> bool:
    """Whether a rule takes so many arguments after its site."""
    try:
        return bool(signature(make).bind(None, *range(arguments)))
    except TypeError:
        return False
