// Draws on the pages what is highlighted in the text, and the regions that the screen cites.
import { element } from "../desk/elements.js";
import { lineBoxes, position } from "./boxes.js";
import { pictureAddress } from "./sheet.js";

const OFF_THE_RAIL = ["cursor", "doubtful"];

// By a text node, the offset at which it starts.
const starts = new WeakMap();

/** The UTF-16 offsets of a range that a text has made. */
export function unitsOf(text, { startContainer, startOffset, endContainer, endOffset }) {
  if (!starts.has(startContainer)) {
    const walker = document.createTreeWalker(text.element, NodeFilter.SHOW_TEXT);
    for (let passed = 0; walker.nextNode(); passed += walker.currentNode.length) starts.set(walker.currentNode, passed);
  }
  return [starts.get(startContainer) + startOffset, starts.get(endContainer) + endOffset];
}

/** Each highlight in a text as {layer, from, to}, from the bottom layer up. */
function findHighlights(text) {
  const layers = [...(CSS.highlights ?? [])].sort(([, one], [, other]) => one.priority - other.priority);
  return layers.flatMap(([layer, ranges]) =>
    [...ranges]
      .filter((range) => layer !== "doubtful" && text.element.contains(range.startContainer))
      .map((range) => unitsOf(text, range))
      .map(([from, to]) => ({ layer, from, to })),
  );
}

/** The page and the box that a citation of parts/page_quotes.html names. */
export function regionOf({ dataset }) {
  const [page, ...box] = dataset.region.split(" ").map(Number);
  return { page, box };
}

/** Every region that is cited within `root`. Like passages, they have their colour only in the open card. */
function findRegions(root) {
  return Array.from(root.querySelectorAll("[data-region]"), (quote) => ({
    ...regionOf(quote),
    tone: quote.closest(".ask:not(.current)") ? "faint" : quote.dataset.tone,
  }));
}

/** Put a cutting of its page in each citation of a region that can be seen and lacks one. */
export function addCuttings(root, strip) {
  for (const quote of root.querySelectorAll("[data-region]:not(:has(.cutting))")) {
    const { page, box } = regionOf(quote);
    if (!quote.checkVisibility() || !strip.ratios[page - 1]) continue;
    const [width, height] = [box[2] - box[0], box[3] - box[1]];
    const image = element("img", { alt: "", src: pictureAddress(strip.address, page, 1200) });
    position(image, [-box[0] / width, -box[1] / height, (1 - box[0]) / width, (1 - box[1]) / height]);
    const cutting = element("div", { class: "cutting" }, image);
    const ratio = width / (height * strip.ratios[page - 1]);
    Object.assign(cutting.style, { aspectRatio: ratio, width: `min(100%, ${Math.min(90 * ratio, 700 * width)}px)` });
    quote.prepend(cutting);
  }
}

export class Marks {
  #highlights = [];
  #regions = [];
  #drawn = new WeakSet();

  constructor(view, rail) {
    Object.assign(this, { view, rail });
  }

  /** Read again what is marked. */
  update() {
    const { text, reader, strip, starts } = this.view;
    this.#highlights = starts.length ? findHighlights(text) : [];
    this.#regions = findRegions(reader.root).filter(({ page }) => strip.ratios[page - 1]);
    this.#drawn = new WeakSet();
    this.#drawRail();
  }

  /** Draw on the pages whose marks are out of date. */
  draw() {
    for (const sheet of this.view.strip.sheets.values()) {
      // Its words take its place in the set, so that it is drawn again when they come.
      if (this.#drawn.has(sheet.words ?? sheet)) continue;
      this.#drawn.add(sheet.words ?? sheet);
      const mark = (box, attributes) => position(element("div", attributes), box);
      const ratio = this.view.strip.ratios[sheet.number - 1];
      const doubted = { "data-layer": "doubtful", title: "The machine was unsure of this word" };
      sheet.layer.replaceChildren(
        ...this.#highlights.flatMap(({ layer, from, to }) =>
          lineBoxes(sheet.wordsIn(from, to), ratio).map((box) => mark(box, { "data-layer": layer })),
        ),
        ...(sheet.words ?? []).filter((word) => word.doubtful).map(({ box }) => mark(box, doubted)),
        ...this.#regions
          .filter(({ page }) => page === sheet.number)
          .map(({ box, tone }) => mark(box, { class: "region", "data-tone": tone })),
      );
    }
  }

  /** A tick beside the scroll bar for each mark in the whole document. */
  #drawRail() {
    const { view } = this;
    const places = [
      ...this.#highlights
        .filter(({ layer }) => !OFF_THE_RAIL.includes(layer))
        .map(({ layer, from }) => ({ ...view.estimate(from), tone: layer })),
      ...this.#regions.map(({ page, box, tone }) => ({ page, y: box[1], tone })),
    ];
    const share = ({ page, y }) => Math.round((200 * (page - 1 + y)) / view.strip.ratios.length) / 2;
    const ticks = Array.from(new Map(places.map((place) => [share(place), place])), ([top, place]) => {
      const tick = element("div", { "data-tone": place.tone });
      tick.style.top = `${top}%`;
      tick.addEventListener("click", () => view.strip.scrollTo(place, 1 / 2));
      return tick;
    });
    this.rail.replaceChildren(...ticks);
  }
}
