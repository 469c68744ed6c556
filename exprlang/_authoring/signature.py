"""`signature`: the call and the parameter at the cursor, in unfinished text."""

from bisect import bisect_left

from exprlang._analysis.context import Context
from exprlang._authoring import callees
from exprlang._authoring.callees import Callee
from exprlang._authoring.complete.dots import free_path
from exprlang._authoring.complete.draft import OPENER_OF, Draft, draft_at
from exprlang._authoring.complete.scopes import bindings
from exprlang._authoring.function_info import Signature
from exprlang._core.limits import Limits
from exprlang._library.python import FUNCTIONS
from exprlang._library.python.dots import Owner, owner_of
from exprlang._library.python.methods import METHODS
from exprlang._syntax.hints.wording import SHEET
from exprlang._syntax.python.dot_lowering import mirrored


def signature(context: Context, limits: Limits, offset: int) -> Signature | None:
    if (draft := draft_at(context, limits, offset)) is None:
        return None
    brackets = _open_brackets(draft)
    bracket = next((each for each in brackets if draft.pieces[each].text == "(" and draft.name(each - 1)), None)
    if bracket is None or len(brackets) > limits.depth:
        return None
    is_sheet = context.syntax is SHEET
    commas = _sheet_commas(draft, bracket) if is_sheet else _python_commas(draft, bracket)
    callee = _sheet_callee(draft, bracket, context) if is_sheet else _python_callee(draft, bracket, context)
    if callee is None:
        return None
    position = sum(draft.pieces[each].end <= offset for each in commas)
    argument = position if is_sheet else _python_argument(draft, [bracket, *commas][: position + 1], callee)
    active = None if argument is None else callee.taker(argument, is_last=position == len(commas))
    return Signature(callee.name, callee.usage, callee.parameters, active, callee.description)


def _open_brackets(draft: Draft) -> list[int]:
    """Those around the cursor, innermost first."""
    last = bisect_left(draft.pieces, draft.offset, key=lambda piece: piece.start) - 1
    if last < 0:
        return []
    around = draft.around(last)[:-1]
    if draft.kind(last) in OPENER_OF.values():
        return [last, *around]
    return around[1:] if around and draft.ends.get(around[0]) == last else around


def _sheet_commas(draft: Draft, bracket: int) -> list[int]:
    return [place for place in draft.children[bracket] if draft.kind(place) in (",", ";")]


def _python_commas(draft: Draft, bracket: int) -> list[int]:
    """Not those between the names of a lambda or of a loop."""
    commas, awaited = [], None
    for place in draft.children[bracket]:
        kind = draft.pieces[place].text if place == draft.here and draft.name(place) == "in" else draft.kind(place)
        if awaited is None and kind == ",":
            commas.append(place)
        awaited = None if kind == awaited else {"lambda": ":", "for": "in"}.get(kind, awaited)
    return commas


def _python_argument(draft: Draft, starts: list[int], callee: Callee) -> int | str | None:
    """The position or the keyword of the argument after the last of these separators."""
    *earlier, keyword = (_keyword_after(draft, each) for each in starts)
    if keyword or not any(earlier):
        return keyword or len(earlier)
    # Only a keyword may follow a keyword.
    typed, positional = draft.name(starts[-1] + 1), earlier.count("")
    free = (name for name, place in callee.by_keyword.items() if place >= min(positional, callee.fixed))
    return next((name for name in free if name.startswith(typed) and name not in earlier), typed)


def _keyword_after(draft: Draft, separator: int) -> str:
    # The cursor stands between pieces as an empty name.
    places = [each for each in range(separator + 1, separator + 4) if each != draft.here or draft.pieces[each].text]
    return draft.name(places[0]) if draft.kind(places[1]) == "=" else ""


def _python_callee(draft: Draft, bracket: int, context: Context) -> Callee | None:
    name, before = draft.name(bracket - 1), draft.kind(bracket - 2)
    variables = {name for name, _ in bindings(draft, bracket - 1)}
    if before == ".":
        return _after_dot(name, free_path(draft, bracket - 1, variables), context) if context.dots else None
    if before in ("def", "class") or name in variables:
        return None
    if name in context.functions:
        return callees.hosted(name, context.functions[name], context.syntax)
    if name == "field":
        return callees.field_reader(context.syntax)
    return callees.built_in(FUNCTIONS[name]) if name in FUNCTIONS else None


def _after_dot(name: str, owner: str, context: Context) -> Callee | None:
    if (dotted := f"{owner}.{name}") in context.functions:
        return callees.hosted(dotted, context.functions[dotted], context.syntax)
    if owner and owner_of(dotted.split("."), 2) in (Owner.MODULE, Owner.TYPE):
        function = mirrored(owner).get(name)
        return callees.built_in(function) if function else None
    return callees.method(name, METHODS[name].function) if name in METHODS else None


def _sheet_callee(draft: Draft, bracket: int, context: Context) -> Callee | None:
    from exprlang._library.sheet import SHEET_FUNCTIONS  # Its library is loaded only for its users.
    from exprlang._syntax.sheet.lexer import function_name

    written = draft.name(bracket - 1)
    name = function_name(written)
    for outer in draft.around(bracket)[:-1]:
        given = draft.split(outer, ",", ";") if function_name(draft.name(outer - 1)) == "LET" else []
        for bound, later in zip(given[::2], given[2::2], strict=False):  # A name is known only after its own value.
            if bound and later and later[0] < bracket and draft.name(bound[0]).upper() == name:
                return None
    if hosted := [each for each in context.functions if each.upper() == name]:
        chosen = written if written in hosted else hosted[0]
        return callees.hosted(chosen, context.functions[chosen], SHEET)
    if name == "FIELD":
        return callees.field_reader(SHEET)
    return callees.sheet_built_in(SHEET_FUNCTIONS[name]) if name in SHEET_FUNCTIONS else None
