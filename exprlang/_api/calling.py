"""Named formulas as functions, for a submission to call."""

import pkgutil
from collections.abc import Callable
from datetime import datetime
from functools import cache
from importlib import import_module
from typing import Any

from exprlang._analysis.names import signature_of
from exprlang._api.environment import Environment
from exprlang._api.named import NamedFormulas
from exprlang._core.errors import FormulaError
from exprlang._core.signatures import require_arguments

_PACKAGES = ("_analysis", "_backends.codegen", "_library", "_schema", "_syntax", "_triage")


def preload() -> None:
    """Load all that a named formula may need, for a process that is about to lose its files."""
    for package in (import_module(f"exprlang.{name}") for name in _PACKAGES):
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            import_module(module.name)
    for source in "=x", "x.title()":  # Between them they need every parser's tables.
        Environment()._prepare(source)


def as_functions(env: Environment, now: datetime) -> dict[str, Callable[..., Any]]:
    """Their errors have no span, since only the caller knows where the call is."""
    formulas = env._formulas
    return {name: _as_function(env, formulas, name, now) for name in formulas.definitions} if formulas else {}


def _as_function(env: Environment, formulas: NamedFormulas, name: str, now: datetime) -> Callable[..., Any]:
    parameters = formulas.definitions[name].parameters
    # Not the parameters' own names, which may be those of constants.
    fields = [f"argument {place}." for place in range(len(parameters))]
    compiled = cache(lambda: env.compile(f"{name}({', '.join(f'field({each!r})' for each in fields)})"))

    def call(*values: Any, **named: Any) -> Any:
        if (named or len(values) != len(parameters)) and (signature := signature_of(formulas.signatures[name])):
            require_arguments(name, signature, len(values), tuple(named))
            values = (*values, *(named[each] for each in parameters[len(values) :]))
        try:
            (outcome,) = compiled()._outcomes([dict(zip(fields, values, strict=True))], now)
        except FormulaError as error:
            outcome = error
        if isinstance(outcome, FormulaError):
            raise type(outcome)(outcome.message, code=outcome.code, hint=outcome.hint)
        return outcome

    call.__name__ = call.__qualname__ = name
    return call
