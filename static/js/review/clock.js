// Active time: it leaves out hidden tabs, and any gap of over two minutes without a sign of life.

const LONGEST_GAP = 120_000;
const SIGNS_OF_LIFE = ["keydown", "input", "pointerdown", "pointermove", "wheel"];

export class Clock {
  #last = null;

  constructor(seconds, active, signal) {
    this.seconds = seconds;
    const notice = () => {
      this.tick();
      active();
    };
    for (const type of SIGNS_OF_LIFE) addEventListener(type, notice, { capture: true, passive: true, signal });
    addEventListener("visibilitychange", () => this.tick(), { capture: true, signal });
    this.tick();
  }

  tick() {
    const now = performance.now();
    if (this.#last !== null && now - this.#last <= LONGEST_GAP) this.seconds += (now - this.#last) / 1000;
    this.#last = document.hidden ? null : now;
  }
}
