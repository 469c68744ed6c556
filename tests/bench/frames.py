"""`evaluate_frame` against translations to Polars that were guarded by hand, and against `evaluate_many`."""

import json
import os
import runpy
import subprocess
import sys
from pathlib import Path
from statistics import geometric_mean

import exprlang
from tests.bench.report import Figure, table
from tests.bench.workloads import WrongResult

_ROWS = 1_000_000
_FLAT = 10
_CEILING = Path(__file__).parents[3] / "shared/bench/columns_ceiling.py"
ONE_THREAD = os.environ | {"POLARS_MAX_THREADS": "1"}


def _times():
    """For each of the script's cases, the CPU milliseconds of its own translation, of ours, and of rows."""
    script = runpy.run_path(str(_CEILING))
    cpu_ms, frame, times = script["cpu_ms"], script["make_frame"](_ROWS), {}
    for case in script["CASES"]:
        formula = exprlang.compile(case.source)

        def ours(frame=frame, formula=formula):
            return formula.evaluate_frame(frame, return_errors=True)

        column, errors = ours()
        expected = script["by_rows"](case, frame)
        if not all(script["same"](errors.get(at, got), expected[at]) for at, got in enumerate(column.to_list())):
            raise WrongResult(f"{case.name}: a cell differs from the row evaluator's")
        del expected
        turns = [(cpu_ms(script["evaluate"], case, frame, repeats=2), cpu_ms(ours, repeats=2)) for _ in range(4)]
        times[case.name] = [*map(min, zip(*turns, strict=True)), cpu_ms(script["by_rows"], case, frame, repeats=1)]
    times["none fail"] = [cpu_ms(ours, frame.with_columns(visits=frame["visits"] + 1))]
    return times


def frames():
    if not _CEILING.exists():
        yield "The section `frames` needs the hand-guarded script, in `../shared/bench`."
        return
    times = json.loads(subprocess.check_output([sys.executable, "-m", __name__], env=ONE_THREAD))
    (clean,) = times.pop("none fail")
    flat = list(times.values())[:_FLAT]
    against_hand = geometric_mean(ours / by_hand for by_hand, ours, _ in flat)
    yield Figure("Ten flat workloads over columns, against the hand-guarded script", against_hand, "×", at_most=1.5)
    against_rows = geometric_mean(rows / ours for _, ours, rows in flat)
    yield Figure("The same against `evaluate_many`", against_rows, "× faster", at_least=30)
    failing = times["1% of rows fail"][1] / clean
    yield Figure("1% of rows fail, with the errors unread, against none", failing, "×", at_most=10)
    yield table(
        [f"CPU ms for {_ROWS:,} rows", "By hand", "`evaluate_frame`", "`evaluate_many`"],
        [(name, *(f"{each:,.1f}" for each in own)) for name, own in times.items()],
    )


if __name__ == "__main__":
    print(json.dumps(_times()))
