// Shows the call that the cursor is in, with its parameter marked.
import { StateEffect, StateField } from "@codemirror/state";
import { EditorView, keymap, showTooltip, ViewPlugin } from "@codemirror/view";
import { element, prose } from "./dom.js";
import { toCodePoints } from "./offsets.js";

const DELAY = 120;
const show = StateEffect.define();

function usageOf({ name, usage, parameters, active }) {
  let [start, end] = [0, name.length];
  if (active === null) return [usage];
  for (const each of parameters.slice(0, active + 1)) end = (start = usage.indexOf(each, end)) + each.length;
  return [usage.slice(0, start), element("mark", {}, usage.slice(start, end)), usage.slice(end)];
}

function tooltip(signature) {
  const dom = element(
    "div",
    { className: "signature", role: "tooltip" },
    element("p", { className: "usage" }, usageOf(signature)),
    signature.description && element("p", { className: "hint" }, prose(signature.description)),
  );
  // Above the whole box, so that it hides no line of the formula and does not jump with each key.
  const create = (view) => ({ dom, offset: { x: 0, y: 4 }, getCoords: () => view.dom.getBoundingClientRect() });
  return { signature, pos: 0, above: true, clip: false, create };
}

const shown = StateField.define({
  create: () => null,
  update(before, { effects }) {
    const effect = effects.find((each) => each.is(show));
    return effect ? effect.value && tooltip(effect.value) : before;
  },
  provide: (field) => showTooltip.from(field),
});

const spoken = (signature) =>
  signature ? [signature.usage, signature.parameters[signature.active]].filter(Boolean).join(", at ") : "";

class Asking {
  #view;
  #ask;
  #timer;
  #controller;

  constructor(view, ask) {
    this.#view = view;
    this.#ask = ask;
  }

  update({ docChanged, selectionSet, focusChanged }) {
    if (!docChanged && !selectionSet && !focusChanged) return;
    this.destroy();
    this.#timer = setTimeout(() => this.#refresh(), this.#view.hasFocus ? DELAY : 0);
  }

  destroy() {
    clearTimeout(this.#timer);
    this.#controller?.abort();
  }

  dismiss() {
    this.destroy();
    return this.#show(null);
  }

  async #refresh() {
    const { state, hasFocus } = this.#view;
    const [formula, { head, empty }] = [state.doc.toString(), state.selection.main];
    if (!hasFocus || !empty || !formula.slice(0, head).includes("(")) return this.#show(null);
    const { signal } = (this.#controller = new AbortController());
    const body = { formula, offset: toCodePoints(formula, head) };
    const answer = await this.#ask("signature", body, signal).catch(() => null); // The check shows what is wrong.
    if (!signal.aborted) this.#show(answer?.signature ?? null);
  }

  /** Whether that changed what it says. */
  #show(signature) {
    const [before, words] = [spoken(this.#view.state.field(shown)?.signature), spoken(signature)];
    const announcement = words && words !== before ? [EditorView.announce.of(words)] : [];
    if (words || before) this.#view.dispatch({ effects: [show.of(signature), ...announcement] });
    return words !== before;
  }
}

export function signatureHelp(ask) {
  const asking = ViewPlugin.define((view) => new Asking(view, ask));
  return [shown, asking, keymap.of([{ key: "Escape", run: (view) => view.plugin(asking).dismiss() }])];
}
