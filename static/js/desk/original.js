// A PDF's original page beside its text (parts/original.html). It follows the text as that scrolls.

// Whoever opened it on one case wants it on the next.
let wanted = false;

const numbers = (listed) => listed.split(" ").filter(Boolean).map(Number);

export class Original {
  page = 1;

  /** `text` is the document's CitableText. */
  constructor(root, text) {
    const find = (selector) => root.querySelector(selector);
    Object.assign(this, { root, text, image: find("img"), input: find("input") });
    this.starts = numbers(root.dataset.starts);
    this.scanned = numbers(root.dataset.scanned);
    this.toggle = root.closest(".document").querySelector("[data-show-original]");
    for (const button of root.querySelectorAll("[data-turn]")) {
      button.addEventListener("click", () => this.turnTo(this.page + Number(button.dataset.turn)));
    }
    this.input.addEventListener("change", () => this.turnTo(Math.round(this.input.valueAsNumber) || 1));
    find("[data-zoom]").addEventListener("click", ({ target }) => {
      target.ariaPressed = root.classList.toggle("zoomed");
    });
    for (const outcome of ["load", "error"]) {
      this.image.addEventListener(outcome, () => Object.assign(find("[data-lost]"), { hidden: outcome === "load" }));
    }
    if (!this.toggle) {
      this.turnTo(1);
      return;
    }
    this.body = text.element.closest(".document-body");
    this.toggle.addEventListener("click", () => this.#show(root.hidden));
    this.body.addEventListener("scrollend", () => root.hidden || this.turnTo(this.#pageInView()));
    for (const button of root.closest(".document").querySelectorAll("[data-open-page]")) {
      button.addEventListener("click", () => this.#show(true, Number(button.dataset.openPage)));
    }
    if (wanted) this.#show(true);
  }

  turnTo(page) {
    const turned = page !== this.page;
    this.page = this.input.value = Math.min(Math.max(page, 1), this.starts.length);
    const address = this.root.dataset.original.replace(/1$/, this.page);
    if (this.image.getAttribute("src") !== address || !this.image.naturalWidth) this.image.src = address;
    if (turned) this.image.parentElement.scrollTop = 0;
  }

  #show(open, page = this.#pageInView()) {
    wanted = this.toggle.ariaPressed = open;
    this.root.hidden = !open;
    if (open) this.turnTo(page);
  }

  /** The last page that starts above the middle of what is in view. */
  #pageInView() {
    const { top, height } = this.body.getBoundingClientRect();
    const started = (start) => this.text.range([start, start + 1]).getBoundingClientRect().top < top + height / 2;
    return this.body.scrollTop ? Math.max(this.starts.findLastIndex(started), 0) + 1 : 1;
  }
}
