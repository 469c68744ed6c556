// The list of fields and totals.
import { report, request } from "./api.js";
import { byId } from "./dom.js";
import { Line } from "./line.js";

export const MOST_FORMULAS = Number(document.body.dataset.mostFormulas);

export class Formulas {
  lines = [];
  /** The one that is explained, and that a function is put in. */
  chosen = null;
  /** Settles when each new name has reached the formulas that use it. */
  renaming = Promise.resolve();
  #page;
  /** What the last results showed of each name's values, for suggestions. */
  #schemas = new Map();

  /** `page` has `options()`, `columns()`, `onEdit`, `onDraft`, `onRun`, `onChoose` and `onRemove`. */
  constructor(page) {
    this.#page = page;
    for (const kind of ["field", "total"]) {
      byId(`add-${kind}`).onclick = () => {
        this.insert({ kind, name: this.#freeName(kind), formula: "" }).editor.focus();
        this.drafted();
      };
    }
  }

  get written() {
    return this.lines.map((line) => line.written);
  }

  get drafts() {
    return this.lines.map((line) => line.draft);
  }

  /** Those that are computed. An empty one is only waiting for its text. */
  get filled() {
    return this.lines.filter((line) => line.formula.trim());
  }

  /** A field for an example to go in. */
  get field() {
    const found = [this.chosen, ...this.lines].find((line) => line?.kind === "field");
    return found ?? this.insert({ kind: "field", name: this.#freeName("field"), formula: "" });
  }

  replace(formulas) {
    this.lines = [];
    byId("formulas").replaceChildren();
    for (const each of formulas) this.insert(each);
    this.#settle();
    this.choose(this.lines[0] ?? null);
  }

  insert(written, at = this.lines.length) {
    const line = new Line(written, this);
    byId("formulas").insertBefore(line.dom, this.lines[at]?.dom ?? null);
    this.lines.splice(at, 0, line);
    this.#settle();
    if (!this.chosen) this.choose(line);
    return line;
  }

  remove(line) {
    const at = this.lines.indexOf(line);
    this.lines.splice(at, 1);
    line.dom.remove();
    this.#settle();
    this.choose(this.lines[Math.max(0, at - 1)] ?? null);
    this.focus();
    if (!line.formula.trim()) return this.drafted();
    this.#page.onRemove(line.written, at);
    this.edited();
  }

  focus() {
    (this.chosen?.editor ?? byId("add-field")).focus();
  }

  choose(line) {
    if (line === this.chosen) return;
    this.chosen?.editor.point(null);
    this.chosen = line;
    this.#page.onChoose();
  }

  edited(how) {
    this.#page.onEdit(how);
  }

  /** For a change that leaves the results as they are. */
  drafted() {
    this.#page.onDraft();
  }

  run() {
    this.#page.onRun();
  }

  /** Moves an aggregate that saw only one row into a total. */
  mend(line, { total, formula }) {
    line.formula = formula;
    this.insert(total, this.lines.indexOf(line) + 1);
    this.edited();
    line.editor.focus();
  }

  renamed(line) {
    if (line.formula.trim()) this.edited({ isTyping: true });
    else this.drafted();
    this.carryNames([line]);
  }

  /** One at a time, since each starts from the formulas that the one before has left. */
  carryNames(lines = this.lines) {
    for (const line of lines) this.renaming = this.renaming.then(() => this.#carry(line));
  }

  /** Those that used the old name now use the new one, unless either could mean something else. */
  async #carry(line) {
    const { carried: old, name } = line;
    const others = this.filled.filter((each) => each !== line);
    const isClear = (one) => one && ![...others, ...this.#page.columns()].some((each) => each.name === one);
    if (old === name || !isClear(name) || !this.lines.includes(line)) return;
    const formulas = others.map((each) => each.formula);
    try {
      if (others.length && isClear(old)) {
        const reply = await request("v1/playground/rename", { formulas, old, new: name, ...this.#page.options() });
        others.forEach((each, at) => each.formula === formulas[at] && (each.formula = reply.formulas[at]));
      }
    } catch (error) {
      return report(error, null, () => {}); // Their checks point at the old name.
    }
    line.carried = name;
    if (others.some((each, at) => each.formula !== formulas[at])) this.edited();
    else this.drafted();
  }

  learn({ inputs, fields, totals }) {
    this.#schemas = new Map([...inputs, ...fields, ...totals].map(({ name, schema }) => [name, schema]));
  }

  /** What a line may read, as the service takes it. To a total, each column and field is a list. */
  declared(line) {
    const columns = this.#page.columns().filter(({ name }) => name);
    const others = this.lines.filter((each) => each !== line && each.name);
    const properties = [...columns, ...others].map(({ name, kind, schema = {} }) => {
      const items = this.#schemas.get(name) ?? schema;
      return [name, line.kind === "total" && kind !== "total" ? { type: "array", items } : items];
    });
    return { fields: { type: "object", properties: Object.fromEntries(properties) }, ...this.#page.options() };
  }

  #settle() {
    byId("add-field").disabled = byId("add-total").disabled = this.lines.length >= MOST_FORMULAS;
  }

  #freeName(kind) {
    const taken = [...this.lines, ...this.#page.columns()].map((each) => each.name);
    let number = 1;
    while (taken.includes(`${kind}_${number}`)) number++;
    return `${kind}_${number}`;
  }
}
