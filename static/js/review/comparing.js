// The answers that only a comparison has: tags with severities, and rankings.
import { Answer } from "./answer.js";

/** A tag has a mark, with its severity, for each step or passage that it is on, or else one for the whole output. */
export class TagsAnswer extends Answer {
  /** Whether a span is a whole step of its output. Its card knows. */
  isStep = () => false;

  load(given = {}) {
    super.load(given);
    const marks = (given.marks ?? []).map((mark) => ({ ...mark }));
    const bare = (Array.isArray(this.label) ? this.label : []).filter((tag) => !marks.some((mark) => mark.tag === tag));
    this.marks = [...marks, ...bare.map((tag) => ({ tag, severity: null, span: null }))];
  }

  get ungraded() {
    return this.marks.findLast((mark) => !mark.severity);
  }

  get needs() {
    return this.ungraded ? "Say how bad this error is: 1, 2 or 3." : "";
  }

  get cited() {
    return [...this.spans, ...this.marks.map((mark) => mark.span).filter(Boolean)];
  }

  /** The marks on the step with this span, or with null those that are on no whole step. */
  marksOn(step) {
    return this.marks.filter(({ span }) => (step ? String(span) === String(step) : !this.isStep(span)));
  }

  /** Give a tag or take it back: on the step with this span, or else on the whole output. */
  choose(tag, step = null) {
    const given = this.marksOn(step).filter((mark) => mark.tag === tag);
    const others = this.marks.filter((mark) => !given.includes(mark));
    this.#keep(others.length < this.marks.length ? others : [...others, { tag, severity: null, span: step }]);
  }

  remove(mark) {
    this.#keep(this.marks.filter((each) => each !== mark));
  }

  #keep(marks) {
    Object.assign(this, { marks, label: [...new Set(marks.map((mark) => mark.tag))] });
  }

  /** For the tag that was chosen last. */
  cite(span) {
    const last = this.marks.at(-1);
    if (this.marks.some((mark) => mark.tag === last.tag && String(mark.span) === String(span))) return;
    if (last?.span) this.marks.push({ ...last, span });
    else if (last) last.span = span;
  }

  uncite(span) {
    // X also takes back a tag that was chosen by mistake.
    if (!span && this.marks.length) return this.remove(this.marks.at(-1));
    super.uncite(span);
    const mark = this.marks.find((each) => each.span === span);
    if (!mark) return;
    if (this.isStep(span)) return this.remove(mark);
    mark.span = null;
    const others = this.marks.filter((each) => each !== mark);
    if (others.some((each) => each.tag === mark.tag)) this.marks = others;
  }

  toJSON() {
    return { ...super.toJSON(), spans: this.spans, marks: this.marks };
  }
}

/** Built up from the best output down, as "B", "B>A", "B>A=" and "B>A=C". */
export class RankedAnswer extends Answer {
  constructor(dataset, slots) {
    super(dataset);
    this.slots = slots;
  }

  get chosen() {
    return this.label?.split(/[>=]/).filter(Boolean) ?? [];
  }

  get #ranked() {
    return this.chosen.filter((each) => this.slots.includes(each));
  }

  get needs() {
    const partial = this.#ranked.length > 0 && this.#ranked.length < this.slots.length;
    return partial ? "Choose the next best, or = if it is as good as the last." : super.needs;
  }

  /** Choosing an output again takes it back, with those after it. */
  choose(choice) {
    const ranked = this.#ranked;
    const sofar = ranked.length ? this.label : "";
    if (choice === "=") {
      if (this.needs && sofar) this.label = sofar.endsWith("=") ? sofar.slice(0, -1) : `${sofar}=`;
    } else if (ranked.includes(choice)) {
      const parts = sofar.split(/([>=])/);
      this.label = parts.slice(0, Math.max(parts.indexOf(choice) - 1, 0)).join("") || null;
    } else if (this.slots.includes(choice) && sofar) {
      this.label = `${sofar}${sofar.endsWith("=") ? "" : ">"}${choice}`;
    } else {
      this.label = choice;
    }
  }

  get words() {
    return this.#ranked.length ? this.label.replace(/[>=]/g, " $& ") : "";
  }
}
