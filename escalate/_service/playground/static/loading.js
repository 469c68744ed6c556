// Takes a table from the sample, a file or the clipboard. The server reads it, with the command line's readers.
import { Failure, latest, report, request } from "./api.js";
import { toBase64 } from "./bytes.js";
import { button, byId, counted } from "./dom.js";
import { chosenOptions, messageOnReading, showOptions } from "./options.js";
import { hasRows, readingOf, refuseOneLine } from "./pasting.js";

const MOST_BYTES = Number(document.body.dataset.mostBytes);

/**
 * A table is its `upload`, which is a name, content and reading options, and its `origin`: "sample", "paste" or "file".
 */
export class Loader {
  table = null;
  /** The server's, of that table. */
  description = null;
  #attempt = latest();
  #page;
  /** The reading options apply to the last table offered, even if it could not be read. */
  #offered = null;
  /** One that was on show before, and has not been read again yet. It is still the user's to lose. */
  #awaited = null;

  /** `page` has `onLoad()`, and `onAside(table)` for one that the table on show has replaced. */
  constructor(page) {
    this.#page = page;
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

  /** The table to come back to, or null for the sample as it comes. */
  get own() {
    const table = this.#awaited ?? this.table;
    return table?.origin === "sample" && !Object.keys(table.upload.options).length ? null : table;
  }

  /** One that was on show before, or else the sample. */
  restore(table) {
    this.#awaited = table;
    return this.#read(table ? () => table : sample, { isRestored: true });
  }

  #acceptPastes() {
    const openDialog = () => {
      byId("paste-dialog").showModal();
      byId("pasted").select();
    };
    byId("paste").onclick = openDialog;
    byId("paste-dialog").onsubmit = ({ submitter }) => {
      if (submitter.value === "load") this.#read(() => pasted(byId("pasted").value));
    };
    document.addEventListener("paste", (event) => {
      const { clipboardData } = event;
      if (document.activeElement.closest("dialog, exprlang-editor, textarea, input:not([type=checkbox])")) return;
      // A spreadsheet also copies a picture of the cells, so text comes first.
      const [text, [file]] = [clipboardData.getData("text/plain"), clipboardData.files];
      if (!text.trim()) return file && this.#read(() => tableOf(file, "file"));
      if (!hasRows(text)) return this.#read(refuseOneLine);
      if (text.includes("\t") || !isUsers(this.own)) return this.#read(() => pasted(text));
      // Lines with no tab may be a formula, so the user sees them before they replace a table.
      event.preventDefault();
      byId("pasted").value = text;
      openDialog();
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
    try {
      const table = await fetchTable();
      signal.throwIfAborted();
      this.#offered = table;
      showOptions(table.upload.options);
      byId("table-name").textContent = `Reading ${table.upload.name}…`;
      const description = await request("v1/playground/table", table.upload, signal);
      const earlier = isRestored ? [] : [this.table, this.#awaited];
      Object.assign(this, { table, description });
      this.#putAside(earlier);
      this.#page.onLoad();
      this.#show();
    } catch (error) {
      report(error, signal, (failure) => this.#refuse(failure, () => this.#read(fetchTable, { isRestored })));
    }
  }

  #putAside(tables) {
    this.#awaited = null;
    for (const each of tables) {
      if (isUsers(each) && each.upload.content !== this.table.upload.content) this.#page.onAside(each);
    }
  }

  #refuse(failure, retry) {
    const choice = (label, act) =>
      button(label, () => {
        byId("open").focus(); // This button is about to go.
        act();
      });
    const isOther = this.table && this.#offered !== this.table;
    const choices = [
      failure.mayPass && choice("Try again", retry),
      isOther && choice(`Keep ${this.table.upload.name}`, () => this.#keep()),
    ];
    this.#show(messageOnReading(failure, ...choices));
  }

  /** Gives the reading options back to the table on show. */
  #keep() {
    this.#attempt();
    this.#offered = this.table;
    showOptions(this.table.upload.options);
    this.#putAside([this.#awaited]);
    this.#show();
  }

  #show(...refusals) {
    byId("refusal").replaceChildren(...refusals);
    byId("sample").hidden = this.table?.origin === "sample";
    byId("table-name").textContent = this.table
      ? `${this.table.upload.name}, ${counted(this.description.count, "row")}`
      : "";
  }
}

const isUsers = (table) => Boolean(table) && table.origin !== "sample";
const withOptions = (table, options) => ({ ...table, upload: { ...table.upload, options } });

async function sample() {
  const response = await fetch("playground/orders.json").catch(() => null);
  if (!response?.ok) throw new Failure({ message: "cannot fetch the sample" }, { mayPass: true });
  return tableOf(new File([await response.blob()], "sample-orders.json"), "sample");
}

async function pasted(text) {
  const { suffix, options = {} } = readingOf(text);
  return withOptions(await tableOf(new File([text], `pasted.${suffix}`), "paste"), options);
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
