"""The table from a function's id and variant to its rule in SQL."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from exprlang._backends.sql.expressions import FALSE, TRUE
from exprlang._backends.sql.values import Unfit, Value, constant, failure
from exprlang._backends.table import Table
from exprlang._core.budget import Budget
from exprlang._core.errors import EvaluationError
from exprlang._core.errors.exceptions import from_exception
from exprlang._core.errors.faults import NA, Fault, Unhandled
from exprlang._core.function import Function
from exprlang._core.rows import Failed

_MODULES = {
    "core": ("results",),
    "decimal": ("results",),
    "python": ("python_numbers", "python_logic", "python_text", "python_dates", "python_lookups"),
    "sheet": (
        "results",
        "sheet_numbers",
        "sheet_totals",
        "sheet_comparisons",
        "sheet_logic",
        "sheet_text",
        "sheet_dates",
        "sheet_lookups",
    ),
}
_TOO_MUCH_HINT = "give a long table to the environment, as a constant"


@dataclass(frozen=True, slots=True)
class Site:
    function: Function
    budget: Budget
    floats_abort: bool
    """Whether the database aborts where a float overflows or underflows."""
    keywords: tuple[str, ...] = ()

    @property
    def word(self) -> str:
        return self.function.id.partition(".")[2]

    def fold(self, *constants: Any) -> Value:
        """What the function itself gives."""
        try:
            result = self.function.call(self.budget, constants, self.keywords)
        except Unhandled as problem:
            result = problem.fault
        except Exception as problem:
            error = from_exception(problem)
            if not (isinstance(error, EvaluationError) and Failed(error).is_catchable):
                raise Unfit(f"working out its constant parts fails: {error.message}", _TOO_MUCH_HINT) from None
            result = Fault.passing_on(error)
        return failure(TRUE if result.code == NA else FALSE) if type(result) is Fault else constant(result)


class Rule(NamedTuple):
    make: Callable[..., Value]
    """Gets a `Site` and a value for each argument. Its result is NULL wherever one of those fails."""
    reads: Sequence[Callable[[Value], Value]] = ()
    """Coercions for the arguments in turn. The last is for all the rest."""
    takes_blanks: bool = False
    """Without this or `reads`, a blank is a failure."""
    takes_faults: bool = False
    """It then answers for failures itself, and for which of them are #N/A."""
    takes_keywords: bool = False


_TABLE = Table(Rule, __name__, _MODULES)
rule, rule_for = _TABLE.declare, _TABLE.find


def has_rule(function: Function) -> bool:
    """One without parameters is a constant."""
    return rule_for(function) is not None or not function.parameters
