// On a scanned page nothing can be selected, so a card takes a page number and typed words as its citation.
import { element } from "../desk/elements.js";
import { isComposing } from "../desk/keys.js";

export class PageQuote {
  constructor(card, original) {
    Object.assign(this, { card, original });
    const pages = original.scanned.map((page) => element("option", {}, String(page)));
    this.page = element("select", { "aria-label": "Page of the quote" }, ...pages);
    const words = { placeholder: "Type the words from the scan", "aria-label": "Quote from the scan" };
    this.words = element("input", { dir: "auto", maxlength: 2000, autocomplete: "off", ...words });
    this.root = element("div", { class: "page-quote" }, "Page", this.page, this.words);
    card.citations.after(this.root);
    this.root.addEventListener("input", () => this.#change());
    this.words.addEventListener("focus", () => {
      if (!this.words.value && original.scanned.includes(original.page)) this.page.value = original.page;
    });
    this.words.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || isComposing(event) || event.ctrlKey || event.metaKey) return;
      if (!(card.answer.done && card.form.advance())) this.words.blur();
    });
  }

  #change() {
    const { answer, form } = this.card;
    const text = this.words.value.toWellFormed().trim();
    const quotes = [...(text ? [{ page: Number(this.page.value), text }] : []), ...answer.quotes.slice(1)];
    form.edit(this.card, () => Object.assign(answer, { quotes }));
  }

  draw() {
    const { quotes, label, declined } = this.card.answer;
    this.root.hidden = declined || label === "not_located";
    if (this.root.contains(document.activeElement)) return;
    this.words.value = quotes[0]?.text ?? "";
    if (quotes[0]) this.page.value = quotes[0].page;
  }
}
