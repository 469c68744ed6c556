import httpx
import pytest

from tests.cli.command import exprlang
from tests.service.servers import TOKEN, serving

ALLOW = "Access-Control-Allow-Origin"


@pytest.fixture(scope="module")
def admitting():
    options = "--allow-origin", "HTTPS://App.example:443/", "--allow-origin", "http://localhost:3000"
    with serving(*options, token=TOKEN) as server:
        yield server


def preflight(server, origin):
    asked = {
        "Access-Control-Request-Method": "POST",
        "Access-Control-Request-Headers": "authorization,content-type,x-own",
    }
    return httpx.options(f"{server.url}/v1/check", headers={"Origin": origin} | asked, trust_env=False)


@pytest.mark.parametrize("origin", ["https://app.example", "http://localhost:3000"])
def test_a_named_origin_may_ask_and_read_even_a_refusal(admitting, origin):
    headers = {"Origin": origin}
    answers = [
        preflight(admitting, origin),
        admitting.client.get("/editor.js", headers=headers),
        admitting.client.post("/v1/check", json={"formula": "1"}, headers=headers),
        admitting.client.post("/v1/check", json={"formula": "1"}, headers=headers | {"Authorization": ""}),
    ]
    assert [(each.status_code, each.headers[ALLOW]) for each in answers] == [(200, origin)] * 3 + [(401, origin)]
    assert not any("Access-Control-Allow-Credentials" in each.headers for each in answers)


@pytest.mark.parametrize(
    "origin",
    ["http://app.example", "https://app.example:8443", "https://app.example.other.example", "http://localhost", "null"],
)
def test_no_other_origin_may(admitting, origin):
    refused = preflight(admitting, origin)
    assert (refused.is_success, ALLOW in refused.headers) == (False, False)
    assert ALLOW not in admitting.client.post("/v1/check", json={"formula": "1"}, headers={"Origin": origin}).headers


def test_by_default_none_may(server):
    assert ALLOW not in preflight(server, "https://app.example").headers


@pytest.mark.parametrize("origin", ["*", "null", "app.example", "https://*.example", "https://app.example/form"])
def test_an_origin_must_be_named_in_full(origin):
    done = exprlang("serve", "--port", "0", "--allow-origin", origin)
    assert (done.returncode, "as in --allow-origin https://app.example" in done.stderr) == (2, True)
