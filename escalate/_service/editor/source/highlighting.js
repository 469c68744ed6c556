// Colours for both syntaxes. Only the server decides what is valid.
import { HighlightStyle, language, StreamLanguage, syntaxHighlighting } from "@codemirror/language";
import { tags } from "@lezer/highlight";

const KEYWORDS = new Set(
  `and as assert break class continue def del elif else except finally for from global if import in is lambda
  nonlocal not or pass raise return try while with yield`.split(/\s+/),
);
const NAME = /^[\p{L}_][\p{L}\p{M}\p{N}_]*/u;
const SHEET_NAME = /^[\p{L}_][\p{L}\p{M}\p{N}_.]*/u;
const NUMBER = /^(?:0[xob][\da-f_]+|(?:\d[\d_]*\.?[\d_]*|\.\d[\d_]*)(?:e[-+]?\d+)?)/i;
const SHEET_ARRAY = /^\{(?=(?:\s*(?:"(?:[^"]|"")*"|[-+]?[\d.]+(?:e[-+]?\d+)?|true|false)\s*[,;}])+(?<=\}))/i;

function restOfText(stream, state) {
  while (!stream.eol()) {
    if (stream.match(state.quote)) {
      state.quote = null;
      break;
    }
    if (stream.next() === "\\" && !state.isSheet) stream.next();
  }
  if (!state.isSheet && state.quote?.length === 1) state.quote = null;
  return "string";
}

const nameOrCall = (stream) => (stream.match(/^\s*\(/, false) ? "variableName.function" : "variableName");

function pythonToken(stream, state) {
  if (stream.match(/^#.*/)) return "comment";
  if ((state.quote = stream.match(/^[rbfu]{0,2}("""|'''|"|')/i)?.[1])) return restOfText(stream, state);
  if (stream.match(NAME)) {
    if (/^(?:True|False|None)$/.test(stream.current())) return "atom";
    return KEYWORDS.has(stream.current()) ? "keyword" : nameOrCall(stream);
  }
}

function sheetToken(stream, state) {
  if ((state.quote = stream.eat(/["']/))) return restOfText(stream, state);
  if (stream.match(SHEET_ARRAY)) return "punctuation";
  if (stream.match(/^(?:\{[^}]*\}?|\[@(?:\[[^\]]*\]|[^\]])*\]?)/)) return "propertyName";
  if (stream.match(/^(?:#[A-Z/0]+[!?]?|(?:true|false)\b)/i)) return "atom";
  if (stream.match(SHEET_NAME)) return nameOrCall(stream);
}

const parser = (isSheet) => ({
  startState: () => ({ isSheet, quote: null }),
  token(stream, state) {
    if (state.quote) return restOfText(stream, state);
    if (stream.eatSpace()) return null;
    state.isSheet ??= stream.peek() === "=";
    if (stream.match(NUMBER)) return "number";
    const token = (state.isSheet ? sheetToken : pythonToken)(stream, state);
    return token ?? (/[-+*/%^&|<>=!~]/.test(stream.next()) ? "operator" : null);
  },
});

const style = HighlightStyle.define([
  { tag: [tags.keyword, tags.operator], class: "token-keyword" },
  { tag: [tags.number, tags.atom], class: "token-constant" },
  { tag: tags.string, class: "token-text" },
  { tag: tags.comment, class: "token-comment" },
  { tag: tags.propertyName, class: "token-field" },
  { tag: tags.function(tags.variableName), class: "token-function" },
]);

const BY_SIGN = StreamLanguage.define(parser(null));
const ALWAYS_SHEET = StreamLanguage.define(parser(true));
const colours = syntaxHighlighting(style);

export const highlighting = (isAlwaysSheet) => [isAlwaysSheet ? ALWAYS_SHEET : BY_SIGN, colours];

export const isSheet = (state) => state.facet(language) === ALWAYS_SHEET || /^\s*=/.test(state.doc.toString());
