// Checks what comes from a link or from storage, either of which may be damaged.

export const LONGEST_NAME = 200;

const isText = (value) => typeof value === "string";
const isRecord = (value) => value?.constructor === Object;
const isName = (name) => isText(name) && [...name].length <= LONGEST_NAME;

const isFormula = (each) =>
  ["field", "total"].includes(each?.kind) && isName(each.name) && isName(each.carried ?? "") && isText(each.formula);

export const isWork = (work) => Array.isArray(work?.formulas) && work.formulas.every(isFormula);

export const isTable = (table) =>
  [table?.origin, table?.upload?.name, table?.upload?.content].every(isText) && isRecord(table.upload.options);

const PARTS = new Map([
  ["work", isWork],
  ["table", (table) => table === null || isTable(table)],
  ["removed", (removed) => isFormula(removed?.written) && Number.isInteger(removed.at)],
]);

const isStep = (step) =>
  isText(step?.text) &&
  isRecord(step.before) &&
  Object.entries(step.before).every(([key, part]) => PARTS.get(key)?.(part));

export const areSteps = (steps) => Array.isArray(steps) && steps.every(isStep);
