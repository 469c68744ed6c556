// The searchable list of functions, for the syntax in use.
import { report, request } from "./api.js";
import { byId, element, message, prose } from "./dom.js";

export class Help {
  #functions = null;
  #syntax = "Python";
  #editor;

  constructor(editor) {
    this.#editor = editor;
    byId("search").oninput = () => (this.#functions ? this.#show() : this.load());
  }

  async load() {
    try {
      this.#functions = (await request("v1/playground/functions")).functions;
      this.#show();
    } catch (error) {
      report(error, null, (failure) => byId("functions").replaceChildren(message(failure)));
    }
  }

  follow(isSheet) {
    const before = this.#syntax;
    this.#syntax = isSheet ? "spreadsheet" : "Python";
    if (this.#functions && this.#syntax !== before) this.#show();
  }

  #show() {
    const query = byId("search").value.trim().toLowerCase();
    const matching = this.#functions.filter((each) => matches(each, query));
    const found = matching.filter((each) => each.syntax === this.#syntax);
    if (query) found.sort((one, other) => rank(one, query) - rank(other, query));
    byId("found").textContent = `${found.length} in ${this.#syntax} syntax`;
    const other = this.#syntax === "Python" ? "start the formula with `=`" : "leave out the formula's `=`";
    const none = matching.length ? `None here, but ${matching.length} if you ${other}.` : "No function matches.";
    const shown = found.map((each, at) => this.#entry(each, at));
    byId("functions").replaceChildren(...(shown.length ? shown : [element("p", { className: "quiet" }, prose(none))]));
    byId("functions").scrollTop = 0;
  }

  #entry({ name, usage, description, examples }, at) {
    const insert = () => this.#editor.insert(`${name}(`);
    return element(
      "details",
      { open: at === 0 && byId("search").value.trim() !== "" },
      element(
        "summary",
        {},
        element("code", {}, element("b", {}, name), usage.slice(name.length)),
        element("span", { className: "quiet" }, prose(description)),
      ),
      examples.map(([source, result]) => element("pre", {}, source, element("span", {}, ` → ${result}`))),
      element("button", { type: "button", onclick: insert }, `Insert ${name}`),
    );
  }
}

function matches({ usage, description, family }, query) {
  const text = `${usage} ${description} ${family}`.toLowerCase();
  return query.split(/\s+/).every((word) => text.includes(word));
}

function rank({ name }, query) {
  const lower = name.toLowerCase();
  return [lower === query, lower.startsWith(query), lower.includes(query), true].indexOf(true);
}
