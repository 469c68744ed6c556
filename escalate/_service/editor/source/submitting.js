// Holds a form's submission until its formulas are checked, and then repeats it.
//
// An unchecked formula is invalid, and an invalid form fires no `submit` to hold. So for that time the form gets
// `novalidate`. The repeated submission is without it, and the browser validates every control as usual.

const MARK = "data-exprlang-unchecked";
const gates = new WeakMap();

export function gateOf(form) {
  if (!gates.has(form)) gates.set(form, new Gate(form));
  return gates.get(form);
}

class Gate {
  #form;
  /** Each editor whose formula is not known to be good or bad, and whether its check is under way. */
  #unchecked = new Map();
  #held = null;
  #listening = null;

  constructor(form) {
    this.#form = form;
    if (form.hasAttribute(MARK)) this.#mark(false);
  }

  waitFor(editor, isChecking) {
    this.#unchecked.set(editor, isChecking);
    this.#update();
  }

  forget(editor) {
    if (this.#unchecked.delete(editor)) this.#update();
  }

  /** Ends the wait. The browser then submits the form, or says why not. */
  release() {
    const held = this.#held;
    if (held) setTimeout(() => held === this.#held && this.#repeat());
  }

  /** Ends the wait, and submits nothing. */
  drop() {
    this.#held = null;
  }

  get #isChecking() {
    return [...this.#unchecked.values()].includes(true);
  }

  #update() {
    if (this.#unchecked.size) this.#close();
    else this.#open();
    // Not at once, as the page may start another check when it hears of this one.
    if (this.#held && !this.#isChecking) setTimeout(() => this.#held && !this.#isChecking && this.#repeat());
  }

  #repeat() {
    const { submitter } = this.#held;
    this.#held = null;
    this.#open();
    if (this.#form.isConnected) this.#form.requestSubmit(submitter?.form === this.#form ? submitter : undefined);
    this.#update();
  }

  #close() {
    if (this.#listening || this.#form.noValidate) return; // A form that is not validated need not wait.
    const { signal } = (this.#listening = new AbortController());
    const root = this.#form.getRootNode();
    // From the top, so that none of the page's listeners sees a submission that may never happen.
    (root.defaultView ?? root).addEventListener("submit", (event) => this.#hold(event), { capture: true, signal });
    this.#mark(true);
  }

  #open() {
    if (!this.#listening) return;
    this.#listening.abort();
    this.#listening = null;
    this.#mark(false);
  }

  #mark(isOn) {
    for (const name of ["novalidate", MARK]) this.#form.toggleAttribute(name, isOn);
  }

  #hold(event) {
    if (event.target !== this.#form || event.submitter?.formNoValidate) return;
    event.preventDefault();
    event.stopImmediatePropagation();
    if (this.#held) return; // A second click must not send it twice, nor start the wait again.
    this.#held = { submitter: event.submitter };
    for (const editor of [...this.#unchecked.keys()]) editor.check();
  }
}
