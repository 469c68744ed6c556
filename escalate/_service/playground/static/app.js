// Ties the parts together: each edit is checked, then evaluated, then explained.
import { latest, report, request } from "./api.js";
import { byId, element } from "./dom.js";
import { Editor } from "./editor.js";
import { EXAMPLES } from "./examples.js";
import { showRemark, showSteps } from "./explanation.js";
import { Grid } from "./grid.js";
import { Help } from "./help.js";
import { isSheet } from "./highlighting.js";
import { Loader } from "./loading.js";
import { showProblems, showProgress, showTier, showTiming } from "./status.js";

const PAUSE_MILLISECONDS = 150;

const [nextRefresh, nextExplanation] = [latest(), latest()];
let table = { rows: [] };
let analysis = null; // This and the results are of the present text, or null.
let results = null;
let pause;

const editor = new Editor({
  source: Object.values(EXAMPLES)[0],
  declared: () => ({ fields: table.fields }),
  onChange() {
    forget();
    pause = setTimeout(refresh, PAUSE_MILLISECONDS);
  },
  onRun: () => refresh({ maySandbox: true }),
});
const help = new Help(editor);
const grid = new Grid(({ reveal }) =>
  explain().then(() => reveal && byId("steps").scrollIntoView({ block: "nearest" })),
);
const loader = new Loader((loaded) => {
  table = loaded;
  byId("examples").hidden = !table.isSample;
  grid.show(table);
  refresh();
});

const asked = () => ({ formula: editor.source, fields: table.fields, decimal: byId("decimal").checked });

/** Drops what is known or under way for the text as it was. Hanging up also ends a running guest. */
function forget() {
  clearTimeout(pause);
  analysis = results = null;
  grid.fade();
  nextExplanation();
  return nextRefresh();
}

async function refresh({ maySandbox = false } = {}) {
  const signal = forget();
  byId("syntax").textContent = isSheet(editor.source) ? "Spreadsheet syntax" : "Python syntax";
  help.follow(isSheet(editor.source));
  try {
    analysis = editor.source.trim() ? await request("v1/check", { body: asked(), signal }) : null;
    showAnalysis();
    if (analysis?.ok && (analysis.tier === "fast" || maySandbox)) await evaluate(signal);
    else showProgress(analysis?.ok ? "not run yet" : "");
  } catch (error) {
    report(error, signal, (failure) => {
      if (!analysis) showAnalysis();
      showProblems([failure, ...(analysis?.diagnostics ?? [])], editor);
      showProgress("");
    });
  }
  if (signal.aborted) return;
  grid.showResults(results, isSheet(editor.source));
  await explain();
}

function showAnalysis() {
  editor.underline(analysis?.diagnostics ?? []);
  showProblems(analysis?.diagnostics ?? [], editor);
  showTier(analysis && (analysis.ok ? analysis.tier : "invalid"), analysis?.ok && analysis.type);
}

/** A cell that could not be read fails its row, if the formula reads that column. */
function strayIn(row) {
  const stray = row.strays.find((each) => analysis.fields.includes(each.column));
  const hint = "correct the cell, or list the column under `--text` in the reading options";
  return stray && { error: { message: stray.message, hint } };
}

async function evaluate(signal) {
  if (analysis.tier !== "fast") showProgress("running…");
  const sound = table.rows.filter((row) => !strayIn(row));
  const verbatim = { rows: `[${sound.map((row) => row.json).join(",")}]` };
  const reply = await request("v1/playground/evaluate", { body: asked(), verbatim, signal });
  results = table.rows.map((row) => strayIn(row) ?? reply.results.shift());
  showTiming(results, reply.milliseconds);
}

async function explain() {
  const signal = nextExplanation();
  const row = table.rows[grid.chosen];
  editor.point(null);
  if (!row) return showRemark(row, "There is no row to explain.");
  if (!analysis?.ok) return showRemark(row, "Once the formula is valid, each step and its value appear here.");
  if (strayIn(row)) return showRemark(row, "", strayIn(row));
  if (analysis.tier !== "fast") {
    return showRemark(row, "A sandbox formula runs as a whole, so it has no steps to show.", results?.[grid.chosen]);
  }
  try {
    const { explanation } = await request("v1/explain", { body: asked(), verbatim: { row: row.json }, signal });
    showSteps(row, explanation, isSheet(editor.source), editor);
  } catch (error) {
    report(error, signal, (failure) => showRemark(row, "", { error: failure }));
  }
}

for (const [name, source] of Object.entries(EXAMPLES)) {
  byId("examples").append(
    element("button", { type: "button", title: source, onclick: () => editor.replace(source) }, name),
  );
}
byId("run").onclick = () => refresh({ maySandbox: true });
byId("run").append(
  element("kbd", { ariaHidden: "true" }, /Mac|iP/.test(navigator.platform) ? "⌘ Enter" : "Ctrl Enter"),
);
byId("decimal").checked = document.body.dataset.decimal === "1";
byId("decimal").onchange = () => {
  refresh();
  loader.reload(); // Cells are read from their digits, not from floats.
};
loader.reload();
help.load();
