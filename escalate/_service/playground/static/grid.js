// The rows as the table has them, and beside them each field's result.
import { button, byId, counted, element } from "./dom.js";
import { Drawing } from "./drawing.js";
import { isSheet, parse, shortened, written } from "./values.js";

const LONGEST_CELL = 200;
const MOST_PINNED = 4; // As many as grid.css has rules for.
const TYPE_NAMES = { boolean: "true/false", string: "text", array: "list", object: "record" };
const KEY_STEPS = { ArrowDown: 1, ArrowUp: -1, PageDown: 10, PageUp: -10, End: Infinity, Home: -Infinity };

function typeNames(schema) {
  const choices = (schema.anyOf ?? [schema]).filter(({ type }) => type && type !== "null");
  const names = new Set(choices.map(({ type, format }) => format ?? TYPE_NAMES[type] ?? type));
  if (names.has("number") || names.has("decimal")) names.delete("integer");
  return [...names].join(" or ") || "any";
}

const alignment = (schema) => (schema && /^(integer|number|decimal)$/.test(typeNames(schema)) ? "number" : "");

function content(className, text, whole = text) {
  const title = text.length > 16 || whole !== text ? shortened(whole, LONGEST_CELL) : "";
  const oneLine = shortened(text, LONGEST_CELL).replace(/\r\n?|\n/g, " "); // All rows are of one height.
  return element("div", { className: `cell ${className}`, title }, oneLine);
}

function resultCell(result, isSheet) {
  if (result === undefined) return content("blank", "–");
  const { error, start } = result;
  if (error) return content("failed", error.code[0] === "#" ? error.code : error.message.replace(/`([^`]+)`/g, "“$1”"));
  if (start !== undefined) return content("", start);
  const value = parse(result);
  if (value === null) return content("blank", "blank");
  if (typeof value === "string") return value.trim() ? content("", value) : content("blank", written(value));
  return content("", written(value, { isSheet }), written(value, { isSheet, isExact: true }));
}

function heading(name, schema, className) {
  const type = element("small", {}, schema ? typeNames(schema) : "\xa0");
  return element("th", { scope: "col", className: `${className} ${alignment(schema)}` }, content("", name), type);
}

export class Grid {
  #table = { columns: [], rows: [], count: 0 };
  /** The table's first rows, then the later ones that failed. One that has been drawn has its `dom`. */
  #rows = [];
  #fields = [];
  /** How each field's results are shown. It is a new list for each run. */
  #looks = [];
  #field = null;
  #chosen = null;
  #lastJump = null;
  #onChoose;
  #drawing = new Drawing(
    (row) => this.#domOf(row),
    () => this.#settle(),
  );

  /** `onChoose` gets the `field` whose result was chosen, if any, and whether to `reveal` the explanation. */
  constructor(onChoose) {
    this.#onChoose = onChoose;
    byId("table").onclick = ({ target }) => {
      const row = this.#rows.find(({ dom }) => dom?.contains(target));
      if (!row) return;
      this.#choose(row);
      onChoose({ field: this.#fields[target.closest("td")?.cellIndex - row.cells.length - 1], reveal: true });
    };
    byId("scroller").onkeydown = (event) => {
      if (!(event.key in KEY_STEPS) || !this.#chosen) return;
      event.preventDefault();
      const at = this.#rows.indexOf(this.#chosen) + KEY_STEPS[event.key];
      this.#choose(this.#rows[Math.max(0, Math.min(this.#rows.length - 1, at))]);
      this.#drawing.reveal(this.#chosen);
      this.#chosen.dom.querySelector("button").focus();
      onChoose({});
    };
    byId("next-failed").onclick = () => this.#chooseNextFailed();
    new ResizeObserver(() => this.#settle()).observe(byId("scroller"));
  }

  get chosen() {
    return this.#chosen;
  }

  show(table) {
    this.#table = table;
    this.#rows = table.rows.map((row) => ({ ...row, columns: table.columns }));
    this.#chosen = this.#lastJump = null;
    byId("scroller").scrollTo(0, 0);
    this.showResults(this.#fields, null);
  }

  /** The results on show belong to an earlier text. */
  fade() {
    byId("table").ariaBusy = "true";
  }

  /** `fields` are the page's lines, in the order of the `results`, which may be null. */
  showResults(fields, results) {
    const { columns, rows, count } = this.#table;
    const read = new Map(results?.inputs.map(({ name, schema }) => [name, schema]));
    const schemas = fields.map((_, at) => results?.fields[at].schema);
    const head = element(
      "tr",
      {},
      element("th", { scope: "col", className: "index" }, "Row"),
      columns.map(({ name, schema }) => heading(name, read.get(name) ?? schema, "")),
      fields.map(({ name }, at) => heading(name, schemas[at], "result")),
    );
    byId("table").tHead.replaceChildren(head);
    byId("table").ariaBusy = "false";
    this.#fields = fields;
    this.#looks = fields.map(({ formula }, at) => [`result ${alignment(schemas[at])}`, isSheet(formula)]);
    const later = (results?.rows.slice(rows.length) ?? []).map(({ number, cells }) => ({ number, cells, columns }));
    this.#rows = [...this.#rows.slice(0, rows.length), ...later];
    this.#rows.forEach((row, at) => {
      const { fields: values = [], failed = false } = results?.rows[at] ?? {};
      Object.assign(row, { values, failed });
    });
    this.#chosen = this.#rows.find(({ number }) => number === this.#chosen?.number) ?? this.#rows[0] ?? null;
    this.#drawing.show(this.#rows);
    const shown = `The first ${counted(rows.length, "row")}${later.length ? `, and ${later.length} later that failed,` : ""}`;
    const textContent = `${shown} are on show. Totals, failures and downloads cover all ${count.toLocaleString("en")}.`;
    Object.assign(byId("extent"), { hidden: rows.length === count, textContent });
  }

  /** Keeps the results in sight beside a wide table: all if they fit, or else those of this field. */
  pin(field) {
    this.#field = field;
    const table = byId("table");
    const widths = [...table.querySelectorAll("th.result")].map((each) => each.getBoundingClientRect().width).reverse();
    const sum = (count) => widths.slice(0, count).reduce((total, width) => total + width, 0);
    const fits = widths.length <= MOST_PINNED && sum(Infinity) < 0.6 * byId("scroller").clientWidth;
    for (let at = 1; at < MOST_PINNED; at++) table.style.setProperty(`--right-${at}`, `${fits ? sum(at) : 0}px`);
    const place = this.#table.columns.length + 1 + Math.max(0, this.#fields.indexOf(field));
    for (const cell of table.querySelectorAll(".result"))
      cell.classList.toggle("pinned", fits || cell.cellIndex === place);
  }

  #settle() {
    this.pin(this.#field);
    this.#choose(this.#chosen);
  }

  #domOf(row) {
    row.dom ??= line(row);
    if (row.looks === this.#looks) return row.dom;
    row.looks = this.#looks;
    row.dom.classList.toggle("has-failed", row.failed);
    row.dom.classList.toggle("after-gap", row === this.#rows[this.#table.rows.length]);
    while (row.dom.cells.length > row.cells.length + 1) row.dom.lastChild.remove();
    const cell = ([className, isSheet], at) => element("td", { className }, resultCell(row.values[at], isSheet));
    row.dom.append(...row.looks.map(cell));
    return row.dom;
  }

  #chooseNextFailed() {
    const failed = this.#rows.filter((row) => row.failed);
    const after = this.#chosen.number - (this.#chosen.number === this.#lastJump ? 0 : 1);
    const row = failed.find(({ number }) => number > after) ?? failed[0];
    this.#lastJump = row.number;
    this.#choose(row);
    this.#drawing.reveal(row, { isCentred: true });
    row.dom.firstChild.scrollIntoView({ block: "nearest" });
    const failing = this.#fields.filter((_, at) => row.values[at].error);
    this.#onChoose({ field: failing.includes(this.#field) ? this.#field : failing[0] });
  }

  /** Only the chosen row is a Tab stop, or the table while that row is far away. The arrow keys reach the others. */
  #choose(chosen) {
    this.#chosen = chosen;
    byId("scroller").tabIndex = chosen?.dom?.isConnected ? -1 : 0;
    for (const { dom } of this.#rows.filter((row) => row.dom?.isConnected)) {
      const isChosen = dom === chosen?.dom;
      dom.classList.toggle("chosen", isChosen);
      Object.assign(dom.querySelector("button"), { tabIndex: isChosen ? 0 : -1, ariaCurrent: `${isChosen}` });
    }
  }
}

function line({ number, cells, columns }) {
  const cell = (text, at) =>
    element("td", { className: alignment(columns[at].schema) }, text ? content("", text) : content("blank", "blank"));
  const chooser = button(`${number}`, null, { ariaLabel: `Explain row ${number}` });
  return element("tr", {}, element("th", { scope: "row", className: "index" }, chooser), cells.map(cell));
}
