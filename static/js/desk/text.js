// A span is [start, end] in Unicode code points, as the server counts. The DOM counts UTF-16 units.

/** A pattern that matches just these characters. */
export const literally = (words) => words.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");

// Marks that a drawing keeps in the DOM but does not show: Markdown's, and in an output JSON's and the headings.
const UNSEEN = ".syntax, .viewer i, [data-shows]";

/** What a reader sees in place of unseen marks: the character that they spell, a gap or nothing. */
function seenFor(marks) {
  if (marks.dataset.shows) return marks.dataset.shows;
  if (marks.matches("dfn + i")) return ": ";
  if (marks.matches("i")) return "\u2029";
  return /\n/.exec(marks.textContent)?.[0] ?? (/[\s|]/.test(marks.textContent) ? " " : "");
}

/** The text of one element, which may be split over any number of nodes. */
export class CitableText {
  #seen = null;
  #nodes = null;

  constructor(element) {
    this.element = element;
    this.name = element.dataset.text;
    this.string = element.textContent;
    // Where each character that takes two units starts.
    this.pairs = Array.from(this.string.matchAll(/[\u{10000}-\u{10ffff}]/gu), (match) => match.index);
    // How many units at its start repeat an opening that the page shows elsewhere.
    [this.repeated] = this.units([Number(element.dataset.repeated ?? 0)]);
  }

  /** Call this when the same text has been put in other nodes. */
  forgetDrawing() {
    this.#seen = null;
    this.#nodes = null;
  }

  /** The text as it reads. Unseen marks are padded with NUL, which no text holds, so every offset stays true. */
  get seen() {
    const read = (node) => {
      if (node.nodeType === Node.TEXT_NODE) return node.data;
      if (!node.matches(UNSEEN)) return Array.from(node.childNodes, read).join("");
      const { length } = node.textContent;
      return seenFor(node).padStart(length, "\0").slice(0, length);
    };
    this.#seen ??= this.element.querySelector(UNSEEN) ? read(this.element) : this.string;
    return this.#seen;
  }

  /** The span between two UTF-16 offsets. */
  span(from, to) {
    return [from, to].map((unit) => unit - this.pairs.filter((pair) => pair < unit).length);
  }

  units(span) {
    return span.map((point) => point + this.pairs.filter((pair, index) => pair - index < point).length);
  }

  /** A span's words as they read, or as they were written if none of them is seen. */
  quote(span) {
    const [seen, written] = [this.seen, this.string].map((string) => string.slice(...this.units(span)));
    if (seen === written) return written;
    const words = seen.replaceAll("\0", "").replace(/\s*\u2029\s*/g, " ");
    return words.trim() || written;
  }

  range(span) {
    return this.rangeOfUnits(...this.units(span));
  }

  rangeOfUnits(from, to) {
    const range = new Range();
    const last = Math.min(to, this.string.length) - 1;
    if (from > last) return range;
    const [[first, start], [final, end]] = [this.#nodeAt(from), this.#nodeAt(last)];
    range.setStart(first, from - start);
    range.setEnd(final, last + 1 - end);
    return range;
  }

  /** The node that holds a unit, and the offset at which it starts. */
  #nodeAt(unit) {
    if (!this.#nodes) {
      this.#nodes = [];
      const walker = document.createTreeWalker(this.element, NodeFilter.SHOW_TEXT);
      for (let passed = 0; walker.nextNode(); passed += walker.currentNode.length) {
        this.#nodes.push([walker.currentNode, passed]);
      }
    }
    let [low, high] = [0, this.#nodes.length - 1];
    while (low < high) {
      const middle = (low + high + 1) >> 1;
      if (this.#nodes[middle][1] <= unit) low = middle;
      else high = middle - 1;
    }
    return this.#nodes[low];
  }

  /** The part of a DOM range that lies in this text, or null if that is blank. */
  spanOf(range) {
    if (!range.intersectsNode(this.element)) return null;
    const from = this.#unitAt(range.startContainer, range.startOffset) ?? 0;
    const to = this.#unitAt(range.endContainer, range.endOffset) ?? this.string.length;
    return this.string.slice(from, to).trim() ? this.span(from, to) : null;
  }

  #unitAt(node, offset) {
    if (!this.element.contains(node)) return null;
    const before = new Range();
    before.setStart(this.element, 0);
    before.setEnd(node, offset);
    return before.toString().length;
  }
}
