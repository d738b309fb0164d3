// Draws one answer in its card (review/card.html) and takes what is clicked or typed there.
import { element } from "../desk/elements.js";
import { isComposing } from "../desk/keys.js";
import { quoteRegion } from "../desk/regions.js";
import { Answer, NON_ANSWERS } from "./answer.js";
import { RankedAnswer, TagsAnswer } from "./comparing.js";
import { EvidenceAnswer } from "./evidence.js";
import { PageQuote } from "./page-quote.js";
import { TagList } from "./tags.js";

const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;

// The question types that need more than a plain answer.
const OWN_ANSWERS = { evidence: EvidenceAnswer, tags: TagsAnswer };

export class Card {
  /** Whether its answer can be changed now. */
  editing = true;
  refusal = "";

  constructor(root, form) {
    const find = (selector) => root.querySelector(selector);
    Object.assign(this, { root, form, head: find(".ask-head"), editor: find(".editor"), entry: find("[data-entry]") });
    this.choices = [...this.editor.querySelectorAll(".choice")];
    this.slider = find("[type=range]");
    this.ranking = find(".ranking");
    this.answer = this.#newAnswer();
    this.citations = element("div", { class: "citations" });
    this.needs = element("p", { class: "needs", role: "status" });
    const words = { placeholder: "Note", "aria-label": "Note" };
    this.note = element("textarea", { rows: 2, dir: "auto", maxlength: 20000, ...words });
    this.editor.append(this.citations, this.needs, this.note);
    this.tags = this.answer.marks && new TagList(this);

    const { slot } = this.answer;
    const desk = form.reader.root;
    this.takesRegions = !slot && !this.tags && root.dataset.type !== "preference";
    if (!slot && this.answer instanceof EvidenceAnswer) {
      const unread = desk.querySelector("[data-unread]")?.dataset.unread.split(" ").filter(Boolean).map(Number) ?? [];
      const scanned = Boolean(desk.querySelector("[data-machine-read]")?.dataset.machineRead);
      Object.assign(this.answer, { unread, scanned, failed: desk.querySelector("[data-failure]") !== null });
      this.pageQuote = unread.length ? new PageQuote(this) : null;
    }
    this.title = `${slot && `Output ${slot}: `}${this.head.firstChild.textContent}`;
    for (const named of [root, this.entry]) named?.setAttribute("aria-label", this.title);
    this.head.title = this.title;
    const quoted = Array.from(root.querySelectorAll("[data-quote]"), (place) => this.#quote(place));
    this.suggested = quoted.filter(({ tone }) => tone === "model");
    this.#listen();
  }

  #newAnswer() {
    const { root, slider, choices } = this;
    if (Object.hasOwn(OWN_ANSWERS, root.dataset.type)) return new OWN_ANSWERS[root.dataset.type](root.dataset);
    if (!this.ranking) return new Answer(root.dataset, slider && { min: +slider.min, max: +slider.max });
    const slots = choices.map((choice) => choice.value).filter((value) => /^[A-Z]+$/.test(value));
    return new RankedAnswer(root.dataset, slots);
  }

  #quote(place) {
    const { quote, tone, in: name } = place.dataset;
    const mark = { span: quote.split(" ").map(Number), tone, name };
    const row = this.form.reader.quote(mark);
    if (["model", "faint"].includes(tone) && name === this.answer.text) {
      const adopt = element("button", { type: "button", class: "link adopt" }, "Cite this");
      adopt.addEventListener("click", () => this.form.cite(this, mark.span));
      row.append(adopt);
    }
    place.replaceWith(row);
    return mark;
  }

  #listen() {
    const { root, form, entry, slider, answer } = this;
    root.addEventListener("click", () => form.current === this || form.open(this), { capture: true });
    for (const choice of this.choices) {
      // The second half of a double click would land on the question that has just opened.
      choice.addEventListener("click", ({ detail }) => detail > 1 || form.choose(this, choice.value));
    }
    const typed = (field, change) => {
      field?.addEventListener("focus", () => form.current === this || form.open(this, { focus: false }));
      field?.addEventListener("input", () => form.edit(this, () => change(field.value.toWellFormed())));
    };
    typed(this.note, (value) => Object.assign(answer, { note: value }));
    typed(entry, (value) => answer.choose(slider ? value.trim().replace(",", ".") : value));
    typed(slider, (value) => answer.choose(value));
    if (!slider) return;
    slider.step = slider.max - slider.min >= 20 ? 1 : 0.01;
    // A click on the very middle moves nothing, so it fires no input event.
    slider.addEventListener("click", () => form.edit(this, () => answer.choose(slider.value)));
    entry.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || isComposing(event) || event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      if (event.repeat) return;
      if (answer.needs) form.refuse(this);
      else if (!form.advance()) root.focus();
    });
  }

  /** 0 is "can't judge", unless it could be a score. */
  get abstainKey() {
    return this.slider || this.choices.some((choice) => choice.dataset.hotkey === "0") ? "z" : "0";
  }

  get cited() {
    const { cited, text, marks } = this.answer;
    const label = (span) => marks?.filter((mark) => mark.span === span).map((mark) => this.tags.name(mark))[0];
    return cited.map((span) => ({ span, name: text, tone: this.answer.tone("cited"), label: label(span) }));
  }

  /** The passages to highlight, in colour only while this is the open card. */
  marks(open) {
    return open ? [...this.cited, ...this.suggested] : this.cited.map((mark) => ({ ...mark, tone: "faint" }));
  }

  focus() {
    const typing = this.editing && this.slider && !this.answer.declined;
    (typing ? this.entry : this.root).focus({ preventScroll: true });
    if (typing) this.entry.select();
  }

  writeNote() {
    this.note.hidden = false;
    this.note.focus();
  }

  draw() {
    const { answer, root, entry, note } = this;
    const open = this.form.current === this;
    root.classList.toggle("current", open);
    root.classList.toggle("editing", this.editing);
    root.classList.toggle("refused", Boolean(this.refusal));
    this.head.ariaExpanded = open || this.form.allOpen;
    this.editor.hidden = !this.editing;
    for (const button of root.querySelectorAll("[data-hotkey]")) {
      button.dataset.key = open ? button.dataset.hotkey : "";
    }
    for (const choice of this.choices) choice.ariaPressed = answer.chosen.includes(choice.value);
    if (this.ranking) this.ranking.value = answer.words;
    if (entry && (entry !== document.activeElement || answer.declined)) {
      entry.value = answer.declined ? "" : (answer.label ?? "");
    }
    if (this.slider && answer.done && !answer.declined) this.slider.value = answer.label;
    if (note.value !== answer.note) note.value = answer.note;
    note.hidden = !answer.note && note !== document.activeElement;
    this.needs.textContent = this.refusal || (answer.given && entry !== document.activeElement ? answer.needs : "");
    this.pageQuote?.draw();
    if (this.tags) this.tags.draw(open);
    else this.#drawCitations();
    this.head.lastChild.replaceChildren(...this.summary(open || this.form.allOpen));
  }

  #drawCitations() {
    const [marks, { regions }, tone] = [this.cited, this.answer, this.answer.tone("accent") ?? "accent"];
    // Drawing the same ones again would take a button away between the press and the click.
    const wanted = JSON.stringify([marks, regions, tone]);
    if (wanted === this.drawn) return;
    this.drawn = wanted;
    const quote = (mark) => this.form.reader.quote(mark, () => this.form.uncite(this, mark.span));
    const frame = (region, at) => quoteRegion(region, tone, () => this.form.uncite(this, this.answer.regions[at]));
    this.citations.replaceChildren(...marks.map(quote), ...regions.map(frame));
  }

  /** What its heading says of the answer. An open card shows the rest itself. */
  summary(open) {
    const { answer, form } = this;
    const pill = (words, tone) => element("bdi", { class: "pill", "data-tone": tone }, words);
    if (answer.declined) return [pill(NON_ANSWERS[answer.label], "warn")];
    if (open) return form.allOpen ? [] : [`${form.cards.indexOf(this) + 1} of ${form.cards.length}`];
    if (!answer.given) return [answer.required ? "Not answered" : this.editing ? "Optional" : "None"];
    const chosen = this.choices.filter((choice) => choice.ariaPressed === "true");
    const words = answer.words || chosen.map((choice) => choice.lastChild.textContent).join(", ") || answer.label;
    const pages = [
      ...answer.cited.map((span) => form.reader.pagesOf(span, answer.text)),
      ...answer.regions.map(({ page }) => `p. ${page}`),
    ];
    const cited = (pages.length === 1 && pages[0]) || (pages.length ? count(pages.length, "passage") : "");
    return [answer.needs ? "Incomplete" : cited, pill(words, answer.tone("accent"))];
  }
}
