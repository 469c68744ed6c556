"""Frames full of blanks, extremes and near ties, and formulas that stay with the functions that have rules."""

import math
import re
from datetime import date, datetime, timedelta
from decimal import Decimal

import polars as pl

from tests.compiler.running import clock

FLOATS = [0.0, -0.0, math.nan, math.inf, -math.inf, 1e308, -1e308, 5e-324, 1e-7, 1e-4, 1e15, 1e16, 2.0**53, 1.0, -1.0]
FLOATS += [0.1 + 0.2, 0.3, 2.675, 1.005, 0.125, 0.5, 2.5, -0.001, -0.005, 100.0, 817.935, 123456789012.345, 1250.0]
INTS = [0, 1, -1, -7, 100, 2**31, 10**15, 10**15 + 1, 2**53, 2**53 + 1, -(2**53) - 1, 2**62, 2**63 - 1, -(2**63)]
WORDS = ["Ada", "ada", "MOW", "Mow", "gold", "a-b", "Zoë", "ask me", "12", "-7", "1.50", "x@Example.COM"]
TEXTS = [
    "",
    " ",
    " a  b ",
    "\x1ca\u3000",
    "MOW\n",
    "straße",
    "STRASSE",
    "İstanbul",
    "ΟΔΟΣ",
    "οδος",
    "ǅ",
    "ŉ",
    "ﬁn",
    "aſK",
]
TEXTS += ["\ua7dc", "😀", "a\0b", "1_000", "١٢", "TRUE", "2024-02-29", "µ", "Привет", "$1", "a" * 5000, "+5"]
DATES = [
    date.min,
    date.max,
    date(1899, 12, 31),
    date(1900, 2, 28),
    date(1900, 3, 1),
    date(2024, 2, 29),
    date(999, 1, 2),
]
MOMENTS = [datetime.min, datetime.max, datetime(1969, 12, 31, 23, 59, 59, 999_999), datetime(2024, 2, 29)]
MOMENTS += [datetime(2024, 1, 31, 23, 59, 58, 999_999), datetime(9999, 12, 30, 23, 59, 58, 999_999)]
MOMENTS += [datetime(1900, 1, 5, 12), datetime(2024, 12, 31, 23, 59, 59, 500_000)]
SPANS = [timedelta(0), timedelta(hours=-1), timedelta(microseconds=1), timedelta(days=10**8), timedelta(days=-3)]
AMOUNTS = ["0", "-0.01", "0.05", "-1", "-1.5", "2.5", "99999999999999.99", "1234567890123456789012.5", "100"]


def _near(random):
    number = random.choice([*FLOATS, *(random.randint(-(10**6), 10**6) / 1000 for _ in range(20))])
    if random.random() < 0.5:
        return number * (1 + random.randint(-60, 60) * 2.0**-53 * random.randrange(2))
    return number if random.random() < 0.8 else random.uniform(-10, 10) * 10.0 ** random.randint(-20, 20)


def _day(random):
    return date(2024, 1, 1) + timedelta(random.randrange(-400, 400))


def _moment(random):
    return datetime(2024, 1, 1) + timedelta(seconds=random.randrange(-(10**7), 10**7))


def _decimal(places):
    def usual(random):
        return Decimal(random.randint(-(10**4), 10**6)).scaleb(-places)

    return pl.Decimal(38, places), usual, lambda random: Decimal(random.choice(AMOUNTS))


def _one_of(values):
    return lambda random: random.choice(values)


# Each has a type, its usual values and its awkward ones.
_FLOAT = pl.Float64, lambda random: random.randint(-(10**4), 10**6) / random.choice([1, 100, 1000]), _near
_INT = pl.Int64, lambda random: random.randint(-5, 40), _one_of(INTS)
_TEXT = pl.String, _one_of(WORDS), _one_of(TEXTS)
_DATE = pl.Date, _day, _one_of(DATES)
_MOMENT = pl.Datetime("us"), _moment, _one_of(MOMENTS)
_BOOL = pl.Boolean, _one_of([True, False]), _one_of([True, False])
COLUMNS = {
    **dict.fromkeys("xy", _FLOAT),
    **dict.fromkeys("ij", _INT),
    **dict.fromkeys("st", _TEXT),
    **dict.fromkeys("de", _DATE),
    **dict.fromkeys(["at", "end"], _MOMENT),
    **dict.fromkeys("pq", _BOOL),
    "m": _decimal(2),
    "n": _decimal(3),
    "span": (pl.Duration("us"), lambda random: timedelta(hours=random.randint(-99, 999)), _one_of(SPANS)),
    "tiny": (pl.Int8, lambda random: random.randint(1, 12), _one_of([-128, 127])),
    "huge": (pl.UInt64, lambda random: random.randint(0, 9), _one_of([2**64 - 1, 2**63])),
    "single": (pl.Float32, lambda random: random.randint(0, 999) / 10, _one_of([math.nan, -0.0, 3e38])),
    "tier": (pl.Enum(["silver", "gold", "Ada"]), *[_one_of(["silver", "gold", "Ada"])] * 2),
}
CONSTANTS = {
    "Rates": [{"code": word, "rate": place / 8, "from": place * 5} for place, word in enumerate(WORDS)],
    "Tiers": {"gold": 0.2, "silver": 1, "Ada": None, 1: "one", "MOW": {"k": 2}},
    "Codes": [*WORDS, *range(20), 2.5],
}
OPTIONS = {"constants": CONSTANTS, "clock": clock}
OPTIONS["formulas"] = {"share(a, b)": "a / b", "gross(net)": "=ROUND(net*1.19, 2)"}


def frame(random, rows, oddness):
    def cell(usual, odd):
        roll = random.random()
        return usual(random) if roll >= oddness else None if roll < oddness / 4 else odd(random)

    columns = {
        name: pl.Series([cell(*how) for _ in range(rows)], dtype=dtype) for name, (dtype, *how) in COLUMNS.items()
    }
    made = pl.DataFrame(columns)
    inner = pl.when(pl.col("q").is_not_null()).then(pl.struct(n="j"))
    order = pl.when(pl.col("p").is_not_null()).then(pl.struct(total="y", code="t", inner=inner))
    return made.with_columns(order=order)


def _each(text):
    return [each.strip() for each in text.replace("\n", " ; ").split(" ; ") if each.strip()]


_LEAVES = {
    "F": _each("x ; y ; x ; y ; single ; 0.1 ; 100.0 ; 0.0 ; 2.5 ; 1.0 ; 0.3"),
    "I": _each("i ; j ; i ; j ; tiny ; huge ; 0 ; 1 ; 3 ; 100 ; -1 ; 7"),
    "M": _each("m ; n"),
    "T": _each('s ; t ; s ; t ; tier ; "" ; "mow" ; "a" ; "ask" ; "Ada" ; "strasse" ; "2024-02-29"'),
    "B": _each("p ; q"),
    "D": _each("d ; e"),
    "W": _each("at ; end"),
    "S": ["span"],
    "k": _each("0 ; 1 ; 2 ; 2 ; 2 ; 3 ; -1 ; -2 ; 6"),
    "w": _each('"a" ; "-" ; " " ; "ë" ; "" ; "MO" ; "$1" ; "."'),
}
_UNIONS = {"N": "FFIIM", "A": "FIMTBDWS", "O": "FIMTDWS"}
PYTHON = {
    "F": """(<F> + <N>) ; (<N> - <F>) ; (<F> * <N>) ; (<N> / <N>) ; (<F> / <k>) ; (0 - <F>) ; (<F> + 0) ; -<F> ; +<F>
        abs(<F>) ; round(<F>, <k>) ; round(<F>, 2) ; round_half_up(<F>, <k>) ; float(<N>) ; float(<T>) ; sqrt(<N>)
        total_seconds(<S>) ; (<S> / <S>) ; order["total"] ; get(order, "total", 0) ; Tiers[<T>] ; get(Tiers, <A>, 0)
        min(<N>, <N>) ; max(<N>, <N>, 0) ; clamp(<N>, 0, 100) ; clamp(<N>, <N>, <N>) ; share(<N>, <N>) ; gross(<N>)
        Rates[<I>]["rate"] ; {"gold": 0.2, "Ada": 1}[<T>] ; order.total ; (<F> % <N>)""",
    "I": """(<I> + <I>) ; (<I> - <B>) ; (<I> * <I>) ; (<I> // <I>) ; (<I> % <I>) ; (<I> ** 2) ; -<I> ; abs(<I>)
        round(<N>) ; round(<I>, <k>) ; round_half_up(<N>) ; floor(<N>) ; ceil(<N>) ; trunc(<N>) ; int(<N>) ; int(<T>)
        sign(<N>) ; len(<T>) ; find(<T>, <w>) ; count(<T>, <w>) ; year(<D>) ; month(<W>) ; day(<D>) ; quarter(<D>)
        weekday(<D>) ; weekday(<W>) ; isoweek(<D>) ; hour(<W>) ; minute(<W>) ; second(<W>) ; days(<S>) ; <S>.days
        order["inner"]["n"] ; get(order, "inner.n", 1) ; get(order, "nothing", <I>) ; <D>.year ; <W>.microsecond
        order.inner.n ; order.get("k", 3)""",
    "M": """(<M> + <M>) ; (<M> - <I>) ; (<M> * <M>) ; (<I> * <M>) ; (<M> / 100) ; (<M> / <M>) ; -<M> ; abs(<M>)
        round(<M>, <k>) ; round_half_up(<M>, <k>) ; decimal(<N>) ; (<M> * decimal("1.19")) ; max(<M>, 0)""",
    "T": """(<T> + <T>) ; upper(<T>) ; lower(<T>) ; casefold(<T>) ; strip(<T>) ; lstrip(<T>, <w>) ; rstrip(<T>)
        removeprefix(<T>, <w>) ; removesuffix(<T>, <w>) ; replace(<T>, <w>, <w>) ; zfill(<T>, 6) ; ljust(<T>, 6)
        rjust(<T>, 5, "ë") ; <T>[<k>] ; <T>[<k>:] ; <T>[:<k>] ; <T>[<k>:<k>] ; str(<A>) ; isoformat(<D>)
        f'{<a>}: {<a>!s}' ; f'{<n>:.2f}' ; f'{<n>:,.1f}' ; f'{<n>:.0f}' ; f'{<n>:.1%}' ; f'{<n>:,}' ; f'{<n>:05d}'
        f'{<n>:08.2f}' ; f'{d:%d.%m.%Y}' ; f'{at:%Y-%m}' ; <W>.strftime("%d %H")
        <T>.upper() ; <T>.replace(<w>, "xy") ; <D>.strftime("%b") ; order["code"]""",
    "B": """(<N> <c> <N>) ; (<N> <c> <N>) ; (<T> <c> <T>) ; (<D> <c> <D>) ; (<W> <c> <W>) ; (<S> <c> <S>)
        (<A> <c> <A>)
        (<N> < <N> <= <N>) ; (<A> is None) ; (<A> is not None) ; (<B> is True) ; (not <A>) ; bool(<A>) ; (<T> in <T>)
        (<T> in ("Ada", "MOW")) ; (<N> not in [1, 3]) ; (<A> in Codes) ; (<T> in Tiers) ; startswith(<T>, <T>)
        endswith(<T>, ("a", "W")) ; <T>.startswith(<w>) ; <T>.endswith(<w>) ; isdigit(<T>) ; isalpha(<T>) ; isnan(<N>)
        isfinite(<N>) ; (<B> and <B>) ; (<B> or <B>) ; (order is None)""",
    "D": """(<D> + <S>) ; (<D> - <S>) ; (<S> + <D>) ; date(<W>) ; <W>.date() ; add_months(<D>, <I>) ; today()
        date(2024, <I>, 1) ; max(<D>, <D>) ; parse_date(<T>)""",
    "W": "(<W> + <S>) ; (<W> - <S>)",
    "S": """(<D> - <D>) ; (<W> - <W>) ; (<S> + <S>) ; (<S> * <I>) ; abs(<S>)
        timedelta(days=<I>) ; timedelta(hours=<I>)""",
    "": """(<_> if <B> else <_>) ; (<_> if <A> else <A>) ; coalesce(<_>, <_>) ; (<_> or <_>) ; (<A> and <_>)
        (None if <B> else <_>)""",
    "c": "== ; != ; < ; <= ; > ; >=",
}
SHEET = {
    "F": """(<N>+<N>) ; (<N>-<N>) ; (<N>*<N>) ; (<N>/<N>) ; (<F>*<A>) ; (<A>+<A>) ; -<N> ; <N>% ; ABS(<N>) ; SQRT(<N>)
        ROUND(<N>,<k>) ; ROUND(<F>,2) ; ROUNDUP(<N>,<k>) ; ROUNDDOWN(<N>,<k>) ; TRUNC(<N>) ; INT(<N>) ; MOD(<N>,<I>)
        CEILING(<N>,0.05) ; FLOOR(<N>,5) ; CEILING(<N>) ; FLOOR(<N>,0.1) ; SUM(<N>,<N>,<A>) ; AVERAGE(<N>,<N>)
        MIN(<N>,<N>) ; MAX(<N>,0,<A>) ; (<D>-<D>) ; (<W>*1) ; {order.total} ; share(<N>,<N>) ; gross(<N>)
        XLOOKUP(<T>,{Rates.code},{Rates.rate}) ; XLOOKUP(<N>,{Rates.from},{Rates.rate},0,-1) ; GET(Tiers,<T>,0)
        VLOOKUP(<I>,{1,2.5;3,4},2,FALSE) ; HLOOKUP(<I>,{1,3;2,4},2) ; LOOKUP(<N>,{Rates.from},{Rates.rate})
        VLOOKUP(<N>,{0,1;2.675,2;100,3;0.3,4},2) ; XLOOKUP(<N>,{0.3,"a",1,1250},{1,2,3,4},0,<k>,<k>)
        MATCH(<N>,Codes,<k>)
        INDEX({Rates.rate},MATCH(<T>,{Rates.code},0)) ; SUMIF({Rates.code},<T>,{Rates.rate})""",
    "I": """LEN(<A>) ; SIGN(<N>) ; FIND(<w>,<T>) ; SEARCH(<w>,<T>) ; YEAR(<D>) ; MONTH(<W>) ; DAY(<W>) ; HOUR(<W>)
        MINUTE(<W>) ; SECOND(<W>) ; WEEKDAY(<D>) ; WEEKDAY(<D>,<k>) ; DAYS(<D>,<W>) ; WEEKNUM(<D>) ; {order.inner.n}
        WEEKNUM(<W>) ; ISOWEEKNUM(<W>) ; MOD(<N>,1)
        (<I>+<I>) ; (<I>*<I>) ; XMATCH(<T>,{Rates.code}) ; COUNTIF(Codes,<I>)""",
    "M": "(<M>+<N>) ; (<M>-<M>) ; (<M>*<N>) ; (<M>/100) ; <M>% ; -<M> ; ABS(<M>) ; ROUND(<M>,<k>) ; SUM(<M>,<I>)",
    "T": """(<T>&<A>) ; (<N>&"") ; CONCATENATE(<A>,"-",<T>) ; CONCAT(<T>,<N>) ; UPPER(<T>) ; LOWER(<T>) ; TRIM(<T>)
        LEFT(<A>,<k>) ; LEFT(<T>) ; RIGHT(<T>,<N>) ; RIGHT(<T>,<k>) ; MID(<T>,<k>,<k>) ; MID(<T>,<I>,<N>)
        SUBSTITUTE(<T>,<w>,<w>) ; TEXT(<D>,"yyyy-mm") ; TEXT(<W>,"d mmm") ; TEXT(<W>,"mm:ss") ; {order.code}""",
    "B": """(<N><c><N>) ; (<N><c><N>) ; (<T>=<T>) ; (<T><c><T>) ; (<D><c><D>) ; (<W><c><D>) ; (<A><c><A>) ; (<B>=<B>)
        (<W><c>"2024-02-29") ; ("2024-01-05 10:30"<c><D>) ; (<D><c>"soon")
        AND(<B>,<A>) ; OR(<B>,<B>,<N>) ; XOR(<B>,<B>) ; NOT(<A>) ; EXACT(<T>,<A>) ; ISBLANK(<A>) ; ISNUMBER(<A>)
        ISTEXT(<A>) ; ISNONTEXT(<A>) ; ISLOGICAL(<A>) ; ISERROR(<A>) ; ISERR(<A>) ; ISNA(<A>) ; TRUE""",
    "D": "(<D>+<N>) ; (<D>-<I>) ; (<I>+<D>) ; EDATE(<D>,<k>) ; EOMONTH(<W>,0) ; DATE(2024,<I>,1) ; TODAY()",
    "W": "at",
    "S": "span",
    "": """IF(<B>,<_>,<_>) ; IF(<A>,<_>) ; IFERROR(<_>,<_>) ; IFERROR(<A>,<_>) ; IFNA(<_>,<_>) ; IFS(<B>,<_>,<B>,<_>)
        SWITCH(<T>,"ada",<_>,"gold",<_>) ; CHOOSE(<I>,<_>,<_>) ; LET(v_,<_>,IF(<B>,v_,<_>)) ; IF(<B>,NA(),<_>)""",
    "c": "= ; <> ; < ; <= ; > ; >=",
}


def formula(random, grammar, depth, kind="A"):
    if kind in ("a", "n"):  # Within an f-string.
        return random.choice([each for each in _LEAVES[random.choice(_UNIONS[kind.upper()])] if '"' not in each])
    if kind == "c":
        return random.choice(_each(grammar["c"]))
    if kind in _UNIONS:
        kind = random.choice(_UNIONS[kind])
    if depth <= 0 or kind not in grammar:
        leaf = random.choice(_LEAVES[kind])
        return f"({leaf})" if leaf[0] in "-0123456789" and grammar is PYTHON and kind in "FI" else leaf

    def fill(hole):
        return formula(random, grammar, depth - random.choice([1, 1, 2]), kind if hole[1] == "_" else hole[1])

    return re.sub(r"<([A-Za-z_])>", fill, random.choice(_each(grammar["" if random.random() < 0.15 else kind])))


def source(random, syntax):
    text = formula(
        random, PYTHON if syntax == "python" else SHEET, random.choice([1, 1, 2, 2, 3]), random.choice("FFFIIMTTBBBDWS")
    )
    if syntax == "python":
        return text
    return "=" + (text[1:-1] if text[0] == "(" and text.count("(") == 1 and text[-1] == ")" else text)
