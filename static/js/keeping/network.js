// Keeps a page, with its input, from giving way to the browser's error page when the server cannot be reached.
import { element } from "../desk/elements.js";

// In milliseconds.
const PATIENCE = 8000;
const RETRY = 3000;

const notice = element("p", { class: "notice error", role: "alert" });
const banner = element("div", { class: "messages restored" }, notice);
let asking = false;
let reached = false;

export function sayUnsent(opening = "Not sent.") {
  notice.textContent = `${opening} The server cannot be reached. What you entered is still here, so try again.`;
  document.querySelector("main").before(banner);
  banner.scrollIntoView({ block: "nearest" });
}

export function clearUnsent() {
  banner.remove();
}

/** Hold a form back until the server has answered: always with `data-reach-first`, and else only when offline. */
export async function reachFirst(event) {
  const { target: form, submitter } = event;
  if (reached || (navigator.onLine && !("reachFirst" in form.dataset))) return;
  event.preventDefault();
  if (asking) return;
  asking = true;
  // A site on this very computer answers even when the browser is offline.
  const reply = await fetch("/livez", { signal: AbortSignal.timeout(PATIENCE) }).catch(() => null);
  asking = false;
  // Any reply will do but a proxy's word that the site is down.
  if (!reply || reply.status >= 500) return sayUnsent();
  clearUnsent();
  reached = true;
  form.requestSubmit(submitter);
  reached = false;
}

/** A poll that is started by each reply would end for good with the first that does not come. */
export function pollAgain(source) {
  if (!/^load[^,]*$/.test(source.getAttribute("hx-trigger"))) return;
  const ask = () => htmx.ajax("GET", source.getAttribute("hx-get"), { source }).catch(() => {});
  setTimeout(() => source.isConnected && ask(), RETRY);
}
