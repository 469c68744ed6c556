import base64
import gzip
import io
import json
import re
import sys
import tomllib
import zipfile
from dataclasses import fields
from types import SimpleNamespace

import pytest

from escalate._cli.options.reading import Reading
from escalate._service.errors import RequestError
from escalate._service.playground import downloads, running
from escalate._service.playground.results import LATER_FAILED_ROWS
from escalate._service.playground.showing import MOST_ROWS
from escalate._service.playground.uploads import MOST_COLUMNS
from escalate._service.playground.work import MOST_FORMULAS
from escalate._service.settings import Settings

ONE_ROW = b"n\n1\n"


def upload(content, name="t.csv", **options):
    return {"name": name, "content": base64.b64encode(content).decode(), "options": options}


def read(server, *arguments, **options):
    return server.client.post("/v1/playground/table", json=upload(*arguments, **options))


def work(content, fields, totals=(), **rest):
    pairs = [("field", dict(fields)), ("total", dict(totals))]
    formulas = [{"kind": kind, "name": name, "formula": text} for kind, each in pairs for name, text in each.items()]
    return {"table": upload(content), "formulas": formulas, **rest}


def ask(server, route, *arguments, **rest):
    return server.client.post(f"/v1/playground/{route}", json=work(*arguments, **rest)).json()


def at_desk(function, body, **settings):
    """In this process, for settings that the shared server lacks."""
    settings = Settings(sandbox="process", warm=0, **settings)
    with settings.engine() as engine:
        function(SimpleNamespace(settings=settings, engine=engine), json.dumps(body).encode())


def archive_of(size):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/worksheets/sheet1.xml", b" " * size)
    return file.getvalue()


def test_the_policy_is_strict(server):
    policy = server.client.get("/").headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy
    assert "unsafe" not in policy


def test_only_the_pages_files_are_served_and_none_is_in_the_api(server):
    style = server.client.get("/playground/styles/base.css")
    assert server.client.get(style.url, headers={"If-None-Match": style.headers["ETag"]}).status_code == 304
    for name in "index.html", "%2e%2e/page.py", "styles":
        assert server.client.get(f"/playground/{name}").status_code == 404
    assert not [path for path in server.client.get("/openapi.json").json()["paths"] if "playground" in path]


def test_the_page_has_each_reading_option_of_the_command(server):
    form = re.search(r'<form id="options".*?</form>', server.client.get("/").text, re.DOTALL)[0]
    assert set(re.findall(r'name="(\w+)"', form)) == {each.name for each in fields(Reading)}


def test_a_tables_types_feed_the_suggestions(server):
    rows = [{"due": "2026-01-05", "lines": [{"qty": 1}], "tip": None}, {"due": "2026-01-06", "lines": [], "tip": 1.5}]
    columns = read(server, json.dumps(rows).encode(), "t.json").json()["columns"]
    schema = {"properties": {each["name"]: each["schema"] for each in columns}}
    types = [server.ask("check", each, fields=schema).json()["type"] for each in ("due", "tip", 'lines[0]["qty"]')]
    assert types == ["date", "float | None", "int"]


def test_a_long_table_gives_its_first_rows_and_its_first_failures(server):
    content = b"n\n" + b"1\n" * 1000 + b"0\n" * 1000
    table, results = read(server, content).json(), ask(server, "run", content, {"x": "1 / n"})["results"]
    assert (len(table["rows"]), table["count"], results["failed"]) == (MOST_ROWS, 2000, 1000)
    assert [row["number"] for row in results["rows"][MOST_ROWS:]] == list(range(1002, 1002 + LATER_FAILED_ROWS))


def test_a_row_that_a_total_leaves_out_has_failed(server):
    reply = ask(server, "run", b"n\n" + b"1\n" * 30 + b"#REF!\n", {}, {"all": "sum(n)"})
    assert reply["notes"][-1] == "the totals leave out 1 row with a stray cell"
    assert [row["number"] for row in reply["results"]["rows"] if row["failed"]] == [32]


def test_a_result_may_have_keys_that_are_no_text(server):
    results = ask(server, "run", ONE_ROW, {"x": "{date(2026, 1, 2): n, (1, 2): n}"})["results"]
    assert results["fields"] == [{"name": "x", "schema": {"type": "object"}}]


def test_large_values_are_cut_short(server):
    reply = ask(server, "run", b"n\n" + b"1\n" * 400, {"x": "'a' * 90_000 * n"})
    assert len(json.dumps(reply)) < 5_000_000
    assert reply["results"]["rows"][-1]["fields"] == [{"start": "a" * 200 + "…"}]


@pytest.mark.parametrize(
    "text",
    ["a'b", "a'''b", "'\n'", "\nx", "a\\", 'q"""', "a\r\nb", "\0\x7f\x1b\tz", "é😀\u2028x", "x'\n[lookups]\nA = 'b"],
)
def test_any_text_stays_one_key_and_one_formula_in_the_file(server, text):
    name = f"<{text}>"
    content = ask(server, "recipe", b"", {name: text}, dots=True)["content"]
    assert tomllib.loads(content) == {"version": 1, "dots": True, "fields": {name: text}}
    assert "analysis" in ask(server, "run", ONE_ROW, {name: text})["formulas"][0]


@pytest.mark.parametrize("name", ["", " a", "where", "ok"])
def test_a_name_that_a_file_cannot_hold_is_reported_at_its_formula(server, name):
    reply = ask(server, "run", ONE_ROW, {"ok": "n"}, {name: "1"})
    assert ["misnamed" in each for each in reply["formulas"]] == [False, True]
    assert "results" not in reply
    assert ask(server, "download", ONE_ROW, {"ok": "n"}, {name: "1"}, format="csv")["error"]["code"] == "bad-value"


def test_what_stops_the_command_stops_the_page(server):
    stopped = ask(server, "run", b"n\n1\n0\n", {"x": "1 / n"}, {"all": "sum(x)"})["stopped"]
    assert (stopped["place"], stopped["code"]) == ("total `all`, since field `x` failed in row 3", "division-by-zero")
    assert "already named" in ask(server, "run", ONE_ROW, {}, {"n": "1"})["stopped"]["message"]


def test_the_remedy_replaces_each_call_and_no_text(server):
    reply = ask(server, "run", b"n,sum_n\n1,2\n", {"x": '="😀SUM(n)"&SUM(n)&SUM(n)'})
    (warning,) = reply["formulas"][0]["warnings"]
    assert warning["remedy"]["formula"] == '="😀SUM(n)"&sum_n_2&sum_n_2'


def test_no_request_names_a_file_of_the_servers(server, tmp_path):
    (path := tmp_path / "own.csv").write_text("kept\n1\n")
    assert read(server, b"sent\n2\n", str(path)).json()["columns"][0]["name"] == "sent"
    assert path.read_text() == "kept\n1\n"
    assert read(server, ONE_ROW, file=str(path)).status_code == 422
    assert ask(server, "run", ONE_ROW, {}, lookups={"A": str(path)})["error"]["code"] == "invalid-request"
    lookup = {"kind": "lookup", "name": "A", "formula": str(path)}
    assert ask(server, "run", ONE_ROW, {}, formulas=[lookup])["error"]["code"] == "invalid-request"


def test_requests_and_answers_are_capped(server):
    many = {f"f{n}": "1" for n in range(MOST_FORMULAS + 1)}
    assert f"at most {MOST_FORMULAS}" in ask(server, "run", ONE_ROW, many)["error"]["message"]
    with pytest.raises(RequestError, match="more than 2 rows"):
        at_desk(running.run, work(b"n\n1\n2\n3\n", {}), max_rows=2)
    for content, formula in (ONE_ROW, "'a' * 5000"), (b"n\n" + b"a" * 5000, "1"):
        with pytest.raises(RequestError, match="the result is larger than 2,000 bytes"):
            at_desk(downloads.download, work(content, {"x": formula}, format="csv"), max_response_bytes=3000)


def test_a_workbook_without_its_extra_names_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "openpyxl", None)
    with pytest.raises(RequestError, match="the `xlsx` extra") as caught:
        at_desk(downloads.download, work(ONE_ROW, {}, format="xlsx"))
    assert "pip install" in caught.value.hint


@pytest.mark.parametrize(
    ("content", "status", "start"),
    [
        (lambda: b"", 422, "t.csv"),
        (lambda: b"a,a\n1,2\n", 422, "t.csv, row 1: 2 columns are named"),
        (lambda: gzip.compress(ONE_ROW), 422, "t.csv is gzip or Parquet"),
        (lambda: b"PK\x03\x04 damaged", 422, "t.csv is not a readable xlsx"),
        (lambda: b",".join(b"c%d" % at for at in range(MOST_COLUMNS + 1)), 422, "t.csv has more than 200 columns"),
        (lambda: b"n\n" + b"1\n" * 1_100_000, 413, "t.csv is larger"),
        (lambda: b"n\n" + b"1\n" * 100_001, 413, "t.csv has more than 100,000 rows"),
        (lambda: archive_of(17 * 1024 * 1024), 413, "t.csv unpacks"),
    ],
)
def test_a_bad_table_is_refused_by_its_own_name(server, content, status, start):
    reply = read(server, content())
    assert reply.status_code == status
    assert reply.json()["error"]["message"].startswith(start)
