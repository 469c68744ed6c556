// The steps that led to one row's result.
import { latest, report, request } from "./api.js";
import { byId, element, message, prose } from "./dom.js";
import { isSheet, parse, shortened, written } from "./values.js";

const LONGEST_STEP = 300;
const LONGEST_VALUE = 20_000;

const nextAttempt = latest();

/** `row` is one of the grid's, and `results` are the run's, if there are any. */
export async function explain(line, row, results, options) {
  const signal = nextAttempt();
  const computed = results?.rows.find((each) => each.number === row?.number);
  const at = results?.fields.findIndex(({ name }) => name === line?.name) ?? -1;
  const remark = (text, result) => {
    const shown = result && (result.error ? message(result.error) : outcome(result, false, LONGEST_VALUE));
    show(line, row, shown, text && element("p", { className: "quiet" }, text));
  };
  line?.editor.point(null);
  if (line?.kind === "total") {
    const total = results?.totals.find(({ name }) => name === line.name);
    return remark("A total is one value for the whole table. In its formula, each column is a list.", total?.value);
  }
  if (!row) return remark("There is no row to explain.");
  if (line?.analysis?.tier === "sandbox") {
    return remark("A sandbox formula runs as a whole, so it has no steps to show.", computed?.fields[at]);
  }
  if (!computed || at < 0) return remark("Once the formulas have run, each step and its value appear here.");
  const given = givenTo(line, computed, results);
  if (given.some(([name, value]) => value.start !== undefined && line.formula.includes(name))) {
    return remark("It reads a value that is too large for the page, so it has no steps to show.", computed.fields[at]);
  }
  try {
    const values = given.filter(([, value]) => value.start === undefined).map(asked);
    const body = { formula: line.formula, row: values, ...options };
    showSteps(line, row, (await request("v1/playground/explain", body, signal)).explanation);
  } catch (error) {
    report(error, signal, (failure) => remark("", { error: failure }));
  }
}

/** A field's own name means the column that it replaces. To the others, it means the field. */
function givenTo(line, computed, { inputs, fields, totals }) {
  const pairs = [
    ...inputs.map(({ name }, at) => [name, computed.inputs[at]]),
    ...fields.map(({ name }, at) => [name, computed.fields[at]]).filter(([name]) => name !== line.name),
    ...totals.map(({ name, value }) => [name, value]),
  ];
  return [...new Map(pairs)];
}

function asked([name, value]) {
  if (!value.error) return { name, value };
  const { code, message, hint, origin } = value.error;
  return { name, value: { code, message: origin ? `${origin}: ${message}` : message, hint } };
}

const speaksForItself = (node) => /^["\d]/.test(node.text) && "value" in node && written(node.value) === node.text;

function showSteps(line, row, root) {
  const step = (node) => {
    const shown = element(
      "div",
      {
        className: node.skipped ? "step skipped" : "step",
        onmouseenter: () => line.editor.point(node.span),
        onmouseleave: () => line.editor.point(null),
      },
      element(
        "span",
        { className: "part" },
        element("code", {}, shortened(node.text, LONGEST_STEP)),
        node.note && element("span", { className: "quiet" }, " ", prose(node.note)),
      ),
      " ",
      outcome(node, isSheet(line.formula), node === root ? LONGEST_VALUE : LONGEST_STEP),
    );
    const below = node.children.filter((child) => !speaksForItself(child)).map(step);
    if (node.omitted) below.push(element("li", { className: "step skipped" }, `and ${node.omitted} more`));
    return element("li", {}, shown, below.length > 0 && element("ul", {}, below));
  };
  show(line, row, root.error && message(root.error), element("ul", { className: "tree" }, step(root)));
}

/** Of a step, or of a result as a run gives it. */
export function outcome(given, isSheet, most = LONGEST_STEP) {
  const node = typeof given === "string" ? { value: parse(given) } : given;
  if (node.skipped) return element("span", { className: "outcome" }, "skipped");
  if (node.error) return element("span", { className: "outcome failed" }, isSheet ? node.error.code : "failed");
  const text = (isExact) => shortened(written(node.value, { isSheet, isExact }), most);
  if ("value" in node) return element("samp", { className: "outcome", title: text(true) }, text(false));
  const start = node.shown ?? node.start;
  return start && element("samp", { className: "outcome" }, start);
}

function show(line, row, ...parts) {
  const open = byId("explanation").querySelector("details")?.open ?? false;
  const isOfRow = row && line?.kind !== "total";
  byId("steps-row").textContent = [line?.name, isOfRow && `row ${row.number}`].filter(Boolean).join(", ");
  const cells = (isOfRow ? row.cells : []).flatMap((text, at) => [
    element("dt", {}, row.columns[at].name),
    element("dd", {}, text),
  ]);
  const whole = element("details", { open }, element("summary", {}, "This row in full"), element("dl", {}, cells));
  byId("explanation").replaceChildren(element("div", { className: "steps" }, parts, cells.length > 0 && whole));
}
