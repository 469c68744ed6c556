"""One call over columns: by its rule where that fits, and else by the function itself, once for each distinct value."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from exprlang._backends.columns.conversion import from_cells
from exprlang._backends.columns.distinct import combinations, distinct_values
from exprlang._backends.columns.masks import Mask, both, count, either, is_empty
from exprlang._backends.columns.parts import Column, Joined, Part, constant, failure, merged, placed, restricted
from exprlang._backends.columns.rules import LONGEST_TEXT, ByValue, Rule, Site, Unfit, require, rule_for
from exprlang._backends.table import takes
from exprlang._core.budget import Budget
from exprlang._core.errors import EvaluationError
from exprlang._core.errors.exceptions import from_exception
from exprlang._core.errors.faults import Fault, Unhandled
from exprlang._core.function import Function
from exprlang._core.limits import Limits
from exprlang._core.tree import Located
from exprlang._core.values import TYPE_NAMES

# More than any function with a rule charges for a call, for an argument, and for each byte of its text.
_CALL_STEPS, _ARGUMENT_STEPS, _BYTE_STEPS = 64, 32, 2
_ARGUMENT_MEMORY, _BYTE_MEMORY = 4096, 128
_MOST_MEMORY_KEPT, _LONGEST_KEPT = 2048, 512  # There may be a result for every row.
_ROWS_A_VALUE, _ROWS_A_DECLARED_VALUE, _FEW_VALUES = 8, 3, 64


@dataclass(slots=True)
class Tab:
    """The most that any one row may have spent, and what kept rows from the rules."""

    limits: Limits
    steps: int = 0
    memory: int = 0
    obstacles: dict[Hashable, tuple[Located, str]] = field(default_factory=dict)

    def note(self, place: Located, problem: str) -> None:
        self.obstacles.setdefault((place.start, place.end), (place, problem))

    @property
    def is_within_limits(self) -> bool:
        return self.steps <= self.limits.steps and self.memory <= self.limits.memory_bytes


def call(site: Site, arguments: Sequence[Column], where: Mask, place: Located, tab: Tab) -> list[Part]:
    """The arguments have no failures, and the result is not merged."""
    if all(len(each) == 1 and each[0].is_constant for each in arguments):
        return list(_by_value(site, arguments, where, tab, is_declared=True))
    rule = rule_for(site.function)
    if rule is None or (site.keywords and not rule.takes_keywords):
        tab.note(place, f"`{site.function.name}` has no rule for columns")
        return list(_by_value(site, arguments, where, tab, is_declared=False))
    arguments, texts = rule.simplify(site, arguments) if rule.simplify else arguments, 0
    if not rule.is_light:
        arguments = [restricted((_short(part, site.rows) for part in each), None) for each in arguments]
        texts = sum(max((min(p.longest, LONGEST_TEXT) for p in each if p.kind is str), default=0) for each in arguments)
    found: list[Part] = []
    left: dict[bool, list[Mask]] = {True: [], False: []}

    def leave(problem: Unfit, mask: Mask, parts: Sequence[Part]) -> None:
        is_declared = type(problem) is ByValue or all(part.is_constant for part in parts)
        left[is_declared].append(mask)
        if not is_declared:
            kinds = " and ".join(dict.fromkeys(TYPE_NAMES.get(part.kind, "other values") for part in parts))
            tab.note(place, f"`{site.function.name}` has no rule for columns of {kinds} like these")

    read: list[Column] = []
    for at, argument in enumerate(arguments):
        parts: list[Part] = []
        for part in argument:
            try:
                parts += _read(rule, at, part)
            except Unfit as problem:
                leave(problem, part.where, [part])
        read.append(merged(parts, site.rows) if rule.reads else parts)
    for mask, chosen in combinations(read, where):
        try:
            found += restricted(_apply(site, rule, chosen), mask)
        except Unfit as problem:
            leave(problem, mask, chosen)
    texts += max((part.longest for part in found if part.kind is str and type(part.vector) is Joined), default=0)
    tab.steps += _CALL_STEPS + _ARGUMENT_STEPS * len(arguments) + _BYTE_STEPS * texts
    tab.memory += _ARGUMENT_MEMORY * len(arguments) + _BYTE_MEMORY * texts
    if masks := left[True] + left[False]:
        found += _by_value(site, arguments, either(masks, site.rows), tab, is_declared=not left[False])
    return found


def _short(part: Part, rows: int) -> Part:
    if part.kind is not str or part.longest <= LONGEST_TEXT:
        return part
    return part.only(part.series(rows).str.len_bytes() <= LONGEST_TEXT)


def _read(rule: Rule, place: int, part: Part) -> list[Part]:
    if not rule.reads or part.kind is Fault:
        return [part]
    return restricted(rule.reads[min(place, len(rule.reads) - 1)](part), part.where)


def _apply(site: Site, rule: Rule, parts: Sequence[Part]) -> Sequence[Part]:
    if not rule.takes_faults and (faults := [part for part in parts if part.kind is Fault]):
        require(all(part.kind is not object for part in parts))  # A list would give a list of faults.
        return [faults[0].at(None)]
    if site.function.library == "python" and not site.keywords and _is_refused(site.function, parts):
        return [failure("type-mismatch")]
    require(not all(part.is_constant for part in parts) and takes(rule.make, len(parts)))
    made = rule.make(site, *parts)
    return [made] if isinstance(made, Part) else list(made)


def _is_refused(function: Function, parts: Sequence[Part]) -> bool:
    """Whether a parameter's annotation rules an argument out."""
    declared = zip(map(function.parameter, range(len(parts))), parts, strict=True)
    is_refused = any(each and each.types and part.kind not in each.types for each, part in declared)
    return is_refused and all(part.kind is not object for part in parts)


def _by_value(site: Site, arguments: Sequence[Column], where: Mask, tab: Tab, *, is_declared: bool) -> Iterator[Part]:
    """Only where values repeat, as generated code takes less for a row than this for a value."""
    trial = _Trial(site, tab.limits)
    for mask, parts in combinations(arguments, where) if not site.function.lazy else ():
        if any(part.kind is dict for part in parts):
            continue
        if all(part.is_constant for part in parts):
            outcome = trial.outcome([part.value for part in parts], is_kept_once=True)
            yield from [constant(outcome, mask)] if outcome is not _UNSURE else []
            continue
        for part in parts:
            if part.vector and not part.is_finite:  # A list finds NaN by its identity, which a series loses.
                mask = both(mask, part.raw.is_not_nan())
        most = _FEW_VALUES + count(mask, site.rows) // (_ROWS_A_DECLARED_VALUE if is_declared else _ROWS_A_VALUE)
        if site.rows and not is_empty(mask) and (found := distinct_values(parts, mask, site.rows, most)):
            outcomes = list(map(trial.outcome, found[0]))
            results = from_cells(outcomes)
            if any(each is _UNSURE for each in outcomes):
                results = restricted(results, from_cells([each is not _UNSURE for each in outcomes])[0].raw)
            yield from placed(results, found[1], mask)
    tab.steps += trial.steps
    tab.memory += trial.memory


_UNSURE = object()


class _Trial:
    """Calls of one function, each as the interpreter would make it. It keeps the most that any has cost."""

    def __init__(self, site: Site, limits: Limits) -> None:
        self._site, self._limits = site, limits
        self.steps = self.memory = 0

    def outcome(self, values: Sequence[Any], *, is_kept_once: bool = False) -> Any:
        budget = Budget(self._limits)
        # One costly value must not send every row to the row evaluator.
        steps = budget.steps = budget.steps // 4
        memory = budget.memory = budget.memory // 4
        try:
            result = self._site.function.call(budget, values, self._site.keywords)
        except Unhandled as problem:
            result = problem.fault.as_error()
        except Exception as problem:
            if type(result := from_exception(problem)._detached()) is not EvaluationError:
                return _UNSURE
        used = memory - budget.memory
        if not is_kept_once and used > _MOST_MEMORY_KEPT and _is_large(result):
            return _UNSURE
        if type(result) is Fault:
            result.stretch = result.stretch or (0, 0)
        self.steps, self.memory = max(self.steps, steps - budget.steps), max(self.memory, used)
        return result


def _is_large(value: object) -> bool:
    return len(value) > _LONGEST_KEPT if type(value) is str else isinstance(value, list | tuple | dict)
