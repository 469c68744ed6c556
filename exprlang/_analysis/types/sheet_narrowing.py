"""What a spreadsheet test shows: in `IF(ISBLANK(Due), 0, Due+30)`, the second `Due` is not blank.

No guard is listed. A test that depends on only one value is run with a blank for it, and the branch that it then takes
is the only one in which the value can be blank. So `Due=""`, `ISNUMBER(Due)` and `LEN(Due)>0` all count.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from exprlang._analysis.types.narrowing import Identity, Narrowing
from exprlang._core.budget import Budget
from exprlang._core.function import Function
from exprlang._core.limits import Limits
from exprlang._core.tree import Call, Chain, Choice, Constant, Field, Inlined, Let, Node, Variable
from exprlang._library.sheet.boundary import follow
from exprlang._library.sheet.logic import not_, pick_branch

_MOST_STEPS = 100_000
"""For all the tests of one formula. Those that come after they are spent show nothing."""
_LIMITS = Limits(steps=500, memory_bytes=10_000)
"""For one call."""


class _OnBlank(NamedTuple):
    """What a node gives if any one of `names` is blank."""

    value: Any
    names: frozenset[Identity] | None
    """None if it always gives that."""


class SheetNarrowing(Narrowing):
    """A value is present for one truth of a test if, were it blank, the test would be the other truth or a fault.

    A test that is a list has every branch evaluated, so a list counts as neither truth.
    """

    def __init__(self) -> None:
        super().__init__()
        self._steps = _MOST_STEPS
        self._bound: dict[int, Node] = {}
        self._aliases: dict[int, Identity] = {}
        self._outcomes: dict[Node, _OnBlank | None] = {}

    def bind(self, variable: Variable, value: Node) -> None:
        self._aliases[variable.slot] = self.identity(value) or (variable.slot,)
        # Asked now, so that a long run of names, each made of the last, is never followed by recursion.
        self.present_if(value, True)
        self.present_if(value, False)
        self._on_blank(value)
        self._bound[variable.slot] = value

    def identity(self, node: Node) -> Identity | None:
        match node:
            case Field():
                return (node.name, Field) if node.otherwise else (node.name,)
            case Variable():
                return self._aliases.get(node.slot, (node.slot,))
            case Call(arguments=(holder, Constant(value=step))) if node.function is follow:
                return (origin[0], (origin[1:], step)) if (origin := self.identity(holder)) else None
            case Call() if node.function.implicit:
                return self.identity(node.arguments[0])
        return None

    def present_in(self, choice: Choice, option: int) -> set[Identity]:
        return self.present_if(choice.selector, option == 0) if choice.pick.function.usual is pick_branch else set()

    def _shown(self, test: Node, truth: bool) -> set[Identity]:
        match test:
            case Call(arguments=(inner,)) if test.function.usual.body is not_:
                return self.present_if(inner, not truth)
            case Call(arguments=(_, *_)) if test.function.stops_at is not None:
                shown = [self.present_if(each, truth) for each in test.arguments]
                return set.intersection(*shown) if truth is test.function.stops_at else set.union(*shown)
            case Let() if not (isinstance(test, Inlined) and test.faults):
                return self.present_if(test.body, truth)
            case Variable() if test.slot in self._bound:
                return self.present_if(self._bound[test.slot], truth) | self._tried(test, truth)
        return self._tried(test, truth)

    def _tried(self, test: Node, truth: bool) -> set[Identity]:
        if not (outcome := self._on_blank(test)) or not outcome.names:
            return set()
        is_otherwise = self._applied(pick_branch, [outcome, _OnBlank(2, None)])
        return set(outcome.names) if is_otherwise and is_otherwise.value is truth else set()

    def _on_blank(self, node: Node) -> _OnBlank | None:
        if node not in self._outcomes:
            self._outcomes[node] = self._outcome(node)
        return self._outcomes[node]

    def _outcome(self, node: Node) -> _OnBlank | None:
        match node:
            case Constant():
                return _OnBlank(node.value, None)
            case Variable() if node.slot in self._bound and (bound := self._on_blank(self._bound[node.slot])):
                return bound
            case Call() if node.function is not follow:
                return self._applied(node.function, list(map(self._on_blank, node.arguments)))
            case Chain():
                outcome = self._on_blank(node.first)
                for link in node.links:
                    outcome = outcome and self._applied(link.function, [outcome, self._on_blank(link.operand)])
                return outcome
        if (name := self.identity(node)) is None:
            return None
        # A path that starts at a blank gives a blank.
        holder = self.identity(node.arguments[0]) if isinstance(node, Call) else None
        return _OnBlank(None, frozenset(filter(None, (name, holder))))

    def _applied(self, function: Function, arguments: Sequence[_OnBlank | None]) -> _OnBlank | None:
        known = [each for each in arguments if each]
        depends = [each.names for each in known if each.names is not None]
        names = frozenset.intersection(*depends) if depends else None
        if len(known) < len(arguments) or names == frozenset() or self._steps < 0:
            return None
        budget = Budget(_LIMITS)
        try:
            return _OnBlank(function.call(budget, [each.value for each in known]), names)
        except Exception:  # The evaluation will report it, if it comes to that.
            return None
        finally:
            self._steps -= _LIMITS.steps - max(budget.steps, 0)
