// A lead's screen for one item: highlights what each side cited, and collects the ruling's own citations.
import { listen } from "./desk/keys.js";
import { Reader } from "./desk/reader.js";

const main = document.querySelector("main");
const form = main.querySelector("form.side");
const reader = new Reader(main);
reader.target = main.dataset.target;

const theirs = [];
const ownQuotes = main.querySelector("[data-cited]");
let own = JSON.parse(form.elements.spans.value || "[]");

/** Fill each list of spans that the server sent with its quotations. */
function quoteSpans() {
  for (const list of main.querySelectorAll("[data-spans]:empty")) {
    const name = "inCase" in list.dataset ? "" : reader.target;
    for (const pair of list.dataset.spans.trim().split(" ")) {
      const mark = { span: pair.split("-").map(Number), tone: list.dataset.tone, name };
      theirs.push(mark);
      list.append(reader.quote(mark));
    }
  }
  setOwn(own);
}

function setOwn(spans) {
  own = spans;
  form.elements.spans.value = JSON.stringify(own);
  const marks = own.map((span) => ({ span, tone: "accent" }));
  const quotes = marks.map((mark) => reader.quote(mark, () => setOwn(own.filter((span) => span !== mark.span))));
  ownQuotes?.replaceChildren(...quotes);
  reader.mark([...theirs, ...marks]);
}

function cite() {
  const span = reader.take();
  if (span && !own.some((each) => String(each) === String(span))) setOwn([...own, span]);
}

quoteSpans();
main.addEventListener("htmx:afterSettle", quoteSpans);
if (theirs.length) reader.show(theirs[0].span, theirs[0].name);
main.querySelector("[data-refusal]")?.scrollIntoView({ block: "center" });
main.querySelector("[data-help]").addEventListener("click", () => main.querySelector("dialog").showModal());

// Choosing by mouse or number key leaves the focus off the radio, where the arrows would change the label.
form.addEventListener("click", (event) => {
  const choice = event.target.closest(".choice");
  if (!choice || event.target === choice.control) return;
  event.preventDefault();
  choice.control.checked = true;
  main.querySelector(".document-body").focus({ preventScroll: true });
});

// A second press while the first is on its way would be told that someone else had decided.
let sending = false;
form.addEventListener("submit", (event) => {
  if (sending) event.preventDefault();
  sending = true;
  setTimeout(() => (sending = false), 3000);
});

// Every decision but asking needs a reason. Going to its field says so more kindly than the browser's warning.
// Ctrl+Enter there finishes the decision that was begun.
const { reason } = form.elements;
const rule = form.querySelector("footer [value=rule]");
let begun = rule;
function begin(button) {
  begun = button;
  reason.placeholder = `Give a reason. Ctrl+Enter then ${button.dataset.does}.`;
}
form.addEventListener("click", ({ target }) => {
  const button = target.closest(".choice") ? rule : target.closest("[data-does]");
  if (button) begin(button);
});
reason?.addEventListener("invalid", (event) => {
  if (reason === document.activeElement) return;
  event.preventDefault();
  reason.focus();
});

// An empty output has no text to cite.
const canCite = ownQuotes && reader.text;
if (canCite) reader.offerCiting(cite);
listen({
  ...(reader.text && reader.keys),
  ...(canCite && { e: cite }),
  r: () => reason?.focus(),
  Enter: ({ target }) => (target === reason ? begun : rule)?.click(),
});
