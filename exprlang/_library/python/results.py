"""How the type of a result follows from the arguments, for the built-ins whose annotation cannot say it.

A rule is called as its function is, but with types. It may raise `UnknownKey`.
"""

from dataclasses import replace
from decimal import Decimal
from types import NoneType

from exprlang._core.errors import InvalidFormula
from exprlang._core.errors.quoting import closest, quoted, shorten, shortlist
from exprlang._core.types import (
    ANY,
    INT,
    NEVER,
    NONE,
    NUMBER,
    SEQUENCES,
    STR,
    Record,
    Type,
    dict_of,
    list_of,
    of_kinds,
    tuple_of,
    union,
)
from exprlang._core.values import CONTAINERS, NUMBERS


class UnknownKey(Exception):
    def __init__(self, key: str, record: Record) -> None:
        self.key, self.record = key, record

    def as_error(self) -> InvalidFormula:
        known = self.record.members
        match = closest(self.key, shortlist(self.key, known))
        listed = shorten(", ".join(map(quoted, known)))
        hint = f"did you mean {quoted(shorten(match))}?" if match else f"its keys are {listed}"
        return InvalidFormula(f"there is no key {quoted(shorten(self.key))}", code="unknown-key", hint=hint)


def an_item(items: Type) -> Type:
    return items.iterated


def the_items(items: Type = NEVER, **_: Type) -> Type:
    return list_of(items.iterated)


def an_extreme(first: Type, *others: Type, key: Type = ANY, default: Type = NEVER) -> Type:
    return union([first, *others]) if others else union([first.iterated, default])


def a_total(items: Type, start: Type = INT) -> Type:
    if not start.kinds <= NUMBERS:
        return ANY
    kinds = (items.iterated.kinds | start.kinds) & NUMBERS
    return of_kinds(*kinds - {bool} | ({int} if bool in kinds else set())) if len(kinds) < 4 else NUMBER


def a_statistic(items: Type, *_: Type, **__: Type) -> Type:
    kinds = items.iterated.kinds
    return of_kinds(int, float) if Decimal not in kinds else of_kinds(Decimal) if kinds == {Decimal} else NUMBER


def zipped(*lists: Type, strict: Type = ANY) -> Type:
    return list_of(tuple_of(each.iterated for each in lists))


def numbered(iterable: Type, start: Type = INT) -> Type:
    return list_of(tuple_of([INT, iterable.iterated]))


def a_dict(pairs: Type = NEVER, /, **named: Type) -> Type:
    if named or not pairs.kinds <= SEQUENCES or len((parts := pairs.iterated.parts) or ()) != 2:
        return of_kinds(dict)
    return dict_of(*parts) if parts and pairs.iterated.kinds == {tuple} else of_kinds(dict)


def the_first_present(*values: Type) -> Type:
    last = next((place for place, each in enumerate(values) if NoneType not in each.kinds), len(values) - 1)
    return union([*(each.without_none() for each in values[:last]), values[last]])


def flattened(items: Type) -> Type:
    item = items.iterated
    inner = item.only(SEQUENCES).iterated
    return list_of(union([item.only(item.kinds - SEQUENCES), inner]))


def the_keys(mapping: Type) -> Type:
    return list_of(mapping.keys)


def the_values(mapping: Type) -> Type:
    return list_of(mapping.values)


def the_pairs(mapping: Type) -> Type:
    return list_of(tuple_of([mapping.keys, mapping.values]))


def a_list_display(*items: Type) -> Type:
    return list_of(union(items))


def a_tuple_display(*items: Type) -> Type:
    return tuple_of(items)


def a_dict_display(*keys_and_values: Type) -> Type:
    return dict_of(union(keys_and_values[::2]), union(keys_and_values[1::2]))


def a_set_display(*members: Type) -> Type:
    return dict_of(union(members), NONE)


def a_slice(sequence: Type, bounds: Type) -> Type:
    return replace(sequence.only({str, *SEQUENCES}), parts=None, choices=None)


def a_member(container: Type, key: Type) -> Type:
    found = [STR] * (str in container.kinds) + [container.item or ANY] * (list in container.kinds)
    if tuple in container.kinds:
        parts, place = container.parts or (), key.constant
        is_known = isinstance(place, int) and -len(parts) <= place < len(parts)
        found.append(parts[place] if is_known and isinstance(place, int) else container.item or ANY)
    if dict in container.kinds:
        found.append(member_named(container, key.constant) if isinstance(key.constant, str) else container.values)
    return union(found)


def a_member_or_default(value: Type, path: Type, default: Type = NONE) -> Type:
    if not isinstance(path.constant, str):
        is_one_step = str not in path.kinds
        return union([a_member(value.only(CONTAINERS), path), default]) if is_one_step else ANY
    for key in [path.constant] if value.record and path.constant in value.record.members else path.constant.split("."):
        if dict in value.kinds and not value.record and "." in path.constant:
            return ANY  # The whole path may be one of its keys.
        found = [value.item or ANY] * bool(value.kinds & SEQUENCES)
        value = union([*found, member_named(value, key)] if dict in value.kinds else found)
    return union([value, default])


def member_named(container: Type, key: str) -> Type:
    record = container.record
    if record is None or (key not in record.members and record.is_open):
        return container.values
    if key not in record.members:
        raise UnknownKey(key, record)
    return record.members[key]
