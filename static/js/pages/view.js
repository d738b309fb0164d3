// A PDF or picture as its pages (parts/pages.html). They stand in for its text, which stays in the DOM unseen: spans,
// search and the cursor all work on that text, and the pages show what is highlighted in it.
import { paint, scroller, scrollToRange, standIns, unitsInView, view } from "../desk/highlights.js";
import { inTab } from "../keeping/storage.js";
import { between, union } from "./boxes.js";
import { addCuttings, Marks, regionOf, unitsOf } from "./marks.js";
import { Outline } from "./outline.js";
import { Picking } from "./picking.js";
import { fetchJson, fetchWords } from "./sheet.js";
import { Strip } from "./strip.js";

const ZOOMS = [0.5, 0.75, 1, 1.25, 1.5, 2, 3];
// In pixels.
const ROOM_FOR_OUTLINE = 760;
// In milliseconds.
const SAID_FOR = 6000;
// Whoever chose these on one case wants them on the next.
const wanted = { text: false, zoom: 1, ...inTab.read("pages") };
const want = (choices) => inTab.write("pages", Object.assign(wanted, choices));
// There the outline covers the page.
const NARROW = matchMedia("(width <= 800px)");

const numbers = (listed = "") => listed.split(" ").filter(Boolean).map(Number);

/** Show the pages of a reader's document. It fails if they cannot be had. */
export async function openPages(root, reader) {
  const address = root.dataset.pages.replace(/\/1$/, "");
  const styles = root.querySelector("link[rel=stylesheet]");
  const styled = new Promise((resolve, reject) => {
    if (styles.sheet) resolve();
    Object.assign(styles, { onload: resolve, onerror: reject });
  });
  const [contents] = await Promise.all([fetchJson(address), styled]);
  return root.isConnected ? new PageView(root, reader, address, contents) : null;
}

class PageView {
  // The UTF-16 offsets to scroll to once their page's words have come, and how.
  #awaited = null;
  // Where the text and the pages stood when the text was last shown.
  #left = null;
  #doubtful = new Map();
  #frame = 0;
  #stale = true;
  #saying = 0;

  constructor(root, reader, address, { sizes, outline }) {
    const card = root.closest(".document");
    const find = (selector) => card.querySelector(selector);
    Object.assign(this, { root, reader, card, find, text: reader.texts.get(""), box: find(".pages-box") });
    this.starts = reader.pageStarts ? this.text.units(reader.pageStarts) : [];
    [this.machineRead, this.unread] = [root.dataset.machineRead, root.dataset.unread].map(numbers);
    const ratios = sizes.map(([width, height]) => between(0.02, height / width || 1, 50));
    this.strip = new Strip(this.box, address, this.text, ratios, () => this.redraw());
    const life = new AbortController();
    this.marks = new Marks(this, find(".rail"));
    this.picking = new Picking(this, life.signal);
    const notes = new Map([...this.machineRead, ...this.unread].map((page) => [page, "scan"]));
    this.outline = new Outline(find(".outline"), outline, notes, (place) => this.#jump(place));
    find("[data-outline]").hidden = !outline.length;
    this.#showOutline(!NARROW.matches && (wanted.outline ?? card.clientWidth > ROOM_FOR_OUTLINE));
    this.#listen(life);
    this.#zoom(wanted.zoom);
    this.#showPages(!(wanted.text && this.starts.length));
    const shown = reader.lastShown ?? reader.root.querySelector("[data-region]:not(.ask *)");
    if (Array.isArray(shown)) reader.show(shown, "");
    else if (shown && this.paged) this.showRegion(shown);
    this.strip.scrollTo(this.strip.inView[0]);
    root.dataset.ready = "";
  }

  #listen(life) {
    const { find, card, reader, strip } = this;
    const { signal } = life;
    const click = (selector, action) => {
      for (const button of card.querySelectorAll(selector)) {
        button.addEventListener("click", (event) => action(button.dataset, event));
      }
    };
    click("[data-switch]", () => this.#switch());
    click("[data-zoom]", ({ zoom }) => {
      this.#zoom(+zoom ? ZOOMS[ZOOMS.indexOf(strip.zoom) + +zoom] : 1);
      want({ zoom: strip.zoom });
    });
    click("[data-turn]", ({ turn }) => this.#turnTo(+find("[data-page-number]").value + +turn));
    click("[data-outline]", () => {
      want({ outline: find(".outline").hidden });
      this.#showOutline(wanted.outline);
    });
    click("[data-open-page]", ({ openPage }) => {
      this.#showPages(true);
      this.#turnTo(+openPage);
    });
    click("[data-boxing]", (_, { detail }) => {
      if (!this.paged) this.#switch();
      this.picking.box(!this.picking.boxing, detail === 0);
    });
    const number = find("[data-page-number]");
    number.addEventListener("change", () => this.#turnTo(Number.parseInt(number.value, 10) || 1));
    number.addEventListener("focus", () => number.select());
    number.addEventListener("keydown", ({ key }) => key === "Enter" && number.blur());
    const open = ({ target }) => target.closest("[data-region]") && this.showRegion(target.closest("[data-region]"));
    reader.root.addEventListener("click", open, { signal });
    for (const type of ["wheel", "pointerdown"]) {
      this.box.addEventListener(type, () => (this.#awaited = null), { passive: true });
    }
    find(".document-body").addEventListener("scroll", () => this.redraw());
    NARROW.addEventListener("change", () => NARROW.matches && this.#showOutline(false), { signal });
    const outdate = () => this.redraw(true);
    document.addEventListener("painted", outdate, { signal });
    // Regions are cited in the cards, and have their colour while their card is open.
    const cards = new MutationObserver((changes) => changes.some(({ target }) => !card.contains(target)) && outdate());
    cards.observe(reader.root, { subtree: true, childList: true, attributeFilter: ["class"] });
    // An element that leaves the page loses its size, so this also tells when to stop.
    const sizes = new ResizeObserver(() => {
      if (card.isConnected) return strip.layOut();
      life.abort();
      cards.disconnect();
      sizes.disconnect();
      for (const sheet of strip.sheets.values()) sheet.remove();
    });
    for (const each of [card, this.box]) sizes.observe(each);
  }

  get paged() {
    return this.card.classList.contains("paged");
  }

  /** Whether the screen now takes citations of this document. */
  get citable() {
    return Boolean(this.reader.citing?.accepts(""));
  }

  /** The UTF-16 offsets of a page's text. */
  #unitsOfPage(page) {
    return [this.starts[page - 1] ?? 0, this.starts[page] ?? this.text.string.length];
  }

  /** The offset of the first character from here on that is not white space. */
  #letterFrom(unit) {
    return unit + Math.max(this.text.string.slice(unit, unit + 2000).search(/\S/), 0);
  }

  /** About where an offset lies, without its page's words. */
  estimate(offset) {
    const unit = this.#letterFrom(offset);
    const page = Math.max(this.starts.findLastIndex((start) => start <= unit) + 1, 1);
    const [from, to] = this.#unitsOfPage(page);
    return { page, y: 0.1 + (0.8 * (unit - from)) / Math.max(to - from, 1) };
  }

  unitsInView() {
    const [top, bottom] = this.strip.inView;
    const edges = [];
    for (let page = top.page; page <= bottom.page; page++) {
      const words = this.strip.sheets.get(page)?.words;
      const seen = ({ span, box }) =>
        span && page + box[1] >= top.page + top.y && page + box[1] < bottom.page + bottom.y;
      edges.push(...(words ? words.filter(seen).flatMap(({ from, to }) => [from, to]) : this.#unitsOfPage(page)));
    }
    if (!edges.length) edges.push(this.#unitsOfPage(top.page)[top.y > 0.5 ? 1 : 0]);
    return [Math.min(...edges), Math.max(...edges)];
  }

  reveal(range) {
    const [from, to] = unitsOf(this.text, range);
    this.#seek(from, to, (page, box) => this.strip.reveal(page, box));
  }

  /** Scroll to the region that a citation names. */
  showRegion(quote) {
    const { page, box } = regionOf(quote);
    if (!this.strip.ratios[page - 1]) return;
    this.#awaited = null;
    this.#showPages(true);
    this.strip.reveal(page, box);
  }

  /** Go to the page of some offsets, and `arrive` at their first word as soon as its box is known. */
  #seek(from, to, arrive) {
    const place = this.estimate(from);
    this.#awaited = { from, to, arrive, place };
    const [top, bottom] = this.strip.inView;
    const known = this.strip.sheets.get(place.page)?.words;
    if (!known && (place.page < top.page || place.page > bottom.page)) this.strip.scrollTo(place, 1 / 4);
    this.#arrive();
  }

  #arrive() {
    const sheet = this.strip.sheets.get(this.#awaited?.place.page);
    if (!sheet?.words) return;
    const { from, to, arrive, place } = this.#awaited;
    this.#awaited = null;
    const words = sheet.wordsIn(from, to).slice(0, 12);
    if (words.length) return arrive(sheet.number, union(words.map(({ box }) => box)));
    this.strip.reveal(place.page, [0.5, place.y, 0.5, place.y]);
    if (to <= this.#unitsOfPage(place.page)[1])
      this.say("These words were not found on the page. See them under Text.");
  }

  #jump(place) {
    this.#awaited = null;
    if (NARROW.matches) this.#showOutline(false);
    if (this.paged) return this.strip.scrollTo(place);
    const [from, to] = this.#unitsOfPage(place.page);
    this.#scrollText(from + Math.floor(between(0, (place.y - 0.1) / 0.8, 1) * (to - from)));
  }

  #turnTo(page) {
    const number = this.find("[data-page-number]");
    number.value = between(1, page, this.strip.ratios.length);
    this.#jump({ page: +number.value, y: 0 });
  }

  #scrollText(unit) {
    const { text } = this;
    const at = Math.min(this.#letterFrom(unit), text.string.length - 1);
    const { top } = text.rangeOfUnits(at, at + 1).getBoundingClientRect();
    scroller(text.element).scrollTop += top - view(text.element).top - 6;
  }

  #zoom(zoom = this.strip.zoom) {
    this.strip.zoom = zoom;
    this.find('[data-zoom="0"]').textContent = `${100 * zoom}%`;
    this.strip.layOut();
  }

  #showOutline(shown) {
    this.find("[data-outline]").ariaExpanded = shown;
    this.find(".outline").hidden = !shown || !this.outline.entries.length;
  }

  #showPages(shown) {
    this.card.classList.toggle("paged", shown);
    // Where a document has no text, the name "" is its prompt's, which stays in view.
    if (shown && (this.starts.length || !this.text.string)) standIns.set(this.text.element, this);
    else standIns.delete(this.text.element);
    if (!shown) this.picking.box(false);
    this.strip.layOut();
    this.redraw();
  }

  /** Change between the pages and the text, keeping the place and what is picked. */
  #switch() {
    const { text, strip, reader } = this;
    const body = this.find(".document-body");
    const [from, to] = unitsInView(text);
    const [selected, scrolled, place] = [reader.selected(text), body.scrollTop, strip.inView[0]];
    if (selected) reader.cursor.cover(text, text.units(selected), text.units(selected));
    const hit = reader.search.hits[reader.search.index];
    const watched = reader.cursor.span(text) ? reader.cursor.units : hit?.text === text && [hit.from, hit.to];
    want({ text: this.paged });
    this.#showPages(!this.paged);
    if (!this.paged) {
      this.#scrollText(from);
    } else if (this.#left?.scrolled === scrolled) {
      strip.scrollTo(this.#left.place);
    } else {
      this.#seek(from, to, (page, box) => strip.scrollTo({ page, y: scrolled ? box[1] : 0 }));
    }
    if (watched && watched[1] > from && watched[0] < to) scrollToRange(text.rangeOfUnits(...watched));
    if (!this.paged) this.#left = { scrolled: body.scrollTop, place };
  }

  showBoxing(boxing, byKey) {
    this.find("[data-boxing]").ariaPressed = this.root.classList.toggle("boxing", boxing);
    const how = byKey ? "Arrows move the box, Shift and arrows size it, E cites it." : "Drag over a part of the page.";
    this.say(boxing ? how : "");
    this.redraw();
  }

  say(words) {
    clearTimeout(this.#saying);
    this.find(".pages-status").textContent = words;
    if (words) this.#saying = setTimeout(() => this.say(""), SAID_FOR);
  }

  /** Bring the screen up to date before the next frame. `stale` says that the marks have changed. */
  redraw(stale = false) {
    this.#stale ||= stale;
    this.#frame ||= requestAnimationFrame(() => {
      this.#frame = 0;
      if (this.root.isConnected) this.#draw();
    });
  }

  #draw() {
    const { strip, marks } = this;
    addCuttings(this.reader.root, strip);
    this.find("[data-boxing]").hidden = !this.citable;
    let page = strip.page;
    if (this.paged) {
      this.#arrive();
      if (this.#stale) marks.update();
      this.#stale = false;
      marks.draw();
      this.picking.draw();
      page = strip.page;
      this.outline.follow(strip.placeAt(this.box.scrollTop + Math.min(this.box.clientHeight / 4, 120)));
    } else {
      const [top, bottom] = unitsInView(this.text).map((unit) => this.estimate(unit));
      page = top.page;
      this.outline.follow(top);
      this.#markDoubtful(this.machineRead.filter((each) => each >= top.page && each <= bottom.page));
    }
    const number = this.find("[data-page-number]");
    if (number !== document.activeElement) number.value = page;
  }

  /** Underline in the text the words of these pages that the machine was unsure of. */
  #markDoubtful(pages) {
    const { text, strip } = this;
    for (const page of pages.filter((each) => !this.#doubtful.has(each))) {
      this.#doubtful.set(page, []);
      const mark = (words) => {
        const ranges = words.filter((word) => word.doubtful && word.span).map((word) => text.range(word.span));
        if (this.root.isConnected) paint("doubtful", [...this.#doubtful.set(page, ranges).values()].flat());
      };
      fetchWords(strip.address, page, text).then(mark, () => this.#doubtful.delete(page));
    }
  }
}
