// A page's drawn outputs: which one is in hand, and the keys and clicks that lead through it.
import { element } from "../desk/elements.js";
import { scroller } from "../desk/highlights.js";
import { Output, putInOrder } from "./output.js";
import { enlarge, fillWindow } from "./window.js";

// A pane that is filled again gets a new viewer, which stops the one before it.
const lives = new WeakMap();
// Whoever opened the policy on one case wants it on the next.
let policyOpen = false;

export class Viewer {
  /** The output that keys act on. */
  inHand = null;
  /** Whether the arrows belong to another text, because the open question is answered from that. */
  resting = false;
  /** Called when the current step changes, and with an output's name when a key has led to it. */
  stepped = () => {};
  switched = () => {};
  #whole = false;
  #buttons = element("div", { class: "step-buttons" });
  // Tells a screen reader which step the keys have reached.
  #spoken = element("p", { class: "unseen", role: "status" });

  constructor(root, reader) {
    Object.assign(this, { root, reader });
    const frames = [...root.querySelectorAll("[data-output]")].filter((each) => reader.texts.has(each.dataset.output));
    this.outputs = new Map(
      frames.map((frame) => [frame.dataset.output, new Output(frame, reader.texts.get(frame.dataset.output))]),
    );
    putInOrder(root);
    const policy = root.querySelector(".policy");
    policy?.toggleAttribute("open", policyOpen);
    policy?.firstElementChild.addEventListener("click", () => {
      policyOpen = !policy.open;
    });
    fillWindow(null);
    if (frames.length) {
      this.hold(frames[0].dataset.output);
      root.append(this.#spoken);
    }
    lives.get(root)?.abort();
    const { signal } = lives.set(root, new AbortController()).get(root);
    root.addEventListener("click", (event) => this.#clicked(event), { capture: true, signal });
    const focused = ({ target }) =>
      this.hold(target.closest("[data-output] > [tabindex]")?.parentElement.dataset.output);
    root.addEventListener("focusin", focused, { signal });
  }

  hold(name) {
    const output = this.outputs.get(name);
    if (!output || output === this.inHand) return;
    this.inHand?.frame.classList.remove("in-hand");
    this.inHand = output;
    output.frame.classList.add("in-hand");
    if (this.#whole) fillWindow(output.frame);
    this.#moved();
  }

  /** The current step's span, if it is in the text of this name. */
  spanIn(name) {
    return this.inHand?.text.name === name ? this.inHand.span : null;
  }

  /** Such as "Step 5 · refund". Empty for a span that is on no step. */
  titleOf(span, name) {
    const output = this.outputs.get(name);
    return (output?.stepped && output.stepOf(span)?.ariaLabel) || "";
  }

  /** Whether a span covers just one whole step. */
  isStep(span, name) {
    const output = this.outputs.get(name);
    return Boolean(span && output?.stepped) && output.stepOf(span)?.dataset.span === span.join(" ");
  }

  /** Scroll to the current step, after something has taken room from it. */
  keepInView() {
    if (this.inHand?.current) this.inHand.goTo(this.inHand.current);
  }

  /** Make the step that holds a span the current one. */
  select(span, name) {
    const output = this.outputs.get(name);
    if (!output?.stepped) return;
    this.hold(name);
    output.select(output.stepOf(span));
    this.#moved();
  }

  /** Put a button on the current step. It has a data-do of this name. */
  offer(name, words) {
    const labels = { "aria-label": `${words} this step`, "data-gist": words };
    const button = element("button", { type: "button", class: "button small", "data-do": name, ...labels });
    this.#buttons.append(button);
    return button;
  }

  fill(whole) {
    if (whole === this.#whole) return;
    this.#whole = whole;
    fillWindow(whole ? this.inHand.frame : null);
    for (const button of this.root.querySelectorAll("[data-whole]")) button.ariaPressed = whole;
    this.keepInView();
  }

  /** Go to the next or previous output. */
  #switch(by) {
    const names = [...this.outputs.keys()];
    const name = names[names.indexOf(this.inHand?.text.name) + by];
    if (!name) return;
    this.resting = false;
    this.hold(name);
    this.inHand.frame.scrollIntoView({ block: "nearest", inline: "nearest" });
    this.switched(name);
  }

  /** For `listen` of keys.js. `others` are the reader's, which act where there are no steps. */
  keys(others) {
    if (!this.inHand) return {};
    const { cursor } = this.reader;
    const arrow = (by) => (event) => {
      const output = this.inHand;
      if (!output.stepped || this.resting) return others[event.key](event);
      if (cursor.shown) {
        cursor.move(cursor.text, by, event.shiftKey);
        return this.select(cursor.text.span(...cursor.head), cursor.text.name);
      }
      if (!event.shiftKey) return this.#go(() => output.move(by));
      const [from] = output.text.units(output.span ?? [0]);
      cursor.place(output.text, from, from + 1);
    };
    const end = (at) => () => this.inHand.stepped && this.#go(() => this.inHand.goTo(this.inHand.steps.at(at)));
    const always = {
      f: () => this.fill(!this.#whole),
      o: () => this.inHand.toggleAll(),
      "Shift+ArrowDown": () => this.#switch(1),
      "Shift+ArrowUp": () => this.#switch(-1),
      Escape: () => this.escape(),
    };
    if (![...this.outputs.values()].some((output) => output.stepped)) return always;
    const steps = { ArrowRight: arrow(1), ArrowLeft: arrow(-1), Home: end(0), End: end(-1), " ": () => this.#unfold() };
    return { ...always, ...steps };
  }

  #go(move) {
    if (this.reader.cursor.shown) this.reader.cursor.hide();
    // Or E would cite what the mouse once selected, and not this step.
    getSelection().removeAllRanges();
    move();
    this.#moved();
  }

  #scroll(screens) {
    const focused = document.activeElement.matches('[tabindex="0"]') && document.activeElement;
    const box = scroller(focused || this.inHand.text.element);
    box.scrollTop += screens * box.clientHeight;
  }

  #unfold() {
    const output = this.inHand;
    if (output.toggle()) return;
    const picture = (output.current ?? output.text.element).querySelector(".picture");
    if (picture && (output.current || output.steps.length === 1)) enlarge(picture, this.root);
    else this.#scroll(0.85);
  }

  /** Let go of the picked sentence, the whole window or the current step, in that order. False if there is none. */
  escape() {
    if (this.reader.cursor.shown) this.reader.cursor.hide();
    else if (this.#whole) this.fill(false);
    else if (this.inHand?.current) this.#go(() => this.inHand.select(null));
    else return false;
    return true;
  }

  #moved() {
    const { current } = this.inHand;
    if (current && this.#buttons.parentElement !== current) current.append(this.#buttons);
    else if (!current) this.#buttons.remove();
    this.#spoken.textContent = current?.ariaLabel ?? "";
    this.stepped();
  }

  #clicked(event) {
    const { target } = event;
    const name = target.closest("[data-output]")?.dataset.output;
    const selecting = !getSelection().isCollapsed && event.detail > 0;
    // Selecting a call's words must not fold it.
    if (selecting && target.closest(".viewer summary")?.contains(getSelection().anchorNode)) event.preventDefault();
    if (target.closest(".viewer, [data-whole]")) this.hold(name);
    if (target.closest("[data-whole]")) this.fill(!this.#whole);
    const step = target.closest(".step");
    if (step && this.outputs.get(name)?.stepped && !target.closest(".step-buttons")) {
      if (this.reader.cursor.shown) this.reader.cursor.hide();
      this.resting = false;
      this.inHand.select(step);
      this.#moved();
    }
    if (target.matches(".viewer .picture")) enlarge(target, this.root);
  }
}
