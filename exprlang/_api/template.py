"""A text with formulas in it. They become one tree, and so share a budget, a clock and compiled code."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import accumulate, count
from typing import Any

from exprlang._analysis.context import Context
from exprlang._analysis.inlining import moved
from exprlang._api.formula import FastFormula
from exprlang._core.errors import FormulaError, LimitExceeded, OutsideGrammar, Span
from exprlang._core.errors.exceptions import from_exception
from exprlang._core.limits import Limits, exceeded
from exprlang._core.program import Program
from exprlang._core.tree import Call, Constant, Inlined, Node, Stretch, walk
from exprlang._library.printing import ESCAPES, Style, join, show
from exprlang._pipeline import check_text, final_types, prepare
from exprlang._syntax.hints.wording import PYTHON, SHEET
from exprlang._syntax.submission import Submission
from exprlang._syntax.template import Hole, holes_in

_Filled = tuple[Hole, Program]


class Template(FastFormula):
    def __init__(
        self,
        evaluator: Callable[[], Any],
        text: str,
        escape: str | None,
        context_for: Callable[[str], Context],
        limits: Limits,
    ) -> None:
        check_text(text, limits)
        holes, self._length = _compiled(text, context_for, limits)
        self._escape = escape
        try:
            program = _program(_Layout(text, holes), escape, context_for(""), limits)
        except RecursionError as error:
            raise from_exception(error)._at(text, 0, len(text)) from None
        super().__init__(evaluator, program, None)

    def __reduce__(self) -> tuple[Any, ...]:
        environment: Any = self._evaluator()
        return partial(environment.template, escape=self._escape), (self.source,)

    def __repr__(self) -> str:
        return f"Template({self.source!r}, escape={self._escape!r})"


def check_escape(escape: object) -> None:
    if escape is not None and not (isinstance(escape, str) and escape in ESCAPES):
        raise ValueError(f"escape must be None or one of {', '.join(map(repr, ESCAPES))}, not {escape!r}")


def _compiled(text: str, context_for: Callable[[str], Context], limits: Limits) -> tuple[list[_Filled], int]:
    """Each hole with its program, and the text's length with all that they call written out."""
    holes, length = [], len(text)
    for hole in holes_in(text, lambda first: context_for(first).syntax is SHEET):
        try:
            program = prepare(context_for(hole.source), limits, None)
            if isinstance(program, Submission):
                raise _refusal(program)
        except FormulaError as error:
            raise _in_template(error, text, hole) from None
        length += max(len(_text_of(program)), sum(1 for _ in walk(program.root)) // 2) - len(hole.source)
        if length > limits.source_bytes:
            passed = exceeded(limits, "source_bytes")
            message = f"with each named formula and LAMBDA written out, {passed.message}"
            raise LimitExceeded(message, code=passed.code, hint="call them less often")._at(text, *hole.stretch)
        holes.append((hole, program))
    return holes, length


def _refusal(submission: Submission) -> FormulaError:
    message = f"{submission.construct} needs the sandbox, and a template's formulas must be in the language"
    hint = f"write `{submission.rewrite}`" if submission.rewrite else "compute it first, and pass it as a field"
    return OutsideGrammar(message, hint=hint)._at(submission.source, *submission.stretch)


def _text_of(program: Program) -> str:
    return program.places.text if program.places else program.source


def _in_template(error: FormulaError, text: str, hole: Hole) -> FormulaError:
    start, end = (error.span.start, error.span.end) if error.span else (0, len(hole.source))
    error._source, error.span = text, Span._of(text, hole.start + start, hole.start + end)
    return error


class _Layout:
    """The `Places` of a template. After it comes each hole's own text, with the named formulas that it calls."""

    def __init__(self, source: str, holes: Sequence[_Filled]) -> None:
        self.source, self.holes = source, holes
        texts = [source, *(_text_of(program) for _, program in holes)]
        self.text = "\n".join(texts)
        self.offsets = list(accumulate(len(each) + 1 for each in texts[:-1]))

    def outermost(self, start: int, end: int) -> Stretch:
        if (place := bisect_right(self.offsets, start) - 1) < 0:
            return start, end
        (hole, program), offset = self.holes[place], self.offsets[place]
        own = start - offset, end - offset
        start, end = program.places.outermost(*own) if program.places else own
        return hole.start + start, hole.start + end

    def locate(self, error: FormulaError, start: int, end: int) -> FormulaError:
        if error.span or (place := bisect_right(self.offsets, start) - 1) < 0:
            return error._at(self.source, start, end)
        (hole, program), offset = self.holes[place], self.offsets[place]
        return _in_template(program.locate(error, start - offset, end - offset), self.source, hole)


def _program(layout: _Layout, escape: str | None, context: Context, limits: Limits) -> Program:
    text, programs = layout.source, [program for _, program in layout.holes]
    styles = {syntax: Style(syntax, escape) for syntax in {each.syntax for each in programs}}
    whole, slots, position = (0, len(text)), count(), 0
    pieces: list[Node] = []
    for (hole, program), offset in zip(layout.holes, layout.offsets, strict=True):
        at, body = hole.stretch, moved(program.root, offset, slots)
        value = Inlined(*at, bindings=(), body=body, name="", syntax=program.syntax, faults=False)
        pieces += [
            Constant(*whole, text[position : at[0]]),
            Call(*at, show, (value, Constant(*at, styles[program.syntax]))),
        ]
        position = at[1]
    pieces.append(Constant(*whole, text[position:]))
    root = Call(*whole, join, tuple(each for each in pieces if not isinstance(each, Constant) or each.value))
    context = replace(context, source=layout.text, places=layout, syntax=PYTHON, strict=False)
    return Program(
        source=text,
        root=root,
        expression=root,
        limits=limits,
        functions=context.functions,
        optional=frozenset[str]().union(*(each.optional for each in programs)),
        clock=next((each.clock for each in programs if each.clock), None),
        syntax=SHEET if styles.keys() == {SHEET} else PYTHON,
        decimal=context.decimal,
        is_typed=any(each.is_typed for each in programs),
        types=partial(final_types, root, context),
        places=layout,
    )
