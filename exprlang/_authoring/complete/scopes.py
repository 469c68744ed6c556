"""The variables that unfinished Python text binds around the cursor."""

from collections.abc import Iterator
from itertools import pairwise, takewhile

from exprlang._authoring.complete.draft import TOP, Draft

Binding = tuple[str, str]
"""A name, and an expression that has its type; empty if there is none."""

_LONGEST_TARGET = 50
_TARGET_PARTS = frozenset({"name", ",", "*", "(", ")", "[", "]"})
_LONGEST_ITERABLE = 1_000


def bindings(draft: Draft, here: int) -> Iterator[Binding]:
    """Outermost first, so that each expression needs only those before it."""
    yield from _statements(draft, here)
    for bracket in reversed(draft.around(here)):
        if bracket != TOP:
            yield from _comprehension(draft, draft.children[bracket], here)
        yield from _lambdas(draft, bracket, here)


def is_being_bound(draft: Draft, here: int) -> bool:
    """Whether a new name is due here, which nothing can suggest."""
    place = here - 1
    while draft.kind(place) in (",", "*", "(", "[") or (draft.kind(place) == "name" and place < here - 1):
        place -= 1
    return draft.kind(place) in ("for", "lambda") or draft.kind(here - 1) in ("def", "class", "as", "import")


def _comprehension(draft: Draft, places: list[int], here: int) -> Iterator[Binding]:
    starts = [at for at, place in enumerate(places) if draft.kind(place) in ("for", "if")]
    is_in_element = None
    for start, stop in pairwise([*starts, len(places)]):
        if draft.kind(places[start]) != "for":
            continue
        if is_in_element is None:
            is_in_element = here < places[start]
        # A clause sees only the loops before it.
        if is_in_element or (stop < len(places) and places[stop] < here):
            yield from _loop(draft, places[start:stop])


def _loop(draft: Draft, clause: list[int]) -> Iterator[Binding]:
    first = clause[0] + 1
    target = list(takewhile(lambda place: draft.kind(place) in _TARGET_PARTS, range(first, first + _LONGEST_TARGET)))
    iterable = draft.text([place for place in clause if place > first + len(target)])[:_LONGEST_ITERABLE]
    written = " ".join(draft.pieces[place].text for place in target)
    for name in filter(None, map(draft.name, target)):
        yield name, f"[{name} for {written} in ({iterable}\n)][0]"


def _lambdas(draft: Draft, bracket: int, here: int) -> Iterator[Binding]:
    names: list[str] = []
    in_parameters = False
    for place in takewhile(lambda place: place < here, draft.children[bracket]):
        kind = draft.kind(place)
        if kind in ("lambda", ":"):
            in_parameters = kind == "lambda"
        elif in_parameters and kind == "name":
            names.append(draft.name(place))
        elif not in_parameters and (kind == "," or (kind == "\n" and bracket == TOP)):
            names.clear()
    if len(names) == 1 and bracket != TOP and draft.kind(bracket - 1) == "name":
        given = draft.split(bracket, ",")
        items = draft.text(given[0])
        is_one_of_several = len(given) > 1 and given[1] and draft.kind(given[1][0] + 1) != "="
        yield names[0], items if is_one_of_several else f"list({items}\n)[0]"
    else:
        yield from ((name, "") for name in names)


def _statements(draft: Draft, here: int) -> Iterator[Binding]:
    """What the lines above bind, without regard to their blocks."""
    current = [here, *draft.around(here)][-2]
    for line in draft.split(TOP, "\n", ";", ":"):
        if not line or line[0] >= here:
            continue
        kinds = list(map(draft.kind, line))
        if line[-1] >= current:
            yield from _comprehension(draft, line, here) if kinds[0] != "for" else ()
        elif kinds[0] == "for":
            yield from _loop(draft, line)
        elif kinds[:3] == ["def", "name", "("]:
            yield draft.name(line[1]), ""
            parameters = (draft.name(each[0]) for each in draft.split(line[2], ",") if each)
            yield from ((name, "") for name in parameters if name)
        elif kinds[:2] == ["name", "="]:
            yield draft.name(line[0]), draft.text(line[2:])
        elif "=" in kinds and set(kinds[: (stop := kinds.index("="))]) <= {"name", ","}:
            yield from ((name, "") for name in map(draft.name, line[:stop]) if name)
    for place in range(here):
        if draft.kind(place) == "name" and (draft.kind(place + 1) == ":=" or draft.kind(place - 1) == "as"):
            yield draft.name(place), ""
