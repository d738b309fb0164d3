// Talks to the server, and turns every failure into words.
import { element } from "../desk/elements.js";

// A redirect leads only to the sign-in page, so it counts as this too.
const SIGNED_OUT = 401;

/** Read each time: signing in again in another tab changes it. */
export const token = () => /(?:^|; )csrftoken=([^;]*)/.exec(document.cookie)?.[1];

/**
 * Why a request failed. `problems` are the server's own; `passing` says that trying again may work.
 * `newer` is the draft that another tab has stored meanwhile.
 */
export class Failure {
  problems = [];

  constructor(status, body) {
    this.status = status;
    this.passing = true;
    if (body.startsWith('{"problems"')) {
      this.problems = JSON.parse(body).problems;
      this.passing = false;
      this.words = [...new Set(this.problems.map(({ cause }) => cause))].join("; ");
    } else if (body.startsWith('{"newer"')) {
      this.newer = JSON.parse(body).newer;
    } else if (status === SIGNED_OUT || status === 403) {
      this.signedOut = true;
      this.words = "Your session has ended.";
    } else if (status === 404) {
      this.passing = false;
      this.words = "This case is no longer open to you.";
    } else if (status === 503 || status === 507) {
      this.words = status === 507 ? "The server's disk is full." : "The server cannot reach its data just now.";
    } else {
      this.words = status ? `The server failed (error ${status}).` : "The server cannot be reached.";
    }
  }

  /** The cause, and a link to the way out where there is one. */
  explain() {
    const link = (href, words) => [`${this.words} `, element("a", { href }, words)];
    if (this.signedOut) return link(location.href, "Sign in again");
    const next = document.getElementById("main").dataset.next;
    return next && [404, 409].includes(this.status) ? link(next, "Go on") : [this.words];
  }
}

/** Post, and give the reply's `headers` and `text` if it has the wanted status, and otherwise a `failure`. */
async function send(url, body, wanted, { headers, ...options }) {
  try {
    const signed = { ...headers, "X-CSRFToken": token() };
    const how = { method: "POST", redirect: "manual", cache: "no-store" };
    const reply = await fetch(url, { ...how, body, headers: signed, ...options });
    const text = await reply.text();
    if (reply.status === wanted) return { headers: reply.headers, text };
    return { failure: new Failure(reply.type === "opaqueredirect" ? SIGNED_OUT : reply.status, text) };
  } catch {
    return { failure: new Failure(0, "") };
  }
}

/** Post in the background. Gives a Failure, or null. */
export async function post(url, values) {
  const body = new URLSearchParams(values);
  // It can then outlive the page, which browsers allow only for small bodies.
  const keepalive = String(body).length < 30_000;
  const { failure } = await send(url, body, 204, { keepalive, signal: AbortSignal.timeout(15_000) });
  return failure ?? null;
}

/**
 * Post, and put the reply in the place of `main`. `accepted` runs just before. Gives a Failure, or null.
 * It speaks as htmx does but does not use it, since htmx visits every element that it removes or adds.
 */
export async function postAndSwap(main, url, values, accepted) {
  const { failure, headers, text } = await send(url, new URLSearchParams(values), 200, {
    headers: { "HX-Request": "true", "HX-Current-URL": location.href },
    signal: AbortSignal.timeout(30_000),
  });
  if (failure) return failure;
  accepted();
  if (headers.has("HX-Redirect")) {
    location.assign(headers.get("HX-Redirect"));
    return null;
  }
  if (headers.has("HX-Replace-Url")) history.replaceState(null, "", headers.get("HX-Replace-Url"));
  main.outerHTML = text;
  document.dispatchEvent(new Event("screen:swapped"));
  // Once the screen has been drawn, which a plain timer would hold up.
  requestAnimationFrame(() => setTimeout(() => htmx.process(document.getElementById("main"))));
  return null;
}

function failureOf({ xhr, requestConfig }) {
  const redirected = Boolean(xhr.responseURL) && new URL(xhr.responseURL).pathname !== requestConfig.path;
  const status = redirected ? SIGNED_OUT : xhr.status;
  return status === 200 ? null : new Failure(status, xhr.responseText);
}

/** For the screens that htmx asks for, such as those that follow a wait. */
export function watchSwaps() {
  document.addEventListener("htmx:configRequest", (event) => {
    event.detail.headers["X-CSRFToken"] = token();
    // A waiting page that nobody is looking at must not take a seat.
    if (event.detail.verb === "get" && document.hidden) event.preventDefault();
  });
  // A sign-in page, reached by a redirect, must never take the place of someone's answers.
  document.addEventListener("htmx:beforeSwap", ({ detail }) => {
    if (failureOf(detail)) detail.shouldSwap = false;
  });
  document.addEventListener("htmx:afterRequest", ({ detail }) => {
    const failure = detail.requestConfig.verb === "get" && failureOf(detail);
    if (failure) alarm(...failure.explain());
  });
}

/** Show a failure in the screen's alert, or with no words, clear it. */
export function alarm(...words) {
  const alert = document.querySelector("[data-alert]");
  alert.replaceChildren(...words);
  alert.hidden = !words.length;
}
