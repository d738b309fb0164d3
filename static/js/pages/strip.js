// All the pages, one under another in a box that scrolls. Only those near the view are in the DOM.
import { between } from "./boxes.js";
import { Sheet } from "./sheet.js";

// In pixels: around a page, and its width at 100% where there is room.
const [GAP, WIDEST] = [12, 900];
// In milliseconds. Pages that are only scrolled past are never fetched.
const SETTLED_AFTER = 90;

/** A place is {page, x, y}, in fractions of that page. */
export class Strip {
  sheets = new Map();
  zoom = 1;
  width = 0;
  #tops = [];
  #timer = 0;
  // The place at the top of the view, which stays there when the pages change size.
  #place = null;

  /** `ratios` has each page's height over its width. `changed` is called when other pages or words are in view. */
  constructor(box, address, text, ratios, changed) {
    Object.assign(this, { box, address, text, ratios, changed, element: box.querySelector(".strip") });
    box.addEventListener("scroll", () => this.#fill(SETTLED_AFTER));
  }

  /** Size the pages to the box and the zoom. */
  layOut() {
    const { box, element } = this;
    if (!box.clientWidth) return;
    const across = box.scrollWidth ? (box.scrollLeft + box.clientWidth / 2) / box.scrollWidth : 0.5;
    const width = Math.max(Math.round(Math.min(box.clientWidth - 2 * GAP, WIDEST) * this.zoom), 1);
    if (width !== this.width) {
      this.width = width;
      this.#tops = [GAP];
      for (const ratio of this.ratios) this.#tops.push(this.#tops.at(-1) + Math.round(width * ratio) + GAP);
      Object.assign(element.style, { width: `${width}px`, height: `${this.#tops.at(-1)}px` });
      for (const sheet of this.sheets.values()) this.#position(sheet);
      box.scrollLeft = across * box.scrollWidth - box.clientWidth / 2;
      if (this.#place) box.scrollTop = this.topOf(this.#place);
    }
    this.#fill(SETTLED_AFTER);
  }

  topOf({ page, y }) {
    return this.#tops[page - 1] + y * this.width * this.ratios[page - 1];
  }

  /** The place so many pixels from the strip's top. */
  placeAt(top) {
    const page = between(1, this.#tops.findLastIndex((each) => each - GAP / 2 <= top) + 1, this.ratios.length);
    return { page, y: (top - this.#tops[page - 1]) / (this.width * this.ratios[page - 1]) };
  }

  /** The place under a pointer. */
  placeOf({ clientX, clientY }) {
    const { left, top } = this.element.getBoundingClientRect();
    return { ...this.placeAt(clientY - top), x: (clientX - left) / this.width };
  }

  /** The places at the view's top and bottom. */
  get inView() {
    return [0, this.box.clientHeight].map((down) => this.placeAt(this.box.scrollTop + down));
  }

  /** The number of the page that is being read. */
  get page() {
    const { scrollTop, scrollHeight, clientHeight } = this.box;
    if (scrollTop > 0 && scrollTop + clientHeight >= scrollHeight - 1) return this.ratios.length;
    return this.placeAt(scrollTop + Math.min(clientHeight / 3, scrollTop, (this.width * this.ratios[0]) / 3) + GAP)
      .page;
  }

  /** Bring a place to the top of the view, or a share of its height below that. */
  scrollTo(place, share = 0) {
    this.box.scrollTop = this.topOf(place) - GAP / 2 - share * this.box.clientHeight;
    this.#fill(this.sheets.size ? SETTLED_AFTER : 0);
  }

  /** Scroll as little as is needed to a box on a page. */
  reveal(page, [left, top, right, bottom]) {
    const { box, width, element } = this;
    const [high, low] = [top, bottom].map((y) => this.topOf({ page, y }) - box.scrollTop);
    if (high < 8 || low > box.clientHeight - 8) this.scrollTo({ page, y: top }, 1 / 4);
    const [from, to] = [left, right].map((x) => element.offsetLeft + x * width - box.scrollLeft);
    if (from < 0 || to > box.clientWidth) box.scrollLeft += from - 2 * GAP;
  }

  #position({ element, number }) {
    element.style.top = `${this.#tops[number - 1]}px`;
    element.style.height = `${this.#tops[number] - this.#tops[number - 1] - GAP}px`;
  }

  #fill(wait) {
    const { scrollTop, clientHeight } = this.box;
    if (!clientHeight || !this.width) return;
    this.#place = scrollTop ? this.placeAt(scrollTop) : null;
    const [first, last] = [-0.5, 1.5].map((views) => this.placeAt(scrollTop + views * clientHeight).page);
    for (const [number, sheet] of this.sheets) {
      if (number >= first - 1 && number <= last + 1) continue;
      sheet.remove();
      this.sheets.delete(number);
    }
    for (let number = first; number <= last; number++) {
      if (this.sheets.has(number)) continue;
      const sheet = new Sheet(this, number);
      this.sheets.set(number, sheet);
      this.#position(sheet);
      this.element.insertBefore(sheet.element, this.sheets.get(number + 1)?.element ?? null);
    }
    if (wait) this.#timer ||= setTimeout(() => this.#load(scrollTop), wait);
    else this.#load(scrollTop);
    this.changed();
  }

  /** Fetch the pages, from the one being read outwards, unless the view has raced on since `scrollTop`. */
  #load(scrollTop) {
    clearTimeout(this.#timer);
    this.#timer = 0;
    if (Math.abs(this.box.scrollTop - scrollTop) > this.box.clientHeight) return this.#fill(SETTLED_AFTER);
    const off = ({ number }) => Math.abs(number - this.page);
    for (const sheet of [...this.sheets.values()].sort((one, other) => off(one) - off(other))) {
      sheet.load(this.width * Math.max(this.ratios[sheet.number - 1], 1) * devicePixelRatio);
    }
  }
}
