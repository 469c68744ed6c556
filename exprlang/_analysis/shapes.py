"""Which parts of a formula are lists and which single values, given that of its fields."""

from collections.abc import Callable, Iterator, Sequence
from enum import Enum, auto

from exprlang._core.function import Function, Shape
from exprlang._core.parameters import Role
from exprlang._core.tree import Call, Chain, Choice, Comparison, Constant, Field, Generator, Node, Now, children, walk
from exprlang._core.values import CONTAINERS


class Size(Enum):
    SINGLE = auto()
    COLUMN = auto()  # A field that is a list, or what is computed from one item by item.
    LIST = auto()  # One that the author made on purpose, or that a choice may give.


Sizes = dict[Node, Size | None]
"""None where it is not known."""


def sizes_in(root: Node, of_field: Callable[[str], Size | None]) -> Sizes:
    sizes: Sizes = {}
    for node in reversed(list(walk(root))):
        size, given = None, [sizes[each] for each in children(node)]
        match node:
            case Field():
                size = of_field(node.name)
            case Constant():
                size = Size.LIST if type(node.value) in CONTAINERS else Size.SINGLE
            case Now() | Comparison():
                size = Size.SINGLE
            case Call():
                size = _applied(node.function, given)
            case Choice():
                size = _applied(
                    node.merge, [given[0], *(Size.LIST if each is Size.COLUMN else each for each in given[1:])]
                )
            case Chain():
                size = given[0]
                for link, operand in zip(node.links, given[1:], strict=True):
                    size = _applied(link.function, (size, operand))
        sizes[node] = size
    return sizes


def _applied(function: Function, given: Sequence[Size | None]) -> Size | None:
    if function.implicit or function.shape is Shape.LIST:
        return given[0] if function.implicit else Size.LIST
    itemwise = {each for place, each in enumerate(given) if function.keeps_shape(place)}
    if lists := itemwise & {Size.COLUMN, Size.LIST}:
        return Size.COLUMN if Size.COLUMN in lists else Size.LIST
    return Size.SINGLE if all(each is Size.SINGLE for each in given) else None


def itemwise_fields(node: Node) -> Iterator[Field]:
    """The fields that would make `node` a list if they were one."""
    pending = [node]
    while pending:
        match node := pending.pop():
            case Field():
                yield node
            case Chain() if all(link.function.keeps_shape(1) for link in node.links):
                pending += children(node)
            case Call(function=function):
                pending += [
                    each for at, each in enumerate(node.arguments) if function.implicit or function.keeps_shape(at)
                ]


def lone_aggregates(root: Node, singles: dict[str, bool]) -> Iterator[tuple[Call, str]]:
    """The aggregates that get one value, each with a field in it. `singles` tells of such fields if they hold text."""
    sizes = sizes_in(root, lambda name: Size.SINGLE if name in singles else None)
    for call in walk(root):
        if isinstance(call, Call) and call.function.shape is Shape.AGGREGATE and (found := _range_of(call)):
            given, role = found
            # Python goes through the letters of a text, and `len(name)` means just that.
            takes_text = Role.TEXT in role or isinstance(given, Generator)
            given = given.loops[0].iterable if isinstance(given, Generator) else given
            parts = list(walk(given)) if sizes[given] is Size.SINGLE else []
            names = [each.name for each in parts if isinstance(each, Field)]
            has_text = any(map(singles.get, names)) or any(map(gives_text, parts))
            if names and not (takes_text and has_text):
                yield call, names[0]


def _range_of(call: Call) -> tuple[Node, Role] | None:
    """None for `SUM(a, b)`, `AND(a)` and `MATCH("x*", a, 0)`, which are there for the cells of one row too."""
    function, count = call.function, len(call.arguments) - len(call.keywords)
    if not count or (count > 1 and function.pools(count - 1)):
        return None
    place = next((place for place in range(count) if Role.ITEMS in function.roles(place)), 0)
    role = function.roles(place)
    suits_one = Role.COMPARED in role or (role & (Role.TEST | Role.TEXT) and function.pools(place))
    return None if suits_one else (call.arguments[place], role)


def gives_text(node: Node) -> bool:
    if isinstance(node, Call | Chain):
        return (node if isinstance(node, Call) else node.links[-1]).function.returns is str
    return isinstance(node, Constant) and type(node.value) is str and node.value != ""


def calculates(node: Node) -> bool:
    """Whether its last operation gives a number or text, and so never true or false."""
    return isinstance(node, Chain) and (Role.NUMBER in node.links[-1].function.roles(0) or gives_text(node))
