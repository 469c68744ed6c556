// The requests to the endpoint.

const LONGEST_WAIT = 15_000;
const BUSY = [429, 502, 503, 504];

/** With `mayPass`, it is worth asking again later. */
const failure = (message, { hint, mayPass }) => Object.assign(new Error(message), { hint, mayPass });

function address(endpoint, route) {
  const url = endpoint ? new URL(endpoint, document.baseURI) : new URL(".", import.meta.url);
  url.pathname = `${url.pathname.replace(/\/+$/, "")}/${route}`;
  return url;
}

export async function post(endpoint, headers, route, body, signal) {
  const sent = new Headers(headers);
  sent.set("Content-Type", "application/json");
  const request = new Request(address(endpoint, route), { method: "POST", headers: sent, body: JSON.stringify(body) });
  let response, text;
  try {
    response = await fetch(request, { signal: AbortSignal.any([signal, AbortSignal.timeout(LONGEST_WAIT)]) });
    text = await response.text();
  } catch {
    throw failure("the server does not answer", { mayPass: true });
  }
  const answer = parsed(text);
  if (response.ok && answer) return answer;
  const { message, hint } = answer?.error ?? {};
  const otherwise = response.ok ? "the server's answer is not JSON" : `the server answered ${response.status}`;
  throw failure(message ?? otherwise, { hint, mayPass: BUSY.includes(response.status) });
}

function parsed(text) {
  try {
    return JSON.parse(text);
  } catch {
    return null; // Such as a page to log in.
  }
}
