"""Tells other Python from a mistake, without CPython's parser or compiler.

Refusing valid Python is the worse fault, so whatever is in doubt is left for the guest to find.
"""

from collections.abc import Callable, Collection
from functools import cache, partial

from exprlang._core.errors import InvalidFormula
from exprlang._core.limits import Limits, exceeded
from exprlang._core.tree import Between, Node
from exprlang._syntax.python.lexer import tokenize
from exprlang._syntax.submission import Submission
from exprlang._syntax.tokens import Token, Unexpected
from exprlang._triage import layout, tree
from exprlang._triage.chains import Chains
from exprlang._triage.constructs import first_construct
from exprlang._triage.dots import Dots
from exprlang._triage.hints import characters, neighbours
from exprlang._triage.hints.dots import DotErrors
from exprlang._triage.hints.rewrites import Rewrites
from exprlang._triage.lowering import sketch
from exprlang._triage.names import Names
from exprlang._triage.scopes import resolve
from exprlang._triage.setting import PLAIN, Setting
from exprlang._triage.text import Text
from exprlang._triage.validity import check_lines, check_result, check_validity

__all__ = ["Setting", "needs_joining", "read", "triage"]

_MOST_MISTAKES = 50


def triage(
    source: str,
    limits: Limits,
    *,
    functions: Collection[str],
    outside: tuple[str, int, int] | None = None,
    setting: Setting = PLAIN,
    on_mistake: Callable[[InvalidFormula], None] | None = None,
) -> Submission:
    """What a guest would need to run `source`. Raises `InvalidFormula` or `LimitExceeded` if none should.

    `functions` names the library's and the host's. `outside` is the construct that stands outside the language, with
    its start and end, where the caller already knows it. `on_mistake` hears of the dots, keys and calls that
    cannot work, instead of their being raised. Such a submission must not be run.
    """
    if len(source) > limits.source_bytes or len(source.encode(errors="surrogatepass")) > limits.source_bytes:
        raise exceeded(limits, "source_bytes")._at(source, 0, 1)
    text = Text(source)
    nodes, is_joined = read(text, limits)
    check_lines(text, nodes)
    resolution = resolve(text, nodes[0])
    chains = Chains(nodes, resolution.reads, setting)
    dots = Dots(text, nodes, resolution.reads, setting, chains)
    dot_errors = DotErrors(text, dots, functions, setting.packages)
    names = Names(text, resolution, functions, chains, setting.packages)
    misplaced, reported = dots.misplaced(), 0
    for node in nodes:
        names.visit(node)
        if reported == _MOST_MISTAKES:
            continue
        mistake = dot_errors.explain(node) if node in misplaced else names.misfit(node, setting.hosted)
        if mistake := mistake or dots.unknown_key(node):
            if on_mistake is None:
                raise mistake
            on_mistake(mistake)
            reported += 1
    check_result(text, nodes)
    for package, node in names.packages.items() if setting.decimal else ():
        # Given decimals, NumPy and pandas take them for objects, and quietly give other answers.
        message = f"the package `{package}` is not available where numbers are exact decimals"
        raise text.mistake(node, message, "do without it, or compute this one without decimals", code="not-allowed")
    if outside:
        construct, stretch, rewrite = outside[0], outside[1:], None
    else:
        construct, stretch, rewrite = first_construct(nodes, dots, names, Rewrites(text, nodes, dots, names, setting))
    found = cache(partial(_sketch, text, limits))
    mentions, optional = frozenset(names.mentions), tuple(sorted(chains.optional))
    packages = tuple(sorted(names.packages))
    return Submission(
        source, construct, stretch, rewrite, names.fields, mentions, names.calls, found, is_joined, optional, packages
    )


def needs_joining(source: str, limits: Limits) -> bool:
    """Of a text that is one expression if its lines are joined: whether it is not valid Python as it stands."""
    try:
        _statements(Text(source), limits)
    except InvalidFormula as error:
        return error.code == InvalidFormula.code
    return False


def read(text: Text, limits: Limits) -> tuple[list[tree.Node], bool]:
    """Its nodes, and whether its lines had to be joined into one expression."""
    try:
        return _statements(text, limits), False
    except InvalidFormula as error:
        if error.code != InvalidFormula.code or (nodes := _expression(text, limits)) is None:
            raise
    check_validity(text, nodes, limits)
    return nodes, True


def _statements(text: Text, limits: Limits) -> list[tree.Node]:
    nodes = _parse(text, _tokens(text, limits))
    check_validity(text, nodes, limits)
    return nodes


def _expression(text: Text, limits: Limits) -> list[tree.Node] | None:
    try:
        tokens = list(tokenize(text.source, limits))
        if len(joined := [each for each in tokens if each.kind != "NEWLINE"]) == len(tokens):
            return None
        layout.check_brackets(text, joined)
        nodes = tree.parse(list(layout.lay_out(text, joined)))
    except (InvalidFormula, Unexpected):
        return None
    line = nodes[0].parts[0]
    return nodes if line.kind == "simple_stmt" and [each.kind for each in line.parts] == ["expr_stmt"] else None


def _sketch(text: Text, limits: Limits) -> Node:
    """Few need it, and to keep the nodes for them would cost more than to parse again."""
    nodes, _ = read(text, limits)
    return sketch(nodes, resolve(text, nodes[0]).reads)


def _tokens(text: Text, limits: Limits) -> list[Token]:
    """The tokens, once every look that needs no grammar has found nothing wrong."""
    characters.check_encodable(text)
    tokens: list[Token] = []
    try:
        for token in tokenize(text.source, limits):
            tokens.append(token)
    except InvalidFormula:
        characters.check_strays(text, tokens)  # In “it's”, the curly quote is the cause.
        raise
    if not tokens:
        raise text.mistake(Between(0, len(text.source)), "the formula is empty", "write a value, such as price * qty")
    characters.check_strays(text, tokens)
    layout.check_brackets(text, tokens)
    tokens = list(layout.lay_out(text, tokens))
    neighbours.check_neighbours(text, tokens)
    return tokens


def _parse(text: Text, tokens: list[Token]) -> list[tree.Node]:
    try:
        return tree.parse(tokens)
    except Unexpected as error:
        index = tokens.index(error.token) if error.token else len(tokens) - 1
        raise neighbours.explain(text, tokens, index) from None
