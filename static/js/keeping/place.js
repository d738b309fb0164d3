// Keeps open what was open, and the focus where it was, when a poll draws part of a page again.
import { findFields, nameForm } from "./fields.js";

/** Each fold by its heading, without the counts in it, and its place among those of the same heading. */
function findFolds() {
  const counts = new Map();
  const name = (fold) => {
    const heading = fold.querySelector("summary")?.textContent.replace(/[\d\s,.]+/g, " ");
    counts.set(heading, (counts.get(heading) ?? 0) + 1);
    return `${counts.get(heading)} ${heading}`;
  };
  return new Map(Array.from(document.querySelectorAll("details"), (fold) => [name(fold), fold]));
}

/** Everything that can be known again and take the focus, by name. */
function findStops() {
  const stops = Array.from(findFolds(), ([name, fold]) => [name, fold.querySelector("summary")]);
  for (const form of document.forms) {
    const name = nameForm(form);
    for (const [key, field] of findFields(form)) stops.push([`${name} ${key}`, field]);
  }
  return new Map(stops);
}

export function notePlace() {
  const { activeElement } = document;
  const isStop = activeElement.matches("summary, input, select, textarea");
  return {
    folds: Array.from(findFolds(), ([name, fold]) => [name, fold.open]),
    focus: isStop && [...findStops()].find(([, stop]) => stop === activeElement)?.[0],
    caret: [activeElement.selectionStart, activeElement.selectionEnd],
  };
}

export function restorePlace({ folds, focus, caret }) {
  const found = findFolds();
  for (const [name, open] of folds) found.get(name)?.toggleAttribute("open", open);
  const stop = focus && document.activeElement === document.body && findStops().get(focus);
  if (!stop) return;
  stop.focus({ preventScroll: true });
  if (Number.isInteger(caret[0])) stop.setSelectionRange(...caret);
}
