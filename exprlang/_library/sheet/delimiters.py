"""Finding delimiters in a text: all of them, or the nth from either end."""

from collections.abc import Iterator, Sequence
from heapq import heapify, heappop, heappush
from itertools import islice

from exprlang._core.budget import Budget

Span = tuple[int, int]


def find_delimiter(
    budget: Budget, text: str, delimiters: Sequence[str], instance: int, *, match_end: bool = False
) -> Span | None:
    """A negative `instance` counts from the end. With `match_end`, the far end of the text is one more delimiter."""
    if instance < 0:  # str.rfind is quadratic at worst, so the texts are turned round instead.
        budget.spend((len(text) + sum(map(len, delimiters))) >> 7)
        span = find_delimiter(budget, text[::-1], [each[::-1] for each in delimiters], -instance, match_end=match_end)
        return span and (len(text) - span[1], len(text) - span[0])
    if "" in delimiters:
        return 0, 0
    if instance > len(text) + 1:
        return None
    return next(islice(delimiter_spans(budget, text, delimiters, match_end=match_end), instance - 1, None), None)


def delimiter_spans(budget: Budget, text: str, delimiters: Sequence[str], *, match_end: bool) -> Iterator[Span]:
    """They do not overlap. Of two delimiters that start at one place, the first in the list counts. None is empty."""
    budget.spend(2 + sum(2 + (len(each) >> 4) + (len(text) * min(8 + len(each), 128) >> 9) for each in delimiters))
    ahead = [(start, rank) for rank, each in enumerate(delimiters) if (start := text.find(each)) >= 0]
    heapify(ahead)
    end = 0
    while ahead:
        start, rank = heappop(ahead)
        delimiter = delimiters[rank]
        budget.spend(2 + (len(delimiter) >> 4))
        if start >= end:
            end = start + len(delimiter)
            yield start, end
        if (start := text.find(delimiter, end)) >= 0:
            heappush(ahead, (start, rank))
    if match_end:
        yield len(text), len(text)
