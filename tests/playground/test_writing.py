"""Writing formulas on the page: the editor, fields and totals, explanations and help."""

import re

import pytest
from playwright.sync_api import expect

from tests.playground.browsing import NO_RESULTS
from tests.service.servers import eventually

MARKUP = "<img src=x onerror=alert(1)><b>bold</b>"


def test_a_typo_is_underlined_and_completion_mends_it(ground):
    page = ground.page
    ground.write('len("😀😀") * prise')  # Each emoji is one character to the server, and two to the page.
    expect(ground.problems).to_have_text([re.compile("did you mean price")])
    expect(page.locator(".cm-lintRange-error")).to_have_text("prise")
    expect(ground.results).to_have_text(NO_RESULTS)
    expect(ground.tier).to_have_text("Not valid yet")

    ground.box.press("Control+Space")
    expect(ground.suggestions.and_(page.locator("[aria-selected]"))).to_have_text(re.compile("price.*float"))
    ground.box.press("Enter")
    expect(ground.box).to_have_text('len("😀😀") * price')
    expect(ground.results).to_have_text(["39", "480", "8.5", "124", "25.5", "178"])
    expect(ground.problems).to_have_count(0)
    expect(page.locator(".cm-lintRange-error")).to_have_count(0)
    expect(ground.tier).to_have_text("Fast tier")
    expect(page.locator("#timing")).to_have_text(re.compile(r"6 rows in [\d.]+ m?s"))


def test_enter_starts_a_line_though_suggestions_are_on_show(ground):
    keyboard = ground.page.keyboard
    ground.write("a = price")
    keyboard.press("Enter")
    keyboard.type("b = a")
    expect(ground.page.get_by_role("listbox")).to_be_visible()
    keyboard.type("\nif b:\nb")
    assert ground.written() == {"result": "a = price\nb = a\nif b:\n    b"}


def test_a_column_with_brackets_is_suggested_whole(ground):
    ground.paste("Body Mass (g),Sex\n3750,F\n")
    ground.write("Body Mass (g) / 1000")
    expect(ground.problems).to_contain_text(['write field("Body Mass (g)")'])


def test_fields_and_totals_use_each_other(ground):
    ground.write("price * qty")
    ground.add("total", "revenue", "=SUM(result)")
    expect(ground.line("total", "revenue").locator("output")).to_have_text("= 789")
    ground.add("field", "share", "reven")
    expect(ground.suggestions.first).to_contain_text("revenue")
    ground.write("round(result / revenue, 2)", "share")
    expect(ground.results.nth(1)).to_have_text("0.1")
    expect(ground.explanation).to_contain_text(re.compile(r"result\s+78.*revenue\s+789"))

    ground.rename(ground.line("field", "result"), "Net Amount")
    expect(ground.box_of("revenue")).to_have_text("=SUM({Net Amount})")
    expect(ground.box_of("share")).to_have_text('round(field("Net Amount") / revenue, 2)')
    assert ground.written()["Net Amount"] == "price * qty"

    ground.button("Remove revenue").click()
    expect(ground.line("field", "share")).to_contain_text("there is no field revenue")
    ground.button("Undo").click()
    expect(ground.results.nth(1)).to_have_text("0.1")
    assert list(ground.written()) == ["Net Amount", "revenue", "share"]

    ground.write("share", "Net Amount")
    expect(ground.line("field", "Net Amount")).to_contain_text("needs its own result")
    ground.rename(ground.line("field", "share"), "revenue")
    expect(ground.line("field", "revenue")).to_contain_text("two formulas are named revenue")


def test_an_aggregate_of_one_row_becomes_a_total_in_one_click(ground):
    ground.write("=price/SUM(price)")
    expect(ground.problems).to_contain_text("SUM(price) sees only one row's price, not the whole column")
    expect(ground.results).to_have_text(["1"] * 6)
    ground.page.locator(".cm-lintRange").first.hover()
    for place in ground.page.locator(".cm-tooltip-lint"), ground.problems:
        expect(place).to_contain_text("and use its name here")
    ground.button("Add the total").click()
    expect(ground.results.first).to_have_text(f"{19.5 / 427.5:.15g}")
    assert ground.written() == {"result": "=price/sum_price", "sum_price": "=SUM(price)"}
    expect(ground.problems).to_have_count(0)


def test_a_field_that_replaces_a_column_is_explained_from_the_column(ground):
    ground.rename(ground.line("field", "result"), "qty")
    ground.write("qty * 10", "qty")
    expect(ground.explanation.locator(".outcome")).to_have_text(["40", "4"])


def test_the_options_change_how_formulas_are_read(ground):
    ground.write("ship.kg + 0.1")
    expect(ground.tier).to_have_text("Not valid yet")
    expect(ground.problems).to_contain_text(["kg"])
    ground.page.get_by_label("Dots").check()
    expect(ground.results.first).to_have_text("1.3")
    expect(ground.tier).to_have_text("Fast tier")
    ground.write("price + 0.1 + 0.1 == 19.7")
    expect(ground.results.first).to_have_text("False")
    ground.page.get_by_label("Exact decimals").check()
    expect(ground.results.first).to_have_text("True")


def test_a_clicked_row_is_explained(ground):
    ground.button("Spreadsheet").click()
    expect(ground.page.locator(".token-field")).to_have_text("{ship.country}")
    ground.page.get_by_role("cell", name="grace hopper").click()
    expect(ground.explanation).to_contain_text('"US"')
    expect(ground.explanation.locator(".skipped").first).to_have_text("price*qty*1.2 skipped")

    ground.button("A failed row").click()
    expect(ground.page.locator("#failed")).to_contain_text("1 row failed")
    ground.results.nth(3).click()
    expect(ground.explanation.locator(".message")).to_contain_text("zero")
    expect(ground.results.first).to_have_text("0.3")
    ground.add("total", "all", "sum(result)")
    expect(ground.tier).to_have_text("Stopped")


def test_values_are_shown_as_written_and_floats_as_a_spreadsheet_does(ground):
    ground.write('[-(2**70), decimal("1.50"), (1,), {1: None}, due - date(2026, 3, 4), datetime(2026, 1, 2, 3, 4)]')
    expect(ground.results.first).to_have_text(f"[{-(2**70)}, 1.50, (1,), {{1: None}}, -2 days, 2026-01-02 03:04:00]")
    ground.write("=price*qty*1.1")
    expect(ground.results.first).to_have_text("85.8")
    expect(ground.results.first.locator("div")).to_have_attribute("title", "85.80000000000001")
    expect(ground.explanation.locator(".outcome").first).to_have_text("85.8")
    ground.write("[0.1 + 0.2, 1e-7 / 3, 1.7976931348623157e308, 2**53 + 2]")
    expect(ground.results.first).to_have_text(f"[0.3, 3.33333333333333e-8, 1.7976931348623157e+308, {2**53 + 2}]")


def test_a_text_keeps_its_spaces_on_one_line(ground):
    ground.write(r'"a  b\nc"')
    expect(ground.results.first).to_have_text("a b c")
    assert ground.results.first.inner_text().strip() == "a  b c"


def test_an_empty_field_leaves_the_sandboxs_results(ground):
    ground.write("customer.title()")
    ground.button("Run in sandbox").click()
    expect(ground.results.nth(1)).to_have_text("Grace Hopper")
    ground.button("Add field").click()
    ground.rename(ground.line("field", "field_1"), "later")
    ground.button("Remove later").click()
    expect(ground.page.locator("#table")).to_have_attribute("aria-busy", "false")
    expect(ground.results.nth(1)).to_have_text("Grace Hopper")


def test_markup_stays_text_and_values_keep_their_digits(ground):
    ground.paste(f"note\t<i>n</i>\n{MARKUP}\t1\n\t2\n{'long ' * 500}\t3\n")
    ground.write('field("<i>n</i>") + 2**53')
    expect(ground.results).to_have_text([str(2**53 + n) for n in (1, 2, 3)])
    ground.write("note")
    expect(ground.results).to_have_text([MARKUP, "blank", re.compile("^(long ){40}…$")])
    expect(ground.explanation.locator(".tree")).to_contain_text(MARKUP)
    ground.write("int(note)")
    expect(ground.explanation.locator(".message")).to_contain_text("<img src=x")
    ground.rename(ground.line("field", "result"), MARKUP)
    expect(ground.page.locator("#failures")).to_contain_text(MARKUP)
    expect(ground.page.locator("main img, main i, table b, #steps b")).to_have_count(0)


def test_a_late_reply_is_dropped(ground):
    held = []
    ground.page.route("**/playground/run", lambda route: held.append((route, route.fetch())), times=1)
    ground.write("1")
    eventually(lambda: ground.tier.is_visible() and held)  # Playwright runs the handler only during a call.
    ground.write("2")
    expect(ground.results).to_have_text(["2"] * 6)
    route, reply = held[0]
    route.fulfill(response=reply)
    ground.results.nth(1).click()
    expect(ground.explanation).to_contain_text("row 2")
    assert ground.results.all_inner_texts() == ["2"] * 6


def test_the_keyboard_reaches_rows_and_help(ground):
    keyboard = ground.page.keyboard

    def tab_to(target):
        for _ in range(30):
            keyboard.press("Tab")
            if target.evaluate("each => each === each.getRootNode().activeElement"):
                return
        pytest.fail(f"Tab does not reach {target}")

    tab_to(ground.box)
    keyboard.press("ControlOrMeta+a")
    keyboard.press("Backspace")
    tab_to(ground.button("Explain row 1"))
    assert ground.style(":focus", "outlineStyle") == "solid"
    keyboard.press("ArrowDown")
    expect(ground.button("Explain row 2")).to_be_focused()
    tab_to(ground.page.get_by_role("searchbox", name="Search functions"))
    keyboard.type("upper")
    tab_to(ground.button("Insert upper"))
    keyboard.press("Enter")
    keyboard.type("customer)")
    expect(ground.explanation).to_contain_text('"GRACE HOPPER"')


@pytest.mark.parametrize(
    ("query", "wanted"),
    [
        ("uppercase", {"upper", "UPPER"}),
        ("currency", {"DOLLAR"}),
        ("contains", {"find", "SEARCH"}),
        ("end of month", {"EOMONTH"}),
        ("IF", {"IF"}),
    ],
)
def test_a_search_finds_functions_of_either_syntax(ground, query, wanted):
    ground.page.get_by_role("searchbox").fill(query)
    for formula, syntax in ("1", "Python"), ("=2", "Spreadsheet"):
        ground.write(formula)
        expect(ground.formulas).to_contain_text(f"{syntax} syntax")
        expect(ground.page.locator("#found")).to_contain_text("in either syntax")
        assert wanted <= set(ground.page.locator("#functions b").all_inner_texts()[:6])


def test_narrow_and_dark(ground):
    def brightness(name):
        return sum(map(int, re.findall(r"\d+", ground.style("body", name))[:3])) / 3

    assert brightness("backgroundColor") > 200 > 60 > brightness("color")
    ground.page.emulate_media(color_scheme="dark")
    assert brightness("color") > 200 > 60 > brightness("backgroundColor")
    ground.page.set_viewport_size({"width": 360, "height": 740})
    assert ground.page.evaluate("document.documentElement.scrollWidth") == 360
    ground.page.locator("#rows-title").evaluate("each => each.scrollIntoView()")
    expect(ground.results.first).to_be_in_viewport(ratio=0.99)
