// Puts in the table only the rows that are near the part in sight. Laying out hundreds with each key would be slow.
import { byId, element } from "./dom.js";

const STEP = 10;
const DRAWN = 5 * STEP;

const spacer = () =>
  element("tbody", { ariaHidden: "true", className: "spacer" }, element("tr", {}, element("td", {})));

export class Drawing {
  #above = spacer();
  #body = element("tbody", {});
  #below = spacer();
  #rows = [];
  #first = 0;
  #height = 0;
  #domOf;
  #onDraw;

  /** `domOf(row)` gives a row's element, up to date. `onDraw` follows each change. */
  constructor(domOf, onDraw) {
    [this.#domOf, this.#onDraw] = [domOf, onDraw];
    byId("table").append(element("thead", {}), this.#above, this.#body, this.#below);
    byId("scroller").onscroll = () => this.#follow();
  }

  show(rows) {
    this.#rows = rows;
    byId("table").ariaRowCount = rows.length + 1;
    this.#draw(this.#firstInReach());
  }

  /** Scrolls a row that is not drawn, or any if `isCentred`, to the middle. */
  reveal(row, { isCentred = false } = {}) {
    if (row.dom?.isConnected && !isCentred) return;
    byId("scroller").scrollTop = (this.#rows.indexOf(row) + 2) * this.#height - byId("scroller").clientHeight / 2;
    this.#follow();
  }

  #firstInReach() {
    const top = this.#height ? Math.floor(byId("scroller").scrollTop / this.#height / STEP) * STEP : 0;
    return Math.max(0, Math.min(top - STEP, this.#rows.length - DRAWN));
  }

  #follow() {
    const first = this.#firstInReach();
    if (first === this.#first) return;
    // Columns may widen for the rows that come, but do not jump back.
    const widths = [...byId("table").tHead.rows[0].cells].map((cell) => [cell, cell.getBoundingClientRect().width]);
    for (const [cell, width] of widths) cell.style.minWidth = `${width}px`;
    this.#draw(first);
  }

  /** A row that stays is not moved, and so keeps the focus. */
  #draw(first) {
    this.#first = first;
    const wanted = this.#rows.slice(first, first + DRAWN).map(this.#domOf);
    for (const dom of [...this.#body.rows]) if (!wanted.includes(dom)) dom.remove();
    wanted.forEach((dom, at) => {
      dom.ariaRowIndex = first + at + 2;
      if (this.#body.rows[at] !== dom) this.#body.insertBefore(dom, this.#body.rows[at] ?? null);
    });
    this.#space(first, wanted.length); // Before measuring, which would scroll a table that has become shorter.
    this.#height = wanted[0]?.getBoundingClientRect().height ?? 0;
    this.#space(first, wanted.length);
    this.#onDraw();
  }

  #space(first, count) {
    this.#above.rows[0].style.height = `${first * this.#height}px`;
    this.#below.rows[0].style.height = `${(this.#rows.length - first - count) * this.#height}px`;
  }
}
