// Builds elements. Strings become text nodes, so nothing here can turn a cell or a message into markup.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.flat().filter(Boolean));
  return made;
}

export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** The server's messages put code between backticks. */
export function prose(text) {
  return text.split(/`([^`]+)`/).map((part, at) => (at % 2 ? element("code", {}, part) : part));
}

const LABELS = { error: "Error", warning: "Warning", info: "Note" };

export function message({ severity = "error", message, hint }, action) {
  return element(
    "div",
    { className: `message ${severity}` },
    element("p", {}, element("strong", {}, LABELS[severity]), " ", prose(message)),
    action,
    hint && element("p", { className: "hint" }, element("strong", {}, "Hint"), " ", prose(hint)),
  );
}
