// A lead's screen for one item: highlights what each side cited, and collects the ruling's own citations.
import { listen } from "./desk/keys.js";
import { Reader } from "./desk/reader.js";
import { quoteRegion, sameRegion } from "./desk/regions.js";
import { writeFields } from "./keeping/fields.js";

const main = document.querySelector("main");
const form = main.querySelector("form.side");
const reader = new Reader(main);
reader.target = main.dataset.target;

const spanIn = (listed) => listed.split(" ").map(Number);
// The tags that reviewers put on steps come first, and what each side cited is added.
const theirs = Array.from(main.querySelectorAll("[data-tagged]"), (tag) => ({
  span: spanIn(tag.dataset.tagged),
  label: tag.textContent.trim(),
  name: reader.target,
}));
for (const step of main.querySelectorAll("[data-go]")) {
  step.addEventListener("click", () => {
    reader.goTo(spanIn(step.dataset.go));
    main.querySelector(".document-body").focus({ preventScroll: true });
  });
}
const ownQuotes = main.querySelector("[data-cited]");
let own = [];
let regions = [];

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
  drawOwn();
}

/** The form holds all that the lead has done, so that it is kept like anything typed. */
const setField = (field, value) => writeFields([[field, value]]);
const setList = (name) => (list) => setField(form.elements[name], list.length ? JSON.stringify(list) : "");
const [setOwn, setRegions] = ["spans", "regions"].map(setList);

function drawOwn() {
  own = JSON.parse(form.elements.spans.value || "[]");
  const marks = own.map((span) => ({ span, tone: "accent" }));
  const quotes = marks.map((mark) => reader.quote(mark, () => setOwn(own.filter((span) => span !== mark.span))));
  regions = JSON.parse(form.elements.regions.value || "[]");
  const drop = (region) => () => setRegions(regions.filter((each) => each !== region));
  ownQuotes?.replaceChildren(...quotes, ...regions.map((region) => quoteRegion(region, "accent", drop(region))));
  reader.mark([...theirs, ...marks]);
}

function cite() {
  const picked = reader.target ? [] : reader.takeRegions();
  if (picked.length) setRegions([...regions.filter((each) => !picked.some((one) => sameRegion(one, each))), ...picked]);
  const span = reader.take();
  if (span && !own.some((each) => String(each) === String(span))) setOwn([...own, span]);
}

quoteSpans();
for (const name of ["spans", "regions"]) form.elements[name].addEventListener("change", drawOwn);
main.addEventListener("htmx:afterSettle", quoteSpans);
if (theirs.length) reader.show(theirs[0].span, theirs[0].name);
main.querySelector("[data-refusal]")?.scrollIntoView({ block: "center" });
main.querySelector("[data-help]").addEventListener("click", () => main.querySelector("dialog").showModal());

// Choosing by mouse or number key leaves the focus off the radio, where the arrows would change the label.
form.addEventListener("click", (event) => {
  const choice = event.target.closest(".choice");
  if (!choice || event.target === choice.control) return;
  event.preventDefault();
  setField(choice.control, true);
  main.querySelector(".document-body").focus({ preventScroll: true });
});

// Every decision but asking needs a reason. Going to its field says so more kindly than the browser's warning.
// Enter finishes the decision that was begun, also after a refusal, and choosing a label begins a ruling.
const { reason, begun } = form.elements;
const findBegun = () => form.querySelector(`[data-does][value="${CSS.escape(begun.value)}"]`);
function drawBegun() {
  const button = findBegun();
  if (!button) return;
  reason.placeholder = `Give a reason. Ctrl+Enter then ${button.dataset.does}.`;
  // The form's first button, which Enter in a field presses.
  Object.assign(form.querySelector("button[hidden]"), { value: begun.value, disabled: begun.value === "exclude" });
  for (const each of form.querySelectorAll("footer [data-does]")) each.classList.toggle("primary", each === button);
  button.append(form.querySelector("[data-does] kbd"));
}
if (begun.value !== "rule") drawBegun();
begun.addEventListener("change", drawBegun);
form.addEventListener("click", ({ target }) => {
  const action = target.closest(".choice") ? "rule" : target.closest("[data-does]")?.value;
  if (!action) return;
  setField(begun, action);
  drawBegun();
});
form.addEventListener("input", (event) => event.isTrusted && event.target.name === "label" && setField(begun, "rule"));
reason?.addEventListener("invalid", (event) => {
  if (reason === document.activeElement) return;
  event.preventDefault();
  reason.focus();
});

// An empty output has no text to cite.
const canCite = ownQuotes && reader.text;
if (canCite) {
  reader.offerCiting(cite);
  reader.viewer.offer("cite", "Cite").addEventListener("click", cite);
}
listen({
  ...(reader.text && reader.keys),
  ...(canCite && { e: cite }),
  r: () => reason?.focus(),
  // A case is excluded only from its reason, where the field says that it will be.
  Enter: ({ target }) => (begun.value === "exclude" && target !== reason ? reason.focus() : findBegun()?.click()),
});
