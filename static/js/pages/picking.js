// Picks words or a region on the pages, by mouse, touch or keyboard. Words go to the reader's cursor.
import { element } from "../desk/elements.js";
import { between, nearestWord, position } from "./boxes.js";
import { regionQuote, selectWords } from "./selection.js";

// A finger that rests this many milliseconds selects. One that moves sooner scrolls.
const LONG_PRESS = 350;
// In pixels: how far a press may wander and still be a click, and how near an edge a drag begins to scroll.
const [SLACK, EDGE] = [5, 24];
// In page widths: how far from a word a tap may land.
const NEAR = 0.04;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const STEP = 0.02;

export class Picking {
  /** Whether a drag draws a region. */
  boxing = false;
  #regions = [];
  // The cursor's span when the regions were picked. They go when it moves.
  #span = "null";
  #anchor = null;
  #press = null;

  constructor(view, signal) {
    Object.assign(this, { view, strip: view.strip, cursor: view.reader.cursor });
    const key = element("kbd", { "aria-hidden": "true" }, "E");
    this.offer = element("button", { type: "button", class: "button primary small offer", hidden: "" }, "Cite", key);
    this.offer.addEventListener("click", () => view.reader.citing.cite(""));
    this.frames = element("div", {});
    const { element: strip, box } = this.strip;
    strip.append(this.frames, this.offer);
    strip.addEventListener("pointerdown", (event) => this.#begin(event));
    strip.addEventListener("pointermove", (event) => this.#move(event));
    strip.addEventListener("pointerup", (event) => this.#end(event));
    strip.addEventListener("pointercancel", () => this.#release());
    strip.addEventListener("click", (event) => this.#clickAgain(event));
    strip.addEventListener("touchmove", (event) => this.#press?.dragging && event.preventDefault(), { passive: false });
    strip.addEventListener("contextmenu", (event) => this.#press?.touch && event.preventDefault());
    document.addEventListener("keydown", (event) => box.checkVisibility() && this.#key(event), {
      capture: true,
      signal,
    });
    document.addEventListener("copy", (event) => this.#copy(event), { signal });
  }

  /** The regions that are picked, as page quotes. */
  get regions() {
    return this.#span === String(this.cursor.span(this.view.text)) ? this.#regions : [];
  }

  /** Taking the regions lets go of them. */
  takeRegions() {
    const { regions } = this;
    this.#regions = [];
    this.box(false);
    return regions;
  }

  /** Begin or end the drawing of a region. For the keyboard it begins with a box in view. */
  box(boxing, byKey = false) {
    if (boxing !== this.boxing) this.#pick(null, []);
    this.boxing = boxing;
    if (boxing && byKey) this.#nudge([0, 0], false);
    this.view.showBoxing(boxing, byKey);
  }

  /** Frame the picked regions, and put the "Cite" button by the end of what is picked. */
  draw() {
    const { strip, regions, offer, view } = this;
    const height = strip.element.offsetHeight;
    const inStrip = (page, box) => box.map((side, at) => (at % 2 ? strip.topOf({ page, y: side }) / height : side));
    const frame = ({ page, box }) => position(element("div", { class: "region picked" }), inStrip(page, box));
    this.frames.replaceChildren(...regions.map(frame));
    const sheets = this.cursor.span(view.text) ? [...strip.sheets.values()].sort((a, b) => a.number - b.number) : [];
    const words = sheets.flatMap((sheet) =>
      sheet.wordsIn(...this.cursor.units).map(({ box }) => ({ page: sheet.number, box })),
    );
    const bottom = ({ page, box }) => strip.topOf({ page, y: box[3] });
    const { scrollTop, scrollLeft, clientHeight, clientWidth } = strip.box;
    const last = [...words, ...regions].findLast(
      (each) => bottom(each) > scrollTop && strip.topOf({ page: each.page, y: each.box[1] }) < scrollTop + clientHeight,
    );
    offer.hidden = !last || Boolean(this.#press?.dragging) || !view.citable;
    if (offer.hidden) return;
    const edge = scrollLeft - strip.element.offsetLeft;
    offer.style.left = `${between(edge, last.box[2] * strip.width - 30, edge + clientWidth - offer.offsetWidth - 4)}px`;
    offer.style.top = `${Math.min(bottom(last) + 6, scrollTop + clientHeight - offer.offsetHeight - 4)}px`;
  }

  #pick(units, regions) {
    const { text } = this.view;
    if (units) this.cursor.cover(text, [units[0], units[0] + 1], [units[1] - 1, units[1]]);
    else this.cursor.hide();
    this.#regions = regions;
    this.#span = String(this.cursor.span(text));
  }

  #wordAt(pointer) {
    const { page, x, y } = this.strip.placeOf(pointer);
    const words = this.strip.sheets.get(page)?.words;
    return words?.length ? { page, words, ...nearestWord(words, [x, y], this.strip.ratios[page - 1]) } : null;
  }

  #select(head, anchor = this.#anchor) {
    if (!head || !anchor) return;
    this.#anchor = anchor;
    const { units, regions } = selectWords(anchor, head);
    if (String(units) !== String(this.cursor.shown && this.cursor.units) || regions.length || this.#regions.length) {
      this.#pick(units, regions);
    }
    this.selected = this.#span;
  }

  /** Whether the last selection by a pointer still stands, so that it can be made longer. */
  get #standing() {
    const span = this.cursor.span(this.view.text);
    return Boolean(this.#anchor && (span || this.regions.length)) && this.selected === String(span);
  }

  #frame(page, box) {
    const [left, top, right, bottom] = box;
    const within = ({ box: [l, t, r, b] }) =>
      (l + r) / 2 >= left && (l + r) / 2 <= right && (t + b) / 2 >= top && (t + b) / 2 <= bottom;
    const words = this.strip.sheets.get(page)?.words?.filter(within) ?? [];
    this.#anchor = null;
    this.#pick(null, Math.min(right - left, bottom - top) > 0.002 ? [regionQuote(page, box, words)] : []);
  }

  #begin(event) {
    if (event.button || event.target.closest("button")) return;
    if (!event.isPrimary) return this.#release();
    const [touch, place, word] = [event.pointerType === "touch", this.strip.placeOf(event), this.#wordAt(event)];
    const wordless = this.view.unread.includes(place.page) || this.strip.sheets.get(place.page)?.words?.length === 0;
    const boxing = this.view.citable && (this.boxing || event.altKey || wordless);
    const anchor = event.shiftKey && this.#standing ? this.#anchor : word;
    const press = { touch, place, anchor, boxing, start: event, pointer: event, dragging: false };
    this.#press = press;
    if (touch && !this.boxing) press.timer = setTimeout(() => this.#drag(press), LONG_PRESS);
    if (!touch) this.strip.element.setPointerCapture(event.pointerId);
  }

  #move(event) {
    const press = this.#press;
    if (!press || !event.isPrimary) return;
    press.pointer = event;
    const moved = Math.hypot(event.clientX - press.start.clientX, event.clientY - press.start.clientY) > SLACK;
    if (press.dragging || !moved) return;
    if (!press.touch || this.boxing) this.#drag(press);
    else this.#release();
  }

  /** Follow the pointer in every frame, since the pages can also move under it. */
  #drag(press) {
    if (this.#press !== press) return;
    press.dragging = true;
    const { box } = this.strip;
    const { left, top, right, bottom } = box.getBoundingClientRect();
    const { clientX, clientY } = press.pointer;
    const beyond = (low, at, high) => (at - between(low + EDGE, at, high - EDGE)) / 3;
    if (press.pointer !== press.start) box.scrollBy(beyond(left, clientX, right), beyond(top, clientY, bottom));
    this.#follow(press);
    requestAnimationFrame(() => this.#drag(press));
  }

  #follow({ boxing, pointer, place, anchor }) {
    if (!boxing) return this.#select(this.#wordAt(pointer), anchor);
    const now = this.strip.placeOf(pointer);
    const y = now.page === place.page ? now.y : Number(now.page > place.page);
    const corners = [Math.min(place.x, now.x), Math.min(place.y, y), Math.max(place.x, now.x), Math.max(place.y, y)];
    const box = corners.map((side) => between(0, side, 1));
    this.#frame(place.page, box);
  }

  #end(event) {
    const press = this.#press;
    if (!press) return;
    press.pointer = event;
    const word = this.#wordAt(event);
    if (press.dragging || (event.shiftKey && !press.boxing)) this.#follow(press);
    else if (press.touch && !press.boxing && word?.distance < NEAR) this.#tap(word);
    else this.#pick(null, []);
    this.#release();
  }

  /** One tap picks a word, and the next all the words up to another. */
  #tap(word) {
    const first = !this.#standing;
    this.#select(word, first ? word : this.#anchor);
    if (first && this.view.citable) this.view.say("Tap the last word to pick more, or the margin to let go.");
  }

  /** A double click picks a word, and a third its sentence. */
  #clickAgain(event) {
    if (event.detail < 2 || event.pointerType === "touch" || event.target.closest("button") || this.boxing) return;
    const word = this.#wordAt(event);
    this.#select(word, word);
    if (event.detail > 2 && this.cursor.shown) this.cursor.place(this.view.text, ...this.cursor.units);
  }

  #release() {
    clearTimeout(this.#press?.timer);
    this.#press = null;
    this.view.redraw();
  }

  #key(event) {
    if (event.target.closest("input, textarea, select, dialog")) return;
    if (event.key === "Escape") {
      this.box(false);
      this.#pick(null, []);
    } else if (this.boxing && event.key in ARROWS) {
      event.preventDefault();
      event.stopPropagation();
      this.#nudge(ARROWS[event.key], event.shiftKey);
    }
  }

  /** Move the region by a step, or else its lower right corner. */
  #nudge([across, down], resize) {
    const { strip } = this;
    const middle = strip.placeAt(strip.box.scrollTop + strip.box.clientHeight / 2);
    const y = between(0, middle.y - 0.05, 0.9);
    const inView = ({ page }) => page >= strip.inView[0].page && page <= strip.inView[1].page;
    const { page, box } = this.regions.find(inView) ?? { page: middle.page, box: [0.3, y, 0.7, y + 0.1] };
    const moved = [...box];
    for (const [side, by] of [across, down].entries()) {
      const least = resize ? STEP / 2 - (box[side + 2] - box[side]) : -box[side];
      const step = between(least, by * STEP, 1 - box[side + 2]);
      moved[side + 2] += step;
      if (!resize) moved[side] += step;
    }
    this.#frame(page, moved);
    strip.reveal(page, moved);
  }

  #copy(event) {
    const span = this.cursor.span(this.view.text);
    const words = span ? this.view.text.quote(span) : this.regions[0]?.text;
    if (!words || !getSelection().isCollapsed || event.target.closest?.("input, textarea")) return;
    event.clipboardData.setData("text/plain", words);
    event.preventDefault();
  }
}
