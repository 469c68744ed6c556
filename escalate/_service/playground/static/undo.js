// The way back from each change that puts work aside: a link, an example, another table, a removal.
import { button, byId, message } from "./dom.js";
import { areSteps } from "./shapes.js";
import { keep, recall } from "./storage.js";

const MOST_STEPS = 20;

/** Tells whether a value has changed, without a copy of it, which for a table would not fit in storage. */
function digest(value) {
  let sum = 0;
  for (const character of JSON.stringify(value)) sum = (Math.imul(sum, 31) + character.codePointAt(0)) | 0;
  return sum;
}

export class Undo {
  #steps = recall("undo", areSteps) ?? [];
  #page;

  /** `page` has `present()`, which gives the `work` and the `table`; `restore(before)`; and `focus()`. */
  constructor(page) {
    this.#page = page;
    this.#show();
  }

  /** `after` is what has taken the place of `before`. A step that `isPrivate` is never stored. */
  add(text, before, after = {}, { isPrivate = false } = {}) {
    this.#set([...this.#steps, { text, before, left: digest(after), isPrivate }].slice(-MOST_STEPS));
  }

  clear() {
    this.#set([]);
  }

  /** Says something in the same place, until it is dismissed. */
  tell(problem) {
    this.#show();
    const dismiss = this.#button("Dismiss", () => this.#show(), { className: "link" });
    byId("notice").prepend(message(problem, dismiss));
  }

  /** As `keep`, for what has a better claim to the room than the steps have. */
  keepAhead(key, value) {
    if (keep(key, value)) return true;
    keep("undo", null);
    const isKept = keep(key, value);
    this.#store();
    return isKept;
  }

  #set(steps) {
    this.#steps = steps;
    this.#store();
    this.#show();
  }

  /** Storage has room for few tables: the newest step's, or none. */
  #store() {
    const steps = this.#steps.filter(({ isPrivate }) => !isPrivate);
    const keepWith = (chosen) => {
      const kept = steps.filter((step) => step === chosen || !step.before.table);
      return keep("undo", kept.length ? kept : null);
    };
    if (!keepWith(steps.findLast(({ before }) => before.table))) keepWith(null);
  }

  #dismiss() {
    this.#set(this.#steps.slice(0, -1));
  }

  #undo({ before, left }) {
    const replaced = Object.fromEntries(Object.entries(this.#page.present()).filter(([key]) => key in before));
    this.#dismiss();
    if (digest(replaced) !== left) this.add("Undo has replaced your later work.", replaced, before);
    this.#page.restore(before);
  }

  /** It goes when it is pressed, so it passes the focus on. */
  #button(label, act, properties) {
    const press = () => {
      act();
      if (document.activeElement !== document.body) return;
      const next = [...byId("notice").querySelectorAll("button")].find((each) => each.textContent === label);
      (next ?? this.#page).focus();
    };
    return button(label, press, properties);
  }

  #show() {
    const last = this.#steps.at(-1);
    if (!last) return byId("notice").replaceChildren();
    const actions = [this.#button("Undo", () => this.#undo(last)), this.#button("Dismiss", () => this.#dismiss())];
    byId("notice").replaceChildren(message({ severity: "info", message: last.text }, ...actions));
  }
}
