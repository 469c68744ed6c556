"""Refuses SUM and its like over a column with no number in it, where a spreadsheet would give 0."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any, TypeVar

from escalate._tables.definitions import BadFormula, Source
from escalate._tables.errors import quoted
from escalate._tables.reading import Block
from exprlang import EvaluationError, Formula
from exprlang._bridge.analysis import aggregated_by
from exprlang._bridge.values import Failed

if TYPE_CHECKING:
    from escalate._tables.columnar.computing import Columns

_Rows = TypeVar("_Rows", bound="Block | Columns")


def require_numbers(blocks: Iterable[_Rows], formulas: Iterable[tuple[Source, Formula]]) -> Iterator[_Rows]:
    """Passes the blocks on, and raises after the last."""
    doubtful = {name: source for source, formula in formulas for name in aggregated_by(source, formula)}
    examples: dict[str, tuple[int, Any]] = {}
    for block in blocks:
        for name in list(doubtful):
            rows = zip(block.numbers, block.values, strict=True) if isinstance(block, Block) else block.each([name])
            for number, row in rows:
                if type(value := row.get(name)) in (str, bool) and value != "":
                    examples.setdefault(name, (number, value))
                elif value is not None and value != "" and type(value) is not Failed:
                    del doubtful[name]
                    break
        yield block
    for name, source in doubtful.items():
        if name in examples:
            raise BadFormula(source.place, _error(name, *examples[name]))


def _error(name: str, row: int, value: str | bool) -> EvaluationError:
    if isinstance(value, bool):
        holds, hint = "true and false", "count them with COUNTIF(x, TRUE), or make numbers of them: x*1"
    else:
        holds, hint = "text", "make numbers of the cells first, in a --derive with VALUE, or count them with COUNTA"
    message = (
        f"{quoted(name)} holds no number to calculate with, only {holds}, such as {quoted(str(value))} in row {row}"
    )
    return EvaluationError(message, code="type-mismatch", hint=hint)
