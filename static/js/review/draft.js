// Unlocked work. It is kept in this browser at once, and sent to the server until the server has it.
import { inBrowser } from "../keeping/storage.js";
import { Clock } from "./clock.js";
import { mergeAnswers } from "./merging.js";
import { askForNotice } from "./notice.js";
import { post } from "./requests.js";

// In milliseconds.
const PAUSE = 400;
const RETRY = 4000;
const RENEW = 60_000;
const PATIENCE = 1000;
// The server takes a thousand.
const MOST_UNCONFIRMED = 900;

export class Draft {
  #timer = 0;
  #sentAt = performance.now();
  #sending = null;
  #held = false;
  #over = false;

  /**
   * `start` is the server's copy. Without a `url`, as after the lock, work is kept only here.
   * `replaced` is called when another tab's work has changed `answers`.
   */
  constructor(start, url, status, signal, replaced) {
    Object.assign(this, { url, status, replaced, key: `${url ? "draft" : "changes"}:${start.id}` });
    const stored = { answers: start.answers, number: start.number };
    // `base` is the server's draft as last known, and `unconfirmed` the numbers that were sent since.
    Object.assign(this, stored, { base: stored, unconfirmed: [] });
    const local = inBrowser.read(this.key);
    // Work that never reached the server counts even if a later draft did.
    const unsent = local && (local.number > start.number || (url && local.number > local.base?.number));
    if (unsent) this.#take(local);
    inBrowser.watch(this.key, () => this.#followOtherTab(), signal);
    const renew = () => url && performance.now() - this.#sentAt > RENEW && this.send();
    // After the lock, the clock starts again from nothing.
    this.clock = new Clock(Math.max(url ? start.seconds : 0, local?.seconds ?? 0), renew, signal);
    if (!url) return;
    const leave = () => {
      this.clock.tick();
      this.#keep();
      this.send();
    };
    addEventListener("pagehide", leave, { signal });
    // On coming back, sending is how it learns of what was done elsewhere.
    document.addEventListener("visibilitychange", () => (document.hidden ? leave() : this.send()), { signal });
    addEventListener("online", () => this.send(), { signal });
    if (unsent) this.send();
    else if (start.answers.length) this.#say("Draft saved.");
  }

  change(answers) {
    this.answers = structuredClone(answers);
    // By the time of day, so that no two tabs give the same number.
    this.number = Math.max(Date.now(), this.number + 1);
    this.#keep();
    if (!this.url) return;
    if (!this.status.className) this.#say("Saving…");
    this.#sendIn(PAUSE);
  }

  /** Sending an unchanged draft only renews the lease and the time. */
  async send() {
    clearTimeout(this.#timer);
    if (this.#held) return;
    this.#sentAt = performance.now();
    const { answers, number } = this;
    if (!this.buildsOn.includes(number)) {
      this.unconfirmed = [...this.unconfirmed, number].slice(-MOST_UNCONFIRMED);
      this.#keep();
    }
    const submission = JSON.stringify({ answers, number, builds_on: this.buildsOn, seconds: this.clock.seconds });
    this.#sending = post(this.url, { submission });
    const failure = await this.#sending;
    if (!failure && number > this.base.number) this.#confirm({ answers, number });
    const noticed = failure?.status === 409 && !failure.newer && (await askForNotice()) === failure.words;
    if (this.#over || number !== this.number) return;
    if (failure?.newer) {
      if (!this.#held) this.#join(failure.newer);
    } else if (noticed) {
      this.#say("");
    } else if (failure) {
      const kept = this.#keep() ? " Your work is kept in this browser." : " Keep this page open.";
      this.#say("Not saved. ", ...failure.explain(), kept, failure.passing ? " Trying again…" : "");
      this.status.className = "failed";
      if (failure.passing) this.#sendIn(RETRY);
    } else {
      this.#say(number ? "Draft saved." : "");
    }
  }

  /** The numbers of the drafts on the server that hold nothing unknown here. */
  get buildsOn() {
    return [this.base.number, ...this.unconfirmed];
  }

  /** Send nothing more, and give a save that is under way a moment to arrive before the lock does. */
  hold() {
    this.#held = true;
    return Promise.race([this.#sending, new Promise((resolve) => setTimeout(resolve, PATIENCE))]);
  }

  release() {
    this.#held = false;
    if (this.url) this.send();
  }

  /** The server has taken the screen's outcome, so nothing more is kept or sent. */
  end() {
    this.#over = true;
    inBrowser.remove(this.key);
  }

  #sendIn(delay) {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.send(), delay);
  }

  #say(...words) {
    this.status.className = "";
    this.status.replaceChildren(...words);
  }

  #confirm(stored) {
    this.base = stored;
    this.unconfirmed = this.unconfirmed.filter((number) => number > stored.number);
    this.#keep();
  }

  /** Go on from the draft that another browser has stored, with whatever was changed here. */
  #join(newer) {
    const changedHere = this.number !== this.base.number;
    this.answers = changedHere ? mergeAnswers(this.base.answers, this.answers, newer.answers) : newer.answers;
    this.number = Math.max(this.number, newer.number);
    this.#confirm(newer);
    this.replaced();
    if (changedHere) this.change(this.answers);
    else this.#say("Draft brought up to date.");
  }

  /** Tabs of one browser share each change at once, also while the server cannot be reached. */
  #followOtherTab() {
    const local = inBrowser.read(this.key);
    if (this.#held || !local || local.number < this.number) return;
    const isNewer = local.number > this.number;
    this.#take(local);
    if (isNewer) this.replaced();
  }

  #take({ answers, number, base = this.base, unconfirmed = [] }) {
    Object.assign(this, { answers, number, base, unconfirmed });
  }

  #keep() {
    if (this.#over) return false;
    // Another tab may have kept newer work.
    if (inBrowser.read(this.key)?.number > this.number) return true;
    const { answers, number, base, unconfirmed } = this;
    const saved = number === base.number;
    return inBrowser.write(this.key, { answers, number, base, unconfirmed, saved, seconds: this.clock.seconds });
  }
}
