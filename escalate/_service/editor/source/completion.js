// Suggestions come from /v1/complete, already chosen and in order.
import { autocompletion, pickedCompletion } from "@codemirror/autocomplete";
import { Failure, request } from "./api.js";
import { element, prose } from "./dom.js";
import { toCodePoints, toRange } from "./offsets.js";

export function completion(declared) {
  async function suggest(context) {
    if (!context.explicit && !context.matchBefore(/(?:[\p{L}\p{N}_.{]|[[(]["'])$/u)) return null;
    const formula = context.state.doc.toString();
    const controller = new AbortController();
    context.addEventListener("abort", () => controller.abort(), { onDocChange: true });
    const body = { formula, offset: toCodePoints(formula, context.pos), ...declared() };
    try {
      const { suggestions } = await request("v1/complete", { body, signal: controller.signal });
      const options = suggestions.map((each) => option(each, formula));
      // A name that is typed out needs no list, which would only hide the messages and take the Enter key.
      if (!options.length || (!context.explicit && options.length === 1 && options[0].isTyped)) return null;
      // The spans fit this text alone, so an edit drops the list until the next reply.
      return { from: Math.min(context.pos, options[0].from), options, filter: false, map: () => null };
    } catch (error) {
      if (error instanceof Failure || controller.signal.aborted) return null; // The check shows what is wrong.
      throw error;
    }
  }
  return autocompletion({ override: [suggest], icons: false, optionClass: (each) => `suggested-${each.type}` });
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
