// The form of reading options. Each input has the name of an option of `exprlang run`.
import { button, byId, message } from "./dom.js";

const inputs = () => [...byId("options").elements];
const flag = ({ name }) => `--${name.replaceAll("_", "-")}`;

function valueOf({ name, type, value, checked }) {
  if (type === "checkbox") return checked;
  const columns = value.split("\n").map((each) => each.trim());
  return name === "text" ? value.trim() && columns.filter(Boolean) : value;
}

export function chosenOptions() {
  return Object.fromEntries(
    inputs()
      .filter(valueOf)
      .map((input) => [input.name, valueOf(input)]),
  );
}

export function showOptions(options) {
  for (const input of inputs()) {
    if (input.type === "checkbox") input.checked = input.name in options;
    else input.value = [options[input.name] ?? ""].flat().join("\n");
  }
  const set = inputs().filter(valueOf).map(flag);
  byId("options-set").textContent = set.length ? `(${set.join(", ")})` : "";
}

/** A message with a way to the first reading option that it names. They stay folded until then. */
export function messageOnReading(problem, ...actions) {
  const [named] = `${problem.message} ${problem.hint}`.match(new RegExp(inputs().map(flag).join("|"))) ?? [];
  const open = () => {
    byId("reading").open = true;
    inputs()
      .find((input) => flag(input) === named)
      .focus();
  };
  return message(problem, named && button(`Set ${named}`, open, { className: "link" }), ...actions);
}
