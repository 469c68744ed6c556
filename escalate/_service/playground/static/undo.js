// The way back from each change that puts work aside: a link, another table, a removal.
import { button, byId, message } from "./dom.js";
import { keep, recall } from "./storage.js";

const MOST_STEPS = 20;

export class Undo {
  #steps = recall("undo") ?? [];
  #restore;

  /** `restore(before)` brings back what `add` was given. */
  constructor(restore) {
    this.#restore = restore;
    this.#show();
  }

  add(text, before) {
    this.#set([...this.#steps, { text, before }].slice(-MOST_STEPS));
  }

  clear() {
    this.#set([]);
  }

  /** Says something in the same place, until it is dismissed. */
  tell(problem) {
    this.#show();
    byId("notice").prepend(
      message(
        problem,
        button("Dismiss", () => this.#show(), { className: "link" }),
      ),
    );
  }

  #set(steps) {
    this.#steps = steps;
    keep(
      "undo",
      steps.filter(({ before }) => !before.table),
    ); // A second table may not fit.
    this.#show();
  }

  #show() {
    const last = this.#steps.at(-1);
    if (!last) return byId("notice").replaceChildren();
    const dismiss = () => this.#set(this.#steps.slice(0, -1));
    const undo = () => {
      dismiss();
      this.#restore(last.before);
    };
    const actions = [button("Undo", undo), button("Dismiss", dismiss)];
    byId("notice").replaceChildren(message({ severity: "info", message: last.text }, ...actions));
  }
}
