// The rows, and the result of each.
import { byId, element } from "./dom.js";
import { isNumber, shortened, written } from "./values.js";

const LONGEST_CELL = 200;
const TYPE_NAMES = { boolean: "true/false", string: "text", array: "list", object: "record" };
const KEY_STEPS = { ArrowDown: 1, ArrowUp: -1, PageDown: 10, PageUp: -10, End: Infinity, Home: -Infinity };

function typeNames(schema) {
  const choices = (schema.anyOf ?? [schema]).filter(({ type }) => type && type !== "null");
  const names = new Set(choices.map(({ type, format }) => format ?? TYPE_NAMES[type] ?? type));
  if (names.has("number") || names.has("decimal")) names.delete("integer");
  return [...names].join(" or ") || "any";
}

const alignment = (schema) => (/^(integer|number|decimal)$/.test(typeNames(schema)) ? "number" : "");

function content(className, text) {
  const shown = shortened(text, LONGEST_CELL);
  return element("div", { className: `cell ${className}`, title: text.length > 16 ? shown : "" }, shown);
}

function valueCell(value, isSheet) {
  if (value === null) return content("blank", "blank");
  if (typeof value === "string") return value.trim() ? content("", value) : content("blank", written(value));
  return content("", written(value, isSheet));
}

export class Grid {
  #lines = [];
  #chosen = 0;

  constructor(onChoose) {
    const table = byId("table");
    table.onclick = ({ target }) => {
      const at = this.#lines.indexOf(target.closest("tr"));
      if (at < 0) return;
      this.#choose(at);
      onChoose({ reveal: true });
    };
    table.onkeydown = (event) => {
      if (!(event.key in KEY_STEPS)) return;
      event.preventDefault();
      this.#choose(Math.max(0, Math.min(this.#lines.length - 1, this.#chosen + KEY_STEPS[event.key])));
      this.#lines[this.#chosen].querySelector("button").focus();
      onChoose({ reveal: false });
    };
  }

  get chosen() {
    return this.#chosen;
  }

  show({ columns, fields, rows }) {
    const heading = (name) => {
      const type = typeNames(fields.properties[name]);
      const className = alignment(fields.properties[name]);
      return element("th", { scope: "col", className }, content("", name), element("small", {}, type));
    };
    const alignments = columns.map((name) => alignment(fields.properties[name]));
    this.#lines = rows.map((row) => line(row, columns, alignments));
    const head = element(
      "tr",
      {},
      element("th", { scope: "col", className: "index" }, "Row"),
      columns.map(heading),
      element("th", { scope: "col", className: "result" }, "Result"),
    );
    byId("table").replaceChildren(element("thead", {}, head), element("tbody", {}, this.#lines));
    this.#choose(0);
  }

  /** The results on show belong to an earlier text. */
  fade() {
    byId("table").ariaBusy = "true";
  }

  showResults(results, isSheet) {
    byId("table").ariaBusy = "false";
    const values = (results ?? []).map((each) => each.value ?? null).filter((value) => value !== null);
    byId("table").classList.toggle("gives-numbers", values.length > 0 && values.every(isNumber));
    this.#lines.forEach((each, at) => {
      const result = results?.[at];
      if (!result) return each.lastChild.replaceChildren(content("blank", "–"));
      const { error, value } = result;
      const failure = error && (error.code?.startsWith("#") ? error.code : error.message.replace(/`([^`]+)`/g, "“$1”"));
      each.lastChild.replaceChildren(error ? content("failed", failure) : valueCell(value, isSheet));
    });
  }

  /** Only the chosen row is a Tab stop; the arrow keys reach the others. */
  #choose(at) {
    for (const index of [this.#chosen, at]) {
      const each = this.#lines[index];
      if (!each) continue;
      each.classList.toggle("chosen", index === at);
      Object.assign(each.querySelector("button"), { tabIndex: index === at ? 0 : -1, ariaCurrent: `${index === at}` });
    }
    this.#chosen = at;
  }
}

function line({ number, values, strays }, columns, alignments) {
  const cell = (name, at) => {
    const stray = strays.find((each) => each.column === name);
    return element(
      "td",
      { className: alignments[at] },
      stray ? content("failed", stray.text) : valueCell(values.get(name)),
    );
  };
  const button = element("button", { type: "button", tabIndex: -1, ariaLabel: `Explain row ${number}` }, `${number}`);
  const index = element("th", { scope: "row", className: "index" }, button);
  return element("tr", {}, index, columns.map(cell), element("td", { className: "result" }));
}
