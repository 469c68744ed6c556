"""Where Python that needs the sandbox is sure to read a field."""

from collections.abc import Collection, Iterator

from exprlang._authoring.rename.edits import BY_HAND, Renaming, Use
from exprlang._core.errors.quoting import is_python_name, shorten
from exprlang._core.limits import Limits
from exprlang._library.python.guest import BUILTINS
from exprlang._library.python.modules import PRELOADED_MODULES
from exprlang._triage import Setting, tree
from exprlang._triage import read as read_nodes
from exprlang._triage.chains import Chains
from exprlang._triage.names import Names
from exprlang._triage.scopes import Read, resolve
from exprlang._triage.text import Text


class SandboxUses:
    def __init__(
        self, renaming: Renaming, limits: Limits, functions: Collection[str], setting: Setting, *, declared: bool
    ) -> None:
        """`declared` says that rows are known to have the field."""
        self._renaming, self._functions, self._declared = renaming, functions, declared
        self._text = Text(renaming.source)
        self._nodes = read_nodes(self._text, limits)[0]
        self._resolution = resolve(self._text, self._nodes[0])
        self._chains = Chains(self._nodes, self._resolution.reads, setting)
        self._repeated: set[tree.Node] = set()
        self._changed: set[tree.Node] = set()
        for node in self._nodes:
            self._note(node, node.parent)

    def _note(self, node: tree.Node, parent: tree.Node) -> None:
        is_looped = parent.kind == "while_stmt" or (parent.kind == "for_stmt" and node is not parent.parts[1])
        if is_looped or parent in self._repeated:
            self._repeated.add(node)
        is_target = parent.kind == "del_stmt" or (parent.kind == "augassign" and node is parent.parts[0])
        if is_target or (parent in self._changed and parent.kind not in ("getitem", "getattr")):
            self._changed.add(node)

    def __iter__(self) -> Iterator[Use]:
        old, new, bound = self._renaming.old, self._renaming.new, self._resolution.bound
        has_a_meaning = any(new in each for each in (bound, self._functions, BUILTINS, PRELOADED_MODULES, ["field"]))
        may_be_bare = is_python_name(new) and not has_a_meaning and not new.startswith("__")
        for node, read in self._resolution.reads.items():
            if node.name not in (old, "field") or not read.may_be_field:
                continue
            names = Names(self._text, self._resolution, self._functions, self._chains)
            names.visit(node)
            if node.name == "field" and node.is_called:
                if old in names.fields:
                    yield Use(*names.fields[old], may_be_bare=False)
            elif node.name == old and old in names.mentions:
                if doubt := self._doubt(read, is_data=old in names.fields):
                    raise self._renaming.refusal(f"here `{shorten(old)}` {doubt}", BY_HAND, node.stretch)
                if not may_be_bare and "field" in bound:
                    reason = "the new name needs `field(…)`, and the formula has a `field` of its own"
                    raise self._renaming.refusal(reason, "choose another name", node.stretch)
                yield Use(*node.stretch, may_be_bare)

    def _doubt(self, read: Read, *, is_data: bool) -> str | None:
        node = read.node
        if node in self._changed:
            return "starts as the field and is then changed as a variable"
        runs_once_at_its_place = read.scope.kind == "top" and node not in self._repeated
        is_shadowed = read.scope.kind == "class" and node.name in read.scope.bindings
        if is_shadowed or (read.bindings and (read.bound_perhaps or not runs_once_at_its_place)):
            return "may be the field or the variable of that name"
        if node.kind != "var":
            return "is part of a pattern"
        if not is_data and (not self._declared or node.name in PRELOADED_MODULES):
            return "may be the field or Python's own"
        return None
