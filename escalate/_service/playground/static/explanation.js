// The steps that led to one row's result.
import { byId, element, message, prose } from "./dom.js";
import { shortened, written } from "./values.js";

const LONGEST_STEP = 300;
const LONGEST_VALUE = 20_000;

const speaksForItself = (node) => /^["\d]/.test(node.text) && "value" in node && written(node.value) === node.text;

export function showSteps(row, root, isSheet, editor) {
  const step = (node) => {
    const shown = element(
      "div",
      {
        className: node.skipped ? "step skipped" : "step",
        onmouseenter: () => editor.point(node.span),
        onmouseleave: () => editor.point(null),
      },
      element(
        "span",
        { className: "part" },
        element("code", {}, shortened(node.text, LONGEST_STEP)),
        node.note && element("span", { className: "quiet" }, " ", prose(node.note)),
      ),
      " ",
      outcome(node, isSheet, node === root ? LONGEST_VALUE : LONGEST_STEP),
    );
    const below = node.children.filter((child) => !speaksForItself(child)).map(step);
    if (node.omitted) below.push(element("li", { className: "step skipped" }, `and ${node.omitted} more`));
    return element("li", {}, shown, below.length > 0 && element("ul", {}, below));
  };
  show(row, root.error && message(root.error), element("ul", { className: "tree" }, step(root)));
}

/** For a formula that has no steps to show. */
export function showRemark(row, remark, result) {
  const shown = result && (result.error ? message(result.error) : outcome(result, false, LONGEST_VALUE));
  show(row, shown, remark && element("p", { className: "quiet" }, remark));
}

function outcome(node, isSheet, most) {
  if (node.skipped) return element("span", { className: "outcome" }, "skipped");
  if (node.error) return element("span", { className: "outcome failed" }, isSheet ? node.error.code : "failed");
  const text = "value" in node ? shortened(written(node.value, isSheet), most) : node.shown;
  return text && element("samp", { className: "outcome" }, text);
}

function show(row, ...parts) {
  const open = byId("explanation").querySelector("details")?.open ?? false;
  byId("steps-row").textContent = row?.number ? `row ${row.number}` : "";
  const cells = [...(row?.values ?? [])].flatMap(([name, value]) => [
    element("dt", {}, name),
    element("dd", {}, shortened(written(value), LONGEST_VALUE)),
  ]);
  const whole = element("details", { open }, element("summary", {}, "This row in full"), element("dl", {}, cells));
  byId("explanation").replaceChildren(element("div", { className: "steps" }, parts, cells.length > 0 && whole));
}
