"""Writes JSON and JSON Lines: an object for each row."""

from collections.abc import Iterable, Iterator
from json.encoder import encode_basestring
from math import isfinite
from typing import IO, Any

from escalate._tables.reading import Block
from escalate._tables.writing.layout import Layout
from escalate._tables.writing.text import json_text


def write_json(stream: IO[str], layout: Layout, blocks: Iterable[Block]) -> None:
    stream.write("[")
    for index, objects in enumerate(_objects(layout, blocks)):
        stream.write((",\n" if index else "\n") + ",\n".join(objects))
    stream.write("\n]\n")


def write_json_lines(stream: IO[str], layout: Layout, blocks: Iterable[Block]) -> None:
    for objects in _objects(layout, blocks):
        stream.write("\n".join(objects) + "\n")


def _objects(layout: Layout, blocks: Iterable[Block]) -> Iterator[Iterator[str]]:
    template = "{" + ",".join(encode_basestring(key).replace("%", "%%") + ":%s" for key in layout.keys) + "}"
    for block in blocks:
        columns = [_encoded(layout.typed(block, at)) for at in range(len(layout.names))]
        yield map(template.__mod__, zip(*columns, strict=True))


def _encoded(values: list[Any]) -> Iterator[str]:
    types = set(map(type, values))
    if types == {str}:
        return map(encode_basestring, values)
    if types == {int} or (types == {float} and all(map(isfinite, values))):
        return map(repr, values)
    return map(json_text, values)
