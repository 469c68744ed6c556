// Requests to the server, with its token where it has one.
import { byId } from "./dom.js";
import { parse } from "./values.js";

export class Failure extends Error {
  /** One that `mayPass` is of the server's state, and not of what was asked. */
  constructor({ message, hint, span }, { mayPass = false } = {}) {
    super(message);
    Object.assign(this, { hint, span, mayPass });
  }
}

/** Gives a signal for each new attempt and aborts the one before, so that a late reply never lands. */
export function latest() {
  let controller;
  return () => {
    controller?.abort();
    controller = new AbortController();
    return controller.signal;
  };
}

let token = null;
let asking = null;

function askForToken() {
  asking ??= new Promise((resolve) => {
    const dialog = byId("token-dialog");
    byId("token-refused").hidden = token === null;
    dialog.onclose = () => {
      if (!byId("token").validity.valid) return dialog.showModal(); // Nothing works without it.
      [token, asking] = [byId("token").value, null];
      byId("token").value = "";
      resolve();
    };
    dialog.showModal();
  });
  return asking;
}

// The server refuses half of a surrogate pair, which a cut through an emoji can leave.
const wellFormed = (_, value) => (typeof value === "string" ? value.toWellFormed() : value);

/** Throws a `Failure`, or the signal's reason. */
export async function request(path, body, signal) {
  const sent = body && JSON.stringify(body, wellFormed);
  if (asking || (token === null && document.body.dataset.hasToken === "1")) await askForToken();
  for (;;) {
    const offered = token;
    const { response, text } = await send(path, sent, signal);
    signal?.throwIfAborted();
    if (response.status !== 401) return read(response, text);
    if (offered === token) await askForToken();
  }
}

async function send(path, body, signal) {
  const headers = { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token}` }) };
  try {
    const response = await fetch(path, { method: body ? "POST" : "GET", headers, body, signal });
    return { response, text: await response.text() };
  } catch {
    signal?.throwIfAborted();
    const hint = "check that `exprlang serve` is still running";
    throw new Failure({ message: "the server does not answer", hint }, { mayPass: true });
  }
}

function read(response, text) {
  const reply = response.headers.get("Content-Type")?.includes("json") ? parse(text) : null;
  if (!response.ok || !reply) {
    const problem = reply?.error ?? { message: `the server answered with status ${response.status}` };
    throw new Failure(problem, { mayPass: response.status >= 500 || response.status === 429 });
  }
  return reply;
}

/** For a `catch`: shows a failure, unless a newer attempt has taken over. */
export function report(error, signal, show) {
  if (signal?.aborted) return;
  if (!(error instanceof Failure)) throw error;
  show(error);
}
