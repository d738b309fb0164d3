// The cell that is open beside the grid. The address follows it, so a link or a reload opens the same one.
import { listen } from "../desk/keys.js";
import { Reader } from "../desk/reader.js";

export class Beside {
  #listening = new AbortController();
  #asked = 0;

  constructor(root) {
    this.root = root;
    this.pane = root.querySelector("#beside");
    this.rows = [...root.querySelectorAll("tr[data-case]")];
    root.querySelector("tbody")?.addEventListener("click", (event) => {
      const modified = event.ctrlKey || event.metaKey || event.shiftKey;
      if (event.target.closest(".tick") || modified || !getSelection().isCollapsed) return;
      event.preventDefault();
      this.open(event.target.closest("tr"), event.target.closest("[data-column]")?.dataset.column ?? "");
    });
    this.pane.addEventListener("click", (event) => {
      const { step } = event.target.closest("[data-grid-step]")?.dataset ?? {};
      if (step === undefined) return;
      event.preventDefault();
      if (Number(step)) this.step(Number(step));
      else this.close();
    });
    this.#start();
    const arrival = { "#first": this.rows[0], "#last": this.rows.at(-1) }[location.hash];
    if (arrival) this.open(arrival, new URLSearchParams(location.search).get("column") ?? "");
  }

  async open(row, column) {
    this.#point(row, column);
    const address = new URL(row.querySelector("[data-open]").href);
    if (column) address.searchParams.set("column", column);
    const asked = ++this.#asked;
    const reply = await fetch(address, { headers: { "Blindreview-Part": "beside" } }).catch(() => null);
    const html = reply?.headers.has("Blindreview-Part") && (await reply.text());
    if (asked !== this.#asked) return;
    // Whatever came in its place, such as a sign-in page or a refusal, is shown whole.
    if (!html) return location.assign(address);
    this.pane.innerHTML = html;
    history.replaceState(null, "", address);
    this.#start();
  }

  close() {
    const row = this.row;
    this.#asked++;
    this.pane.replaceChildren();
    const address = new URL(location);
    for (const name of ["open", "column"]) address.searchParams.delete(name);
    history.replaceState(null, "", address);
    this.#start();
    row?.querySelector("[data-open]").focus();
  }

  /** Open the next or the previous case in the same column, on another page if need be. */
  step(by) {
    const row = this.rows[this.rows.indexOf(this.row) + by] ?? (this.row ? null : this.rows[0]);
    // A filter's own cell is the one to read, in whichever column it lies.
    const stays = !this.row?.querySelector(".open.matched");
    if (row) return this.open(row, stays ? this.column : "");
    const link = this.root.querySelector(`a[rel="${by > 0 ? "next" : "prev"}"]`);
    if (!link) return;
    const address = new URL(link.href);
    if (stays && this.column) address.searchParams.set("column", this.column);
    address.hash = by > 0 ? "first" : "last";
    location.assign(address);
  }

  stepAcross(by) {
    const columns = Array.from(this.row?.querySelectorAll("[data-column]") ?? [], (cell) => cell.dataset.column);
    const column = columns[columns.indexOf(this.column) + by];
    if (column !== undefined) this.open(this.row, column);
  }

  #point(row, column) {
    this.row?.removeAttribute("aria-current");
    this.root.querySelector("td.open")?.classList.remove("open");
    Object.assign(this, { row, column });
    if (!row) return;
    row.setAttribute("aria-current", "true");
    const cell = [...row.querySelectorAll("[data-column]")].find((each) => each.dataset.column === column);
    cell?.classList.add("open");
    (cell ?? row.firstElementChild).scrollIntoView({ block: "nearest", inline: "nearest" });
  }

  /** Take up whatever the pane holds now. */
  #start() {
    this.#listening.abort();
    this.#listening = new AbortController();
    const shown = this.pane.querySelector("[data-opened]")?.dataset;
    this.#point(
      this.rows.find((row) => row.dataset.case === shown?.opened),
      shown?.column ?? "",
    );
    const keys = {
      j: () => this.step(1),
      k: () => this.step(-1),
      l: () => this.stepAcross(1),
      h: () => this.stepAcross(-1),
      x: () => this.row?.querySelector('[name="cases"]')?.click(),
    };
    if (!shown) {
      keys["/"] = () => this.root.querySelector('[name="words"]').focus();
      return listen(keys, this.#listening.signal);
    }
    const reader = new Reader(this.pane);
    markCitations(this.pane, reader);
    listen({ ...reader.keys, ...keys, Escape: () => reader.viewer.escape() || this.close() }, this.#listening.signal);
  }
}

/** Mark every cited passage in the text, and quote it beside whoever cited it. The search's first hit comes first. */
function markCitations(pane, reader) {
  const cited = [...pane.querySelectorAll("[data-start]")].map((place) => {
    const { start, end, tone, name, label } = place.dataset;
    const passage = { span: [Number(start), Number(end)], tone, name, label };
    place.replaceWith(reader.quote(passage));
    return passage;
  });
  reader.mark(cited);
  const { words } = pane.querySelector("[data-opened]").dataset;
  if (words) {
    reader.search.input.value = words;
    reader.search.input.dispatchEvent(new Event("input"));
  }
  if (cited.length && !reader.search.hits.length) reader.show(cited[0].span, cited[0].name);
}
