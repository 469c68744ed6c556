// The list of mistakes under the box.
import { element, prose } from "./dom.js";

const LABELS = { error: "Error", warning: "Warning", info: "Note" };
const MOST_SHOWN = 5;

export function message({ severity, message, hint }, place) {
  return element(
    "div",
    { className: `message ${severity}` },
    element("p", {}, element("strong", {}, LABELS[severity], place, ":"), " ", prose(message)),
    hint && element("p", { className: "hint" }, "Hint: ", prose(hint)),
  );
}

export class Messages {
  dom = element("div", { id: "messages", part: "messages" });
  #shown = "";
  #diagnostics = [];
  #actions;

  constructor(actions) {
    this.#actions = actions;
  }

  show(diagnostics, hasLines) {
    this.#diagnostics = diagnostics;
    const entries = diagnostics.slice(0, MOST_SHOWN).map((each, at) => {
      const entry = message(each, hasLines && each.span && ` in line ${each.span.line}`);
      entry.onclick = () => getSelection().type !== "Range" && this.#go(at);
      return entry;
    });
    const more = diagnostics.length - entries.length;
    this.#replace(...entries, ...(more ? [element("p", { className: "hint" }, `and ${more} more`)] : []));
  }

  showFailure(failure) {
    const again = element("button", { type: "button", onclick: this.#actions.retry }, "Check again");
    this.#replace(message({ ...failure, severity: "error" }), again);
  }

  #go(at) {
    const span = this.#diagnostics[at]?.span;
    if (span) this.#actions.select(span);
  }

  /** A screen reader reads out each change, so the same words are left alone. */
  #replace(...children) {
    const text = children.map((each) => each.textContent).join("\n");
    if (text !== this.#shown) this.dom.replaceChildren(...children);
    this.#shown = text;
  }
}
