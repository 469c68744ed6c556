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
from exprlang._triage.validity import check_result, check_validity

__all__ = ["Setting", "triage"]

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
    nodes = _parse(text, _tokens(text, limits))
    check_validity(text, nodes, limits)
    resolution = resolve(text, nodes[0])
    dots = Dots(text, nodes, resolution.reads, setting)
    dot_errors = DotErrors(text, dots, functions)
    names = Names(text, resolution, functions)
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
    if outside:
        construct, stretch, rewrite = outside[0], outside[1:], None
    else:
        construct, stretch, rewrite = first_construct(nodes, dots, names, Rewrites(text, nodes, dots, names, setting))
    found = cache(partial(_sketch, text, limits))
    return Submission(source, construct, stretch, rewrite, names.fields, frozenset(names.mentions), names.calls, found)


def _sketch(text: Text, limits: Limits) -> Node:
    """Few need it, and to keep the nodes for them would cost more than to parse again."""
    nodes = _parse(text, _tokens(text, limits))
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
