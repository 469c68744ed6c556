"""SUMIF and its family over constants. They always give the same for a criterion, so generated code remembers that."""

import ast
from collections.abc import Hashable, Sequence
from datetime import date
from typing import Any

from exprlang._backends.codegen.builder import SCALARS, Operand
from exprlang._backends.codegen.forms import Site, form, require
from exprlang._backends.codegen.forms.constants import constant_of
from exprlang._backends.codegen.pricing import Price
from exprlang._core.budget import Budget
from exprlang._core.function import Function, Variant
from exprlang._core.values import ABSENT
from exprlang._library.shared import Shared, shared

_LONGEST_CRITERION = 256
_ANSWERS_A_CELL, _FEWEST_ANSWERS = 2, 256

_Answer = tuple[Any, int, int]
"""A value, with the steps and the memory that it costs, remembered or not."""


class _Memory:
    """The answers of all calls over one constant. They are forgotten together when there are too many for its size."""

    def __init__(self, table: Shared) -> None:
        self._most = _FEWEST_ANSWERS + _ANSWERS_A_CELL * len(table.value)
        self._room = self._most
        self._in_use: dict[int, dict[Hashable, _Answer]] = {}

    def learn(
        self, answers: dict[Hashable, _Answer], key: Hashable, function: Function, budget: Budget, values: Sequence[Any]
    ) -> _Answer:
        # What this evaluation has paid for already, another would still have to.
        steps, memory, paid, budget.memo = budget.steps, budget.memory, budget.memo, {}
        value = function.call(budget, values)
        answer, budget.memo = (value, steps - budget.steps, memory - budget.memory), paid
        if type(value) in SCALARS:
            if self._room <= 0:
                full, self._in_use, self._room = self._in_use, {}, self._most
                for each in list(full.values()):
                    each.clear()
            self._room -= 1
            self._in_use[id(answers)], answers[key] = answers, answer
        return answer


@form("sheet", "COUNTIF COUNTIFS MINIFS MAXIFS")
@form("sheet", "SUMIF SUMIFS AVERAGEIF AVERAGEIFS", Variant.USUAL, Variant.DECIMAL)
def _remembered(site: Site) -> Operand:
    builder = site.builder
    table = constant_of(site.operands[0])
    require(all(each.kinds <= SCALARS or shared(each.constant) for each in site.operands))
    operands = [builder.spill(builder.bounded(each)) for each in site.operands]
    keys = [_key(site, each) for each in operands if each.constant is ABSENT]
    answers: dict[Hashable, _Answer] = {}
    value, steps, memory, key = (builder.code.temporary() for _ in range(4))
    builder.code.emit(
        "value, steps, memory = recall(key := criteria) or learn(answers, key, function, budget, values)",
        value=value,
        steps=steps,
        memory=memory,
        key=key,
        recall=answers.get,
        criteria=keys[0] if len(keys) == 1 else ast.Tuple(keys, ast.Load()),
        learn=table.note(_Memory).learn,
        answers=answers,
        function=site.function,
        budget=builder.budget(),
        values=ast.Tuple([each.code for each in operands], ast.Load()),
    )
    builder.spend_each(steps, Price(steps=1))
    builder.spend_each(memory, Price(memory=1))
    return site.observed(value)


def _key(site: Site, criterion: Operand) -> ast.expr:
    """Its hash is salted, and it tells 1 from 1.0 and True."""
    require(max(map(criterion.size, criterion.kinds)) <= _LONGEST_CRITERION)
    return criterion.code if criterion.kinds <= {str, date} else site.call(repr, criterion)
