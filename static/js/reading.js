// A document that is only read: search, paging keys and the passages that the page lists.
import { listen } from "./desk/keys.js";
import { Reader } from "./desk/reader.js";

const reader = new Reader(document.querySelector("main"));
listen(reader.keys);

const marks = [...document.querySelectorAll("[data-spans]")].flatMap((list) => {
  const spans = list.dataset.spans.trim().split(" ");
  const { tone, in: name = "" } = list.dataset;
  const own = spans.map((pair) => ({ span: pair.split("-").map(Number), tone, name }));
  list.append(...own.map((mark) => reader.quote(mark)));
  return own;
});
reader.mark(marks);
if (document.querySelector("[data-spans][data-show]")) reader.goTo(marks[0].span, marks[0].name);
else reader.showRegion(document.querySelector("[data-region][data-show]"));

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
