"""Every pattern function against Python's `re`, on the syntax that RE2 shares with it."""

import re

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import exprlang
from tests.properties import checks

ATOMS = st.sampled_from(["a", "b", "é", "😀", " ", ",", ".", r"\w", r"\W", r"\s", r"\d", "[ab]", "[^a]", r"\n"])
ANCHORS = st.sampled_from(["", "^", "$", r"\b", r"\B", "(?m:^)", "(?m:$)"])
COUNTS = st.sampled_from(["", "", "?", "*", "+", "??", "*?", "+?", "{2}", "{0,2}", "{0,2}?", "{1,3}"])
# The two disagree about repeating what may be empty, so only what cannot be is repeated.
SOLID = ATOMS | st.builds("({}{})".format, ATOMS, ATOMS) | st.builds("(?:{}|{}{})".format, ATOMS, ATOMS, ATOMS)
PATTERNS = st.recursive(
    st.builds(str.__add__, SOLID, COUNTS) | ANCHORS,
    lambda inner: (
        st.builds(str.__add__, inner, inner) | st.builds("{}|{}".format, inner, inner) | inner.map("({})".format)
    ),
    max_leaves=5,
)
TEXTS = st.text("aab é😀,1\n", max_size=8)


def as_python(pattern):
    """RE2's `$` is the very end, and its `\\B` holds in an empty text too."""
    return re.compile(re.sub(r"(?<!m:)\$", r"\\Z", pattern).replace(r"\B", r"(?!\b)"), re.ASCII)


def expected(text, pattern):
    compiled = as_python(pattern)
    found, which = list(compiled.finditer(text)), min(1, compiled.groups)
    edges = [0, *(edge for match in found for edge in match.span()), len(text)]
    marked = [f"{text[: each.start()]}<{each[0]}>{text[each.end() :]}" for each in found]
    return {
        "matches(t, p)": bool(found),
        "fullmatch(t, p)": bool(compiled.fullmatch(text)),
        "extract(t, p)": found[0][which] if found else None,
        "extract_all(t, p)": [match[which] for match in found],
        "extract_all(t, p, 0)": [match[0] for match in found],
        r'replace_matches(t, p, r"<\g<0>>")': compiled.sub(r"<\g<0>>", text),
        "split_matches(t, p)": [text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)],
        "=REGEXTEST(t, p)": bool(found),
        "=IFNA(REGEXEXTRACT(t, p), 0)": found[0][0] if found else 0,
        '=IFNA(TEXTJOIN("|", FALSE, REGEXEXTRACT(t, p, 1)), 0)': "|".join(each[0] for each in found) if found else 0,
        '=REGEXREPLACE(t, p, "<$0>")': compiled.sub(r"<\g<0>>", text),
        '=REGEXREPLACE(t, p, "<$0>", 2)': marked[1] if len(marked) > 1 else text,
        '=REGEXREPLACE(t, p, "<$0>", -1)': marked[-1] if marked else text,
    }


@checks.runs(600)
@given(TEXTS, PATTERNS)
@example("a/b", "/?$")
@example("ab ba", r"\b")
@example("-a", r"^\s*|-")
@example("aéb", r"\B")
@example("aéa", ".*?")
@example("é" * 1500, "|é+")
def test_patterns_agree_with_re(text, pattern):
    wanted = expected(text, pattern)
    assert {source: exprlang.evaluate(source, {"t": text, "p": pattern}) for source in wanted} == wanted


def test_a_quotation_may_be_left_open():
    assert exprlang.evaluate("extract_all(t, p)", {"t": "a)", "p": r"^|\Qa)"}) == ["", "a)"]


@pytest.mark.parametrize("pattern", [r"^[\pL ]{1,50}$", r"^\pL{1,50}(?:[ -]\pL{1,50}){0,3}$", r"^[\pL\pN .'-]{1,255}$"])
def test_unicode_classes_may_be_counted(pattern):
    formula = exprlang.compile(f"matches(name, r{pattern!r})".replace("\\\\", "\\"))
    rows = [{"name": "Zoë Müller"}, {"name": "Zoë_"}, {"name": "é" * 256}] * 10
    assert list(formula.evaluate_many(rows)) == [True, False, False] * 10


@pytest.mark.parametrize("pattern", [r"\pL{1000}", r"\pL" + "a{0,1000}" * 100], ids=["classes", "repeats"])
def test_larger_patterns_are_refused(pattern):
    with pytest.raises(exprlang.EvaluationError, match="too large"):
        exprlang.evaluate('matches("a", p)', {"p": pattern})
