"""The paths that a set reads, and which of its fields a change at a path reaches."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate

from exprlang._analysis.holdings import Path, is_position, outermost
from exprlang._api.formula import Formula
from exprlang._sets.dependencies import Dependencies, reads_of

__all__ = ["Path", "input_paths", "outermost", "readers_of"]


def input_paths(formulas: Mapping[str, Formula]) -> frozenset[Path]:
    """A computed field is a result itself, so all that it takes from the row is among its own paths."""
    found: list[Path] = []
    for name, formula in formulas.items():
        inputs = {each for each in reads_of(formula, formulas, name).possible if each == name or each not in formulas}
        found += (path for path in formula.paths if path[0] in inputs)
    return outermost(found)


def readers_of(
    changed: str | Sequence[str | int], formulas: Mapping[str, Formula], dependencies: Dependencies
) -> Iterator[str]:
    """The fields that directly read a name, or anything that holds a path or lies within it."""
    if isinstance(changed, str) and "." in changed and changed not in dependencies.inputs and changed not in formulas:
        changed = changed.split(".")  # No field is sure to have that name, so it may be a path as `{a.b}` writes it.
    if not isinstance(changed, tuple | list):
        yield from dependencies.readers_of(changed)  # type: ignore[arg-type]
        return
    if not changed or not isinstance(changed[0], str) or not all(isinstance(key, str | int) for key in changed):
        raise TypeError(f'a path must be a field and then its keys, such as ("Lines", "Net"), not {changed!r}')
    if len(changed) == 1:
        yield from dependencies.readers_of(changed[0])
        return
    keys = _spelt_out(changed)
    for start in {changed[0], *accumulate(keys, "{}.{}".format)}:
        for name in dependencies.readers_of(start):
            read = map(_spelt_out, formulas[name].paths)
            if any(path[: len(keys)] == keys[: len(path)] for path in read):
                yield name


def _spelt_out(path: Sequence[str | int]) -> Path:
    """`{a.b}` reads a key "a.b" as it does the path, and digits may be a position, so neither tells paths apart."""
    field, *keys = (part for key in path if isinstance(key, str) for part in key.split("."))
    return field, *(key for key in keys if not is_position(key))
