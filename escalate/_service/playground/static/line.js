// One field or total: its name, its editor, and what is said about it.
import { request } from "./api.js";
import { button, element, message } from "./dom.js";
import { outcome } from "./explanation.js";
import { isSheet } from "./values.js";

const PLACEHOLDERS = { field: "price * qty, or =price*qty", total: "sum(price), or =SUM(price)" };
const LONGEST_NAME = 200;

export class Line {
  /** From the server, for the present text. */
  analysis = null;
  #name = element("input", { className: "name", maxLength: LONGEST_NAME, autocomplete: "off", spellcheck: false });
  #gives = element("span", { className: "quiet gives" });
  #total = element("output", { className: "total" });
  #problems = element("div", { className: "messages", ariaLive: "polite" });
  #remove;
  #list;

  /** `list` hears of each edit. */
  constructor({ kind, name, formula }, list) {
    Object.assign(this, { kind, name, editor: document.createElement("exprlang-editor") });
    this.#list = list;
    this.#name.value = name;
    this.#name.ariaLabel = `Name of the ${kind}`;
    this.#name.onchange = () => this.#rename();
    this.#name.onkeydown = (event) => {
      if (event.key !== "Enter" || event.isComposing) return;
      event.preventDefault(); // The formula would get a new line.
      this.editor.focus();
    };
    this.#remove = button("Remove", () => list.remove(this), { className: "link end" });
    this.editor.toggleAttribute("quiet", true);
    this.editor.setAttribute("placeholder", PLACEHOLDERS[kind]);
    this.editor.value = formula;
    this.editor.transport = (...question) => this.#ask(...question);
    this.editor.addEventListener("input", () => {
      this.analysis = null;
      list.edited({ isTyping: true });
    });
    this.editor.addEventListener("run", () => list.run());
    const label = element("span", { className: `kind ${kind}` }, kind === "field" ? "Field" : "Total");
    const head = element("div", { className: "head" }, label, this.#name, this.#total, this.#gives, this.#remove);
    this.dom = element("div", { className: "line", role: "group" }, head, this.editor, this.#problems);
    this.dom.addEventListener("focusin", () => list.choose(this));
    this.#label();
  }

  get formula() {
    return this.editor.value;
  }

  set formula(text) {
    if (text !== this.formula) [this.editor.value, this.analysis] = [text, null];
  }

  get written() {
    return { kind: this.kind, name: this.name, formula: this.formula };
  }

  /** `report` is the server's on this formula. `stopped` is the run's error, if it arose here. */
  show({ analysis = null, warnings = [], misnamed }, stopped, total) {
    const diagnostics = analysis?.diagnostics ?? [];
    const isKnown = diagnostics.some((each) => each.severity === "error" && each.code === stopped?.code);
    const problems = [misnamed, !isKnown && stopped, ...diagnostics, ...warnings].filter(Boolean);
    const marks = problems.filter((each) => each.span).map((each) => ({ severity: "error", ...each }));
    this.analysis = { ...analysis, ok: Boolean(analysis?.ok) && !stopped, diagnostics: marks };
    this.editor.check();
    this.#name.ariaInvalid = String(Boolean(misnamed));
    const syntax = isSheet(this.formula) ? "Spreadsheet syntax" : "Python syntax";
    const type =
      analysis?.ok && analysis.type !== "Any" && !total ? [", gives ", element("code", {}, analysis.type)] : [];
    this.#gives.replaceChildren(...(analysis ? [syntax, ...type] : []));
    this.showTotal(total);
    this.#problems.replaceChildren(...problems.map((each) => this.#message(each)));
  }

  showTotal(total) {
    this.#total.replaceChildren(...(total ? ["= ", outcome(total, isSheet(this.formula))] : []));
  }

  #message({ span, remedy, ...problem }) {
    const select = () => this.editor.select(span);
    const place = span && button(`line ${span.line}, column ${span.column}`, select, { className: "link" });
    // Until the next answer, the remedy is of an older text.
    const mend = () => this.analysis && this.#list.mend(this, remedy);
    if (!remedy) return message(problem, place);
    const hint = `for the whole column, add the total \`${remedy.total.formula}\` and use its name here`;
    return message({ ...problem, hint }, place, button("Add the total", mend));
  }

  /** The check is part of the page's one request, after which `show` has the editor ask again. */
  #ask(route, { formula, offset }, signal) {
    if (route === "check") return this.analysis ?? new Promise(() => {});
    return request(`v1/${route}`, { formula, offset, ...this.#list.declared(this) }, signal);
  }

  #rename() {
    const old = this.name;
    this.name = this.#name.value = this.#name.value.trim();
    this.#label();
    this.#list.renamed(this, old);
  }

  #label() {
    this.dom.ariaLabel = `${this.kind} ${this.name}`;
    this.editor.setAttribute("aria-label", `Formula of ${this.name}`);
    this.#remove.ariaLabel = `Remove ${this.name}`;
  }
}
