"""Decision tables and rule sets against zen-engine's tables, which must give the same answers."""

import gc
import json
import random
import tracemalloc
from time import perf_counter
from timeit import Timer
from typing import NamedTuple

import exprlang
from tests.bench.report import Figure, table
from tests.bench.timing import Entrant, race
from tests.bench.workloads import WrongResult

COUNTRIES = [f"C{number:02}" for number in range(40)]
TIERS = ["basic", "silver", "gold", "staff"]
CATEGORIES = [f"category {number}" for number in range(12)]
PATHS = {
    "flat": [("country",), ("tier",), ("category",), ("total",)],
    "nested": [("customer", "address", "country"), ("customer", "tier"), ("order", "category"), ("order", "total")],
}
FEW, MANY, LARGE = 300, 2_000, 100_000
_EVENTS = 200


class Line(NamedTuple):
    """One rule of a price list. None is a cell that takes anything."""

    country: str
    tiers: list | None
    category: str | None
    low: int
    high: int
    discount: float


def price_list(count):
    chance = random.Random(count)
    return [
        Line(
            chance.choice(COUNTRIES),
            chance.sample(TIERS, chance.randint(1, 2)) if chance.random() < 0.8 else None,
            chance.choice(CATEGORIES) if chance.random() < 0.7 else None,
            low := chance.randrange(0, 4000),
            low + chance.randrange(200, 4000),
            chance.randrange(1, 60) / 100,
        )
        for _ in range(count)
    ]


def events(shape):
    chance, found = random.Random(7), []
    for number in range(_EVENTS):
        values = *map(chance.choice, (COUNTRIES, TIERS, CATEGORIES)), round(chance.uniform(0, 6000), 2)
        found.append(event := {"id": number})
        for (*keys, last), value in zip(PATHS[shape], values, strict=True):
            holder = event
            for key in keys:
                holder = holder.setdefault(key, {})
            holder[last] = value
    return found


def cells(lines):
    """Both engines read these same texts."""
    return [
        [
            json.dumps(each.country),
            ", ".join(map(json.dumps, each.tiers or ())),
            json.dumps(each.category) if each.category else "",
            f"[{each.low}..{each.high})",
            str(each.discount),
            json.dumps(f"offer {place}"),
        ]
        for place, each in enumerate(lines)
    ]


def _inputs(shape):
    return [field + "".join(f'["{key}"]' for key in keys) for field, *keys in PATHS[shape]]


def our_table(rows, shape, policy):
    return exprlang.DecisionTable(_inputs(shape), ["discount", "offer"], rows, policy=policy)


def our_rules(lines, shape):
    country, tier, category, total = _inputs(shape)
    rules = []
    for place, each in enumerate(lines):
        tests = [f"{country} == {each.country!r}", each.tiers and f"{tier} in {each.tiers}"]
        tests += [each.category and f"{category} == {each.category!r}", f"{each.low} <= {total} < {each.high}"]
        then = {"discount": str(each.discount), "offer": repr(f"offer {place}")}
        rules.append(exprlang.Rule(f"rule {place}", " and ".join(filter(None, tests)), then))
    return exprlang.RuleSet(rules)


def _zen_document(rows, shape, policy):
    inputs = [{"id": f"i{at}", "name": path[-1], "field": ".".join(path)} for at, path in enumerate(PATHS[shape])]
    outputs = [{"id": name, "name": name, "field": name} for name in ("discount", "offer")]
    ids = [each["id"] for each in inputs + outputs]
    rules = [dict(zip(ids, row, strict=True), _id=f"r{place}") for place, row in enumerate(rows)]
    content = {"hitPolicy": "collect" if policy == "all" else policy, "inputs": inputs, "outputs": outputs}
    nodes = [{"id": "in", "type": "inputNode", "name": "in"}, {"id": "out", "type": "outputNode", "name": "out"}]
    nodes.append({"id": "table", "type": "decisionTableNode", "name": "table", "content": content | {"rules": rules}})
    edges = [{"id": "a", "sourceId": "in", "targetId": "table"}, {"id": "b", "sourceId": "table", "targetId": "out"}]
    return json.dumps({"nodes": nodes, "edges": edges})


def _zen_loaders():
    """From its JSON, and by way of `ZenDecisionContent`, which compiles the table and is its fastest use."""
    import zen

    engine = zen.ZenEngine()
    return {
        "zen": engine.create_decision,
        "compiled": lambda text: engine.create_decision(zen.ZenDecisionContent(text)),
    }


def _entrant(evaluate, given):
    for event in given * 30:
        evaluate(event)
    return Entrant(Timer("for event in given: evaluate(event)", globals=locals()), len(given))


def _require_same(ours, theirs, given):
    count = 0
    for event in given:
        result = theirs.evaluate(event)["result"]
        wanted = result if isinstance(result, list) else [result] * bool(result)
        if (found := [match.outputs for match in ours.evaluate(event)]) != wanted:
            raise WrongResult(f"on {event} zen-engine gives {wanted}, and {ours!r:.40} gives {found}")
        count += len(found)
    return count / len(given)


def _seconds(work, turns):
    taken = []
    for _ in range(turns):
        gc.collect()
        start = perf_counter()
        work()
        taken.append(perf_counter() - start)
    return min(taken)


def _peak_bytes(work):
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def rules():
    loaders, lines = _zen_loaders(), []
    for shape in PATHS:
        given = events(shape)
        for count, policy in (FEW, "first"), (MANY, "all"):
            rows = cells(price_list(count))
            theirs = {name: load(_zen_document(rows, shape, policy)) for name, load in loaders.items()}
            ours = {"table": our_table(rows, shape, policy)}
            if policy == "all":
                ours["rule set"] = our_rules(price_list(count), shape)
            (matches,) = {_require_same(one, other, given) for one in ours.values() for other in theirs.values()}
            ns = race({name: _entrant(each.evaluate, given) for name, each in (ours | theirs).items()}, seconds=4)
            for name in ours:
                kind = "first-hit table" if policy == "first" else "collecting table" if name == "table" else name
                what = f"A {kind} of {count:,}, on {shape} events"
                least = 20 if name == "table" else 4
                yield Figure(f"{what}, against zen-engine", ns["compiled"] / ns[name], "× faster", at_least=least)
                times = [f"{ns[key] / 1000:,.1f} µs" for key in (name, "compiled", "zen")]
                lines.append([what, f"{matches:.1f}", *times])
    yield from _loading(loaders)
    yield table(["Rules", "Matches an event", "exprlang", "zen-engine, compiled", "zen-engine, from JSON"], lines)


def _loading(loaders):
    rows = cells(price_list(MANY))
    document = _zen_document(rows, "flat", "all")
    theirs = min(_seconds(lambda load=load: load(document), 9) for load in loaders.values())
    ours = _seconds(lambda: our_table(rows, "flat", "all"), 9)
    yield Figure(f"Loading the table of {MANY:,}, against zen-engine", ours / theirs, "× slower", at_most=10)
    yield Figure("That takes", ours * 1000, "ms")
    large = cells(price_list(LARGE))
    loads = [lambda count=count: our_table(large[:count], "flat", "all") for count in (LARGE // 10, LARGE)]
    (small_time, large_time), (small_size, large_size) = [_seconds(each, 3) for each in loads], map(_peak_bytes, loads)
    what = f"Loading {LARGE:,} rows against {LARGE // 10:,}"
    yield Figure(f"{what}: time for each row", large_time / small_time / 10, "×", at_most=1.5)
    yield Figure(f"{what}: memory for each row", large_size / small_size / 10, "×", at_most=1.5)
    yield Figure(f"Loading {LARGE:,} rows takes", large_time, "s")
    yield Figure("And at its peak", large_size / 1e6, "MB")
