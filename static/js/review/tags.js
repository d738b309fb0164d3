// The errors that are tagged on a card, each with its severity and, if one is cited, its passage.
import { element } from "../desk/elements.js";

const SEVERITIES = { minor: "Minor", major: "Major", critical: "Critical" };

export class TagList {
  constructor(card) {
    this.card = card;
    this.root = element("div", { class: "tagged" });
    this.add = element("button", { type: "button", class: "link add-tag" }, "Add ", element("kbd", {}, "T"));
    card.citations.remove();
    this.aim = element("p", { class: "aim" });
    card.editor.prepend(this.root, this.aim);
    card.answer.isStep = (span) => card.form.reader.viewer.isStep(span, card.answer.text);
  }

  /** What a mark's tag and severity are called. */
  name({ tag, severity }) {
    const words = this.card.choices.find((choice) => choice.value === tag)?.lastChild.textContent ?? tag;
    return severity ? `${words} · ${severity}` : words;
  }

  /** While a tag waits for its severity, the digits give that, and no longer choose tags. */
  draw(open) {
    const { card, root } = this;
    const { marks, ungraded } = card.answer;
    const asking = open && card.editing ? ungraded : undefined;
    if (asking) for (const choice of card.choices) choice.dataset.key = "";
    card.root.classList.toggle("grading", Boolean(asking));
    this.#drawAim(asking);
    // Drawing the same ones again would take a button away between the press and the click.
    const wanted = JSON.stringify(marks);
    if (wanted !== this.drawn) root.replaceChildren(...marks.map((mark) => this.#row(mark)), this.add);
    if (open && this.drawn && wanted !== this.drawn) root.scrollIntoView({ block: "nearest" });
    this.drawn = wanted;
    for (const [index, button] of root.querySelectorAll(".severities button").entries()) {
      const keyed = marks[Math.floor(index / 3)] === asking;
      button.dataset.key = keyed ? button.firstChild.textContent : "";
      button.firstChild.hidden = !keyed;
    }
  }

  /** Say what the next tag will sit on, where there are steps. The pressed tags are those that are there. */
  #drawAim(asking) {
    const { form, answer, choices } = this.card;
    const { viewer } = form.reader;
    const step = form.aim(this.card);
    this.aim.hidden = Boolean(asking) || form.current !== this.card || !viewer.outputs.get(answer.text)?.stepped;
    const how = step ? "Esc: the whole output" : viewer.spanIn(answer.text) ? "T: the current step" : "→: a step";
    const where = step ? viewer.titleOf(step, answer.text) : "The whole output";
    this.aim.replaceChildren(element("b", {}, where), element("span", { class: "hint" }, how));
    const there = answer.marksOn(step).map(({ tag }) => tag);
    for (const choice of choices) choice.ariaPressed = there.includes(choice.value);
  }

  #row(mark) {
    const { card } = this;
    const { form, answer } = card;
    const words = this.name({ tag: mark.tag });
    const grades = Object.entries(SEVERITIES).map(([severity, name], index) => {
      const attributes = { type: "button", class: "choice", "aria-pressed": mark.severity === severity };
      const button = element("button", attributes, element("kbd", { "aria-hidden": true }, index + 1), name);
      button.addEventListener("click", () => form.grade(card, mark, severity));
      return button;
    });
    const remove = element("button", { type: "button", class: "link", "aria-label": `Remove ${words}` }, "×");
    remove.addEventListener("click", () => form.edit(card, () => answer.remove(mark)));
    const row = element(
      "div",
      {},
      element("bdi", { class: "pill", "data-tone": "bad" }, this.name(mark)),
      element("div", { class: "severities", role: "group", "aria-label": `Severity of ${words}` }, ...grades),
      remove,
    );
    const cited = { span: mark.span, name: answer.text, tone: "bad" };
    if (answer.isStep(mark.span)) {
      const title = form.reader.viewer.titleOf(mark.span, answer.text);
      const step = element("button", { type: "button", class: "link on-step", title }, title.split(" · ")[0]);
      step.addEventListener("click", () => form.reader.goTo(mark.span, answer.text));
      row.firstChild.after(step);
    } else if (mark.span) {
      row.append(form.reader.quote(cited, () => form.uncite(card, mark.span)));
    }
    return row;
  }
}
