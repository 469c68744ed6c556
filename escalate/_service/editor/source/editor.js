// The formula box.
import { acceptCompletion } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap, isolateHistory } from "@codemirror/commands";
import { bracketMatching } from "@codemirror/language";
import { setDiagnostics } from "@codemirror/lint";
import { StateEffect, StateField } from "@codemirror/state";
import { Decoration, EditorView, keymap, placeholder } from "@codemirror/view";
import { completion } from "./completion.js";
import { byId, message } from "./dom.js";
import { highlighting } from "./highlighting.js";
import { toRange } from "./offsets.js";

const pointAt = StateEffect.define();
const POINTED = Decoration.mark({ class: "pointed" });
const pointer = StateField.define({
  create: () => Decoration.none,
  update(marks, { effects, docChanged }) {
    const range = effects.find((effect) => effect.is(pointAt))?.value;
    if (range && range.from < range.to) return Decoration.set(POINTED.range(range.from, range.to));
    return range || docChanged ? Decoration.none : marks;
  },
  provide: (field) => EditorView.decorations.from(field),
});

// Left to type over a selection, Chromium copies its colour into a style attribute, which the page's policy forbids.
const plainOvertyping = EditorView.domEventHandlers({
  beforeinput({ inputType, data }, view) {
    if (inputType !== "insertText" || !data || view.state.selection.main.empty) return false;
    view.dispatch(view.state.replaceSelection(data), { userEvent: "input.type", scrollIntoView: true });
    return true;
  },
});

export class Editor {
  #view;

  constructor({ source, declared, onChange, onRun }) {
    this.#view = new EditorView({
      doc: source,
      selection: { anchor: source.length },
      parent: byId("editor"),
      extensions: [
        EditorView.cspNonce.of(byId("styles").nonce),
        EditorView.contentAttributes.of({ "aria-labelledby": "formula-title", "aria-describedby": "problems keys" }),
        EditorView.lineWrapping,
        EditorView.updateListener.of((update) => update.docChanged && onChange()),
        placeholder("price * qty, or =price*qty as in a spreadsheet"),
        // Tab takes a suggestion while there is one, and otherwise leaves the box.
        keymap.of([
          { key: "Mod-Enter", run: () => (onRun(), true) },
          { key: "Ctrl-Enter", run: () => (onRun(), true) },
          { key: "Tab", run: acceptCompletion },
          ...defaultKeymap,
          ...historyKeymap,
        ]),
        history(),
        bracketMatching(),
        highlighting,
        completion(declared),
        pointer,
        plainOvertyping,
      ],
    });
  }

  get source() {
    return this.#view.state.doc.toString();
  }

  /** Undo brings the old text back. */
  replace(source) {
    const changes = { from: 0, to: this.#view.state.doc.length, insert: source };
    this.#view.dispatch({ changes, selection: { anchor: source.length }, annotations: isolateHistory.of("full") });
  }

  insert(text) {
    this.#view.dispatch(this.#view.state.replaceSelection(text));
    this.focus();
  }

  focus() {
    this.#view.focus();
    this.#view.dom.scrollIntoView({ block: "nearest" });
  }

  select(span) {
    const { from, to } = toRange(this.source, span);
    this.#view.dispatch({ selection: { anchor: from, head: to }, scrollIntoView: true });
    this.focus();
  }

  point(span) {
    this.#view.dispatch({ effects: pointAt.of(toRange(this.source, span ?? { start: 0, end: 0 })) });
  }

  underline(diagnostics) {
    const marks = diagnostics
      .filter((each) => each.span)
      .map((each) => ({
        ...toRange(this.source, each.span),
        severity: each.severity,
        message: each.message,
        renderMessage: () => message(each),
      }));
    this.#view.dispatch(setDiagnostics(this.#view.state, marks));
  }
}
