"""The element as a page's script and styles meet it."""

import runpy

import httpx
import pytest
from playwright.sync_api import expect

from tests.docs.pages import ROOT
from tests.editor.hosting import Form
from tests.service.hosts import hosting
from tests.service.servers import TOKEN, serving

EXAMPLE = ROOT / "docs/examples/editor_app.py"
_CONTRASTS = """([selectors, behind]) => {
    const pen = new OffscreenCanvas(1, 1).getContext("2d");
    const light = (colour) => {
        pen.fillStyle = colour;
        pen.fillRect(0, 0, 1, 1);
        const [r, g, b] = [...pen.getImageData(0, 0, 1, 1).data].map((each) => ((each / 255 + 0.055) / 1.055) ** 2.4);
        return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
    };
    const style = (selector) => getComputedStyle(fee.shadowRoot.querySelector(selector));
    return [behind, style(".cm-tooltip").backgroundColor].flatMap((ground) =>
        selectors.map((each) => light(style(each).color) / light(ground)).map((ratio) => Math.max(ratio, 1 / ratio)));
}"""


def test_events(visit):
    form = visit()
    form.box.press_sequentially("12")
    form.keys.press("ControlOrMeta+Enter")
    form.until("fee.analysis?.type == 'int' && fee.validity.valid")
    form.save.focus()
    form.box.focus()
    form.save.focus()
    assert [form.heard(each) for each in ("input", "run", "change")] == [["1", "12"], ["12"], ["12"]]
    answer = {"ok": True, "tier": "fast", "fields": [], "type": "int", "diagnostics": []}
    assert form.heard("analysis", "detail")[-1] == form.run("fee.analysis") == answer


def test_a_value_from_a_script_fires_no_input_and_can_be_undone(visit):
    form = visit('value="1"')
    form.box.focus()
    form.run("fee.value = 'qty'")
    form.save.focus()
    assert form.heard("input") + form.heard("change") == []
    form.box.press("ControlOrMeta+z")
    form.box.press("ControlOrMeta+z")
    assert form.heard("input") == ["1"]


def test_select_insert_and_point_count_code_points(visit):
    form = visit("""value='len("😀") + qty'""")
    form.run("fee.point({start: 11, end: 14})")
    expect(form.editor.locator(".pointed")).to_have_text("qty")
    form.run("fee.point(null)")
    expect(form.editor.locator(".pointed")).to_have_count(0)
    form.run("fee.select({start: 11, end: 99}); fee.insert('price')")
    expect(form.box).to_be_focused()
    assert form.heard("input") == ['len("😀") + price']


def test_returns_and_declared(visit):
    form = visit("""value="price" returns='{"type": "boolean"}'""")
    form.until("fee.analysis?.ok === false")
    form.run("fee.declared = {returns: {type: 'number'}}")
    form.until("fee.validity.valid")
    form.run("fee.declared = null; fee.setAttribute('returns', 'bool')")
    expect(form.messages).to_contain_text("returns: should be a JSON object")


def test_a_request_has_the_headers_the_cookies_and_the_query(visit, host):
    form = visit('endpoint="/formulas/?tenant=gym"')
    with form.page.expect_request("**/check*") as asked:
        form.run("document.cookie = 'login=1'; fee.headers = {'X-CSRF': 'abc'}; fee.value = 'visits'")
    headers = asked.value.all_headers()
    assert (asked.value.url, headers["x-csrf"], headers["cookie"]) == (
        f"{host}/formulas/check?tenant=gym",
        "abc",
        "login=1",
    )


def test_a_transport_replaces_fetch_and_a_late_answer_never_lands(visit):
    form = visit()
    form.run("""() => {
        window.asked = [];
        fee.declared = {dots: true};
        fee.transport = (route, body, signal) =>
            new Promise((resolve, reject) => asked.push({route, body, signal, resolve, reject}));
        fee.value = "old";
    }""")
    form.until("asked.length == 1")
    form.run("void (window.first = fee.check(), fee.value = 'new')")
    form.until("asked.length == 2")
    form.run("asked[1].reject(new Error('no token')); asked[0].resolve({ok: true, diagnostics: []})")
    expect(form.messages).to_contain_text("no token")
    assert form.run("asked.map((each) => [each.route, each.body, each.signal.aborted])") == [
        ["check", {"dots": True, "formula": "old"}, True],
        ["check", {"dots": True, "formula": "new"}, False],
    ]
    assert (form.run("first"), form.run("fee.validity.valid"), form.heard("analysis")) == (None, False, [])


def test_properties_that_were_set_before_the_module_loaded(visit):
    form = visit('value="1"', late="")
    form.run("Object.assign(fee, {value: 'visits', endpoint: '/formulas?tenant=gym', required: true})")
    form.run("Promise.all([import('/formulas/editor.js'), import('/formulas/editor.js?again')]).then(() => {})")
    expect(form.box).to_have_text("visits")
    form.until("fee.analysis?.ok && fee.hasAttribute('required')")


def test_it_can_be_made_moved_and_removed(visit):
    form = visit(around="<form id=one>{}</form><form id=two><button>Save</button></form>")
    with form.checks_held():
        form.write("1 + 2")
        form.run("two.prepend(fee.labels[0], fee)")
        assert form.run("[one.noValidate, two.noValidate]") == [False, True]
        form.save.click()
    form.until("sent.length")
    form.box.press("ControlOrMeta+z")
    assert form.run("fee.value") == ""
    form.run("window.gone = fee; fee.value = '3'; fee.remove()")
    assert form.run("[two.noValidate, two.checkValidity(), gone.value]") == [False, True, "3"]
    form.run("two.append(Object.assign(document.createElement(gone.localName), {name: 'new', value: 'qty'}))")
    form.save.click()
    form.until("sent.length == 2")
    assert form.run("sent") == [{"fee": "1 + 2"}, {"new": "qty"}]


def test_in_a_dialog_escape_closes_one_thing_at_a_time(visit):
    form = visit(around="<dialog id=sheet>{}</dialog>")
    form.run("sheet.showModal(); sheet.style.width = '20em'")
    expect(form.box).to_be_focused()
    form.keys.insert_text("abs(pri")
    form.options.last.hover()  # Playwright fails if it is cut off or covered.
    expect(form.signature).to_be_visible()
    for closed in (form.options.first, form.signature, form.box):
        expect(closed).to_be_visible()
        form.keys.press("Escape")
        expect(closed).to_be_hidden()


@pytest.mark.parametrize(("ink", "paper"), [("black", "white"), ("#555", "#f4f5f9"), ("#ddd", "#16181d")])
def test_the_default_colours_suit_the_page(visit, ink, paper):
    form = visit()
    form.run("(color) => (document.body.style.color = color)", ink)
    form.write('prise + abs(1 if "a" else ')
    expect(form.signature).to_be_visible()
    expect(form.messages).to_contain_text("Error")
    selectors = [
        ".error strong",
        ".hint",
        ".usage",
        *(f".token-{e}" for e in ("function", "keyword", "text", "constant")),
    ]
    assert min(form.run(_CONTRASTS, [selectors, paper])) >= 4.5


def test_css_variables(visit):
    form = visit()
    form.write('prise + abs(1 if "a" else 2)')
    form.keys.press("ArrowLeft")
    uses = {
        "background": (".cm-editor", "background-color"),
        "color": (".cm-line", "color"),
        "accent": (".token-function", "color"),
        "quiet": (".hint", "color"),
        "error": (".cm-lintRange-error", "text-decoration-color"),
        "keyword": (".token-keyword", "color"),
        "constant": (".token-constant", "color"),
        "text": (".token-text", "color"),
        "selection": ("mark", "background-color"),
        "popup": (".cm-tooltip", "background-color"),
    }

    def set_and_see(name, value, selector, style):
        form.run("([name, value]) => document.body.style.setProperty(name, value)", [f"--exprlang-{name}", value])
        expect(form.editor.locator(selector).first).to_have_css(style, value)

    for place, (name, use) in enumerate(uses.items()):
        set_and_see(name, f"rgb(1, 2, {place})", *use)
    form.write("price + qty == None")
    set_and_see("warning", "rgb(4, 5, 6)", ".warning strong", "color")
    set_and_see("border", "rgb(7, 8, 9)", ".cm-editor", "border-top-color")
    set_and_see("font", "serif", ".cm-line", "font-family")
    set_and_see("min-height", "120px", ".cm-content", "min-height")


def test_a_page_of_an_allowed_origin_uses_the_service(visit, host):
    with serving("--allow-origin", host, token=TOKEN) as server:
        form = visit(f'endpoint="{server.url}/v1"', late="", policy=f"default-src 'self' {server.url}")
        declared = {"fields": {"properties": {"weight": {"type": "number"}}}, "returns": {"type": "number"}}
        given = {"headers": {"Authorization": f"Bearer {TOKEN}"}, "declared": declared}
        form.run("(given) => void Object.assign(fee, given)", given)
        form.run("(url) => import(url).then(() => {})", f"{server.url}/editor.js")
        form.write("abs(wei")
        form.expect_options("weight")
        expect(form.signature).to_contain_text("abs(number)")
        form.keys.press("Tab")
        form.keys.insert_text(")")
        form.until("fee.validity.valid")


def test_the_example_gives_each_tenant_its_fields_and_checks_again(page):
    assert len(EXAMPLE.read_text().splitlines()) < 30
    example, form = runpy.run_path(str(EXAMPLE)), Form(page)
    with hosting(example["app"]) as url:
        page.goto(f"{url}/gym/")
        form.write("price * 2")
        form.save.click()
        expect(form.messages).to_contain_text("the fields are visits")
        page.goto(f"{url}/shop/")
        form.write("price * 2")
        form.save.click()
        expect(page.get_by_text("Saved price * 2")).to_be_visible()
        for tenant in ("gym", "nobody"):
            assert httpx.post(f"{url}/{tenant}/", data={"fee": "price"}, trust_env=False).status_code == 422
    assert example["saved"] == {"shop": "price * 2"}
