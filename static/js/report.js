// One row of a report: every cited passage is marked in the text, and quoted beside whoever cited it.
import { listen } from "./desk/keys.js";
import { Reader } from "./desk/reader.js";

const main = document.querySelector("main");
const reader = new Reader(main);
if (main.querySelector('[data-text="output"]')) reader.target = "output";

const cited = [...main.querySelectorAll("[data-start]")].map((place) => {
  const passage = { span: [Number(place.dataset.start), Number(place.dataset.end)], tone: place.dataset.tone };
  place.replaceWith(reader.quote(passage));
  return passage;
});
reader.mark(cited);
if (cited.length) reader.show(cited[0].span);
listen(reader.keys);
