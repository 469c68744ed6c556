"""The page before each kind of server: with a sandbox, with none, and with a token."""

from playwright.sync_api import expect

from tests.playground.browsing import NO_RESULTS, SAMPLE_RESULTS
from tests.sandboxes.kinds import ready
from tests.service.servers import ENDLESS, TOKEN, eventually, serving

INITIALS = ["A.L", "G.H", "E.N", "A.T", "M.J", "J.V"]


def test_a_sandbox_formula_runs_only_on_request(ground, server):
    eventually(lambda: server.metric("sandbox_up"))  # The health probe at the start is a job too.
    jobs = server.metric("job_seconds_count")
    ground.button("Sandbox").click()
    expect(ground.tier).to_have_text("Sandbox tier")
    ground.results.nth(1).click()
    expect(ground.explanation).to_contain_text("runs as a whole")
    expect(ground.results).to_have_text(NO_RESULTS)
    assert server.metric("job_seconds_count") == jobs

    ground.button("Run in sandbox").click()
    expect(ground.results).to_have_text(INITIALS)
    ground.write("customer.title() * discount.is_integer()")
    expect(ground.results).to_have_text(NO_RESULTS)
    assert server.metric("job_seconds_count") == jobs + 1
    ground.box.press("Control+Enter")
    expect(ground.results.nth(1)).to_contain_text("a blank has no attribute")


def test_stop_ends_an_endless_loop(ground, server):
    eventually(lambda: server.metric("sandbox_up"))
    ground.write(ENDLESS)
    ground.button("Run in sandbox").click()
    eventually(lambda: server.metric("guests", state="busy"))
    ground.button("Stop").click()
    expect(ground.page.locator("#timing")).to_have_text("stopped")
    expect(ground.button("Run in sandbox")).to_be_focused()
    eventually(lambda: not server.metric("guests", state="busy"))
    ground.button("Order total").click()
    expect(ground.results).to_have_text(SAMPLE_RESULTS)


def test_slow_work_in_the_fast_tier_can_be_stopped_and_run_again(ground):
    held = []
    ground.page.route("**/playground/run", lambda route: held.append(route), times=1)
    ground.write("qty")
    ground.button("Stop").click()
    expect(ground.results).to_have_text(NO_RESULTS)
    ground.button("Run again").click()
    expect(ground.results.first).to_have_text("4")


def test_the_wasm_sandbox(visit):
    with serving(sandbox=ready("wasm")) as server, visit(server) as ground:
        ground.button("Sandbox").click()
        ground.button("Run in sandbox").click()
        expect(ground.results).to_have_text(INITIALS, timeout=120_000)
        ground.button("Download").click()
        expect(ground.page.get_by_label("Command", exact=True)).to_contain_text("--sandbox wasm")


def test_a_token_is_asked_for_and_a_missing_sandbox_is_reported(visit, tmp_path):
    without_firecracker = {"sandbox": "firecracker", "EXPRLANG_HOME": str(tmp_path)}
    with serving(token=TOKEN, **without_firecracker) as server, visit(server) as ground:
        page = ground.page
        token = page.get_by_label("Token", exact=True)
        token.fill("wrong")
        token.press("Enter")
        expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text("refused")
        token.fill(TOKEN)
        token.press("Enter")
        expect(ground.results).to_have_text(SAMPLE_RESULTS)
        ground.write("disc")
        expect(ground.suggestions.first).to_contain_text("discount")

        ground.button("Sandbox").click()
        ground.button("Run in sandbox").click()
        reason = server.evaluate("'a'.title()").json()["error"]
        assert reason["kind"] == "SandboxUnavailable"
        expect(ground.problems.last).to_contain_text(reason["message"].replace("`", ""))
        ground.button("Order total").click()
        expect(ground.results).to_have_text(SAMPLE_RESULTS)

        kept = page.evaluate("JSON.stringify([{...sessionStorage}, {...localStorage}, document.cookie])")
        assert not any(TOKEN in each for each in [*ground.requests, page.url, kept])
        assert server.client.post("/v1/playground/run", json={}, headers={"Authorization": ""}).status_code == 401
        ground.expect_refusals(401)
