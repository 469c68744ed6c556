// Takes a table from the sample, a file or the clipboard. The server reads it, with the command line's readers.
import { Failure, latest, report, request } from "./api.js";
import { byId, counted, message } from "./dom.js";
import { entries, parse } from "./values.js";

const SAMPLE = { name: "Sample orders" };
const MOST_BYTES = Number(document.body.dataset.mostBytes);

export class Loader {
  #attempt = latest();
  #onLoad;
  /** The reading options apply to the last file offered, even if it could not be read. */
  #offered = SAMPLE;
  #shown = SAMPLE;
  #caption = "";

  constructor(onLoad) {
    this.#onLoad = onLoad;
    byId("sample").onclick = () => {
      byId("paste").focus(); // This button is about to go.
      this.#offer(SAMPLE);
    };
    byId("options").onchange = () => this.#read(this.#offered);
    byId("open").onclick = () => byId("file").click();
    byId("file").onchange = ({ target }) => {
      if (target.files.length) this.#offer(target.files[0]);
      target.value = "";
    };
    this.#acceptPastes();
    this.#acceptDrops();
  }

  reload() {
    return this.#read(this.#shown);
  }

  #offer(file) {
    byId("options").reset();
    this.#offered = file;
    Object.assign(byId("reading"), { hidden: file === SAMPLE, open: false });
    this.#read(file);
  }

  #acceptPastes() {
    const offerText = (text) => this.#offer(new File([text], "Pasted table"));
    byId("paste").onclick = () => {
      byId("paste-dialog").showModal();
      byId("pasted").select();
    };
    byId("paste-dialog").onsubmit = ({ submitter }) => {
      if (submitter.value === "load") offerText(byId("pasted").value);
    };
    document.addEventListener("paste", ({ clipboardData }) => {
      if (document.activeElement.closest("dialog, #editor, input:not([type=checkbox])")) return;
      // A spreadsheet also copies a picture of the cells, so text comes first.
      const text = clipboardData.getData("text/plain");
      if (text.trim()) offerText(text);
      else if (clipboardData.files.length) this.#offer(clipboardData.files[0]);
    });
  }

  #acceptDrops() {
    for (const type of ["dragover", "dragleave", "drop"]) {
      const handle = (event) => {
        if (!event.dataTransfer?.types.includes("Files")) return;
        event.preventDefault();
        event.stopPropagation(); // The editor would take the file for a formula.
        byId("drop").hidden = type !== "dragover";
        if (type === "drop" && event.dataTransfer.files.length) this.#offer(event.dataTransfer.files[0]);
      };
      window.addEventListener(type, handle, { capture: true });
    }
  }

  async #read(file) {
    const signal = this.#attempt();
    byId("table-name").textContent = `Reading ${file.name}…`;
    try {
      const options = file === SAMPLE ? {} : chosenOptions();
      const body = { name: file.name, content: await contentOf(file), decimal: byId("decimal").checked, options };
      const table = await request("v1/playground/table", { body, signal });
      for (const row of table.rows) row.values = new Map(entries(parse(row.json)));
      this.#shown = file;
      this.#caption = `${file.name}, ${counted(table.rows.length, "row")}`;
      byId("sample").hidden = file === SAMPLE;
      this.#finish(table.notes.map((note) => message({ severity: "info", message: note })));
      this.#onLoad({ ...table, isSample: file === SAMPLE });
    } catch (error) {
      report(error, signal, (failure) => this.#finish([message(failure)]));
    }
  }

  #finish(notes) {
    byId("table-name").textContent = this.#caption;
    byId("notes").replaceChildren(...notes);
    if (byId("notes").textContent.includes(" --")) byId("reading").open = true;
  }
}

function chosenOptions() {
  const valueOf = ({ name, type, value }) =>
    name === "text" ? value.split(",").map((each) => each.trim()) : type === "number" ? Number(value) : value;
  const filled = [...byId("options").elements].filter((input) => input.value);
  return Object.fromEntries(filled.map((input) => [input.name, valueOf(input)]));
}

/** In base64. */
async function contentOf(file) {
  if (file.size > MOST_BYTES) {
    const hint = "try the formula on a part of the table, then give the whole to `exprlang run`";
    throw new Failure({ message: `${file.name} is larger than ${counted(MOST_BYTES, "byte")}`, hint });
  }
  try {
    const source = file === SAMPLE ? await fetch("playground/orders.json") : file;
    const bytes = new Uint8Array(await source.arrayBuffer());
    return btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
  } catch {
    throw new Failure({ message: `cannot read ${file.name}`, hint: "if it has changed or moved, open it again" });
  }
}
