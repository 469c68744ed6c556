"""Work outlasts a reload, and travels as a link."""

import base64
import json

import pytest
from playwright.sync_api import expect

from tests.playground.browsing import NO_RESULTS, SAMPLE_RESULTS


def link_to(server, formulas, **rest):
    packed = json.dumps({"version": 1, "formulas": formulas} | rest).encode()
    return f"{server.url}/#formulas={base64.urlsafe_b64encode(packed).decode().rstrip('=')}"


def test_work_survives_a_reload_and_the_licences_until_it_is_forgotten(ground):
    page = ground.page
    ground.drop("days.csv", b"due,n\n01/02/2026,1.10\n03/04/2026,2\n")
    expect(ground.caption).to_have_text("days.csv, 2 rows")
    ground.set_option("Date order", "dmy")
    page.get_by_label("Exact decimals").check()
    page.get_by_label("Dots").check()
    ground.add("total", "all", "sum(n)")
    ground.write("[due.month, all]")
    results = ["[2, 3.10]", "[4, 3.10]"]
    expect(ground.results).to_have_text(results)

    page.reload()
    expect(ground.results).to_have_text(results)
    expect(page.get_by_label("Date order")).to_have_value("dmy")
    page.get_by_role("link", name="Licences").click()
    expect(page.locator("body")).to_contain_text("@codemirror/view")
    page.go_back()
    expect(ground.results).to_have_text(results)
    ground.expect_refusals(404)  # A text has no icon.

    ground.button("Forget it now").click()
    expect(ground.results).to_have_text(SAMPLE_RESULTS)
    assert page.evaluate("sessionStorage.length + localStorage.length") == 0
    ground.button("Undo").click()
    expect(ground.results).to_have_text(results)


def test_a_table_that_the_browser_will_not_keep_is_said_to_be_so(ground):
    ground.page.evaluate("() => { Storage.prototype.setItem = () => { throw new DOMException('full'); }; }")
    ground.drop("own.csv", b"n\n1\n")
    expect(ground.notice).to_contain_text("a reload loses it")
    ground.write("n + 1")
    expect(ground.results).to_have_text(["2"])


def test_a_link_holds_the_formulas_and_no_rows(ground, visit, server):
    ground.drop("private.csv", b"price\n31337\n")
    expect(ground.caption).to_have_text("private.csv, 1 row")
    ground.page.get_by_label("Dots").check()
    ground.add("total", "größte", "max(price)")
    ground.write('f"{größte} ≥ 😀 >>>???"')
    ground.button("Share").click()
    ground.button("Copy link").click()
    expect(ground.button("Copied")).to_be_visible()
    link = ground.page.evaluate("navigator.clipboard.readText()")
    assert json.loads(base64.urlsafe_b64decode(link.partition("#formulas=")[2] + "==")) == {
        "version": 1,
        "formulas": [["field", "result", 'f"{größte} ≥ 😀 >>>???"'], ["total", "größte", "max(price)"]],
        "decimal": False,
        "dots": True,
    }
    with visit(server, link) as other:
        expect(other.results).to_have_text(["240.0 ≥ 😀 >>>???"] * 6)
        expect(other.page.get_by_label("Dots")).to_be_checked()


def test_a_link_starts_no_sandbox_and_leaves_a_way_back(ground, server):
    asked = []
    ground.page.on("request", lambda each: each.url.endswith("/run") and asked.append(each.post_data_json["sandbox"]))
    ground.write("qty + 1")
    ground.page.goto(link_to(server, [["field", "theirs", "customer.title()"]], sandbox=True))
    expect(ground.tier).to_have_text("Sandbox tier")
    ground.page.reload()
    expect(ground.tier).to_have_text("Sandbox tier")
    expect(ground.results).to_have_text(NO_RESULTS)
    assert set(asked) == {False}
    ground.button("Undo").click()
    expect(ground.results.first).to_have_text("5")
    assert ground.written() == {"result": "qty + 1"}


def test_undo_over_later_formulas_can_be_undone(ground, server):
    ground.write("qty+1")
    ground.page.goto(link_to(server, [["field", "theirs", "qty"]]))
    expect(ground.box_of("theirs")).to_be_visible()
    ground.add("field", "mine", "777")
    ground.button("Undo").click()
    assert ground.written() == {"result": "qty+1"}
    expect(ground.button("Undo")).to_be_focused()
    ground.button("Undo").click()
    assert ground.written() == {"theirs": "qty", "mine": "777"}
    expect(ground.notice).to_be_empty()


def test_undo_over_a_later_table_can_be_undone_and_the_forgotten_one_is_not_stored(ground):
    ground.drop("secret.csv", b"n\n1\n")
    ground.write("n")
    expect(ground.results).to_have_text(["1"])
    ground.button("Forget it now").click()
    expect(ground.results).to_have_text(SAMPLE_RESULTS)
    ground.write("qty")
    ground.button("Dates").click()
    assert "secret" not in ground.page.evaluate("JSON.stringify(sessionStorage)")
    ground.button("Dismiss").click()
    ground.drop("new.csv", b"m\n5\n")
    ground.write("m*3")
    for result in "15", "1":
        expect(ground.results).to_have_text([result])
        ground.button("Undo").click()
    expect(ground.results).to_have_text(["15"])


@pytest.mark.parametrize(("label", "formula"), [("Undo", "qty + 12345"), ("Dismiss", "=EOMONTH(due, 1)")])
def test_an_example_over_ones_own_formula_leaves_a_way_back(ground, label, formula):
    ground.button("Text").click()
    expect(ground.notice).to_be_empty()
    ground.write("qty + 12345")
    ground.button("Dates").click()
    ground.button(label).press("Enter")
    assert ground.written() == {"result": formula}
    expect(ground.box).to_be_focused()


@pytest.mark.parametrize("labels", [["Try again"], ["Use sample", "Undo"]])
def test_a_table_outlasts_a_busy_server(ground, labels):
    ground.drop("own.csv", b"n\n1\n")
    ground.write("n")
    expect(ground.results).to_have_text(["1"])
    busy = {"error": {"message": "busy"}}
    ground.page.route("**/playground/table", lambda route: route.fulfill(status=503, json=busy), times=1)
    ground.page.reload()
    for label in labels:
        ground.button(label).click()
    expect(ground.results).to_have_text(["1"])
    ground.expect_refusals(503)


def test_damaged_storage_is_passed_over(ground):
    store = "all => Object.entries(all).map(([key, text]) => sessionStorage['exprlang-playground-1:' + key] = text)"
    for damaged in {"undo": "{}", "work": "{}", "table": "{}"}, {"undo": "[{}]", "work": '{"formulas":[null]}'}:
        ground.page.evaluate(store, damaged)
        ground.page.reload()
        expect(ground.results).to_have_text(SAMPLE_RESULTS)


@pytest.mark.parametrize(
    "formulas", [[["lookup", "x", "/etc/hostname"]], [["field", 1, None]], [["field", "x" * 201, "1"]], None]
)
def test_a_damaged_link_changes_nothing(ground, server, formulas):
    before = ground.written()
    ground.page.goto(link_to(server, formulas) if formulas else link_to(server, [])[:-5])
    expect(ground.notice).to_contain_text("this link is damaged")
    assert ground.written() == before
