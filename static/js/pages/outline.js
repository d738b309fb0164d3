// A document's own table of contents, beside its pages.
import { element } from "../desk/elements.js";

export class Outline {
  #current = null;

  /** `entries` are the server's. `notes` maps a page's number to a word about it, and `go` takes a place. */
  constructor(nav, entries, notes, go) {
    this.entries = entries.map(({ level, title, page, top }) => {
      const note = notes.has(page) ? [element("span", { class: "pill", "data-tone": "warn" }, notes.get(page))] : [];
      const button = element("button", { type: "button", dir: "auto" }, title || `Page ${page}`, ...note);
      button.style.setProperty("--level", Math.min(level - 1, 4));
      button.addEventListener("click", () => go({ page, y: top }));
      return { at: page + top, button };
    });
    for (const { button } of this.entries) nav.append(button);
    this.nav = nav;
  }

  /** Mark the entry under which a place lies. */
  follow({ page, y }) {
    const { nav } = this;
    let current = null;
    for (const entry of this.entries) if (entry.at <= page + y && entry.at >= (current?.at ?? 0)) current = entry;
    if (current === this.#current) return;
    if (this.#current) this.#current.button.ariaCurrent = null;
    this.#current = current;
    if (!current) return;
    current.button.ariaCurrent = "location";
    const top = current.button.offsetTop - nav.scrollTop;
    if (top < 0 || top > nav.clientHeight - 40) nav.scrollTop += top - nav.clientHeight / 3;
  }
}
