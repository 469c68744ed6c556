"""The hash of a policy. Records keep it, so what goes into it must stay the same from release to release."""

import hashlib
from collections.abc import Iterator, Sequence

from exprlang._api.environment import Environment
from exprlang._schema.returns import wanted_type
from exprlang._sets.fields import FieldSet
from exprlang._sets.flows.steps import Step, labelled
from exprlang._sets.rules import RuleSet


def version_of(steps: Sequence[Step], names: Sequence[str | None]) -> str:
    digest = hashlib.sha256()
    constants: dict[int, str] = {}  # Steps share theirs, and they may be large.
    for step, name in zip(steps, names, strict=True):
        for part in (name, *_policy(step), *_setting(step, step._evaluator._env, constants)):
            digest.update(ascii(part).encode() + b"\n")
    return digest.hexdigest()


def _policy(step: Step) -> Iterator[object]:
    if isinstance(step, FieldSet):
        yield "fields", [(name, each.source) for name, each in step._formulas.items()]
        yield sorted((name, _wanted(step, name)) for name in step._returns)
    elif isinstance(step, RuleSet):
        yield "rules", [(rule.name, rule.when, dict(rule.then)) for rule in step.rules]
    else:
        table = step._definition
        yield "table", table.name, table.inputs, table.outputs, table.policy, table.priorities, table.defaults
        yield from ((table.name_of(place), row) for place, row in enumerate(table.rows))


def _wanted(step: FieldSet, name: str) -> object:
    wanted = wanted_type(step._returns[name], decimal=step._evaluator._env._decimal)
    return str(wanted), sorted(map(ascii, (wanted and wanted.choices) or ()))


def _setting(step: Step, env: Environment, constants: dict[int, str]) -> Iterator[object]:
    """A host's function counts only by its name, in the formulas that call it."""
    yield env._syntax, env._missing, env._decimal, env._dots, env._timezone
    reads = {name for _, formula in labelled(step) for name in formula._reads}
    yield sorted(reads & env._schema.optional) if env._schema else []
    yield sorted(env._formulas.given.items()) if env._formulas else []
    for name, held in sorted(env._constants.items()):
        if id(held) not in constants:
            constants[id(held)] = hashlib.sha256(ascii(held.value).encode()).hexdigest()
        yield name, constants[id(held)]
