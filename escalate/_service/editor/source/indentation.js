// A new line starts under the one before, and in Python syntax further in after a colon.
import { indentService, indentUnit } from "@codemirror/language";
import { isSheet } from "./highlighting.js";

const OPENS_A_BLOCK = /^(?:[^#"']|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')*:\s*(?:#.*)?$/;

export const indentation = [
  indentUnit.of("    "),
  indentService.of((context, position) => {
    const { text, from } = context.lineAt(position, -1);
    const isDeeper = !isSheet(context.state) && OPENS_A_BLOCK.test(text);
    return context.lineIndent(from, -1) + (isDeeper ? context.unit : 0);
  }),
];
