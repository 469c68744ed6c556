"""Over columns, `run` and `report` give byte for byte the output, notes and failures of the row path."""

import random
import re
from collections import Counter

import pytest

from escalate._tables.columnar import computing, lines, text
from escalate._tables.reading import delimited, feeding
from escalate._tables.reading import table as tables
from escalate._tables.reading.converting import TIDY_TEXT, Converter
from escalate._tables.reading.forms import Kind
from escalate._tables.reading.verdicts import Verdict
from exprlang._frames import scope
from tests.cli.command import in_process
from tests.properties import checks

CELLS = {
    "id": lambda r: str(r.randrange(10**6)),
    "name": lambda r: (
        r.choice(["Ada", "Zoë", "wei chen", "Total Corp", "a-b", "NA ", "x1"]) + str(r.randrange(3) or "")
    ),
    "region": lambda r: r.choice(["EU", "US", "eu", "NA"]),
    "price": lambda r: f"{r.uniform(-20, 500):.{r.choice([1, 2, 2, 2, 3])}f}",
    "qty": lambda r: str(r.randrange(0, 60)),
    "day": lambda r: f"2025-{r.randint(1, 12):02}-{r.randint(1, 28):02}",
    "paid": lambda r: r.choice(["yes", "no"]),
    "took": lambda r: f"{r.randrange(24)}:{r.randrange(60):02}",
}
STYLES = [
    {"price": lambda r: f"${r.uniform(0, 5000):,.2f}"},
    {"price": lambda r: f"{r.uniform(0, 500):.2f}".replace(".", ",")},
    {"price": lambda r: f"{r.randrange(100)}%", "qty": lambda r: r.choice(["1", "2", "", "NA", "-"])},
    {"price": lambda r: r.choice(["1e3", "2.5E-7", "1e22", "0.00001", "-0.0", "12", "1.10", ""])},
    {"day": lambda r: f"{r.randint(1, 12)}/{r.randint(1, 13)}/2025"},
    {"name": lambda r: r.choice(["a", "b c"]), "price": lambda r: f"{r.uniform(0, 9):.2f}"},
    {"day": lambda r: f"2025-01-{r.randint(1, 28):02} {r.randrange(24):02}:30:00"},
    {"id": lambda r: f"{r.randrange(10**5):05}", "qty": lambda r: str(r.choice([1, 2**62, 3, 10**14]))},
    {
        "name": lambda r: r.choice(
            ['say "hi"', "a,b", "a;b", "=1+1", "-5", "+49 30", "@x", " pad ", "e\u0301", "\tt", "#1"]
        )
    },
]
ODD_CELLS = [
    "",
    " ",
    "n/a",
    "#DIV/0!",
    "oops",
    "2025-02-30",
    "1,5",
    "a\nb",
    "\0",
    "\x01",
    "26:15",
    "9" * 30,
    "\ufeff",
    "\r",
]
ODD_LINES = [
    "",
    ",,,,,,,",
    "# a comment",
    "Subtotal,,,5,6,,,",
    ",".join(CELLS),
    "1,short",
    'a"b,c,d,1,2,,,',
    "#x,,,,,,,",
]
FAULTS = ["1,2,3,4,5,6,7,8,9", '"open,,,,,,,', '"a"b,,,,,,,', "\udcff,,,,,,,"]
FOOTERS = ["Total,,,1,2,,,", "", "Source: our own", "(12 rows)"]
JOBS = [
    ["run"],
    [
        "run",
        "--field",
        "net",
        "price * qty",
        "--field",
        "gross",
        "round(net * 1.19, 2)",
        "--field",
        "big",
        "gross > 99",
    ],
    ["run", "--field", "net", "=price*qty", "--field", "label", '=name&": "&net', "--field", "shown", "f'{net}'"],
    ["run", "--field", "each", "price / qty", "--field", "safe", '=IFERROR(each,"-")', "--where", "=id>100"],
    ["run", "--field", "price", "=price/100", "--derive", "m", "=MONTH(day)", "--where", "m > 2", "--where", "paid"],
    ["run", "--field", "due", "=day+30", "--field", "tiny", "=price/1e7", "--field", "parts", "split(name)"],
    ["run", "--total", "all", "=SUM(price)", "--field", "share", "=price/all", "--to", "tsv"],
    ["run", "--window", "sold", "cumsum(qty)", "--field", "half", "=sold/2", "--where", '=region<>"us"'],
    ["run", "--field", "share", "=price/SUM(price)", "--field", "minus", '="-"&name', "--raw"],
    ["run", "--decimal", "--field", "net", "price * qty - 1", "--field", "tax", "=ROUND(net*19%,2)"],
    ["run", "--field", "hours", "=took*24", "--text", "id", "--field", "key", "id + Region"],
    ["run", "--field", "net", "=price*qty", "--to", "json"],
    ["run", "--field", "net", "=price*qty", "--sort", "net", "--skip-footer", "2"],
    ["report", "--by", "region", "--field", "sum", "=SUM(price)", "--field", "count", "len(qty)"],
    ["report", "--by", "paid", "--by", "name", "--derive", "net", "price / qty", "--field", "mean", "=AVERAGE(net)"],
    ["report", "--by", "id", "--field", "all", "sum(p * q for p, q in zip(price, qty))", "--where", "=qty>3"],
    ["report", "--derive", "m", "=YEAR(day)/qty", "--by", "m", "--pivot", "region", "--field", "top", "=MAX(price)"],
    ["report", "--decimal", "--field", "sum", "=SUMPRODUCT(price,qty)", "--field", "none", "=SUM(name)"],
    ["report", "--decimal", "--by", "qty", "--field", "prices", "price"],
]


def written(generator, rows):
    """A table as people have them: mostly clean, and in one of many styles."""
    makers = CELLS | (generator.choice(STYLES) if generator.random() < 0.6 else {})
    mark = ";" if "," in makers["price"](generator)[-3:] else generator.choice(",,,\t")
    always, oddness = generator.random() < 0.1, generator.choice([0, 0, 0.0005, 0.002])

    def cell(make):
        made = generator.choice(ODD_CELLS) if generator.random() < oddness else make(generator)
        return '"' + made.replace('"', '""') + '"' if always or re.search(f'["\r\n{mark}]', made) else made

    body = [mark.join(map(cell, makers.values())) for _ in range(rows)]
    for odd, chance in (ODD_LINES, 0.3), (ODD_LINES, 0.3), (FAULTS, 0.05), (FAULTS, 0.05):
        if generator.random() < chance:
            body.insert(generator.randrange(rows), generator.choice(odd).replace(",", mark))
    body += [generator.choice(FOOTERS).replace(",", mark) for _ in range(generator.choice([0, 0, 1, 2]))]
    title = generator.choice([[], [], [], ["Orders of 2025", ""], [f"sep={mark}"]])
    end = generator.choice(["\n", "\n", "\r\n"])
    content = end.join([*title, mark.join(makers), *body]) + generator.choice([end, ""])
    if "\udcff" in content:
        return content.encode(errors="surrogateescape")
    return content.encode(generator.choice(["utf-8", "utf-8", "utf-8-sig", "utf-16", "cp1252"]), "replace")


@pytest.fixture
def both_ways(monkeypatch):
    """Runs a command by rows, and then over columns in small slabs. Gives both outcomes."""
    tally, compute = Counter(), computing.compute
    monkeypatch.setattr(feeding, "LEAST_CHARACTERS", 1024)
    monkeypatch.setattr(feeding, "MOST_CHARACTERS", 16 * 1024)
    monkeypatch.setattr(tables, "_SURVEY_ROWS", 50)
    monkeypatch.setattr(scope, "FEW_ROWS", 0)

    def counted(slab, *arguments):
        columns = compute(slab, *arguments)
        tally["rows over columns"] += len(slab.numbers) * (columns is not None)
        return columns

    def run(*arguments):
        outcomes = []
        for least in 10**12, 0:
            monkeypatch.setattr(delimited, "LEAST_BYTES", least)
            done = in_process(*arguments)
            outcomes.append((done.returncode, done.stdout, done.stderr))
        return outcomes

    monkeypatch.setattr(computing, "compute", counted)
    run.tally = tally
    return run


@pytest.mark.parametrize("job", JOBS, ids=lambda job: " ".join(job)[:50])
def test_the_same_bytes_notes_and_failures(both_ways, tmp_path, job):
    generator, path = random.Random(None if checks.LONG else str(job)), tmp_path / "orders.csv"
    for _ in range(count := checks.scaled(8)):
        path.write_bytes(written(generator, 900))
        by_rows, over_columns = both_ways(job[0], path, *job[1:])
        assert over_columns[::2] == by_rows[::2]
        assert over_columns[1].split("\n") == by_rows[1].split("\n")
    takes_columns = not {"json", "--sort"} & {*job}
    assert (both_ways.tally["rows over columns"] > 0.25 * 900 * count) is takes_columns


def test_a_clean_file_is_surveyed_and_computed_over_columns(both_ways, tmp_path, monkeypatch):
    path, surveyed, likenesses = tmp_path / "orders.csv", [], text.TextSlab.likenesses
    path.write_text("id,price\n" + "".join(f"{n},{n / 8}\n" for n in range(1, 30_000)))
    monkeypatch.setattr(
        text.TextSlab, "likenesses", lambda slab, at: surveyed.extend(slab.numbers) or likenesses(slab, at)
    )
    by_rows, over_columns = both_ways("run", path, "--field", "double", "price * 2")
    assert over_columns == by_rows
    assert min(len(surveyed), both_ways.tally["rows over columns"]) > 28_000


@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "line",
    [
        "1,-a",
        "-a,1",
        "1, =a",
        " =a,1",
        ",",
        " , ",
        "1,@a",
        "# a,1",
        "1,a\rb",
        "1\r,2",
        "1",
        "1,2,",
        "id,qty",
        "Total,5",
    ],
)
def test_one_odd_line_among_plain_ones(both_ways, tmp_path, line, end):
    for before in 300, 1000:
        (tmp_path / "t.csv").write_bytes(
            end.join(["id,qty", *["10,20"] * before, line, *["10,20"] * 1000, ""]).encode()
        )
        by_rows, over_columns = both_ways("run", tmp_path / "t.csv", "--field", "a", "=ISBLANK(qty)")
        assert over_columns == by_rows
    assert both_ways.tally["rows over columns"]


def test_a_file_is_replaced_or_kept_as_by_rows(both_ways, tmp_path):
    path = tmp_path / "orders.csv"
    path.write_text(before := "id,qty\n" + "".join(f"{n},{n - 2000}\n" for n in range(1, 3000)))
    by_rows, over_columns = both_ways("run", path, "--field", "qty", "1 / qty", "-o", path)
    assert over_columns == by_rows
    assert "would lose `0` in row 2001" in over_columns[2]
    assert path.read_text() == before
    both_ways("run", path, "--field", "qty", "qty + 1", "-o", path)
    assert path.read_text() == "id,qty\n" + "".join(f"{n},{n - 1998}\n" for n in range(1, 3000))
    assert both_ways.tally["rows over columns"]


def test_large_values_go_by_rows(both_ways, tmp_path, monkeypatch):
    monkeypatch.setattr(computing, "_ROOM", 100_000)
    path = tmp_path / "orders.csv"
    path.write_text("id,qty\n" + "".join(f"{n},{n}\n" for n in range(1000, 1600)))
    by_rows, over_columns = both_ways("run", path, "--field", "bar", "'x' * qty")
    assert over_columns == by_rows
    assert not both_ways.tally["rows over columns"]


def test_long_lines_are_written_a_few_at_a_time(both_ways, tmp_path, monkeypatch):
    sizes, lines_of, path = [], lines.lines_of, tmp_path / "orders.csv"
    monkeypatch.setattr(lines, "_MOST_BYTES", 10_000)
    monkeypatch.setattr(
        lines, "lines_of", lambda *given: (sizes.append(len(each)) or each for each in lines_of(*given))
    )
    path.write_text("id,qty\n" + "1,2\n" * 3000)
    by_rows, over_columns = both_ways("run", path, "--field", "bar", "'x' * 500")
    assert over_columns == by_rows
    assert 9000 < max(sizes) < 11_000


def test_tidy_text_is_its_own_value():
    converter = Converter("name", Verdict(Kind.TEXT), [])
    letters = [chr(code) for code in range(0x400)]
    cells = [*letters, *(f"{a}e{a}" for a in letters), *(f"e{a}e" for a in letters), '="007"', "#REF!", "a\n"]
    tidy = [cell for cell in cells if re.fullmatch(TIDY_TEXT, cell)]
    assert len(tidy) > 1000
    assert converter.convert([1], tidy) == tidy
