// The server counts code points. JavaScript counts UTF-16 units, of which an emoji has two.

export const toCodePoints = (text, units) => [...text.slice(0, units)].length;

export function toRange(text, span) {
  const characters = [...text];
  const units = (points) => characters.slice(0, points).join("").length;
  return { from: units(span.start), to: units(span.end) };
}
