"""The types of calls and operators in Python syntax, from what the registry declares and from probing."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date, datetime
from decimal import Decimal
from types import NoneType

from exprlang._analysis.context import Context
from exprlang._analysis.findings import Findings
from exprlang._analysis.lints import python as lints
from exprlang._analysis.types.inference import Argument
from exprlang._analysis.types.narrowing import Narrowing
from exprlang._analysis.types.probing import (
    MOST_ARGUMENTS,
    SAMPLES,
    UNKNOWN,
    Probed,
    attempt,
    is_mismatch,
    probe,
    samples_of,
)
from exprlang._core.errors import FormulaError
from exprlang._core.errors.exceptions import Mismatch
from exprlang._core.function import Function, Variant
from exprlang._core.signatures import places
from exprlang._core.tree import Call, Choice, Lambda, Located
from exprlang._core.types import ANY, KINDS, NEVER, NONE, SEQUENCES, Type, of_kinds, union
from exprlang._core.values import CONTAINERS, NUMBERS
from exprlang._library.decimal.python import VARIANTS
from exprlang._library.python import FUNCTIONS
from exprlang._library.python.arithmetic import BINARY
from exprlang._library.python.containers import subscript
from exprlang._library.python.dots import Dot
from exprlang._library.python.formatting import format_
from exprlang._library.python.results import UnknownKey
from exprlang._schema.annotations import type_of
from exprlang._schema.decimal import exact

_EXACT = {each.usual: each for each in VARIANTS if each.variant is Variant.DECIMAL}
_DEFAULTS = {str: '""', list: "[]", tuple: "[]", dict: "{}"} | dict.fromkeys(NUMBERS, "0")


class PythonCalls:
    def __init__(self, context: Context, findings: Findings) -> None:
        self._context, self._findings = context, findings
        self._blanks_reported: set[str] = set()

    def choose(self, node: Choice, selector: Type, options: Sequence[Type]) -> Type:
        return union(options)

    def passed(self, call: Call, before: Sequence[Argument]) -> Sequence[Type]:
        given = [each.type for each in before[: len(call.arguments) - len(call.keywords)]]
        return [given[0].iterated if len(given) == 1 else union(given)]

    def narrowing(self) -> Narrowing:
        return Narrowing()

    def reporting_to(self, findings: Findings) -> "PythonCalls":
        return PythonCalls(self._context, findings)

    def apply(self, function: Function, arguments: Sequence[Argument], keywords: tuple[str, ...], at: Located) -> Type:
        if function.implicit and function.gives:
            return function.gives(arguments[0].type)
        result = self._usual(function.usual, arguments, keywords, at)
        if function.variant is Variant.RAW:  # Some keys make it convert what it looks into.
            return union([result, exact(result)])
        return exact(result) if function.variant is Variant.DECIMAL else result

    def _usual(self, function: Function, arguments: Sequence[Argument], keywords: tuple[str, ...], at: Located) -> Type:
        arguments = [each._replace(type=ANY) if isinstance(each.place, Lambda) else each for each in arguments]
        if not all(each.type.kinds for each in arguments):
            return NEVER
        try:
            function.require_arguments(len(arguments) - len(keywords) - function.clocked, keywords)
        except Mismatch:
            return ANY  # Reported with the names.
        probed = self._probe(function, arguments, keywords)
        if mismatch := self._mismatch(function, arguments, keywords, probed):
            self._findings.mismatch(at, mismatch.message, mismatch.hint)
            return ANY
        self._check_blanks(function, arguments, keywords)
        if len(arguments) - len(keywords) == 1 and "key" not in keywords:
            self._check_items(function, arguments[0].type, at)
        if function is subscript:
            self._check_position(arguments[0].type, arguments[1])
        lints.check_call(function, arguments, at, self._context, self._findings)
        try:
            return _result(function, arguments, keywords, probed)
        except UnknownKey as unknown:
            reads_key = function is subscript or isinstance(function, Dot)
            is_sure = reads_key and arguments[0].type.kinds <= {dict, NoneType}
            place = arguments[-1].place if len(arguments) == 2 and not keywords else at
            self._findings.unknown_key("error" if is_sure else "warning", place, unknown)
            return ANY

    def _probe(self, function: Function, arguments: Sequence[Argument], keywords: tuple[str, ...]) -> Probed:
        if function is format_ or any(isinstance(each.place, Lambda) for each in arguments):
            return UNKNOWN
        if isinstance(function, Dot):
            outcomes = [attempt(function, (each, arguments[1].type.constant)) for each in samples_of(arguments[0].type)]
            return Probed(None, outcomes[0]) if all(map(is_mismatch, outcomes)) else UNKNOWN
        used = _EXACT.get(function, function) if self._context.decimal else function
        return probe(used, [each.type.kinds for each in arguments], keywords)

    def _mismatch(
        self, function: Function, arguments: Sequence[Argument], keywords: tuple[str, ...], probed: Probed
    ) -> FormulaError | Mismatch | None:
        """Why the call fails for every value of these types, if it does."""
        parameters = map(function.parameter, places(len(arguments), keywords))
        for parameter, (given, _) in zip(parameters, arguments, strict=True):
            if parameter and parameter.types and not given.kinds & parameter.types:
                return parameter.refusal(samples_of(given)[0], function.name)
        if function is format_ and isinstance(spec := arguments[1].type.constant, str):
            samples = (each for kind in KINDS if kind in arguments[0].type.kinds for each in SAMPLES[kind])
            outcomes = [attempt(format_, (sample, spec)) for sample in samples]
            if all(isinstance(each, FormulaError) and "limit" not in each.code for each in outcomes):
                return outcomes[0]  # type: ignore[no-any-return]
        return probed.mismatch

    def _fails_on_blank(
        self, function: Function, arguments: Sequence[Argument], keywords: tuple[str, ...], place: int
    ) -> bool:
        if len(arguments) > MOST_ARGUMENTS:  # Too many to probe, or to go through again for each of them.
            positional = len(arguments) - len(keywords)
            parameter = function.parameter(place if place < positional else keywords[place - positional])
            return bool(parameter and parameter.types and NoneType not in parameter.types)
        blank = [*arguments[:place], arguments[place]._replace(type=NONE), *arguments[place + 1 :]]
        return bool(self._mismatch(function, blank, keywords, self._probe(function, blank, keywords)))

    def _check_blanks(self, function: Function, arguments: Sequence[Argument], keywords: tuple[str, ...]) -> None:
        for place, (given, written) in enumerate(arguments):
            if NoneType not in given.kinds or given.is_vague or len(given.kinds) == 1:
                continue
            text = self._findings.text(written)
            if text not in self._blanks_reported and self._fails_on_blank(function, arguments, keywords, place):
                self._blanks_reported.add(text)
                default = next((_DEFAULTS[kind] for kind in KINDS if kind in given.kinds & _DEFAULTS.keys()), "…")
                hint = f"give a blank a value: coalesce({text}, {default}); or test `{text} is not None` first"
                self._findings.warn(written, "may-be-none", f"`{text}` may be None, and then this fails", hint)

    def _check_position(self, holder: Type, key: Argument) -> None:
        place, count = key.type.constant, len(holder.parts or ())
        if holder.kinds == {tuple} and count and isinstance(place, int) and not -count <= place < count:
            message = f"there is no position {self._findings.text(key.place)}"
            self._findings.warn(key.place, "type-mismatch", message, f"positions run from 0 to {count - 1}")
        elif holder.kinds == {dict} and holder.keys.kinds == {str} and str not in key.type.kinds:
            message = f"the keys of this dict are text, never {key.type.described}"
            self._findings.warn(key.place, "type-mismatch", message, "write the key in quotes, or as str(x)")

    def _check_items(self, function: Function, given: Type, at: Located) -> None:
        """`sum` of texts is no type error, since an empty list has a sum."""
        if not (parameter := function.parameter(0)) or not parameter.reading.consumes or not given.kinds <= SEQUENCES:
            return
        item = given.iterated
        if item.is_vague or item.kinds & CONTAINERS or not item.kinds:
            return
        outcomes = {type(each): attempt(function, ([each] * 2,)) for each in samples_of(item)}
        refused = {kind: each for kind, each in outcomes.items() if is_mismatch(each)}
        if len(refused) == len(outcomes):
            error = next(iter(refused.values()))
            self._findings.warn(at, "type-mismatch", error.message, error.hint)
        elif NoneType in refused:
            message = f"an item may be None, and then `{function.name}` fails"
            self._findings.warn(at, "may-be-none", message, "leave the blanks out: [x for x in items if x is not None]")


def _result(function: Function, arguments: Sequence[Argument], keywords: tuple[str, ...], probed: Probed) -> Type:
    types = [each.type for each in arguments]
    if function.gives:
        split = len(types) - len(keywords)
        return function.gives(*types[:split], **dict(zip(keywords, types[split:], strict=True)))
    declared = type_of(function.returns)
    if FUNCTIONS.get(function.name) is not function:
        return declared if declared != ANY else _operated(function, types, probed)
    # Which kind of number or date it gives depends on what it is given.
    if declared.kinds & {Decimal, date} and probed.results:
        return of_kinds(*probed.results)
    return union([declared, of_kinds(datetime)]) if date in declared.kinds else declared


def _operated(function: Function, operands: Sequence[Type], probed: Probed) -> Type:
    if probed.results is None or any(each.is_vague for each in operands):
        return ANY
    kinds = probed.results
    if function is BINARY["**"] and isinstance(power := operands[1].constant, int) and power >= 0:
        kinds = kinds & (operands[0].kinds | {int})
    if not kinds & CONTAINERS:
        return of_kinds(*kinds)
    joined = union(each.only(CONTAINERS) for each in operands)
    return replace(joined, kinds=kinds, parts=None, choices=None)
