// <exprlang-editor>: a form control for a formula.
import { Box } from "./box.js";
import { Checker } from "./checker.js";
import { element, fire } from "./dom.js";
import css from "./editor.css";
import { descriptionOf, nameOf } from "./labels.js";
import { Messages } from "./messages.js";
import { post } from "./server.js";
import { gateOf } from "./submitting.js";

const TAG = "exprlang-editor";
const TYPING_PAUSE = 250;
const TEXTS = ["endpoint", "name", "placeholder", "syntax"];
const FLAGS = ["disabled", "quiet", "readOnly", "required"];
const OTHER_PROPERTIES = ["declared", "headers", "transport", "value"];
const LABELS = ["id", "aria-label", "aria-labelledby", "aria-describedby"];

// A policy of `style-src 'self'` forbids a <style>, but not a sheet that a script makes.
const sheets = new WeakMap();
function sheetFor(page) {
  if (!sheets.has(page)) sheets.set(page, new page.defaultView.CSSStyleSheet()).get(page).replaceSync(css);
  return sheets.get(page);
}

function jsonOrText(text) {
  try {
    return JSON.parse(text);
  } catch {
    return text; // The server says what is wrong with it.
  }
}

export class ExprlangEditor extends HTMLElement {
  static formAssociated = true;
  static observedAttributes = [...TEXTS, ...FLAGS, ...LABELS, "returns", "value"].map((each) => each.toLowerCase());

  static {
    const define = (name, get, set) => Object.defineProperty(this.prototype, name, { get, set, configurable: true });
    for (const name of TEXTS) {
      define(
        name,
        function () {
          return this.getAttribute(name) ?? "";
        },
        function (text) {
          if (text == null) this.removeAttribute(name);
          else this.setAttribute(name, text);
        },
      );
    }
    for (const name of FLAGS) {
      define(
        name,
        function () {
          return this.hasAttribute(name);
        },
        function (isOn) {
          this.toggleAttribute(name, Boolean(isOn));
        },
      );
    }
    for (const name of ["form", "labels", "validity", "validationMessage", "willValidate"]) {
      define(name, function () {
        return this.#internals[name];
      });
    }
  }

  #internals = this.attachInternals();
  #root = this.attachShadow({ mode: "open", delegatesFocus: true });
  #box = new Box({
    ask: (...question) => this.#ask(...question),
    onEdit: (isByUser) => this.#edited(isByUser),
    onRun: () => fire(this, "run"),
  });
  #checker = new Checker(
    (signal) => this.#ask("check", { formula: this.value }, signal),
    (isSettled) => (isSettled ? this.#checked() : this.#refresh()),
  );
  #messages = new Messages({ select: (span) => this.select(span), retry: () => (this.focus(), this.check()) });
  #description = element("span", { id: "description", hidden: true });
  #declared = {};
  #headers = {};
  #transport = null;
  #askedWith = null;
  #gate = null;
  /** As for an <input>, the attribute `value` counts only until the text is changed in another way. */
  #isDirty = false;
  /** The text that the next `change` event is measured from. */
  #committed = "";

  constructor() {
    super();
    this.#root.append(this.#box.dom, this.#messages.dom, this.#description);
    this.#root.addEventListener("input", (event) => event.stopPropagation()); // The browser's comes before the value.
    this.#box.dom.addEventListener("focusin", () => this.#refresh());
    this.#box.dom.addEventListener("focusout", () => this.#commit());
    this.addEventListener("click", (event) => event.composedPath()[0] === this && this.focus()); // From a label.
  }

  connectedCallback() {
    if (!this.isConnected || this.#box.content) return;
    for (const name of [...TEXTS, ...FLAGS, ...OTHER_PROPERTIES].filter((each) => Object.hasOwn(this, each))) {
      const early = this[name]; // It was set before this module had loaded, and hides the class's.
      delete this[name];
      this[name] = early;
    }
    this.#root.adoptedStyleSheets = [sheetFor(this.ownerDocument)];
    this.#box.mount(this.#root);
    this.#recheck();
  }

  disconnectedCallback() {
    this.#box.unmount();
    this.#checker.suspend();
    this.#refresh();
  }

  attributeChangedCallback(name, before, now) {
    if (name === "value" && !this.#isDirty) this.#replace(now ?? "");
    else if (before !== now && (name === "endpoint" || name === "returns")) this.#recheck();
    else this.#refresh();
  }

  formAssociatedCallback(form) {
    if (form) gateOf(form); // A copy of a form has the marks of its original's.
    this.#refresh();
  }

  formDisabledCallback() {
    this.#refresh();
  }

  formResetCallback() {
    gateOf(this.form).drop();
    this.#isDirty = false;
    this.#replace(this.getAttribute("value") ?? "");
  }

  formStateRestoreCallback(state) {
    this.value = state;
  }

  get value() {
    return this.#box.text;
  }

  set value(text) {
    this.#isDirty = true;
    this.#replace(String(text ?? ""));
  }

  get analysis() {
    return this.#checker.analysis;
  }

  get declared() {
    return this.#declared;
  }

  set declared(members) {
    this.#declared = members ?? {};
    this.#recheckIfOtherwiseAsked();
  }

  get headers() {
    return this.#headers;
  }

  set headers(headers) {
    this.#headers = headers ?? {};
    this.#recheckIfOtherwiseAsked();
  }

  get transport() {
    return this.#transport;
  }

  set transport(transport) {
    this.#transport = transport ?? null;
    this.#recheckIfOtherwiseAsked();
  }

  /** Gives the answer; null for an empty formula, or if there is none. */
  async check() {
    return this.#isEmpty ? null : this.#checker.start();
  }

  checkValidity() {
    return this.#internals.checkValidity();
  }

  reportValidity() {
    return this.#internals.reportValidity();
  }

  focus(options) {
    this.#box.focus(options);
  }

  insert(text) {
    this.#box.insert(text);
    this.focus();
  }

  select(span = { start: 0, end: Infinity }) {
    this.#box.select(span);
    this.focus();
  }

  point(span) {
    this.#box.point(span);
  }

  get #isEmpty() {
    return !this.value.trim();
  }

  async #ask(route, question, signal) {
    const returns = this.getAttribute("returns");
    const body = { ...(returns && { returns: jsonOrText(returns) }), ...this.#declared, ...question };
    if (this.#transport) return this.#transport.call(null, route, body, signal);
    return post(this.endpoint, this.#headers, route, body, signal);
  }

  #replace(text) {
    this.#box.replace(text);
    this.#committed = this.value;
  }

  #commit() {
    if (this.value === this.#committed) return;
    this.#committed = this.value;
    this.dispatchEvent(new Event("change", { bubbles: true }));
  }

  #edited(isByUser) {
    // What was being submitted is gone. The browser will say that the new text is not checked yet.
    if (isByUser) this.#gate?.release();
    this.#isDirty ||= isByUser;
    this.#recheck(isByUser ? TYPING_PAUSE : 0);
    if (isByUser) this.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  }

  /** A framework sets the properties again at each render, to equal objects and a new function. */
  #recheckIfOtherwiseAsked() {
    const before = this.#askedWith;
    this.#askedWith = JSON.stringify([this.#declared, this.#headers, this.#transport !== null]);
    if (this.#askedWith !== before) this.#recheck();
  }

  #recheck(delay = 0) {
    if (this.#isEmpty) return this.#checker.clear();
    if (this.isConnected) return this.#checker.start(delay);
    this.#checker.suspend();
    this.#refresh();
  }

  #checked() {
    const { analysis, failure } = this.#checker;
    const diagnostics = analysis?.diagnostics ?? [];
    this.#box.underline(diagnostics);
    if (failure) this.#messages.showFailure({ ...failure, message: this.#problem });
    else this.#messages.show(diagnostics, this.value.includes("\n"));
    this.#refresh();
    if (analysis) fire(this, "analysis", analysis);
    if (failure) fire(this, "unchecked", { message: failure.message, hint: failure.hint ?? null });
  }

  /** Why the formula cannot be submitted. Empty if it can. */
  get #problem() {
    const { analysis, failure, isStale } = this.#checker;
    if (this.#isEmpty) return this.required ? "Enter a formula." : "";
    if (failure && !isStale) return `the formula could not be checked: ${failure.message}`;
    if (isStale || !analysis) return "The formula is still being checked. Try again in a moment.";
    if (analysis.ok) return "";
    return analysis.diagnostics.find((each) => each.severity === "error")?.message || "The formula has a mistake.";
  }

  /** Brings the box and the form up to date with the attributes and the check. */
  #refresh() {
    const { analysis, failure, isStale } = this.#checker;
    const [problem, isDisabled] = [this.#problem, this.matches(":disabled")];
    this.#box.configure({
      isDisabled,
      isReadOnly: this.readOnly,
      isSheet: this.syntax === "sheet",
      placeholder: this.placeholder,
      attributes: {
        "aria-label": nameOf(this),
        "aria-describedby": "messages description",
        "aria-disabled": String(isDisabled),
        "aria-invalid": String(analysis?.ok === false),
        "aria-required": String(this.required),
      },
    });
    this.#description.textContent = descriptionOf(this);
    Object.assign(this.#messages.dom, { ariaLive: this.quiet ? "off" : "polite", hidden: this.quiet });
    this.#internals.setFormValue(this.value);
    const flags = problem ? { [this.#isEmpty ? "valueMissing" : "customError"]: true } : {};
    this.#internals.setValidity(flags, problem, this.#box.content);

    const isUnchecked = this.isConnected && this.willValidate && !this.#isEmpty && (isStale || failure);
    const gate = isUnchecked && this.form ? gateOf(this.form) : null;
    if (gate !== this.#gate) this.#gate?.forget(this);
    (this.#gate = gate)?.waitFor(this, isStale);
  }
}

// A page may load the module from two addresses.
if (!customElements.get(TAG)) customElements.define(TAG, ExprlangEditor);
