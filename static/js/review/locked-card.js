// A card after the lock (review/verdict.html): its answer stands until the reviewer chooses to revise it.
import { element } from "../desk/elements.js";
import { Card } from "./card.js";

export class LockedCard extends Card {
  editing = false;
  kept = false;

  /** `standing` is the answer as the server holds it. */
  constructor(root, form, standing) {
    super(root, form);
    this.standing = standing.find((given) => this.answer.isAt(given));
    this.answer.load(this.standing);
    this.unchanged = JSON.stringify(this.answer);
    [this.keepButton, this.reviseButton] = root.querySelectorAll("[data-do]");
    this.keepButton.addEventListener("click", ({ detail }) => detail > 1 || this.#keep());
    this.reviseButton.addEventListener("click", () => this.#revise());
  }

  get changed() {
    return JSON.stringify(this.answer) !== this.unchanged;
  }

  /** Whether it differs from its suggestion and has yet to be kept or revised. */
  get undecided() {
    return "toDecide" in this.root.dataset && !this.kept && !this.changed;
  }

  #keep() {
    Object.assign(this, { editing: false, kept: true });
    this.form.edit(this, () => this.answer.load(this.standing));
    this.form.advance();
  }

  #revise() {
    Object.assign(this, { editing: true, kept: false });
    this.form.open(this);
    // E then cites the suggested passage, but nothing is chosen for the reviewer.
    if (this.suggested.length) this.form.reader.pick(this.suggested[0].span);
  }

  draw() {
    super.draw();
    this.keepButton.ariaPressed = this.kept;
    this.reviseButton.ariaPressed = this.editing;
  }

  summary(open) {
    const said = super.summary(open);
    if (open) return said;
    if (this.undecided) return [element("span", { class: "pill", "data-tone": "model" }, "Differs")];
    if (this.answer.needs) return said;
    const state = this.changed ? "changed" : this.kept ? "kept" : this.root.dataset.compared;
    return state ? [state, said.at(-1)] : said;
  }
}
