// The server counts code points. JavaScript counts UTF-16 units, of which an emoji has two.

export const toCodePoints = (text, units) => [...text.slice(0, units)].length;

function toUnits(text, points) {
  let units = 0;
  for (; points > 0 && units < text.length; points--) units += text.codePointAt(units) > 0xffff ? 2 : 1;
  return units;
}

export const toRange = (text, span) => ({ from: toUnits(text, span.start), to: toUnits(text, span.end) });
