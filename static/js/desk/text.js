// A span is [start, end] in Unicode code points, as the server counts. The DOM counts UTF-16 units.

/** A pattern that matches just these characters. */
export const literally = (words) => words.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");

/** The text of one element, which may be split over any number of nodes. */
export class CitableText {
  constructor(element) {
    this.element = element;
    this.name = element.dataset.text;
    this.string = element.textContent;
    // Where each character that takes two units starts.
    this.pairs = Array.from(this.string.matchAll(/[\u{10000}-\u{10ffff}]/gu), (match) => match.index);
  }

  /** The span between two UTF-16 offsets. */
  span(from, to) {
    return [from, to].map((unit) => unit - this.pairs.filter((pair) => pair < unit).length);
  }

  units(span) {
    return span.map((point) => point + this.pairs.filter((pair, index) => pair - index < point).length);
  }

  quote(span) {
    return this.string.slice(...this.units(span));
  }

  range(span) {
    return this.rangeOfUnits(...this.units(span));
  }

  rangeOfUnits(from, to) {
    const range = new Range();
    const walker = document.createTreeWalker(this.element, NodeFilter.SHOW_TEXT);
    let passed = 0;
    while (passed < to && walker.nextNode()) {
      const node = walker.currentNode;
      if (from >= passed && from < passed + node.length) range.setStart(node, from - passed);
      if (from < passed + node.length) range.setEnd(node, Math.min(to - passed, node.length));
      passed += node.length;
    }
    return range;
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
