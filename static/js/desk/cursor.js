// The sentence cursor: how a passage is picked without a mouse.
import { paint, scrollToRange, view } from "./highlights.js";

const segmenter = new Intl.Segmenter(undefined, { granularity: "sentence" });
// A line break before a small letter only wraps a line, unless a list's next entry follows: "b)", "iv."
const WRAP = /(?<![:;]\s?)\r?\n(?=[ \t]*(?!(\p{L}|[ivx]+)[.)]\s)\p{Ll})/gu;
// So that one entry can be cited from a list that runs on in a line: "…; or (b) …"
const ENTRY = /(?<=[:;,]( and| or)?) (?=\(\w{1,4}\) )/g;

/** Each sentence's UTF-16 offsets, without the space around it. */
function sentences(string) {
  // The replacements keep every offset.
  const unwrapped = string.replace(WRAP, (lineBreak) => " ".repeat(lineBreak.length)).replace(ENTRY, "\n");
  const found = [];
  let numbered = false;
  for (const { index, segment } of segmenter.segment(unwrapped)) {
    if (!segment.trim()) continue;
    const from = numbered ? found.pop()[0] : index + segment.length - segment.trimStart().length;
    found.push([from, index + segment.trimEnd().length]);
    // A clause's number, such as "7." or "b.", belongs to the sentence after it.
    numbered = /^\s*([\d.]+|(\p{L}|[ivx]+)\.) +$/iu.test(segment);
  }
  return found;
}

export class Cursor {
  #sentences = new Map();
  // The text that it is in, and the numbers of the sentences at its fixed and its moving end.
  text = null;
  anchor = 0;
  head = 0;
  // Once a passage is cited the cursor hides, and keeps its place.
  shown = false;

  #of(text) {
    if (!this.#sentences.has(text)) this.#sentences.set(text, sentences(text.string));
    return this.#sentences.get(text);
  }

  /** Cover the sentences that these UTF-16 offsets touch. */
  place(text, from, to) {
    const all = this.#of(text);
    if (!all.length) return;
    this.text = text;
    this.anchor = Math.max(
      0,
      all.findLastIndex(([start]) => start <= from),
    );
    this.head = Math.max(
      this.anchor,
      all.findLastIndex(([start]) => start < to),
    );
    this.#show();
  }

  move(text, by, extend) {
    const all = this.#of(text);
    if (!all.length) return;
    const { top, bottom } = view(text.element);
    const box = (sentence) => text.rangeOfUnits(...sentence).getBoundingClientRect();
    const here = this.text === text && box(all[this.head]);
    if (here && here.bottom > top && here.top < bottom) {
      this.head = Math.min(Math.max(this.head + by, 0), all.length - 1);
      if (!extend) this.anchor = this.head;
    } else {
      // Start where the reader is looking: the first sentence that begins in view.
      let [low, high] = [0, all.length - 1];
      while (low < high) {
        const middle = (low + high) >> 1;
        if (box(all[middle]).top < top) low = middle + 1;
        else high = middle;
      }
      this.text = text;
      this.anchor = this.head = low;
    }
    this.#show();
  }

  span(text) {
    return this.shown && this.text === text ? text.span(...this.#units()) : null;
  }

  hide() {
    this.shown = false;
    paint("cursor", []);
  }

  #units() {
    const all = this.#of(this.text);
    return [all[Math.min(this.anchor, this.head)][0], all[Math.max(this.anchor, this.head)][1]];
  }

  #show() {
    this.shown = true;
    getSelection().removeAllRanges();
    paint("cursor", [this.text.rangeOfUnits(...this.#units())]);
    scrollToRange(this.text.rangeOfUnits(...this.#of(this.text)[this.head]));
  }
}
