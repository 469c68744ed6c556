"""The playground in the system's Chromium, as a user would find things on it."""

import contextlib
import shutil

from playwright.sync_api import expect, sync_playwright

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
SAMPLE_RESULTS = ["70.2", "240", "95.63", "0", "72.68", "226.95"]
NO_RESULTS = ["–"] * 6
_OFFLINE = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
_WAIT = 20_000
_DROP = """([name, bytes]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
    for (const type of ["dragover", "drop"])
        document.querySelector("exprlang-editor").shadowRoot.querySelector(".cm-content").dispatchEvent(
            new DragEvent(type, {dataTransfer, bubbles: true, cancelable: true, composed: true}));
}"""
_ALL_RESULTS = """async scroller => {
    const found = [];
    for (let top = 0; top < scroller.scrollHeight; top += 800) {
        scroller.scrollTop = top;
        await new Promise(requestAnimationFrame);
        for (const cell of scroller.querySelectorAll("td.result"))
            found[cell.parentNode.ariaRowIndex - 2] = cell.querySelector(".failed") ? "" : cell.textContent;
    }
    return found;
}"""


@contextlib.contextmanager
def chromium():
    expect.set_options(timeout=_WAIT)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=_OFFLINE)
        with contextlib.closing(browser):
            yield browser


class Playground:
    def __init__(self, page, url):
        self.page, self.url = page, url
        self.complaints, self.requests = [], []
        page.set_default_timeout(_WAIT)
        # Chromium reports each violation of the Content-Security-Policy on the console.
        page.on("console", lambda line: line.type in ("error", "warning") and self._hear(line))
        page.on("pageerror", lambda error: self.complaints.append(str(error)))
        page.on("request", lambda request: self.requests.append(request.url))
        self.box = self.box_of("result")
        self.results = page.locator("td.result")
        self.tier, self.notes, self.notice, self.refusal = map(page.locator, ("#tier", "#notes", "#notice", "#refusal"))
        self.formulas = page.get_by_role("region", name="Formulas")
        self.problems = self.formulas.locator(".messages > .message")
        self.suggestions = self.formulas.get_by_role("option")
        self.explanation = page.get_by_role("region", name="Explanation")
        self.caption = page.locator("#table-name")
        page.goto(url)

    def _hear(self, line):
        self.complaints.append(f"{line.text} at {line.location['url']}")

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def box_of(self, name):
        return self.page.get_by_role("textbox", name=f"Formula of {name}", exact=True)

    def written(self):
        """Each name, with its formula."""
        script = "all => all.map(each => [each.querySelector('input').value, each.children[1].value])"
        return dict(self.page.locator(".line").evaluate_all(script))

    def all_results(self):
        """Of one field, by scrolling through the table. A failure is empty, as in a CSV file."""
        return self.page.locator("#scroller").evaluate(_ALL_RESULTS)

    def write(self, formula, name="result"):
        self.box_of(name).press("ControlOrMeta+a")
        self.page.keyboard.insert_text(formula)

    def add(self, kind, name, formula):
        self.button(f"Add {kind}").click()
        self.rename(self.page.locator(".line").last, name)
        self.write(formula, name)

    def rename(self, line, name):
        line.locator("input").fill(name)
        line.locator("input").press("Enter")

    def line(self, kind, name):
        return self.page.get_by_role("group", name=f"{kind} {name}", exact=True)

    def set_option(self, label, value):
        self.page.locator("#reading").evaluate("each => each.open = true")
        control = self.page.get_by_label(label)
        if value is True:
            control.check()
        elif control.evaluate("each => each.tagName") == "SELECT":
            control.select_option(value)
        else:
            control.fill(value)
            control.blur()

    def press_paste(self, text):
        """Ctrl-V outside any input."""
        self.page.evaluate("text => navigator.clipboard.writeText(text)", text)
        self.page.get_by_role("heading", name="Rows").click()
        self.page.keyboard.press("ControlOrMeta+v")

    def download(self, label, folder):
        with self.page.expect_download() as coming:
            self.button(label).click()
        coming.value.save_as(path := folder / coming.value.suggested_filename)
        return path

    def expect_refusals(self, *statuses):
        """The console has a line for each answer that is not a success."""
        self.complaints = [each for each in self.complaints if not any(f"status of {n}" in each for n in statuses)]

    def paste(self, text):
        self.button("Paste table").click()
        self.page.get_by_role("dialog").get_by_role("textbox").fill(text)
        self.button("Load table").click()

    def drop(self, name, content):
        self.page.evaluate(_DROP, [name, list(content)])

    def style(self, selector, name):
        return self.page.locator(selector).first.evaluate("(each, name) => getComputedStyle(each)[name]", name)
