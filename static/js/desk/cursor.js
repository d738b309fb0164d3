// The cursor: how a passage is picked without a mouse, by sentences or by words.
import { paint, scrollToRange, unitsInView } from "./highlights.js";

const segmenter = new Intl.Segmenter(undefined, { granularity: "sentence" });
// A line break before a small letter only wraps a line, unless a list's next entry follows: "b)", "iv."
const WRAP = /(?<![:;]\s?)\r?\n(?=[ \t]*(?!(\p{L}|[ivx]+)[.)]\s)\p{Ll})/gu;
// So that one entry can be cited from a list that runs on in a line: "…; or (b) …"
const ENTRY = /(?<=[:;,]( and| or)?) (?=\(\w{1,4}\) )/g;
// Chinese and Japanese have no spaces, so each of their characters is a step.
const WORD = /[\p{sc=Han}\p{sc=Hira}\p{sc=Kana}]|[^\s\p{sc=Han}\p{sc=Hira}\p{sc=Kana}]+/gu;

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

const words = (string) => Array.from(string.matchAll(WORD), ({ index, 0: word }) => [index, index + word.length]);

export class Cursor {
  #pieces = new Map([sentences, words].map((split) => [split, new Map()]));
  // The text that it is in, and the UTF-16 offsets of the sentence or word at its fixed and its moving end.
  text = null;
  anchor = [0, 0];
  head = [0, 0];
  // Once a passage is cited the cursor hides, and keeps its place.
  shown = false;

  #of(text, split) {
    const known = this.#pieces.get(split);
    if (!known.has(text.seen)) known.set(text.seen, split(text.seen.replaceAll("\0", " ")));
    return known.get(text.seen);
  }

  /** Cover the sentences that these UTF-16 offsets touch. */
  place(text, from, to) {
    const all = this.#of(text, sentences);
    if (!all.length) return;
    const anchor = all.findLast(([start]) => start <= from) ?? all[0];
    this.cover(text, anchor, all.findLast(([start]) => start < to) ?? anchor);
    this.#scroll();
  }

  /** Cover two pieces of a text and all between them. */
  cover(text, anchor, head) {
    Object.assign(this, { text, anchor, head, shown: true });
    getSelection().removeAllRanges();
    paint("cursor", [text.rangeOfUnits(...this.units)]);
  }

  move(text, by, extend, byWord = false) {
    const all = this.#of(text, byWord ? words : sentences);
    if (!all.length) return;
    const [top, bottom] = unitsInView(text);
    if (this.text === text && this.head[1] > top && this.head[0] < bottom) {
      this.cover(text, ...this.#step(all, by, extend));
    } else {
      // Start where the reader is looking: the first that begins in view.
      const first = all.find(([start]) => start >= top) ?? all.at(-1);
      this.cover(text, first, first);
    }
    this.#scroll();
  }

  /** The anchor and the head after one step among these pieces. */
  #step(all, by, extend) {
    const within = ([from, to]) => [
      Math.max(
        all.findLastIndex(([start]) => start <= from),
        0,
      ),
      Math.max(
        all.findLastIndex(([start]) => start < to),
        0,
      ),
    ];
    const piece = (number) => all[Math.min(Math.max(number, 0), all.length - 1)];
    if (extend) {
      const [first, last] = within(this.units);
      return this.head[0] < this.anchor[0] ? [all[last], piece(first + by)] : [all[first], piece(last + by)];
    }
    // From a sentence, the first step by words leads to its own first or last word.
    const [first, last] = within(this.head);
    const head = first === last ? piece(first + by) : all[by > 0 ? first : last];
    return [head, head];
  }

  span(text) {
    return this.shown && this.text === text ? text.span(...this.units) : null;
  }

  hide() {
    this.shown = false;
    paint("cursor", []);
  }

  get units() {
    return [Math.min(this.anchor[0], this.head[0]), Math.max(this.anchor[1], this.head[1])];
  }

  #scroll() {
    scrollToRange(this.text.rangeOfUnits(...this.head));
  }
}
