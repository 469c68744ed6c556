// Formulas as a link. They are in its fragment, which a browser sends to no server.
import { Failure } from "./api.js";
import { fromBase64, toBase64 } from "./bytes.js";
import { isWork } from "./shapes.js";

const PREFIX = "#formulas=";

export function linkTo({ formulas, decimal, dots }) {
  const triples = formulas.map(({ kind, name, formula }) => [kind, name, formula]);
  const packed = toBase64(new TextEncoder().encode(JSON.stringify({ version: 1, formulas: triples, decimal, dots })));
  const safe = packed.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
  return location.origin + location.pathname + PREFIX + safe;
}

/** What the address holds, or null. It leaves the address, so that a reload keeps the edits that follow. */
export function takeLink(mostFormulas) {
  if (!location.hash.startsWith(PREFIX)) return null;
  const packed = location.hash.slice(PREFIX.length).replaceAll("-", "+").replaceAll("_", "/");
  history.replaceState(null, "", location.pathname + location.search);
  try {
    const { version, formulas, decimal, dots } = JSON.parse(new TextDecoder().decode(fromBase64(packed)));
    const written = formulas.map(([kind, name, formula]) => ({ kind, name, formula }));
    const work = { formulas: written, decimal: decimal === true, dots: dots === true };
    if (version === 1 && formulas.length <= mostFormulas && isWork(work)) return work;
  } catch {
    // It is said below.
  }
  throw new Failure({ message: "this link is damaged or cut short", hint: "ask for it again; your work is unchanged" });
}
