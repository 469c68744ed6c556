"""Checks the fields of a set together, each with the types of those that it uses."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from exprlang._analysis.diagnostics import Analysis, Diagnostic
from exprlang._api.environment import Evaluator
from exprlang._core.errors import InvalidFormula
from exprlang._core.errors.quoting import shorten
from exprlang._core.types import ANY, Type
from exprlang._schema.returns import wanted_type
from exprlang._sets.dependencies import Dependencies, Reads

_LONGEST_PATH_SHOWN = 100


def evaluators_for(sources: Mapping[str, str], evaluator: Evaluator) -> dict[str, Evaluator]:
    """For each field, one that also declares the others."""
    for name in filter(evaluator._env._constants.__contains__, sources):
        raise ValueError(f"`{shorten(name)}` is both a computed field and a constant: rename one of them")
    schema = evaluator._env._schema
    if schema is None:
        return dict.fromkeys(sources, evaluator)
    # To the other fields, a name that is both declared and computed no longer has its declared type.
    seen_by_all = schema.retyped(dict.fromkeys(sources, Any))
    shared = evaluator._replace(fields=seen_by_all)
    return {
        name: evaluator._replace(fields=seen_by_all.with_type(name, schema.types[name]))
        if name in schema.names
        else shared
        for name in sources
    }


def analyse_fields(sources: Mapping[str, str], evaluator: Evaluator, returns: Mapping[str, Any]) -> dict[str, Analysis]:
    evaluators = evaluators_for(sources, evaluator)
    analyses = {
        name: evaluators[name]._analyse(source, returns.get(name), known={}, strict=True)
        for name, source in sources.items()
    }
    dependencies = Dependencies({name: Reads(each.fields, each.fields) for name, each in analyses.items()})
    guessed = {name for name, source in sources.items() if analyses[name].tier and evaluator._env._is_sheet(source)}
    types: dict[str, Type] = {}
    for name in dependencies.order:
        needs = dependencies.direct_needs(name)
        if not guessed.isdisjoint(needs):
            guessed.add(name)
        if known := {each: types[each] for each in needs if types[each] != ANY}:
            is_strict = name not in guessed
            analyses[name] = evaluators[name]._analyse(sources[name], returns.get(name), known=known, strict=is_strict)
        # A type that is required is enforced on every row, so it is no guess.
        if wanted := wanted_type(returns.get(name), decimal=evaluator._env._decimal):
            guessed.discard(name)
        types[name] = wanted or (analyses[name]._type if analyses[name].ok else ANY)
    for name, needed, error in mistakes_between(dependencies, evaluator):
        source, analysis = sources[name], analyses[name]
        located = Diagnostic._of(error._at(source, *analysis._places[needed]), source)
        analyses[name] = replace(analysis, diagnostics=(located, *analysis.diagnostics))
    return analyses


def mistakes_between(dependencies: Dependencies, evaluator: Evaluator) -> Iterator[tuple[str, str, InvalidFormula]]:
    """Each with the field that it is in, and the name there to point at."""
    for path in dependencies.cycles:
        for place, name in enumerate(path):
            yield name, path[(place + 1) % len(path)], cycle_error(path, place)
    schema = evaluator._env._schema
    for name in dependencies.order:
        if schema and name in dependencies.inputs and name not in schema.names:
            message = f"its own name means an input, but there is no input `{shorten(name)}`"
            yield name, name, InvalidFormula(message, code="unknown-field", hint="compute it from other fields")


def cycle_error(path: list[str], first: int) -> InvalidFormula:
    def steps(start: int, stop: int) -> list[str]:
        return [shorten(path[(first + step) % len(path)]) for step in range(start, stop)]

    length, half = len(path) + 1, _LONGEST_PATH_SHOWN // 2
    if length <= _LONGEST_PATH_SHOWN:
        shown = steps(0, length)
    else:
        shown = [*steps(0, half), f"({length - 2 * half:,} more)", *steps(length - half, length)]
    hint = "compute one of these fields without the next; to read an input of that name, rename the field"
    return InvalidFormula(f"it needs its own result: {' → '.join(shown)}", code="cycle", hint=hint)
