// Keeps what is entered in any form until the server has accepted it, and puts it back whenever the form is drawn.
// Each tab has its own, so none overwrites another's.
import { element } from "../desk/elements.js";
import { findFields, findStamps, isPosted, nameForm, readDrawn, readField, writeFields } from "./fields.js";
import { inTab } from "./storage.js";

let met = new WeakSet();
// The entries that were made on this page. For a search form, or with storage off, they are the only copy.
const onPage = new Map();
const readEntry = (name) => onPage.get(name) ?? inTab.read(name);
// By form, its changed fields as they were when htmx last sent it.
const sentFields = new Map();
const announcement = element("div", { class: "messages restored" });

function forget(name) {
  onPage.delete(name);
  inTab.remove(name);
}

/**
 * An entry has the id of the form as last drawn, the stamps of the page on which it was typed,
 * and for each changed field what it `was` and is `now`.
 */
export function keepInput(form) {
  const name = nameForm(form);
  const fields = { ...readEntry(name)?.fields };
  for (const [key, field] of findFields(form)) {
    const [was, now] = [fields[key]?.was ?? readDrawn(field), readField(field)];
    if (now === was && now === readDrawn(field)) delete fields[key];
    else fields[key] = { was, now };
  }
  if (!Object.keys(fields).length) return forget(name);
  const stamps = Object.fromEntries(findStamps(form).map((field) => [field.name, field.value]));
  onPage.set(name, { id: form.elements["form-id"]?.value, stamps, fields });
  if (isPosted(form)) inTab.write(name, onPage.get(name));
}

/** The page stays in use while htmx sends a form, and what is entered meanwhile is no part of what is accepted. */
export function noteSent(form) {
  keepInput(form);
  sentFields.set(nameForm(form), readEntry(nameForm(form))?.fields ?? {});
}

export function forgetAllInput() {
  for (const name of inTab.keys()) forget(name);
}

/** The server names the form that it has accepted in a cookie (sending/acceptance.py). Silence is no acceptance. */
function forgetAccepted() {
  const id = /(?:^|; )accepted=(\w+)/.exec(document.cookie)?.[1];
  if (!id) return;
  const accepted = [...inTab.keys(), ...onPage.keys()].filter((name) => readEntry(name)?.id?.startsWith(id));
  for (const name of new Set(accepted)) {
    const { fields } = readEntry(name);
    const sent = sentFields.get(name) ?? fields;
    const later = Object.entries(fields).filter(([key, { now }]) => sent[key]?.now !== now);
    forget(name);
    if (later.length) onPage.set(name, { fields: Object.fromEntries(later) });
  }
  // biome-ignore lint/suspicious/noDocumentCookie: the Cookie Store API needs HTTPS.
  if (accepted.length) document.cookie = "accepted=; max-age=0; path=/";
}

/** Fill the fields that have just been drawn. */
export function restoreInput() {
  forgetAccepted();
  const fromEarlierPages = [];
  for (const form of document.forms) {
    const name = nameForm(form);
    const kept = readEntry(name)?.fields ?? {};
    const differing = [];
    for (const [key, field] of findFields(form)) {
      const drawn = readDrawn(field);
      if (!met.has(field) && kept[key] && kept[key].now !== drawn) differing.push({ field, drawn, ...kept[key] });
      met.add(field);
    }
    if (differing.length) backdate(form, readEntry(name).stamps);
    if (!onPage.has(name)) fromEarlierPages.push(...differing);
    writeFields(differing.map(({ field, now }) => [field, now]));
    if (differing.length) keepInput(form);
  }
  if (fromEarlierPages.length) announce(fromEarlierPages);
}

/** Fill every field again. On Back, WebKit shows the page as it was left, but empties a form without autocomplete. */
export function restoreAllInput() {
  met = new WeakSet();
  restoreInput();
}

/** Input is as old as the page on which it was typed, so that the server can refuse it if that is outdated. */
function backdate(form, stamps = {}) {
  for (const field of findStamps(form)) {
    const drawn = readDrawn(field);
    field.value = stamps[field.name] ?? drawn;
  }
}

/** Unfold what was put back, and say so, since it could be taken for what is stored. */
function announce(restored) {
  for (const { field } of restored) {
    for (let fold = field.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
  }
  const overtaken = restored.some(({ was, drawn }) => was !== drawn);
  const words = [
    "What you had entered is back on this page. It is not stored yet. ",
    overtaken ? "Some of it would replace a value that has changed since. " : "",
  ];
  const button = element("button", { type: "button", class: "link" }, "Discard it");
  button.addEventListener("click", discard);
  announcement.replaceChildren(element("p", { class: "notice warning", role: "status" }, ...words, button));
  document.querySelector("main").before(announcement);
}

function discard() {
  for (const form of document.forms) {
    const name = nameForm(form);
    if (!readEntry(name)) continue;
    backdate(form);
    writeFields([...findFields(form).values()].map((field) => [field, readDrawn(field)]));
    forget(name);
  }
  announcement.remove();
}
