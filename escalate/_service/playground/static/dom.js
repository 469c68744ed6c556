// Builds elements. Strings become text nodes, so nothing here can turn a cell or a message into markup.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.flat().filter(Boolean));
  return made;
}

export const button = (label, onclick, properties) =>
  element("button", { type: "button", onclick, ...properties }, label);

export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** The server's messages put code between backticks. */
export function prose(text) {
  return text.split(/`([^`]+)`/).map((part, at) => (at % 2 ? element("code", {}, part) : part));
}

const LABELS = { error: "Error", warning: "Warning", info: "Note" };

export function message({ severity = "error", message, hint }, ...actions) {
  return element(
    "div",
    { className: `message ${severity}` },
    element("p", {}, element("strong", {}, LABELS[severity]), " ", prose(message)),
    actions.filter((each) => each?.className === "link"),
    hint && element("p", { className: "hint" }, element("strong", {}, "Hint"), " ", prose(hint)),
    actions.filter((each) => each?.className !== "link"),
  );
}

/** A live region is read out whenever it is filled, so it is left alone while it would say the same. */
export function say(region, parts) {
  const text = parts.map((each) => each.textContent).join("");
  if (region.textContent !== text) region.replaceChildren(...parts);
}

/** Makes the button copy the text of `source`. Outside HTTPS there is no clipboard, and the text is only selected. */
export function copies(copier, source) {
  const label = copier.textContent;
  copier.onclick = async () => {
    getSelection().selectAllChildren(source);
    const copying = navigator.clipboard?.writeText(source.textContent) ?? Promise.reject();
    copier.textContent = await copying.then(
      () => "Copied",
      () => "Selected: now copy it",
    );
    setTimeout(() => (copier.textContent = label), 2000);
  };
}
