// One drawn output (parts/output.html): its steps, their folds, and the notes on them.
// Nothing here adds a text node, since spans count the characters of the drawing.
import { element } from "../desk/elements.js";
import { scroller, view } from "../desk/highlights.js";

const spanOf = (step) => step.dataset.span.split(" ").map(Number);

/** Show JSON's members in the order that the server gave. A style attribute would break the content security policy. */
export function putInOrder(root) {
  for (const member of root.querySelectorAll("[data-order]")) member.style.order = member.dataset.order;
}

/** Shift and an arrow lead between outputs, so Tab need not stop at each of a hundred folds. */
function passOverFolds(root) {
  for (const fold of root.querySelectorAll(".step > details > summary")) fold.tabIndex = -1;
}

export class Output {
  /** The step that keys act on, or null. */
  current = null;
  #unfolded = false;

  /** `frame` holds its heading too. `text` is its CitableText. */
  constructor(frame, text) {
    Object.assign(this, { frame, text, steps: [...text.element.querySelectorAll(".step")] });
    passOverFolds(text.element);
  }

  /** The steps that are not drawn yet. */
  get waiting() {
    return this.steps.filter((step) => "waiting" in step.dataset);
  }

  /** Give waiting steps their drawings. One with another text, as after a correction, would shift every span. */
  draw(steps, drawings) {
    const drawing = document.createElement("template");
    for (const step of steps) {
      drawing.innerHTML = drawings[step.dataset.step] ?? "";
      if (drawing.content.textContent !== step.textContent) continue;
      step.querySelector(":scope > i")?.remove();
      step.prepend(drawing.content);
      delete step.dataset.waiting;
      putInOrder(step);
      passOverFolds(step);
      if (this.#unfolded) for (const fold of step.querySelectorAll("details")) fold.open = true;
    }
    this.text.forgetDrawing();
  }

  /** Whether the arrows lead through its steps, rather than its sentences. */
  get stepped() {
    return this.steps.length > 1 || this.text.element.querySelector(".picture, .call") !== null;
  }

  get span() {
    return this.current && spanOf(this.current);
  }

  /** The step that holds most of a span. */
  stepOf([start, end]) {
    let [most, found] = [0, null];
    for (const step of this.steps) {
      const [from, to] = spanOf(step);
      const shared = Math.min(to, end) - Math.max(from, start);
      if (shared > most) [most, found] = [shared, step];
    }
    return found;
  }

  select(step) {
    this.current?.removeAttribute("aria-current");
    this.current = step ?? null;
    step?.setAttribute("aria-current", "step");
  }

  /** Go to a neighbour of the current step. If that is out of sight, start where the reader is looking. */
  move(by) {
    const { top, bottom } = view(this.text.element);
    const inView = (step, slack = 0) => {
      const box = step.checkVisibility() && step.getBoundingClientRect();
      return box && box.bottom > Math.max(top, 0) + 8 - slack && box.top < bottom + slack;
    };
    const at = this.current && inView(this.current, innerHeight / 3) ? this.steps.indexOf(this.current) : -1;
    this.goTo(
      at < 0 ? (this.steps.find((step) => inView(step)) ?? this.steps[0]) : (this.steps[at + by] ?? this.current),
    );
  }

  goTo(step) {
    this.select(step);
    step.closest(".repeated")?.setAttribute("open", "");
    const tall = step.offsetHeight > scroller(step.parentElement).clientHeight - 60;
    step.scrollIntoView({ block: tall ? "start" : "nearest", inline: "nearest" });
  }

  /** Fold or unfold the current step. False if it has no fold. */
  toggle() {
    const fold = this.current?.querySelector(":scope > details");
    if (!fold) return false;
    fold.open = !fold.open;
    this.goTo(this.current);
    return true;
  }

  toggleAll() {
    const folds = [...this.text.element.querySelectorAll("details:not(.repeated)")];
    const open = folds.some((fold) => !fold.open);
    this.#unfolded = open;
    // Folding leaves what is inside a result open for the next look.
    for (const fold of open ? folds : folds.filter((each) => !each.closest(".returned .json"))) fold.open = open;
    if (this.current) this.goTo(this.current);
  }

  /** Note marks on their steps. Gives those that cover a whole step, which need no highlight as well. */
  note(marks) {
    for (const pill of this.text.element.querySelectorAll(".step-note")) pill.remove();
    const whole = [];
    const noted = new Set();
    for (const mark of this.stepped ? marks : []) {
      const step = this.stepOf(mark.span);
      if (!step) continue;
      if (String(mark.span) === String(spanOf(step))) whole.push(mark);
      const says = mark.label ?? (mark.tone === "model" ? "Suggested" : "Cited");
      const unseen = whole.includes(mark) || step.matches(".call");
      const tagged = () => marks.some(({ label, span }) => label && String(span) === String(mark.span));
      if (noted.has(step.dataset.step + says) || !(mark.label || (unseen && !tagged()))) continue;
      noted.add(step.dataset.step + says);
      const tone = mark.label ? "bad" : mark.tone === "model" ? "model" : "accent";
      const pill = element("span", { class: "pill step-note", "data-tone": tone, "data-gist": says });
      const line = step.querySelector(":scope.call > details > summary");
      if (line) line.append(pill);
      else step.prepend(pill);
    }
    return whole;
  }
}
