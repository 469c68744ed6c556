"""Reads an environment's named formulas. Each mistake in them shows when the environment is made."""

import graphlib
import inspect
import keyword
import re
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, replace
from itertools import chain
from types import MappingProxyType
from typing import Any

from exprlang._analysis.context import Context
from exprlang._analysis.findings import Findings
from exprlang._analysis.inlining import Definition
from exprlang._analysis.names import check_names
from exprlang._core.errors import FormulaError, InvalidFormula
from exprlang._core.errors.exceptions import from_exception
from exprlang._core.errors.quoting import did_you_mean, shorten
from exprlang._core.limits import Limits
from exprlang._core.tree import Field, HostCall, walk
from exprlang._pipeline import parse, require_text
from exprlang._schema.fields import schema_of
from exprlang._syntax.submission import Submission

_HEADING = re.compile(r"([^()]*)\(([^()]*)\)\s*")
_LONGEST_DOC = 200


@dataclass(frozen=True, slots=True)
class NamedFormulas:
    given: Mapping[str, str]
    options: Hashable
    """All that their trees depend on."""
    definitions: Mapping[str, Definition]
    signatures: Mapping[str, Callable[..., Any]]
    """To the parsers and to completion, they look like the host's functions."""


def read_formulas(
    given: object, options: Hashable, context_for: Callable[[str], Context], limits: Limits
) -> NamedFormulas:
    if isinstance(given, NamedFormulas):
        if given.options == options:
            return given
        given = given.given
    if not isinstance(given, Mapping):
        raise TypeError(f"formulas must be a mapping, as in {{'double(x)': 'x * 2'}}, not {type(given).__name__}")
    hosted = context_for("").functions
    written: dict[str, tuple[tuple[str, ...], str]] = {}
    for heading, source in given.items():
        name, parameters = _read_heading(heading)
        if name in written or name in hosted:
            other = "a host function" if name in hosted else "another formula"
            raise ValueError(f"the formula `{shorten(name)}` has the name of {other}: rename one of them")
        if name == "field":
            raise ValueError("a formula cannot be named `field`, which is how others read a field")
        if not isinstance(source, str):
            raise TypeError(f"formulas[{heading!r}] must be text, not {type(source).__name__}")
        written[name] = parameters, require_text(source)
    signatures = {name: _signature(*each) for name, each in written.items()}
    functions = {**hosted, **signatures}
    definitions = {}
    for name, (parameters, source) in written.items():
        context = replace(context_for(source), functions=functions, schema=schema_of(parameters), strict=False)
        try:
            definitions[name] = _defined(name, parameters, context, limits)
        except (FormulaError, RecursionError) as problem:
            raise _within(name, from_exception(problem)) from None
    _refuse_cycles(definitions)
    return NamedFormulas(MappingProxyType(dict(given)), options, definitions, signatures)


def _read_heading(heading: object) -> tuple[str, tuple[str, ...]]:
    if not isinstance(heading, str):
        raise TypeError(f"the keys of formulas must be text, not {heading!r}")
    if not (found := _HEADING.fullmatch(heading)):
        example = f"{shorten(heading)}()" if heading.isidentifier() else "gross(net, rate)"
        raise ValueError(f"the formula {shorten(heading)!r} needs a name and its parameters, as in {example!r}")
    name, *parameters = map(str.strip, [found[1], *(found[2].split(",") if found[2].strip() else ())])
    for each in (name, *parameters):
        if not each.isidentifier() or keyword.iskeyword(each) or each.startswith("__"):
            raise ValueError(f"{shorten(each)!r} in {shorten(heading)!r} must be a plain name, such as unit_price")
    if len(set(parameters)) < len(parameters):
        raise ValueError(f"the formula {shorten(heading)!r} names a parameter twice")
    return name, tuple(parameters)


def _signature(parameters: tuple[str, ...], source: str) -> Callable[..., Any]:
    def written_out() -> None:
        """Never called: its calls are replaced by its text."""

    declared = [inspect.Parameter(each, inspect.Parameter.POSITIONAL_OR_KEYWORD) for each in parameters]
    vars(written_out)["__signature__"] = inspect.Signature(declared)
    del written_out.__annotations__["return"]
    text = " ".join(source.split())
    written_out.__doc__ = text[:_LONGEST_DOC] + "…" * (len(text) > _LONGEST_DOC)
    return written_out


def _defined(name: str, parameters: tuple[str, ...], context: Context, limits: Limits) -> Definition:
    source, root = context.source, parse(context, limits)
    if isinstance(root, Submission):
        hint = f"write `{root.rewrite}`" if root.rewrite else "write that part in the formula that calls this one"
        message = f"{root.construct} needs the sandbox, and a named formula must be in the language"
        raise InvalidFormula(message, code="not-allowed", hint=hint)._at(source, *root.stretch)
    nodes = list(walk(root))
    reads = [node for node in nodes if isinstance(node, Field) and node.name not in parameters]
    for read in reads:
        if read.name not in context.constants:
            meant = did_you_mean(read.name, chain(parameters, context.constants))
            hint = meant or "a named formula does not see the row, so make it a parameter"
            message = f"`{shorten(read.name)}` is neither a parameter nor a constant"
            raise InvalidFormula(message, code="unknown-field", hint=hint)._at(source, read.start, read.end)
    check_names(nodes, context, findings := Findings(context))
    for mistake in findings.in_order():
        raise mistake._as_error()
    return Definition(
        name,
        parameters,
        source,
        context.syntax,
        root,
        size=max(len(source), len(nodes)),
        constants=frozenset(read.name for read in reads),
        calls=frozenset(node.name for node in nodes if isinstance(node, HostCall)),
    )


def _refuse_cycles(definitions: Mapping[str, Definition]) -> None:
    try:
        graphlib.TopologicalSorter({name: sorted(each.calls) for name, each in definitions.items()}).prepare()
    except graphlib.CycleError as found:
        cycle = found.args[1][::-1]
        first = definitions[cycle[0]]
        call = next(node for node in walk(first.root) if isinstance(node, HostCall) and node.name == cycle[1])
        message = f"it calls itself: {shorten(' → '.join(cycle))}"
        error = InvalidFormula(message, code="cycle", hint="to repeat a step, use a comprehension or REDUCE")
        raise _within(first.name, error._at(first.source, call.start, call.end)) from None


def _within(name: str, error: FormulaError) -> FormulaError:
    return error._within(f"formula `{shorten(name)}`")
