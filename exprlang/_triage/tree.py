"""The grammar of all Python, loaded on first use, and the trees that it gives."""

from collections.abc import Iterator
from functools import cache, cached_property
from typing import Any

import lark

from exprlang._core.tree import Stretch
from exprlang._syntax.tokens import Parser, Token, extent


class Node(lark.Tree[lark.Token]):
    """Trees can be thousands deep, so nothing that reads them may recurse."""

    __hash__ = object.__hash__
    __eq__ = object.__eq__

    kind: str
    parent: "Node"
    """The root is its own parent."""
    parts: list["Node"]
    tokens: list[lark.Token]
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
        return "" if isinstance(first, lark.Tree) else first.value

    @property
    def arguments(self) -> list["Node"]:
        """Those of a call."""
        return self.parts[1].parts if len(self.parts) > 1 else []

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
        first, last = node.children[0], node.children[-1]
        node.start = first.start if isinstance(first, Node) else extent(first)[0]
        node.end = last.end if isinstance(last, Node) else extent(last)[1]
    return nodes


@cache
def _parser() -> Parser:
    return Parser("_triage", tree_class=Node)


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
            elif isinstance(child, lark.Token):
                node.tokens.append(child)
                if child.type == "NAME" and not node.name:
                    node.name = child.value
        waiting += reversed(node.parts)
        yield node
