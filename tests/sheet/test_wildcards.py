import random
import re

import pytest

from exprlang import LimitExceeded, Limits
from exprlang._core.budget import Budget
from exprlang._library.sheet.wildcards import Wildcard


def as_regex(pattern):
    wild = {"*": ".*", "?": "."}
    tokens = re.findall("~.?|.", pattern, re.DOTALL)
    return re.compile("".join(wild.get(token, re.escape(token.removeprefix("~"))) for token in tokens), re.I | re.S)


def test_agrees_with_a_regular_expression():
    chance = random.Random(4)
    for _ in range(5000):
        pattern = "".join(chance.choices("aAb**??~ß", k=chance.randrange(6)))
        text = "".join(chance.choices("aaAbB*?~ß\n", k=chance.randrange(8)))
        start = chance.randrange(len(text) + 1)
        found = as_regex(pattern).search(text, start)
        wildcard, budget = Wildcard(pattern), Budget(Limits())
        assert wildcard.matches(text, budget) == bool(as_regex(pattern).fullmatch(text)), (pattern, text)
        assert wildcard.find(text, start, budget) == (found.start() if found else -1), (pattern, text, start)


def test_index_is_in_the_text_as_it_was_written():
    assert Wildcard("É?é").find("ßİﬁ" * 50 + "ététÉ", 0, Budget(Limits())) == 150


def test_many_stars_stay_within_the_budget():
    assert not Wildcard("*a?" * 50 + "*b*").matches("a" * 100_000, Budget(Limits()))


def test_a_long_search_is_charged():
    with pytest.raises(LimitExceeded):
        Wildcard("a?b").find("a" * 100_000, 0, Budget(Limits(steps=10_000)))
