"""A decision table as it was given, checked for its shape, and before any cell is read."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence, Sized
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

from exprlang._core.errors import LimitExceeded
from exprlang._core.errors.quoting import did_you_mean, shorten

MOST_ROWS = 250_000
MOST_CELLS = 5_000_000


class Policy(NamedTuple):
    is_ranking: bool = False
    """It needs priorities."""
    is_listing: bool = False
    """It gives a match for each row."""
    is_totalling: bool = False
    """It makes one value of those of several rows."""
    expects_a_match: bool = True


POLICIES = {
    "first": Policy(),
    "unique": Policy(),
    "any": Policy(),
    "priority": Policy(is_ranking=True),
    "all": Policy(is_listing=True, expects_a_match=False),
    "output order": Policy(is_ranking=True, is_listing=True, expects_a_match=False),
    "sum": Policy(is_totalling=True, expects_a_match=False),
    "min": Policy(is_totalling=True),
    "max": Policy(is_totalling=True),
    "count": Policy(expects_a_match=False),
}
_SYNONYMS = {"collect": "all", "rule order": "all", "u": "unique", "a": "any", "p": "priority", "f": "first"}


@dataclass(frozen=True, slots=True)
class Definition:
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    rows: tuple[tuple[Any, ...], ...]
    policy: str
    priorities: Mapping[str, Sequence[Any]]
    defaults: Mapping[str, Any] | None
    names: tuple[str | None, ...] | None
    name: str | None
    numbers: Sequence[int]
    """What messages call each row. In a file, that is its number in the spreadsheet."""

    @property
    def traits(self) -> Policy:
        return POLICIES[self.policy]

    def name_of(self, row: int) -> str:
        return (self.names and self.names[row]) or f"row {self.numbers[row]}"

    def label_of(self, row: int) -> str:
        name = self.names and self.names[row]
        return f"row {self.numbers[row]}" + (f" (`{shorten(name)}`)" if name else "")

    def place(self, row: int | None = None, column: int | None = None) -> str:
        """Columns count the inputs, and then the outputs."""
        parts = [f"table `{shorten(self.name)}`"] if self.name else []
        if row is not None:
            parts.append(self.label_of(row))
        if column is not None:
            parts.append(f"column `{shorten((*self.inputs, *self.outputs)[column])}`")
        return ", ".join(parts) or "the decision table"


def define(
    *,
    inputs: Iterable[str],
    outputs: Iterable[str],
    rows: Iterable[Iterable[Any]],
    policy: str = "first",
    priorities: Mapping[str, Iterable[Any]] | None = None,
    defaults: Mapping[str, Any] | None = None,
    names: Iterable[str | None] | None = None,
    name: str | None = None,
    numbers: Sequence[int] | None = None,
) -> Definition:
    inputs, outputs = _headings(inputs, "inputs", '["age"]'), _headings(outputs, "outputs", '["discount"]')
    if not outputs:
        raise ValueError("a table needs at least one output")
    if len(set(outputs)) < len(outputs):
        twice = Counter(outputs).most_common(1)[0][0]
        raise ValueError(f"two outputs are named `{shorten(twice)}`; give each its own name")
    if name is not None and not isinstance(name, str):
        raise TypeError(f"name must be text, not {name!r}")
    ranks = {
        output: tuple(_listed(values, f"the priorities of `{shorten(output)}`", '["high", "low"]'))
        for output, values in _by_output(priorities, "priorities", outputs).items()
    }
    if POLICIES[_checked_policy(policy)].is_ranking and not ranks:
        raise ValueError(f'the policy "{policy}" needs priorities: for an output, its values from the highest down')
    taken = _rows(rows, len(inputs), len(outputs))
    given = None if names is None else tuple(islice(_listed(names, "names", '["senior", "other"]'), len(taken) + 1))
    if given is not None and (len(given) != len(taken) or not all(isinstance(each, str | None) for each in given)):
        raise ValueError(f"names must have one text for each of the {len(taken):,} rows")
    values = _by_output(defaults, "defaults", outputs) or None
    return Definition(inputs, outputs, taken, policy, ranks, values, given, name, numbers or range(1, len(taken) + 1))


def most_rows(width: int) -> int:
    return min(MOST_ROWS, MOST_CELLS // width)


def too_large() -> LimitExceeded:
    message = f"a decision table has at most {MOST_ROWS:,} rows and {MOST_CELLS:,} cells"
    return LimitExceeded(message, code="limit-table-size", hint="split it, or look values up in a constant")


def _listed(given: Iterable[Any], what: str, example: str) -> Iterable[Any]:
    if isinstance(given, str | bytes | Mapping) or not isinstance(given, Iterable):
        raise TypeError(f"{what} must be a list, such as {example}, not {shorten(repr(given))}")
    return given


def _headings(given: Iterable[str], what: str, example: str) -> tuple[str, ...]:
    headings = tuple(_listed(given, what, example))
    for each in headings:
        if not isinstance(each, str):
            raise TypeError(f"{what} must be texts, such as {example}, not {shorten(repr(each))}")
        if not each.strip():
            raise ValueError(f"one of the {what} is empty")
    return headings


def _by_output(given: Mapping[str, Any] | None, what: str, outputs: Sequence[str]) -> dict[str, Any]:
    """In the order of the outputs."""
    if not isinstance(given, Mapping | None):
        raise TypeError(f"{what} must map names of outputs to values, not be {shorten(repr(given))}")
    known = set(outputs)
    for name in given or ():
        if name not in known:
            hint = did_you_mean(str(name), outputs) or f"the outputs are {shorten(', '.join(outputs))}"
            raise ValueError(f"{what} names `{shorten(str(name))}`, which is no output; {hint}")
    return {name: given[name] for name in outputs if given and name in given}


def _checked_policy(policy: object) -> str:
    if not isinstance(policy, str) or policy not in POLICIES:
        meant = _SYNONYMS.get(str(policy).lower())
        hint = f"write `{meant}`" if meant else did_you_mean(str(policy), POLICIES)
        raise ValueError(f"there is no policy {shorten(repr(policy))}; {hint or 'choose from ' + ', '.join(POLICIES)}")
    return policy


def _rows(given: Iterable[Iterable[Any]], inputs: int, outputs: int) -> tuple[tuple[Any, ...], ...]:
    example, most = '[">= 65", 0.2]', most_rows(inputs + outputs)
    if isinstance(_listed(given, "rows", f"[{example}]"), Sized) and len(given) > most:  # type: ignore[arg-type]
        raise too_large()
    rows: list[tuple[Any, ...]] = []
    for number, row in enumerate(given, 1):
        if number > most:
            raise too_large()
        rows.append(cells := tuple(row if type(row) is list else _listed(row, f"row {number}", example)))
        if len(cells) != inputs + outputs:
            raise ValueError(
                f"row {number} has {len(cells)} cells, but needs {inputs + outputs}: {inputs} for the inputs, "
                f"then {outputs} for the outputs"
            )
    return tuple(rows)
