import json
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.service.loads import LOOP
from tests.service.servers import ENDLESS, eventually


def codes(response):
    return [each["error"]["code"] if "error" in each else "ok" for each in response.json()["results"]]


def test_both_tiers_give_a_value(server):
    fast = server.evaluate("price * qty", row={"price": 2.5, "qty": 4})
    escalated = server.evaluate("name.title()", row={"name": "ada"})
    assert (fast.json(), fast.headers.get("Exprlang-Isolation")) == ({"value": 10.0}, None)
    assert (escalated.json(), escalated.headers["Exprlang-Isolation"]) == ({"value": "Ada"}, "process")
    assert server.evaluate("=1+1").json() == {"value": 2}
    assert server.evaluate("1", rows=[]).json() == {"results": []}


@pytest.mark.parametrize("formula", ["x", "y = x\ny"])
def test_tags_go_both_ways(server, formula):
    values = [{"$date": "2026-01-05"}, {"$decimal": "1.50"}, {"$float": "nan"}, {"$tuple": [1]}, {"$dict": [1, "é"]}]
    assert server.evaluate(formula, row={"x": values}).json() == {"value": values}


def test_a_mistake_is_structured_even_with_rows(server):
    response = server.evaluate("uper(name)", rows=[{}])
    error = response.json()["error"]
    assert (response.status_code, error["kind"]) == (422, "InvalidFormula")
    assert set(error) == {"kind", "code", "message", "hint", "span"}
    assert "upper" in error["hint"]
    assert error["span"] == {"start": 0, "end": 4, "line": 1, "column": 1}


@pytest.mark.parametrize("formula", ["6 // x", "6 // x.real"])
def test_a_row_fails_alone(server, formula):
    results = server.evaluate(formula, rows=[{"x": 2}, {"x": 0}, {"x": 2**5000}, {"x": 3}]).json()["results"]
    assert [each.get("value") or each["error"]["kind"] for each in results] == [
        3,
        "EvaluationError",
        "LimitExceeded",
        2,
    ]
    assert server.evaluate(formula, row={"x": 0}).status_code == 422


@pytest.mark.parametrize(
    ("body", "status", "words"),
    [
        (b"", 400, "JSON"),
        (b'{"formula": "\xff"}', 400, "JSON"),
        (b'{"formula": "x", "row": {"x": NaN}}', 400, "JSON"),
        (b"[" * 100_000, 400, "recursion"),
        (b'{"formula": "x", "row": {"x": %b}}' % (b"9" * 1_000_000), 400, "number"),
        (b"[%b[]]" % (b"[]," * 600_000), 413, "lists and objects"),
        (b'{"formula": "1", "rows": [%b{}]}' % (b"{}," * 100_000), 413, "rows"),
        (b"[]", 422, "object"),
        (b'{"formula": 1}', 422, "formula"),
        (b'{"fromula": "1"}', 422, "did you mean `formula`"),
        (b'{"formula": "1", "row": {}, "rows": []}', 422, "both"),
        (b'{"formula": "1", "rows": [{}, 3]}', 422, "rows.1"),
        (b'{"formula": "1", "rows": [{}, {"x": {"$date": "soon"}}]}', 422, "rows.1"),
        (b'{"formula": "1", "row": {"$date": "2026-01-05"}}', 422, "object of fields"),
        (b'{"formula": "1", "limits": {"steps": 0}}', 422, "limits.steps"),
    ],
    ids=lambda each: str(each)[:30],
)
def test_a_bad_body_is_explained(server, body, status, words):
    response = server.client.post("/v1/evaluate", content=body, headers={"Content-Type": "application/json"})
    assert (response.status_code, response.json()["error"]["kind"]) == (status, "RequestError")
    assert words in response.text


def test_brackets_in_text_are_not_containers(server):
    assert server.evaluate("len(x)", row={"x": '["' * 600_000}).json() == {"value": 1_200_000}


def test_a_client_can_only_lower_limits(strict):
    def message(formula, **limits):
        return strict.evaluate(formula, row={"n": 10**6}, limits=limits).json()["error"]["message"]

    assert "100 steps" in message(LOOP, steps=100)
    assert "500,000 steps" in message(LOOP, steps=10**9)
    assert "0.2 s" in message(ENDLESS, timeout=0.2)
    assert "1.5 s" in message(ENDLESS, timeout=1000, cpu_seconds=1000)


def test_fast_work_is_bounded_for_the_whole_request(strict):
    found = codes(strict.evaluate(LOOP, rows=[{"n": 50_000}] * 500))
    assert (len(found), found[0], found[-1]) == (500, "ok", "limit-timeout")


def test_results_are_bounded_for_the_whole_request(strict):
    assert codes(strict.evaluate("'x' * 90000", rows=[{}] * 4)) == ["ok"] * 2 + ["limit-response-bytes"] * 2


@pytest.mark.parametrize("formula", [LOOP, ENDLESS])
def test_the_server_answers_during_work_and_a_hang_up_cancels_it(server, formula):
    def hung_up():
        return server.metric("requests_total", route="/v1/evaluate", status="499")

    before = hung_up()
    body = json.dumps({"formula": formula, "rows": [{"n": 100_000}] * 5000}).encode()
    with server.start_request(f"Content-Length: {len(body)}", body=body):
        eventually(lambda: formula == LOOP or server.metric("guests", state="busy"))
        assert [server.evaluate("1 + 1").json() for _ in range(3)] == [{"value": 2}] * 3
    eventually(lambda: hung_up() == before + 1 and not server.metric("guests", state="busy"))


def test_concurrent_requests_get_their_own_answers(server):
    with ThreadPoolExecutor(4) as threads:
        answers = threads.map(lambda n: server.evaluate("n.real", row={"n": n}).json()["value"], range(8))
        assert list(answers) == list(range(8))


def test_openapi_is_whole_and_no_page_needs_a_cdn(strict):
    response = strict.client.get("/openapi.json")
    document = response.json()
    assert set(document["paths"]) == {
        *(f"/v1/{name}" for name in ("evaluate", "check", "complete", "signature", "functions", "explain", "jobs")),
        "/v1/decide/{name}",
        "/healthz",
        "/metrics",
    }
    assert set(re.findall(r'"#/components/schemas/(\w+)"', response.text)) <= set(document["components"]["schemas"])
    assert "$defs" not in response.text
    operation = document["paths"]["/v1/evaluate"]["post"]
    assert "rows" in operation["requestBody"]["content"]["application/json"]["schema"]["properties"]
    assert {"200", "401", "413", "422", "503"} <= set(operation["responses"])
    assert operation["security"] == [{"token": []}]
    assert {strict.client.get(path).json()["error"]["code"] for path in ("/docs", "/redoc")} == {"not-found"}
