"""From a trace of the core tree back to the parts that the author wrote."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from exprlang._analysis.context import Context
from exprlang._authoring.explain.trace import Frame, Target, Trace
from exprlang._authoring.explanation import Explanation
from exprlang._authoring.previews import preview
from exprlang._core.budget import Budget
from exprlang._core.errors import FormulaError, Span
from exprlang._core.errors.exceptions import HostFailure, UnsupportedValue
from exprlang._core.errors.faults import Fault, Unhandled
from exprlang._core.errors.quoting import shorten
from exprlang._core.limits import Limits
from exprlang._core.parameters import Role
from exprlang._core.program import Program
from exprlang._core.rows import Row, require_row
from exprlang._core.tree import (
    Call,
    Chain,
    Constant,
    Field,
    Generator,
    Inlined,
    Lambda,
    Let,
    Node,
    Stretch,
    Variable,
    children,
    walk,
)
from exprlang._core.values import TYPE_NAMES, plain
from exprlang._library.copying import detach
from exprlang._library.decimal.python import DATA
from exprlang._library.python.containers import make_set, slice_
from exprlang._library.python.dots import Dot
from exprlang._library.python.formatting import concatenate
from exprlang._pipeline import outside_grammar, program_of
from exprlang._syntax.hints.wording import SHEET
from exprlang._syntax.submission import Submission

_MOST_PARTS = 5_000
_MOST_FIELDS = 200
_STEPS_FOR_ANY_VALUE = 100
_BYTES_FOR_ANY_VALUE = 4_000


def explain(program: Program, row: Row) -> Explanation:
    trace = Trace(program, row)
    try:
        value, error = trace.run(), None
    except FormulaError as failure:
        value, error = None, failure._detached()
    return _Tree(program, trace, error).build(value)


def explain_submission(submission: Submission, context: Context, limits: Limits, row: Row) -> Explanation:
    require_row(row)
    source, fields = submission.source, []
    for name, (start, end) in sorted(submission.fields.items(), key=lambda entry: entry[1])[:_MOST_FIELDS]:
        read = explain(program_of(Field(start, end, name), context, limits, None), row)
        fields.append(replace(read, text=source[start:end], span=Span._of(source, start, end)))
    need = outside_grammar(submission)
    note = f"{need.message}, where parts cannot be followed" + (f"; {need.hint}" if submission.rewrite else "")
    span, omitted = Span._of(source, *_whole(source)), len(submission.fields) - len(fields)
    return Explanation(source.strip(), span, skipped=True, children=tuple(fields), note=note, omitted=omitted)


def _whole(source: str) -> Stretch:
    start = len(source) - len(source.lstrip())
    return start, start + len(source.strip())


@dataclass(slots=True)
class _Part:
    node: Node | Target
    frame: Frame
    note: str | None = None
    loop: tuple[Generator, int] | Lambda | None = None
    """For an iteration, whose `node` is the loop's target."""
    children: "list[_Part]" = field(default_factory=list)
    omitted: int = 0
    built: Explanation | None = None


class _Tree:
    def __init__(self, program: Program, trace: Trace, error: FormulaError | None) -> None:
        self._program, self._trace, self._error = program, trace, error
        self._source = program.places.text if program.places else program.source
        self._values = _Values(program, trace.budget)
        self._places: dict[Stretch, tuple[str, Span]] = {}
        self._deciding: set[Generator] = set()

    def build(self, value: Any) -> Explanation:
        """Breadth first, so that what does not fit is the finest detail. The way to a failure always fits."""
        root = _Part(self._program.expression, self._trace.top)
        parts = [root]
        for part in parts:
            for child in self._parts_of(part):
                if len(parts) < _MOST_PARTS or self._has_failed(child):
                    parts.append(child)
                    part.children.append(child)
                else:
                    part.omitted += 1
        outcomes = [self._outcome(part) for part in parts[1:]]
        for part, outcome in zip(reversed(parts), reversed(outcomes), strict=False):
            part.built = self._finished(part, (part.node.start, part.node.end), outcome)
        outcome = {"error": self._error} if self._error else {"value": value, "has_value": True}
        if self._error and self._trace.origin is self._program.root and root.node in root.frame.values:
            given = self._values.outcome(root.frame.values[root.node], root.node)
            outcome["note"] = f"it gave {self._preview(given['value'])}" if "value" in given else None
        return self._finished(root, _whole(self._program.source), outcome)

    def _finished(self, part: _Part, at: Stretch, outcome: Mapping[str, Any]) -> Explanation:
        if at not in self._places:
            own = self._program.places.outermost(*at) if self._program.places else at
            self._places[at] = self._source[at[0] : at[1]], Span._of(self._source, *own)
        note = "; ".join(filter(None, [part.note, outcome.get("note")])) or None
        below = tuple(child.built for child in part.children if child.built)
        found = {**outcome, "note": note, "_syntax": self._program.syntax.name}
        return Explanation(*self._places[at], children=below, omitted=part.omitted, **found)

    def _preview(self, value: Any) -> str:
        return preview(value, self._program.syntax)

    def _has_failed(self, part: _Part) -> bool:
        origin = self._trace.origin
        if origin is None or not part.frame.has_failed:
            return False
        is_around = part.node.start <= origin.start <= origin.end <= part.node.end
        return part.loop is not None or is_around or part.node in self._trace.left

    def _outcome(self, part: _Part) -> Mapping[str, Any]:
        node, values = part.node, part.frame.values
        if isinstance(part.loop, Lambda) and _is_at(part.loop.body, node):  # As in `key=len`, which names no variable.
            item = self._values.outcome(part.frame.item, node)
            part.note = f"{part.note}: {self._preview(item.get('value', part.frame.item))}"
            node = part.loop.body
        elif part.loop:
            item = self._values.outcome(part.frame.item, node)
            return {**item, "error": self._error} if part.frame.has_failed else item
        if self._has_failed(part):
            return {"error": self._error}
        if node not in values:
            return {"skipped": True}
        if self._is_set(node, values[node]):
            return {}
        if type(node) is Constant and self._source[node.start] == "[":  # After `in`, it is kept as a tuple.
            return self._values.outcome(list(node.value), node)
        return self._values.outcome(values[node], node)

    def _is_set(self, node: Node | Target, value: Any) -> bool:
        """A set is kept as a dict, and is no value of the language."""
        is_built = type(node) is Constant and type(value) is dict
        return is_built or (isinstance(node, Call) and node.function is make_set)

    def _parts_of(self, part: _Part) -> Iterator[_Part]:
        node, frame = part.node, part.frame
        if isinstance(part.loop, Lambda):
            yield from self._written([part.loop.body], part, part.loop.parameters[0])
        elif part.loop:
            generator, place = part.loop
            yield from self._written(list(generator.loops[place].filters), part, generator)
            yield from self._loop(generator, place + 1, part)
        elif node is self._program.expression or node in frame.values or self._has_failed(part):
            yield from self._written([node], part, node)  # type: ignore[list-item]

    def _written(self, nodes: list[Node], parent: _Part, around: Node | Target) -> Iterator[_Part]:
        """These nodes, each replaced by what is inside it if the author did not write it.

        The lowering gives a node of its own making the stretch of the construct that it serves.
        """
        frame, names = parent.frame, dict[Stretch, str]()
        pending = [(node, around) for node in reversed(nodes)]
        while pending:
            node, around = pending.pop()
            node = self._bare(node)
            if not _is_at(node, around):
                yield _Part(node, frame, names.get((node.start, node.end)))
            elif isinstance(node, Generator):
                yield from self._loop(node, 0, parent)
            elif isinstance(node, Lambda):
                yield from self._iterations(node.parameters[0], node, parent)
            else:
                if isinstance(node, Inlined):
                    for name, value in node.bindings:
                        given = value.arguments[0] if isinstance(value, Call) and _is_at(value, node) else value
                        names[given.start, given.end] = f"as {shorten(name.name)}"
                    names[node.body.start, node.body.end] = node.name and f"inside {shorten(node.name)}"
                elif isinstance(node, Let):
                    named = [(name, value) for name, value in node.bindings if not _is_at(name, value)]
                    names |= {(value.start, value.end): f"named {shorten(name.name)}" for name, value in named}
                pending += reversed(list(self._inside(node)))

    def _inside(self, node: Node) -> Iterator[tuple[Node, Node]]:
        """Its children, each with the node to compare its stretch with. One that is plumbing comes with itself."""
        if isinstance(node, Call) and node.function is concatenate:
            yield from ((each, node) for each in _interpolated(node))
        elif isinstance(node, Chain):
            yield node.first, node
            for link in node.links:
                is_plumbing = link.function is slice_ or isinstance(link.function, Dot)
                yield link.operand, link.operand if is_plumbing else node
        else:
            for child in children(node):
                if isinstance(node, Call) and isinstance(child, Generator):
                    if node.function.stops_at is not None:
                        self._deciding.add(child)
                    if self._source[node.start] in "[{":
                        yield child, child
                        continue
                yield child, node

    def _bare(self, node: Node) -> Node:
        """Without a wrapper whose value is not the author's: a cell's range of one, or the test of a SWITCH's case."""
        if isinstance(node, Call) and node.function.implicit and Role.ITEMS in node.function.roles(0):
            return node.arguments[0]
        if isinstance(node, Chain) and isinstance(node.first, Variable) and node.first.start < node.start:
            return node.links[0].operand
        return node

    def _loop(self, generator: Generator, place: int, parent: _Part) -> Iterator[_Part]:
        """The loop at this place of a generator, or after the last its element."""
        if place == len(generator.loops):
            element = generator.element
            is_pair = self._source[: generator.start].rstrip().endswith("{") if isinstance(element, Call) else False
            yield from self._written([element], parent, element if is_pair else generator)
            return
        loop = generator.loops[place]
        yield _Part(loop.iterable, parent.frame)
        if loop.target in parent.frame.loops:
            yield from self._iterations(loop.target, (generator, place), parent)
        elif place == 0:
            yield _Part(generator.element, parent.frame)

    def _iterations(self, target: Target, loop: tuple[Generator, int] | Lambda, parent: _Part) -> Iterator[_Part]:
        """The first few, and the last if it failed or settled an `any` or `all`."""
        frames = parent.frame.loops.get(target, [])
        may_decide = not isinstance(loop, Lambda) and loop[0] in self._deciding
        shown = [each for each in frames if each.is_kept or each.has_failed or may_decide]
        parent.omitted += frames[-1].number - len(shown) if frames else 0
        for frame in shown:
            yield _Part(target, frame, f"item {frame.number:,}", loop)


def _is_at(node: Node | Target, other: Node | Target) -> bool:
    return node.start == other.start and node.end == other.end


def _interpolated(text: Call) -> Iterator[Node]:
    """The expressions in an f-string's braces, and in their formats."""
    for piece in text.arguments:
        if isinstance(piece, Call):
            value, spec = piece.arguments
            yield value.arguments[0] if isinstance(value, Call) and _is_at(value, piece) else value
            if isinstance(spec, Call):
                yield from _interpolated(spec)


class _Values:
    """Makes values what they would be as a formula's result. All of them together get about one more budget."""

    def __init__(self, program: Program, spent: Budget) -> None:
        self._program, self._memo = program, spent.memo
        self._steps, self._memory = program.limits.steps, program.limits.memory_bytes // 2
        self._known: dict[int, tuple[Any, Mapping[str, Any]]] = {}
        self._conversions: list[Any] = [DATA] * program.decimal
        self._copies = any(isinstance(node, Call) and node.function is detach for node in walk(program.root))
        if program.syntax is SHEET:
            # Its library is loaded only by those who use it.
            from exprlang._library.decimal.sheet import CELLS
            from exprlang._library.sheet.boundary import finish

            self._conversions = [*[CELLS] * program.decimal, finish]

    def outcome(self, value: Any, place: Node | Target) -> Mapping[str, Any]:
        """The arguments for its `Explanation`."""
        if type(value) is Fault:
            return self._failure(value, place)
        if type(value) not in TYPE_NAMES and not isinstance(value, list | tuple):
            return {}  # Lazy, a set or a function. Looking inside would use it up.
        if id(value) not in self._known:
            self._known[id(value)] = value, self._converted(value, place)
        return self._known[id(value)][1]

    def _failure(self, fault: Fault, place: Node | Target) -> Mapping[str, Any]:
        return {"error": self._program.locate(fault.as_error(), *fault.stretch or (place.start, place.end))}

    def _converted(self, value: Any, place: Node | Target) -> Mapping[str, Any]:
        budget = Budget(self._program.limits)
        budget.memo = self._memo  # The host's own containers, as they were read.
        steps = budget.steps = max(self._steps // 2, _STEPS_FOR_ANY_VALUE)
        memory = budget.memory = max(self._memory // 2, _BYTES_FOR_ANY_VALUE)
        try:
            result = value
            for conversion in self._conversions:
                result = conversion.call(budget, (result,))
            if self._copies:
                result = detach.call(budget, (result,))
            return {"value": result if type(result) is str else plain(result, budget), "has_value": True}
        except Unhandled as unhandled:
            return self._failure(unhandled.fault, place)
        except (UnsupportedValue, HostFailure, TypeError):
            return {"note": f"holds what formulas cannot use: {preview(value, self._program.syntax)}"}
        except (FormulaError, RecursionError, ArithmeticError):
            return {"note": f"too large to keep: {preview(value, self._program.syntax)}"}
        finally:
            self._steps -= steps - max(budget.steps, 0)
            self._memory -= memory - max(budget.memory, 0)
