// A document that is only read: search and paging keys, with nothing to cite.
import { listen } from "./desk/keys.js";
import { Reader } from "./desk/reader.js";

const reader = new Reader(document.querySelector("main"));
listen(reader.keys);

for (const button of document.querySelectorAll("[data-find]")) {
  button.addEventListener("click", () => {
    const { text } = reader;
    const { find } = button.dataset;
    const from = text.string.indexOf(find);
    reader.search.input.value = from < 0 ? find : text.quote(text.span(from, from + find.length));
    reader.search.input.dispatchEvent(new Event("input"));
    document.querySelector(".document-body").focus({ preventScroll: true });
  });
}
