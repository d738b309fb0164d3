// Talks to the server, and turns every failure into words.
import { element } from "../desk/elements.js";

/** Read each time: signing in again in another tab changes it. */
export const token = () => /(?:^|; )csrftoken=([^;]*)/.exec(document.cookie)?.[1];

/**
 * Why a request failed. `problems` are the server's own; `passing` says that trying again may work.
 * `newer` is the draft that another tab has stored meanwhile.
 */
export class Failure {
  problems = [];

  constructor(status, body, redirected) {
    this.status = status;
    this.passing = true;
    if (body.startsWith('{"problems"')) {
      this.problems = JSON.parse(body).problems;
      this.passing = false;
      this.words = [...new Set(this.problems.map(({ cause }) => cause))].join("; ");
    } else if (body.startsWith('{"newer"')) {
      this.newer = JSON.parse(body).newer;
    } else if (redirected || status === 401 || status === 403) {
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

/** Post in the background. Gives a Failure, or null. */
export async function post(url, values) {
  const body = new URLSearchParams(values);
  try {
    const response = await fetch(url, {
      method: "POST",
      body,
      headers: { "X-CSRFToken": token() },
      redirect: "manual",
      // Lets it outlive the page, which browsers allow only for small bodies.
      keepalive: String(body).length < 30_000,
      signal: AbortSignal.timeout(15_000),
    });
    if (response.status === 204) return null;
    return new Failure(response.status, await response.text(), response.type === "opaqueredirect");
  } catch {
    return new Failure(0, "", false);
  }
}

function failureOf({ xhr, requestConfig }) {
  const redirected = Boolean(xhr.responseURL) && new URL(xhr.responseURL).pathname !== requestConfig.path;
  return xhr.status === 200 && !redirected ? null : new Failure(xhr.status, xhr.responseText, redirected);
}

/** Post, and swap the reply in for `main`. `accepted` runs just before the swap. Gives a Failure, or null. */
export async function postAndSwap(main, url, values, accepted) {
  let failure = new Failure(0, "", false);
  const judge = ({ detail }) => {
    failure = failureOf(detail);
    if (failure) return;
    accepted();
    // htmx sends an event for every element that it removes, and a long trace has tens of thousands.
    for (const drawing of main.querySelectorAll(".viewer")) drawing.replaceChildren();
  };
  main.addEventListener("htmx:beforeSwap", judge);
  // htmx rejects when no reply came, which is what `failure` already says.
  await htmx.ajax("POST", url, { source: main, target: main, swap: "outerHTML settle:0ms", values }).catch(() => {});
  main.removeEventListener("htmx:beforeSwap", judge);
  return failure;
}

export function watchSwaps() {
  htmx.config.refreshOnHistoryMiss = true;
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
