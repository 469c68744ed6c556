// Judges what kind of table a pasted text is, since it has no file name to say so.
import { Failure } from "./api.js";

const TITLE = /^[^\r\n\t]+(\r\n|\n|\r(?!\n))( *(\r\n|\n|\r))+(?=\s*\S)/;

const looksLikeJson = (text) => /^\s*(\{\s*"|\[\s*[{[])/.test(text);

/** A stray Ctrl-V most often holds a formula or a word. */
export const hasRows = (text) => /[\r\n]/.test(text.trim()) || looksLikeJson(text);

export function refuseOneLine() {
  const hint = "to paste a formula, click in its box first";
  throw new Failure({ message: "the clipboard holds one line and no table, so the table stays", hint });
}

/** A spreadsheet puts tabs between cells. So in its one column, which has none, a comma separates nothing. */
export function readingOf(text) {
  if (looksLikeJson(text)) return { suffix: "json" };
  const whole = text.trimStart();
  const suffix = suffixOf(whole) ?? suffixOf(whole.replace(TITLE, ""));
  return suffix ? { suffix } : { suffix: "tsv", options: { format: "tsv" } };
}

function suffixOf(text) {
  const [first, second = first] = text.split(/[\r\n]+/, 3).filter(Boolean);
  if (first?.includes("\t")) return "tsv";
  return [first, second].every((line) => /[,;|]/.test(line)) || /^(#|```)/.test(first) ? "csv" : null;
}

/** One column is only a guess where its cells hold commas. */
export function notesOnPaste({ origin, upload }, { columns, rows }) {
  const isForced = origin === "paste" && upload.options.format === "tsv" && columns.length === 1;
  if (!isForced || !rows.some(({ cells }) => cells[0]?.includes(","))) return [];
  return ["the pasted text is read as one column; if its commas separate columns, set Format (`--format`) to CSV"];
}
