"""The WebAssembly guest is another Python than the host's, and must give the same outcomes."""

import datetime as dt
import random
import sys
import time
from contextlib import suppress
from dataclasses import replace

import pytest

from escalate._sandboxes.kinds.wasm.launcher import WasmLauncher
from escalate._sandboxes.replies import Reply
from exprlang import Environment, FormulaError, Limits
from exprlang._bridge.json import codec
from exprlang._library.reference import catalogue
from restricted import wire, worker
from restricted.wasm.guest import summing
from tests.guardrail import module_programs, test_ordinary_python, test_refusals
from tests.guardrail.running import NOW
from tests.language.cases import read_cases
from tests.sandboxes.kinds import ready

EXAMPLES = [source for each in catalogue() for source, _ in each.examples if not source.startswith("=")]
LOOKING_FOR_DIFFERENCES = [
    "sum([0.1] * 10), sum([0.1, 1, 0.2] * 9)",
    "sum([[1], [2]], []), sum((1, 2), start=0.5), sum([True, 1e100, 1, -1e100])",
    "sum(['a'], '')",
    "sum(1)",
    "t'{1}'.strings",
    "import zoneinfo\nstr(now().astimezone(zoneinfo.ZoneInfo('America/Argentina/Ushuaia')))",
    "import zoneinfo\nzoneinfo.ZoneInfo('Mars/Olympus')",
    "import random\nrandom.seed(7)\nrandom.random(), random.randrange(10**12), random.sample(range(99), 3)",
    "'é'.encode('koi8-r', 'replace').hex(), '日本'.encode('shift_jis').hex(), 'é'.encode('idna').hex()",
    "import math\nmath.factorial(3000) // math.factorial(1500) % 1000003",
    r"extract_all('é1 ß22 𝄞333', r'\pL?(\d+)'), matches('Ab', '(?i)^aB$'), extract_all('abc', 'x*?|b')",
    r"extract('a=é', r'(?P<k>\w)=(.)', 'k'), replace_matches('aéb', r'\B|é', '-'), split_matches('a, b', ', *')",
    "matches('a', '(?=a)')",
    "matches('a', '\\ud800')",
    "matches('\\ud800', 'a')",
    r"matches('é' * 300, r'^\pL{300}$')",
]


@pytest.fixture(scope="module")
def in_wasm():
    """An instance in this process, since a child for each of a thousand jobs would take minutes."""
    ready("wasm")
    from concurrent.futures import ThreadPoolExecutor
    from threading import stack_size

    from restricted.wasm import runtime

    guest = runtime.Runtime(str(WasmLauncher(memory_bytes=1 << 28).prepare(print)))
    with ThreadPoolExecutor(1) as thread:
        usual = stack_size(runtime.THREAD_STACK_BYTES)
        thread.submit(int).result()
        stack_size(usual)
        yield lambda job: thread.submit(lambda: guest.start(job, job.settings()) or guest.run(job.rows)[0]).result()


def natively(job):
    try:
        return worker.compiled(job)(job.rows[0])
    except FormulaError as error:
        return worker.failure_line(error, job)


def outcome(run, source, row=None, **options):
    rows = [codec.dumps(row or {}, Limits())]
    job = replace(wire.rehearsal(), source=source, now=NOW, memory_bytes=1 << 28, rows=rows, **options)
    (result,) = Reply(job, run(job) + b"\n", b'{"ending": "done", "detail": ""}')
    return f"error {result.code}" if isinstance(result, FormulaError) else repr(result)


def differences(in_wasm, jobs):
    both = [(job[0], outcome(natively, *job[:2], **job[2]), outcome(in_wasm, *job[:2], **job[2])) for job in jobs]
    return [each for each in both if each[1] != each[2]]


def test_programs_and_examples_give_the_same(in_wasm):
    sources = [*test_ordinary_python.PROGRAMS, *module_programs.PROGRAMS, *EXAMPLES, *LOOKING_FOR_DIFFERENCES]
    assert differences(in_wasm, [(source, {}, {}) for source in sources]) == []


def test_the_guardrail_refuses_the_same(in_wasm):
    sources = test_refusals.REFUSED
    assert [source for source in sources if not outcome(in_wasm, source).startswith("error ")] == []
    assert differences(in_wasm, [(source, {}, {}) for source in sources]) == []


def test_the_cases_of_the_language_give_the_same(in_wasm):
    jobs = []
    for case in read_cases():
        if Environment(**case.options)._is_sheet(case.source) or case.expected.startswith("error limit"):
            continue
        row = {name: value for name, value in case.row.items() if name in case.source}
        with suppress(TypeError, FormulaError):  # Not every value crosses as it is.
            codec.dumps(row, Limits())
            jobs.append((case.source, row, {name: case.options.get(name, False) for name in ("decimal", "dots")}))
    assert len(jobs) > 150
    assert differences(in_wasm, jobs) == []


@pytest.mark.skipif(time.strftime("%_m%P", time.gmtime(0)) != " 1am", reason="needs glibc to compare with")
def test_strftime_is_glibcs(in_wasm):
    letters = "aAbBcCdDeFgGhHIjklmMnpPrRStTuUVwWxXyY%Q"
    layouts = [f"<%{flags}{letter}>" for letter in letters for flags in ("", "-", "_", "0", "^", "#", "7", "_7", "-7")]
    moments = [dt.datetime(2024, 2, 9, 3, 4, 5), dt.datetime(1999, 12, 31, 23, 59), dt.date(2021, 1, 3), dt.time(12)]
    rows = [{"moment": moment, "layout": layout} for moment in moments for layout in [*layouts, "é %f %z%Z 100%"]]
    wrong = [
        (row["layout"], expected, got)
        for row in rows
        if (expected := repr(row["moment"].strftime(row["layout"])))
        != (got := outcome(in_wasm, "moment.strftime(layout)", row))
    ]
    assert wrong == []


def test_a_scan_finds_the_same_in_few_calls(in_wasm, monkeypatch):
    from restricted.wasm.patterns import Patterns

    calls, answer = [], Patterns.answer
    monkeypatch.setattr(Patterns, "answer", lambda *own: calls.append(1) or answer(*own))
    assert outcome(in_wasm, "len(extract_all('a  b ' * 5000, ' +'))") == "10000"
    assert 0 < len(calls) < 2000
    chance = random.Random(2)
    patterns = ["a*", "a*?", r"\B", r"\b", "(a)|(é)", "^a|b$", "(?m)^", "é+|", "[^a]", r"(a|ab)(c|bcd)?"]
    rows = [{"text": "".join(chance.choices("aabcdé \n𝄞", k=30)), "pattern": each} for each in patterns * 5]
    source = "replace_matches(text, pattern, '<>'), extract_all(text[3:], pattern), split_matches(text, pattern)"
    assert differences(in_wasm, [(source, row, {}) for row in rows]) == []


def test_sum_rounds_as_this_python_does():
    chance, mended = random.Random(1), summing.sum_of(sys.version_info[:2])
    kinds = [0.1, 0.7, -1e16, 1e16, 3, True, 2**70, 1e308, -0.0]
    for _ in range(3000):
        items, start = chance.choices(kinds, k=chance.randrange(9)), chance.choice([0, 0, 0.3, 2**70, True])
        assert repr(mended(items, start)) == repr(sum(items, start)), (items, start)


@pytest.mark.parametrize(
    ("source", "there"),
    [
        ("len(range(3_000_000_000))", "error overflow"),
        ("date(5, 1, 2).strftime('%Y')", "'0005'"),
        ("import statistics\nstatistics.NormalDist().samples(1, seed=1)[0] < 0", "True"),
        ("hash(2**40)", "512"),
        ("import decimal\ndecimal.MAX_PREC", "425000000"),
        ("import itertools\nlist(itertools.batched('ab', 2))", "[('a', 'b')]"),
        ("'\\U0001e4f0'.isdigit()", "True"),
    ],
)
def test_the_differences_that_the_manual_lists(in_wasm, source, there):
    assert outcome(in_wasm, source) == there
