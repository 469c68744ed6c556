// Suggestions come from the server, already chosen and in order.
import {
  acceptCompletion,
  autocompletion,
  closeCompletion,
  currentCompletions,
  pickedCompletion,
  selectedCompletion,
  setSelectedCompletion,
} from "@codemirror/autocomplete";
import { EditorView, keymap } from "@codemirror/view";
import { element, prose } from "./dom.js";
import { toCodePoints, toRange } from "./offsets.js";

const STARTS_A_NAME = /(?:[\p{L}\p{N}_.{@]|[[(]["'])$/u;

export function completion(ask) {
  let wasAskedFor = false;

  async function suggest(context) {
    if (context.state.readOnly || (!context.explicit && !context.matchBefore(STARTS_A_NAME))) return null;
    const formula = context.state.doc.toString();
    const controller = new AbortController();
    context.addEventListener("abort", () => controller.abort(), { onDocChange: true });
    const body = { formula, offset: toCodePoints(formula, context.pos) };
    const answer = await ask("complete", body, controller.signal).catch(() => null); // The check shows what is wrong.
    const options = (answer?.suggestions ?? []).map((each) => option(each, formula));
    if (!options.length || !(context.explicit || helpsUnasked(options, context))) return null;
    options[0].isForTab = !options.some((each) => each.isTyped);
    // The spans fit this text alone, so an edit drops the list until the next reply.
    return { from: Math.min(context.pos, options[0].from), options, filter: false, map: () => null };
  }

  // Enter takes only what the user has chosen: with the arrows, or by asking for the list.
  const chooseWhenAsked = EditorView.updateListener.of(({ view, state, docChanged, selectionSet }) => {
    if (docChanged || selectionSet) wasAskedFor = false;
    if (!wasAskedFor || !currentCompletions(state).length) return;
    wasAskedFor = false;
    view.dispatch({ effects: setSelectedCompletion(0) });
  });
  const noteAsking = EditorView.domEventObservers({
    keydown: ({ ctrlKey, key }) => (wasAskedFor = ctrlKey && key === " "),
  });

  return [
    autocompletion({
      override: [suggest],
      icons: false,
      selectOnOpen: false,
      interactionDelay: 0,
      positionInfo: besideOrBelow,
      optionClass: (each) => `suggested-${each.type}${each.isForTab ? " for-tab" : ""}`,
    }),
    chooseWhenAsked,
    noteAsking,
    keymap.of([{ key: "Tab", run: finishName }]),
  ];
}

/** The list covers the messages and the form's buttons, so it does not open for a finished name or for near misses. */
function helpsUnasked(options, context) {
  const typed = context.matchBefore(/[\p{L}\p{N}_]*$/u).text.toLowerCase();
  const others = options.filter((each) => !each.isTyped).map((each) => each.label.toLowerCase());
  const isFinished = others.length < options.length;
  return others.some((label) => (isFinished ? label.startsWith(typed) : label.includes(typed)));
}

/** Where a suggestion's description goes. Left to itself, it would cover the list on a narrow screen. */
function besideOrBelow(view, list, chosen, info, space) {
  const width = info.right - info.left;
  const beside = `top: ${chosen.top - list.top}px; margin: 0 4px`;
  if (space.right - list.right > width) return { style: `left: 100%; ${beside}` };
  if (list.left - space.left > width) return { style: `right: 100%; ${beside}` };
  const side = list.top < view.coordsAtPos(view.state.selection.main.head)?.top ? "bottom" : "top";
  return { style: `${side}: 100%; margin: 4px 0; left: 0; max-width: 100%` };
}

/** As in a spreadsheet, Tab finishes a name. If there is none to finish, it leaves the box. */
function finishName(view) {
  if (!selectedCompletion(view.state) && currentCompletions(view.state)[0]?.isForTab) {
    view.dispatch({ effects: setSelectedCompletion(0) });
  }
  if (acceptCompletion(view)) return true;
  closeCompletion(view); // A list that scrolls would take the focus.
  return false;
}

function option({ label, kind, insert, span, detail, doc }, formula) {
  const { from, to } = toRange(formula, span);
  return {
    label,
    from,
    type: kind,
    isTyped: formula.slice(from, to) === insert,
    detail: detail?.startsWith(`${label}(`) ? detail.slice(label.length) : detail,
    info: doc ? () => element("div", {}, prose(doc)) : undefined,
    apply(view, picked) {
      const edit = { changes: { from, to, insert }, selection: { anchor: from + insert.length } };
      view.dispatch(edit, { userEvent: "input.complete", annotations: pickedCompletion.of(picked) });
    },
  };
}
