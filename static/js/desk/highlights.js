// Highlights are painted over the text and never change its nodes, so offsets and selections stay true.

// From the bottom layer to the top. desk.css colours each.
const LAYERS = ["faint", "cited", "documented", "explicitly_missing", "ambiguous", "model", "cursor", "found", "hit"];
export const TONES = LAYERS.slice(0, LAYERS.indexOf("cursor"));

export function paint(layer, ranges) {
  const highlight = new Highlight(...ranges);
  highlight.priority = LAYERS.indexOf(layer);
  CSS.highlights.set(layer, highlight);
}

/** The nearest box around an element that scrolls, or else the page. */
export function scroller(element) {
  for (let box = element; box && box !== document.body; box = box.parentElement) {
    if (box.scrollHeight > box.clientHeight && getComputedStyle(box).overflowY === "auto") return box;
  }
  return document.scrollingElement;
}

/** The top and bottom of the part of the window in which an element can be seen. */
export function view(element) {
  const box = scroller(element);
  return box === document.scrollingElement ? { top: 0, bottom: innerHeight } : box.getBoundingClientRect();
}

export function scrollToRange(range) {
  const element = range.startContainer.parentElement;
  if (!element) return;
  element.closest("[hidden]")?.dispatchEvent(new Event("beforematch", { bubbles: true }));
  const box = scroller(element);
  if (box !== document.scrollingElement) box.scrollIntoView({ block: "nearest", inline: "nearest" });
  const { top, bottom } = view(element);
  const place = range.getBoundingClientRect();
  if (place.top < top + 16 || place.bottom > bottom - 16) box.scrollTop += place.top - top - (bottom - top) / 4;
}
