// Shows the server's tagged JSON as an author would write it.

/** A number that JavaScript would change, such as 2.0 or a long integer, keeps its digits. */
export function parse(text) {
  return JSON.parse(text, (_, value, context) =>
    typeof value === "number" && context && context.source !== String(value) ? { $number: context.source } : value,
  );
}

export const isSheet = (formula) => formula.trimStart().startsWith("=");

const tagOf = (value) => (value && typeof value === "object" ? Object.keys(value).find((key) => key[0] === "$") : null);

function entries(record) {
  if (!record.$dict) return Object.entries(record);
  return record.$dict.flatMap((key, at) => (at % 2 ? [] : [[key, record.$dict[at + 1]]]));
}

/** As a spreadsheet shows a float: to 15 digits, so 85.80000000000001 is 85.8, and 240.0 is 240. */
function rounded(digits) {
  if (!/[.e]/.test(digits)) return digits;
  const near = Number(Number(digits).toPrecision(15));
  return Number.isFinite(near) ? String(near) : digits;
}

/** With `isExact`, a float has all its digits. */
export function written(value, { isSheet = false, isExact = false } = {}) {
  const inner = (item) => written(item, { isSheet, isExact });
  const number = (digits) => (isExact ? digits : rounded(digits));
  if (typeof value === "number") return number(String(value));
  if (value === null) return isSheet ? "blank" : "None";
  if (typeof value === "boolean") return (isSheet ? ["FALSE", "TRUE"] : ["False", "True"])[Number(value)];
  if (typeof value !== "object") return JSON.stringify(value);
  if (Array.isArray(value)) return `[${value.map(inner).join(", ")}]`;
  const tag = tagOf(value);
  const body = value[tag];
  switch (tag) {
    case "$number":
      return number(body);
    case "$float":
    case "$decimal":
    case "$date":
      return body;
    case "$int":
      return (body[0] === "-" ? "-" : "") + BigInt(`0x${body.replace("-", "")}`);
    case "$text":
      return inner(new TextDecoder().decode(Uint8Array.from(body.match(/../g), (pair) => parseInt(pair, 16))));
    case "$datetime":
    case "$time":
      return body[0].replace("T", " ") + zone(body[2]);
    case "$timedelta":
      return duration(body);
    case "$tuple":
      return `(${body.map(inner).join(", ")}${body.length === 1 ? "," : ""})`;
    default: {
      const pairs = entries(value).map(([key, item]) => `${inner(key)}: ${inner(item)}`);
      return `{${pairs.join(", ")}}`;
    }
  }
}

export function shortened(text, most) {
  return text.length > most ? `${text.slice(0, most).replace(/[\ud800-\udbff]$/, "")}…` : text;
}

const twoDigits = (number) => String(number).padStart(2, "0");

function zone(named) {
  if (!Array.isArray(named)) return named ? ` ${named}` : "";
  const minutes = Math.round(Math.abs(named[0]) / 60e6);
  return `${named[0] < 0 ? "-" : "+"}${twoDigits(Math.floor(minutes / 60))}:${twoDigits(minutes % 60)}`;
}

function duration(microseconds) {
  const digits = written(microseconds);
  const size = BigInt(digits.replace("-", ""));
  const [seconds, fraction] = [size / 1_000_000n, size % 1_000_000n];
  const days = seconds / 86_400n;
  const clock = `${(seconds / 3600n) % 24n}:${twoDigits((seconds / 60n) % 60n)}:${twoDigits(seconds % 60n)}`;
  const parts = days ? [`${days} day${days === 1n ? "" : "s"}`] : [];
  if (!days || size % 86_400_000_000n) parts.push(clock + (fraction ? `.${String(fraction).padStart(6, "0")}` : ""));
  return (digits[0] === "-" ? "-" : "") + parts.join(" ");
}
