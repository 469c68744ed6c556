"""What a part of a submission is sure to be: plain data, a value of a declared type, or a module."""

from collections.abc import Collection

from exprlang._core.parameters import Role
from exprlang._core.types import ANY, SEQUENCES, Type
from exprlang._library.python import FUNCTIONS
from exprlang._library.python.dots import Owner
from exprlang._library.python.guest import BUILTINS, TAKE_A_KEY
from exprlang._library.python.modules import MODULES, PRELOADED_MODULES
from exprlang._triage.chains import Chains
from exprlang._triage.scopes import Read
from exprlang._triage.setting import Setting
from exprlang._triage.tree import Node

LONGEST_TRAIL = 40
_PASS_DATA_ON = frozenset(name for name, each in FUNCTIONS.items() if Role.RETURNED in each.roles(0))
_METHODS_THAT_GIVE_DATA = (frozenset(dir(str)) - {"encode"}) | {"copy", "get", "items", "keys", "pop", "values"}
_METHODS_THAT_STORE = frozenset({"append", "extend", "insert", "setdefault", "update"})
_FUNCTIONS_THAT_STORE = frozenset(
    "heappush heappushpop heapreplace iadd iconcat insort insort_left insort_right ior setitem".split()
)


class Origins:
    def __init__(self, nodes: list[Node], reads: dict[Node, Read], setting: Setting, chains: Chains) -> None:
        self.reads, self._setting, self._chains = reads, setting, chains
        self.reads_keys = setting.dots is not None
        self._keys: set[Node] = set()
        """The misplaced dots, and those that follow one in a chain."""
        # Once an object may have been stored in a container, an item of a field is no longer sure to be plain data.
        self._items_are_data = not any(map(self._may_change_a_field, nodes))

    def type_of(self, node: Node, trail: int = LONGEST_TRAIL) -> Type:
        """The declared type of a field or of a part of one, with a dot on a dict read as a key."""
        node = node.ungrouped()
        if not trail:
            return ANY
        if node.kind == "var" and (read := self.reads.get(node)):
            if not read.bindings:
                return self._setting.declared(node.name) or ANY
            looped = self._looped_over(binder := read.bindings[0]) if len(read.bindings) == 1 else None
            if looped and binder.kind == "parameter":
                looped = looped.arguments[0] if sum(each.kind != "keyword" for each in looped.arguments) == 1 else None
            elif looped and binder.parts[0].kind != "var":
                looped = None
            return self.type_of(looped, trail - 1).iterated if looped and self._items_are_data else ANY
        if node.kind == "funccall" and self._is_free(node.parts[0], {"field"}) and len(node.arguments) == 1:
            return self._setting.declared(node.arguments[0].literal_text() or "") or ANY
        if node.kind not in ("getitem", "getattr") or not self._items_are_data:
            return ANY
        owner = self.type_of(node.parts[0], trail - 1).without_none()
        if owner.kinds == {dict}:
            key = node.name if node.kind == "getattr" else node.parts[1].literal_text()
            return owner.record.members.get(key or "", ANY) if owner.record else owner.values
        is_item = node.kind == "getitem" and node.parts[1].kind == "number" and owner.kinds <= SEQUENCES
        return owner.iterated if is_item else ANY

    def module_of(self, node: Node) -> str | None:
        """The module that a name stands for, unless the row has a field of that name."""
        if node.kind == "getattr" and node.parts[0].kind == "var":
            return _known(f"{self.module_of(node.parts[0])}.{node.name}")
        if node.kind != "var" or not (read := self.reads.get(node)):
            return None
        if not read.bindings:
            if self._chains.owners.get(node) is Owner.FIELD or node in self._chains.host_calls:
                return None
            return node.name if node.name in PRELOADED_MODULES else None
        return imported_module(read)

    def is_data(self, node: Node) -> bool:
        """Whether the value is sure to be plain data: a literal, a field, or a part of one."""
        waiting = [node]
        for _ in range(LONGEST_TRAIL):
            if not waiting:
                return True
            origins = self._origins(waiting.pop())
            if origins is None:
                return False
            waiting += origins
        return False

    def _origins(self, node: Node) -> list[Node] | None:
        """What must be plain data for this to be; None if it may be anything."""
        if node.kind in ("string", "string_concat"):
            return None if (node.parts[0] if node.kind == "string_concat" else node).tokens[0].type == "BYTES" else []
        if node.kind == "group":
            return node.parts
        if node.kind == "var":
            read = self.reads.get(node)
            if self._chains.is_no_field(node) or (node.parent.kind == "getattr" and self._is_either(node)):
                return None
            if read is None or (node.name in BUILTINS and node.parent.kind == "getitem"):
                return None
            if len(read.bindings) > LONGEST_TRAIL or (read.bindings and not self._items_are_data):
                return None
            origins = [self._looped_over(binder) for binder in read.bindings]
            return None if None in origins else [origin for origin in origins if origin]
        if node.kind == "funccall" and self._is_free(node.parts[0], {"field"}):
            return []
        if not self._items_are_data:
            return None
        if node.kind == "getitem":
            return node.parts[:1]
        if node.kind == "getattr":
            return node.parts[:1] if self.reads_keys else [] if node in self._keys else None
        if node.kind != "funccall" or len(node.arguments) > LONGEST_TRAIL:
            return None
        callee = node.parts[0]
        arguments = [each for each in node.arguments if (each.kind, each.name) != ("keyword", "key")]
        if callee.kind == "getattr" and callee.name in _METHODS_THAT_GIVE_DATA and not self.module_of(callee.parts[0]):
            return [callee.parts[0], *(arguments if callee.name in ("get", "pop") else [])]
        return arguments if self._is_free(callee, _PASS_DATA_ON) else None

    def _is_either(self, node: Node) -> bool:
        return self._chains.owners.get(node) is Owner.EITHER

    def _looped_over(self, binder: Node) -> Node | None:
        """The iterable whose items a loop's variable, or the parameter of a `key=lambda`, stands for."""
        if binder.kind in ("for_stmt", "comp_for"):
            return binder.parts[1]
        if binder.kind == "parameter" and (keyword := binder.parent.parent.parent).kind == "keyword":
            call = keyword.parent.parent
            if call.kind == "funccall" and keyword.name == "key" and self._is_free(call.parts[0], TAKE_A_KEY):
                return call
        return None

    def _may_change_a_field(self, node: Node) -> bool:
        if (container := _changed_container(node)) is None:
            return False
        read = self.reads.get(container)
        return not (read and 0 < len(read.bindings) <= LONGEST_TRAIL and all(map(_binds_new_container, read.bindings)))

    def _is_free(self, node: Node, names: Collection[str]) -> bool:
        return node.kind == "var" and node.name in names and node in self.reads and not self.reads[node].bindings


def imported_module(read: Read) -> str | None:
    """The module, if a single import is all that binds the name."""
    if len(read.bindings) != 1:
        return None
    binder = read.bindings[0]
    if binder.kind == "dotted_as_name":
        return _known(binder.parts[0].dotted if binder.tokens else binder.parts[0].name)
    if binder.kind == "import_as_name":
        return _known(f"{binder.parent.parent.parts[0].dotted}.{binder.name}")
    return None


def _known(module: str) -> str | None:
    return module if module in MODULES else None


def _changed_container(node: Node) -> Node | None:
    if node.is_called and node.name in _FUNCTIONS_THAT_STORE and node.parent.arguments:
        return node.parent.arguments[0]
    if node.kind == "getitem":
        statement = node.parent.parent if node.parent.kind == "tuple" else node.parent
        stores = statement.kind in ("assign", "annassign", "augassign") and node.start < statement.parts[-1].start
    else:
        stores = node.kind == "getattr" and node.name in _METHODS_THAT_STORE
    return node.parts[0] if stores else None


def _binds_new_container(binder: Node) -> bool:
    return binder.kind in ("assign", "annassign") and binder.parts[-1].kind in ("list", "dict", "set")
