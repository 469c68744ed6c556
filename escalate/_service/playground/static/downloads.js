// The dialog that gives the whole result, and what `exprlang run` needs to repeat it.
import { latest, report, request } from "./api.js";
import { fromBase64 } from "./bytes.js";
import { byId, copies, counted, element, message } from "./dom.js";

const nextAttempt = latest();
const format = () => byId("download-form").elements.format.value;
const tell = (problems) => byId("download-notes").replaceChildren(...problems.map((each) => message(each)));

/** `asked` is what a run is asked, for a table from this `origin`. */
export async function offerDownloads(asked, origin) {
  const { name, content } = asked.table;
  let recipe = null;
  const showCommand = () => (byId("command").textContent = recipe?.commands[format()] ?? "…");
  const showRecipe = () => {
    byId("save-formulas").disabled = byId("copy-command").disabled = !recipe;
    showCommand();
  };
  byId("download-form").onchange = showCommand;
  byId("save-result").onclick = () => saveResult(asked);
  byId("save-formulas").onclick = () => save(recipe.name, recipe.content);
  const saveInput = () => save(name, fromBase64(content));
  Object.assign(byId("save-input"), { hidden: origin === "file", textContent: `Download ${name}`, onclick: saveInput });
  byId("download-scope").textContent = "Every row, with the fields as further columns. Totals are not written.";
  tell([]);
  showRecipe();
  byId("download-dialog").showModal();
  try {
    recipe = await request("v1/playground/recipe", { ...asked, table: { ...asked.table, content: "" } });
    if (recipe.needs_sandbox) byId("download-scope").append(" The download runs the formulas in the sandbox.");
    showRecipe();
  } catch (error) {
    report(error, null, (failure) => tell([failure]));
  }
}

async function saveResult(asked) {
  const signal = nextAttempt();
  tell([]);
  showBusy(true);
  try {
    const reply = await request("v1/playground/download", { ...asked, format: format() }, signal);
    save(reply.name, fromBase64(reply.content));
    const failed = { severity: "warning", message: `${counted(reply.failed, "row")} failed; what failed is blank` };
    tell([...(reply.failed ? [failed] : []), ...reply.notes.map((note) => ({ severity: "info", message: note }))]);
  } catch (error) {
    report(error, signal, (failure) => tell([failure]));
  }
  if (!signal.aborted) showBusy(false);
}

function showBusy(isBusy) {
  const [shown, hidden] = (isBusy ? ["stop-download", "save-result"] : ["save-result", "stop-download"]).map(byId);
  const hadFocus = document.activeElement === hidden;
  [shown.hidden, hidden.hidden] = [false, true];
  if (hadFocus) shown.focus();
}

function save(name, content) {
  const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

byId("stop-download").onclick = byId("download-dialog").onclose = () => {
  nextAttempt();
  showBusy(false);
};
copies(byId("copy-command"), byId("command"));
