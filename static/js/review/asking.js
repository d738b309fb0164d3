// The dialog in which a reviewer asks the lead (review/ask.html), with whatever passage they had picked.
import { element } from "../desk/elements.js";
import { alarm, post } from "./requests.js";

export class Asking {
  #passage = null;
  // The dialog outlives the screen, and holds nothing of an earlier one.
  #begun = false;

  /** `park` is called with the address and the values of a question that puts the case aside. */
  constructor(main, reader, signal, park) {
    const dialog = document.getElementById("asking");
    const button = main.querySelector("[data-do=ask]");
    Object.assign(this, { main, reader, dialog, button, park, fields: dialog.querySelector("form") });
    this.fields.addEventListener("submit", ({ submitter }) => this.#submit(submitter.value), { signal });
    this.fields.addEventListener("keydown", (event) => this.#sendByKey(event), { signal });
    // Pressing the button would let go of the selection.
    button.addEventListener("mousedown", (event) => event.preventDefault());
  }

  open() {
    const { dialog } = this;
    if (!this.#begun) this.fields.reset();
    this.#begun = true;
    const { passage, place, quote } = this.#picked() ?? {};
    const attached = dialog.querySelector("[data-attached]");
    this.#passage = passage ?? null;
    attached.hidden = !passage;
    attached.querySelector("span").textContent = `Attach ${place}`;
    Object.assign(attached.querySelector(".quote"), { textContent: quote, hidden: !quote });
    dialog.querySelector("[data-unattached]").hidden = Boolean(quote);
    for (const each of dialog.querySelectorAll("[data-parking]")) each.hidden = !("parks" in this.button.dataset);
    dialog.showModal();
  }

  /** What is selected or picked, or else the current step, or else the page in view. */
  #picked() {
    const { reader } = this;
    const name = reader.picked;
    const [region] = name === "" ? (reader.pages?.picking.regions ?? []) : [];
    const span = name === undefined ? null : reader.peek(name);
    const [, slot, context] = /^([A-Z]+)(-context)?$/.exec(name ?? "") ?? [];
    if ((span || region) && (slot || ["", "prompt", "reference"].includes(name))) {
      const within = context ? "context" : (!slot && name) || "text";
      const step = span && reader.viewer.titleOf(span, name);
      const places = [slot && `output ${slot}`, step, region && `page ${region.page}`].filter(Boolean);
      return {
        passage: { slot, within, span, page: region?.page, box: region?.box },
        place: places.length ? `this from ${places.join(", ")}` : "this passage",
        quote: span ? reader.texts.get(name).quote(span) : "",
      };
    }
    const page = reader.pages?.paged && Number(this.main.querySelector("[data-page-number]").value);
    return page ? { passage: { page }, place: `page ${page}`, quote: "" } : null;
  }

  #sendByKey(event) {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    this.fields.querySelector("button:not([hidden])").click();
  }

  async #submit(way) {
    if (!way) return;
    const { text, attach } = this.fields.elements;
    const { url } = this.button.dataset;
    const passage = attach.checked ? this.#passage : null;
    const question = JSON.stringify({ text: text.value, passage, park: way === "park" });
    if (way === "park") return this.park(url, { question });
    alarm();
    const failure = await post(url, { question });
    if (failure) return alarm("Your question was not sent. ", ...failure.explain());
    const sent = element("p", { class: "notice exchange", role: "status" }, "Your question is sent. ");
    sent.append(element("bdi", { class: "written" }, `“${text.value.trim()}”`));
    this.main.querySelector(".side-body").prepend(sent);
    sent.scrollIntoView({ block: "nearest" });
    this.#begun = false;
  }
}
