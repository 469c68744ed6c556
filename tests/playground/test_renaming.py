"""A new name reaches the formulas that use it, whatever follows it."""

import base64

import pytest
from playwright.sync_api import expect

from tests.service.servers import eventually


@pytest.fixture
def name(ground):
    """The input of a field's name, which `b` uses."""
    ground.write("qty")
    ground.add("field", "b", "result*2")
    expect(ground.results.nth(1)).to_have_text("8")
    return ground.page.locator(".line input").first


def hold_rename(ground):
    """Gives what lets the next rename reach the server."""
    held = []
    ground.page.route("**/playground/rename", lambda route: held.append(route), times=1)

    def release():
        eventually(lambda: ground.tier.is_visible() and held)  # Playwright runs the handler only during a call.
        held[0].continue_()

    return release


def click_during_rename(ground, name, label):
    release = hold_rename(ground)
    name.fill("net")
    ground.button(label).click()
    release()


def test_share_waits_for_a_rename(ground, name):
    click_during_rename(ground, name, "Share")
    link = ground.page.locator("#link")
    expect(link).to_be_visible()
    assert b"net*2" in base64.urlsafe_b64decode(link.inner_text().partition("#formulas=")[2] + "==")


def test_download_waits_for_a_rename(ground, name, tmp_path):
    click_during_rename(ground, name, "Download")
    assert ground.download("Download table", tmp_path).read_text().splitlines()[1].endswith(",4,8")


def test_the_sandbox_waits_for_a_rename(ground, name):
    ground.write("customer.title()[0] * result", "b")
    expect(ground.tier).to_have_text("Sandbox tier")
    click_during_rename(ground, name, "Run in sandbox")
    expect(ground.results.nth(1)).to_have_text("AAAA")


@pytest.mark.parametrize("between", ["x", "", "price"])
def test_a_name_is_carried_by_way_of_another(ground, name, between):
    release = hold_rename(ground)
    for each in between, "net":
        name.fill(each)
        name.press("Enter")
    release()
    expect(ground.box_of("b")).to_have_text("net*2")


def test_a_name_that_is_only_typed_survives_a_reload(ground, name):
    name.fill("net")
    ground.page.reload()
    expect(ground.box_of("b")).to_have_text("net*2")
    expect(name).to_have_value("net")
