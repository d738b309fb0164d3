// On every page: no input is lost to a refusal, a poll, Back, a reload or a cut network.
import { addressOf, isPosted } from "./fields.js";
import { forgetAllInput, keepInput, noteSent, restoreAllInput, restoreInput } from "./input.js";
import { clearUnsent, pollAgain, reachFirst, sayUnsent } from "./network.js";
import { notePlace, restorePlace } from "./place.js";
import { inTab } from "./storage.js";

const on = (type, listener) => document.addEventListener(type, listener);

for (const type of ["input", "change"]) on(type, ({ target }) => target.form && keepInput(target.form));

on("submit", (event) => {
  const form = event.target;
  if (event.defaultPrevented || !isPosted(form)) return;
  if (addressOf(form).pathname === "/accounts/logout/") forgetAllInput();
  else keepInput(form);
  reachFirst(event);
});

on("htmx:beforeSend", ({ detail: { elt, requestConfig } }) => {
  const form = elt.closest("form");
  if (form && requestConfig.verb === "post") noteSent(form);
});

let place = null;
on("htmx:beforeSwap", () => {
  place = notePlace();
});
on("htmx:afterSwap", () => {
  restoreInput();
  if (place) restorePlace(place);
});
on("htmx:beforeOnLoad", ({ detail: { xhr } }) => {
  const replacesPage = xhr.getResponseHeader("HX-Refresh") || xhr.getResponseHeader("HX-Redirect");
  if (replacesPage) inTab.write("place", notePlace());
});
on("htmx:afterRequest", ({ detail: { xhr, requestConfig, elt } }) => {
  if (xhr.status && xhr.status < 500) clearUnsent();
  else if (requestConfig.verb === "get") pollAgain(elt);
});
on("htmx:sendError", ({ detail }) => {
  if (detail.requestConfig.verb !== "get") sayUnsent("Not confirmed.");
});

// By now the page's own scripts listen, and so hear of what is put back.
on("DOMContentLoaded", () => {
  const carried = inTab.read("place");
  inTab.remove("place");
  restoreInput();
  if (carried) restorePlace(carried);
});
// WebKit empties some fields only after this event.
addEventListener("pageshow", ({ persisted }) => persisted && setTimeout(restoreAllInput));
