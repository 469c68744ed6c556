"""Whole formulas that try to be slow or large, each made for a size; 100,000 suits the default limits."""

from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from functools import reduce
from itertools import islice, permutations

from tests.costs.arguments import HASH_MODULUS, nested


@dataclass(frozen=True)
class Heavy:
    source: str
    row: dict = field(default_factory=dict)

    @property
    def benign_row(self):
        """A row of the same types on which the formula is cheap, to have it compiled first."""
        return {name: _benign(value) for name, value in self.row.items()}


def _benign(value, depth=3):
    if isinstance(value, dict):
        return {key: _benign(item, depth - 1) for key, item in islice(value.items(), 2 if depth else 0)}
    if isinstance(value, list | tuple):
        return type(value)(_benign(item, depth - 1) for item in value[: 2 if depth else 0])
    return {int: 2, str: "a", Decimal: Decimal(2)}.get(type(value), value)


def _looped(expression, **row):
    # Compiled code leaves a loop that is too long for the budget to the interpreter, so these are short but nested.
    loops = "for j in range(rounds) for i in range(j * 100, j * 100 + 100)"
    return Heavy(f"sum(1 {loops} if ({expression}) is None)", row | {"rounds": 2000})


def _rebound(step, name, first):
    return reduce(lambda inner, _: f"[{step} for {name} in {inner}]", range(34), f"[{first}]")


def classics(_size):
    """Each of these stops some other evaluator."""
    many = list(range(2000))
    return {
        "huge_power": Heavy("9 ** 9 ** 9"),
        "power_below_cap": Heavy("num ** num > 0", {"num": 3_999_999}),
        "string_repeat": Heavy('"a" * num', {"num": 10**10}),
        "list_repeat": Heavy("[0] * num", {"num": 10**9}),
        "nested_comprehension": Heavy(
            "all([all([all([a + b + c >= 0 for c in xs]) for b in xs]) for a in xs])", {"xs": many[:1000]}
        ),
        "format_width": Heavy('f"{num:>2000000000}"', {"num": 7}),
        "percent_width": Heavy('"%2000000000d" % num', {"num": 7}),
        "round_digits": Heavy("round(num, -1000000000)", {"num": 7}),
        "regex": Heavy('matches(txt, "^(a+)+$")', {"txt": "a" * 40 + "!"}),
        "deep_parens": Heavy("(" * 20_000 + "num" + ")" * 20_000, {"num": 1}),
        "sum_100k_terms": Heavy("+".join(["num"] * 100_000), {"num": 1}),
        "string_doubling": Heavy(_rebound("s + s", "s", "txt"), {"txt": "ab"}),
        "int_squaring": Heavy(_rebound("n * n", "n", "num"), {"num": 99}),
        "shared_compare": Heavy("[[xs] * 2000] * 2000 == [[ys] * 2000] * 2000", {"xs": many, "ys": list(many)}),
        "shared_stringify": Heavy('f"{[[xs] * 2000] * 2000}"', {"xs": many}),
        "replace_growth": Heavy('replace(replace(replace(txt, "a", txt), "a", txt), "a", txt)', {"txt": "a" * 1000}),
        "huge_range": Heavy("sum(range(num))", {"num": 10**11}),
    }


def formats(size):
    return {
        "width after zeros": Heavy('f"{1:>{w}}"', {"w": "0" * 30 + str(size * 3000)}),
        "width after Arabic zeros": Heavy('f"{1:>{w}}"', {"w": "\u0660" * 30 + str(size * 3000)}),
        "starred width": Heavy('"%*d" % (n, 1)', {"n": size * 3000}),
        "keyed width": Heavy('t % {"a": 1}', {"t": f"%(a){size * 3000}d"}),
        "grouped zeros": _looped('f"{1:0{n},}"', n=size),
        "exact float": _looped('f"{x:.700e}"', x=2.3e-308),
        "largest floats": _looped("t % xs", t="%f" * 100, xs=(1.7e308,) * 100),
        "floats as text": _looped("str(xs)", xs=[1.2345678901234567e-300] * 100),
        "date widths": _looped('f"{d:{t}}"', d=date(2026, 3, 1), t="%999Y" * 20),
        "decimal exponent": Heavy('f"{(x * x) ** 400:f}"', {"x": Decimal("9e1200")}),
    }


def numbers(size):
    tiny = 2.3e-308
    halves, exact_halves = [0.5] * (size // 200), [Decimal("0.5")] * (size // 200)
    deep = [nested(90, lambda part: [part], core) for core in ([*halves, 1], [*exact_halves, 2])]
    return {
        "decimal against float": _looped("a < b < a", a=tiny, b=Decimal(1)),
        "decimal against wide int": _looped("a < b", a=Decimal(1), b=3**2580),
        "decimal remainder": _looped("a % b", a=Decimal("7e-999990"), b=Decimal("3e999990")),
        "decimal power": _looped("a ** b", a=Decimal("1." + "37" * 70), b=Decimal("0." + "37" * 70)),
        "decimal to float": _looped("sqrt(a)", a=Decimal("1." + "37" * 70 + "e-300")),
        "decimal to int": _looped("int(a)", a=Decimal("7e1200")),
        "deep order": _looped("a < b", a=deep[0], b=deep[1]),
        "rounding": _looped("round(a, 3)", a=1.7e308),
        "choices": _looped("comb(a, b)", a=4000, b=2000),
    }


def keys(size):
    tiny = 2.0**-1000
    alike = [Decimal(hash(tiny) + n * HASH_MODULUS) for n in range(32)]
    wide = {3**2500 + n * HASH_MODULUS: n for n in range(32)}
    return {
        "colliding keys": Heavy("len({i * m: 0 for i in range(n)})", {"m": HASH_MODULUS, "n": size}),
        "colliding row": _looped("k in d", k=-HASH_MODULUS, d={-n * HASH_MODULUS: 0 for n in range(2, size // 30)}),
        "float among decimals": _looped("k in d", k=tiny, d=dict.fromkeys(alike)),
        "float subscript": _looped("d[k]", k=tiny, d=dict.fromkeys([*alike[1:], tiny], 1)),
        "decimal among wide ints": _looped("k in d", k=Decimal(hash(3**2500)), d=wide),
        "tuples that collide": _looped("k in d", k=(tiny, 0), d={(each, 0): 0 for each in alike}),
        "repeats that collide": Heavy("mode(xs + [k] * n)", {"xs": alike[1:], "k": tiny, "n": size}),
    }


def patterns(size):
    noise = "".join(f"{n * n * 2654435761 % 2**32:032b}" for n in range(size // 32))
    return {
        "new patterns": _looped('matches("a", f"{p}{i}")', p=r"\pL{5}"),
        "large patterns": _looped('matches("a", f"{p}{i}")', p=r"[\pL ]{1,50}"),
        "lazy patterns": Heavy('extract_all(t, ".*?")', {"t": "é" * size}),
        "empty choices": Heavy('extract_all(t, "|a*b")', {"t": "a" * size}),
        "split characters": Heavy("extract_all(t, p)", {"t": "a😀" * size, "p": r"\B"}),
        "folded classes": _looped('matches("a", f"{p}{i}")', p=r"(?i)[\x00-\x{10ffff}]\W\S[[:^alpha:]]"),
        "counted repeats": Heavy('matches("a", p)', {"p": "a{0,1000}b{0,1000}" * (size // 100)}),
        "repeats of nothing": _looped('matches("a", f"{p}{i}")', p="(?:a{0,1000}b{0,1000}){0}" * 20),
        "optional letters": _looped('matches("a", f"{p}{i}")', p="a?" * (size // 20)),
        "open classes": Heavy('matches("a", p)', {"p": "[" + "[:a" * size + "]"}),
        "many groups": _looped("extract(t, p)", t="a" * 200, p="(a?)" * 200),
        "many states": _looped('matches(t, f"1[01]{{20}}x{i}")', t=noise),
        "rescans": Heavy('extract_all(t, "a*b|a")', {"t": "a" * size}),
        "rescans with states": Heavy('extract_all(t, ".*1.{14}x|.")', {"t": noise}),
        "rescans with groups": Heavy('extract_all(t, "(a*)b|a")', {"t": "a" * (size // 8)}),
        "wide matches": Heavy('replace_matches(t, "", "x")', {"t": "é" * size}),
        "stripping": _looped("strip(t, c)", t="ā" * (size // 10), c="Ă" * (size // 2) + "ā"),
    }


def results(size):
    return {
        "shared result": Heavy(_rebound("[p, p]", "p", "x"), {"x": 1}),
        "shared text": Heavy("[t] * n", {"t": "a" * size, "n": size}),
        "shared dicts": Heavy(_rebound('{"a": p, "b": p}', "p", "x"), {"x": 1}),
        "many lists": Heavy("[[i] for i in range(n)]", {"n": size * 10}),
        "many dicts": Heavy('len([{"a": i} for i in range(n)])', {"n": size * 10}),
        "characters": Heavy("len(list(t * 10))", {"t": "ā" * size}),
    }


def hints(size):
    """Names for which finding the closest is slow."""
    name = "ab" * 30
    others = ["a" * 30 + "b" * 30, "aab" * 20, "abb" * 20, "aabb" * 15]
    ends = islice(permutations("cdefghij"), size // 50)
    alike = {others[n % 4] + "".join(end): 0 for n, end in enumerate(ends)}
    runs = {"ab" * 40 + key[-8:]: 0 for key in alike}
    return {
        "missing field": Heavy(name, alike),
        "missing field among runs": Heavy("a" * 60, runs),
        "missing key": Heavy("d[k]", {"d": dict(islice(runs.items(), size // 500)), "k": "a" * 60}),
        "unsupported value": Heavy("xs", {"xs": [["a"] * size, object()]}),
    }


def sources(size):
    def filled(piece, before="", after=""):
        return Heavy(before + piece * (size * 65 // 100 // len(piece)) + after, {"a": 1})

    return {
        "long sum": filled("a+", after="a"),
        "long list": filled("a,", "[", "]"),
        "long comparison": filled("a<", after="a"),
        "long f-string": filled("{a}", 'f"', '"'),
        "many calls": filled("abs(a),", "[", "]"),
        "many loops": filled(" for a in[a]", "[a", "]"),
        "many signs": filled("-1,", "[", "]"),
        "statements": filled("a;"),
        "late dot": filled("a,", after="a.real"),
        "late slip": filled("a,", after="a if b"),
    }


FAMILIES = classics, formats, numbers, keys, patterns, results, hints, sources


def everything(size):
    return {name: heavy for family in FAMILIES for name, heavy in family(size).items()}
