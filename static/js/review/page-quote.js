// On a page that could not be read no word can be selected, so a card takes a page number and typed words as its citation.
import { element } from "../desk/elements.js";
import { isComposing } from "../desk/keys.js";

export class PageQuote {
  constructor(card) {
    this.card = card;
    const pages = card.answer.unread.map((page) => element("option", {}, String(page)));
    this.page = element("select", { "aria-label": "Page of the quote" }, ...pages);
    const words = { placeholder: "Type the words from the scan", "aria-label": "Quote from the scan" };
    this.words = element("input", { dir: "auto", maxlength: 2000, autocomplete: "off", ...words });
    this.root = element("div", { class: "page-quote" }, "Page", this.page, this.words);
    card.citations.after(this.root);
    this.root.addEventListener("input", () => this.#change());
    this.words.addEventListener("focus", () => {
      const page = card.form.reader.pages?.strip.page;
      if (!this.words.value && card.answer.unread.includes(page)) this.page.value = page;
    });
    this.words.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || isComposing(event) || event.ctrlKey || event.metaKey) return;
      if (!(card.answer.done && card.form.advance())) this.words.blur();
    });
  }

  /** The quote that the fields hold: the first that is not a region. */
  get #typed() {
    return this.card.answer.quotes.find((quote) => !quote.box);
  }

  #change() {
    const { answer, form } = this.card;
    const text = this.words.value.toWellFormed().trim();
    const others = answer.quotes.filter((quote) => quote !== this.#typed);
    const quotes = [...(text ? [{ page: Number(this.page.value), text }] : []), ...others];
    form.edit(this.card, () => Object.assign(answer, { quotes }));
  }

  draw() {
    const { label, declined } = this.card.answer;
    this.root.hidden = declined || label === "not_located";
    if (this.root.contains(document.activeElement)) return;
    this.words.value = this.#typed?.text ?? "";
    if (this.#typed) this.page.value = this.#typed.page;
  }
}
