// What is said of a run as a whole: its tier, its time, its notes and its failures.
import { byId, counted, element, message, say } from "./dom.js";
import { messageOnReading } from "./options.js";

const BRIEF_MILLISECONDS = 400;
const KEYS = /Mac|iP/.test(navigator.platform) ? "⌘ Enter" : "Ctrl Enter";
const TIERS = {
  fast: ["Fast tier", "Runs in the server itself, as you type"],
  sandbox: ["Sandbox tier", "Other Python: runs in a sandbox, when you ask"],
  invalid: ["Not valid yet", ""],
  stopped: ["Stopped", "The formulas are valid, but the run could not finish"],
};

const SANDBOX_OFFER = "Run in sandbox";

let lateness;
let offered;

const needsSandbox = (formulas) => formulas.some(({ analysis }) => analysis?.tier === "sandbox");

/** The button does what it says, even if a formula has changed since. */
export const isSandboxOffered = () => offered === SANDBOX_OFFER;

/** Stop appears only for work that takes a while, so that it does not flicker with each key. */
export function showRunning({ isAsked }) {
  clearTimeout(lateness);
  const show = () => showProgress("running…", { canStop: true });
  if (isAsked) show();
  else lateness = setTimeout(show, BRIEF_MILLISECONDS);
}

/** `offer` is the label of the button that runs the formulas, if that is left to the user. */
function showProgress(text, { offer, canStop = false } = {}) {
  offered = offer;
  clearTimeout(lateness);
  const hadFocus = [byId("run"), byId("stop")].includes(document.activeElement);
  byId("timing").textContent = text;
  byId("run").replaceChildren(offer ?? "", element("kbd", { ariaHidden: "true" }, KEYS));
  [byId("run").hidden, byId("stop").hidden, byId("keys").hidden] = [!offer, !canStop, Boolean(offer) || canStop];
  if (hadFocus) byId(canStop ? "stop" : offer ? "run" : "add-field").focus();
}

export function showUnfinished(text, formulas) {
  showProgress(text, { offer: needsSandbox(formulas) ? SANDBOX_OFFER : "Run again" });
}

function tierOf({ formulas, results, waits }) {
  if (!formulas.length) return null;
  if (results || waits) return needsSandbox(formulas) ? "sandbox" : "fast";
  return formulas.every(({ analysis }) => analysis?.ok) ? "stopped" : "invalid";
}

export function showReply(reply, rows) {
  const { results, milliseconds, waits } = reply;
  const tier = tierOf(reply);
  const [textContent, title] = TIERS[tier] ?? ["", ""];
  Object.assign(byId("tier"), { textContent, title, hidden: !tier, className: `badge ${tier}` });
  const timing = results && tier ? `${counted(rows, "row")} in ${duration(milliseconds)}` : waits ? "not run yet" : "";
  showProgress(timing, { offer: tier === "sandbox" ? SANDBOX_OFFER : null });
}

function duration(milliseconds) {
  if (milliseconds >= 1000) return `${(milliseconds / 1000).toFixed(1)} s`;
  return `${milliseconds.toFixed(milliseconds < 10 ? 1 : 0)} ms`;
}

/** One that is no single formula's. */
export function showProblem(problem) {
  say(byId("problems"), problem ? [messageOnReading(problem)] : []);
}

export function showNotes(notes) {
  say(
    byId("notes"),
    notes.map((note) => messageOnReading({ severity: "info", message: note })),
  );
}

export function showFailures(results) {
  byId("failed").hidden = !results?.failed;
  byId("failed-count").textContent = `${counted(results?.failed ?? 0, "row")} failed`;
  const failure = ({ heading, error }) => message({ message: `${heading}: ${error.message}`, hint: error.hint });
  say(byId("failures"), results?.failures.map(failure) ?? []);
}
