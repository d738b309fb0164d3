// Unlocked work. It is kept in this browser at once, and sent to the server until the server has it.
import { Clock } from "./clock.js";
import { post } from "./requests.js";

// In milliseconds.
const PAUSE = 400;
const RETRY = 4000;
const RENEW = 60_000;
const PATIENCE = 1000;

export class Draft {
  #timer = 0;
  #sentAt = performance.now();
  #sending = null;
  #held = false;
  #over = false;

  /** `start` is the server's copy. Without a `url`, as after the lock, work is kept only here. */
  constructor(start, url, status, signal) {
    Object.assign(this, { url, status, key: `blindreview:${url ? "draft" : "changes"}:${start.id}` });
    const local = this.#read();
    const newest = local?.number > start.number ? local : start;
    this.answers = newest.answers;
    this.number = newest.number;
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
    document.addEventListener("visibilitychange", () => document.hidden && leave(), { signal });
    addEventListener("online", () => this.send(), { signal });
    if (newest === local) this.send();
    else if (start.answers.length) this.#say("Draft saved.");
  }

  change(answers) {
    this.answers = answers;
    // By the time of day, so that of two tabs the one used last wins.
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
    const submission = JSON.stringify({ answers, number, seconds: this.clock.seconds });
    this.#sending = post(this.url, { submission });
    const failure = await this.#sending;
    if (this.#over || number !== this.number) return;
    if (failure) {
      const kept = this.#keep() ? " Your work is kept in this browser." : " Keep this page open.";
      this.#say("Not saved. ", ...failure.explain(), kept, failure.passing ? " Trying again…" : "");
      this.status.className = "failed";
      if (failure.passing) this.#sendIn(RETRY);
    } else {
      this.#say(number ? "Draft saved." : "");
    }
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
    this.#store((storage) => storage.removeItem(this.key));
  }

  #sendIn(delay) {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.send(), delay);
  }

  #say(...words) {
    this.status.className = "";
    this.status.replaceChildren(...words);
  }

  #read() {
    return this.#store((storage) => JSON.parse(storage.getItem(this.key)));
  }

  #keep() {
    // Another tab may have kept newer work.
    if (this.#read()?.number > this.number) return true;
    const copy = JSON.stringify({ answers: this.answers, number: this.number, seconds: this.clock.seconds });
    return !this.#over && this.#store((storage) => storage.setItem(this.key, copy) ?? true);
  }

  /** Storage can be full or switched off. */
  #store(use) {
    try {
      return use(localStorage);
    } catch {
      return null;
    }
  }
}
