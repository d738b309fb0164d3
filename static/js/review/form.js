// All the cards of a screen: which one is open, and every way in which their answers change.
import { EvidenceAnswer } from "./evidence.js";

export class Form {
  cards = [];
  current = null;
  /** While a lock is on its way, what was sent must stay what is shown. */
  frozen = false;
  // Whether the next tag goes on the current step. Having read up to a step is not yet pointing at it.
  #aimed = false;
  // The card that was open when T was pressed on a step.
  #interrupted = null;

  /** `changed` is called after every edit, and `drawn` whenever the open card is drawn. */
  constructor(main, reader, { changed, drawn }) {
    Object.assign(this, { reader, changed, drawn, allOpen: main.classList.contains("all-open") });
    reader.viewer.stepped = () => {
      if (!this.current?.tags) return;
      this.#aimed = true;
      this.current.draw();
    };
    reader.viewer.switched = (name) => {
      const { question, field, slot } = this.current.answer;
      const same = this.cards.find(({ answer }) => answer.isAt({ question, field, slot: name }));
      if (slot && same) this.open(same);
    };
  }

  open(card, { focus = true, scroll = true } = {}) {
    const before = this.current;
    if (card !== before) this.#follow(card);
    this.current = card;
    this.reader.target = card.answer.text;
    before?.draw();
    this.#draw(card);
    if (scroll) card.root.scrollIntoView({ block: "nearest", inline: "nearest" });
    if (focus) card.focus();
  }

  /** Take a card's output in hand. */
  #follow({ answer }) {
    const { viewer } = this.reader;
    viewer.hold(answer.slot);
    viewer.resting = answer.slot ? answer.text !== answer.slot : answer instanceof EvidenceAnswer;
    if (!answer.slot) viewer.fill(false);
    this.#aimed = false;
    this.#interrupted = null;
  }

  /** The span of the step on which a card's next tag goes, or null. */
  aim(card) {
    return this.#aimed && card === this.current ? this.reader.viewer.spanIn(card.answer.text) : null;
  }

  /** Open a card, and show the passage that it is most about. */
  visit(card, options) {
    this.open(card, options);
    const mark = card.marks(true).at(-1);
    if (mark) this.reader.show(mark.span, mark.name);
    else this.reader.showRegion(card.root.querySelector("[data-region]"));
  }

  step(by) {
    const card = this.cards[this.cards.indexOf(this.current) + by];
    if (card) this.visit(card);
  }

  /** The next card that wants attention. Going round, it passes optional ones that were left empty. */
  get next() {
    const at = this.cards.indexOf(this.current);
    const waits = (card) => card.undecided || (card.editing && card.answer.needs);
    const later = this.cards.slice(at + 1).find((card) => waits(card) || (card.editing && !card.answer.given));
    return later ?? this.cards.slice(0, at).find(waits);
  }

  advance() {
    const card = this.next;
    if (card) this.visit(card);
    return Boolean(card);
  }

  edit(card, change) {
    if (!this.frozen) {
      change();
      card.refusal = "";
      this.changed();
    }
    this.#draw(card);
  }

  choose(card, label) {
    this.edit(card, () => card.answer.choose(label, this.aim(card)));
    if (card.answer.done && !card.tags) this.advance();
  }

  cite(card, span, regions = []) {
    const wasDone = card.answer.done;
    this.edit(card, () => {
      if (span) card.answer.cite(span);
      for (const region of regions) card.answer.citeRegion(region);
    });
    const movedOn = card.answer.done && !wasDone && this.advance();
    // The quotation has made the card taller.
    if (!movedOn) card.root.scrollIntoView({ block: "nearest", inline: "nearest" });
  }

  /** Cite what is picked, for the open card or else for one about the text that it is in. */
  citePicked() {
    const name = this.reader.picked ?? this.reader.target;
    const about = this.cards.filter((card) => card.editing && card.answer.text === name);
    const evidence = about.find((card) => card.answer instanceof EvidenceAnswer);
    const card = about.includes(this.current) ? this.current : (evidence ?? about[0]);
    if (card?.answer.marks?.length === 0) {
      this.open(card, { focus: false });
      card.needs.textContent = "First tag the error that the passage shows.";
      return;
    }
    const regions = card?.takesRegions ? this.reader.takeRegions() : [];
    const span = card && this.reader.take(name);
    if (span || regions.length) {
      this.open(card);
      this.cite(card, span, regions);
    } else if (this.current.pageQuote) {
      this.current.pageQuote.words.focus();
    } else {
      const where = this.reader.target ? `output ${this.reader.target.replace("-", "'s ")}` : "the text";
      this.current.needs.textContent = `First select a passage in ${where}, or pick a sentence with →.`;
    }
  }

  uncite(card, cited = card.answer.regions.at(-1) ?? card.answer.cited.at(-1)) {
    this.edit(card, () => card.answer.uncite(cited));
    card.focus();
  }

  /** Open the tags of the output in hand, for its current step if it has one. */
  tag() {
    const { viewer } = this.reader;
    const slot = viewer.inHand?.stepped ? viewer.inHand.text.name : this.current.answer.slot;
    const tagging = this.cards.filter((card) => card.tags && card.answer.slot && card.editing);
    const own = tagging.filter(({ answer }) => answer.slot === slot);
    const card = [this.current, ...own].find((each) => own.includes(each) && each.answer.text === slot);
    const before = this.current;
    this.open(card ?? own[0] ?? tagging.at(-1) ?? before);
    this.#aimed = true;
    if (before !== this.current && this.aim(this.current)) this.#interrupted = before;
    this.current.draw();
    viewer.keepInView();
    this.current.root.scrollIntoView({ block: "nearest", inline: "nearest" });
  }

  /** Say how bad an error is. If tagging its step interrupted a question about that output, go back to it. */
  grade(card, mark, severity) {
    this.edit(card, () => Object.assign(mark, { severity }));
    const back = this.#interrupted;
    if (back?.answer.slot === card.answer.slot && !card.answer.ungraded) this.open(back);
    else card.focus();
    this.reader.viewer.keepInView();
  }

  abstain() {
    const card = this.current;
    if (card.answer.required) this.choose(card, card.answer.label === "abstain" ? null : "abstain");
  }

  /** The required cards about the same text as the open one. */
  get siblings() {
    return this.cards.filter(({ answer }) => answer.required && answer.slot === this.current.answer.slot);
  }

  get unreadable() {
    return this.siblings.length > 0 && this.siblings.every(({ answer }) => answer.label === "unreadable");
  }

  toggleUnreadable() {
    const undo = this.unreadable;
    for (const card of this.siblings) {
      this.edit(card, () => (undo ? card.answer.undoUnreadable() : card.answer.markUnreadable()));
    }
  }

  refuse(card, cause = card.answer.needs) {
    Object.assign(card, { refusal: cause, editing: true });
    this.open(card);
  }

  #draw(card) {
    card.draw();
    this.reader.mark(this.cards.flatMap((each) => each.marks(each === this.current)));
    this.drawn();
  }
}
