"""The grammar of all Python, loaded on first use, and the trees that it gives."""

from collections.abc import Iterator
from functools import cache, cached_property
from typing import Any

from exprlang._core.tree import Stretch
from exprlang._syntax.tokens import Branch, Leaf, Parser, Token


class Node(Branch):
    """Trees can be thousands deep, so nothing that reads them may recurse."""

    kind: str
    parent: "Node"
    """The root is its own parent."""
    parts: list["Node"]
    tokens: list[Leaf]
    name: str
    """The variable, attribute, parameter or keyword that this node names; empty if there is none."""
    start: int
    end: int

    @property
    def stretch(self) -> Stretch:
        return self.start, self.end

    @property
    def opening(self) -> str:
        """The token that this node starts with; empty if it starts with another node."""
        first = self.children[0]
        return "" if isinstance(first, Branch) else first.value

    @property
    def arguments(self) -> list["Node"]:
        """Those of a call."""
        return self.parts[1].parts if len(self.parts) > 1 else []

    @property
    def dotted(self) -> str:
        """The whole name of a module in an import."""
        return "".join(token.value for token in self.tokens)

    @property
    def is_called(self) -> bool:
        return self.parent.kind == "funccall" and self.parent.parts[0] is self

    def is_variable(self, *names: str) -> bool:
        return self.kind == "var" and self.name in names

    def has(self, *texts: str) -> bool:
        return not self._texts.isdisjoint(texts)

    @cached_property
    def _texts(self) -> frozenset[str]:
        return frozenset(token.value for token in self.tokens)

    def ungrouped(self) -> "Node":
        node = self
        while node.kind == "group":
            node = node.parts[0]
        return node

    def literal_text(self) -> str | None:
        node = self.ungrouped()
        pieces = node.parts if node.kind == "string_concat" else [node]
        if all(piece.kind == "string" and piece.tokens[0].type == "STRING" for piece in pieces):
            return "".join(piece.opening for piece in pieces)
        return None


def parse(tokens: list[Token]) -> list[Node]:
    """Every node, each before its parts. Raises `Unexpected`."""
    root: Any = _parser().parse(tokens)
    root.parent = root
    nodes = list(_linked(root))
    for node in reversed(nodes):
        node.start, node.end = node.children[0].start, node.children[-1].end
    return nodes


@cache
def _parser() -> Parser:
    return Parser("_triage", Node)


def _linked(root: Node) -> Iterator[Node]:
    waiting = [root]
    while waiting:
        node = waiting.pop()
        node.kind = node.data.removeprefix("python__")
        node.parts, node.tokens, node.name = [], [], ""
        for child in node.children:
            if isinstance(child, Node):
                child.parent = node
                node.parts.append(child)
            else:
                node.tokens.append(child)
                if child.type == "NAME" and not node.name:
                    node.name = child.value
        waiting += reversed(node.parts)
        yield node
