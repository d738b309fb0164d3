// One answer, apart from how it is drawn: what it holds, what it still needs and what is sent of it.
import { sameRegion } from "../desk/regions.js";

export const NON_ANSWERS = { abstain: "Can't judge", unreadable: "Unreadable" };

export class Answer {
  /** `bounds` are those of a scale whose number is typed. */
  constructor({ question, slot, field, required, cites }, bounds) {
    Object.assign(this, { question, slot, field, bounds, required: required !== undefined });
    // The name of the text that its passages are in.
    this.text = cites;
    this.load();
  }

  isAt({ question, slot, field }) {
    return question === this.question && slot === this.slot && field === this.field;
  }

  /** As the server names it in a refusal. */
  get address() {
    return [this.question, this.slot, this.field].filter(Boolean).join("/");
  }

  load({ label = null, spans = [], note = "", page_quotes = [], before = null } = {}) {
    this.label = typeof label === "number" ? String(label) : label;
    Object.assign(this, { spans, note, before, quotes: page_quotes });
  }

  get given() {
    return this.label !== null && this.label.length > 0;
  }

  get declined() {
    return this.required && Object.hasOwn(NON_ANSWERS, this.label);
  }

  /** The passages that are shown and sent. */
  get cited() {
    return this.spans;
  }

  /** The colour of its label or passages: `plain`, unless its label has one of its own. */
  tone(plain) {
    return plain;
  }

  /** The server checks again; this spares a round trip and tells when to move on. */
  get needs() {
    const { label, bounds } = this;
    if (!this.given) return this.required ? "This needs an answer." : "";
    if (this.declined || !bounds) return "";
    const fits = /^-?(\d+\.?\d*|\.\d+)$/.test(label) && +label >= bounds.min && +label <= bounds.max;
    return fits ? "" : `Enter a number from ${bounds.min} to ${bounds.max}.`;
  }

  get done() {
    return this.given && !this.needs;
  }

  choose(label) {
    this.label = label;
  }

  /** The label that it had is kept in the draft, so that this can be undone after a reload too. */
  markUnreadable() {
    if (this.label !== "unreadable") Object.assign(this, { before: this.label, label: "unreadable" });
  }

  undoUnreadable() {
    Object.assign(this, { label: this.before, before: null });
  }

  /** The choices that show as pressed. */
  get chosen() {
    return [this.label].flat();
  }

  cite(span) {
    if (this.cited !== this.spans) Object.assign(this, { label: null, spans: [] });
    this.spans = [...this.spans.filter((each) => String(each) !== String(span)), span];
  }

  /** The regions of pages that are shown and sent. */
  get regions() {
    return this.label === "not_located" ? [] : this.quotes.filter((quote) => quote.box);
  }

  citeRegion(region) {
    if (this.label === "not_located") Object.assign(this, { label: null, spans: [], quotes: [] });
    this.quotes = [...this.quotes.filter((each) => !sameRegion(each, region)), region];
  }

  /** Take back a span or a region. */
  uncite(cited) {
    this.spans = this.spans.filter((each) => each !== cited);
    this.quotes = this.quotes.filter((each) => each !== cited);
  }

  toJSON() {
    const { question, slot, field, label, cited, note } = this;
    return {
      question,
      slot,
      field,
      label,
      before: label === "unreadable" ? this.before : null,
      spans: cited,
      note,
      page_quotes: label === "not_located" ? [] : this.quotes,
    };
  }
}
