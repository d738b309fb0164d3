// Highlights are painted over the text and never change its nodes, so offsets and selections stay true.

// From the bottom layer to the top. desk.css colours each.
const LAYERS = ["faint", "cited", "documented", "explicitly_missing", "ambiguous", "model", "cursor", "found", "hit"];
export const TONES = LAYERS.slice(0, LAYERS.indexOf("cursor"));

/**
 * By a text's element, the view that is shown in its place, such as a PDF's pages. It has a `box` that scrolls,
 * `reveal(range)`, and `unitsInView()`. It learns of new highlights from the event "painted".
 */
export const standIns = new WeakMap();

export function paint(layer, ranges) {
  if (!CSS.highlights) return;
  const highlight = new Highlight(...ranges);
  highlight.priority = LAYERS.indexOf(layer);
  CSS.highlights.set(layer, highlight);
  document.dispatchEvent(new Event("painted"));
}

/** The nearest box around an element that scrolls, or else the page. */
export function scroller(element) {
  if (standIns.has(element)) return standIns.get(element).box;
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

/** Where a range is drawn. One that is folded away or unseen stands where the nearest thing around it does. */
function boxOf(range) {
  let around = range.startContainer.parentElement;
  if (!around || around.checkVisibility()) return range.getBoundingClientRect();
  while (around.parentElement && !around.checkVisibility()) around = around.parentElement;
  const folded = around.matches("details:not([open])");
  return (range.getClientRects().length && !folded ? range : around).getBoundingClientRect();
}

/** The UTF-16 offsets between which a CitableText can be seen. */
export function unitsInView(text) {
  if (standIns.has(text.element)) return standIns.get(text.element).unitsInView();
  const { top, bottom } = view(text.element);
  const firstBelow = (edge) => {
    let [low, high] = [0, text.string.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      // White space at a line's end may have no box, so the next letter stands for it.
      const letter = middle + Math.max(text.seen.slice(middle, middle + 200).search(/[^\s\0]/), 0);
      if (boxOf(text.rangeOfUnits(letter, letter + 1)).top < edge) low = middle + 1;
      else high = middle;
    }
    return low;
  };
  return [firstBelow(top), firstBelow(bottom)];
}

/** Open the folds in which a range starts or ends, and give those that were closed. */
export function unfold(range) {
  const opened = [];
  for (const node of [range.startContainer, range.endContainer]) {
    for (let fold = node.parentElement?.closest("details"); fold; fold = fold.parentElement.closest("details")) {
      if (!fold.open) opened.push(fold);
      fold.open = true;
    }
  }
  return opened;
}

export function scrollToRange(range) {
  const element = range.startContainer.parentElement;
  if (!element) return;
  const standIn = standIns.get(element.closest("[data-text]"));
  if (standIn) return standIn.reveal(range);
  element.closest("[hidden]")?.dispatchEvent(new Event("beforematch", { bubbles: true }));
  unfold(range);
  const box = scroller(element);
  if (box !== document.scrollingElement) box.scrollIntoView({ block: "nearest", inline: "nearest" });
  const { top, bottom } = view(element);
  const place = boxOf(range);
  if (place.top < top + 16 || place.bottom > bottom - 16) box.scrollTop += place.top - top - (bottom - top) / 4;
}
