// One page that is in or near the view: its picture, its words, and a layer for what is marked on it.
import { element } from "../desk/elements.js";

// The longer side of a picture, as the server draws them.
const PIXELS = [800, 1200, 1600, 2400, 3200];

async function fetchOk(address, signal) {
  const reply = await fetch(address, { signal });
  if (!reply.ok) throw new Error(`${reply.status} for ${address}`);
  return reply;
}

export const fetchJson = async (address, signal) => (await fetchOk(address, signal)).json();

export const pictureAddress = (pages, number, pixels) => `${pages}/${number}?pixels=${pixels}`;

/** A page's words. Those that the text has get `from` and `to`, their UTF-16 offsets in it. */
export async function fetchWords(pages, number, text, signal) {
  const { words } = await fetchJson(`${pages}/${number}/words`, signal);
  for (const word of words) if (word.span) [word.from, word.to] = text.units(word.span);
  return words;
}

export class Sheet {
  /** Null until they have come. */
  words = null;
  #life = new AbortController();
  #pixels = 0;
  #asked = false;

  /** `strip` holds it, and is told when its words come. */
  constructor(strip, number) {
    Object.assign(this, { strip, number });
    // A browser keeps every <img> that it has decoded, at 4 MB a page. A canvas lets go when it is told to.
    this.canvas = element("canvas", { role: "img", "aria-label": `Page ${number}` });
    this.layer = element("div", { class: "marks" });
    const again = element("button", { type: "button", class: "button small" }, "Try again");
    again.addEventListener("click", () => this.load(this.#pixels, true));
    const words = `Page ${number} did not load. `;
    this.lost = element("p", { class: "notice error", role: "alert", hidden: "" }, words, again);
    this.element = element("div", { class: "paper", "data-page": number }, this.canvas, this.layer, this.lost);
  }

  /** Fetch what it lacks, with a picture whose longer side has at least so many pixels. */
  load(pixels, again = false) {
    const { address, text } = this.strip;
    if (again) this.lost.hidden = true;
    const size = PIXELS.find((each) => each >= pixels) ?? PIXELS.at(-1);
    if (again || size > this.#pixels) this.#draw(size).catch(() => this.#fail());
    if (this.words || (this.#asked && !again)) return;
    this.#asked = true;
    fetchWords(address, this.number, text, this.#life.signal).then(
      (words) => {
        this.words = words;
        this.element.classList.add(words.length ? "worded" : "wordless");
        this.strip.changed();
      },
      () => this.#fail(),
    );
  }

  /** The words that lie between two UTF-16 offsets, in whole or in part. */
  wordsIn(from, to) {
    return this.words?.filter((word) => word.to > from && word.from < to) ?? [];
  }

  remove() {
    this.#life.abort();
    this.canvas.width = this.canvas.height = 0;
    this.element.remove();
  }

  async #draw(pixels) {
    this.#pixels = pixels;
    const { signal } = this.#life;
    const reply = await fetchOk(pictureAddress(this.strip.address, this.number, pixels), signal);
    const bitmap = await createImageBitmap(await reply.blob());
    // A larger one may have been asked for meanwhile.
    if (!signal.aborted && pixels === this.#pixels) {
      Object.assign(this.canvas, { width: bitmap.width, height: bitmap.height });
      this.canvas.getContext("2d").drawImage(bitmap, 0, 0);
      this.element.classList.add("drawn");
    }
    bitmap.close();
  }

  #fail() {
    this.lost.hidden = false;
  }
}
