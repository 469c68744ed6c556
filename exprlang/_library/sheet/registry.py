"""The spreadsheet functions, each declared once, and the one place where their arguments are coerced."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import DecimalException, localcontext
from functools import partial
from typing import Any, Literal, TypeVar

from exprlang._core.budget import Budget
from exprlang._core.errors.exceptions import BadValue, Mismatch
from exprlang._core.errors.faults import DIV0, NUM, VALUE, Fault
from exprlang._core.function import Function, Shape
from exprlang._core.parameters import NO_ROLE, Role
from exprlang._core.types import Type
from exprlang._core.values import DECIMALS
from exprlang._library.sheet.coercion import out_of_range, to_decimal
from exprlang._library.sheet.grids import ARRAYS, Grid, item_by_item
from exprlang._library.sheet.parameters import Coercion, has_decimal

OMITTED: Any = object()
TEXT_GROWTH = 3

_FAULT_STEPS = 4
_Body = TypeVar("_Body", bound=Callable[..., Any])


@dataclass(eq=False, repr=False, kw_only=True)
class SheetFunction(Function):
    """A body without a `budget` may do only light work on each cell, and give text up to three times its arguments'."""

    omitted_is_default: bool = False
    """What an empty argument, as in `F(1,,3)`, stands for: the parameter's default, or else a blank."""
    gives_reference: bool = False
    """Whether its result counts as a cell, not as a value typed in."""
    reads_escapes: bool = False
    """Whether a backslash in its text starts an escape, as in a pattern."""
    direction: Literal["firm", "leaning", "given"] | None = None
    """Of the lists that it makes, as `grids` defines these. A "given" one is that of its arguments. Unless it says so,
    it is firm for the shape of a list, and else given."""
    passes: Callable[..., Sequence[Type]] | None = None
    """If its last argument is a LAMBDA: the types that it calls that with, from those of the other arguments."""
    folds: bool = False
    """Whether the LAMBDA gets its own last result first, starting from a first argument that may be left out."""
    in_turn: tuple[str | tuple[str, ...], ...] = ()
    """Its arguments' names for an editor, where one parameter takes several kinds. The inner tuple repeats."""

    def __post_init__(self) -> None:
        own = self.body.__name__.removesuffix("_").replace("_", ".").upper()
        self.name, self.id = self.name or own, self.id or f"sheet.{own}"
        super().__post_init__()
        self.direction = self.direction or ("firm" if self.shape is Shape.LIST else "given")
        self._coercions = [_coercion(each.reading) for each in self._positional]
        rest = _coercion(self._rest.reading) if self._rest else None
        self._repeated = (rest.cycle or (rest,)) if rest else ()

    def coercion(self, place: int) -> Coercion:
        beyond = place - len(self._coercions)
        return self._coercions[place] if beyond < 0 else self._repeated[beyond % len(self._repeated)]

    def roles(self, place: int | str, count: int = 0) -> Role:
        if isinstance(place, str) or not self.parameter(place):
            return NO_ROLE
        coercion = self.coercion(place)  # It differs from its parameter's own where they come in pairs.
        role = (
            self.role | coercion.role if self._repeated[1:] and place >= len(self._coercions) else super().roles(place)
        )
        return role & ~Role.AGGREGATED if coercion.stands_in and count == len(self.parameters) else role

    def pools(self, place: int) -> bool:
        return super().pools(place) and (self.coercion(place).spreads or self.coercion(place).as_typed is not None)

    def keeps_shape(self, place: int) -> bool:
        return self.coercion(place).single is not None

    @property
    def usage(self) -> str:
        """As Excel shows it: `ROUND(number, digits)`, `SUM(numbers, …)`, `LEFT(text, [count])`."""
        names = [each.name.removesuffix("_") for each in self.parameters[self.clocked :]]
        shown = [
            name if each.default is each.empty else f"[{name}]"
            for name, each in zip(names, self.signature.parameters.values(), strict=True)
        ]
        return f"{self.name}({', '.join(shown + ['…'] * bool(self._rest))})"

    def require_arguments(self, positional: int, keywords: tuple[str, ...] = ()) -> None:
        least, most = self._required - self.clocked + len(self._repeated), self._most - self.clocked
        if self._rest and self._required < len(self._positional):
            least -= len(self._repeated)
        if not least <= positional <= most:
            wanted = f"at least {least}" if most == math.inf else least if least == most else f"{least} to {most}"
            problem = f"takes {wanted} argument{'s' * (wanted not in (1, 'at least 1'))}, not {positional}"
        elif len(self._repeated) > 1 and (positional - least) % len(self._repeated):
            problem = "takes its last arguments in pairs"
        else:
            return
        raise Mismatch(f"{self.name} {problem}", f"it is called as {self.usage}")

    def call(self, budget: Budget, values: Sequence[Any], keywords: Sequence[str] = ()) -> Any:
        if ARRAYS.isdisjoint(map(type, values)):
            return self._apply(budget, values)
        lists = [at for at, value in enumerate(values) if type(value) in ARRAYS and self.coercion(at).single]
        if not lists:
            return self._apply(budget, values)
        return item_by_item(
            partial(self._apply_to_items, budget, list(values), lists), [values[at] for at in lists], budget
        )

    def _apply_to_items(self, budget: Budget, values: list[Any], places: list[int], items: Sequence[Any]) -> Any:
        for place, item in zip(places, items, strict=True):
            values[place] = item
        result = self._apply(budget, values)
        while type(result) in ARRAYS:  # As in Excel, a list has no room for lists.
            budget.spend(1)  # A list may contain itself.
            result = result[0] if result else None
        return result

    def _apply(self, budget: Budget, values: Sequence[Any]) -> Any:
        budget.spend(self.steps + len(values))
        try:
            result = self._run(budget, values)
        except Fault as fault:
            result = fault.as_value()
        except ZeroDivisionError:
            result = division_by_zero()
        except BadValue as error:
            result = Fault(VALUE, error.message, error.hint)
        except (OverflowError, DecimalException, ValueError):
            result = Fault(NUM, f"{self.name} has no result for these numbers")
        if type(result) is Fault:
            result.is_settled = True
            budget.spend(_FAULT_STEPS)
            budget.allocate_text(100 + len(result.message))
        elif type(result) is float and not math.isfinite(result):
            return out_of_range()
        return result.value() if type(result) is Grid else result

    def _run(self, budget: Budget, values: Sequence[Any]) -> Any:
        arguments, exact = [], []
        for place, value in enumerate(values):
            coercion = self.coercion(place)
            if value is OMITTED:
                arguments.append(self._positional[place].declared.default)
                continue
            try:
                arguments.append(coercion.prepare(value, budget))  # type: ignore[misc]
            except (Fault, OverflowError, DecimalException, ValueError) as problem:
                if _is_about_range(problem):
                    self._convert_after(place, values, budget)
                raise
            if coercion.exact:
                exact.append(place)
        if self.returns is str and not self.metered:
            budget.allocate_text(TEXT_GROWTH * sum(len(each) for each in arguments if type(each) is str))
        if not any(has_decimal(arguments[place]) for place in exact):
            return self._invoke(budget, arguments)
        make_decimals(arguments, exact, budget)
        with localcontext(DECIMALS):
            return self._invoke(budget, arguments)

    def _convert_after(self, place: int, values: Sequence[Any], budget: Budget) -> None:
        """Excel converts all arguments from left to right, and only then looks at their ranges."""
        for later in range(place + 1, len(values)):
            try:
                if values[later] is not OMITTED:
                    self.coercion(later).prepare(values[later], budget)  # type: ignore[misc]
            except (Fault, OverflowError, DecimalException, ValueError) as problem:
                if not _is_about_range(problem):
                    raise
                budget.spend(_FAULT_STEPS)

    def _invoke(self, budget: Budget, arguments: list[Any]) -> Any:
        if self._repeated and self._repeated[0].spreads:
            fixed = len(self._coercions)
            arguments[fixed:] = [item for items in arguments[fixed:] for item in items]
        return self.body(budget, *arguments) if self.metered else self.body(*arguments)


def division_by_zero() -> Fault:
    return Fault(DIV0, "division by zero", "test the divisor first: IF(b=0, 0, a/b)")


def _is_about_range(problem: Exception) -> bool:
    return not (type(problem) is Fault and (problem.is_settled or problem.stretch))


def make_decimals(arguments: list[Any], places: Sequence[int], budget: Budget) -> None:
    for place in places:
        each = arguments[place]
        budget.spend(2 * len(each) if type(each) is list else 2)
        arguments[place] = list(map(to_decimal, each)) if type(each) is list else to_decimal(each)


def _coercion(reading: object) -> Coercion:
    # Only the clock's reading is declared by a plain type.
    return reading if isinstance(reading, Coercion) else Coercion(lambda value, _: value, role=NO_ROLE)


DECLARED: dict[str, SheetFunction] = {}
"""Those of the families that are loaded so far."""


def sheet_function(
    name: str = "", *, steps: int = 2, also: Sequence[str] = (), **traits: Any
) -> Callable[[_Body], _Body]:
    """Declare a spreadsheet function. Without a `name`, `stdev_s` is STDEV.S and `not_` is NOT. `also` adds names."""

    def declare(body: _Body) -> _Body:
        for each in (name, *also):
            function = SheetFunction(body, each, id=name and f"sheet.{name}", steps=steps, **traits)
            DECLARED[function.name] = function
        return body

    return declare
