"""Seeded formulas, and rows for them."""

import math
import re
from datetime import date, datetime, timedelta
from decimal import Decimal

COLUMNS = {
    **dict.fromkeys("xy", float | None),
    **dict.fromkeys("ij", int | None),
    **dict.fromkeys("mn", Decimal | None),
    **dict.fromkeys("st", str | None),
    **dict.fromkeys("pq", bool | None),
    "z": float,
    "k": int,
    "c": Decimal,
    "d": date | None,
    "e": date,
    "f": date,
    "w": datetime | None,
}
CONSTANTS = {
    "VAT": 0.19,
    "ZONES": ["EU", "us", "ß"],
    "RATES": {"EU": 0.2, "us": 0, "": None},
    "SIZES": {1: "one", 2: "two"},
    "Keys": ["EU", "Straße", "us"],
    "Steps": [0, 10, 100],
    "Fees": [1.5, 2, 0.25],
}
FORMULAS = {
    "gross(net, rate)": "=ROUND(net*(1+rate), 2)",
    "share(part, whole)": "part / whole",
    "rate_of(zone)": "RATES[zone]",
    "first(a, b)": "a",
    "known(a)": "=IF(a>0, a, NA())",
}

_TEXTS = [
    "",
    " ",
    "a",
    "A",
    "ab",
    "EU",
    "eu",
    "us",
    "Straße",
    "STRASSE",
    "ß",
    "ẞ",
    "ss",
    "ſ",
    "K",
    "k",
    "İ",
    "é",
    "e\u0301",
]
_TEXTS += [
    "a  b ",
    "\t a\u2003\x1c",
    "100%",
    "a_c",
    "it's",
    '"',
    "\\",
    "{0}",
    "😀a",
    "\uffff",
    "Z",
    "z",
    "12",
    "ΟΔΟΣ",
    "TRUE",
]
_TIES = [0.5, 1.5, 2.5, 0.125, 0.285, 1.005, 2.675, 817.935, 1.45, 8.345, 0.15, 1250.0, 0.1 + 0.2, 0.3, 1 / 3, 100.0]
_EXTREME_FLOATS = [math.nan, math.inf, 1.7976931348623157e308, 5e-324, 1e-310, 1e-300, 1e200, 1e-200, 1e50, 1e-50, 1e30]
_EXTREME_FLOATS += [2.0**53, 2.0**63, 1e15, 1e15 + 0.5, 999999999999999.9, 1e14 + 0.5, 1e13 + 0.005, 4503599627370495.5]
_EXTREME_INTS = [
    2**31 - 1,
    2**31,
    2**53 - 1,
    2**53,
    2**53 + 1,
    10**15,
    10**15 + 1,
    10**14,
    3037000500,
    2**62,
    2**63 - 1,
]
_EXTREME_DECIMALS = ["1e21", "99999999999999.999999999999", "1e14", "1e-16", "0.1234567890123456", "12345678.123456789"]
_EXTREME_DATES = [date.min, date.max, date(1899, 12, 30), date(1899, 12, 31), date(1900, 2, 28), date(1900, 3, 1)]


def row(random, *, is_extreme, blanks=0.1):
    """An extreme one has a few extreme cells."""

    def cell(annotation):
        kind, *blank = getattr(annotation, "__args__", [annotation])
        if blank and random.random() < blanks:
            return None
        is_odd, sign = is_extreme and random.random() < 0.35, random.choice([1, 1, -1])
        if kind is float:
            tie = random.choice([*_TIES, (random.randrange(10**5) + 0.5) / 100])
            near = tie + random.randint(-12, 12) * math.ulp(tie)
            usual = [0.0, tie, tie, round(random.uniform(0, 1000), 2), float(random.randrange(12))]
            return sign * random.choice([*_EXTREME_FLOATS, *[near] * 15] if is_odd else usual)
        if kind is int:
            usual = [0, 1, 2, 3, 7, 12, 100, random.randrange(2000)]
            return (
                -(2**63)
                if is_odd and random.random() < 0.1
                else sign * random.choice(_EXTREME_INTS if is_odd else usual)
            )
        if kind is Decimal:
            usual = ["0", "0.5", "2.5", "1.005", "2.675", "0.125", "100", "0.1", f"{random.randrange(10**5) / 100}"]
            return Decimal(random.choice(_EXTREME_DECIMALS if is_odd else usual)) * sign + 0
        if kind is str:
            return "é" * 60_000 if is_odd and random.random() < 0.03 else random.choice(_TEXTS)
        if kind is bool:
            return sign > 0
        ends = [date(2024, 1, 31), date(2024, 2, 29), date(2026, 12, 31), date(2021, 1, 3), date(2026, 1, 1)]
        day = random.choice(_EXTREME_DATES if is_odd else [*ends, date(2020, 1, 1) + timedelta(random.randrange(3000))])
        clock = random.choice([0, 86_399_999_999, 86_399_500_000, 86_399_499_990, random.randrange(86_400 * 10**6)])
        return day if kind is date else datetime.combine(day, datetime.min.time()) + timedelta(microseconds=clock)

    return {name: cell(annotation) for name, annotation in COLUMNS.items()}


# For each type, its leaves and then its other forms. `<N>` stands for a formula of the type N.
PYTHON = {
    "F": (
        "x; y; z; z; 0.1; 2.5; 100.0; VAT; 1e-7",
        """(<N> + <F>); (<F> - <N>); (<N> * <F>); (<N> / <N>); (-<F>); abs(<F>); round(<F>, 2); round(<F>, 0);
        round(<F>, ndigits=1); round_half_up(<F>, 2); sqrt(<N>); float(<N>); float(<M>); max(<N>, <F>);
        min(<F>, <N>, 5); coalesce(<F>, 0); coalesce(x, y, <N>); (<N> if <B> else <F>); (<F> or <N>); (<N> and <F>);
        clamp(<F>, <I>, 100); (None if <B> else <F>); gross(<N>, <F>); share(<N>, <N>); RATES[<S>];
        get(RATES, <S>, <N>); RATES.get(<S>); first(<F>, <N>); known(<F>); total_seconds(<T>); (+<F>);
        (1 / 0 if <B> else <F>); (<F> ** 2); (<F> // 2)""",
    ),
    "I": (
        "i; j; k; k; 0; 1; 7; -3; 1000",
        """(<I> + <I>); (<I> - <B>); (<I> * <I>); (<I> // <I>); (<I> % <I>); (-<I>); abs(<I>); int(<N>); floor(<F>);
        ceil(<F>); trunc(<M>); floor(<M>); ceil(<M>); round(<F>); round(<M>); round_half_up(<F>); round(<I>, 1);
        len(<S>); sign(<N>); sign(<M>); max(<I>, <I>); coalesce(<I>, <I>); (<I> if <B> else <I>); (<I> or <I>);
        days(<T>); <T>.days; year(<D>); month(w); day(<D>); weekday(<D>); quarter(<D>); isoweek(<D>); hour(w);
        second(w); w.minute; d.year; find(<S>, <S>); (<I> if <B> else 1 if <B> else None); int(<S>);
        round(<I>, -1); round_half_up(<I>, -2)""",
    ),
    "N": ("<F>; <I>", "<F>; <F>; <I>"),
    "M": (
        'm; n; c; c; decimal("1.19"); decimal("0.5")',
        """(<M> + <M>); (<M> - <I>); (<M> * <M>); (<I> * <M>); (<M> / 100); (-<M>); abs(<M>); round(<M>, 2);
        round_half_up(<M>, 2); round(<M>, -1); coalesce(<M>, 0); max(<M>, <M>); min(<M>, <I>); (<M> if <B> else <I>);
        decimal(x); decimal(<I>); decimal(round(<F>, 2)); (<M> / <M>)""",
    ),
    "S": (
        """s; t; s; "a"; "EU"; ""; "ß"; "%"; "'" """,
        """(<S> + <S>); strip(<S>); lstrip(<S>, "a "); <S>.rstrip(); replace(<S>, "a", <S>); <S>.replace("ss", "ß");
        str(<I>); str(<B>); f"{s}:{i}/{d}"; isoformat(<D>); <S>[:2]; <S>[1:]; <S>[-2:]; <S>[1:-1]; coalesce(<S>, <S>);
        (<S> or "none"); (<S> if <B> else <S>); max(<S>, <S>); removeprefix(<S>, <S>); removesuffix(<S>, "a");
        SIZES[<I>]; upper(<S>);
        <S>[0]; <S>[-2]""",
    ),
    "B": (
        "p; q; (x > 5); (i == 1); (s is None); True",
        """(<N> < <N>); (<N> >= <N>); (<N> == <N>); (<F> != <F>); (0 < <N> <= <N>); (<M> > <M>); (<M> == <I>);
        (<M> <= 0.1); (2.5 != <M>); (<S> < <S>); (<S> == <S>); (<S> != "EU"); (<S> == <I>); (<D> <= <D>); (<D> == <D>);
        (<T> > <T>); (<S> in <S>); (<S> in ZONES); (<I> not in [1, 2, None]); (<F> in (0.5, 2, 100)); (<S> in RATES);
        (<N> is None); (<S> is not None); (<B> is True); (<B> and <B>); (<B> or <B>); (not <B>); (not (<S> and <N>));
        bool(<D>); bool(<M>); startswith(<S>, <S>); <S>.endswith(("a", "%")); endswith(<S>, <S>); isnan(<F>);
        isfinite(<N>); (<B> == <B>); (True if <N> or <S> else <B>); (w > datetime(2024, 2, 29, 12));
        coalesce(<B>, False)""",
    ),
    "D": (
        "d; e; f; today(); date(2024, 2, 29)",
        """(<D> + <T>); (<D> - <T>); add_months(<D>, <I>); max(<D>, <D>); coalesce(<D>, <D>); (<D> if <B> else <D>);
        date(w); date(2024, <I>, <I>); date(<I>, 2, 29)""",
    ),
    "T": (
        "(e - f); timedelta(days=30)",
        "(<D> - <D>); timedelta(days=<I>); timedelta(weeks=<I>); abs(<T>); (<T> * <I>); (<T> + <T>)",
    ),
}
SHEET = {
    "N": (
        "x; y; z; i; j; k; 0; 1; 0.1; 2.5; 100; VAT; 15%",
        """(<N>+<N>); (<N>-<N>); <N>+<N>; <N>-<N>; (<N>*<N>); (<N>/<N>); (<N>*<B>); (-<N>); (<N>%); ABS(<N>); SQRT(<N>);
        ROUND(<N>,2); ROUND(<N>,0); ROUND(<N>,-1); ROUNDUP(<N>,1); ROUNDDOWN(<N>,2); TRUNC(<N>); CEILING(<N>,0.05);
        FLOOR(<N>,5); CEILING(<N>); SUM(<N>,<N>,<N>); SUM(x,i); AVERAGE(<N>,y,j); MAX(<N>,<N>); MIN(x,<N>,j); MAX(x,y);
        IF(<B>,<N>,<N>); IF(<N>,<N>,BLANK()); IFERROR(<N>,<N>); IFERROR(<N>/<N>,0); IFNA(<N>,<N>); IFS(<B>,<N>,<B>,<N>);
        SWITCH(<S>,"eu",<N>,"ss",2); CHOOSE(<N>,<N>,<N>,NA()); LET(v,<N>,v*v+v); LET(v,<N>,3); gross(<N>,<N>);
        share(<N>,<N>); rate_of(<S>); first(<N>,<N>); known(<N>); XLOOKUP(<S>,Keys,Fees); XLOOKUP(<I>,Steps,Fees,<N>);
        XLOOKUP(<N>,Steps,Fees,0,-1); VLOOKUP(<N>,{0,1;2.5,2;100,3},2); VLOOKUP(<S>,{"eu",1;"ß",2},2,FALSE);
        MATCH(<N>,{7,0.5,100}); (<D>*1); (w*1); <I>; <I>; <I>; (<N>^2); (<S>+1);
        (<N>-<D>); (<M>-d); SUM(x,y); AVERAGE(x,i)""",
    ),
    "I": (
        "i; j; k; 0; 2; 7",
        """(<I>+<I>); (<I>*<I>); INT(<N>); MOD(<I>,<I>); SIGN(<N>); LEN(<S>); FIND(<S>,<S>); YEAR(<D>); MONTH(d);
        DAY(w); WEEKDAY(<D>); WEEKDAY(d,2); ISOWEEKNUM(<D>); (<D>-<D>); (d-e); DAYS(<D>,d); IF(<B>,<I>,<I>); MAX(<I>,j);
        IF(ISBLANK(d),0,e-d)""",
    ),
    "M": (
        "m; n; c; c",
        """(<M>+<M>); <M>-<I>; (<M>*<M>); (<M>*<I>); (<M>*1.19); (<M>*x); (<M>+0.1); (<M>/100); (-<M>); ABS(<M>);
        ROUND(<M>,2); ROUNDUP(<M>,1); ROUNDDOWN(<M>,-1); INT(<M>); SUM(<M>,n,<I>); MAX(<M>,<M>); MIN(m,<I>);
        IF(<B>,<M>,0); IFERROR(<M>,<I>); (<M>/<M>)""",
    ),
    "S": (
        '''s; t; s; "a"; "EU"; ""; "ß"; "%"; "'"''',
        """(<S>&<S>); (<S>&<I>); (<B>&d); CONCATENATE(<S>,"-",<S>); CONCAT(<S>,<S>); TRIM(<S>); LEFT(<S>);
        LEFT(<S>,<N>); RIGHT(<S>,<I>); MID(<S>,<I>,2); SUBSTITUTE(<S>,<S>,<S>); IF(<B>,<S>,<S>); IFERROR(<S>,"?");
        UPPER(<S>)""",
    ),
    "B": (
        "p; q; (x>5); (i=1); ISBLANK(s); TRUE",
        """(<N><<N>); (<N>>=<N>); (<N>=<N>); (<N><>0.3); (<N>>=100); (2.5>=<N>); (<I><=<I>); (<I>=1000000000000000);
        (<M>><M>); (<M>=0.1); (<M><=<I>); (<S>="eu"); (<S><>"Straße"); (<S>=""); (<S>="K"); ("οδος"=<S>); (<N>="");
        (<S>>1); (<D><<D>); (d>=<D>); (d="2024-02-29"); (<D>>45000); (d=""); (w><D>); (<B>=<B>); (<B>=TRUE);
        (<N>=BLANK()); AND(<B>,<B>); OR(<B>,<B>,<N>); AND(p,q); OR(x,p); XOR(<B>,q); NOT(<B>); NOT(<N>); ISBLANK(<N>);
        ISNUMBER(<N>); ISNUMBER(<M>); ISTEXT(<S>); ISERROR(<N>); ISNA(<N>); ISERR(<N>); ISLOGICAL(<B>); ISEVEN(<N>);
        EXACT(<S>,<S>); IF(<B>,<B>); IFERROR(<B>,FALSE); (<S>=<S>)""",
    ),
    "D": (
        "e; f; TODAY(); DATE(2024,2,29)",
        """(<D>+<I>); (<D>-<I>); (<I>+<D>); EDATE(<D>,<I>); EOMONTH(<D>,<N>); DATE(2024,<I>,<N>); DATE(<I>,2,29);
        MAX(<D>,d); MIN(<D>,<D>); IF(<B>,<D>,<D>); IF(ISBLANK(d),<D>,d+1); (d+1)""",
    ),
}
_ODD = (
    "None (1/0) False 0 0.0 (-2.5) (2**53+1) 1e300 '' 'a' decimal(0) date(1899,12,31) timedelta(days=-3)",
    'BLANK() NA() (1/0) FALSE 0 (-2.5) 1E15 1E300 "" "3" "TRUE" "2024-02-29" TODAY()',
)
"""Leaves that may stand for any type."""


def formula(random, grammar, depth, kind=None, names=()):
    """`names` has further leaves, as (type, name)."""
    kind = kind or random.choice(list(grammar))
    if (named := [name for each, name in names if each == kind]) and random.random() < 0.4:
        return random.choice(named)
    if depth <= 0 and random.random() < 0.04:
        return random.choice(_ODD[grammar is SHEET].split())
    form = random.choice(re.split(r";\s", grammar[kind][depth > 0]))
    return re.sub(
        r"<([A-Z])>",
        lambda found: formula(random, grammar, depth - random.randint(1, 2), found[1], names),
        form.strip(),
    )
