"""The types of calls and operators in spreadsheet syntax, from what each function declares.

For an author, two things are taken for granted that a back end cannot rely on: that a value of no known type is one
cell where one is wanted, and that whole days added to a date, or a function that gives one, stay within the calendar.
"""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from datetime import datetime
from decimal import Decimal
from itertools import accumulate
from types import NoneType

from exprlang._analysis.context import Context
from exprlang._analysis.findings import Findings
from exprlang._analysis.lints.sheet import check_cells
from exprlang._analysis.types.inference import Argument
from exprlang._analysis.types.sheet_narrowing import SheetNarrowing
from exprlang._core.errors.quoting import shorten
from exprlang._core.function import Function, Variant
from exprlang._core.parameters import Role
from exprlang._core.tree import Call, Choice, Constant, Field, Located, walk
from exprlang._core.types import ANY, NEVER, NONE, SEQUENCES, Type, list_of, of_kinds, union
from exprlang._core.values import CONTAINERS
from exprlang._library.python.results import UnknownKey, member_named
from exprlang._library.sheet.boundary import Step, follow
from exprlang._library.sheet.logic import if_
from exprlang._library.sheet.parameters import Amount
from exprlang._library.sheet.registry import OMITTED, SheetFunction
from exprlang._library.sheet.results import (
    Serial,
    cells,
    grid,
    innermost,
    is_flat,
    is_line,
    items,
    line,
    single,
)
from exprlang._schema.annotations import type_of
from exprlang._schema.decimal import exact


class SheetCalls:
    def __init__(self, context: Context, findings: Findings, *, thorough: bool) -> None:
        self._context, self._findings, self._thorough = context, findings, thorough
        self._written: dict[Located, Argument] = {}
        """For a conversion that a pass has added, what it converts."""
        self._lengths: dict[Located, Hashable] = {}
        """Equal for the paths that give one item for each record of the same list."""
        self._has_leaning = self._has_firm = False
        """Whether the formula has made such a list so far, as `grids` defines them. A type cannot tell them apart."""

    def choose(self, node: Choice, selector: Type, options: Sequence[Type]) -> Type:
        if self._thorough and isinstance(node.merge, SheetFunction) and Role.TEST in node.merge.roles(0):
            check_cells(node.merge, [Argument(selector, node.selector)], node, self._findings)
        if isinstance(node.selector, Constant) and node.selector.value is True and node.merge.usual.body is if_:
            return options[0]  # As for ISOMITTED, whose other branch reads a blank.
        keeps_selector = Role.RETURNED in node.merge.roles(0)
        taken = union([*options, selector] if keeps_selector else options)
        if not self._may_be_list(selector):
            return taken
        merged = _item_by_item(union(map(cells, [taken, *options])), list(map(self._directed, [selector, *options])))
        return union([merged, taken]) if keeps_selector or single(selector).kinds else merged

    def passed(self, call: Call, before: Sequence[Argument]) -> Sequence[Type]:
        if not (isinstance(function := call.function, SheetFunction) and function.passes):
            return ()
        # What one call makes may reach the start of the next.
        self._has_firm, self._has_leaning = True, self._has_leaning or (function.folds and _may_lean(call))
        return function.passes(*map(self._directed, map(_given, before, before)))

    def narrowing(self) -> SheetNarrowing:
        return SheetNarrowing()

    def reporting_to(self, findings: Findings) -> "SheetCalls":
        other = SheetCalls(self._context, findings, thorough=False)
        other._has_firm, other._has_leaning = self._has_firm, self._has_leaning
        return other

    def apply(self, function: Function, arguments: Sequence[Argument], keywords: tuple[str, ...], at: Located) -> Type:
        written = [self._written.get(each.place, each) for each in arguments]
        if function is follow and isinstance(step := arguments[1].place, Constant):
            return self._path(arguments[0].type, written[0].place, step.value, at)
        if self._thorough:
            from exprlang._analysis.lints.pasted import check_pasted  # It loads families that the formula may not use.

            check_pasted(function, written, at, self._findings)
        if not isinstance(function, SheetFunction):
            if function.implicit:
                self._written[at] = written[0]
            return function.gives(*(each.type for each in arguments)) if function.gives else ANY
        if self._thorough:
            check_cells(function, written, at, self._findings)
        self._has_firm |= function.direction == "firm"
        given = list(map(self._directed, map(_given, arguments, written)))
        lists = {n: each for n, each in enumerate(given) if function.keeps_shape(n) and self._may_be_list(each)}
        one = [cells(each) if place in lists else each for place, each in enumerate(given)]
        result = self._as_computed(function, self._result(function, one, written))
        self._has_leaning |= function.direction == "leaning" and list in result.kinds
        if not lists:
            return result
        # A function that takes faults gives one value where a whole list has failed.
        may_be_one = all(single(each).kinds or function.coercion(place).takes_faults for place, each in lists.items())
        return union([_item_by_item(result, list(lists.values())), result if may_be_one else NEVER])

    def _directed(self, given: Type) -> Type:
        """Where a leaning list may meet a firm one, any flat list may turn out to be a row."""
        may_turn = self._has_leaning and self._has_firm and list in given.kinds
        return replace(given, kinds=given.kinds | {tuple}) if may_turn else given

    def _may_be_list(self, given: Type) -> bool:
        return bool(given.kinds & SEQUENCES) and (self._context.is_final or not given.is_vague)

    def _result(self, function: SheetFunction, given: Sequence[Type], written: Sequence[Argument]) -> Type:
        """Of one application."""
        if function.gives:
            # A lookup's keys, and then its results.
            if len(given) > 2 and Role.COMPARED in function.roles(1) and Role.RETURNED in function.roles(2):
                return function.gives(*given, paired=self._are_paired(written[1].place, written[2].place))
            return function.gives(*given)
        if function.returns is Amount:
            return self._amount(function, given)
        roles = [(each, function.roles(place)) for place, each in enumerate(given)]
        passed = [cells(each) if Role.ITEMS in role else each for each, role in roles if Role.RETURNED in role]
        return union(passed) if passed else type_of(function.returns)

    def _amount(self, function: SheetFunction, given: Sequence[Type]) -> Type:
        pairs = zip(map(function.coercion, range(len(given))), given, strict=True)
        amounts = [each for coercion, each in pairs if coercion.exact or coercion.holds_amounts]
        kinds = union(map(cells, amounts)).kinds
        if Decimal not in kinds:
            return of_kinds(float)
        if any(each.kinds == {Decimal} for each in amounts) and function.coercion(0).exact:
            return of_kinds(Decimal)
        # Of no numbers the total is 0.0, which a formula gives as 0.
        is_exact = kinds <= {Decimal, NoneType} and all(single(each).kinds <= {Decimal} for each in amounts)
        return of_kinds(Decimal, int if is_exact and not self._context.is_final else float)

    def _as_computed(self, function: SheetFunction, result: Type) -> Type:
        is_final = self._context.is_final
        if Serial in result.kinds:
            beyond = [float if datetime in result.kinds else int, int] if is_final else []
            result = of_kinds(*result.kinds - {Serial}, *beyond)
        is_exact = function.variant is Variant.DECIMAL if is_final else self._context.decimal
        if is_exact and innermost(result).kinds & {float, Decimal}:
            return exact(union([result, of_kinds(float) if Decimal in result.kinds else NEVER]), also={int})
        return result

    def _are_paired(self, keys: Located, results: Located) -> bool:
        if isinstance(keys, Constant):
            return type(keys.value) in SEQUENCES and len(keys.value) > 1
        if isinstance(keys, Field) and isinstance(results, Field):
            return keys.name == results.name
        return self._lengths.get(keys, keys) == self._lengths.get(results)

    def _path(self, found: Type, origin: Located, step: Step | None, at: Located) -> Type:
        """A path goes through each item of a list, and flattens what it finds there by one level."""
        ends: list[Type] = []
        levels, is_list, keys = 0, False, list[str]()

        def end(value: Type) -> None:
            listed = accumulate(range(levels), lambda outer, _: items(outer), initial=value)
            flattened = union([single(next(listed)), *listed])
            ends.extend([NEVER if is_list else value, list_of(flattened) if levels else NEVER])

        while step and found.kinds and not found.is_vague:
            if NoneType in found.kinds:
                end(NONE)
            if found.kinds & SEQUENCES and not step.is_position:
                others = single(found).without_none()
                found, levels, is_list = union([others, items(found)]), levels + 1, is_list or not others.kinds
                continue
            if step.optional:
                end(NONE)
            record, member = found.record if dict in found.kinds else None, NEVER
            is_dotted_key = bool(step.following and record and step.rest in record.members)
            if step.following and dict in found.kinds and (is_dotted_key or not record or record.is_open):
                end(member_named(found, step.rest))
            try:
                member = member_named(found, step.key) if dict in found.kinds else NEVER
            except UnknownKey as unknown:
                if not is_dotted_key and not found.kinds & SEQUENCES:
                    self._findings.unknown_key("error", at, unknown)
                    return ANY
            if not found.kinds & CONTAINERS:
                message = f"{found.without_none().described} has no `{shorten(step.key)}`"
                self._findings.report("error", at, "unknown-key", message, "end the path before it")
                return ANY
            keys.append(step.key)
            is_settled = record and is_dotted_key and step.rest not in record.optional
            found, step = NEVER if is_settled else union([items(found), member]), step.following
        if isinstance(origin, Field) and not step and not found.kinds & SEQUENCES:
            self._lengths[at] = origin.name, *keys[:-1]
        end(ANY if step and found.kinds else NONE if step and step.optional and not keys else found)
        return union(ends)


def _may_lean(root: Call) -> bool:
    return any(isinstance(node, Call) and getattr(node.function, "direction", "") == "leaning" for node in walk(root))


def _given(argument: Argument, written: Argument) -> Type:
    if isinstance(argument.place, Constant) and argument.place.value is OMITTED:
        return NEVER
    is_only_of_faults = not items(argument.type).kinds and written.type.kinds.isdisjoint(SEQUENCES)
    return single(argument.type) if is_only_of_faults else argument.type


def _item_by_item(result: Type, arguments: Sequence[Type]) -> Type:
    """A list has no room for lists, so of such a result only the first item is kept."""
    cell = union([innermost(result), NONE if result.kinds & SEQUENCES else NEVER])
    lists = [each.only(SEQUENCES) for each in arguments if each.kinds & SEQUENCES]
    if all(tuple in each.kinds and is_line(each) and (len(lists) == 1 or list not in each.kinds) for each in lists):
        return line(cell)
    return grid(cell, flat=all(map(is_flat, lists)))
