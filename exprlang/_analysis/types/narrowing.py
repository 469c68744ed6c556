"""What a test shows: in `x * 2 if x is not None else 0`, the first `x` is not None."""

from collections.abc import Hashable, Iterable
from typing import Any

from exprlang._analysis.types.probing import attempt, is_mismatch
from exprlang._core.function import Function
from exprlang._core.tree import Call, Chain, Choice, Comparison, Constant, Field, Logic, Node, Variable
from exprlang._library.python import methods
from exprlang._library.python.arithmetic import not_
from exprlang._library.python.builtins import all_, bool_
from exprlang._library.python.comparison import in_, not_in
from exprlang._library.python.containers import make_list, make_tuple, subscript
from exprlang._library.python.dots import Dot
from exprlang._library.python.lists import coalesce, get

Identity = tuple[Hashable, ...]
"""Names a value wherever it is written: a field or a variable, and the constant keys after it."""

HELD = object()
"""After the identity of a dict's value, it says only that the dict has the key. The value may still be None."""

MEMBERSHIPS = (in_, not_in)
_LONGEST_PATH = 8


def identity(node: Node, links: int | None = None) -> Identity | None:
    """Of a chain, `links` takes only so many."""
    match node:
        case Field():
            return (node.name,)
        case Variable():
            return (node.slot,)
        case Chain() if (links or len(node.links)) <= _LONGEST_PATH:
            steps = node.links[:links]
            if all(link.function.usual is subscript or isinstance(link.function, Dot) for link in steps):
                return _followed(node.first, [_key(link.operand) for link in steps])
        case Call() if node.function.implicit or node.function is methods.has_keys:
            return identity(node.arguments[0])
        case Call() if _gets(node, 2):
            return _got(node)
    return None


def _key(node: Node) -> str | int | None:
    return node.value if isinstance(node, Constant) and type(node.value) in (str, int) else None


def _followed(start: Node, keys: list[Any]) -> Identity | None:
    return (*origin, *keys) if None not in keys and (origin := identity(start)) else None


def _got(get: Call) -> Identity | None:
    path = _key(get.arguments[1])
    if not isinstance(path, str) or get.function.usual is methods.get:
        return _followed(get.arguments[0], [path])
    keys = path.split(".", _LONGEST_PATH)
    return _followed(get.arguments[0], [int(key) if len(key) < 10 and key.isdecimal() else key for key in keys])


def _gets(node: Call, count: int) -> bool:
    return _calls(node, get, count) or _calls(node, methods.get.body, count)


def _calls(node: Call, body: object, count: int) -> bool:
    return node.function.usual.body is body and len(node.arguments) == count and not node.keywords


class Narrowing:
    """Remembers its answers, as each test is asked about again for every `and` or `or` around it."""

    def __init__(self) -> None:
        self._known: dict[tuple[Node, bool], set[Identity]] = {}

    def identity(self, node: Node) -> Identity | None:
        return identity(node)

    def bind(self, variable: Variable, value: Node) -> None:
        """Hears of each name that a `Let` gives."""

    def present_in(self, choice: Choice, option: int) -> set[Identity]:
        """What cannot be None where this option is evaluated."""
        return set()

    def present_if(self, test: Node, truth: bool) -> set[Identity]:
        """What cannot be None where `test` had this truth."""
        if (test, truth) not in self._known:
            self._known[test, truth] = self._shown(test, truth)
        return self._known[test, truth]

    def _shown(self, test: Node, truth: bool) -> set[Identity]:
        match test:
            case Call() if test.function is not_:
                return self.present_if(test.arguments[0], not truth)
            case Call() if _calls(test, bool_, 1):
                return self.present_if(test.arguments[0], truth)
            case Call() if _calls(test, all_, 1) and truth:
                return set[Identity]().union(*(self.present_if(each, True) for each in _displayed(test.arguments[0])))
            case Logic():
                shown = [self.present_if(operand, truth) for operand in test.operands]
                return set.intersection(*shown) if truth is test.stop_at else set.union(*shown)
            case Comparison() if truth or len(test.links) == 1:
                lefts = [test.first, *(link.operand for link in test.links)]
                pairs = zip(lefts, test.links, strict=False)
                return {
                    name for left, link in pairs for name in _compared(left, link.function.usual, link.operand, truth)
                }
        name, blank = _subject(test)
        return _with_holders([name]) if bool(blank) is not truth else set()


def _compared(left: Node, function: Function, right: Node, truth: bool) -> set[Identity]:
    if function in MEMBERSHIPS and isinstance(left, Constant):
        if truth is (function is in_):
            keyed = _followed(right, [_key(left)])
            return _with_holders([identity(right)]) | ({(*keyed, HELD)} if keyed else set())
        return _with_holders(map(identity, _displayed(right))) if left.value is None else set()
    if not isinstance(left, Constant) and not isinstance(right, Constant):
        return set()
    name, blank = _subject(right if isinstance(left, Constant) else left)
    if name is None:
        return set()
    # The value is not None if a None would have given the test another outcome.
    outcome = attempt(function, [each.value if isinstance(each, Constant) else blank for each in (left, right)])
    return _with_holders([name]) if outcome is (not truth) or is_mismatch(outcome) else set()


def _subject(node: Node) -> tuple[Identity | None, Any]:
    """The value that `node` reads, and what it gives if that is None: `x` and 0, for `coalesce(x, 0)` or `x or 0`."""
    match node:
        case Logic(operands=(value, Constant(value=blank)), stop_at=True):
            return identity(value), blank
        case Call(arguments=(value, Constant(value=blank))) if _calls(node, coalesce, 2):
            return identity(value), blank
        case Call(arguments=(_, _, Constant(value=blank))) if _gets(node, 3):
            name = _got(node)
            return (*name, HELD) if name and blank is not None else name, blank
    return identity(node), None


def _displayed(node: Node) -> tuple[Node, ...]:
    return node.arguments if isinstance(node, Call) and node.function in (make_list, make_tuple) else ()


def _with_holders(names: Iterable[Identity | None]) -> set[Identity]:
    """If `order["customer"]` is not None, nor is `order`."""
    found = set[Identity]()
    for name in filter(None, names):
        # That a key is there says nothing of its value.
        stop = len(name) - 1 if name[-1] is HELD else len(name)
        found.update([name], (name[:length] for length in range(1, stop)))
    return found
