"""Each built-in is declared once. Every pass, the guest and the reference page read this table."""

import inspect
import math
import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from exprlang._core.budget import Budget
from exprlang._core.parameters import Parameter
from exprlang._core.signatures import require_arguments, usage
from exprlang._core.types import Type

Cost = Callable[..., None]
"""Called with the budget and a value for every parameter, before the body."""

Rule = Callable[..., Type]
Inline = str | Callable[..., Any]
"""What compiled code may use instead of a body: a C function, or an expression that has each parameter once, in order.
It must give the body's result, or else raise."""

_Kind = inspect.Parameter
_NAMED = (_Kind.POSITIONAL_OR_KEYWORD, _Kind.KEYWORD_ONLY)


class Function:
    """A built-in or an operator. Name, signature and documentation come from the body.

    A body whose first parameter is `budget` charges for its work as it goes; any other has a `cost`, unless a fixed
    number of `steps` covers it. A first parameter `now` receives the clock's reading.
    """

    def __init__(
        self,
        body: Callable[..., Any],
        name: str | None = None,
        *,
        steps: int = 0,
        cost: Cost | None = None,
        lazy: bool = False,
        inline: Inline | None = None,
        gives: Rule | None = None,
        averages: bool = False,
    ) -> None:
        self.body = body
        self.name = name or body.__name__.removesuffix("_")
        self.steps = steps
        self.cost = cost
        self.inline = inline
        self.gives = gives
        """The type of the result, where that follows from the arguments and the annotation cannot say how."""
        self.averages = averages
        """Whether it divides the items of its first argument, so that `decimal=True` must make `Decimal`s of ints."""
        self.lazy = lazy
        """Whether the result is an iterable that must be consumed where it stands."""
        signature = inspect.signature(body)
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
        self._checks = steps or cost or any(each.types or each.reading.prepare for each in self.parameters)

    def __repr__(self) -> str:
        return f"<function {self.name}>"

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

    def takes_items(self, place: int) -> bool:
        """Whether it goes through the items of a list at this position."""
        return (parameter := self.parameter(place)) is not None and parameter.reading.consumes

    def keeps_shape(self, place: int) -> bool:
        """Whether a list at this position makes the result a list, item for item."""
        return False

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


def operator(body: Callable[..., Any]) -> Function:
    """Declare what a piece of syntax lowers to. Formulas cannot call it by name."""
    return Function(body)


def operator_giving(rule: Rule) -> Callable[[Callable[..., Any]], Function]:
    return partial(Function, gives=rule)
