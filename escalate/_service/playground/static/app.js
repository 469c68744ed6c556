// Ties the parts together: each edit is kept, then checked and run in one request, then explained.
import { latest, report, request } from "./api.js";
import { button, byId, copies } from "./dom.js";
import { offerDownloads } from "./downloads.js";
import { EXAMPLES } from "./examples.js";
import { explain } from "./explanation.js";
import { Formulas, MOST_FORMULAS } from "./formulas.js";
import { Grid } from "./grid.js";
import { Help } from "./help.js";
import { linkTo, takeLink } from "./link.js";
import { Loader } from "./loading.js";
import { notesOnPaste } from "./pasting.js";
import { isTable, isWork } from "./shapes.js";
import {
  isSandboxOffered,
  showFailures,
  showNotes,
  showProblem,
  showReply,
  showRunning,
  showUnfinished,
} from "./status.js";
import { forgetAll, recall } from "./storage.js";
import { Undo } from "./undo.js";
import { isSheet } from "./values.js";

const PAUSE_MILLISECONDS = 80;
const FIRST_WORK = {
  formulas: [{ kind: "field", name: "result", formula: Object.values(EXAMPLES)[0] }],
  decimal: document.body.dataset.decimal === "1",
  dots: document.body.dataset.dots === "1",
};

const nextRun = latest();
let results = null; // Of the present formulas and table, or null.
let pause;

const options = () => ({ decimal: byId("decimal").checked, dots: byId("dots").checked });
const work = () => ({ formulas: formulas.written, ...options() });
const present = () => ({ work: work(), table: loader.own });
const asked = () => ({
  table: loader.table.upload,
  formulas: formulas.filled.map((line) => line.written),
  ...options(),
});
const same = (one, other) => JSON.stringify(one) === JSON.stringify(other);

const formulas = new Formulas({
  options,
  columns: () => loader.description?.columns ?? [],
  onEdit: edited,
  onDraft: keepWork,
  onRun: () => run({ sandbox: true }),
  onChoose: followChosen,
  onRemove: (written, at) =>
    undo.add(`The ${written.kind} \`${written.name}\` is removed.`, { removed: { written, at } }),
});
const help = new Help((text) => {
  (formulas.chosen ?? formulas.field).editor.insert(text);
  formulas.chosen.analysis = null;
  edited();
});
const grid = new Grid(async ({ field, reveal }) => {
  if (field) formulas.choose(field);
  await explainChosen();
  if (reveal) byId("steps").scrollIntoView({ block: "nearest" });
});
const loader = new Loader({
  onAside: (table) =>
    undo.add(`${loader.table.upload.name} has replaced ${table.upload.name}.`, { table }, { table: loader.own }),
  onLoad: showTable,
});
const undo = new Undo({ present, restore, focus: () => formulas.focus() });

function showTable() {
  if (!undo.keepAhead("table", loader.own) && loader.own) {
    undo.tell({ severity: "warning", message: "the browser will not keep this table, so a reload loses it" });
  }
  byId("examples").hidden = loader.table.origin !== "sample";
  grid.show(loader.description);
  formulas.carryNames(); // A reload may have cut a rename short, and only now are the columns known.
  run();
}

function restore({ table, removed, work }) {
  if (removed) formulas.insert(removed.written, removed.at).editor.focus();
  if (work) setWork(work);
  edited();
  if (table !== undefined) loader.restore(table);
}

function keepWork() {
  undo.keepAhead("work", { formulas: formulas.drafts, ...options() });
}

function setWork({ formulas: written, decimal, dots }) {
  interrupt();
  [byId("decimal").checked, byId("dots").checked] = [decimal, dots];
  formulas.replace(written);
}

function edited({ isTyping = false } = {}) {
  keepWork();
  interrupt();
  pause = setTimeout(run, isTyping ? PAUSE_MILLISECONDS : 0);
}

/** Drops what is known or under way. Hanging up ends the server's work, and a running guest. */
function interrupt() {
  clearTimeout(pause);
  results = null;
  grid.fade();
  return nextRun();
}

async function run({ sandbox = false } = {}) {
  interrupt();
  await formulas.renaming;
  const signal = interrupt(); // Also the run that a rename asks for.
  if (!loader.table) return;
  const lines = formulas.filled;
  showRunning({ isAsked: sandbox });
  try {
    const reply = await request("v1/playground/run", { ...asked(), sandbox }, signal);
    results = reply.results ?? null;
    if (results) formulas.learn(results);
    showReply(reply, loader.description.count);
    const notes = results || reply.notes.length ? reply.notes : loader.description.notes;
    showNotes([...notes, ...notesOnPaste(loader.table, loader.description)]);
    showLines(lines, reply);
    showResults();
  } catch (error) {
    report(error, signal, (failure) => giveUp("", failure));
  }
}

function showLines(lines, { formulas: reports, stopped }) {
  const at = reports.findIndex(({ label }) => stopped?.place?.startsWith(label));
  const isElsewhere = stopped?.place && stopped.place !== reports[at]?.label;
  const problem = isElsewhere
    ? { ...stopped, message: `in ${stopped.place}: ${stopped.message}`, span: null }
    : stopped;
  showProblem(at < 0 && problem);
  for (const line of formulas.lines) {
    const total = line.kind === "total" && results?.totals.find(({ name }) => name === line.name)?.value;
    line.show(reports[lines.indexOf(line)] ?? {}, line === lines[at] && problem, total);
  }
}

function showResults() {
  grid.showResults(
    formulas.filled.filter(({ kind }) => kind === "field"),
    results,
  );
  showFailures(results);
  followChosen();
}

function giveUp(text, problem) {
  showUnfinished(text, formulas.filled);
  showProblem(problem);
  for (const line of formulas.lines) line.showTotal(null);
  showResults();
}

function followChosen() {
  const formula = formulas.chosen?.formula ?? "";
  help.follow({ isSheet: isSheet(formula), isEmpty: !formula.trim() });
  grid.pin(formulas.chosen);
  explainChosen();
}

const explainChosen = () => explain(formulas.chosen, grid.chosen, results, options());

function openLink() {
  try {
    const [linked, own] = [takeLink(MOST_FORMULAS), work()];
    if (!linked || same(linked, own)) return;
    setWork(linked);
    if (!same(own, FIRST_WORK)) undo.add("The link's formulas have replaced yours.", { work: own }, { work: work() });
    edited();
  } catch (error) {
    report(error, null, (failure) => undo.tell(failure));
  }
}

function forget() {
  const before = present();
  byId("pasted").value = "";
  setWork(FIRST_WORK);
  undo.clear();
  const text = "Your work is forgotten. Until you leave the page, that can be undone.";
  undo.add(text, before, { work: work(), table: null }, { isPrivate: true });
  forgetAll();
  loader.restore(null);
}

function showExample(formula) {
  const [line, before] = [formulas.field, work()];
  const isOwn = line.formula.trim() && !Object.values(EXAMPLES).includes(line.formula);
  line.formula = formula;
  if (isOwn) undo.add(`The example has replaced the formula of \`${line.name}\`.`, { work: before }, { work: work() });
  edited();
  formulas.choose(line);
}

for (const [name, formula] of Object.entries(EXAMPLES)) {
  byId("examples").append(button(name, () => showExample(formula), { title: formula }));
}
byId("run").onclick = () => run({ sandbox: isSandboxOffered() });
byId("stop").onclick = () => {
  interrupt();
  giveUp("stopped", null);
};
byId("decimal").onchange = byId("dots").onchange = () => edited();
byId("forget").onclick = forget;
// The click may be what commits a new name.
byId("download").onclick = async () => {
  await formulas.renaming;
  if (loader.table) offerDownloads(asked(), loader.table.origin);
};
byId("share").onclick = async () => {
  await formulas.renaming;
  byId("link").textContent = linkTo(work());
  byId("share-dialog").showModal();
};
copies(byId("copy-link"), byId("link"));
window.addEventListener("hashchange", openLink);

setWork(recall("work", isWork) ?? FIRST_WORK);
openLink();
loader.restore(recall("table", isTable));
help.load();
