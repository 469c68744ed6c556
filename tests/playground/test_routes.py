import base64
import gzip
import io
import json
import re
import zipfile

import pytest

from escalate._service.playground.tables import MOST_COLUMNS, MOST_ROWS


def read(server, content, name="t.csv", **rest):
    body = {"name": name, "content": base64.b64encode(content).decode(), **rest}
    return server.client.post("/v1/playground/table", json=body)


def archive_of(size):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/worksheets/sheet1.xml", b" " * size)
    return file.getvalue()


def test_the_policy_is_strict_and_each_page_has_its_own_nonce(server):
    first, second = server.client.get("/"), server.client.get("/")
    policy = first.headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy
    assert "unsafe" not in policy
    nonce = re.search("'nonce-(.+?)'", policy)[1]
    assert nonce in first.text
    assert nonce not in second.text


def test_only_the_listed_files_are_served_and_none_is_in_the_api(server):
    assert "@codemirror/view" in server.client.get("/playground/licences.txt").text
    assert server.client.get("/playground/index.html").status_code == 404
    assert not [path for path in server.client.get("/openapi.json").json()["paths"] if "playground" in path]


def test_a_tables_types_feed_the_check(server):
    rows = [{"due": "2026-01-05", "lines": [{"qty": 1}], "tip": None}, {"due": "2026-01-06", "lines": [], "tip": 1.5}]
    fields = read(server, json.dumps(rows).encode(), "t.json").json()["fields"]

    def check(formula):
        return server.client.post("/v1/check", json={"formula": formula, "fields": fields}).json()

    assert [check(each)["type"] for each in ("due", "tip", 'lines[0]["qty"]')] == ["date", "float | None", "int"]
    assert "qty" in check('lines[0]["qyt"]')["diagnostics"][0]["hint"]


def test_decimals_keep_their_digits(server):
    (row,) = read(server, b"a;b\n1,50;x\n", decimal=True).json()["rows"]
    assert json.loads(row["json"]) == {"a": {"$decimal": "1.50"}, "b": "x"}


def test_a_long_table_is_cut_with_a_note(server):
    table = read(server, b"n\n" + b"1\n" * 2000).json()
    assert len(table["rows"]) == MOST_ROWS
    assert "of 2,000 rows" in table["notes"][0]


def test_the_name_is_never_opened(server, tmp_path):
    (path := tmp_path / "own.csv").write_text("kept\n1\n")
    assert read(server, b"sent\n2\n", str(path)).json()["columns"] == ["sent"]
    assert path.read_text() == "kept\n1\n"


@pytest.mark.parametrize(
    ("content", "status", "start"),
    [
        (lambda: b"", 422, "t.csv"),
        (lambda: b"a,a\n1,2\n", 422, "t.csv, row 1: 2 columns are named"),
        (lambda: gzip.compress(b"n\n1\n"), 422, "t.csv is gzip or Parquet"),
        (lambda: b"PK\x03\x04 damaged", 422, "t.csv is not a readable xlsx"),
        (lambda: b",".join(b"c%d" % at for at in range(MOST_COLUMNS + 1)), 422, "the table has more than"),
        (lambda: b"n\n" + b"1\n" * 1_100_000, 413, "t.csv is larger"),
        (lambda: archive_of(17 * 1024 * 1024), 413, "t.csv unpacks"),
    ],
)
def test_a_bad_table_is_refused_by_its_own_name(server, content, status, start):
    reply = read(server, content())
    assert reply.status_code == status
    assert reply.json()["error"]["message"].startswith(start)
