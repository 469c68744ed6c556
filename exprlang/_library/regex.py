"""RE2 under a budget. It never backtracks, so a search costs at most the text's length times the pattern's width."""

import math
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from exprlang._core.budget import Budget
from exprlang._core.errors.exceptions import BadValue
from exprlang._core.errors.quoting import quoted, shorten

_PATTERN_BYTES = 512 * 1024
_LARGE_PATTERN_BYTES = (2 * 1024 * 1024, 8 * 1024 * 1024)
"""For patterns that are large only as each copy of a class such as `\\pL` takes over a thousand instructions."""
_LARGEST_WITHOUT_CLASSES = 5_000
_NODE_BYTES = 160
_KEPT_PATTERNS = 64
_KEPT_LARGE_PATTERNS = 4
_FAILED_COMPILE_STEPS = 10_000
_SIMPLE_WIDTH = 16
_MOST_REPEATS = 1000
_COUNTED_REPEAT = re.compile(r"\{(?:\d{0,4},)?(\d{1,4}),?\}")
_UNBOUNDED_REPEAT = re.compile(r"[*+]|,\}")
_FOLDS_CASE = re.compile(r"\(\?[a-zA-Z]*i")
_ESCAPE = re.compile(r"\\(?:(?P<unicode>[pP](?:\{[^}]{0,40}\}|.))|Q.*?(?:\\E|(?P<open>\Z))|.)", re.DOTALL)
_MAY_PREFER_NOTHING = re.compile(r"\||[*?}]\?|\(\?[a-z]*U")

_Span = tuple[int, int]


@dataclass(frozen=True, slots=True)
class Match:
    re: Any
    string: str
    spans: list[_Span]
    """In characters, of the match and then of each group. One that took no part starts at -1."""

    def start(self) -> int:
        return self.spans[0][0]

    def end(self) -> int:
        return self.spans[0][1]


@dataclass(frozen=True, slots=True)
class Pattern:
    """RE2 is given UTF-8, which spares its wrapper from encoding the text again for each search."""

    compiled: Any
    width: int
    """How many places in the pattern a search may have to follow at once."""
    looks_far: bool
    """Whether a search may read on to the end of the text before it settles for an early match."""
    may_split: bool
    r"""Whether it has `\B`, which RE2 also finds between the bytes of one character."""
    may_prefer_nothing: bool
    """Whether it may match the empty text where it could match more, as `a*?` and `^|a` do."""

    def search(self, budget: Budget, text: str) -> Match | None:
        self._charge_scan(budget, text)
        spans = self._next(budget, data := text.encode(), 0)
        return None if spans is None else Match(self.compiled, text, _in_characters(spans, text, data, (0, 0)))

    def test(self, budget: Budget, text: str, *, whole: bool = False) -> bool:
        if self.may_split and not whole:
            return self.search(budget, text) is not None
        self._charge_scan(budget, text)
        return self.tester(whole)(text.encode()) is not None

    def charge_bytes(self, budget: Budget, size: int) -> None:
        budget.spend(10 + 3 * self.compiled.groups + (size * (4 + self.width) >> 6))

    def tester(self, whole: bool) -> Any:
        return self.compiled.fullmatch if whole else self.compiled.search

    def scan(self, budget: Budget, text: str) -> Iterator[Match]:
        """Each match in turn, as Python's `re` finds them: after an empty one, the next may start at the same place."""
        self._charge_scan(budget, text)
        data, reached = text.encode(), (0, 0)
        spans = self._next(budget, data, 0)
        while spans:
            start, end = spans[0]
            match = Match(self.compiled, text, _in_characters(spans, text, data, reached))
            reached = end, match.end()
            self._charge_again(budget, len(text) - match.end())
            yield match
            if start < end:
                spans = self._next(budget, data, end)
            else:
                spans = self._not_empty(budget, data, end) or self._next(budget, data, end + 1)

    def _next(self, budget: Budget, data: bytes, position: int) -> list[_Span] | None:
        while position <= len(data):
            if not _is_inside_character(data, position):
                if (found := self.compiled.search(data, position)) is None:
                    return None
                if not _is_inside_character(data, position := found.start()):
                    return _spans(found, self.compiled.groups)
                self._charge_again(budget, len(data) - position)
            position += 1
        return None

    def _not_empty(self, budget: Budget, data: bytes, start: int) -> list[_Span] | None:
        """The pattern's first choice among the matches that start here and are not empty."""
        if not self.may_prefer_nothing or start == len(data):
            return None
        self._charge_again(budget, len(data) - start)
        source = self.compiled.pattern
        end = compile_pattern(budget, source, longest=True).compiled.match(data, start).end()
        if end == start:
            return None
        # RE2 has no option for this. So the pattern shares the longest match with a filler too short for all of it.
        thousands, rest = divmod(len(data[start:end].decode()) - 1, _MOST_REPEATS)
        filler = f".{{0,{_MOST_REPEATS}}}" * thousands + f".{{0,{rest}}}"
        closing = r"\E" if any(each["open"] is not None for each in _ESCAPE.finditer(source)) else ""
        try:
            padded = compile_pattern(budget, f"(?:{source}{closing})((?s:{filler}))")
        except BadValue:
            problem = f"the pattern {quoted(shorten(source))} matches both nothing and a very long text at one place"
            raise BadValue(problem, "make it match at least one character, as with + in place of *") from None
        budget.spend((end - start) * (4 + padded.width) >> 6)
        *spans, (stop, _) = _spans(padded.compiled.fullmatch(data, start, end), self.compiled.groups + 1)
        return [(start, stop), *spans[1:]]

    def _charge_scan(self, budget: Budget, text: str) -> None:
        self.charge_bytes(budget, len(text) * (1 if text.isascii() else 3))

    def _charge_again(self, budget: Budget, left: int) -> None:
        ahead = left if self.looks_far else self.width
        rescan = ahead >> 8 if self.width <= _SIMPLE_WIDTH else ahead * self.width >> 6
        budget.spend(10 + 3 * self.compiled.groups + rescan)


def _spans(found: Any, groups: int) -> list[_Span]:
    return [found.span(number) for number in range(groups + 1)]


def _is_inside_character(data: bytes, position: int) -> bool:
    return position < len(data) and data[position] & 0xC0 == 0x80


def _in_characters(spans: list[_Span], text: str, data: bytes, reached: tuple[int, int]) -> list[_Span]:
    """`reached` is a place before the match, in bytes and in characters."""
    if len(text) == len(data):
        return spans
    position, count = reached
    counts = {-1: -1}
    for offset in sorted({offset for span in spans for offset in span} - {-1}):
        count = counts[offset] = count + len(data[position:offset].decode())
        position = offset
    return [(counts[start], counts[end]) for start, end in spans]


def compile_pattern(budget: Budget, source: str, *, longest: bool = False) -> Pattern:
    """Charged on first use in each evaluation, whether or not it is cached, so that outcomes do not vary."""
    paid: dict[tuple[str, bool], Pattern] = budget.memo.setdefault(compile_pattern, {})
    budget.spend(len(source) >> 9)
    if pattern := paid.get((source, longest)):
        return pattern
    pattern = _compile_small(budget, source, longest) or _compile_large(budget, source, longest)
    if len(paid) < _KEPT_PATTERNS:
        paid[source, longest] = pattern
    return pattern


def _compile_small(budget: Budget, source: str, longest: bool) -> Pattern | None:
    _charge_parsing(budget, source)
    try:
        pattern = _small(source, longest, _PATTERN_BYTES)
    except BadValue:
        budget.spend(_FAILED_COMPILE_STEPS)
        raise
    size = pattern.compiled.programsize if pattern else 0
    budget.spend(size * (2 + size // 4096) if pattern else _FAILED_COMPILE_STEPS)
    return pattern


def _compile_large(budget: Budget, source: str, longest: bool) -> Pattern:
    """Other large patterns are refused, as RE2 may take quadratic time over them."""
    bare = _ESCAPE.sub(lambda escape: r"\d" if escape["unicode"] else escape[0], source)
    outline = _compile_small(budget, bare, longest) if bare != source else None
    size = outline.compiled.programsize if outline else math.inf
    for most in _LARGE_PATTERN_BYTES if size <= _LARGEST_WITHOUT_CLASSES else ():
        _charge_parsing(budget, source)
        budget.spend(most >> 4)
        budget.allocate(4 * most)
        if pattern := _large(source, longest, most):
            return replace(pattern, width=min(pattern.width, int(3 * size) * (8 + pattern.compiled.groups) // 8))
    hint = "lower its counts, or write `+` in place of one and test the length apart"
    raise BadValue(f"{quoted(shorten(source))} is not a pattern: it is too large", hint)


def _charge_parsing(budget: Budget, source: str) -> None:
    unicode_classes = source.count("\\p") + source.count("\\P")
    folded_classes = source.count("-") + unicode_classes if _FOLDS_CASE.search(source) else 0
    budget.spend(50 + 2 * len(source) + 300 * unicode_classes + 1000 * folded_classes)
    # RE2 looks to the pattern's end for the close of each `[:`, and writes repeats out before `max_mem` applies.
    copies = sum(map(int, _COUNTED_REPEAT.findall(source)))
    budget.spend((source.count("[:") * len(source) >> 9) + (copies >> 2))
    budget.allocate(_NODE_BYTES * (len(source) + copies))


def _compile(source: str, longest: bool, most_bytes: int) -> Pattern | None:
    """None if it needs more bytes."""
    import re2  # Loaded on first use: it is a large library.

    options = re2.Options()
    options.log_errors, options.longest_match, options.max_mem = False, longest, most_bytes
    hint = "patterns are RE2's, which has no lookahead, lookbehind or backreference" if "(?" in source else None
    if re.search(r"(?<!\\)(?:\\\\)*+\\C", source):
        raise BadValue("a pattern cannot use \\C, which would split a character")
    try:
        compiled = re2.compile(source, options)
    except re2.error as error:
        reason = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else error.args[0]
        if reason.startswith("pattern too large"):
            return None
        raise BadValue(f"{quoted(shorten(source))} is not a pattern: {shorten(reason)}", hint) from None
    if most_bytes > _PATTERN_BYTES:
        re2.purge()  # Its own cache would keep 128 of them.
    repeats = math.prod(sorted(max(1, int(each)) for each in _COUNTED_REPEAT.findall(source))[-10:])
    width = min(compiled.programsize, len(source) * min(repeats, _MOST_REPEATS)) * (8 + compiled.groups) // 8
    return Pattern(
        compiled,
        width,
        looks_far=bool(_UNBOUNDED_REPEAT.search(source)),
        may_split="\\B" in source,
        may_prefer_nothing=bool(_MAY_PREFER_NOTHING.search(source)),
    )


_small = lru_cache(_KEPT_PATTERNS)(_compile)
_large = lru_cache(_KEPT_LARGE_PATTERNS)(_compile)


def substitute(budget: Budget, text: str, matches: Iterator[Match], replacement: Callable[[Match], list[str]]) -> str:
    """The text with each match changed to the pieces that `replacement` gives for it."""
    pieces, position = [], 0
    for match in matches:
        new = [text[position : match.start()], *replacement(match)]
        budget.spend(len(new))
        budget.allocate_text(2 * sum(map(len, new)))
        pieces += new
        position = match.end()
    budget.allocate_text(2 * (len(text) - position))
    return "".join([*pieces, text[position:]])


def group(budget: Budget, match: Match, which: int | str) -> str | None:
    """A numbered or named group's text; None if it took no part in the match."""
    if which not in match.re.groupindex if isinstance(which, str) else not 0 <= which <= match.re.groups:
        raise BadValue(f"the pattern has no group {shorten(str(which))}")
    start, end = match.spans[match.re.groupindex[which] if isinstance(which, str) else int(which)]
    budget.spend(1 + (match.re.groups if isinstance(which, str) else 0))
    budget.allocate_text(end - start)
    return None if start < 0 else match.string[start:end]
