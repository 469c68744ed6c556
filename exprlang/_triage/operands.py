"""The fields that a submission hands straight to an operator."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise

from exprlang._syntax.submission import ITEMWISE_SYMBOLS, Operand
from exprlang._triage.scopes import Read
from exprlang._triage.text import Text
from exprlang._triage.tree import Node

_LISTS = ("list", "list_comprehension")


def operands(text: Text, nodes: Iterable[Node], reads: Mapping[Node, Read]) -> Iterator[Operand]:
    for node in nodes:
        if node.kind in ("expr", "comparison"):
            for pair in pairwise(part for part in node.parts if part.kind != "comp_op"):
                symbol = text.source[pair[0].end : pair[1].start].strip()
                if symbol in ITEMWISE_SYMBOLS and not any(each.kind in _LISTS for each in pair):
                    for each in map(Node.ungrouped, pair):
                        if (name := _field_name(each, reads)) is not None:
                            yield Operand(name, symbol, (pair[0].start, pair[1].end))


def _field_name(node: Node, reads: Mapping[Node, Read]) -> str | None:
    if node.kind == "funccall" and node.parts[0].is_variable("field") and len(node.arguments) == 1:
        return node.arguments[0].literal_text()
    read = reads.get(node)
    return node.name if read and read.may_be_field and not read.bindings else None
