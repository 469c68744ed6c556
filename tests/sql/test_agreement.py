"""Generated formulas over awkward rows, on real databases. SQL_FORMULAS and SQL_SEED ask for a longer run."""

import os
from collections import Counter
from datetime import UTC, datetime
from random import Random

import pytest

import exprlang
from exprlang import FormulaError, sql
from tests.sql import generated
from tests.sql.comparing import is_same, stays_in_range

FORMULAS, SEED = int(os.environ.get("SQL_FORMULAS", "250")), os.environ.get("SQL_SEED", "1")
ROWS = 60
GRAMMARS = {"python": generated.PYTHON, "sheet": generated.SHEET}


def _sources(random, syntax):
    """The formula `out`, and in a third of the cases fields of either syntax that it may use."""
    names, sources = [], {}
    for name in [*(["u", "g"] if random.random() < 0.33 else []), "out"]:
        own = syntax if name == "out" else random.choice(list(GRAMMARS))
        kind = random.choice([*"NNNIBB", *GRAMMARS[own]])
        sources[name] = "=" * (own == "sheet") + generated.formula(
            random, GRAMMARS[own], random.randint(1, 4), kind, names
        )
        names.append((kind, name))
    return sources


@pytest.mark.parametrize("decimal", [False, True], ids=["floats", "decimals"])
@pytest.mark.parametrize("syntax", GRAMMARS)
def test_no_value_differs_and_no_query_aborts(database, syntax, decimal):
    random = Random(f"{SEED} {syntax} {decimal}")
    rows = [generated.row(random, is_extreme=at % 2) for at in range(2 * ROWS)]
    rows += [generated.row(random, is_extreme=False, blanks=share) for share in (1, 0.8, 0.6, 0.5, 0.5)]
    rows = database.load(generated.COLUMNS, rows)
    env = exprlang.Environment(
        constants=generated.CONSTANTS,
        formulas=generated.FORMULAS,
        dots=True,
        decimal=decimal,
        clock=lambda: datetime(2026, 3, 1, tzinfo=UTC),
    )
    counts, problems = Counter(), []
    while counts["formulas"] < FORMULAS:
        sources = _sources(random, syntax)
        try:
            fields = exprlang.FieldSet(sources, evaluator=env)
        except FormulaError:  # The checker knows the types of constants.
            continue
        counts["formulas"] += 1
        try:
            outcomes = database.outcomes(fields.formulas["out"], fields=fields)
        except sql.Untranslatable as refusal:
            assert refusal.span is not None, sources  # noqa: PT017
            continue
        except Exception as error:
            problems.append(f"{sources} aborts: {error!r:.300}")
            continue
        counts["translated"] += 1
        problems += _differences(database, fields, rows, outcomes, counts)[:1]
    assert not problems, "\n".join(problems[:20])
    assert counts["translated"] >= FORMULAS * (1 if database.name == "sqlite" else 0.72)
    assert counts["values"] >= 0.72 * counts["translated"] * len(rows)
    assert counts["in range"] >= 0.6 * counts["translated"] * len(rows)
    assert counts["failures in range"] >= 0.05 * counts["in range"]


def _differences(database, fields, rows, outcomes, counts):
    found = []
    for row, (got, failed) in zip(rows, outcomes, strict=True):
        wanted = fields.evaluate(row, return_errors=True)["out"]
        fails, is_in_range = isinstance(wanted, FormulaError), stays_in_range(fields, row, database.columns)
        counts.update({"values": got is not None, "in range": is_in_range, "failures in range": fails and is_in_range})
        if failed is None or (failed and got is not None):
            is_right = False
        elif failed:
            is_right = fails or not is_in_range
        else:
            is_right = not fails and is_same(got, wanted, database)
        if not is_right:
            cells = {name: row[name] for name in sorted(fields.fields)}
            found.append(f"{fields} gives {got!r:.80}, {failed} for {wanted!r:.80} on {cells!r:.400}")
    return found
