// Names a form and its fields so that they are known again when drawn afresh, and reads and sets what they hold.

// These differ each time that a form is drawn, and say nothing of which form it is.
const PASSING = /^(csrfmiddlewaretoken|form-id|seen-.*|next|token|.*_FORMS)$/;
const NEVER_KEPT = "[type=file], [type=submit], [readonly], [data-keep=off]";

const firstHeld = new WeakMap();
const isTick = (field) => field.type === "checkbox" || field.type === "radio";
const named = (form) => [...form.elements].filter((field) => field.matches(":is(input, select, textarea)[name]"));

// A field named "action" or "method" hides the form's own property.
export const addressOf = (form) => new URL(form.getAttribute("action") ?? "", location.href);
export const isPosted = (form) => form.getAttribute("method") === "post";

/** By `data-keep`, or else by its address, the hidden values that say what it is about, and its first field. */
export function nameForm(form) {
  const { pathname, search } = addressOf(form);
  const about = named(form).filter((field) => field.type === "hidden" && !PASSING.test(field.name));
  const [first] = findFields(form).keys();
  return `form:${form.dataset.keep ?? JSON.stringify([pathname + search, about.map(({ value }) => value), first])}`;
}

/** The fields that may be kept, by name. A form with a password has none, and a hidden field needs `data-keep`. */
export function findFields(form) {
  const fields = new Map();
  if (form.querySelector("[type=password], [name*=password]") || form.getAttribute("method") === "dialog") {
    return fields;
  }
  const counts = new Map();
  for (const field of named(form)) {
    if (field.matches(NEVER_KEPT) || (field.type === "hidden" && !("keep" in field.dataset))) continue;
    const name = isTick(field) ? `${field.name}=${field.value}` : field.name;
    counts.set(name, (counts.get(name) ?? 0) + 1);
    fields.set(`${counts.get(name)} ${name}`, field);
  }
  return fields;
}

/** The hidden fields that say which stored values the form was drawn from (sending/stamps.py). */
export const findStamps = (form) => named(form).filter((field) => field.name.startsWith("seen-"));

const chosen = (options, by) => JSON.stringify([...options].filter((each) => each[by]).map(({ value }) => value));

export function readField(field) {
  if (field.multiple && field.options) return chosen(field.options, "selected");
  return isTick(field) ? field.checked : field.value;
}

/** What the server drew in it. A hidden field forgets that once it is set, so ask before then. */
export function readDrawn(field) {
  if (field.multiple && field.options) return chosen(field.options, "defaultSelected");
  if (field.options) {
    return ([...field.options].findLast((each) => each.defaultSelected) ?? field.options[0])?.value ?? "";
  }
  if (!firstHeld.has(field)) firstHeld.set(field, isTick(field) ? field.defaultChecked : field.defaultValue);
  return firstHeld.get(field);
}

/** Set fields, each given with its value, and then tell the page's scripts. A choice that has gone is left out. */
export function writeFields(pairs) {
  const changed = pairs.filter(([field, value]) => readField(field) !== value);
  for (const [field, value] of changed) {
    if (field.options) {
      const wanted = field.multiple ? JSON.parse(value) : [value];
      if (!field.multiple && ![...field.options].some((option) => option.value === value)) continue;
      for (const option of field.options) option.selected = wanted.includes(option.value);
    } else {
      field[isTick(field) ? "checked" : "value"] = value;
    }
  }
  for (const [field] of changed) {
    for (const type of ["input", "change"]) field.dispatchEvent(new Event(type, { bubbles: true }));
  }
}
