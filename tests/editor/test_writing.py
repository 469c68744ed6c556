"""What an author sees and does in the box."""

import re
from itertools import pairwise

import pytest
from playwright.sync_api import expect

from tests.editor.hosting import MARKUP
from tests.service.servers import eventually


def tokens(form, kind):
    return form.editor.locator(f".token-{kind}")


def test_each_syntax_is_highlighted(visit):
    form = visit()
    form.write('round(price, 2) if qty else "a # b"  # why')
    for kind, texts in {
        "function": ["round"],
        "keyword": ["if", "else"],
        "text": ['"a # b"'],
        "constant": ["2"],
    }.items():
        expect(tokens(form, kind)).to_have_text(texts)
    expect(tokens(form, "comment")).to_have_text("# why")
    form.write("=IF({Unit Price}, [@qty], #N/A)")
    expect(tokens(form, "field")).to_have_text(["{Unit Price}", "[@qty]"])
    expect(tokens(form, "constant")).to_have_text("#N/A")


def test_a_spreadsheet_environment_needs_no_sign(visit):
    form = visit('syntax="sheet" endpoint="/formulas?tenant=sheet" value="IF({Unit Price}, true, #N/A)"')
    expect(tokens(form, "field")).to_have_text("{Unit Price}")
    expect(tokens(form, "constant")).to_have_text(["true", "#N/A"])
    assert form.run("fee.check()")["ok"]


def test_a_mistake_is_underlined_and_can_be_read_without_a_mouse(visit):
    form = visit()
    form.write('len("😀😀") * prise')  # Each emoji is one character to the server, and two to the page.
    expect(form.editor.locator(".cm-lintRange-error")).to_have_text("prise")
    expect(form.box).to_have_accessible_description(re.compile("no field prise.*did you mean price"))
    expect(form.box).to_have_attribute("aria-invalid", "true")
    expect(form.messages).to_have_attribute("aria-live", "polite")
    form.keys.press("Home")
    form.keys.press("F8")
    form.keys.insert_text("price")
    expect(form.box).to_have_text('len("😀😀") * price')
    expect(form.messages).to_be_empty()
    expect(form.box).to_have_attribute("aria-invalid", "false")


def test_many_mistakes_give_their_lines_and_a_click_selects_one(visit):
    form = visit()
    form.write("(" + " +\n".join(f"unknown{each}" for each in range(7)) + ")")
    expect(form.messages).to_contain_text("and 2 more")
    form.messages.get_by_text("Error in line 3").click()
    form.keys.insert_text("qty")
    assert form.run("fee.value").splitlines()[2] == "qty +"


def test_quiet_hides_the_messages_but_not_from_a_screen_reader(visit):
    form = visit('quiet value="prise"')
    expect(form.box).to_have_accessible_description(re.compile("did you mean price"))
    expect(form.messages).to_be_hidden()


@pytest.mark.parametrize("keys", [["Tab"], ["ArrowDown", "Enter"], ["ArrowDown", "Tab"]])
def test_a_suggestion_is_taken_by_keyboard(visit, keys):
    form = visit()
    form.write('len("😀") * pri')
    form.expect_options("price")
    for key in keys:
        form.keys.press(key)
    assert form.run("fee.value") == 'len("😀") * price'
    expect(form.box).to_be_focused()


def test_a_suggestion_is_taken_by_a_click(visit):
    form = visit()
    form.write("=pri")
    form.options.filter(has_text="Unit Price").click()
    assert (form.run("fee.value"), form.heard("change")) == ("={Unit Price}", [])


def test_asking_offers_a_near_miss_and_chooses_it(visit):
    form = visit('value="prise"')
    form.box.press("Control+Space")
    expect(form.page.get_by_role("option", selected=True)).to_contain_text("price")
    form.keys.press("Enter")
    assert form.run("fee.value") == "price"


def test_enter_takes_no_suggestion_that_was_not_chosen(visit):
    form = visit()
    form.box.press_sequentially("a = price\nb = a")
    expect(form.options.filter(has_text="abs")).to_be_visible()
    form.keys.type("\nb * 2")
    assert form.run("fee.value") == "a = price\nb = a\nb * 2"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("if qty:", "\n    "),
        ("if qty:\n    for x in y:  # why", "\n        "),
        ("if qty:\n    x = 1", "\n    "),
        ("qty  # as follows:", "\n"),
        ("=qty:", "\n"),
    ],
)
def test_a_new_line_is_indented(visit, before, after):
    form = visit()
    form.write(before)
    form.keys.press("Enter")
    assert form.run("fee.value") == before + after


def test_tab_leaves_the_box_unless_a_name_is_unfinished(visit):
    form = visit()
    form.keys.press("Tab")
    expect(form.box).to_be_focused()
    form.keys.insert_text("[1 for a in [2] if a")
    form.expect_options("a")
    form.keys.press("Tab")
    expect(form.save).to_be_focused()
    form.keys.press("Shift+Tab")
    expect(form.box).to_be_focused()
    form.keys.press("Shift+Tab")
    expect(form.box).not_to_be_focused()
    assert form.run("fee.value") == "[1 for a in [2] if a"


@pytest.mark.parametrize("formula", ["price", "prise"])
def test_no_list_opens_unasked_for_a_finished_name_or_a_near_miss(visit, formula):
    form = visit()
    with form.page.expect_response("**/complete") as answered:
        form.write(formula)
    assert len(answered.value.json()["suggestions"]) == 2
    form.settle()
    expect(form.options).to_have_count(0)


def test_signature_help_follows_the_cursor(visit):
    form = visit()
    active = form.signature.locator("mark")
    form.write('=IF("😀"="a,b", ROUND(1, ')
    expect(form.signature).to_contain_text("ROUND(number, [digits])")
    expect(active).to_have_text("[digits]")
    expect(form.editor.locator(".cm-announced")).to_contain_text("ROUND(number, [digits]), at [digits]")
    form.keys.insert_text("2)")
    expect(active).to_have_text("then")
    form.keys.press("Escape")
    expect(form.signature).to_be_hidden()
    form.keys.insert_text(",")
    expect(active).to_have_text("[otherwise]")
    form.save.focus()
    expect(form.signature).to_be_hidden()


def test_on_a_phone_no_popup_covers_the_formula_or_another(visit):
    form = visit(around="<br><br><br><br>{}")
    form.page.set_viewport_size({"width": 340, "height": 600})
    form.write("=IF(qty>10, ROUND(price*0.9, 2), price + ro")
    form.expect_options("ROLLING_MEAN")
    form.keys.press("ArrowDown")
    parts = form.signature, form.editor.locator(".cm-line"), form.page.get_by_role("listbox")
    parts += (form.editor.locator(".cm-completionInfo"),)

    def are_stacked_on_the_screen():
        boxes = [each.bounding_box() for each in parts]
        is_within = all(0 <= each["x"] <= 340 - each["width"] and each["y"] >= 0 for each in boxes)
        return is_within and all(upper["y"] + upper["height"] <= lower["y"] + 4 for upper, lower in pairwise(boxes))

    eventually(are_stacked_on_the_screen)


def test_everyones_text_stays_text(visit):
    form = visit()
    form.write("shout(im")
    form.expect_options(MARKUP)
    expect(form.signature).to_contain_text(MARKUP)
    form.write(f'field("{MARKUP}!")')
    expect(form.messages).to_contain_text(MARKUP)
    form.editor.locator(".cm-lintRange-error").first.hover()
    expect(form.editor.locator(".cm-diagnostic")).to_contain_text(MARKUP)
    expect(form.editor.locator("img[src], b")).to_have_count(0)


def test_editing_across_coloured_text_keeps_to_a_strict_policy(visit):
    form = visit()
    form.write('1 + "a"\n2 + "b"')
    for key in ("Home", "Backspace", "Shift+End", "x", "ControlOrMeta+a", "ControlOrMeta+x", "ControlOrMeta+v"):
        form.keys.press(key)
    expect(form.box).to_have_text('1 + "a"x')
