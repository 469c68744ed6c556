"""What schemathesis found when it ran the routes against their schema."""

import re

import pytest


@pytest.fixture(scope="module")
def document(server):
    return server.client.get("/openapi.json").json()


def body_schema(document, route):
    return document["paths"][f"/v1/{route}"]["post"]["requestBody"]["content"]["application/json"]["schema"]


def test_a_method_that_a_route_lacks_is_405_even_without_a_content_type(server):
    refused = server.client.post("/v1/functions")
    assert (refused.status_code, "GET" in refused.headers["Allow"]) == (405, True)
    assert server.client.post("/v1/evaluate").json()["error"]["code"] == "invalid-json"


def test_the_schema_says_that_row_and_rows_exclude_each_other(server, document):
    assert body_schema(document, "evaluate")["not"]["required"] == ["row", "rows"]
    assert server.evaluate("1", row=None, rows=[{}]).status_code == 200


def test_the_schema_says_what_a_jobs_lines_and_time_look_like(server, document):
    properties = body_schema(document, "jobs")["properties"]
    line, now = properties["rows"]["items"], properties["now"]
    assert [bool(re.search(line["pattern"], each)) for each in ("", "1", "{\n}", *line["examples"])] == [0, 0, 0, 1]
    limits = dict.fromkeys(("source_bytes", "depth", "steps", "memory_bytes", "int_bits"), 10_000)
    job = {"version": 1, "source": "name.title()", "missing_is_none": False, "limits": limits, "memory_bytes": 2**28}
    job |= {"cpu_seconds": 5, "timeout": 20, "now": now["examples"][0], "rows": line["examples"]}
    assert b'"Ada"' in server.client.post("/v1/jobs", json=job).content
    assert now["required"] == ["$datetime"]


def test_the_schema_says_what_a_decisions_time_looks_like(document):
    assert body_schema(document, "decide/{name}")["properties"]["now"]["format"] == "date-time"


def test_a_whole_number_may_be_written_with_a_fraction(server):
    assert server.ask("complete", "ro", offset=2.0, limits={"steps": 1e6, "guest_memory_bytes": 1e8}).status_code == 200
    assert server.ask("complete", "ro", offset=1.5).status_code == 422
    assert server.client.post("/v1/jobs", json={"version": 2.0}).json()["error"]["code"] == "job-version"
