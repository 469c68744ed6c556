"""From text to a `Program` or a `Submission`: the passes, in order. Those that few need load late."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import replace
from functools import cache, partial
from typing import TYPE_CHECKING

from exprlang._analysis.context import Context
from exprlang._analysis.findings import Findings
from exprlang._analysis.names import check_field, check_names
from exprlang._core.errors import FormulaError, InvalidFormula, OutsideGrammar
from exprlang._core.errors.exceptions import from_exception
from exprlang._core.errors.quoting import shorten
from exprlang._core.limits import Limits, exceeded
from exprlang._core.program import Program
from exprlang._core.rows import NO_FIELDS
from exprlang._core.tree import Call, Constant, Field, HostCall, Node, Now, Stretch, walk
from exprlang._core.types import Type
from exprlang._library.python import FUNCTIONS
from exprlang._schema.fields import optional_among
from exprlang._schema.returns import conform
from exprlang._syntax.hints.wording import SHEET
from exprlang._syntax.python import lowering as python
from exprlang._syntax.submission import Submission
from exprlang._syntax.tokens import LONGEST_REREAD

if TYPE_CHECKING:
    from exprlang._syntax.python.optional import OptionalKeys
    from exprlang._triage import Setting

_OnMistake = Callable[[InvalidFormula], None]


def require_text(source: object) -> str:
    if not isinstance(source, str):
        raise TypeError(f"a formula must be text, not {type(source).__name__}")
    return str.__str__(source)


def prepare(context: Context, limits: Limits, returns: Type | None) -> Program | Submission:
    """Raises the first mistake."""
    findings = Findings(context)
    try:
        parsed = parse(context, limits)
        check_all_names(parsed, context, findings)
        if not isinstance(parsed, Submission):
            parsed, context = written_out(parsed, context, limits)
            if (context.schema and context.schema.is_typed) or context.constants or context.places:
                from exprlang._analysis.checking import check_types  # Only a known type can make an error.

                check_types(parsed, returns, context, findings, thorough=False)
    except RecursionError as error:
        raise from_exception(error)._at(context.source, 0, len(context.source)) from None
    except InvalidFormula as error:
        from exprlang._analysis.bare_names import reworded  # Only a mistake needs it.

        if error.span and (better := reworded(error.code, error.message, error.span, error._source, context)):
            error.message, error.hint, error.span = better
            error.args = (error.message,)
        raise
    for diagnostic in findings.in_order():
        if diagnostic.severity == "error":
            raise diagnostic._as_error()
    return resolved(parsed, context) if isinstance(parsed, Submission) else program_of(parsed, context, limits, returns)


def written_out(root: Node, context: Context, limits: Limits) -> tuple[Node, Context]:
    """With each call of a named formula replaced by its text."""
    if not context.formulas or not any(isinstance(n, HostCall) and n.name in context.formulas for n in walk(root)):
        return root, context
    from exprlang._analysis.inlining import WrittenOut

    places = WrittenOut(root, context.source, context.syntax, context.formulas, limits)
    return places.root, replace(context, source=places.text, places=places)


def with_constants(root: Node, context: Context) -> Node:
    if not context.constants:
        return root
    from exprlang._analysis.constants import bind

    return bind(root, context.constants)


def resolved(submission: Submission, context: Context) -> Submission:
    """With the environment's own names told from the row's."""
    constants, formulas = context.constants, context.formulas
    if not constants and not formulas:
        return submission
    from exprlang._analysis.inlining import reached

    used = reached(formulas, submission.mentions.union(submission.calls))
    return replace(
        submission,
        fields={name: at for name, at in submission.fields.items() if name not in constants},
        mentions=submission.mentions.difference(constants),
        constants=submission.mentions.intersection(constants).union(*(each.constants for each in used)),
        formulas=frozenset(each.name for each in used),
        sketch=cache(lambda: with_constants(submission.sketch(), context)),
    )


def program_of(root: Node, context: Context, limits: Limits, returns: Type | None) -> Program:
    source, schema = context.places.source if context.places else context.source, context.schema
    try:
        root, expression = _final(root, context)
    except RecursionError as error:
        raise from_exception(error)._at(source, 0, len(source)) from None
    if returns is not None:
        at = root.start, root.end
        root = Call(*at, conform, (root, Constant(*at, returns), Constant(*at, context.syntax)))
    return Program(
        source=source,
        root=root,
        expression=expression,
        limits=limits,
        functions=context.functions,
        optional=optional_among(frozenset(field_places(root)), schema, missing_is_none=context.missing_is_none),
        clock=context.clock if any(isinstance(node, Now) for node in walk(root)) else None,
        syntax=context.syntax,
        decimal=context.decimal,
        is_typed=schema is not None and schema.is_typed,
        types=partial(final_types, root, context),
        places=context.places,
    )


def _final(root: Node, context: Context) -> tuple[Node, Node]:
    """The tree after the last passes, and the part of it that the author wrote."""
    root = with_constants(root, context)
    if context.decimal:
        from exprlang._analysis.decimal import make_exact

        root = make_exact(root, context.syntax)
    written = root
    if context.constants:
        from exprlang._analysis.constants import detached

        root, written = detached(root)
    return root, written.arguments[0] if context.syntax is SHEET and isinstance(written, Call) else written


def final_types(root: Node, context: Context, fields: Mapping[str, Type] = NO_FIELDS) -> Mapping[Hashable, Type]:
    from exprlang._analysis.checking import check_types

    context = replace(context, known=fields, is_final=True)
    return check_types(root, None, context, Findings(context), thorough=False)


def field_places(root: Node) -> dict[str, Stretch]:
    reads = [node for node in walk(root) if isinstance(node, Field) and not node.otherwise]
    return {node.name: (node.start, node.end) for node in reversed(reads)}


def outside_grammar(submission: Submission, *, escalates: bool = False) -> OutsideGrammar:
    if submission.rewrite:
        hint = f"write `{submission.rewrite}` to do without it"
    elif submission.construct.startswith("`is`"):
        hint = "to compare values, write `==` or `!=`"
    else:
        hint = (
            "that takes milliseconds, not microseconds"
            if escalates
            else "the program must run it with an escalate.Engine"
        )
    error = OutsideGrammar(f"{submission.construct} needs the sandbox", hint=hint)
    return error._at(submission.source, *submission.stretch)


def host_calls(submission: Submission, context: Context) -> list[InvalidFormula]:
    """Host functions never cross into a guest, nor does a named formula that calls one."""
    hint = f"write `{submission.rewrite}`" if submission.rewrite else "call it in a formula of its own"
    formulas = context.formulas
    refused = {name: f"`{shorten(name)}`" for name in submission.calls if name in context.functions}
    if submission.formulas:
        from exprlang._analysis.inlining import reached

        for name in submission.formulas & {*submission.calls, *submission.mentions}:
            refused.pop(name, None)
            called = (call for each in reached(formulas, frozenset([name])) for call in each.calls)
            if hosted := min((call for call in called if call not in formulas), default=None):
                refused[name] = f"`{shorten(name)}` calls `{shorten(hosted)}`, and so"
    return [
        InvalidFormula(
            f"{subject} is not available in the sandbox, which {submission.construct} needs",
            code="host-function",
            hint=hint,
        )._at(submission.source, *submission.calls.get(name, submission.stretch))
        for name, subject in refused.items()
    ]


def check_all_names(parsed: Node | Submission, context: Context, findings: Findings) -> None:
    if isinstance(parsed, Submission):
        for name, stretch in parsed.fields.items():
            check_field(name, stretch, context, findings)
    else:
        check_names(walk(parsed), context, findings)


def parse(context: Context, limits: Limits, on_mistake: _OnMistake | None = None) -> Node | Submission:
    """Sort the text into language, other Python and mistake."""
    check_text(context.source, limits)
    try:
        return _parse_as_marked(context, limits, on_mistake)
    except InvalidFormula as error:
        from exprlang._syntax.hints import other_syntax  # Only a mistake needs it.

        other_syntax.add_hint(error, context.source, limits, context.functions, context.syntax)
        raise


def _parse_as_marked(context: Context, limits: Limits, on_mistake: _OnMistake | None) -> Node | Submission:
    source, functions = context.source, context.functions
    if context.syntax is SHEET:
        from exprlang._syntax.sheet import lowering as sheet  # Its library is loaded only by those who use it.

        options = sheet.Options(
            schema=context.schema,
            constants=context.constants,
            declared=context.declared,
            lenient=context.missing_is_none,
            decimal=context.decimal,
            on_mistake=on_mistake,
        )
        return sheet.parse(source, limits, functions, options)
    try:
        return lower_python(context, limits)
    except python.NotInLanguage as refusal:
        outside = refusal.outside
    from exprlang._triage import triage  # Most programs never need it.

    setting, known = setting_of(context, limits), {*FUNCTIONS, *functions}
    submission = triage(source, limits, functions=known, outside=outside, setting=setting, on_mistake=on_mistake)
    return submission if _rewrite_stays_fast(submission, context, limits) else replace(submission, rewrite=None)


def lower_python(context: Context, limits: Limits) -> Node:
    """Raises `NotInLanguage` for other Python, and for most mistakes."""
    source, functions, decimal = context.source, context.functions, context.decimal
    if (tree := python.tree_of(source, limits)) is None or (tree.has_dots and not context.dots):
        raise python.NotInLanguage
    if tree.has_lines:
        from exprlang._triage import needs_joining

        if not needs_joining(source, limits):
            raise python.NotInLanguage
    if not tree.has_dots:
        return python.Lowering(source, limits, functions, decimal=decimal).formula(tree.root)
    from exprlang._syntax.python.dot_lowering import DottedLowering

    optional, lenient = _optional_keys(context, limits), context.missing_is_none
    lowering = DottedLowering(source, limits, functions, decimal=decimal, optional=optional, lenient=lenient)
    return lowering.formula(tree.root)


def setting_of(context: Context, limits: Limits) -> "Setting":
    from exprlang._triage import Setting

    return Setting(
        hosted=context.functions,
        declared=partial(_declared_type, context),
        strict=context.strict,
        decimal=context.decimal,
        dots=_optional_keys(context, limits) if context.dots else None,
        packages=context.packages,
    )


def _optional_keys(context: Context, limits: Limits) -> "OptionalKeys":
    from exprlang._syntax.python.optional import OptionalKeys

    return OptionalKeys(context.source, limits, context.schema)


def _declared_type(context: Context, name: str) -> Type | None:
    return context.known.get(name) or context.declared(name)


def _rewrite_stays_fast(submission: Submission, context: Context, limits: Limits) -> bool:
    if submission.rewrite is None or len(submission.source) > LONGEST_REREAD:
        return False
    source, (start, end) = submission.source, submission.stretch
    try:
        lower_python(replace(context, source=source[:start] + submission.rewrite + source[end:]), limits)
    except (python.NotInLanguage, FormulaError):
        return False
    return True


def check_text(source: str, limits: Limits) -> None:
    try:
        too_long = len(source) > limits.source_bytes or len(source.encode()) > limits.source_bytes
    except UnicodeEncodeError as error:
        raise InvalidFormula("this is half of a character")._at(source, error.start, error.end) from None
    if too_long:
        raise exceeded(limits, "source_bytes")
    if (null := source.find("\0")) >= 0:
        raise InvalidFormula("a formula cannot hold a null character")._at(source, null, null + 1)
