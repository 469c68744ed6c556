// One field or total: its name, its editor, and what is said about it.
import { request } from "./api.js";
import { button, element, message } from "./dom.js";
import { outcome } from "./explanation.js";
import { LONGEST_NAME } from "./shapes.js";
import { isSheet } from "./values.js";

const PLACEHOLDERS = { field: "price * qty, or =price*qty", total: "sum(price), or =SUM(price)" };

export class Line {
  /** From the server, for the present text. */
  analysis = null;
  /** The name that the other formulas know it by. It lags while its own is empty or taken. */
  carried;
  #name = element("input", { className: "name", maxLength: LONGEST_NAME, autocomplete: "off", spellcheck: false });
  #gives = element("span", { className: "quiet gives" });
  #total = element("output", { className: "total" });
  #problems = element("div", { className: "messages", ariaLive: "polite" });
  #remove;
  #list;

  /** `list` hears of each edit. */
  constructor({ kind, name, formula, carried = name }, list) {
    Object.assign(this, { kind, name, carried, editor: document.createElement("exprlang-editor") });
    this.#list = list;
    this.#name.value = name;
    this.#name.ariaLabel = `Name of the ${kind}`;
    this.#name.oninput = () => list.drafted();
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

  /** What a reload needs: the name as far as it is typed, and the one to carry it from. */
  get draft() {
    return { ...this.written, name: this.#name.value.trim(), carried: this.carried };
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
    return message(problem, place, remedy && button("Add the total", mend));
  }

  /** The check is part of the page's one request, after which `show` has the editor ask again. */
  #ask(route, { formula, offset }, signal) {
    if (route === "check") return this.analysis ?? new Promise(() => {});
    return request(`v1/${route}`, { formula, offset, ...this.#list.declared(this) }, signal);
  }

  #rename() {
    this.name = this.#name.value = this.#name.value.trim();
    this.#label();
    this.#list.renamed(this);
  }

  #label() {
    this.dom.ariaLabel = `${this.kind} ${this.name}`;
    this.editor.setAttribute("aria-label", `Formula of ${this.name}`);
    this.#remove.ariaLabel = `Remove ${this.name}`;
  }
}
