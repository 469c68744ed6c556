"""Reading from structs, and looking values up in constants."""

from collections.abc import Iterable
from datetime import timedelta

from exprlang._backends.columns.conversion import from_series
from exprlang._backends.columns.parts import DAY, Part, constant, of
from exprlang._backends.columns.rules import ByValue, Site, fixed, require, rule
from exprlang._backends.columns.rules.calendar import part_of
from exprlang._core.function import Variant
from exprlang._library.python.dots import PARTS

_BOTH = Variant.USUAL, Variant.RAW


def member(struct: Part, key: str) -> list[Part] | None:
    """None if it has no such field."""
    require(len(key) <= 256)
    fields = struct.raw.struct
    return from_series(fields.unnest().get_column(key)) if key in fields.fields else None


@rule("python", "subscript", *_BOTH)
def _subscript(site: Site, container: Part, key: Part) -> Iterable[Part]:
    if container.kind is object:
        raise ByValue
    if container.kind is str:
        require(not container.is_constant and abs(at := fixed(key, int)) < 2**30)
        texts = container.raw.str
        return [of(str, texts.slice(at, 1), texts.len_chars() > (at if at >= 0 else -at - 1))]
    require(container.kind is dict)
    require((found := member(container, fixed(key, str))) is not None)
    return found or ()


@rule("python", "get get_method", *_BOTH)
def _get(site: Site, container: Part, key: Part, default: Part | None = None) -> Iterable[Part]:
    if container.kind is object and (default is None or default.is_constant):
        raise ByValue
    require(container.kind is dict)
    if (found := member(container, fixed(key, str))) is not None:
        return found
    if "." not in key.value or site.function.id == "python.get_method":
        return [constant(None) if default is None else default.at(None)]
    first, _, rest = key.value.partition(".")
    require("." not in rest and (inner := member(container, first)))
    return [
        each.only(part.where)
        for part in inner or ()
        for each in (_get(site, part, constant(rest), default) if part.kind is dict else ())
    ]


@rule("python", "dot dot_past_blank optional_dot")
def _dot(site: Site, value: Part, name: Part) -> Iterable[Part]:
    key = fixed(name, str)
    if value.kind is object:
        raise ByValue
    if value.kind is dict:
        found = member(value, key)
        require(found is not None or site.function.id == "python.optional_dot")
        return [constant(None)] if found is None else found
    require(key in PARTS)
    return [of(int, value.raw // DAY) if (value.kind, key) == (timedelta, "days") else part_of(value, key)]
