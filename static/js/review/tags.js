// The errors that are tagged on a card, each with its severity and, if one is cited, its passage.
import { element } from "../desk/elements.js";

const SEVERITIES = { minor: "Minor", major: "Major", critical: "Critical" };

export class TagList {
  constructor(card) {
    this.card = card;
    this.root = element("div", { class: "tagged" });
    this.add = element("button", { type: "button", class: "link add-tag" }, "Add ", element("kbd", {}, "T"));
    card.citations.remove();
    card.editor.prepend(this.root);
  }

  /** While a tag waits for its severity, the digits give that, and no longer choose tags. */
  draw(open) {
    const { card, root } = this;
    const { marks, ungraded } = card.answer;
    const asking = open && card.editing ? ungraded : undefined;
    if (asking) for (const choice of card.choices) choice.dataset.key = "";
    card.root.classList.toggle("grading", Boolean(asking));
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

  #row(mark) {
    const { card } = this;
    const { form, answer } = card;
    const words = card.choices.find((choice) => choice.value === mark.tag)?.lastChild.textContent ?? mark.tag;
    const grades = Object.entries(SEVERITIES).map(([severity, name], index) => {
      const attributes = { type: "button", class: "choice", "aria-pressed": mark.severity === severity };
      const button = element("button", attributes, element("kbd", { "aria-hidden": true }, index + 1), name);
      button.addEventListener("click", () => {
        form.edit(card, () => answer.grade(mark.tag, severity));
        card.focus();
      });
      return button;
    });
    const pill = mark.severity ? `${words} · ${mark.severity}` : words;
    const remove = element("button", { type: "button", class: "link", "aria-label": `Remove ${words}` }, "×");
    remove.addEventListener("click", () => form.choose(card, mark.tag));
    const row = element(
      "div",
      {},
      element("bdi", { class: "pill", "data-tone": "bad" }, pill),
      element("div", { class: "severities", role: "group", "aria-label": `Severity of ${words}` }, ...grades),
      remove,
    );
    const cited = { span: mark.span, name: answer.text, tone: "bad" };
    if (mark.span) row.append(form.reader.quote(cited, () => form.uncite(card, mark.span)));
    return row;
  }
}
