"""A host's app on loopback, and its pages as a user finds them in Chromium."""

import contextlib

from playwright.sync_api import expect
from starlette.applications import Starlette
from starlette.responses import HTMLResponse, PlainTextResponse
from starlette.routing import Mount, Route

from escalate import Engine, authoring_app
from exprlang import Environment
from tests.service.servers import eventually

MARKUP = "<img src=x onerror=alert(1)><b>bold</b>"
POLICY = "default-src 'self'; script-src 'self'; style-src 'self'; require-trusted-types-for 'script'"
EDITOR = '<label for="fee">Fee</label><exprlang-editor id="fee" name="fee" {}></exprlang-editor>'
_SCRIPT = '<script type="module" src="/formulas/editor.js"></script>'
_RECORD = """() => {
    window.heard = [];
    for (const type of ["input", "change", "run", "analysis", "unchecked"])
        document.addEventListener(type, ({target, detail}) => heard.push({type, value: target.value, detail}));
    window.sent = [];
    document.addEventListener("submit", (event) => {
        event.preventDefault();
        sent.push(Object.fromEntries(new FormData(event.target, event.submitter)));
    }, true);
}"""


def shout(text):
    return text.upper()


shout.__doc__ = MARKUP
FIELDS = {"price": float, "qty": int, "Unit Price": float, MARKUP: str}
ENVIRONMENTS = {
    "": Engine(Environment(fields=FIELDS, functions={"shout": shout})),
    "sheet": Environment(fields=FIELDS, syntax="sheet"),
    "gym": Environment(fields={"visits": int}),
}


def _page(request):
    query = request.query_params
    text = f'<!doctype html><meta charset="utf-8">{_SCRIPT * ("late" not in query)}{query["body"]}'
    return HTMLResponse(text, headers={"Content-Security-Policy": query.get("policy", POLICY)})


APP = Starlette(
    routes=[
        Route("/page", _page),
        Route("/favicon.ico", lambda _: PlainTextResponse("")),
        Mount("/formulas", authoring_app(lambda request: ENVIRONMENTS[request.query_params.get("tenant", "")])),
    ]
)


class Form:
    """A page with an editor named Fee. What it submits stays on the page, in `sent`."""

    def __init__(self, page):
        self.page, self.keys = page, page.keyboard
        self.editor, self.box = page.locator("#fee"), page.get_by_role("textbox", name="Fee", exact=True)
        self.messages, self.options = self.editor.locator("#messages"), page.get_by_role("option")
        self.signature, self.save = page.get_by_role("tooltip"), page.get_by_role("button", name="Save")

    def record(self):
        self.page.evaluate(_RECORD)

    def run(self, script, argument=None):
        """The script sees the element as `fee`."""
        return self.page.evaluate(script, argument)

    def until(self, condition):
        eventually(lambda: self.run(condition))

    def write(self, formula):
        self.box.press("ControlOrMeta+a")
        self.keys.insert_text(formula)

    def settle(self):
        """Until the check has answered, and any submission that waited for it is repeated."""
        self.run("fee.check().then(() => new Promise((done) => setTimeout(done)))")

    def heard(self, kind, member="value"):
        return [each.get(member) for each in self.run("heard") if each["type"] == kind]

    def expect_options(self, first):
        expect(self.options.first).to_contain_text(first)

    @contextlib.contextmanager
    def checks_held(self):
        """No check is answered until the block ends."""
        self.run("""() => {
            const [fetch, open] = [window.fetch, new Promise((resolve) => (window.letThrough = resolve))];
            window.fetch = async (request, options) => {
                if (request.url.includes("/check")) await open;
                return fetch(request, options);
            };
        }""")
        yield
        self.run("letThrough()")
