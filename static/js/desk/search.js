// The search box of parts/search.html.
import { paint, scroller, scrollToRange, unfold } from "./highlights.js";
import { isComposing } from "./keys.js";
import { literally } from "./text.js";

// Painting every "e" of a long document would slow typing down. All hits are counted and can be stepped to.
const PAINTED_AROUND = 200;

/**
 * Matches a phrase whatever its letter case, spacing and style of quotation marks, and across unseen marks.
 * A hyphen between letters is passed over, since it may only have broken the word at a line's end.
 */
function pattern(query) {
  const spell = (word) =>
    Array.from(word, literally)
      .join("\\0*")
      .replace(/(?<=\p{L})\\0\*(?=\p{L})/gu, "\\0*-?");
  const words = query.split(/\s+/).map(spell);
  const source = words.join("\\0*\\s[\\s\\0]*").replace(/['‘’]/g, "['‘’]");
  return new RegExp(source.replace(/["“”]/g, '["“”]'), "giu");
}

export class Search {
  hits = [];
  index = 0;
  /** Whether some steps cannot be searched yet. */
  partial = false;
  // How far each text was scrolled when this search began.
  #places = [];
  // The folds that were opened to show the current hit.
  #opened = [];

  /** `leave` is called with the current hit, if any, when the reader goes back to the text. */
  constructor(root, texts, leave) {
    this.texts = texts;
    this.input = root.querySelector("[data-search]");
    this.count = root.querySelector("[data-search-count]");
    this.steps = root.querySelectorAll("[data-search-step]");
    for (const button of this.steps) button.addEventListener("click", () => this.step(+button.dataset.searchStep));
    this.input.addEventListener("focus", () => {
      this.#opened = [];
      this.#places = texts.map((text) => scroller(text.element)).map((box) => [box, box.scrollTop]);
    });
    this.input.addEventListener("input", () => this.#find());
    this.input.addEventListener("keydown", (event) => {
      if (isComposing(event)) return;
      if (event.key === "Enter") this.step(event.shiftKey ? -1 : 1);
      else if (event.key === "Escape") leave(this.hits[this.index]);
      else return;
      event.preventDefault();
    });
  }

  open() {
    this.input.focus();
    this.input.select();
  }

  step(by) {
    this.index = (this.index + by + this.hits.length) % this.hits.length || 0;
    this.#show();
  }

  /** Search again now that every step is drawn. Whoever has gone back to the text keeps their place. */
  complete() {
    const current = this.hits[this.index];
    this.partial = false;
    this.hits = this.#match();
    const same = ({ text, from }) => text === current?.text && from === current.from;
    this.index = Math.max(this.hits.findIndex(same), 0);
    this.#show(document.activeElement === this.input);
  }

  #match() {
    const query = this.input.value.trim();
    const within = (text) =>
      Array.from(text.seen.matchAll(pattern(query)), ({ index, 0: words }) => ({
        text,
        from: index,
        to: index + words.length,
      })).filter(({ from }) => from >= text.repeated);
    return query ? this.texts.flatMap(within) : [];
  }

  #find() {
    const query = this.input.value.trim();
    this.hits = this.#match();
    this.index = 0;
    // The first letters of a word that is not there must not cost the reader their place.
    if (query && !this.hits.length) for (const [box, top] of this.#places) box.scrollTop = top;
    this.#show();
  }

  #show(go = true) {
    const { hits, index } = this;
    const range = (hit) => hit.text.rangeOfUnits(hit.from, hit.to);
    paint("found", hits.slice(Math.max(0, index - PAINTED_AROUND), index + PAINTED_AROUND).map(range));
    paint("hit", hits.slice(index, index + 1).map(range));
    if (go) {
      // Typing a word passes many matches, and must not leave them all open.
      for (const fold of this.#opened) fold.open = false;
      this.#opened = hits.length ? unfold(range(hits[index])) : [];
      if (hits.length) scrollToRange(range(hits[index]));
    }
    this.count.value = hits.length ? `${index + 1} of ${hits.length}` : this.input.value.trim() && "No exact match";
    if (this.partial && this.count.value) this.count.value = `${hits.length} so far`;
    this.count.classList.toggle("found", hits.length > 0);
    for (const button of this.steps) button.hidden = hits.length < 2;
  }
}
