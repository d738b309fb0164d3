// Starts each screen as it arrives, by page load or by swap, and stops the one before it.
import { startGuessing } from "./guess.js";
import { watchSwaps } from "./requests.js";
import { Screen } from "./screen.js";

let shown = null;
let life = new AbortController();
// Scrolling, or asking how far, makes the browser lay out a screen that is not drawn yet.
let scrolled = false;
addEventListener("scroll", () => {
  scrolled = scrollY > 0 || scrollX > 0;
});

function start() {
  const main = document.getElementById("main");
  if (main === shown) return;
  const swapped = shown !== null;
  shown = main;
  life.abort();
  life = new AbortController();
  if (swapped) {
    document.querySelector(".messages")?.remove();
    if (scrolled) scrollTo(0, 0);
  }
  if (main.dataset.mode) new Screen(main, life.signal).start(swapped);
  else if ("guess" in main.dataset) startGuessing(main, life.signal);
}

watchSwaps();
for (const type of ["screen:swapped", "htmx:afterSettle"]) document.addEventListener(type, start);
start();
