"""Gives the last key of a path another name. Every way in which the formula could see that key must be known."""

from bisect import bisect_left
from collections.abc import Callable, Iterable
from typing import NamedTuple

from exprlang._analysis.context import Context
from exprlang._analysis.holdings import Path, is_position
from exprlang._analysis.paths import KeyRead, Trace
from exprlang._authoring.flows import traceable
from exprlang._authoring.rename.edits import (
    BY_HAND,
    Edit,
    Renaming,
    Use,
    python_edits,
    require_room,
    tokens_of,
    tokens_within,
)
from exprlang._authoring.spelling import python_text, sheet_path
from exprlang._core.errors.quoting import is_python_name, shorten
from exprlang._core.limits import Limits
from exprlang._core.tree import Field, HostCall, Inlined, Located, Node, Stretch, rewrite, walk
from exprlang._schema.annotations import field_type, optional_steps
from exprlang._syntax.hints.wording import PYTHON, sheet_text
from exprlang._syntax.submission import Submission
from exprlang._syntax.tokens import Token

_Site = tuple[int, int, int]
"""A stretch of the text, and a place among the keys that are written there."""


class Traced(NamedTuple):
    root: Node
    trace: Trace
    is_submission: bool

    @classmethod
    def of(cls, parsed: Node | Submission, context: Context, limits: Limits, known: Path) -> "Traced":
        root = traceable(parsed, context, limits, constants=True)
        return cls(root, Trace(root, known), isinstance(parsed, Submission))

    def first_read(self, path: Path, unless: Callable[[Located], bool] = lambda _: False) -> Located | None:
        reads = (each for each in self.trace.reads if each.key == path[-1] and path[:-1] in each.owners)
        return next((each.at for each in reads if not unless(each.at)), None)


class KeyRenaming:
    def __init__(self, renaming: Renaming, path: Path, context: Context, limits: Limits) -> None:
        self._renaming, self._path, self._context, self._limits = renaming, path, context, limits
        self._owner, self._new_path = path[:-1], (*path[:-1], renaming.new)

    def edits(self, parsed: Node | Submission) -> list[Edit]:
        renaming, before = self._renaming, Traced.of(parsed, self._context, self._limits, self._path)
        self._refuse_doubts(parsed, before)
        sites = self._sites([read for read in before.trace.reads if self._is_own(read.at)])
        if not sites:
            return []
        if rival := before.first_read(self._new_path):
            raise renaming.taken(self._shown(rival, before))
        reads = {site[0]: sites[site] for site in sorted(sites)}
        uses = [Use(*_stretch(read.at), may_be_bare=False) for read in reads.values()]
        require_room(renaming, uses, self._limits)
        self._wanted = self._reading(before, lambda read: renaming.new if _site(read) in sites else read.key)
        tokens = tokens_of(self._context, self._limits)
        if self._context.syntax is PYTHON:
            write = lambda use, quotes: self._in_python(reads[use.start], tokens, quotes)  # noqa: E731
            return list(python_edits(renaming, tokens, uses, write))
        return [self._in_sheet(reads[use.start], tokens_within(tokens, use)[0]) for use in uses]

    def reads_alike(self, parsed: Node | Submission) -> bool:
        """Whether the edited text reads the new key wherever the old one was read, and all else as before."""
        after = Traced.of(parsed, self._context, self._limits, self._new_path)
        return self._reading(after, lambda read: read.key) == self._wanted

    @staticmethod
    def _reading(traced: Traced, key: Callable[[KeyRead], str]) -> object:
        fields = [node.name for node in walk(traced.root) if isinstance(node, Field) and not node.otherwise]
        return traced.is_submission, fields, [(key(read), len(read.owners)) for read in traced.trace.reads]

    def _refuse_doubts(self, parsed: Node | Submission, before: Traced) -> None:
        owner = shorten(".".join(self._owner))
        for at in filter(self._is_own, before.trace.exposures(self._owner)):
            reason = f"here `{owner}` is used whole, so the names of its keys may matter"
            raise self._renaming.refusal(reason, f"read each key by its name, or {BY_HAND}", _stretch(at))
        # What a named formula reads of a constant by itself is for the renaming of its own text.
        given = self._hiding_their_constants(before)
        for at in filter(None, [*given.trace.exposures(self._owner), given.first_read(self._path, self._is_own)]):
            if not self._is_own(at):
                reason = f"the named formula that is called here gets `{owner}`, and may read the key"
                hint = f"pass it the key's value, or change it and {BY_HAND}"
                raise self._renaming.refusal(reason, hint, self._shown(at, before))
        spelt = tuple(".".join(self._path).split("."))
        if spelt != self._path and (read := Traced.of(parsed, self._context, self._limits, spelt).first_read(spelt)):
            raise self._renaming.refusal(
                "the dots here may be a path or part of a key", BY_HAND, self._shown(read, before)
            )

    def _is_own(self, at: Located) -> bool:
        """Whether it is in this text, and not in a named formula's."""
        return at.start <= len(self._renaming.source)

    def _shown(self, at: Located, traced: Traced) -> Stretch:
        """For a part of a named formula, the call that leads there."""
        calls = [node for node in walk(traced.root) if isinstance(node, Inlined) and self._is_own(node)]
        leading = (call for call in calls if any(node.start <= at.start < node.end for node in walk(call.body)))
        return _stretch(at if self._is_own(at) else next(leading, traced.root))

    def _hiding_their_constants(self, traced: Traced) -> Traced:
        if self._path[0] not in self._context.constants or not any(isinstance(n, Inlined) for n in walk(traced.root)):
            return traced

        def hidden(node: Node) -> Node:
            is_theirs = isinstance(node, Field) and not self._is_own(node)
            return HostCall(node.start, node.end, "", ()) if is_theirs else rewrite(node, hidden)

        return traced._replace(trace=Trace(hidden(traced.root), self._path))

    def _sites(self, reads: list[KeyRead]) -> dict[_Site, KeyRead]:
        """A named LAMBDA is written out at each of its calls, so one place may be read from several things."""
        alike = [read for read in reads if read.key == self._path[-1]]
        sites = {_site(read): read for read in alike if self._owner in read.owners}
        for read in alike:
            if _site(read) in sites and read.owners - {self._owner}:
                reason = f"this may be a key of `{shorten('.'.join(self._owner))}` or of something else"
                raise self._renaming.refusal(reason, BY_HAND, _stretch(read.at))
        return sites

    def _joined(self, read: KeyRead) -> str:
        if ("." in self._renaming.new or is_position(self._renaming.new)) and (read.keys[1:] or read.form == "sheet"):
            reason = "a dotted path cannot hold the new name"
            raise self._renaming.refusal(reason, "choose one that has no dot and is no number", _stretch(read.at))
        return ".".join([*read.keys[: read.place], self._renaming.new, *read.keys[read.place + 1 :]])

    def _in_sheet(self, read: KeyRead, token: Token) -> Edit:
        if read.form == "text":
            return Edit(token.start, token.end, sheet_text(self._renaming.new))
        root = token.value.partition(".")[0]
        if (written := sheet_path(f"{root}.{self._joined(read)}", bare=token.kind == "NAME")) is None:
            reason = "a path cannot hold the new name"
            raise self._renaming.refusal(reason, "choose a name without braces or outer spaces", _stretch(read.at))
        return self._renaming.in_braces(token, written)

    def _in_python(self, read: KeyRead, tokens: list[Token], quotes: tuple[str, ...]) -> Iterable[Edit]:
        renaming, (start, end) = self._renaming, _stretch(read.at)
        if read.form == "dot" and is_python_name(renaming.new) and not renaming.new.startswith("__"):
            return [Edit(start, end, renaming.new)]
        quote = renaming.source[end - 1] if read.form == "text" else '"'
        if (written := python_text(self._joined(read), quotes, quote)) is None:
            raise renaming.unquotable((start, end))
        if read.form == "text":
            return [Edit(start, end, written)]
        if self._may_be_absent():
            reason = "a dot cannot spell the new name, and [ ] would fail where the dot gives a blank"
            raise renaming.refusal(reason, f"write get(…, {written}) here", (start, end))
        dot = tokens[bisect_left(tokens, start, key=lambda token: token.start) - 1]
        return [Edit(dot.start, dot.end, ""), Edit(start, end, f"[{written}]")]

    def _may_be_absent(self) -> bool:
        schema, (root, *keys) = self._context.schema, self._owner
        if self._context.missing_is_none or schema is None or root not in schema.names:
            return self._context.missing_is_none
        declared, names = field_type(schema, root), (self._path[-1], self._renaming.new)
        return root in schema.optional or any(any(optional_steps(declared, [*keys, name])) for name in names)


def _stretch(at: Located) -> Stretch:
    return at.start, at.end


def _site(read: KeyRead) -> _Site:
    return read.at.start, read.at.end, read.place
