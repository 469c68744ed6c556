// The badge and the messages under the formula box.
import { byId, counted, element, message } from "./dom.js";

const TIERS = {
  fast: ["Fast tier", "Runs in the server's own process, as you type"],
  sandbox: ["Sandbox tier", "Other Python: runs in a sandbox, when you ask"],
  invalid: ["Not valid yet", ""],
};

export function showTier(tier, type) {
  const [textContent, title] = TIERS[tier] ?? ["", ""];
  Object.assign(byId("tier"), { textContent, title, hidden: !tier, className: `badge ${tier}` });
  byId("type").replaceChildren(...(type && type !== "Any" ? ["gives ", element("code", {}, type)] : []));
  byId("run").hidden = tier !== "sandbox";
  byId("keys").hidden = tier === "sandbox";
}

export function showProgress(text) {
  byId("timing").textContent = text;
}

export function showTiming(results, milliseconds) {
  const failed = results.filter((each) => each.error).length;
  const time =
    milliseconds < 1000
      ? `${milliseconds.toFixed(milliseconds < 10 ? 1 : 0)} ms`
      : `${(milliseconds / 1000).toFixed(1)} s`;
  const parts = [counted(results.length, "row"), milliseconds ? ` in ${time}` : "", failed ? `, ${failed} failed` : ""];
  showProgress(parts.join(""));
}

export function showProblems(problems, editor) {
  const place = (span) =>
    element(
      "button",
      { type: "button", className: "link", onclick: () => editor.select(span) },
      `line ${span.line}, column ${span.column}`,
    );
  byId("problems").replaceChildren(...problems.map((each) => message(each, each.span && place(each.span))));
}
