// The list of functions: those of the syntax in use, or what a search finds in either syntax.
import { report, request } from "./api.js";
import { button, byId, counted, element, message, prose } from "./dom.js";

const SYNTAX_NAMES = { python: "Python", sheet: "spreadsheet" };

export class Help {
  #functions = null;
  #syntax = "python";
  #isEmpty = false;
  #insert;

  /** `insert(text)` puts text in the chosen formula. */
  constructor(insert) {
    this.#insert = insert;
    byId("search").oninput = () => (this.#functions ? this.#show() : this.load());
  }

  async load() {
    try {
      this.#functions = (await request("v1/functions")).functions;
      this.#show();
    } catch (error) {
      report(error, null, (failure) => byId("functions").replaceChildren(message(failure)));
    }
  }

  /** An empty formula can take a function of either syntax. */
  follow({ isSheet, isEmpty }) {
    const syntax = isSheet ? "sheet" : "python";
    if (syntax === this.#syntax && isEmpty === this.#isEmpty) return;
    [this.#syntax, this.#isEmpty] = [syntax, isEmpty];
    if (this.#functions) this.#show();
  }

  #show() {
    const query = byId("search").value.trim().toLowerCase();
    const isOther = (each) => each.syntax !== this.#syntax;
    const found = this.#functions.filter((each) => (query ? matches(each, query) : !isOther(each)));
    if (query) found.sort((one, other) => rank(one, query) - rank(other, query) || isOther(one) - isOther(other));
    const scope = query ? "either" : SYNTAX_NAMES[this.#syntax];
    byId("found").textContent = `${counted(found.length, "function")} in ${scope} syntax`;
    const shown = found.map((each, at) => this.#entry(each, Boolean(query), at));
    const none = element("p", { className: "quiet" }, "No function matches.");
    byId("functions").replaceChildren(...(shown.length ? shown : [none]));
    byId("functions").scrollTop = 0;
  }

  #entry({ name, syntax, usage, description, examples }, isFound, at) {
    const isOwn = syntax === this.#syntax;
    const insert = () => this.#insert(`${isOwn ? "" : "="}${name}(`);
    const other =
      syntax === "sheet" ? "To use it, start the formula with `=`." : "To use it, leave out the formula's `=`.";
    return element(
      "details",
      { open: isFound && at === 0 },
      element(
        "summary",
        {},
        element("code", {}, element("b", {}, name), usage.slice(name.length)),
        element(
          "span",
          { className: "quiet" },
          isFound && element("i", {}, `${SYNTAX_NAMES[syntax]}: `),
          prose(description),
        ),
      ),
      examples.map(([source, result]) => element("pre", {}, source, element("span", {}, ` → ${result}`))),
      isOwn || this.#isEmpty ? button(`Insert ${name}`, insert) : element("p", { className: "quiet" }, prose(other)),
    );
  }
}

function matches({ usage, description, family, keywords }, query) {
  const text = `${usage} ${description} ${family} ${keywords.join(" ")}`.toLowerCase();
  return query.split(/\s+/).every((word) => text.includes(word));
}

/** The lower, the better: the name, then a keyword by its place in the list, then a part of the name, then a phrase. */
function rank({ name, description, keywords }, query) {
  const [lower, words] = [name.toLowerCase(), keywords.map((each) => each.toLowerCase())];
  if (lower === query) return 0;
  if (words.includes(query)) return 1 + words.indexOf(query) / 100;
  const isSaid = [description.toLowerCase(), ...words].some((each) => each.includes(query));
  return 2 + [lower.startsWith(query), lower.includes(query), isSaid, true].indexOf(true);
}
