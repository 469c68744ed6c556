// The box that is typed in. Its text and history outlast its view, which exists only while it is on a page.
import { closeCompletion } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap, isolateHistory } from "@codemirror/commands";
import { bracketMatching } from "@codemirror/language";
import { nextDiagnostic, previousDiagnostic, setDiagnostics } from "@codemirror/lint";
import { Annotation, Compartment, EditorState, StateEffect, StateField, Transaction } from "@codemirror/state";
import { Decoration, EditorView, keymap, placeholder, tooltips } from "@codemirror/view";
import { completion } from "./completion.js";
import { element } from "./dom.js";
import { highlighting } from "./highlighting.js";
import { indentation } from "./indentation.js";
import { message } from "./messages.js";
import { toRange } from "./offsets.js";
import { signatureHelp } from "./signature.js";

const MARGIN = 8;
const byScript = Annotation.define();
const options = new Compartment();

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

// Left to type over a selection, Chromium copies its colour into a style attribute, which a page's policy may forbid.
const plainOvertyping = EditorView.domEventHandlers({
  beforeinput({ inputType, data }, view) {
    if (inputType !== "insertText" || !data || view.state.selection.main.empty || view.state.readOnly) return false;
    view.dispatch(view.state.replaceSelection(data), { userEvent: "input.type", scrollIntoView: true });
    return true;
  },
});

function withinTheWindow(view) {
  const { innerWidth, innerHeight } = view.dom.ownerDocument.defaultView;
  const width = view.dom.ownerDocument.documentElement.clientWidth || innerWidth;
  return { top: 0, bottom: innerHeight, left: MARGIN, right: width - MARGIN };
}

export class Box {
  dom = element("div", { id: "box" });
  #view = null;
  #kept;
  #settings = "";
  #onEdit;

  /** `onEdit(isByUser)` follows each change of the text. */
  constructor({ ask, onEdit, onRun }) {
    this.#onEdit = onEdit;
    const run = () => (onRun(), true);
    this.#kept = EditorState.create({
      extensions: [
        options.of([]),
        EditorView.lineWrapping,
        EditorView.updateListener.of(({ transactions }) => this.#report(transactions)),
        tooltips({ tooltipSpace: withinTheWindow }),
        completion(ask),
        signatureHelp(ask),
        keymap.of([
          { key: "Mod-Enter", run },
          { key: "Ctrl-Enter", run },
          { key: "F8", run: nextDiagnostic, shift: previousDiagnostic },
          ...defaultKeymap,
          ...historyKeymap,
        ]),
        history(),
        bracketMatching(),
        indentation,
        pointer,
        plainOvertyping,
      ],
    });
  }

  get #state() {
    return this.#view?.state ?? this.#kept;
  }

  get text() {
    return this.#state.doc.toString();
  }

  /** What takes the focus. */
  get content() {
    return this.#view?.contentDOM;
  }

  mount(root) {
    this.#view = new EditorView({ state: this.#kept, parent: this.dom, root });
    this.#view.scrollDOM.removeAttribute("tabindex"); // It would take the focus that is meant for the text.
  }

  unmount() {
    if (!this.#view) return;
    closeCompletion(this.#view);
    this.#kept = this.#view.state;
    this.#view.destroy();
    this.#view = null;
  }

  configure(settings) {
    if (JSON.stringify(settings) === this.#settings) return;
    this.#settings = JSON.stringify(settings);
    const extensions = [
      highlighting(settings.isSheet),
      EditorState.readOnly.of(settings.isReadOnly || settings.isDisabled),
      EditorView.editable.of(!settings.isDisabled),
      EditorView.contentAttributes.of(settings.attributes),
      settings.placeholder ? placeholder(settings.placeholder) : [],
    ];
    this.#dispatch({ effects: options.reconfigure(extensions) });
  }

  /** Undo brings the old text back, if that was ever on a page. */
  replace(text) {
    const insert = this.#state.toText(text);
    if (insert.eq(this.#state.doc)) return;
    this.#dispatch({
      changes: { from: 0, to: this.#state.doc.length, insert },
      selection: { anchor: insert.length },
      annotations: [byScript.of(true), isolateHistory.of("full"), Transaction.addToHistory.of(Boolean(this.#view))],
    });
  }

  insert(text) {
    if (!this.#state.readOnly) this.#dispatch({ ...this.#state.replaceSelection(text), scrollIntoView: true });
  }

  focus({ preventScroll } = {}) {
    this.#view?.focus();
    if (!preventScroll) this.dom.scrollIntoView({ block: "nearest" });
  }

  select(span) {
    const { from, to } = toRange(this.text, span);
    this.#dispatch({ selection: { anchor: from, head: to }, scrollIntoView: true });
  }

  point(span) {
    this.#dispatch({ effects: pointAt.of(toRange(this.text, span ?? { start: 0, end: 0 })) });
  }

  underline(diagnostics) {
    const text = this.text;
    const marks = diagnostics
      .filter((each) => each.span)
      .map((each) => ({
        ...toRange(text, each.span),
        severity: each.severity,
        message: each.message,
        renderMessage: () => message(each),
      }));
    this.#dispatch(setDiagnostics(this.#state, marks));
  }

  #dispatch(spec) {
    const transaction = this.#state.update(spec);
    if (this.#view) return this.#view.dispatch(transaction);
    this.#kept = transaction.state;
    this.#report([transaction]);
  }

  #report(transactions) {
    const edits = transactions.filter((each) => each.docChanged);
    if (edits.length) this.#onEdit(edits.some((each) => !each.annotation(byScript)));
  }
}
