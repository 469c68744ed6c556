"""What all sets do with their formulas: compile them by name, give them rows, and share one reading of the clock."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from sys import getsizeof
from typing import Any

from exprlang._api.environment import Environment, Evaluator
from exprlang._api.formula import Formula
from exprlang._core.errors import FormulaError
from exprlang._core.errors.quoting import did_you_mean, shorten
from exprlang._core.rows import Row, require_row
from exprlang._schema.returns import wanted_type

Scope = dict[str, Any]
"""A set's own copy of a row, to which it adds what it computes."""

BATCH_ROWS = 10_000  # One job of a sandbox.
BATCH_BYTES = 16 * 1024 * 1024


def evaluator_or_default(evaluator: Evaluator | None) -> Evaluator:
    if evaluator is None:
        return Environment()
    if not isinstance(getattr(evaluator, "_env", None), Environment):
        raise TypeError(f"evaluator must be an exprlang.Environment or an escalate.Engine, not {evaluator!r}")
    return evaluator


def named_sources(sources: Mapping[str, str], what: str) -> dict[str, str]:
    if not isinstance(sources, Mapping):
        raise TypeError(f'{what} must map names to formulas, as in {{"net": "price * qty"}}')
    for name, source in sources.items():
        if not isinstance(name, str):
            raise TypeError(f"a name in {what} must be text, not {name!r}")
        if not name.strip():
            raise ValueError(f"a name in {what} is empty")
        if not isinstance(source, str):
            example = f"; write {repr(source)!r}" if isinstance(source, int | float) else ""
            raise TypeError(f"the formula of `{shorten(name)}` must be text, not {type(source).__name__}{example}")
    return dict(sources)


def result_types(returns: Mapping[str, Any] | None, names: Collection[str]) -> dict[str, Any]:
    if returns is None:
        return {}
    if not isinstance(returns, Mapping):
        raise TypeError(f'returns must map names of fields to types, as in {{"net": float}}, not be {returns!r}')
    for name, annotation in returns.items():
        if name not in names:
            hint = did_you_mean(str(name), map(str, names)) or "give it a formula, or leave it out"
            raise ValueError(f"returns names `{shorten(str(name))}`, which is no computed field; {hint}")
        try:
            wanted_type(annotation, decimal=False)
        except TypeError as error:
            raise TypeError(f"{field_label(name)}: {error}") from None
    return dict(returns)


def field_label(name: str) -> str:
    return f"field `{shorten(name)}`"


def compile_member(evaluator: Evaluator, source: str, label: str, returns: Any = None) -> Formula:
    try:
        return evaluator.compile(source, returns=returns)
    except FormulaError as error:
        raise error._within(label) from None


def clock_reading(evaluator: Evaluator, formulas: Iterable[Formula]) -> datetime | None:
    return evaluator._env._now() if any(formula._is_clocked for formula in formulas) else None


def outcome(formula: Formula, row: Row, now: datetime | None) -> Any:
    """The value, or the error."""
    if formula._is_clocked:
        return next(formula._outcomes((row,), now))
    try:
        return formula.evaluate(row)
    except FormulaError as error:
        return error._detached()


def failures_among(outcomes: Sequence[Any]) -> list[int]:
    if not any(issubclass(kind, FormulaError) for kind in set(map(type, outcomes))):
        return []
    return [place for place, each in enumerate(outcomes) if isinstance(each, FormulaError)]


def scope_of(row: Row, names: Collection[str]) -> Scope:
    """Other fields are left out, unless one of these is missing: its error looks among them for a suggestion."""
    require_row(row)
    scope = {name: row[name] for name in names if name in row}
    return scope if len(scope) == len(names) else dict.fromkeys(row) | scope


def batches(rows: Iterable[Row], names: Collection[str]) -> Iterator[list[Scope]]:
    batch: list[Scope] = []
    size = 0
    try:
        for row in rows:
            batch.append(scope := scope_of(row, names))
            size += getsizeof(scope) + sum([getsizeof(scope.get(name)) for name in names])
            if len(batch) == BATCH_ROWS or size >= BATCH_BYTES:
                yield batch
                batch, size = [], 0
    except Exception:
        yield batch  # As for one formula, the rows before a fault in their source still give results.
        raise
    yield batch
