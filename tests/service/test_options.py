"""The options of an environment that a request may give."""

import pytest

RATES = [{"zip": "10115", "rate": 0.19, "since": {"$date": "2020-01-01"}}, {"zip": "1010", "rate": 0.2, "since": None}]
SHARED = {"constants": {"VAT": 0.1, "Rates": RATES}, "formulas": {"gross(net, rate)": "=ROUND(net*(1+rate), 2)"}}
GROSS = "=gross(net, XLOOKUP(zip, {Rates.zip}, {Rates.rate}, VAT))"
ROUTES = {"evaluate": {}, "check": {}, "complete": {"offset": 0}, "explain": {}}


def test_constants_and_formulas_serve_every_row(server):
    rows = [{"net": 100, "zip": "1010"}, {"net": 100, "zip": "?", "VAT": 9}]
    assert server.evaluate(GROSS, rows=rows, **SHARED).json() == {"results": [{"value": 120}, {"value": 110}]}
    assert server.evaluate('Rates[0]["since"]', **SHARED).json() == {"value": {"$date": "2020-01-01"}}
    assert server.evaluate("VAT * 3", decimal=True, **SHARED).json() == {"value": {"$decimal": "0.3"}}


def test_a_guest_gets_them(server):
    answer = server.evaluate("total = gross(net, VAT)\ntotal", row={"net": 100}, **SHARED)
    assert (answer.json(), answer.headers["Exprlang-Isolation"]) == ({"value": 110}, "process")


def test_no_request_sees_those_of_another(server):
    for value in (1, True, 1.5):
        assert repr(server.evaluate("K", constants={"K": value}).json()["value"]) == repr(value)
        assert server.evaluate("f()", formulas={"f()": repr(value)}).json() == {"value": value}
    assert server.evaluate("K").json()["error"]["code"] == "missing-field"


def test_the_authoring_routes_know_them(server):
    checked = server.ask("check", GROSS, **SHARED).json()
    assert (checked["ok"], checked["fields"]) == (True, ["net", "zip"])
    for text, label in (("VA", "VAT"), ("gro", "gross")):
        assert server.ask("complete", text, offset=len(text), **SHARED).json()["suggestions"][0]["label"] == label
    assert server.ask("explain", GROSS, row={"net": 1, "zip": "1010"}, **SHARED).json()["explanation"]["value"] == 1.2


@pytest.mark.parametrize("prefix", ["", "x = 1\n"], ids=["fast", "sandbox"])
def test_missing_and_timezone(server, prefix):
    assert server.evaluate(f"{prefix}note is None", missing="none").json() == {"value": True}
    assert server.evaluate(f"{prefix}str(now())[-6:]", timezone="Asia/Tokyo").json() == {"value": "+09:00"}


def test_syntax(server):
    assert server.evaluate("2^3", syntax="sheet").json() == {"value": 8}
    assert server.evaluate("2^3").json() == {"value": 1}


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize(
    ("options", "status", "code", "told"),
    [
        ({"syntax": "excel"}, 422, "invalid-request", "syntax: "),
        ({"missing": None}, 422, "invalid-request", "missing: "),
        ({"timezone": "Mars/Olympus"}, 422, "invalid-request", 'timezone: there is no time zone "Mars/Olympus"'),
        ({"constants": [1]}, 422, "invalid-request", "constants: "),
        ({"constants": {"a.b": 1}}, 422, "invalid-request", "a.b"),
        ({"constants": {"d": {"$date": "soon"}}}, 422, "invalid-request", "constants.d: "),
        ({"constants": {"n": [[[1]]]}, "limits": {"depth": 2}}, 422, "invalid-request", "constants.n: "),
        ({"constants": {"x": 1}, "fields": {"properties": {"x": {}}}}, 422, "invalid-request", "`x` is both"),
        ({"constants": dict.fromkeys(map(str, range(1001)))}, 413, "too-large", "constants: "),
        ({"constants": {"t": [[0] * 1000] * 500}}, 413, "too-large", "500,000 values"),
        ({"formulas": {"f": "1"}}, 422, "invalid-request", "f()"),
        ({"formulas": {"f()": 1}}, 422, "invalid-request", "formulas.f(): "),
        ({"formulas": {"f(x)": "x +"}}, 422, "syntax", "formula `f`"),
        ({"formulas": {"f()": "g()", "g()": "f()"}}, 422, "cycle", "calls itself"),
        ({"formulas": {f"f{n}()": "1" + " " * 40_000 for n in range(9)}}, 413, "too-large", "formulas: "),
    ],
)
def test_a_bad_option_is_refused(server, route, options, status, code, told):
    answer = server.ask(route, "1", **ROUTES[route], **options)
    error = answer.json()["error"]
    assert (answer.status_code, error["code"]) == (status, code)
    assert told in error["message"]


def test_a_named_formula_spends_the_requests_steps(server):
    answer = server.evaluate("f(5000)", formulas={"f(n)": "sum(range(n))"}, limits={"steps": 1000})
    assert answer.json()["error"]["code"] == "limit-steps"


def test_the_schema_lists_them(server):
    paths = server.client.get("/openapi.json").json()["paths"]
    for route in ROUTES:
        schema = paths[f"/v1/{route}"]["post"]["requestBody"]["content"]["application/json"]["schema"]
        assert {"constants", "formulas", "syntax", "missing", "timezone"} <= schema["properties"].keys()
