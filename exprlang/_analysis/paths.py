"""Which parts of the row a formula reads. Data is followed through the tree, and is used whole wherever in doubt."""

from collections import defaultdict
from collections.abc import Generator as Steps
from collections.abc import Iterable, Sequence
from typing import Any, Literal, NamedTuple

from exprlang._analysis.holdings import (
    NOTHING,
    OTHER,
    Holding,
    Path,
    Place,
    cells,
    either,
    is_position,
    items,
    list_holding,
    outermost,
    places,
    rearranged,
    size_of,
    within,
)
from exprlang._core import signatures
from exprlang._core.function import Function, Shape
from exprlang._core.parameters import NO_ROLE, Role
from exprlang._core.tree import (
    Call,
    Chain,
    Choice,
    Comparison,
    Conditional,
    Constant,
    Field,
    Generator,
    Lambda,
    Let,
    Located,
    Logic,
    Node,
    Now,
    Unpacking,
    Variable,
    children,
    walk,
)
from exprlang._library.python import results
from exprlang._library.python.arithmetic import BINARY
from exprlang._library.python.comparison import in_, not_in
from exprlang._library.python.containers import make_dict, make_list, make_tuple
from exprlang._library.python.dots import PARTS, Dot
from exprlang._syntax.hints.wording import SHEET

# Beyond these, data is used whole, so that the work stays in proportion to the text.
_LONGEST_PATH = 64
_LARGEST_HOLDING = 128

_LIKELY_POSITIONS = 100  # A greater number is as likely to be a key, such as a year.
_Visit = Steps[Node, Holding, Holding]


class KeyRead(NamedTuple):
    """A key that is written in the text."""

    key: str
    owners: frozenset[Path | None]
    """What it may be read from. None is any data that is not followed."""
    at: Located
    form: Literal["text", "dot", "sheet"]
    keys: Sequence[str]
    """All that are written there, with dots between them."""
    place: int
    """Its own among those."""


class _Argument(NamedTuple):
    node: Node | None
    """None for the result so far of a chain."""
    holding: Holding
    role: Role = NO_ROLE

    @property
    def constant(self) -> Any:
        return self.node.value if isinstance(self.node, Constant) else None


def reach_of(root: Node) -> tuple[frozenset[Path], bool]:
    """The paths that it reads, and whether it reads the clock."""
    return Trace(root).paths(), any(isinstance(node, Now) for node in walk(root))


class Trace:
    """One pass over a tree. A visit yields the nodes whose holdings it needs, so depth costs no recursion."""

    def __init__(self, root: Node, known: Path = ()) -> None:
        """`known` is a path that is sure to be all keys, though some may look like positions."""
        self._known = known
        self.reads: list[KeyRead] = []
        self._met: set[Path] = set()
        self._ends: set[Path] = set()
        self._whole: dict[Path, list[Located]] = defaultdict(list)
        self._measured: dict[Place, list[Located]] = defaultdict(list)
        self._sized: set[Place] = set()
        """Those that are looped over or tested. That looks at every key of a dict, but at no item of a list."""
        self._keyed: dict[tuple[Path, object], int] = defaultdict(lambda: -1)
        """The greatest depth at which a key is read. All that lies above it must be lists."""
        self._variables: dict[int, Holding] = {}
        self._used: set[int] = set()
        self._use(self._run(root), root)

    def paths(self) -> frozenset[Path]:
        sized = {path for path, depth, origin in self._sized if self._keyed[path, origin] <= depth}
        return outermost(self._ends | sized | (self._met - {path[:-1] for path in self._met}))

    def exposures(self, path: Path) -> list[Located]:
        """The parts that may see the names of the keys at `path`, other than through those in `reads`."""
        whole = [at for length in range(1, len(path) + 1) for at in self._whole.get(path[:length], ())]
        # An item that no key is read from may be a key itself, from a loop over a dict.
        entered = (pair for pair in self._measured.items() if pair[0].path == path and pair[0].depth)
        return whole + [at for place, parts in entered if place.depth > self._keyed[path, place.origin] for at in parts]

    def _run(self, root: Node) -> Holding:
        visits, sent = [(root, self._visit(root))], None
        while visits:
            node, visit = visits[-1]
            try:
                inner = visit.send(sent)  # type: ignore[arg-type]
                visits.append((inner, self._visit(inner)))
                sent = None
            except StopIteration as stop:
                visits.pop()
                sent = self._bounded(stop.value, node)
        return sent or NOTHING

    def _bounded(self, holding: Holding, at: Located) -> Holding:
        return holding if size_of(holding) <= _LARGEST_HOLDING else self._use(holding, at)

    def _use(self, holding: Holding, at: Located) -> Holding:
        """Whole: any of it may matter, and may turn up in the result."""
        for place in filter(None, within(holding)):
            self._ends.add(place.path)
            self._whole[place.path].append(at)
        return OTHER

    def _measure(self, found: Iterable[Place | None], at: Located) -> None:
        """As `_use`, by something that cannot tell one name of a key from another."""
        for place in filter(None, found):
            self._ends.add(place.path)
            self._measured[place].append(at)

    def _test(self, holding: Holding, at: Located) -> None:
        for place in places(holding):
            self._sized.add(place)
            self._measured[place].append(at)

    def _loop(self, holding: Holding) -> Holding:
        self._sized.update(places(holding))
        return items(holding)

    def _bind(self, target: Variable | Unpacking, holding: Holding) -> None:
        pending = [(target, holding)]
        while pending:
            target, holding = pending.pop()
            if isinstance(target, Unpacking):
                every, star, count = self._loop(holding), target.star, len(target.targets)
                for place, inner in enumerate(target.targets):
                    position = place if star is None or place < star else place - count
                    pending.append((inner, list_holding(every) if place == star else items(holding, position)))
                continue
            holding |= self._variables.get(target.slot, NOTHING)
            # In a loop or a function, a read above this place may still get this value.
            is_late = target.slot in self._used
            self._variables[target.slot] = self._use(holding, target) if is_late else self._bounded(holding, target)

    def _visit(self, node: Node) -> _Visit:
        match node:
            case Constant():
                return OTHER if isinstance(node.value, list | tuple | dict) and node.value else NOTHING
            case Field(otherwise=None):
                self._met.add((node.name,))
                return frozenset({Place((node.name,))})
            case Field() if node.otherwise:
                return (yield node.otherwise)
            case Variable():
                self._used.add(node.slot)
                return self._variables.get(node.slot, OTHER)
            case Let():
                for variable, value in node.bindings:
                    self._bind(variable, (yield value))
                return (yield node.body)
            case Generator():
                for loop in node.loops:
                    self._bind(loop.target, self._loop((yield loop.iterable)))
                    for test in loop.filters:
                        self._test((yield test), test)
                return list_holding((yield node.element))
            case Logic() | Conditional() | Choice():
                return (yield from self._branches(node))
            case Chain() | Comparison():
                return (yield from self._chain(node))
            case Call():
                return (yield from self._call(node))
        for part in children(node):
            self._use((yield part), part)
        return OTHER

    def _branches(self, node: Logic | Conditional | Choice) -> _Visit:
        given = []
        for place, part in enumerate(parts := children(node)):
            holding, is_last = (yield part), place == len(parts) - 1
            if isinstance(node, Choice):
                given.append(self._in_sheet(_Argument(part, holding, node.merge.roles(place, len(parts))), node))
            elif isinstance(node, Conditional) and place % 2 == 0 and not is_last:
                self._test(holding, part)
            else:
                # In `lines or []`, it is all the same whether an empty value passes for true.
                if isinstance(node, Logic) and not is_last and not _is_empty_default(node):
                    self._test(holding, part)
                given.append(holding)
        return either(given)

    def _chain(self, node: Chain | Comparison) -> _Visit:
        left = _Argument(node.first, (yield node.first))
        for link in node.links:
            function = link.function.usual
            right = _Argument(link.operand, (yield link.operand), function.roles(1))
            if function in (in_, not_in) and len(node.links) == 1 and type(left.constant) is str:
                self._note(right.holding, node.first, "text", [left.constant], 0)
                self._measure(within(right.holding), link)
                return NOTHING
            result = self._apply(function, [left._replace(role=function.roles(0)), right], link)
            left = right if isinstance(node, Comparison) else _Argument(None, self._bounded(result, link))
        return NOTHING if isinstance(node, Comparison) else left.holding

    def _call(self, node: Call) -> _Visit:
        function, count = node.function.usual, len(node.arguments)
        given, callback = dict[int | str, _Argument](), None
        for place, part in zip(signatures.places(count, node.keywords), node.arguments, strict=True):
            if isinstance(part, Lambda):
                callback = part
            else:
                given[place] = _Argument(part, (yield part), function.roles(place, count))
        if callback and function.library == SHEET.name:
            return (yield from self._mapped(function, list(given.values()), callback))
        if callback and 0 in given and function.gives in (results.the_items, results.an_extreme):
            return (yield from self._ordered(function, given, callback))
        if callback:
            yield callback
            return self._opaque(function, given.values(), node)
        # In the order of the parameters, where each rule expects them.
        order = [each.name for each in function.parameters]
        named = sorted((order.index(each) if each in order else len(order), each) for each in node.keywords)
        positional = [each for place, each in given.items() if isinstance(place, int)]
        return self._apply(function, [*positional, *(given[name] for _, name in named)], node)

    def _ordered(self, function: Function, given: dict[int | str, _Argument], key: Lambda) -> _Visit:
        """With a `key=`, the items themselves are only passed on."""
        positional = [each.holding for place, each in given.items() if isinstance(place, int)]
        ranked = self._loop(positional[0]) if len(positional) == 1 else either(positional)
        self._bind(key.parameters[0], ranked)
        self._use((yield key.body), key.body)
        named = (self._passed_on(each, key) for place, each in given.items() if isinstance(place, str))
        return either([list_holding(ranked) if function.shape is Shape.LIST else ranked, *named])

    def _mapped(self, function: Function, given: Sequence[_Argument], callback: Lambda) -> _Visit:
        """A spreadsheet function hands the cells of each range to the LAMBDA's parameter at the same place."""
        folds = getattr(function, "folds", False)
        is_direct = len(given) == len(callback.parameters) and not (folds and _is_left_out(given[0]))
        for place, each in enumerate(given):
            if is_direct and Role.ITEMS in each.role:
                self._bind(callback.parameters[place], cells(each.holding, callback))
            else:
                self._use(each.holding, each.node or callback)
        result = yield callback.body
        return self._use(result, callback.body) if folds else cells(result, callback.body)

    def _apply(self, function: Function, given: Sequence[_Argument], at: Located) -> Holding:
        if function.implicit:
            return cells(given[0].holding, at) if Role.ITEMS in given[0].role else given[0].holding
        if function.id == "sheet.follow":
            return self._follow(given[0].holding, given[1].constant, at)
        if function.library == SHEET.name:
            if len(given) > 1 and Role.KEY in given[1].role:
                record, key, *defaults = given
                if key.node and type(key.constant) is str:
                    member = self._key(cells(record.holding, at), key.node, "text", [key.constant], 0)
                    return either([cells(member, at), *(self._in_sheet(each, at) for each in defaults)])
            elif any(Role.RETURNED in each.role for each in given):
                return either([self._in_sheet(each, at) for each in given])
        elif (found := self._in_python(function, given, at)) is not None:
            return found
        return self._opaque(function, given, at)

    def _in_sheet(self, argument: _Argument, at: Located) -> Holding:
        """A spreadsheet function that passes cells on moves a dict about, and never looks into it."""
        if Role.RETURNED in argument.role and Role.COMPARED not in argument.role:
            return cells(argument.holding, at)
        if Role.TEST in argument.role:
            self._measure(within(argument.holding), at)
            return NOTHING
        self._use(argument.holding, argument.node or at)
        return OTHER if Role.RETURNED in argument.role else NOTHING

    def _passed_on(self, argument: _Argument, at: Located) -> Holding:
        if Role.RETURNED in argument.role:
            return argument.holding
        self._use(argument.holding, argument.node or at)
        return NOTHING

    def _in_python(self, function: Function, given: Sequence[_Argument], at: Located) -> Holding | None:
        """What a function passes on, going by the rule for its type. None if it may look into what it is given."""
        holdings, rule = [each.holding for each in given], function.gives
        if rule in (results.a_list_display, results.a_tuple_display):
            return list_holding(*holdings, is_fixed=True)
        if not given:
            return NOTHING if function is make_dict else None
        if isinstance(function, Dot) or (len(given) > 1 and Role.KEY in given[1].role):
            return either(
                [self._member(function, given[0], given[1], at), *(self._passed_on(each, at) for each in given[2:])]
            )
        if rule is results.the_first_present:
            return either(holdings)
        if function is BINARY["+"]:
            return rearranged(either(holdings))
        if rule is results.zipped:
            looped = [self._loop(each.holding) for each in given if Role.ITEMS in each.role]
            self._use(either(holdings[len(looped) :]), at)
            return list_holding(list_holding(*looped, is_fixed=True))
        # One that gathers its items first does so to compare them.
        only_moves = rule is results.the_items and not function.parameters[0].reading.prepare
        if not (only_moves or rule in (results.a_slice, results.numbered, results.flattened)):
            return None
        self._use(either(holdings[1:]), at)
        if rule is results.a_slice:
            return rearranged(holdings[0])
        item = self._loop(holdings[0])
        if rule is results.numbered:
            return list_holding(list_holding(NOTHING, item, is_fixed=True))
        return list_holding(item, items(item)) if rule is results.flattened else list_holding(item)

    def _opaque(self, function: Function, arguments: Iterable[_Argument], at: Located) -> Holding:
        given = list(arguments)
        is_measure = function.returns in (bool, int) and len(function.parameters) == 1
        is_comparison = all(each.role & (Role.COMPARED | Role.ITEMS) is Role.COMPARED for each in given)
        # A dict is unlike every number, text and blank, whatever its keys are called.
        is_measure |= is_comparison and len(given) == 2 and not all(list(within(each.holding)) for each in given)
        for node, holding, role in given:
            if Role.BLANK in role:
                continue
            if not is_measure:
                self._use(holding, node or at)
            elif Role.TEST in role and function.library != SHEET.name:
                self._test(self._loop(holding) if Role.ITEMS in role else holding, at)
            else:  # Where a parameter lists its types, the function takes a list as it is.
                self._measure(within(holding) if function.parameters[0].types is None else places(holding), at)
        return OTHER if function.returns is Any or function.shape is Shape.LIST else NOTHING

    def _member(self, function: Function, owner: _Argument, key: _Argument, at: Located) -> Holding:
        holding, name = owner.holding, key.constant
        if type(name) is int and abs(name) < _LIKELY_POSITIONS:
            return items(holding, name)
        if type(name) is not str or key.node is None:
            self._use(key.holding | frozenset(places(holding)), at)
            return either([items(holding - frozenset(places(holding))), OTHER if places(holding) else NOTHING])
        if isinstance(function, Dot):
            if name in PARTS:  # `due.year` may as well be a part of a date.
                self._ends.update(each.path for each in places(holding))
            return self._key(holding, key.node, "dot", [name], 0)
        if function.gives is not results.a_member_or_default:
            return self._key(holding, key.node, "text", [name], 0)
        keys = name.split(".")
        for place in range(len(keys)):
            holding = self._bounded(self._step(holding, key.node, "text", keys, place), at)
        return holding

    def _follow(self, holding: Holding, step: Any, at: Located) -> Holding:
        keys = []
        while step:
            keys.append(step.key)
            step = step.following
        for place in range(len(keys)):
            holding = self._bounded(self._step(cells(holding, at), at, "sheet", keys, place), at)
        return cells(holding, at)

    def _step(self, holding: Holding, at: Located, form: Any, keys: Sequence[str], place: int) -> Holding:
        """One of a dotted path, in which digits are a position in a list but a key in a dict."""
        if not is_position(key := keys[place]):
            return self._key(holding, at, form, keys, place)
        known = frozenset(each for each in places(holding) if self._known[: len(each.path) + 1] == (*each.path, key))
        is_likely = key == str(int(key)) and abs(int(key)) < _LIKELY_POSITIONS
        keyed = self._key(known if is_likely else holding, at, form, keys, place)
        if not is_likely and place == len(keys) - 1:
            self._ends.update(each.path for each in places(holding - known))
        if known and holding - known:
            self._note(OTHER, at, form, keys, place)
        return keyed | items(holding - known)

    def _key(self, holding: Holding, at: Located, form: Any, keys: Sequence[str], place: int) -> Holding:
        self._note(holding, at, form, keys, place)
        found = set(holding & OTHER)
        for owner in places(holding):
            self._keyed[owner.path, owner.origin] = max(self._keyed[owner.path, owner.origin], owner.depth)
            if len(owner.path) < _LONGEST_PATH:
                self._met.add(path := (*owner.path, keys[place]))
                found.add(Place(path))
            else:
                found |= self._use(frozenset({owner}), at)
        return frozenset(found)

    def _note(self, holding: Holding, at: Located, form: Any, keys: Sequence[str], place: int) -> None:
        owners = frozenset[Path | None](each.path for each in places(holding))
        self.reads.append(KeyRead(keys[place], owners | ({None} if None in holding else set()), at, form, keys, place))


def _is_empty_default(node: Logic) -> bool:
    last = node.operands[-1]
    while isinstance(last, Call) and last.function.implicit:
        last = last.arguments[0]
    is_empty = (
        isinstance(last, Call) and last.function.usual in (make_list, make_tuple, make_dict) and not last.arguments
    )
    return is_empty and node.stop_at and len(node.operands) == 2


def _is_left_out(argument: _Argument) -> bool:
    return type(argument.constant) is object
