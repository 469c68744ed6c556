"""All that is known about a function or an operator. Every pass and every back end reads it here."""

import inspect
import math
import re
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from enum import Enum, auto
from typing import Any, get_origin

from exprlang._core.budget import Budget
from exprlang._core.parameters import NO_ROLE, Parameter, Role
from exprlang._core.signatures import require_arguments, usage
from exprlang._core.types import Type
from exprlang._core.values import CONTAINERS

Cost = Callable[..., None]
"""Called with the budget and a value for every parameter, before the body."""

Rule = Callable[..., Type]
"""Gives the type of the result. It is called as its function is, but with types."""

Inline = str | Callable[..., Any]
"""What compiled code may use instead of a body: a C function, or an expression that has each parameter once, in order.
It must give the body's result, or else raise."""

_Kind = inspect.Parameter
_NAMED = (_Kind.POSITIONAL_OR_KEYWORD, _Kind.KEYWORD_ONLY)


class Shape(Enum):
    SCALAR = auto()  # It gives one value for single values.
    AGGREGATE = auto()  # It gives one value for a list.
    LIST = auto()  # It gives a list or another container, whatever it is given.


class Variant(Enum):
    """A pass may put a variant in a function's place. It has the same id, and differs only as said here."""

    USUAL = auto()
    LAST = auto()  # A spreadsheet formula's last sum or difference, which drops rounding noise.
    DECIMAL = auto()  # Under `decimal=True`: it computes with `Decimal`s where it would with floats.
    RAW = auto()  # The same, for a search in the host's data while that still holds floats.


@dataclass(eq=False, repr=False)
class Function:
    """A built-in or an operator. Name, signature and documentation come from the body.

    A body whose first parameter is `budget` charges for its work as it goes; any other has a `cost`, unless a fixed
    number of `steps` covers it. A first parameter `now` receives the clock's reading.
    """

    body: Callable[..., Any]
    name: str = ""
    _: KW_ONLY
    id: str = ""
    """Stable, such as `python.sum`, `sheet.SUM` or `sheet.add`. Back ends key their rules by it and the variant."""
    steps: int = 0
    cost: Cost | None = None
    inline: Inline | None = None
    gives: Rule | None = None
    """Where the type of the result follows from the arguments, and the annotation cannot say how."""
    shape: Shape | None = None
    """Needed only where the annotations do not show it."""
    role: Role = NO_ROLE
    """Of every argument, beside its own."""
    lazy: bool = False
    """Whether the result is an iterable that must be consumed where it stands."""
    stops_at: bool | None = None
    """The truth of an item that settles the result: False for a conjunction."""
    implicit: bool = False
    """Whether it is a conversion of its first argument that a pass adds, and no author writes."""
    averages: bool = False
    """Whether it divides the items of its first argument, so that `decimal=True` must make `Decimal`s of ints."""

    def __post_init__(self) -> None:
        self.name = self.name or self.body.__name__.removesuffix("_")
        self.id = self.id or f"python.{self.name}"
        self.library = self.id.partition(".")[0]
        self.usual, self.variant, self.variants = self, Variant.USUAL, dict[Variant, Function]()
        signature = inspect.signature(self.body)
        declared = list(signature.parameters.values())
        self.metered = "budget" in signature.parameters
        self.clocked = "now" in signature.parameters
        self.returns = signature.return_annotation
        self.parameters = tuple(map(Parameter.of, declared[self.metered :]))
        self.signature = signature.replace(parameters=declared[self.metered + self.clocked :])
        self._by_name = {each.name: each for each in self.parameters if each.declared.kind in _NAMED}
        self._positional = [each for each in self.parameters if each.declared.kind < _Kind.VAR_POSITIONAL]
        self._rest = next((each for each in self.parameters if each.declared.kind == _Kind.VAR_POSITIONAL), None)
        self._required = sum(each.declared.default is _Kind.empty for each in self._positional)
        self._most = math.inf if self._rest else len(self._positional)
        self._checks = self.steps or self.cost or any(each.types or each.reading.prepare for each in self.parameters)
        self.shape = self.shape or self._apparent_shape()

    def _apparent_shape(self) -> Shape | None:
        if self.lazy or (get_origin(self.returns) or self.returns) in CONTAINERS:
            return Shape.LIST
        required = (*self._positional[: self._required], *filter(None, [self._rest]))
        if any(Role.ITEMS in each.role for each in required):
            return None if self.returns is Any else Shape.AGGREGATE
        return Shape.SCALAR

    def __repr__(self) -> str:
        return f"<function {self.id}, {self.variant.name.lower()}>"

    @property
    def usage(self) -> str:
        return usage(self.name, self.signature)

    @property
    def description(self) -> str:
        return " ".join(inspect.cleandoc(self.body.__doc__ or "").partition("\n>")[0].split())

    @property
    def examples(self) -> list[tuple[str, str]]:
        """Each formula in the docstring, with its result as Python would write it."""
        return re.findall(r"^> (.*)\n(.*)", inspect.cleandoc(self.body.__doc__ or ""), re.MULTILINE)

    def parameter(self, place: int | str) -> Parameter | None:
        """The parameter that takes the argument at this position, or with this keyword."""
        if isinstance(place, str):
            return self._by_name.get(place)
        return self._positional[place] if place < len(self._positional) else self._rest

    def roles(self, place: int | str, count: int = 0) -> Role:
        """Of the argument at this position or with this keyword, in a call that has `count` of them."""
        return self.role | parameter.role if (parameter := self.parameter(place)) else NO_ROLE

    def vary(self, variant: Variant, kind: "type[Function] | None" = None, **changes: Any) -> "Function":
        """Declare a variant: a copy with these attributes changed, perhaps of a subclass."""
        twin = self.variants[variant] = object.__new__(kind or type(self))
        vars(twin).update(vars(self), variant=variant, **changes)
        return twin

    def keeps_shape(self, place: int) -> bool:
        """Whether a list at this position makes the result a list, item for item."""
        return False

    def pools(self, place: int) -> bool:
        """Whether the argument at this position is one of any number that it treats alike, as in `max(a, b, c)`."""
        return self._rest is not None and place >= len(self._positional)

    def require_arguments(self, positional: int, keywords: tuple[str, ...]) -> None:
        """Raise `Mismatch` unless a call of this shape fits the signature."""
        if keywords or not self._required <= positional + self.clocked <= self._most:
            require_arguments(self.name, self.signature, positional, keywords)

    def call(self, budget: Budget, values: Sequence[Any], keywords: Sequence[str] = ()) -> Any:
        """Check, charge, then run. `keywords` names the last of the admitted `values`."""
        if self._checks or keywords:
            values, named = self.check(budget, values, keywords)
            return self.body(budget, *values, **named) if self.metered else self.body(*values, **named)
        return self.body(budget, *values) if self.metered else self.body(*values)

    def check(
        self, budget: Budget, values: Sequence[Any], keywords: Sequence[str]
    ) -> tuple[Sequence[Any], dict[str, Any]]:
        """The body's arguments, with all charged that the body does not charge itself."""
        budget.spend(self.steps)
        split = len(values) - len(keywords)
        positional = [self._accept(place, values[place], budget) for place in range(split)]
        named = {}
        for place, keyword in enumerate(keywords, split):
            named[keyword] = self._accept(keyword, values[place], budget)
        if self.cost:
            omitted = self._positional[split:]
            self.cost(budget, *positional, *[named.get(each.name, each.declared.default) for each in omitted])
        return positional, named

    def _accept(self, place: int | str, value: Any, budget: Budget) -> Any:
        parameter = self.parameter(place)
        return parameter.accept(value, budget, self.name) if parameter else value


def operator(library: str = "python", **traits: Any) -> Callable[[Callable[..., Any]], Function]:
    """Declare what a piece of syntax lowers to. Formulas cannot call it by name."""
    return lambda body: Function(body, id=f"{library}.{body.__name__.removesuffix('_')}", **traits)
