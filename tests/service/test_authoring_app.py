"""`escalate.authoring_app`, mounted in a host's app under a real uvicorn."""

import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from fastapi import FastAPI, HTTPException, Response

import escalate
from escalate._service.editor.app import create_app
from escalate._service.settings import Settings
from exprlang import Environment
from tests.service.hosts import hosting
from tests.service.servers import status_of


def rate(code: str) -> float:
    """The rate of a tax code."""
    raise AssertionError("a host function was called")


TENANTS = {
    "shop": Environment(fields={"price": float}, functions={"rate": rate}),
    "school": Environment(fields={"pupils": int}, formulas={"half(n)": "n / 2"}),
    "lab": escalate.Engine(Environment(fields={"name": str})),
}
ENTERED, RELEASE = threading.Semaphore(0), threading.Event()


class Stuck(Environment):
    def check(self, source, *, returns=None):
        if len(source) > 10_000:
            ENTERED.release()
            RELEASE.wait(60)
        return super().check(source, returns=returns)


class Expired(Exception):
    pass


def of_tenant(request):
    if request.path_params["tenant"] == "late":
        raise Expired
    if request.path_params["tenant"] not in TENANTS:
        raise HTTPException(403, "log in first")
    return TENANTS[request.path_params["tenant"]]


async def awaited(request):
    return request.app.state.tenants[request.query_params["tenant"]]


@pytest.fixture(scope="module")
def host():
    app = FastAPI(exception_handlers={Expired: lambda *_: Response(status_code=419)})
    app.state.tenants = TENANTS
    app.mount("/of/{tenant}", escalate.authoring_app(of_tenant))
    app.mount("/awaited", escalate.authoring_app(awaited))
    tight = Settings(max_requests=3, max_body_bytes=50_000, upload_seconds=2, wait_seconds=4)
    app.mount("/tight", create_app(lambda _: Stuck(), tight))
    with hosting(app) as url, httpx.Client(base_url=url, trust_env=False, timeout=30) as client:
        yield client
        RELEASE.set()


def ask(host, path, formula, **rest):
    return host.post(path, json={"formula": formula, **rest})


def test_each_tenant_has_its_own_fields_and_functions(host):
    def seen(tenant):
        listed = {each["name"] for each in host.get(f"/of/{tenant}/functions").json()["functions"]}
        offered = {each["label"] for each in ask(host, f"/of/{tenant}/complete", "p", offset=1).json()["suggestions"]}
        is_ok = ask(host, f"/of/{tenant}/check", "price * rate('a')").json()["ok"]
        return listed & {"rate", "half", "SUM"}, offered & {"price", "pupils"}, is_ok

    assert seen("shop") == ({"rate", "SUM"}, {"price"}, True)
    assert seen("school") == ({"half", "SUM"}, {"pupils"}, False)
    assert ask(host, "/of/shop/signature", "rate(", offset=5).json()["signature"]["name"] == "rate"
    assert ask(host, "/of/school/signature", "rate(", offset=5).json() == {"signature": None}
    assert host.get("/of/shop/functions").headers["Cache-Control"] == "no-store"


def test_other_python_is_valid_only_with_an_engine(host):
    assert ask(host, "/of/lab/check", "name.title()").json()["tier"] == "sandbox"
    oks = [ask(host, f"/awaited/check?tenant={each}", "'a'.title()").json()["ok"] for each in ("lab", "shop")]
    assert oks == [True, False]


def test_a_page_may_ask_for_a_type_but_not_declare_anything(host):
    assert ask(host, "/of/shop/check", "price", returns={"type": "boolean"}).json()["ok"] is False
    assert ask(host, "/of/shop/check", "price", returns={"type": "bolean"}).json()["error"]["code"] == "invalid-schema"
    refused = ask(host, "/of/shop/check", "secret", fields={"properties": {"secret": {}}})
    assert (refused.status_code, "own environment" in refused.text) == (422, True)


def test_the_host_can_refuse_a_request(host):
    refused = ask(host, "/of/nobody/check", "1")
    assert (refused.status_code, refused.json()["error"]["message"]) == (403, "log in first")
    assert ask(host, "/of/late/check", "1").status_code == 419
    assert host.get("/of/nobody/functions").status_code == 403
    assert ask(host, "/of/shop/evaluate", "1").status_code == 404


def test_the_module_is_sent_once(host):
    module = host.get("/of/shop/editor.js")
    assert (module.headers["Content-Type"].startswith("text/javascript"), "exprlang-editor" in module.text) == (
        True,
    ) * 2
    assert host.get("/of/shop/editor.js", headers={"If-None-Match": module.headers["ETag"]}).status_code == 304


def test_it_has_the_caps_and_deadlines_of_the_service(host):
    assert ask(host, "/tight/check", "1" * 50_000).status_code == 413
    assert ask(host, "/of/shop/check", "1" * 9_000_000).status_code == 413
    assert host.post("/tight/check", content='{"formula": "1"}').status_code == 415
    assert ask(host, "/tight/complete", "1", offset=2).status_code == 422
    slow = socket.create_connection(("127.0.0.1", host.base_url.port), timeout=20)
    slow.sendall(
        b"POST /tight/check HTTP/1.1\r\nHost: a\r\nContent-Type: application/json\r\nContent-Length: 9\r\n\r\n{"
    )
    assert status_of(slow) == 408


def test_a_short_formula_passes_long_ones_whose_wait_ends_in_503(host):
    with ThreadPoolExecutor() as threads:
        long = [threads.submit(ask, host, "/tight/check", "1" + " " * 20_000) for _ in range(2)]
        assert ENTERED.acquire(timeout=30)
        assert [ask(host, "/tight/check", "1" + " " * more).json()["ok"] for more in (0, 3000)] == [True] * 2
        assert [(each.result().status_code, each.result().headers["Retry-After"]) for each in long] == [(503, "1")] * 2


def test_an_environment_in_place_of_a_function_is_explained():
    with pytest.raises(TypeError, match="lambda request: env"):
        escalate.authoring_app(Environment())
