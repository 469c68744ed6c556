// Takes a table from the sample, a file or the clipboard. The server reads it, with the command line's readers.
import { Failure, latest, report, request } from "./api.js";
import { toBase64 } from "./bytes.js";
import { byId, counted } from "./dom.js";
import { chosenOptions, messageOnReading, showOptions } from "./options.js";

const MOST_BYTES = Number(document.body.dataset.mostBytes);

/**
 * A table is its `upload`, which is a name, content and reading options, and its `origin`: "sample", "paste" or "file".
 */
export class Loader {
  table = null;
  /** The server's, of that table. */
  description = null;
  #attempt = latest();
  #onLoad;
  /** The reading options apply to the last table offered, even if it could not be read. */
  #offered = null;

  /** `onLoad` gets the table that the user has put aside for this one, if any. */
  constructor(onLoad) {
    this.#onLoad = onLoad;
    byId("sample").onclick = () => {
      byId("paste").focus(); // This button is about to go.
      this.#read(sample);
    };
    byId("options").onchange = () => {
      if (this.#offered) this.#read(() => withOptions(this.#offered, chosenOptions()));
    };
    byId("open").onclick = () => byId("file").click();
    byId("file").onchange = ({ target }) => {
      const [file] = target.files;
      if (file) this.#read(() => tableOf(file, "file"));
      target.value = "";
    };
    this.#acceptPastes();
    this.#acceptDrops();
  }

  /** One that was on show before, or else the sample. */
  restore(table) {
    return this.#read(table ? () => table : sample, { isRestored: true });
  }

  #acceptPastes() {
    byId("paste").onclick = () => {
      byId("paste-dialog").showModal();
      byId("pasted").select();
    };
    byId("paste-dialog").onsubmit = ({ submitter }) => {
      if (submitter.value === "load") this.#read(() => pasted(byId("pasted").value));
    };
    document.addEventListener("paste", ({ clipboardData }) => {
      if (document.activeElement.closest("dialog, exprlang-editor, textarea, input:not([type=checkbox])")) return;
      // A spreadsheet also copies a picture of the cells, so text comes first.
      const [text, [file]] = [clipboardData.getData("text/plain"), clipboardData.files];
      if (text.trim()) this.#read(() => pasted(requireRows(text)));
      else if (file) this.#read(() => tableOf(file, "file"));
    });
  }

  #acceptDrops() {
    for (const type of ["dragover", "dragleave", "drop"]) {
      const handle = (event) => {
        if (!event.dataTransfer?.types.includes("Files")) return;
        event.preventDefault();
        event.stopPropagation(); // The editor would take the file for a formula.
        byId("drop").hidden = type !== "dragover";
        const [file] = event.dataTransfer.files;
        if (type === "drop" && file) this.#read(() => tableOf(file, "file"));
      };
      window.addEventListener(type, handle, { capture: true });
    }
  }

  /** If it cannot be read, the table on show stays. */
  async #read(fetchTable, { isRestored = false } = {}) {
    const signal = this.#attempt();
    let refusals = [];
    try {
      const table = await fetchTable();
      signal.throwIfAborted();
      this.#offered = table;
      showOptions(table.upload.options);
      byId("table-name").textContent = `Reading ${table.upload.name}…`;
      const description = await request("v1/playground/table", table.upload, signal);
      const isAnother = !isRestored && this.table?.upload.content !== table.upload.content;
      const aside = isAnother && this.table?.origin !== "sample" ? this.table : null;
      Object.assign(this, { table, description });
      this.#onLoad(aside);
    } catch (error) {
      report(error, signal, (failure) => (refusals = [messageOnReading(failure)]));
    }
    if (signal.aborted) return;
    byId("refusal").replaceChildren(...refusals);
    byId("sample").hidden = this.table?.origin === "sample";
    byId("table-name").textContent = this.table
      ? `${this.table.upload.name}, ${counted(this.description.count, "row")}`
      : "";
  }
}

const withOptions = (table, options) => ({ ...table, upload: { ...table.upload, options } });

async function sample() {
  const response = await fetch("playground/orders.json").catch(() => null);
  if (!response?.ok) throw new Failure({ message: "cannot fetch the sample", hint: "reload the page" });
  return tableOf(new File([await response.blob()], "sample-orders.json"), "sample");
}

const looksLikeJson = (text) => /^\s*(\{\s*"|\[\s*[{[])/.test(text);

/** A stray Ctrl-V most often holds a formula or a word. */
function requireRows(text) {
  if (/[\r\n]/.test(text.trim()) || looksLikeJson(text)) return text;
  const hint = "to paste a formula, click in its box first";
  throw new Failure({ message: "the clipboard holds one line and no table, so the table stays", hint });
}

/** A spreadsheet puts tabs between cells. So in its one column, which has none, a comma separates nothing. */
async function pasted(text) {
  const file = (suffix) => tableOf(new File([text], `pasted.${suffix}`), "paste");
  if (looksLikeJson(text)) return file("json");
  const [first, second = first] = text
    .trimStart()
    .split(/[\r\n]+/, 3)
    .filter(Boolean);
  if (first?.includes("\t")) return file("tsv");
  const isDelimited = [first, second].every((line) => /[,;|]/.test(line)) || /^(#|```)/.test(first);
  return isDelimited ? file("csv") : withOptions(await file("tsv"), { format: "tsv" });
}

async function tableOf(file, origin) {
  if (file.size > MOST_BYTES) {
    const hint = "try the formulas on a part of the table, then give the whole to `exprlang run`";
    throw new Failure({ message: `${file.name} is larger than ${counted(MOST_BYTES, "byte")}`, hint });
  }
  try {
    const content = toBase64(new Uint8Array(await file.arrayBuffer()));
    return { origin, upload: { name: file.name, content, options: {} } };
  } catch {
    throw new Failure({ message: `cannot read ${file.name}`, hint: "if it has changed or moved, open it again" });
  }
}
