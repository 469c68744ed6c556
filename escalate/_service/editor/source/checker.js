// Keeps one check under way at a time, so that an answer is always about the present text.

const RETRY_DELAYS = [1000, 2000, 4000, 8000, 16_000];

export class Checker {
  /** The last answer. */
  analysis = null;
  /** Why the last check gave none. */
  failure = null;
  /** Whether those two are about an earlier text. */
  isStale = false;
  #ask;
  #onChange;
  #timer;
  #controller;
  #waiting = [];
  #retries = 0;

  /** `ask(signal)` gives the server's answer. `onChange(isSettled)` follows each change of the three fields. */
  constructor(ask, onChange) {
    this.#ask = ask;
    this.#onChange = onChange;
  }

  /** Gives the answer, or null. If another check takes over, it gives the answer to that one. */
  start(delay = 0) {
    this.#retries = 0;
    this.#schedule(delay);
    this.isStale = true;
    this.#onChange(false);
    return new Promise((resolve) => this.#waiting.push(resolve));
  }

  /** For a text that needs no check. */
  clear() {
    this.#cancel();
    this.#settle(null, null);
  }

  /** Nothing is known until the next `start`. */
  suspend() {
    this.#cancel();
    this.isStale = true;
    for (const resolve of this.#waiting.splice(0)) resolve(null);
  }

  #cancel() {
    clearTimeout(this.#timer);
    this.#controller?.abort();
  }

  #schedule(delay) {
    this.#cancel();
    this.#timer = setTimeout(() => this.#run(), delay);
  }

  async #run() {
    const { signal } = (this.#controller = new AbortController());
    let [analysis, failure] = [null, null];
    try {
      const answer = await this.#ask(signal);
      if (!Array.isArray(answer?.diagnostics)) throw new Error("the server's answer is not that of a check");
      analysis = answer;
    } catch (error) {
      failure = { message: String(error?.message ?? error), hint: error?.hint, mayPass: error?.mayPass };
    }
    if (signal.aborted) return;
    this.#controller = null;
    if (failure?.mayPass && this.#retries < RETRY_DELAYS.length) this.#schedule(RETRY_DELAYS[this.#retries++]);
    this.#settle(analysis, failure);
  }

  #settle(analysis, failure) {
    Object.assign(this, { analysis, failure, isStale: false });
    for (const resolve of this.#waiting.splice(0)) resolve(analysis);
    this.#onChange(true);
  }
}
