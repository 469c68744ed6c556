"""The element as a form's control."""

import pytest
from playwright.sync_api import expect

BUTTONS = '<form>{}<input name="note" aria-label="Note"><button name="how" value="final">Save</button></form>'
BUSY = {"error": {"kind": "SandboxBusy", "code": "busy", "message": "the server is busy", "hint": None, "span": None}}
WAYS = {
    "click": lambda form: form.save.click(),
    "enter": lambda form: form.page.get_by_label("Note").press("Enter"),
    "script": lambda form: form.run("fee.form.requestSubmit(fee.form.how)"),
}


def test_it_is_invalid_while_the_formula_is(visit):
    form = visit('value="prise"')
    form.settle()
    assert form.run("[fee.matches(':invalid'), fee.validationMessage]") == [True, "there is no field `prise`"]
    form.save.click()
    expect(form.box).to_be_focused()
    form.write("price")
    form.until("fee.form.checkValidity()")
    form.save.click()
    assert form.run("sent") == [{"fee": "price"}]


@pytest.mark.parametrize("way", WAYS)
def test_a_submission_waits_for_the_check(visit, way):
    form = visit(around=BUTTONS)
    for formula, sent in (("prise", []), ("price * 2", [{"fee": "price * 2", "note": "", "how": "final"}])):
        with form.checks_held():
            form.write(formula)
            form.keys.press("Escape")
            assert not form.run("fee.form.checkValidity()")
            WAYS[way](form)
            WAYS[way](form)
            assert form.run("sent") == []
        form.settle()
        assert (form.run("sent"), form.run("fee.form.noValidate")) == (sent, False)


def test_a_submission_outlasts_a_check_that_the_page_starts(visit):
    form = visit()
    form.run("fee.addEventListener('analysis', () => (fee.declared = {}), {once: true})")
    form.run("fee.value = '1'; fee.form.requestSubmit()")
    form.until("sent.length")
    assert (form.run("sent"), len(form.heard("analysis"))) == ([{"fee": "1"}], 2)


def test_asking_for_validity_submits_nothing(visit):
    form = visit()
    with form.checks_held():
        form.write("1")
        assert not form.run("fee.form.reportValidity()")
    form.settle()
    assert form.run("sent") == []


def test_the_other_controls_are_still_validated(visit):
    form = visit(around='<form>{}<input aria-label="Note" required><button>Save</button></form>')
    with form.checks_held():
        form.write("1")
        form.save.click()
    expect(form.page.get_by_label("Note")).to_be_focused()
    assert form.run("sent") == []


def test_an_edit_ends_the_wait_and_says_so(visit):
    form = visit()
    form.run("fee.addEventListener('invalid', () => (window.said = fee.validationMessage))")
    with form.checks_held():
        form.write("1")
        form.save.click()
        form.write("2")
        form.until("window.said?.includes('still being checked')")
    form.settle()
    assert form.run("sent") == []


@pytest.mark.parametrize(("on_form", "on_button"), [("novalidate", ""), ("", "formnovalidate")])
def test_a_submission_without_validation_does_not_wait(visit, on_form, on_button):
    form = visit(around=f"<form {on_form}>{{}}<button {on_button}>Save</button></form>")
    with form.checks_held():
        form.write("1 +")
        form.save.click()
        assert form.run("sent") == [{"fee": "1 +"}]
    form.settle()
    assert form.run("fee.form.noValidate") == bool(on_form)


@pytest.mark.parametrize(
    ("fail", "reason"),
    [
        (lambda route: route.abort(), "the server does not answer"),
        (lambda route: route.fulfill(status=503, json=BUSY), "the server is busy"),
        (lambda route: route.fulfill(status=403, body="No"), "the server answered 403"),
        (lambda route: route.fulfill(body="<h1>Log in</h1>"), "not JSON"),
        (lambda route: route.fulfill(json={"ok": True}), "not that of a check"),
    ],
)
def test_a_formula_that_cannot_be_checked_is_kept_back_and_checked_on_the_next_try(visit, fail, reason):
    form = visit()
    form.page.route("**/check", lambda route: fail(route))
    form.write("1")
    form.save.click()
    expect(form.box).to_be_focused()
    expect(form.messages).to_contain_text(reason)
    assert reason in form.run("fee.validationMessage")
    assert reason in form.heard("unchecked", "detail")[0]["message"]
    assert form.run("[sent, fee.analysis]") == [[], None]
    form.page.unroute_all()
    form.run("fee.form.requestSubmit()")
    form.until("sent.length")
    assert form.run("sent") == [{"fee": "1"}]


def test_a_busy_server_is_asked_again_unbidden_and_any_other_by_a_button(visit):
    form = visit()
    form.page.route("**/check", lambda route: route.fulfill(status=503, json=BUSY), times=1)
    form.write("1")
    form.until("fee.validity.valid")
    assert len(form.heard("unchecked")) == 1
    form.page.route("**/check", lambda route: route.fulfill(status=403), times=1)
    form.write("2")
    form.page.get_by_role("button", name="Check again").click()
    form.until("fee.validity.valid")
    expect(form.messages).to_be_empty()


def test_an_empty_formula_is_valid_unless_required(visit):
    form = visit('placeholder="price * qty"')
    expect(form.box).to_have_attribute("aria-placeholder", "price * qty")
    form.save.click()
    form.run("fee.required = true; fee.value = ' '")
    form.save.click()
    assert form.run("[sent, fee.validity.valueMissing, heard]") == [[{"fee": ""}], True, []]


def test_disabled_and_readonly(visit):
    form = visit('readonly value="prise"', around="<form><fieldset id=all>{}</fieldset><button>Save</button></form>")
    form.write("1")
    form.keys.press("Backspace")
    form.run("fee.insert('2')")
    form.save.click()
    form.run("fee.readOnly = false; all.disabled = true")
    expect(form.box).to_have_attribute("contenteditable", "false")
    form.save.click()
    assert form.run("sent") == [{"fee": "prise"}, {}]
    form.run("all.disabled = false")
    form.write("1")
    form.run("fee.disabled = true")
    expect(form.box).to_be_disabled()
    assert form.run("[fee.value, fee.form.noValidate]") == ["1", False]


def test_the_attribute_is_the_value_until_an_edit_and_after_a_reset(visit):
    form = visit('value="1"')
    assert form.run("fee.setAttribute('value', '2'), fee.value") == "2"
    form.write("prise")
    expect(form.messages).to_contain_text("prise")
    assert form.run("fee.setAttribute('value', '3'), fee.value") == "prise"
    assert form.run("fee.form.reset(), new FormData(fee.form).get('fee')") == "3"
    expect(form.messages).to_be_empty()


def test_going_back_restores_the_text(visit, host):
    form = visit('value="1"')
    form.write("price * 2")
    form.page.goto(f"{host}/page?body=elsewhere")
    form.page.go_back()
    expect(form.box).to_have_text("price * 2")
    assert form.run("window.heard") is None  # The page was loaded anew.


def test_labels(visit):
    form = visit('aria-describedby="help"', around='{}<p id="help">In euros</p><p id="other">Rate</p>')
    form.page.get_by_text("Fee").click()
    expect(form.box).to_be_focused()
    expect(form.box).to_have_accessible_description("In euros")
    form.run("fee.ariaLabel = 'Tax'")
    expect(form.page.get_by_role("textbox")).to_have_accessible_name("Tax")
    form.run("fee.setAttribute('aria-labelledby', 'other')")
    expect(form.page.get_by_role("textbox")).to_have_accessible_name("Rate")


def test_several_in_a_form_each_have_their_own_endpoint_and_all_are_waited_for(visit):
    other = '<exprlang-editor id="gym" name="gym" aria-label="Gym" endpoint="formulas/?tenant=gym"></exprlang-editor>'
    form = visit(around=f"<form>{{}}{other}<button>Save</button></form>")
    form.run("fee.value = gym.value = 'price * 2'; fee.form.requestSubmit()")
    expect(form.page.get_by_role("textbox", name="Gym")).to_be_focused()
    expect(form.messages).to_be_empty()
    form.run("fee.value = 'qty'; gym.value = 'visits'; fee.form.requestSubmit()")
    form.until("sent.length")
    assert form.run("sent") == [{"fee": "qty", "gym": "visits"}]


def test_a_reset_drops_a_submission_that_waits(visit):
    form = visit('value="price"')
    form.settle()
    with form.checks_held():
        form.write("price*9")
        form.run("fee.form.requestSubmit(), fee.form.reset()")
    form.settle()
    form.run("new Promise((resolve) => setTimeout(resolve))")
    assert form.run("[fee.value, sent]") == ["price", []]


def test_a_form_that_is_copied_during_a_check_is_still_validated(visit):
    form = visit('value="1+"')
    form.settle()
    form.run("fee.check(), fee.form.replaceWith(fee.form.cloneNode(true))")
    form.until("fee.analysis")
    assert form.run("[fee.form.noValidate, fee.form.checkValidity()]") == [False, False]


def test_a_page_that_sets_equal_properties_at_each_answer_starts_no_check(visit):
    form = visit('value="price"')
    render = "() => Object.assign(fee, {declared: {returns: {type: 'number'}}, headers: {'X-Tenant': 'a'}})"
    form.run(f"void (window.render = {render})()")
    form.settle()
    assert form.run("(render(), fee.validity.valid)") is True
