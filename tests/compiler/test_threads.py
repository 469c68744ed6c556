"""Formulas and the cache are shared between threads, also while they are being compiled and evicted."""

import sys
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest

from exprlang import Environment
from exprlang._api import cache as cache
from tests.compiler.running import Compiled, interpreted, outcome, program_of, typed

THREADS = 6


@pytest.fixture
def in_threads():
    def run(work):
        with ThreadPoolExecutor(THREADS) as pool:
            list(pool.map(work, range(THREADS)))

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield run
    sys.setswitchinterval(interval)


def test_threads_teach_one_formula_different_types(in_threads):
    program = program_of("sum(x * k for x in xs if x) + same(k)", functions={"same": lambda value: value})
    compiled = Compiled(program)
    values = [2, 0.5, Decimal("1.5"), 2**70, None, True]

    def work(thread):
        rows = [{"xs": [thread, count], "k": values[(thread + count // 50) % len(values)]} for count in range(300)]
        expected = [interpreted(program, row) for row in rows]
        if thread % 2:
            assert list(map(typed, compiled.evaluate_many(rows, True))) == expected
        else:
            assert [outcome(compiled.evaluate, row) for row in rows] == expected

    in_threads(work)
    assert compiled.misses < THREADS * 300


def test_the_cache_stays_within_its_size_under_threads(in_threads):
    environment, padding = Environment(), "p" * (cache.CAPACITY // 40)
    first = environment.compile("'the first to go'")
    assert environment.compile(first.source) is first

    def work(thread):
        for count in range(30):
            number = count + thread * 10  # Neighbours ask for some of the same sources.
            assert environment.evaluate(f"x + {number} # {padding}", {"x": thread}) == thread + number

    in_threads(work)
    assert cache.CAPACITY / 2 < sum(len(each.source) for each in environment._shelf.values()) <= cache.CAPACITY
    assert environment.compile(first.source) is not first
    assert first.evaluate() == "the first to go"
