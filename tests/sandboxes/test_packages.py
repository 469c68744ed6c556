"""Installed packages in a guest: NumPy and pandas, under gVisor and under Firecracker."""

import math
import pickle
from datetime import UTC, date, datetime, timedelta

import pytest

from escalate import Engine, SandboxUnavailable
from escalate._sandboxes.image.installed import installed_files
from exprlang import Environment, FieldSet, FormulaError
from tests.cli.command import exprlang, in_process
from tests.sandboxes.kinds import ready
from tests.service.servers import serving

NOW = datetime(2021, 3, 1, 0, 30, tzinfo=UTC)
BOTH = "import numpy as np, pandas as pd\n"
LINES = [{"item": "tea", "net": 2.5}, {"item": "jam", "net": 4.0}, {"item": "tea", "net": 1.25}]
BY_ITEM = BOTH + 'pd.DataFrame(lines).groupby("item")["net"].sum().to_dict()'

VALUES = {
    BY_ITEM.removeprefix(BOTH): {"jam": 4.0, "tea": 3.75},
    'pd.DataFrame(lines).groupby("item").sum()': [{"item": "jam", "net": 4.0}, {"item": "tea", "net": 3.75}],
    'pd.DataFrame(lines).query("net > 3")': [{"item": "jam", "net": 4.0}],
    'pd.DataFrame(lines)["net"].rolling(2).sum()': [None, 6.5, 5.25],
    'f = pd.DataFrame(lines)\nf.columns = ["a", "b"]\nf["c"] = f.b * 2\nf.head(1)': [{"a": "tea", "b": 2.5, "c": 5.0}],
    "pd.DataFrame(lines).head(1).to_csv(index=False), len(str(pd.DataFrame(lines).describe())) > 9": (
        "item,net\ntea,2.5\n",
        True,
    ),
    'pd.Series([1, None], dtype="Int64"), pd.Series(["a", None]), pd.Categorical(["x"])': (
        [1, None],
        ["a", None],
        ["x"],
    ),
    'pd.DataFrame(lines)[["net"]].agg(["min", "max"])': [{"index": "min", "net": 1.25}, {"index": "max", "net": 4.0}],
    'pd.DataFrame(lines).set_index("item", drop=False).head(1)': [LINES[0]],
    'pd.DataFrame({"register": [1]}).register': [1],
    'pd.to_datetime(["2024-02-29", None])': [datetime(2024, 2, 29), None],
    'pd.Timestamp.now(), str(pd.Timestamp.now("Asia/Tokyo"))': (NOW.replace(tzinfo=None), "2021-03-01 09:30:00+09:00"),
    '{"m": [np.arange(4).reshape(2, 2).T], "n": np.int8(3), "o": np.array(1.5)}': {
        "m": [[[0, 2], [1, 3]]],
        "n": 3,
        "o": 1.5,
    },
    'np.array(["2024-02-29"], "M8[ns]"), np.array(["2024-02-29"], "M8[D]"), np.array([1000], "m8[ns]")': (
        [datetime(2024, 2, 29)],
        [date(2024, 2, 29)],
        [timedelta(microseconds=1)],
    ),
    "np.array([np.inf]), np.ones((2, 2))[..., 0], np.ma.masked_equal([1, 2], 2)": ([math.inf], [1.0, 1.0], [1, None]),
    "(np.ones((400, 400)) @ np.ones((400, 400)))[0, 0], np.linalg.inv([[2.0]])": (400.0, [[0.5]]),
    "from numpy.fft import fft\nfrom numpy import polynomial\nabs(fft([1, 1])), polynomial.Polynomial([1, 2])(3)": (
        [2.0, 0.0],
        7.0,
    ),
    "import numpy.linalg\nnumpy.linalg.norm([3, 4])": 5.0,
}
FAILURES = {
    "np.meen([1])": ("unknown-function", "mean"),
    "import numpy.absent\n1": ("unknown-function", "numpy.absent"),
    "pd.io.common.os": ("not-allowed", "os"),
    "pd.read_csv('/etc/passwd')": ("not-allowed", "cannot reach files"),
    "np.save('/planted', [1])": ("not-allowed", "cannot reach files"),
    "np.ones(2**30).sum()": ("limit-memory-bytes", "memory_bytes"),
    "pd.DataFrame([[1, 2]], columns=['a', 'a'])": ("unsupported-value", "share a name"),
    "pd.DataFrame(lines).groupby('item').agg({'item': 'count'})": ("unsupported-value", "share a name"),
    "pd.Period('2024-01')": ("unsupported-value", ".astype(str)"),
    "np.zeros(5_000_000)": ("limit-result-bytes", "too large"),
    "pd.DataFrame(lines).groupby('item')": ("unsupported-value", "DataFrameGroupBy"),
}


@pytest.fixture(scope="module", params=["gvisor", pytest.param("firecracker", marks=pytest.mark.vm)])
def engine(request):
    env = Environment(clock=lambda: NOW)
    with Engine(
        env, sandbox=ready(request.param), modules=["numpy", "pandas"], cpu_seconds=60, timeout=300, warm=0
    ) as engine:
        yield engine


def one_job(engine, texts):
    """Each text's outcome. They are the branches of one formula, since a guest is slow to start under emulation."""
    source = BOTH
    for number, text in enumerate(texts):
        *statements, last = text.split("\n")
        source += f"if case == {number}:\n" + "".join(f"    {line}\n" for line in [*statements, f"return {last}"])
    rows = [{"case": number, "lines": LINES} for number in range(len(texts))]
    return dict(zip(texts, engine.compile(source).evaluate_many(rows, return_errors=True), strict=True))


def test_values_come_back_plain(engine):
    assert {text: repr(got) for text, got in one_job(engine, VALUES).items()} == {
        text: repr(value) for text, value in VALUES.items()
    }


def test_a_failure_says_what_is_wrong(engine):
    for text, error in one_job(engine, FAILURES).items():
        code, words = FAILURES[text]
        assert (error.code, words in f"{error.message} {error.hint}") == (code, True), (text, str(error))


def test_random_numbers_are_fresh_in_each_row_and_guest(engine):
    formula = engine.compile(BOTH + "if seed: np.random.seed(seed)\nnp.random.rand()")
    draws = [each for _ in range(2) for each in formula.evaluate_many({"seed": seed} for seed in (0, 7, 0))]
    assert draws[1] == draws[4] == pytest.approx(0.0763082893)
    assert len(set(draws)) == 5


def test_the_host_knows_which_modules_are_offered():
    plain, numeric = Engine(), Engine(modules=["numpy"])
    source = "from numpy.linalg import norm\nnorm(xs)"
    assert (numeric.check(source).ok, numeric.compile(source).fields) == (
        True,
        {"xs"},
    )
    for without in (plain, Engine(numeric._env)):
        assert [each.code for each in without.check(source).diagnostics] == ["not-allowed"]
        with pytest.raises(FormulaError, match="numpy"):
            without.compile(source)
    assert "numpy" in numeric.check("import pandas\n1").diagnostics[0].hint
    assert numeric.check("np.mean(xs)").diagnostics[0].hint == "add a first line: import numpy as np"
    assert "--module" in plain.check(source).diagnostics[0].hint
    assert "exact decimals" in numeric.using(Environment(decimal=True)).check(source).diagnostics[0].message
    assert numeric.rename(source, "xs", "ys").endswith("norm(ys)")
    for other in (numeric.using(Environment(fields={"xs": list[float]})), pickle.loads(pickle.dumps(numeric))):
        assert FieldSet({"size": source}, evaluator=other).formulas["size"].tier == "sandbox"


@pytest.mark.parametrize(
    ("sandbox", "modules", "message"),
    [
        ("process", ["numpy"], "takes no modules; choose 'firecracker' or 'gvisor'"),
        ("wasm", ["numpy"], "takes no modules"),
        ("gvisor", ["absent"], "not installed"),
        ("gvisor", ["os"], "standard library"),
        ("gvisor", ["escalate"], "part of exprlang"),
        ("gvisor", ["numpy.linalg"], "top-level"),
        ("gvisor", ["python-dateutil"], "top-level"),
        ("gvisor", "numpy", "list of names"),
        ("gvisor", None, "list of names"),
    ],
)
def test_a_module_that_cannot_be_offered_is_refused_at_once(sandbox, modules, message):
    with pytest.raises((ValueError, TypeError), match=message):
        Engine(sandbox=sandbox, modules=modules)


def test_a_package_brings_what_it_requires_but_not_its_tests_or_extras():
    paths = installed_files(["pandas"])
    assert {"pandas/__init__.py", "numpy/__init__.py", "dateutil/parser/_parser.py"} <= paths.keys()
    assert not [path for path in paths if "/tests/" in path or path.startswith(("openpyxl", "pytest", ".."))]


def test_a_module_of_the_hosts_own_works_and_a_broken_one_says_why(tmp_path, monkeypatch):
    (tmp_path / "tariff.py").write_text("def rate(zone): return {'a': 2}[zone]")
    (tmp_path / "broken.py").write_text("import absent_dependency")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("EXPRLANG_HOME", str(tmp_path / "home"))
    with Engine(sandbox=ready("gvisor"), modules=["tariff"]) as engine:
        assert engine.evaluate("from tariff import rate\nrate(zone)", {"zone": "a"}) == 2
    with Engine(sandbox="gvisor", modules=["broken"]) as engine, pytest.raises(SandboxUnavailable, match="absent_dep"):
        engine.evaluate("import broken\n1")


def test_the_commands_take_modules(tmp_path):
    options = ["--sandbox", ready("gvisor"), "--module", "pandas", "--module", "numpy"]
    (table := tmp_path / "t.csv").write_text("n\n9\n")
    assert exprlang("run", table, "--field", "root", BOTH + "np.sqrt(n)", *options).stdout.split() == [
        "n,root",
        "9,3.0",
    ]
    assert in_process("check", BY_ITEM, *options).returncode == 0
    assert in_process("check", BY_ITEM).returncode == 1
    refused = in_process("eval", BY_ITEM, "--sandbox", "process", "--module", "pandas")
    assert (refused.returncode, "takes no modules" in refused.stderr) == (2, True)


def test_a_worker_offers_the_modules_that_it_was_started_with():
    with serving("--module", "numpy", "--module", "pandas", sandbox=ready("gvisor")) as worker:
        with Engine(sandbox=worker.url, modules=["numpy", "pandas", "scipy"]) as engine:
            assert engine.evaluate(BY_ITEM, {"lines": LINES}) == {"jam": 4.0, "tea": 3.75}
            with pytest.raises(SandboxUnavailable, match=r"'scipy'.*--module"):
                engine.evaluate("import scipy\n1")
        answer = worker.evaluate(BOTH + "np.arange(2)", rows=[{}])
        assert (answer.headers["Exprlang-Isolation"], "[0,1]" in answer.text) == ("gvisor", True)
