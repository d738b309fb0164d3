// A cited region of a page, as parts/page_quotes.html draws it. The pages mark every one that they find on the screen.
import { element } from "./elements.js";

export const sameRegion = (one, other) => String([one.page, one.box]) === String([other.page, other.box]);

/** A region's quotation, with a button to remove it. */
export function quoteRegion({ page, box, text }, tone, remove) {
  const region = { type: "button", class: "quote", "data-tone": tone, "data-region": [page, ...box].join(" ") };
  const said = [element("span", { dir: "auto" }, text), element("small", {}, `Region of p. ${page}`)];
  const button = element("button", { type: "button", class: "link", "aria-label": "Remove this citation" }, "×");
  button.addEventListener("click", remove);
  return element("div", { class: "citation" }, element("button", region, ...said), button);
}
