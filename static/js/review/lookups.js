// Ranked search beside the phrase search, and the record of what was searched for and opened.
import { element } from "../desk/elements.js";
import { token } from "./requests.js";

// In milliseconds.
const PAUSE = 450;
const KINDS = { cited: "found", faint: "retrieved", model: "suggested" };

export class Lookups {
  #timer = 0;
  #asked = "";

  /** `panel` is the empty list for results, and names the routes. */
  constructor(panel, form, signal) {
    Object.assign(this, { panel, form, input: form.reader.search.input });
    this.input.placeholder = "Search for a phrase or keywords  /";
    this.input.closest("header").after(panel);
    this.input.addEventListener("input", () => {
      clearTimeout(this.#timer);
      this.#timer = setTimeout(() => this.#search(), PAUSE);
    });
    this.input.addEventListener("blur", () => this.#search());
    this.input.addEventListener("keydown", (event) => this.#move(event));
    panel.addEventListener("keydown", (event) => this.#move(event));
    form.reader.root.addEventListener("click", ({ target }) => this.#opened(target.closest(".quote")));
    signal.addEventListener("abort", () => clearTimeout(this.#timer));
  }

  async #search() {
    const query = this.input.value.trim().toWellFormed().slice(0, 500);
    if (query === this.#asked) return;
    this.#asked = query;
    if (!query) return this.#show();
    const found = await this.#post(this.panel.dataset.searchAt, { query })
      .then((reply) => reply.json())
      .catch(() => ({}));
    if (query !== this.#asked) return;
    const say = (words) => element("p", { class: "hint" }, words);
    if (found.ranked?.length) this.#show(say("Best matches  ↓"), ...found.ranked.map((span) => this.#result(span)));
    else if (found.ranked) this.#show(say("No passage fits these words."));
    else this.#show(say("Ranked search cannot be reached. Phrase search still works."));
  }

  #result(span) {
    return this.form.reader.quote({ span, tone: "cited", name: "" });
  }

  #show(...rows) {
    this.panel.replaceChildren(...rows);
    this.panel.hidden = !rows.length;
  }

  /** The arrow keys lead from the search box through the results. */
  #move(event) {
    const by = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!by || this.panel.hidden) return;
    event.preventDefault();
    const stops = [this.input, ...this.panel.querySelectorAll(".quote")];
    stops[stops.indexOf(event.target) + by]?.focus();
  }

  #opened(quote) {
    const kind = KINDS[quote?.dataset.tone];
    const isResult = this.panel.contains(quote);
    if (!kind || (kind === "found" && !isResult)) return;
    const [start, end] = quote.dataset.span.split(" ").map(Number);
    // It is then marked in the text, and E cites it.
    if (kind !== "suggested" && !this.form.reader.target) this.form.reader.pick([start, end]);
    // Losing a line of the record must not interrupt the review.
    this.#post(this.panel.dataset.openedAt, { kind, start, end }).catch(() => {});
  }

  #post(url, lookup) {
    const body = new URLSearchParams({ lookup: JSON.stringify(lookup) });
    return fetch(url, { method: "POST", body, headers: { "X-CSRFToken": token() }, keepalive: true });
  }
}
