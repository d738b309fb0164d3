// The texts of a page, with search, highlights and a way to pick a passage.
import { drawLaterSteps } from "../viewer/later.js";
import { Viewer } from "../viewer/viewer.js";
import { Cursor } from "./cursor.js";
import { element } from "./elements.js";
import { paint, scroller, scrollToRange, standIns, TONES } from "./highlights.js";
import { Search } from "./search.js";
import { CitableText } from "./text.js";

// The key that makes the arrows step by words, as in any text field.
const BY_WORD = /Mac|iP/.test(navigator.platform) ? "altKey" : "ctrlKey";
const NO_PAGES = "The pages did not load. Reload to try again.";
const NO_HIGHLIGHTS = "This browser cannot highlight passages or matches. Update it to see them. Citing still works.";

export class Reader {
  /** The name of the text that citations now point into. */
  target = "";
  cursor = new Cursor();
  #marked = "";
  // While steps wait for their drawings, what to do again once they have them. Otherwise null.
  #redo = null;

  /** `root` holds parts/document.html, and any other element with data-text. */
  constructor(root) {
    if (CSS.highlights) CSS.highlights.clear();
    else root.querySelector(".side")?.prepend(element("p", { class: "notice warning" }, NO_HIGHLIGHTS));
    this.root = root;
    const texts = Array.from(root.querySelectorAll("[data-text]"), (each) => new CitableText(each));
    this.texts = new Map(texts.map((text) => [text.name, text]));
    this.viewer = new Viewer(root, this);
    const pages = root.querySelector("[data-pages]");
    this.pageStarts = pages?.dataset.starts?.split(" ").map(Number);
    if (pages) this.#openPages(pages);
    this.search = new Search(root, texts, (hit) => {
      const { element } = hit?.text ?? this.text;
      (standIns.get(element)?.box ?? element.closest('[tabindex="0"]')).focus({ preventScroll: true });
      if (!hit) return;
      this.cursor.place(hit.text, hit.from, hit.to);
      this.viewer.select(hit.text.span(hit.from, hit.to), hit.text.name);
    });
    if (root.querySelector(".step[data-waiting]")) this.#drawLaterSteps();
  }

  async #drawLaterSteps() {
    const redo = new Map();
    this.#redo = redo;
    this.search.partial = true;
    await drawLaterSteps(this.root, [...this.viewer.outputs.values()]);
    if (!this.root.isConnected) return;
    this.#redo = null;
    this.#marked = "";
    for (const action of redo.values()) action();
    this.search.complete();
  }

  /** Whether a span is on a step that is not drawn yet. */
  #waits(span, name) {
    return this.#redo !== null && this.viewer.outputs.get(name)?.stepOf(span)?.hasAttribute("data-waiting");
  }

  /** Only a document that has pages loads their code. If they cannot be had, its text is shown. */
  async #openPages(root) {
    try {
      const { openPages } = await import("../pages/view.js");
      this.pages = await openPages(root, this);
    } catch {
      const card = root.closest(".document");
      card.classList.remove("paged");
      card.querySelector(".page-tools").replaceChildren(NO_PAGES);
    }
  }

  get text() {
    return this.texts.get(this.target);
  }

  /** For `listen` of keys.js. */
  get keys() {
    const page = (by, { shiftKey, target }) => {
      const { inHand, resting } = this.viewer;
      const text = shiftKey ? this.texts.get("") : inHand?.stepped && !resting ? inHand.text : this.text;
      const box = scroller(target.matches('[tabindex="0"]') ? target : text.element);
      box.scrollTop += by * 0.85 * box.clientHeight;
    };
    const keys = {
      "/": () => this.search.open(),
      ArrowRight: (event) => this.cursor.move(this.text, 1, event.shiftKey),
      ArrowLeft: (event) => this.cursor.move(this.text, -1, event.shiftKey),
      PageDown: (event) => page(1, event),
      PageUp: (event) => page(-1, event),
    };
    return { ...keys, ...this.viewer.keys(keys) };
  }

  /** The span that the mouse has selected in a text, or null. */
  selected(text = this.text) {
    const selection = getSelection();
    return selection.isCollapsed ? null : this.#find(text, (each) => each.spanOf(selection.getRangeAt(0)));
  }

  /** Look for a span in a text. The opening that all outputs share stands for the start of the one in hand. */
  #find(text, look) {
    const opening = text === this.viewer.inHand?.text && this.texts.get("opening");
    return look(text) ?? (opening ? look(opening) : null);
  }

  #underCursor(text) {
    return this.#find(text, (each) => this.cursor.span(each));
  }

  /** The name of the text in which something is picked, if any. */
  get picked() {
    if (this.pages?.picking.regions.length) return "";
    const texts = [this.text, ...this.texts.values()].filter(({ name }) => name !== "opening");
    const stepped = (text) => !this.viewer.resting && this.viewer.spanIn(text.name);
    const ways = [(text) => this.selected(text), (text) => this.#underCursor(text), stepped];
    return ways.map((way) => texts.find(way)).find(Boolean)?.name;
  }

  /** Put the sentence cursor on a span. */
  pick(span) {
    this.cursor.place(this.text, ...this.text.units(span));
  }

  /** The span picked by mouse or by the cursor, or else the current step, or null. */
  peek(name) {
    const text = this.texts.get(name);
    return this.selected(text) ?? this.#underCursor(text) ?? this.viewer.spanIn(name);
  }

  /** As `peek`, and let go of it. */
  take(name = this.target) {
    const span = this.peek(name);
    if (span) {
      getSelection().removeAllRanges();
      this.cursor.hide();
    }
    return span;
  }

  /** The regions that are picked on the pages, as page quotes. Take them before the span that goes with them. */
  takeRegions() {
    return this.pages?.picking.takeRegions() ?? [];
  }

  /**
   * Replace the highlights. A mark is {span, tone, name}, with a `label` if it is a tag's. A tone that has no colour
   * of its own shows as "cited".
   */
  mark(marks) {
    this.#redo?.set("mark", () => this.mark(marks));
    // Painting a long document again would slow down each letter of a note.
    const wanted = JSON.stringify([marks, this.target]);
    if (wanted === this.#marked) return;
    this.#marked = wanted;
    const named = marks.map((mark) => ({ name: this.target, ...mark }));
    const noted = [...this.viewer.outputs].flatMap(([name, output]) =>
      output.note(named.filter((mark) => mark.name === name)),
    );
    const ranges = ({ span, name }) => {
      const opening = this.viewer.outputs.has(name) && this.texts.get("opening");
      return [this.texts.get(name), ...(opening ? [opening] : [])].map((text) => text.range(span));
    };
    const painted = named.filter((mark) => !noted.includes(mark));
    for (const layer of TONES) {
      paint(layer, painted.filter(({ tone }) => (TONES.includes(tone) ? tone : "cited") === layer).flatMap(ranges));
    }
  }

  /** The pages that a span lies on, as "p. 4" or "pp. 4–5". Empty for a text without pages. */
  pagesOf([start, end], name = this.target) {
    if (name || !this.pageStarts) return "";
    const [first, last] = [start, end - 1].map((point) => this.pageStarts.findLastIndex((each) => each <= point) + 1);
    return first === last ? `p. ${first}` : `pp. ${first}–${last}`;
  }

  show(span, name = this.target) {
    // The pages may still be loading, and then start here.
    if (!name) this.lastShown = span;
    this.#redo?.delete("show");
    if (this.#waits(span, name)) this.#redo.set("show", () => this.show(span, name));
    scrollToRange(this.texts.get(name).range(span));
  }

  /** Show a span, and make its step the current one. */
  goTo(span, name = this.target) {
    this.viewer.select(span, name);
    this.show(span, name);
  }

  /** Scroll to the region that a citation names, if there is one. */
  showRegion(quote) {
    if (!quote) return;
    this.lastShown = quote;
    if (this.pages?.paged) this.pages.showRegion(quote);
  }

  /** A quotation that scrolls to its place, with a button to remove it if `remove` is given. */
  quote({ span, tone, name = this.target }, remove) {
    const read = () => (this.#waits(span, name) ? "…" : this.texts.get(name).quote(span));
    const words = element("span", { dir: "auto" }, read());
    this.#redo?.set(words, () => words.replaceChildren(read()));
    const quote = element("button", { type: "button", class: "quote", "data-tone": tone }, words);
    quote.dataset.span = span.join(" ");
    const place = this.pagesOf(span, name) || this.viewer.titleOf(span, name);
    if (place) quote.append(element("small", {}, place));
    quote.classList.toggle("of-step", this.viewer.isStep(span, name));
    quote.addEventListener("click", () => this.goTo(span, name));
    const row = element("div", { class: "citation" }, quote);
    if (remove) {
      const button = element("button", { type: "button", class: "link", "aria-label": "Remove this citation" }, "×");
      button.addEventListener("click", remove);
      row.append(button);
    }
    return row;
  }

  /**
   * Float a "Cite" button by any selection in a text that `accepts`, and let the cursor step by words.
   * `cite` is called with that text's name.
   */
  offerCiting(cite, accepts = (name) => name === this.target, signal = undefined) {
    this.citing = { cite, accepts };
    const stepByWord = (event) => {
      const by = { ArrowRight: 1, ArrowLeft: -1 }[event.key];
      if (!by || !event[BY_WORD] || event.target.closest("input, textarea, select, dialog")) return;
      if (!this.text || this.text.element.hidden) return;
      event.preventDefault();
      this.cursor.move(this.text, by, event.shiftKey, true);
    };
    document.addEventListener("keydown", stepByWord, { signal });
    const button = element("button", { type: "button", class: "button primary small cite-offer", hidden: "" }, "Cite");
    const chosen = () => [...this.texts.values()].find((text) => accepts(text.name) && this.selected(text));
    const place = () => {
      button.hidden = !chosen();
      if (button.hidden) return;
      const last = [...getSelection().getRangeAt(0).getClientRects()].at(-1);
      button.style.left = `${Math.min(last.right, innerWidth - 70)}px`;
      button.style.top = `${Math.min(last.bottom + 6, innerHeight - 40)}px`;
    };
    // Not while dragging, or the button would get under the pointer and break the selection.
    const settle = () => {
      if (this.root.querySelector("[data-text]:active")) button.hidden = true;
      else place();
    };
    document.addEventListener("selectionchange", settle, { signal });
    document.addEventListener("pointerup", place, { signal });
    document.addEventListener("scroll", () => button.hidden || place(), { capture: true, signal });
    button.addEventListener("mousedown", (event) => event.preventDefault());
    button.addEventListener("click", () => chosen() && cite(chosen().name));
    this.root.append(button);
  }
}
